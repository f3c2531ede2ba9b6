// A run's page: the timeline's range, its selected frame, and their keys.
/** @import { Finding, Run } from "../api.d.ts" */
/** @import { LaneSpec, Stage } from "./lane.js" */
import { find, findAll, isTyping, make, showError, updateAddress } from "./dom.js";
import { FlamePanel } from "./flame.js";
import { clock, number } from "./format.js";
import { closeStretches, emptyTimeline, fitView, Lane } from "./lane.js";
import { drawFlags, readPins } from "./markers.js";
import { setOutage } from "./outage.js";
import { gutter } from "./plot.js";
import { latestOnly, poll, request, swapIn } from "./request.js";
import { drawFindings, drawZones } from "./ribbon.js";
import "./keepview.js";

const followEveryMS = 2000;

const root = find("#timeline", HTMLElement);
/** @type {{run: Run, lanes: LaneSpec[], zones: string[], findings: Finding[], from_ms: number, to_ms: number}} */
const page = JSON.parse(root.dataset.page ?? "");
const api = `/api/v1/runs/${page.run.id}`;
let lengthMS = Math.max(page.run.duration_s * 1000, 1);
let isWhole = page.from_ms === 0 && page.to_ms === 0;

/** @type {Stage} */
const stage = {
  timeline: emptyTimeline(page.run),
  from: page.from_ms,
  to: page.to_ms || lengthMS,
  selected: null,
  pins: readPins(),
  zoom,
  pick: (index) => select(stage.timeline.frame[index]),
  hover,
};
const lanes = page.lanes.map(addLane);
const flame = new FlamePanel(page.run, select);

/** @param {LaneSpec} spec */
function addLane(spec) {
  const lane = new Lane(root, spec, stage);
  if (spec.added) {
    const onclick = () => {
      lanes.splice(lanes.indexOf(lane), 1);
      lane.remove();
      shareLanes();
    };
    lane.header.append(make("button", { className: "push", ariaLabel: `Remove ${spec.title}`, onclick }, "✕"));
  }
  return lane;
}

function shareLanes() {
  updateAddress({ stat: lanes.filter((lane) => lane.spec.added).flatMap((lane) => lane.spec.stats) });
}

function draw() {
  for (const lane of lanes) lane.draw();
  drawZones(find("#zones", HTMLElement), page.zones, stage);
  drawFindings(find("#marks", HTMLElement), page.findings, stage);
  drawFlags(find("#flags", HTMLElement), stage, select);
}

addEventListener("refresh", () => {
  stage.pins = readPins();
  draw();
});

// An hour's trace is hundreds of megabytes, so the stretch in view is offered too.
find("#downloads", HTMLElement).addEventListener("beforetoggle", () => {
  for (const link of document.querySelectorAll("a[data-in-view]")) {
    const address = new URL(link.getAttribute("href") ?? "", location.href);
    address.searchParams.set("from_ms", stage.from.toFixed(3));
    address.searchParams.set("to_ms", isWhole ? "0" : stage.to.toFixed(3));
    link.setAttribute("href", address.href);
  }
});

const nextLoad = latestOnly();
async function load() {
  const signal = nextLoad();
  const points = Math.max(100, root.clientWidth - gutter.left - gutter.right);
  const query = new URLSearchParams(`points=${points}&figure=max&figure=slowest`);
  if (lanes.some((lane) => lane.spec.lowest)) query.append("figure", "min");
  if (!isWhole) {
    query.set("from_ms", String(stage.from));
    query.set("to_ms", String(stage.to));
  }
  for (const stat of new Set(lanes.flatMap((lane) => lane.spec.stats))) query.append("stat", stat);
  root.ariaBusy = "true";
  try {
    stage.timeline = await (await request(`${api}/timeline?${query}`, { signal })).json();
  } catch (error) {
    if (!signal.aborted) showError(error);
    return;
  }
  lengthMS = Math.max(lengthMS, stage.timeline.spans.at(-1)?.end_ms ?? 0);
  if (isWhole) stage.to = lengthMS;
  // A live run enters zones that the page did not know.
  page.zones = [...new Set([...page.zones, ...stage.timeline.spans.map((span) => span.zone).filter(Boolean)])];
  closeStretches(stage);
  for (const lane of lanes) lane.load();
  draw();
  hover(null);
  root.dataset.exact = String(stage.timeline.exact);
  root.ariaBusy = "false";
}

let settling = 0;
/**
 * @param {number} from
 * @param {number} to
 */
function zoom(from, to) {
  Object.assign(stage, fitView(from, to, lengthMS));
  isWhole = stage.to - stage.from >= lengthMS;
  draw();
  // A wheel or a held key zooms many times a second; only where it stops is fetched.
  root.ariaBusy = "true";
  clearTimeout(settling);
  settling = setTimeout(() => {
    updateAddress({ from_ms: stage.from.toFixed(0), to_ms: isWhole ? "0" : stage.to.toFixed(0) });
    load();
  }, 80);
}

/**
 * @param {number} factor above 1 zooms out
 * @param {number} [aboutMS]
 */
function scale(factor, aboutMS) {
  const { from, to, selected } = stage;
  const about =
    aboutMS ?? (selected && selected.start >= from && selected.start <= to ? selected.start : (from + to) / 2);
  zoom(about - (about - from) * factor, about + (to - about) * factor);
}

/** @param {number} share */
function pan(share) {
  const by = (stage.to - stage.from) * share;
  zoom(stage.from + by, stage.to + by);
}

/** @param {number | null} hovered */
function hover(hovered) {
  const { frame, time_ms, exact } = stage.timeline;
  const index = hovered ?? frame.indexOf(Number(inspector().dataset.frame));
  for (const lane of lanes) lane.read(index < 0 ? null : index);
  const every = page.run.sampled ? "every sample" : "every frame";
  const range = `${clock(stage.from, 1)} to ${clock(stage.to, 1)}, ${exact ? every : "spikes kept"}`;
  const text = hovered === null ? range : `frame ${number(frame[hovered])} at ${clock(time_ms[hovered], 3)}`;
  find("#position", HTMLElement).textContent = text;
}

function inspector() {
  return find("#inspector", HTMLElement);
}

function readSelection() {
  const { frame, start, ms } = inspector().dataset;
  flame.load(frame);
  stage.selected = start ? { start: Number(start), end: Number(start) + Number(ms) } : null;
}

const nextSelect = latestOnly();
/** @param {number | string | undefined} frame */
async function select(frame) {
  if (frame === undefined) return;
  const signal = nextSelect();
  try {
    await swapIn(`/runs/${page.run.id}/frames/${frame}`, "#inspector", signal);
  } catch (error) {
    if (!signal.aborted) showError(error);
    return;
  }
  updateAddress({ frame: String(frame) });
  readSelection();
  const { from, to, selected } = stage;
  if (selected && (selected.end < from || selected.start > to)) pan((selected.start - (from + to) / 2) / (to - from));
  draw();
  hover(null);
}

/** @type {Record<string, () => void>} */
const actions = {
  w: () => scale(0.5),
  s: () => scale(2),
  a: () => pan(-0.25),
  d: () => pan(0.25),
  0: () => zoom(0, lengthMS),
  f: () => stage.selected && zoom(stage.selected.start - 600, stage.selected.end + 600),
  m: () => select(stage.timeline.slowest_frame),
  ArrowLeft: () => select(inspector().dataset.previous),
  ArrowRight: () => select(inspector().dataset.next),
};

addEventListener("keydown", (event) => {
  if (isTyping(event) || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
});
for (const button of findAll("[data-action]")) button.addEventListener("click", actions[button.dataset.action ?? ""]);
root.addEventListener("dblclick", actions[0]);
root.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.shiftKey) return;
  event.preventDefault();
  const box = root.getBoundingClientRect();
  const share = (event.clientX - box.left - gutter.left) / (box.width - gutter.left - gutter.right);
  if (event.shiftKey) pan(Math.sign(event.deltaY || event.deltaX) * 0.1);
  else scale(1.003 ** event.deltaY, stage.from + share * (stage.to - stage.from));
});

addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[data-frame]") : null;
  if (!(link instanceof HTMLElement) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  select(link.dataset.frame);
  root.scrollIntoView({ block: "nearest" });
});

const picker = find("#add-stat", HTMLInputElement);
picker.addEventListener("change", () => {
  const name = picker.value.trim();
  const option = findAll("#stat-names option").find((each) => each.textContent?.toLowerCase() === name.toLowerCase());
  if (!option) return showError(name && `This run has no stat named ${name}.`);
  const unit = option.dataset.unit ?? "";
  const lowest = option.dataset.better === "higher";
  const lane = addLane({ title: name, unit, kind: "lines", stats: [name], labels: [""], added: true, lowest });
  lanes[0].element.after(lane.element);
  lanes.push(lane);
  picker.value = "";
  showError("");
  shareLanes();
  load();
});

async function follow() {
  if (page.run.state !== "live") return;
  try {
    const [runs, findings] = await Promise.all(
      [`runs?id=${page.run.id}`, `findings?run=${page.run.id}`].map(async (path) =>
        (await request(`/api/v1/${path}`)).json(),
      ),
    );
    Object.assign(page, { run: runs[0] ?? page.run, findings });
    if (isWhole) await load();
    else draw();
    setOutage("timeline", "");
  } catch (error) {
    setOutage("timeline", error);
  }
}

readSelection();
await load();
poll(followEveryMS, follow);
