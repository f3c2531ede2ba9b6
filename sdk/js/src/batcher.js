// Cuts frames into batches. With the limits on a run, its stats and one frame, these keep a batch within the wire's.
import { Message } from "./message.js";
import { ScopePicker } from "./scope-picker.js";

/** @typedef {import("./frames.js").Frame} Frame */

const cutMS = 1000;
/** Small, so that the last two batches fit in what a closing page may send. */
const cutBytes = 24 << 10;
const frameEventBytes = 384 << 10;

export class Batcher {
  #config;
  #sender;
  #zone = "";
  #phase = "play";
  /** The open batch. @type {Frame[]} */
  #frames = [];
  #payload = new Message();
  #batch = new Message(2 * cutBytes);

  /** By slot. */
  statNames = [new Uint8Array()];
  /** @type {Frame[]} */
  spare = [];
  picker = new ScopePicker();
  dropped = 0;

  /** @param {import("./config.js").Config} config @param {import("./sender.js").Sender} sender */
  constructor(config, sender) {
    this.#config = config;
    this.#sender = sender;
  }

  /** @param {Frame} frame */
  add(frame) {
    if (this.#payload.size + 4 * this.#frames.length * frame.values.length > cutBytes) this.cut();
    const events = this.#encodeEvents(frame);
    // Rules would misread part of a frame's events.
    if (frame.overflowed || (events && events.size > frameEventBytes)) {
      this.dropped++;
      this.cut();
      return;
    }
    this.#zone = frame.zone;
    this.#phase = frame.phase;
    this.#frames.push(frame);
    if (events) this.#payload.append(events.bytes());
    this.picker.pick(frame, this.#payload);
    // Setting a length is slow, even to what it is.
    if (events || frame.scopes.length > 0) frame.events.length = frame.scopes.length = 0;
    if (frame.startMS + frame.ms - this.#frames[0].startMS >= cutMS) this.cut();
  }

  cut() {
    const frames = this.#frames;
    if (frames.length === 0) return;
    const column = Float32Array.from(frames, (frame) => frame.ms);
    const rows = frames.map((frame) => frame.values);
    const columnBytes = new Uint8Array(column.buffer);
    const batch = this.#header(frames[0]).text(5, frames[0].zone).text(6, frames[0].phase).block(8, columnBytes);
    const stat = new Message();
    for (let slot = 1; slot < this.statNames.length; slot++) {
      if (!readColumn(rows, slot, column)) continue;
      stat.size = 0;
      batch.block(9, stat.block(1, this.statNames[slot]).block(2, columnBytes).bytes());
    }
    this.#sender.send(batch.append(this.#payload.bytes()).bytes().slice(), frames.length);
    this.#payload.size = 0;
    this.spare.push(...frames.splice(0));
  }

  /** Ends the run before this frame. @param {Frame} unplayed */
  finish(unplayed) {
    this.#sender.send(this.#header(unplayed).whole(7, 1).bytes().slice(), 0);
  }

  /** @param {Frame} first */
  #header(first) {
    this.#batch.size = 0;
    return this.#batch.block(2, this.#config.run).whole(3, first.number).float64(4, first.startMS);
  }

  /** @param {Frame} frame */
  #encodeEvents(frame) {
    const { events } = frame;
    if (frame.phase !== this.#phase) events.unshift({ kind: "phase", name: frame.phase, entity: 0, attrs: {} });
    if (frame.zone !== this.#zone) events.unshift({ kind: "zone", name: frame.zone, entity: 0, attrs: {} });
    if (events.length === 0) return undefined;
    const all = new Message();
    for (const { kind, name, entity, attrs } of events) {
      const row = new Message().whole(1, frame.number).text(2, kind || "marker");
      all.block(10, row.text(3, name).whole(4, entity).map(5, attrs).bytes());
      if (all.size > frameEventBytes) break;
    }
    return all;
  }
}

/**
 * Copies a stat's values, and says whether any is present. By itself, it is called often enough to be compiled.
 * @param {Float32Array[]} rows @param {number} slot @param {Float32Array} column
 */
function readColumn(rows, slot, column) {
  let present = false;
  for (let i = 0; i < rows.length; i++) {
    column[i] = slot < rows[i].length ? rows[i][slot] : Number.NaN;
    present ||= !Number.isNaN(column[i]);
  }
  return present;
}
