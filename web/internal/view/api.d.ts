// The parts of the daemon's JSON that the scripts read. A test holds each
// interface against the schema of the same name in the OpenAPI document.

export type Samples = (number | null)[];

export interface Run {
  id: string;
  game: string;
  build: string;
  device: string;
  scenario: string;
  machine?: string;
  match?: string;
  role?: string;
  source?: string;
  started: string;
  state: string;
  budget_ms: number;
  duration_s: number;
  silent_since?: string;
  sampled?: boolean;
}

export interface Finding {
  id: string;
  title: string;
  severity: string;
  state: string;
  start_ms: number;
  end_ms: number;
}

export interface StatSeries {
  name: string;
  unit?: string;
  better?: string;
  min?: Samples;
  max: Samples;
  slowest: Samples;
}

export interface Span {
  zone: string;
  phase: string;
  start_ms: number;
  end_ms: number;
}

export interface FrameGap {
  first_frame: number;
  last_frame: number;
  start_ms: number;
  end_ms: number;
}

export interface Timeline {
  budget_ms: number;
  exact: boolean;
  time_ms: number[];
  frame: number[];
  slowest_frame?: number;
  series: StatSeries[];
  spans: Span[];
  gaps: FrameGap[];
}

export interface TierCount {
  system: string;
  tier: string;
  agents: number;
}

export interface LiveGame {
  run: Run;
  zone: string;
  phase: string;
  fps: number;
  p95_ms: number;
  time_ms: number[];
  frame: number[];
  frame_ms: Samples;
  tiers: TierCount[];
  findings: Finding[];
}

export interface Live {
  time: string;
  total: number;
  troubled: number;
  silent: number;
  games: LiveGame[];
}

export interface Health {
  problem: string;
}

export interface TrendPoint {
  build: string;
  value: number;
  level: number;
  low: number;
  high: number;
  values: number[];
}

export interface TrendChange {
  build: string;
  worse: boolean;
}

export interface TrendRegression {
  build: string;
}

export interface Trend {
  unit: string;
  budget_ms?: number;
  points: TrendPoint[];
  changes: TrendChange[];
  regressions?: TrendRegression[];
}

export interface SQLColumn {
  name: string;
  type: string;
}

export interface SQLResult {
  columns: SQLColumn[];
  rows: unknown[][];
  totals?: unknown[];
}

export interface Imported {
  run: string;
  game: string;
  format: string;
  frames: number;
  known: boolean;
  warnings: string[];
  differences?: string[];
  file?: string;
}

export interface Uploaded extends Imported {
  runs?: Imported[];
  skipped?: string[];
  failed?: string[];
}

export interface Cause {
  name: string;
  ms: number;
  thread?: string;
}

export interface Scope {
  thread: string;
  name: string;
  subject?: string;
  parent: number;
  depth: number;
  start_ms: number;
  ms: number;
  self_ms: number;
}

export interface SelfTime {
  thread: string;
  name: string;
  calls: number;
  self_ms: number;
  normal_ms: number | null;
}

export interface FrameScopes {
  frame: number;
  frame_ms: number;
  normal_ms: number;
  normal_frames: number;
  threads: string[];
  scopes: Scope[];
  self_times: SelfTime[];
  unmeasured_ms: number;
  normal_unmeasured_ms: number | null;
  causes: Cause[];
  warnings: string[];
  previous: number | null;
  next: number | null;
}
