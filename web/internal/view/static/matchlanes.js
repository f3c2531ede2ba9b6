// A match's page: a lane for its server and for each client, all on the match's clock.
/** @import { Finding, Run, Timeline } from "../api.d.ts" */
/** @import { Stage } from "./lane.js" */
import { find, make, showError, updateAddress } from "./dom.js";
import { clock } from "./format.js";
import { closeStretches, emptyTimeline, fitView, Lane } from "./lane.js";
import { gutter } from "./plot.js";
import { latestOnly, request } from "./request.js";
import { drawFindings, drawZones } from "./ribbon.js";

/** @typedef {{run: Run, offset_ms: number, findings: Finding[]}} Member */

const root = find("#timeline", HTMLElement);
let members = readMembers();
let lengthMS = lengthOf(members);
let view = { from: 0, to: lengthMS };
/** Every zone met so far, which fixes their colours. @type {string[]} */
const zones = [];

/** @returns {Member[]} */
function readMembers() {
  return JSON.parse(find("#members", HTMLElement).dataset.members ?? "");
}

/** @param {Member[]} all */
function lengthOf(all) {
  return Math.max(...all.map(({ run, offset_ms }) => offset_ms + run.duration_s * 1000), 1);
}

/**
 * @template {{start_ms: number, end_ms: number}} Stretch
 * @param {Stretch[]} stretches
 * @param {number} ms
 */
function later(stretches, ms) {
  return stretches.map((stretch) => ({ ...stretch, start_ms: stretch.start_ms + ms, end_ms: stretch.end_ms + ms }));
}

class Track {
  #lane;
  #zones = make("div", { className: "ribbon" });
  #marks = make("div", { className: "ribbon" });
  /** @type {Stage} */
  #stage;

  /** @param {Run} run */
  constructor(run) {
    this.#stage = {
      timeline: emptyTimeline(run),
      ...view,
      selected: null,
      zoom,
      pick: (index) => location.assign(`/runs/${run.id}?frame=${this.#stage.timeline.frame[index]}`),
      hover: (index) => this.#lane.read(index),
    };
    const title = `${run.role} ${run.machine || run.id}`;
    const frames = { stats: ["frame_ms"], labels: ["frame"], unit: "ms", budget: true };
    this.#lane = new Lane(root, { ...frames, title, kind: "frames", height: 110 }, this.#stage);
    this.#lane.header.after(this.#zones, this.#marks);
  }

  /**
   * @param {Member} member
   * @param {AbortSignal} signal
   */
  async load({ run, offset_ms, findings }, signal) {
    const points = Math.max(100, root.clientWidth - gutter.left - gutter.right);
    const range = `from_ms=${Math.max(0, view.from - offset_ms)}&to_ms=${view.to - offset_ms}`;
    const address = `/api/v1/runs/${run.id}/timeline?points=${points}&figure=max&figure=slowest&${range}`;
    /** @type {Timeline} */
    const own = view.to > offset_ms ? await (await request(address, { signal })).json() : emptyTimeline(run);
    const [spans, gaps] = [later(own.spans, offset_ms), later(own.gaps, offset_ms)];
    const timeline = { ...own, time_ms: own.time_ms.map((ms) => ms + offset_ms), spans, gaps };
    closeStretches(Object.assign(this.#stage, view, { timeline }));
    for (const { zone } of spans) if (zone && !zones.includes(zone)) zones.push(zone);
    this.#lane.load();
    this.#lane.draw();
    drawZones(this.#zones, zones, this.#stage);
    drawFindings(this.#marks, later(findings, offset_ms), this.#stage);
  }
}

const tracks = new Map(members.map(({ run }) => [run.id, new Track(run)]));
const nextLoad = latestOnly();

/**
 * @param {number} from
 * @param {number} to
 */
async function zoom(from, to) {
  const signal = nextLoad();
  view = fitView(from, to, lengthMS);
  const isWhole = view.to - view.from >= lengthMS;
  updateAddress({ from_ms: isWhole ? null : view.from.toFixed(0), to_ms: isWhole ? null : view.to.toFixed(0) });
  find("#position", HTMLElement).textContent = `${clock(view.from, 1)} to ${clock(view.to, 1)}`;
  root.ariaBusy = "true";
  try {
    await Promise.all(members.map((member) => tracks.get(member.run.id)?.load(member, signal)));
    root.ariaBusy = "false";
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

find("#whole", HTMLElement).addEventListener("click", () => zoom(0, lengthMS));
find("#zoom-out", HTMLElement).addEventListener("click", () => {
  const half = (view.to - view.from) / 2;
  zoom(view.from - half, view.to + half);
});
async function follow() {
  const wasWhole = view.to - view.from >= lengthMS;
  members = readMembers();
  lengthMS = lengthOf(members);
  if (members.some(({ run }) => !tracks.has(run.id))) location.reload();
  else await zoom(view.from, wasWhole ? lengthMS : view.to);
}

// One at a time, or each would cancel the slow one before it.
let following = Promise.resolve();
addEventListener("refresh", () => {
  following = following.then(follow);
});
const asked = new URLSearchParams(location.search);
await zoom(Number(asked.get("from_ms")) || 0, Number(asked.get("to_ms")) || lengthMS);
