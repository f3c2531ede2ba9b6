// What the charts share: uPlot itself, the theme's colours, and axes.
/** @import uPlot from "uplot" */
import { make } from "./dom.js";
import { number } from "./format.js";

const library = document.documentElement.dataset.uplot;

/**
 * uPlot, or null if the daemon could not get it; the page then says how to.
 * @type {typeof uPlot | null}
 */
export const Plot = library ? (await import(library)).default : null;

/** The width of the y axis and the room on the right; .ribbon's margins match them. */
export const gutter = { left: 52, right: 12 };

export const seriesColours = 8;

/** @type {Map<string, string>} */
const colours = new Map();
/** @type {Map<Element, uPlot>} */
const mounted = new Map();

/**
 * A colour of the current theme, by the name of its CSS variable.
 * @param {string} name
 * @param {number} opacity
 */
export function colour(name, opacity = 1) {
  if (!colours.has(name)) {
    // Only an element resolves light-dark().
    const probe = document.body.appendChild(make("span"));
    probe.style.color = `var(--${name})`;
    colours.set(name, (getComputedStyle(probe).color.match(/[\d.]+/g) ?? []).slice(0, 3).join(" "));
    probe.remove();
  }
  return `rgb(${colours.get(name)} / ${opacity})`;
}

addEventListener("themechange", () => {
  colours.clear();
  for (const plot of mounted.values()) plot.redraw(false, true);
});

const resizing = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const plot = mounted.get(target);
    const width = target.clientWidth;
    if (plot && width > 0 && width !== plot.width) plot.setSize({ width, height: plot.height });
  }
});

/**
 * Draws a chart that keeps to its element's width and follows the theme.
 * @param {HTMLElement} element
 * @param {Omit<uPlot.Options, "width">} options
 * @param {uPlot.AlignedData} data
 */
export function mount(element, options, data) {
  if (!Plot) return null;
  const width = element.clientWidth || 300;
  const plot = new Plot({ width, legend: { show: false }, ...options }, data, element);
  mounted.set(element, plot);
  resizing.observe(element);
  return plot;
}

/** @param {HTMLElement} element */
export function unmount(element) {
  mounted.get(element)?.destroy();
  mounted.delete(element);
  resizing.unobserve(element);
}

/**
 * @param {uPlot.Axis} overrides
 * @returns {uPlot.Axis}
 */
export function axis(overrides = {}) {
  return {
    stroke: () => colour("muted"),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    grid: { stroke: () => colour("grid"), width: 1 },
    ticks: { show: false },
    gap: 4,
    size: gutter.left,
    space: 24,
    values: (_, splits) => splits.map((value) => (Math.abs(value) >= 1e4 ? `${value / 1e3}k` : `${value}`)),
    ...overrides,
  };
}

/**
 * Runs drawing code that is clipped to the plotting area.
 * @param {uPlot} plot
 * @param {(context: CanvasRenderingContext2D, box: uPlot.BBox) => void} draw
 */
export function drawOn(plot, draw) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.beginPath();
  ctx.lineWidth = devicePixelRatio;
  ctx.setLineDash([]);
  draw(ctx, bbox);
  ctx.restore();
}

/**
 * @param {uPlot} plot
 * @param {number} budgetMS
 * @param {boolean} labelled
 */
export function drawBudget(plot, budgetMS, labelled = true) {
  drawOn(plot, (context, box) => {
    const y = Math.round(plot.valToPos(budgetMS, "y", true)) + 0.5;
    context.strokeStyle = context.fillStyle = colour("bad", 0.85);
    context.setLineDash([4 * devicePixelRatio, 3 * devicePixelRatio]);
    context.moveTo(box.left, y);
    context.lineTo(box.left + box.width, y);
    context.stroke();
    if (!labelled) return;
    context.font = `${10 * devicePixelRatio}px ${getComputedStyle(document.body).fontFamily}`;
    context.textAlign = "left";
    context.textBaseline = y - box.top < 14 * devicePixelRatio ? "top" : "bottom";
    context.fillText(`${number(budgetMS)} ms`, box.left + 3 * devicePixelRatio, y);
  });
}

/**
 * Calls back with the point under a click, unless the click ended a drag.
 * @param {uPlot} plot
 * @param {(index: number) => void} picked
 */
export function onPick(plot, picked) {
  let pressedAt = 0;
  plot.over.addEventListener("mousedown", (event) => {
    pressedAt = event.clientX;
  });
  plot.over.addEventListener("mouseup", (event) => {
    if (event.button !== 0 || Math.abs(event.clientX - pressedAt) > 3 || plot.data[0].length === 0) return;
    picked(plot.cursor.idx ?? plot.posToIdx(event.clientX - plot.over.getBoundingClientRect().left));
  });
}
