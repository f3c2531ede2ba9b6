// The frame being played, and the last few, which wait for what the browser tells late.
import { nameBytes, utf8 } from "./message.js";

const heldFrames = 16;
const maxEvents = 8192;
const maxAttrs = 64;
const maxScopes = 1024;
const maxDepth = 128;
const maxStatBytes = 256 << 10;
const maxFrameMS = 24 * 3600e3;

/** @typedef {{name: string, subject: string, start: number, ms: number}} Scope `start` is by performance.now(). */
/** @typedef {{kind: string, name: string, entity: number, attrs: import("./types.js").Texts}} GameEvent */

/** Frames are used again once they are in a batch, so that play makes little garbage. */
export class Frame {
  number = 0;
  /** Where it starts on the run's clock, and by performance.now(). */
  startMS = 0;
  startClock = 0;
  ms = 0;
  zone = "";
  phase = "";
  values = new Float32Array();
  /** @type {GameEvent[]} */
  events = [];
  /** In the order that they ended. @type {Scope[]} */
  scopes = [];
  overflowed = false;
}

export class Frames {
  #config;
  #batcher;
  /** @type {Map<string, number>} */
  #slots = new Map();
  #statBytes = 0;
  /** Slot 0 takes the values of the stats that were refused. */
  #initial = Float32Array.of(Number.NaN);
  /** @type {Scope[]} */
  #open = [];
  #depth = 0;
  #finished = true;

  current = new Frame();
  /** @type {Frame[]} */
  held = [];
  /** What the game says. */
  zone = "";
  phase = "play";
  /** What three.js shows, which applies where the game has not said. */
  scene = "";
  /** The frames before this one are loading. */
  loadingUntil = 0;
  /** Those that were too deep, or too many for their frame. */
  droppedScopes = 0;

  /** @param {import("./config.js").Config} config @param {import("./batcher.js").Batcher} batcher */
  constructor(config, batcher) {
    this.#config = config;
    this.#batcher = batcher;
    this.current.startClock = config.startClock;
    this.current.values = this.#initial.slice();
  }

  /** A name that is already registered, in any letter case, gives the same slot. @param {string} name */
  slot(name) {
    const encoded = utf8(name, nameBytes).slice();
    const key = new TextDecoder().decode(encoded).toLowerCase();
    const known = this.#slots.get(key);
    if (known) return known;
    this.#statBytes += encoded.length + 32;
    if (key === "" || key === "frame_ms" || this.#statBytes > maxStatBytes) {
      this.#config.warn("a stat is not recorded: it has no name, is named frame_ms, or is one too many");
      return 0;
    }
    this.#slots.set(key, this.#initial.length);
    this.#batcher.statNames.push(encoded);
    this.#initial = withOneMore(this.#initial);
    this.current.values = withOneMore(this.current.values);
    return this.#initial.length - 1;
  }

  /** @param {string} name */
  stat(name) {
    return new Stat(this, this.slot(name));
  }

  /** @param {string} name */
  counter(name) {
    this.#initial[this.slot(name)] = 0;
    const stat = this.stat(name);
    stat.add(0);
    return stat;
  }

  /** @param {string} kind @param {string} name @param {number} entity @param {import("./types.js").Texts} given */
  event(kind, name, entity, given) {
    if (kind === "zone" || kind === "phase") this[kind] = name;
    else if (this.current.events.length === maxEvents) this.current.overflowed = true;
    else {
      const attrs = Object.fromEntries(Object.entries(given).slice(0, maxAttrs));
      this.current.events.push({ kind, name, entity, attrs });
    }
  }

  /** @param {string} name @param {string} subject */
  begin(name, subject) {
    if (++this.#depth <= maxDepth) this.#open.push({ name, subject, start: performance.now(), ms: 0 });
    else this.droppedScopes++;
  }

  end() {
    const scope = this.#depth > 0 && this.#depth-- <= maxDepth ? this.#open.pop() : undefined;
    if (!scope) return undefined;
    scope.ms = performance.now() - scope.start;
    // A crowded frame keeps room for the long ones, which explain its hitch.
    const { scopes } = this.current;
    if (scopes.length < (scope.ms < 0.25 ? maxScopes : 2 * maxScopes)) scopes.push(scope);
    else this.droppedScopes++;
    return scope;
  }

  /** Marks the frame being played as no part of play. @param {"hidden" | "loading"} phase */
  mark(phase) {
    if (this.current.phase !== "hidden") this.current.phase = phase;
  }

  /** @param {number} ms @param {number} now */
  endFrame(ms, now) {
    while (this.#depth > 0) this.end();
    const frame = this.current;
    const said = this.phase || "play";
    frame.ms = Math.min(ms, maxFrameMS);
    frame.zone = this.zone || this.scene;
    if (frame.phase === "" || (frame.phase === "loading" && said !== "play")) frame.phase = said;
    this.held.push(frame);
    this.#finished = false;
    if (this.held.length > heldFrames) this.#batcher.add(/** @type {Frame} */ (this.held.shift()));

    const next = this.#batcher.spare.pop() ?? new Frame();
    next.number = frame.number + 1;
    next.startMS = frame.startMS + frame.ms;
    next.startClock = now;
    next.phase = "";
    next.overflowed = false;
    if (next.values.length === this.#initial.length) next.values.set(this.#initial);
    else next.values = this.#initial.slice();
    this.current = next;
  }

  /** The frame that was being played at a moment, if it can still be changed. @param {number} clock */
  at(clock) {
    return clock >= this.current.startClock ? this.current : this.held.findLast((frame) => clock >= frame.startClock);
  }

  /** Sends every frame that has ended. */
  flush() {
    for (const frame of this.held.splice(0)) this.#batcher.add(frame);
    this.#batcher.cut();
  }

  /** Ends the run, and says whether that was still to do. If more frames follow, the daemon takes it up again. */
  finish() {
    if (this.#finished) return false;
    this.#finished = true;
    this.flush();
    this.#batcher.finish(this.current);
    return true;
  }
}

class Stat {
  #frames;
  #slot;

  /** @param {Frames} frames @param {number} slot */
  constructor(frames, slot) {
    this.#frames = frames;
    this.#slot = slot;
  }

  /** @param {number} value */
  set(value) {
    this.#frames.current.values[this.#slot] = value;
  }

  add(value = 1) {
    const { values } = this.#frames.current;
    values[this.#slot] = (values[this.#slot] || 0) + value;
  }
}

/** @param {Float32Array} values */
function withOneMore(values) {
  const longer = new Float32Array(values.length + 1).fill(Number.NaN);
  longer.set(values);
  return longer;
}
