// The strips above a timeline that mark its zones, phases, gaps and findings.
/** @import { Finding } from "../api.d.ts" */
/** @import { Stage } from "./lane.js" */
import { make } from "./dom.js";
import { counted, tone } from "./format.js";
import { gutter, seriesColours } from "./plot.js";

/** @typedef {{start_ms: number, end_ms: number, findings: Finding[]}} Mark */

const labelShare = 0.03;
const mostRows = 5;
// A mark is at least this wide, so that it can be clicked.
const markPixels = 7;

/**
 * @param {HTMLElement} element
 * @param {{start_ms: number, end_ms: number}} stretch
 * @param {Stage} stage
 */
function place(element, { start_ms, end_ms }, { from, to }) {
  if (end_ms < from || start_ms > to) return [];
  const left = Math.max(0, (start_ms - from) / (to - from));
  const width = Math.min(1, (end_ms - from) / (to - from)) - left;
  element.style.left = `${100 * left}%`;
  element.style.width = `${100 * width}%`;
  element.ariaLabel = element.title;
  if (width > labelShare) element.append(element.title);
  return [element];
}

/**
 * @param {HTMLElement} ribbon
 * @param {string[]} zones every zone of the run, which fixes their colours
 * @param {Stage} stage
 */
export function drawZones(ribbon, zones, stage) {
  const spans = stage.timeline.spans.flatMap((span) => {
    const isPlay = span.phase === "play";
    const title = [span.zone, isPlay ? "" : span.phase].filter(Boolean).join(" · ");
    if (!title) return [];
    const className = isPlay ? `zone c${Math.max(0, zones.indexOf(span.zone)) % seriesColours}` : "zone aside";
    const onclick = () => stage.zoom(span.start_ms, span.end_ms);
    return place(make("button", { className, title, onclick, tabIndex: -1 }), span, stage);
  });
  const gaps = stage.timeline.gaps.flatMap((gap) => {
    const title = `${counted(gap.last_frame - gap.first_frame + 1, "frame")} missing`;
    return place(make("span", { className: "finding tone-warn", title }), gap, stage);
  });
  ribbon.replaceChildren(...spans, ...gaps);
}

/**
 * Lays findings out in rows, so that no mark covers another. Those that no
 * row has room for are gathered in a last one, and a click zooms in on them.
 * @param {HTMLElement} ribbon
 * @param {Finding[]} findings
 * @param {Stage} stage
 */
export function drawFindings(ribbon, findings, stage) {
  ribbon.hidden = findings.length === 0;
  const width = (ribbon.parentElement?.clientWidth ?? 0) - gutter.left - gutter.right;
  const leastMS = (markPixels * (stage.to - stage.from)) / Math.max(width, 100);
  /** @type {Mark[][]} */
  const rows = [];
  /** @type {Mark[]} */
  const crowded = [];
  const longestFirst = findings.toSorted((a, b) => b.end_ms - b.start_ms - (a.end_ms - a.start_ms));
  for (const finding of longestFirst.filter((each) => each.end_ms >= stage.from && each.start_ms <= stage.to)) {
    const start_ms = Math.min(Math.max(finding.start_ms, stage.from), stage.to - leastMS);
    const mark = { start_ms, end_ms: Math.max(finding.end_ms, start_ms + leastMS), findings: [finding] };
    const row = rows.find((marks) => marks.every((m) => m.end_ms <= mark.start_ms || m.start_ms >= mark.end_ms));
    if (row) row.push(mark);
    else if (rows.length < mostRows) rows.push([mark]);
    else crowded.push(mark);
  }
  if (crowded.length > 0) rows.push(gather(crowded));
  const elements = rows.flatMap((marks, row) =>
    marks.flatMap((mark) => {
      const element = markElement(mark, stage);
      element.style.setProperty("--row", String(row));
      return place(element, mark, stage);
    }),
  );
  ribbon.style.setProperty("--rows", String(Math.max(1, rows.length)));
  // An empty child keeps the strip's height while no finding is in view.
  ribbon.replaceChildren(...elements, make("span", { hidden: true }));
}

/**
 * Joins the marks that overlap.
 * @param {Mark[]} marks
 */
function gather(marks) {
  /** @type {Mark[]} */
  const joined = [];
  for (const mark of marks.toSorted((a, b) => a.start_ms - b.start_ms)) {
    const last = joined.at(-1);
    if (last && mark.start_ms < last.end_ms) {
      last.end_ms = Math.max(last.end_ms, mark.end_ms);
      last.findings.push(...mark.findings);
    } else joined.push(mark);
  }
  return joined;
}

/**
 * @param {Mark} mark
 * @param {Stage} stage
 */
function markElement({ findings, start_ms, end_ms }, stage) {
  if (findings.length === 1) {
    const [{ id, title, severity }] = findings;
    return make("a", { className: `finding ${tone(severity)}`, title, tabIndex: -1, href: `/findings/${id}` });
  }
  const title = `${findings.length} more: ${findings.map((finding) => finding.title).join("; ")}`;
  const onclick = () => stage.zoom(start_ms, end_ms);
  return make("button", { className: "finding tone-none", title, tabIndex: -1, onclick });
}
