// Keeps the scopes of slow frames, and of a normal one now and then, within a budget.
import { Message } from "./message.js";

/** @typedef {import("./frames.js").Frame} Frame */

const bytesPerMS = (32 << 10) / 1000;
const burstBytes = 120e3 * bytesPerMS;
const frameBytes = 128 << 10;
const recentFrames = 31;
/** The reserve of a frame that does not matter. */
const unwanted = 1;

export class ScopePicker {
  #credit = burstBytes;
  #worstMS = 0;
  #phase = "";
  #phaseStartMS = 0;
  #nextSampleMS = 0;
  #count = 0;
  #recent = new Float32Array(recentFrames);
  #sorted = new Float32Array(recentFrames);
  /** The scopes of frames that matter, which found no room. */
  dropped = 0;

  /** Takes every frame in order, and adds its scopes to the message if they matter. @param {Frame} frame @param {Message} message */
  pick(frame, message) {
    this.#credit = Math.min(burstBytes, this.#credit + frame.ms * bytesPerMS);
    if (this.#credit > 0.75 * burstBytes) this.#worstMS = 0;
    if (frame.phase !== this.#phase) {
      this.#phase = frame.phase;
      this.#phaseStartMS = this.#nextSampleMS = frame.startMS;
      this.#count = 0;
      this.#recent.fill(Number.POSITIVE_INFINITY);
    }
    const reserve = frame.scopes.length > 0 ? this.#reserve(frame) : unwanted;
    if (this.#credit > burstBytes * reserve) {
      const { encoded, kept } = encode(frame, 0);
      this.#credit -= encoded.length;
      this.dropped += frame.scopes.length - kept;
      message.append(encoded);
    } else if (reserve !== unwanted) this.dropped += frame.scopes.length;
    this.#recent[this.#count++ % recentFrames] = frame.ms;
  }

  /** The share of the budget that this frame must leave for those that matter more. @param {Frame} frame */
  #reserve({ ms, startMS }) {
    const count = this.#count;
    const playing = this.#phase === "play";
    this.#sorted.set(this.#recent);
    const usual = count ? this.#sorted.sort()[(Math.min(count, recentFrames) - 1) >> 1] : 0;
    const previous = count ? this.#recent[(count - 1) % recentFrames] : 0;
    const slow = count > 0 && ms > 1.5 * usual && ms > usual + 2;
    const hitch = ms >= 500 || (ms >= 50 && ms > 1.5 * Math.min(usual, previous)) || (slow && ms > 3 * usual);
    if (hitch && playing) {
      const worst = ms > 1.25 * this.#worstMS;
      this.#worstMS = Math.max(this.#worstMS, ms);
      return worst ? 0 : 0.25;
    }
    if (hitch || slow) return 0.5;
    if (!playing || count < 4 || startMS < this.#nextSampleMS || ms > 1.15 * usual) return unwanted;
    // Samples come quickly at first, so that an early hitch has some.
    this.#nextSampleMS = startMS + Math.min(Math.max((startMS - this.#phaseStartMS) / 2, 250), 5000);
    return 0.125;
  }
}

/**
 * Leaves the shortest scopes out until the rest fit.
 * @param {Frame} frame @param {number} leastMS @returns {{encoded: Uint8Array, kept: number}}
 */
function encode(frame, leastMS) {
  const all = new Message();
  let kept = 0;
  // Backwards, since of two with the same times the first holds the second.
  for (const { name, subject, start, ms } of frame.scopes.slice().reverse()) {
    if (ms < leastMS) continue;
    kept++;
    const row = new Message().whole(1, frame.number).text(3, name || "(unnamed)");
    row.text(4, subject).float32(5, start - frame.startClock);
    all.block(12, row.float32(6, ms).bytes());
    if (all.size > frameBytes) return encode(frame, 4 * leastMS + 0.01);
  }
  return { encoded: all.bytes(), kept };
}
