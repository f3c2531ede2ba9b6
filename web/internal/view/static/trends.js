// Each series' figure over its builds, with its noise band and change points.
/** @import uPlot from "uplot" */
/** @import { Trend } from "../api.d.ts" */
import { find, findAll } from "./dom.js";
import { counted, number } from "./format.js";
import { axis, colour, drawBudget, drawOn, gutter, mount, onPick } from "./plot.js";

/**
 * @param {uPlot} plot
 * @param {Trend} trend
 */
function drawMarks(plot, trend) {
  // A regression that the line itself does not show gets a hollow mark.
  const hidden = (trend.regressions ?? []).map(({ build }) => ({ build, worse: true }));
  for (const change of [...trend.changes, ...hidden]) {
    drawOn(plot, (context, box) => {
      const index = trend.points.findIndex((point) => point.build === change.build);
      if (index < 0) return;
      const [x, size] = [plot.valToPos(index, "x", true), 5 * devicePixelRatio];
      const [base, tip] = change.worse ? [box.top + 2 * size, box.top] : [box.top, box.top + 2 * size];
      context.fillStyle = context.strokeStyle = colour(change.worse ? "bad" : "good");
      context.fillRect(x - devicePixelRatio / 2, box.top + 2 * size, devicePixelRatio, box.height);
      context.moveTo(x - size, base);
      context.lineTo(x + size, base);
      context.lineTo(x, tip);
      context.closePath();
      if (hidden.includes(change)) context.stroke();
      else context.fill();
    });
  }
  drawOn(plot, (context) => {
    const size = 2 * devicePixelRatio;
    context.fillStyle = colour("muted", 0.7);
    trend.points.forEach((point, index) => {
      const x = plot.valToPos(index, "x", true);
      for (const value of point.values)
        context.fillRect(x - size / 2, plot.valToPos(value, "y", true) - size / 2, size, size);
    });
  });
  if (trend.budget_ms) drawBudget(plot, trend.budget_ms);
}

/** @param {HTMLElement} panel */
function drawTrend(panel) {
  /** @type {{trend: Trend, links: string[]}} */
  const { trend, links } = JSON.parse(panel.dataset.trend ?? "");
  const { points } = trend;
  const readout = find(".readout", HTMLElement, panel);
  const read = (/** @type {number} */ index) => {
    const { build, value, low, high, values } = points[index];
    const band = high > low ? `, normally ${number(low)} to ${number(high)}` : "";
    readout.textContent = `${build}: ${number(value)} ${trend.unit} over ${counted(values.length, "run")}${band}`;
  };
  const edge = { stroke: "transparent", points: { show: false } };
  const longest = Math.max(...points.map((point) => point.build.length));
  /** @type {Omit<uPlot.Options, "width">} */
  const options = {
    height: 150,
    padding: [6, gutter.right, 0, 0],
    scales: {
      x: { time: false, range: () => [-0.5, points.length - 0.5] },
      y: {
        range: (_, low, high) => {
          // A floor under the range keeps noise from looking like a change.
          const margin = Math.max((high - low) * 0.2, Math.abs(high) * 0.03) || 1;
          return [low < 0 ? low - margin : Math.max(0, low - margin), high + margin];
        },
      },
    },
    axes: [
      axis({
        size: 24,
        space: Math.min(longest, 16) * 7 + 24,
        incrs: [1, 2, 3, 5, 10, 20, 50, 100, 200, 500],
        grid: { show: false },
        values: (_, splits) => splits.map((index) => points[index]?.build.slice(-16) ?? ""),
      }),
      axis(),
    ],
    series: [{}, edge, edge, { stroke: () => colour("s0"), width: 1.5, points: { size: 5, fill: () => colour("s0") } }],
    bands: [{ series: [1, 2], fill: () => colour("s0", 0.15) }],
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    hooks: {
      draw: [(plot) => drawMarks(plot, trend)],
      setCursor: [(plot) => read(plot.cursor.idx ?? points.length - 1)],
    },
  };
  const plot = mount(find(".chart", HTMLElement, panel), options, [
    points.map((_, index) => index),
    points.map((point) => point.high),
    points.map((point) => point.low),
    points.map((point) => point.value),
  ]);
  if (plot) onPick(plot, (index) => location.assign(links[index]));
  read(points.length - 1);
}

for (const panel of findAll("[data-trend]")) drawTrend(panel);
