/**
 * Starts reporting this page's frames. Call it once, before the game starts its loop.
 * If there is no server, or the options cannot work, the recorder ignores every call.
 */
export function connect(options?: Options): Recorder;

export interface Options {
  /** The daemon's address. It must be started with `--allow-origin` and this page's origin. */
  server?: string;
  /** The send token, if the daemon asks for tokens. */
  token?: string;
  /** Bounds the batches kept while the daemon is away, 32 MiB by default. Beyond it the oldest are dropped. */
  bufferBytes?: number;
  /** Hears why reporting fails. The default warns in the console. */
  onError?: (message: string) => void;
  /**
   * Lets the TELEMD_ parameters of the page's query beat these options, if TELEMD_RUN_ID is among them.
   * Leave it off in a public build, where anyone's link could send a player's frames to another server.
   */
  experiments?: boolean;

  /** 1 to 64 letters, digits, `_` or `-`. */
  game?: string;
  /** The run's id, which is random by default. */
  id?: string;
  build?: string;
  buildTime?: Date;
  buildConfig?: string;
  branch?: string;
  commit?: string;
  /** `playtest` (the default), `nightly` or `bench`. */
  kind?: string;
  /** The kind of device, `browser` by default. */
  device?: string;
  machine?: string;
  scenario?: string;
  config?: string;
  match?: string;
  targetFPS?: number;
  labels?: Texts;
  settings?: Texts;
}

export type Texts = Record<string, string | number | boolean>;

export interface Recorder {
  readonly runID: string;
  /** Counts the frames that will never arrive. */
  readonly droppedFrames: number;
  /** Counts the scopes that found no room: in their frame, or, of the frames that matter, in the budget. */
  readonly droppedScopes: number;
  /** Where the player is. While it is empty, the name of the three.js scene is the zone. */
  zone: string;
  /** Only `play` is judged. */
  phase: "play" | "loading" | "warmup" | "menu";

  /** Registers a stat that is absent from frames that do not set it. Keep the handle. */
  stat(name: string): Stat;
  /** Registers a stat that starts each frame at 0. */
  counter(name: string): Stat;
  /** Records something that happened in this frame. */
  event(kind: string, name: string, entity?: number, attrs?: Texts): void;

  /** Runs `work` in a scope. The name says what the code does, and the subject to what. It does not await. */
  scope<T>(name: string, work: () => T, subject?: string): T;
  /** Opens a scope. */
  begin(name: string, subject?: string): void;
  /** Ends the innermost scope. The end of the frame ends those that are still open. */
  end(): void;

  /** Runs `work`, which draws with `gl`, and records what it takes of the CPU and, where the browser tells, the GPU. */
  draw<T>(gl: WebGLRenderingContext | WebGL2RenderingContext, work: () => T): T;
  /** Records each `render` of a three.js WebGLRenderer: its times, draw calls and memory, and its scene as the zone. */
  watchThree(renderer: { render(scene: never, camera: never): void; getContext(): unknown }): void;

  /** Ends the run, and waits up to 3 s for the rest to be sent. A page that is closed or hidden needs no call. */
  close(): Promise<void>;
}

export interface Stat {
  set(value: number): void;
  /** Adds to this frame's value, starting from 0. */
  add(value?: number): void;
}
