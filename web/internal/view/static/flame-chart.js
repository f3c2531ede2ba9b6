// The flame chart's canvas: what is in view, and how the mouse, the wheel and fingers move it.
/** @import { Line } from "./flame-paint.js" */
/** @import { FlameTree } from "./flame-tree.js" */
import { find } from "./dom.js";
import { axisHeight, FlamePainter, lineHeight } from "./flame-paint.js";
import { endOf } from "./flame-tree.js";

const shortestViewMS = 0.0005;
/** How far a pointer may move in a click, or miss a thin scope by, in pixels. */
const slack = 4;

/**
 * @typedef {object} Listener
 * @property {(index: number | undefined) => void} pick
 * @property {(index: number | undefined, event: PointerEvent) => void} hover
 * @property {() => void} zoomed
 */

export class FlameChart {
  /** @type {FlameTree | null} */
  tree = null;
  /** @type {Line[]} */
  lines = [];
  /** @type {Set<string>} */
  folded = new Set();
  from = 0;
  to = 1;
  /** @type {Set<number> | null} */
  matches = null;
  /** @type {number | undefined} */
  selected;
  /** @type {[number, number] | null} */
  dragged = null;
  /** Where each pointer that is down was last seen. @type {Map<number, number>} */
  pointers = new Map();
  pressedAt = 0;
  hasMoved = false;
  isDue = false;

  /**
   * @param {HTMLElement} element scrolls. Its canvas is only as tall as the view, and stays put.
   * @param {Listener} listener
   */
  constructor(element, listener) {
    this.element = element;
    this.listener = listener;
    this.canvas = find("canvas", HTMLCanvasElement, element);
    this.painter = new FlamePainter(this.canvas);
    new ResizeObserver(() => this.draw()).observe(element);
    addEventListener("themechange", () => this.draw());
    element.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => this.move(event));
    this.canvas.addEventListener("pointerup", (event) => this.release(event));
    this.canvas.addEventListener("pointercancel", (event) => this.release(event));
    this.canvas.addEventListener("pointerleave", (event) => listener.hover(undefined, event));
    this.canvas.addEventListener("dblclick", (event) => this.zoomTo(this.scopeAt(event)));
  }

  /** @param {FlameTree} tree */
  show(tree) {
    Object.assign(this, { tree, selected: undefined, matches: null });
    this.layOut();
    this.zoomTo(undefined);
  }

  layOut() {
    this.lines = (this.tree?.lanes ?? []).flatMap((lane) => {
      const folded = this.folded.has(lane.thread);
      return [-1, ...(folded ? [0] : lane.rows.keys())].map((depth) => ({ lane, depth, folded }));
    });
    this.element.style.setProperty("--content", `${axisHeight + this.lines.length * lineHeight}px`);
    this.draw();
  }

  /** Paints once, however many events came before the browser's next frame. */
  draw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      const { tree, lines, from, to, matches, selected, dragged } = this;
      const { clientWidth: width, clientHeight: height, scrollTop: scrolled } = this.element;
      if (!tree || width === 0 || height === 0) return;
      this.canvas.style.height = `${height}px`;
      this.painter.paint({ tree, lines, from, to, matches, selected, dragged, width, height, scrolled });
    });
  }

  get isWhole() {
    return this.from === 0 && this.to === Math.max(this.tree?.frame.frame_ms ?? 0, shortestViewMS);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  zoom(from, to) {
    if (!this.tree) return;
    const { earliestMS, latestMS } = this.tree;
    const width = Math.max(Math.min(to - from, latestMS - earliestMS), shortestViewMS);
    this.from = Math.max(earliestMS, Math.min((from + to - width) / 2, latestMS - width));
    this.to = this.from + width;
    this.draw();
    this.listener.zoomed();
  }

  /** @param {number | undefined} index of a scope, or nothing for the whole frame */
  zoomTo(index) {
    const scope = this.tree?.scopes[index ?? -1];
    if (scope) this.zoom(scope.start_ms - scope.ms / 20, endOf(scope) + scope.ms / 20);
    else this.zoom(0, this.tree?.frame.frame_ms ?? 0);
  }

  /**
   * @param {number} factor above 1 zooms out
   * @param {number} [aboutMS] by default, the middle of as much of the selected scope as is in view
   */
  scale(factor, aboutMS) {
    const { from, to } = this;
    const scope = this.tree?.scopes[this.selected ?? -1];
    const [start, end] = scope ? [Math.max(from, scope.start_ms), Math.min(to, endOf(scope))] : [from, to];
    const about = aboutMS ?? (start <= end ? start + end : from + to) / 2;
    this.zoom(about - (about - from) * factor, about + (to - about) * factor);
  }

  /** @param {number} share */
  pan(share) {
    const by = (this.to - this.from) * share;
    this.zoom(this.from + by, this.to + by);
  }

  /**
   * Selects a scope, and brings it into view.
   * @param {number | undefined} index
   */
  select(index) {
    this.selected = index;
    this.draw();
    const scope = this.tree?.scopes[index ?? -1];
    if (!scope) return;
    if (scope.depth > 0 && this.folded.delete(scope.thread)) this.layOut();
    const { element, from, to } = this;
    if (endOf(scope) <= from || scope.start_ms >= to) {
      this.pan((scope.start_ms + scope.ms / 2 - (from + to) / 2) / (to - from));
    }
    const top =
      lineHeight * this.lines.findIndex(({ lane, depth }) => lane.thread === scope.thread && depth === scope.depth);
    const least = top + 2 * lineHeight + axisHeight - element.clientHeight;
    element.scrollTop = Math.min(Math.max(element.scrollTop, least), top - lineHeight);
  }

  /** @param {string} thread */
  fold(thread) {
    if (!this.folded.delete(thread)) this.folded.add(thread);
    this.layOut();
  }

  /** @param {number} x */
  msAt(x) {
    return this.from + (x / this.element.clientWidth) * (this.to - this.from);
  }

  /**
   * @param {MouseEvent} event
   * @returns {Line | undefined}
   */
  lineAt({ offsetY }) {
    return this.lines[
      offsetY < axisHeight ? -1 : Math.floor((offsetY - axisHeight + this.element.scrollTop) / lineHeight)
    ];
  }

  /** @param {MouseEvent} event */
  scopeAt(event) {
    const line = this.lineAt(event);
    if (!this.tree || !line || line.depth < 0) return undefined;
    const { index, distance } = this.tree.nearest(line.lane.rows[line.depth], this.msAt(event.offsetX));
    return distance <= this.msAt(slack) - this.from ? index : undefined;
  }

  /** @param {WheelEvent} event */
  turnWheel(event) {
    const { deltaX, deltaY } = event;
    if (event.ctrlKey || event.metaKey) this.scale(1.003 ** deltaY, this.msAt(event.offsetX));
    else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
      this.pan((deltaX || deltaY) / this.element.clientWidth);
    else return;
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event.offsetX);
    this.pressedAt = event.offsetX;
    this.hasMoved = this.pointers.size > 1;
  }

  /**
   * The mouse drags out a range, as on the timeline. One finger pans, and two zoom.
   * @param {PointerEvent} event
   */
  move(event) {
    const { pointerId, offsetX: x } = event;
    const before = this.pointers.get(pointerId);
    this.listener.hover(before === undefined ? this.scopeAt(event) : undefined, event);
    if (before === undefined) return;
    this.hasMoved ||= Math.abs(x - this.pressedAt) > slack;
    if (!this.hasMoved) return;
    this.pointers.set(pointerId, x);
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    if (event.pointerType !== "touch") {
      this.dragged = [Math.min(x, this.pressedAt), Math.max(x, this.pressedAt)];
      this.draw();
    } else if (other === undefined) {
      this.pan((before - x) / this.element.clientWidth);
    } else {
      this.scale(Math.max(Math.abs(before - other), slack) / Math.max(Math.abs(x - other), slack), this.msAt(other));
    }
  }

  /** @param {PointerEvent} event */
  release(event) {
    const { dragged } = this;
    if (!this.pointers.delete(event.pointerId)) return;
    this.dragged = null;
    this.draw();
    if (event.type === "pointercancel") return;
    const line = this.lineAt(event);
    if (dragged && dragged[1] - dragged[0] > slack) this.zoom(this.msAt(dragged[0]), this.msAt(dragged[1]));
    else if (this.hasMoved) return;
    else if (line && line.depth < 0) this.fold(line.lane.thread);
    else this.listener.pick(this.scopeAt(event));
  }
}
