// Paints the part of a flame chart that is in view. Scopes too thin to tell apart are
// joined, so the number of shapes is bounded by the pixels, however many scopes there are.
/** @import { FlameTree, ThreadLane } from "./flame-tree.js" */
import { endOf } from "./flame-tree.js";
import { duration } from "./format.js";
import { colour } from "./plot.js";

/** @typedef {{lane: ThreadLane, depth: number, folded: boolean}} Line A depth of -1 is the lane's title. */

/**
 * @typedef {object} Scene
 * @property {FlameTree} tree
 * @property {Line[]} lines
 * @property {number} from
 * @property {number} to
 * @property {number} width
 * @property {number} height
 * @property {number} scrolled
 * @property {Set<number> | null} matches
 * @property {number | undefined} selected
 * @property {[number, number] | null} dragged the two sides of a range that is being chosen, in pixels
 */

/** @typedef {{x: number, end: number, y: number, index: number, fill: string, rank: number}} Box */

export const axisHeight = 22;
export const lineHeight = 19;
const thinnest = 3;
const leastLabelled = 26;
const padding = 4;
// Orange and vermilion are left out, as they would look like a cause.
const hues = ["s0", "s2", "s3", "s4", "s6", "s7"];

/** @param {string} name keeps its colour from frame to frame */
function hueOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) >>> 0;
  return hues[hash % hues.length];
}

export class FlamePainter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    this.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    /** @type {Map<string, string>} */
    this.hues = new Map();
    // An opaque canvas is black until its frame has loaded.
    this.rectangle(colour("panel"), 0, 0, canvas.width, canvas.height);
  }

  /** @param {Scene} scene */
  paint(scene) {
    const { context } = this;
    const { canvas } = context;
    const [width, height] = [scene.width, scene.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(context, { font: this.font, textBaseline: "middle" });
    this.rectangle(colour("panel"), 0, 0, scene.width, scene.height);
    const ticks = ticksOf(scene);
    for (const { x } of ticks) this.rectangle(colour("grid"), x, 0, 1, scene.height);

    const first = Math.max(0, Math.floor(scene.scrolled / lineHeight));
    scene.lines.slice(first, first + Math.ceil(scene.height / lineHeight) + 1).forEach((line, i) => {
      const y = Math.round(axisHeight + (first + i) * lineHeight - scene.scrolled);
      if (line.depth < 0) this.title(scene, line, y);
      else this.row(scene, line, y);
    });
    this.axis(scene, ticks);
    if (scene.dragged) {
      const [left, right] = scene.dragged;
      this.rectangle(colour("accent", 0.18), left, 0, right - left, scene.height);
    }
  }

  /**
   * @param {string} fill
   * @param {[x: number, y: number, width: number, height: number]} box
   */
  rectangle(fill, ...box) {
    this.context.fillStyle = fill;
    this.context.fillRect(...box);
  }

  /**
   * @param {Scene} scene
   * @param {Line} line
   * @param {number} y
   */
  title(scene, { lane, folded }, y) {
    this.rectangle(colour("raised"), 0, y + 1, scene.width, lineHeight - 2);
    this.context.fillStyle = colour("text");
    this.context.fillText(`${folded ? "▸" : "▾"} ${lane.thread}`, 2 * padding, y + lineHeight / 2);
  }

  /**
   * @param {Scene} scene
   * @param {Line} line
   * @param {number} y
   */
  row(scene, { lane, depth }, y) {
    const boxes = this.boxesOf(scene, lane.rows[depth], y);
    // A change of fill costs more than a rectangle does.
    for (const fill of new Set(boxes.map((box) => box.fill))) {
      this.context.fillStyle = fill;
      for (const { x, end, fill: own } of boxes) {
        if (own === fill) this.context.fillRect(x, y, end - x - (end - x > 2 ? 1 : 0), lineHeight - 1);
      }
    }
    for (const box of boxes) if (box.index >= 0 && box.end - box.x >= leastLabelled) this.label(scene, box);

    const selected = scene.tree.scopes[scene.selected ?? -1];
    if (selected?.thread !== lane.thread || selected.depth !== depth) return;
    const [x, end] = [selected.start_ms, endOf(selected)].map((ms) =>
      Math.max(-4, Math.min(xOf(scene, ms), scene.width + 4)),
    );
    Object.assign(this.context, { strokeStyle: colour("text"), lineWidth: 2 });
    this.context.strokeRect(x, y, Math.max(end - x - 1, 1), lineHeight - 1);
  }

  /**
   * A box that stands for several scopes has an index of -1.
   * @param {Scene} scene
   * @param {number[]} row
   * @param {number} y
   */
  boxesOf(scene, row, y) {
    const { tree, matches, from, to, width } = scene;
    /** @type {Box[]} */
    const boxes = [];
    /** @type {Box | undefined} */
    let thin;
    for (const index of row) {
      const scope = tree.scopes[index];
      if (scope.start_ms > to) break;
      if (endOf(scope) < from) continue;
      // A sliver across two pixels would fade in both.
      const x = Math.max(0, Math.round(xOf(scene, scope.start_ms)));
      const end = Math.max(x + 1, Math.min(width + 1, Math.round(xOf(scene, endOf(scope)))));
      const rank = matches && !matches.has(index) ? 0 : tree.isBlamed[index] ? 2 : 1;
      const isThin = end - x < thinnest;
      if (isThin && thin && x <= thin.end) {
        // One match or cause among a thousand slivers must still show, and must not colour them all.
        if (rank === thin.rank) Object.assign(thin, { end: Math.max(end, thin.end), index: -1 });
        if (rank === thin.rank || (rank < thin.rank && end <= thin.end)) continue;
      }
      const box = { x, end, y, index, rank, fill: this.fillOf(scene, scope.name, rank) };
      const last = boxes.at(-1);
      if (thin && rank < thin.rank) box.x = Math.max(x, thin.end);
      else if (last) last.end = Math.min(last.end, x);
      boxes.push(box);
      thin = isThin ? box : undefined;
    }
    return boxes;
  }

  /**
   * @param {Scene} scene
   * @param {string} name
   * @param {number} rank 0 is left out by a search, and 2 is a cause
   */
  fillOf(scene, name, rank) {
    if (rank === 0) return colour("muted", 0.16);
    if (rank === 2) return colour("bad");
    if (scene.matches) return colour("accent");
    if (!this.hues.has(name)) this.hues.set(name, hueOf(name));
    return colour(this.hues.get(name) ?? "", 0.42);
  }

  /**
   * @param {Scene} scene
   * @param {Box} box
   */
  label(scene, { x, end, y, index, rank }) {
    const { context } = this;
    const { name, subject, ms } = scene.tree.scopes[index];
    const room = end - x - 2 * padding;
    const title = `${rank === 2 ? "◆ " : ""}${name}${subject ? ` (${subject})` : ""}`;
    let text = `${title}  ${duration(ms)}`;
    if (context.measureText(text).width > room) {
      const needed = context.measureText(title).width;
      text = needed <= room ? title : `${title.slice(0, Math.max(1, Math.floor((title.length * room) / needed) - 2))}…`;
    }
    context.fillStyle = colour(rank === 0 ? "muted" : rank === 2 || scene.matches ? "panel" : "text");
    context.fillText(text, x + padding, y + lineHeight / 2, room);
  }

  /**
   * @param {Scene} scene
   * @param {{x: number, label: string}[]} ticks
   */
  axis(scene, ticks) {
    const { context } = this;
    const { width, height } = scene;
    const { frame_ms, normal_ms } = scene.tree.frame;
    const [start, normal, end] = [0, normal_ms, frame_ms].map((ms) => Math.max(0, Math.min(xOf(scene, ms), width)));
    this.rectangle(colour("page", 0.6), 0, 0, start, height);
    this.rectangle(colour("page", 0.6), end, 0, width - end, height);
    this.rectangle(colour("panel"), 0, 0, width, axisHeight);
    // The bar under the axis is as long as a normal frame, and goes on in another colour for what this one added.
    this.rectangle(colour("good"), start, axisHeight - 3, Math.min(normal, end) - start, 2);
    this.rectangle(colour("bad"), normal, axisHeight - 4, Math.max(0, end - normal), 3);
    for (const { x, label } of ticks) {
      this.rectangle(colour("line"), x, 3, 1, axisHeight - 7);
      context.fillStyle = colour("muted");
      if (x + padding + context.measureText(label).width < width) context.fillText(label, x + padding, 10);
    }
  }
}

/**
 * @param {{from: number, to: number, width: number}} view
 * @param {number} ms
 */
function xOf({ from, to, width }, ms) {
  return ((ms - from) / (to - from)) * width;
}

/** @param {Scene} scene */
function ticksOf(scene) {
  const leastApart = 80;
  const least = ((scene.to - scene.from) * leastApart) / scene.width;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= least) ?? 10);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const ticks = [];
  for (let i = Math.ceil(scene.from / step); i * step < scene.to; i++) {
    ticks.push({ x: Math.round(xOf(scene, i * step)), label: `${(i * step).toFixed(decimals)} ms` });
  }
  return ticks;
}
