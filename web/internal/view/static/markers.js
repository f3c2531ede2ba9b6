// A run's markers: a strip of flags above the timeline, and a line through its charts for each.
/** @import uPlot from "uplot" */
/** @import { Stage } from "./lane.js" */
import { find, make } from "./dom.js";
import { clock, counted } from "./format.js";
import { colour, drawOn, gutter } from "./plot.js";

/** @typedef {{time_ms: number, label: string, noted: boolean, frame: number}} Pin */

// Flags that are closer than this become one, which zooms in.
const flagPixels = 12;
const mostFlagPixels = 220;
// More lines than this would hide the chart, so then only notes have one.
const mostLines = 40;
const mostNamed = 5;

/** @returns {Pin[]} */
export function readPins() {
  return JSON.parse(find("#markers", HTMLElement).dataset.pins ?? "[]");
}

/** @param {Stage} stage */
function inView({ pins = [], from, to }) {
  return pins.filter((pin) => pin.time_ms >= from && pin.time_ms <= to);
}

/**
 * @param {HTMLElement} ribbon
 * @param {Stage} stage
 * @param {(frame: number) => void} select
 */
export function drawFlags(ribbon, stage, select) {
  ribbon.hidden = !stage.pins?.length;
  const width = Math.max((ribbon.parentElement?.clientWidth ?? 0) - gutter.left - gutter.right, 100);
  /** @type {{left: number, pins: Pin[]}[]} */
  const flags = [];
  for (const pin of inView(stage)) {
    const left = Math.min((width * (pin.time_ms - stage.from)) / (stage.to - stage.from), width - flagPixels);
    const last = flags.at(-1);
    if (last && left - last.left < flagPixels) last.pins.push(pin);
    else flags.push({ left, pins: [pin] });
  }
  const elements = flags.map(({ left, pins }, i) => {
    const lead = pins.find((pin) => pin.noted) ?? pins[0];
    const [start, end] = [pins[0].time_ms, pins[pins.length - 1].time_ms];
    const names = pins.slice(0, mostNamed).map((pin) => pin.label);
    const title = `${clock(start, 1)} ${pins.length > 1 ? `${counted(pins.length, "marker")}: ` : ""}${names.join("; ")}`;
    const onclick = () => (end > start ? stage.zoom(2 * start - end, 2 * end - start) : select(lead.frame));
    const properties = {
      className: lead.noted ? "flag noted" : "flag",
      title,
      ariaLabel: title,
      tabIndex: -1,
      onclick,
    };
    const flag = make("button", properties, pins.length > 1 ? `${lead.label} +${pins.length - 1}` : lead.label);
    flag.style.left = `${(100 * left) / width}%`;
    flag.style.maxWidth = `min(${(100 * ((flags[i + 1]?.left ?? width) - left - 1)) / width}%, ${mostFlagPixels}px)`;
    return flag;
  });
  // An empty child keeps the strip's height while no marker is in view.
  ribbon.replaceChildren(...elements, make("span", { hidden: true }));
}

/**
 * @param {uPlot} plot
 * @param {Stage} stage
 */
export function drawPins(plot, stage) {
  const pins = inView(stage);
  for (const pin of pins.filter((each) => each.noted || pins.length <= mostLines)) {
    drawOn(plot, (context, box) => {
      const x = Math.round(plot.valToPos(pin.time_ms, "x", true)) + 0.5;
      context.strokeStyle = pin.noted ? colour("accent") : colour("muted", 0.6);
      context.setLineDash([2 * devicePixelRatio, 2 * devicePixelRatio]);
      context.moveTo(x, box.top);
      context.lineTo(x, box.top + box.height);
      context.stroke();
    });
  }
}
