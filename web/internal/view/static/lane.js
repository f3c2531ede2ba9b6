// One chart of a run's timeline.
/** @import uPlot from "uplot" */
/** @import { Run, Samples, Timeline } from "../api.d.ts" */
/** @import { Pin } from "./markers.js" */
import { make } from "./dom.js";
import { clock, number } from "./format.js";
import { drawPins } from "./markers.js";
import { axis, colour, drawBudget, drawOn, gutter, mount, onPick, Plot, seriesColours, unmount } from "./plot.js";

/**
 * @typedef {object} LaneSpec
 * @property {string} title
 * @property {string} unit
 * @property {"frames" | "lines" | "stack"} kind
 * @property {string[]} stats
 * @property {string[]} labels
 * @property {number} [height] in pixels, if not that of its kind
 * @property {boolean} [budget] whether the frame budget applies
 * @property {boolean} [added] whether the reader asked for it
 * @property {boolean} [lowest] whether it has a stat for which higher is better, whose dips are what matters
 */

/**
 * What the lanes of a timeline share.
 * @typedef {object} Stage
 * @property {Timeline} timeline
 * @property {number} from
 * @property {number} to
 * @property {{start: number, end: number} | null} selected
 * @property {Pin[]} [pins] the run's markers
 * @property {(from: number, to: number) => void} zoom
 * @property {(index: number) => void} pick
 * @property {(index: number | null) => void} hover
 */

const clockSteps = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 360, 1440, 14400].map((minutes) => minutes * 6e4),
);
const snapPixels = 4;
const shortestViewMS = 50;

/**
 * @param {Run} run
 * @returns {Timeline}
 */
export function emptyTimeline({ budget_ms }) {
  return { budget_ms, exact: false, time_ms: [], frame: [], series: [], spans: [], gaps: [] };
}

/**
 * The nearest range that lies within a timeline, and is wide enough to show a frame.
 * @param {number} from
 * @param {number} to
 * @param {number} lengthMS
 */
export function fitView(from, to, lengthMS) {
  const width = Math.max(Math.min(to - from, lengthMS), shortestViewMS);
  const start = Math.max(0, Math.min((from + to - width) / 2, lengthMS - width));
  return { from: start, to: start + width };
}

export class Lane {
  /** @type {Samples[]} */
  #values = [];
  /** @type {Set<number>} */
  #hidden = new Set();
  #chart = make("div");
  #basis = make("span", { className: "basis muted" });
  #readouts;
  #stage;
  #plot;

  /**
   * @param {HTMLElement} parent
   * @param {LaneSpec} spec
   * @param {Stage} stage
   */
  constructor(parent, spec, stage) {
    this.spec = spec;
    this.#stage = stage;
    this.#readouts = spec.stats.map(() => make("output", { ariaLive: "off" }));
    const unit = make("span", { className: "muted" }, spec.unit === "count" ? "" : spec.unit);
    this.header = make("header", {}, make("h3", {}, spec.title), unit, ...spec.stats.map((_, i) => this.#key(i)));
    this.header.append(this.#basis);
    this.element = parent.appendChild(make("section", { className: "lane" }, this.header, this.#chart));
    this.#plot = mount(this.#chart, this.#options(), [[], ...spec.stats.map(() => [])]);
    if (this.#plot) onPick(this.#plot, stage.pick);
  }

  /** Takes in the stage's timeline. */
  load() {
    const { series, time_ms, exact } = this.#stage.timeline;
    const byName = new Map(series.map((stat) => [stat.name.toLowerCase(), stat]));
    const stats = this.spec.stats.map((name) => byName.get(name.toLowerCase()));
    const figures = stats.map((stat) => {
      // Highest values fall in different frames, so only those of one frame can be stacked.
      if (this.spec.kind !== "lines") return "slowest";
      return stat?.better === "higher" ? "min" : "max";
    });
    this.#values = stats.map((stat, i) => stat?.[figures[i]] ?? time_ms.map(() => null));
    this.#basis.textContent = exact ? "" : basisOf(figures, this.spec.labels);
    const drawn = this.spec.kind === "stack" ? stacked(this.#values, this.#hidden) : this.#values;
    this.#plot?.setData([time_ms, ...drawn]);
  }

  /** Draws the stage's range and selection. */
  draw() {
    this.#plot?.setScale("x", { min: this.#stage.from, max: this.#stage.to });
  }

  /** @param {number | null} index */
  read(index) {
    this.#readouts.forEach((readout, i) => {
      readout.textContent = index === null ? "" : number(this.#values[i]?.[index]);
    });
  }

  remove() {
    unmount(this.#chart);
    this.element.remove();
  }

  /** @param {number} i */
  #key(i) {
    const properties = { className: `key c${i % seriesColours}`, title: this.spec.stats[i], ariaPressed: "true" };
    const key = make("button", properties, this.spec.labels[i], this.#readouts[i]);
    key.addEventListener("click", () => {
      const show = this.#hidden.delete(i);
      if (!show) this.#hidden.add(i);
      key.ariaPressed = String(show);
      // A hidden layer of a stack stays, with no height, to carry the next.
      if (this.spec.kind !== "stack") this.#plot?.setSeries(i + 1, { show });
      this.load();
    });
    return key;
  }

  /** @returns {Omit<uPlot.Options, "width">} */
  #options() {
    const { kind, stats, budget } = this.spec;
    const stage = this.#stage;
    const isMain = kind === "frames";
    return {
      height: this.spec.height ?? (isMain ? 170 : 78),
      padding: [6, gutter.right, isMain ? 0 : 6, 0],
      scales: { x: { time: false, range: () => [stage.from, stage.to] }, y: { range: (plot) => this.#range(plot) } },
      axes: [
        axis({
          size: isMain ? 22 : 0,
          space: 80,
          incrs: clockSteps,
          values: (_, splits, _axis, _space, step) => splits.map((ms) => (isMain ? clock(ms, decimalsOf(step)) : "")),
        }),
        axis(),
      ],
      series: [{}, ...stats.map((_, i) => this.#series(i))],
      bands: kind === "stack" ? stats.slice(1).map((_, i) => ({ series: [i + 2, i + 1] })) : [],
      cursor: {
        y: false,
        points: { show: false },
        sync: { key: "timeline" },
        drag: { x: true, y: false, setScale: false, dist: 4 },
        bind: { dblclick: () => null },
        dataIdx: (_plot, _series, index) => index,
        move: (plot, left, top) => [left < 0 ? left : snap(plot, left, stage.timeline), top],
      },
      hooks: {
        drawAxes: [(plot) => shadeAsides(plot, stage.timeline)],
        draw: [
          (plot) => budget && drawBudget(plot, stage.timeline.budget_ms, isMain),
          (plot) => drawPins(plot, stage),
          (plot) => markSelected(plot, stage),
        ],
        setCursor: [(plot) => isMain && stage.hover(plot.cursor.idx ?? null)],
        setSelect: [(plot) => zoomToSelection(plot, stage)],
      },
    };
  }

  /**
   * @param {number} i
   * @returns {uPlot.Series}
   */
  #series(i) {
    const name = `s${i % seriesColours}`;
    const { kind } = this.spec;
    // A frame lasts until the next begins, so single frames are drawn as steps.
    const [steps, line] = [Plot?.paths.stepped?.({ align: 1 }), Plot?.paths.linear?.()];
    const opacity = { frames: 0.16, stack: 0.75, lines: 0 }[kind];
    return {
      stroke: () => colour(name),
      fill: opacity ? () => colour(name, opacity) : undefined,
      width: kind === "stack" ? 0 : 1,
      points: { show: (plot) => plot.data[0].length === 1 },
      paths: (...args) => (this.#stage.timeline.exact ? steps : line)?.(...args) ?? null,
    };
  }

  /**
   * Fits the play frames in view, since one loading frame would flatten them all.
   * @param {uPlot} plot
   * @returns {[number, number]}
   */
  #range(plot) {
    const { timeline, from, to } = this.#stage;
    const play = timeline.spans.filter((span) => span.phase === "play" && span.end_ms > from && span.start_ms < to);
    let [low, high] = [0, 0];
    plot.data[0].forEach((ms, point) => {
      if (play.length > 0 && !play.some((span) => ms >= span.start_ms && ms < span.end_ms)) return;
      for (let i = 1; i < plot.data.length; i++) {
        const value = this.#hidden.has(i - 1) ? 0 : (plot.data[i][point] ?? 0);
        [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
    });
    if (this.spec.kind === "frames") high = Math.max(high, timeline.budget_ms * 1.1);
    return [low * 1.08, high * 1.08 || 1];
  }
}

/**
 * Says what a lane's values are, when a point stands for a slice of time.
 * @param {string[]} figures
 * @param {string[]} labels
 */
function basisOf(figures, labels) {
  if (figures.includes("slowest")) return "in each slice's slowest frame";
  if (!figures.includes("max")) return "lowest in each slice";
  const lowest = labels.filter((_, i) => figures[i] === "min");
  return `highest in each slice${lowest.length > 0 ? `; lowest for ${lowest.join(", ")}` : ""}`;
}

/**
 * Ends each stretch of frames with a point for its last frame's end, and breaks the lines at gaps.
 * @param {Stage} stage
 */
export function closeStretches({ timeline, to }) {
  const ends = [...timeline.gaps.map((gap) => gap.start_ms), timeline.spans.at(-1)?.end_ms ?? 0];
  for (const end of ends.reverse()) {
    const last = timeline.time_ms.findLastIndex((ms) => ms < end);
    if (last < 0 || end > to) continue;
    timeline.time_ms.splice(last + 1, 0, end, end);
    timeline.frame.splice(last + 1, 0, timeline.frame[last], timeline.frame[last]);
    for (const values of timeline.series.flatMap((stat) => [stat.max, stat.slowest, stat.min ?? []])) {
      values.splice(last + 1, 0, values[last], null);
    }
  }
}

/** @param {number} stepMS */
function decimalsOf(stepMS) {
  return Math.max(0, Math.ceil(3 - Math.log10(stepMS)));
}

/**
 * @param {Samples[]} layers
 * @param {Set<number>} hidden
 */
function stacked(layers, hidden) {
  /** @type {Samples} */
  let below = [];
  return layers.map((layer, i) => {
    below = layer.map((value, at) => {
      if (value === null) return below[at] ?? (layers.some((other) => other[at] !== null) ? 0 : null);
      return (hidden.has(i) ? 0 : value) + (below[at] ?? 0);
    });
    return below;
  });
}

/**
 * Moves the cursor to the slowest frame close by, so that a thin spike is easy to hit.
 * @param {uPlot} plot
 * @param {number} left
 * @param {Timeline} timeline
 */
function snap(plot, left, timeline) {
  const times = timeline.time_ms;
  if (times.length === 0 || times.length !== plot.data[0].length) return left;
  const frames = timeline.series[0].max;
  let best = plot.posToIdx(left);
  if (timeline.exact && best > 0 && times[best] > plot.posToVal(left, "x")) best--;
  for (let i = plot.posToIdx(left - snapPixels); i <= plot.posToIdx(left + snapPixels); i++) {
    const near = Math.abs(plot.valToPos(times[i], "x") - left) <= snapPixels;
    if (near && (frames[i] ?? 0) > (frames[best] ?? 0)) best = i;
  }
  return Math.max(0, plot.valToPos(times[best], "x"));
}

/**
 * @param {uPlot} plot
 * @param {Stage} stage
 */
function zoomToSelection(plot, stage) {
  const { left, width } = plot.select;
  if (width === 0) return;
  plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  // Every synced lane reports the selection; only the one under the mouse acts.
  if (plot.cursor.event) stage.zoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
}

/**
 * @param {uPlot} plot
 * @param {number} start
 * @param {number} end
 * @param {string} fill
 */
function shade(plot, start, end, fill) {
  drawOn(plot, (context, box) => {
    const left = plot.valToPos(start, "x", true);
    context.fillStyle = fill;
    context.fillRect(left, box.top, Math.max(plot.valToPos(end, "x", true) - left, devicePixelRatio), box.height);
  });
}

/**
 * @param {uPlot} plot
 * @param {Timeline} timeline
 */
function shadeAsides(plot, timeline) {
  for (const span of timeline.spans) {
    if (span.phase !== "play") shade(plot, span.start_ms, span.end_ms, colour("muted", 0.1));
  }
  for (const gap of timeline.gaps) shade(plot, gap.start_ms, gap.end_ms, colour("warn", 0.14));
}

/**
 * @param {uPlot} plot
 * @param {Stage} stage
 */
function markSelected(plot, { selected }) {
  if (!selected) return;
  shade(plot, selected.start, selected.end, colour("text", 0.14));
  shade(plot, selected.start, selected.start, colour("text", 0.7));
}
