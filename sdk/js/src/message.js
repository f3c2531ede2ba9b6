// Writes protobuf. As JSON, a second of frames would not fit in what a closing page may send.
export const nameBytes = 512;
const textBytes = 4096;
const year2200MS = Date.UTC(2200, 0);

const encoder = new TextEncoder();
const scratch = new Uint8Array(textBytes);
const scratchView = new DataView(scratch.buffer);

/** Cuts text to the limit, between two characters. The next call overwrites the result. @param {unknown} value @param {number} limit */
export function utf8(value, limit) {
  return scratch.subarray(0, encoder.encodeInto(String(value), scratch.subarray(0, limit)).written);
}

export class Message {
  #out;
  size = 0;

  constructor(room = 64) {
    this.#out = new Uint8Array(room);
  }

  bytes() {
    return this.#out.subarray(0, this.size);
  }

  /** @param {Uint8Array} encoded */
  append(encoded) {
    this.#makeRoom(encoded.length);
    this.#out.set(encoded, this.size);
    this.size += encoded.length;
    return this;
  }

  /** Anything but a whole number from 0 is left out. @param {number} field @param {number} value */
  whole(field, value) {
    return Number.isSafeInteger(value) && value > 0 ? this.#varint(field << 3).#varint(value) : this;
  }

  /** @param {number} field @param {number} value */
  float32(field, value) {
    scratchView.setFloat32(0, value, true);
    return this.#varint((field << 3) | 5).append(scratch.subarray(0, 4));
  }

  /** @param {number} field @param {number} value */
  float64(field, value) {
    scratchView.setFloat64(0, value, true);
    return this.#varint((field << 3) | 1).append(scratch.subarray(0, 8));
  }

  /** @param {number} field @param {Uint8Array} encoded */
  block(field, encoded) {
    return this.#varint((field << 3) | 2)
      .#varint(encoded.length)
      .append(encoded);
  }

  /** @param {number} field @param {unknown} value */
  text(field, value, limit = nameBytes) {
    return value === "" ? this : this.block(field, utf8(value, limit));
  }

  /** @param {number} field @param {import("./types.js").Texts} entries */
  map(field, entries) {
    for (const [key, value] of Object.entries(entries)) {
      this.block(field, new Message().text(1, key).text(2, value, textBytes).bytes());
    }
    return this;
  }

  /** A time that the daemon would refuse is left out. @param {number} field @param {number} unixMS */
  time(field, unixMS) {
    if (!(unixMS > 0 && unixMS < year2200MS)) return this;
    const stamp = new Message().whole(1, Math.floor(unixMS / 1000)).whole(2, Math.floor(unixMS % 1000) * 1e6);
    return this.block(field, stamp.bytes());
  }

  /** @param {number} value */
  #varint(value) {
    this.#makeRoom(8);
    let rest = value;
    for (; rest > 127; rest = Math.floor(rest / 128)) this.#out[this.size++] = (rest % 128) | 128;
    this.#out[this.size++] = rest;
    return this;
  }

  /** @param {number} more */
  #makeRoom(more) {
    if (this.size + more <= this.#out.length) return;
    const larger = new Uint8Array(2 * (this.size + more));
    larger.set(this.#out);
    this.#out = larger;
  }
}
