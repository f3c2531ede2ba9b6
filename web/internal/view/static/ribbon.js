// The strips above a timeline that mark its zones, phases, gaps and findings.
/** @import { Finding } from "../api.d.ts" */
/** @import { Stage } from "./lane.js" */
import { make } from "./dom.js";
import { counted, tone } from "./format.js";
import { seriesColours } from "./plot.js";

const labelShare = 0.03;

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
 * @param {HTMLElement} ribbon
 * @param {Finding[]} findings
 * @param {Stage} stage
 */
export function drawFindings(ribbon, findings, stage) {
  // The longest go underneath, so that every one can be clicked.
  const longestFirst = findings.toSorted((a, b) => b.end_ms - b.start_ms - (a.end_ms - a.start_ms));
  const marks = longestFirst.flatMap((finding) => {
    const properties = { className: `finding ${tone(finding.severity)}`, title: finding.title, tabIndex: -1 };
    return place(make("a", { ...properties, href: `/findings/${finding.id}` }), finding, stage);
  });
  // An empty child keeps the strip's height while no finding is in view.
  ribbon.replaceChildren(...marks, ...(findings.length > 0 ? [make("span", { hidden: true })] : []));
}
