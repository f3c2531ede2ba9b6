// Posts batches in order from a bounded buffer, trying each until it is acknowledged.
const attemptMS = 10_000;
const firstPauseMS = 50;
const longestPauseMS = 3000;
const closeMS = 3000;
/** Browsers let 64 KiB outlive a page, the game's own requests included. */
const leavingBytes = 60 << 10;
const neverAccepted = [400, 409, 413, 415, 422];

/** @typedef {{body: Uint8Array<ArrayBuffer>, frames: number}} Batch */

export class Sender {
  #config;
  /** The first is being tried. @type {Batch[]} */
  #queue = [];
  #bytes = 0;
  #problem = "";
  #delivering = Promise.resolve();
  #wake = () => {};
  #closing = false;
  #gaveUp = false;
  dropped = 0;

  /** @param {import("./config.js").Config} config */
  constructor(config) {
    this.#config = config;
  }

  /** @param {Uint8Array<ArrayBuffer>} body @param {number} frames */
  send(body, frames) {
    // The oldest go, since the newest show what is happening now.
    while (this.#queue.length > 1 && this.#bytes + body.length > this.#config.bufferBytes) {
      this.dropped += this.#remove(1).frames;
    }
    this.#bytes += body.length;
    if (this.#queue.push({ body, frames }) === 1) this.#delivering = this.#deliverAll();
  }

  /** Sends the newest batches in a way that outlives the page. They stay queued, since a repeat counts once. */
  leave() {
    let room = leavingBytes;
    for (const { body } of this.#queue.slice().reverse()) {
      if (body.length > room) continue;
      room -= body.length;
      void this.#post(body, true);
    }
  }

  async close() {
    this.#closing = true;
    this.#wake();
    await Promise.race([this.#delivering, new Promise((resolve) => setTimeout(resolve, closeMS))]);
    this.#gaveUp = true;
    while (this.#queue.length > 0) this.dropped += this.#remove(0).frames;
  }

  /** @param {number} at */
  #remove(at) {
    const [batch] = this.#queue.splice(at, 1);
    this.#bytes -= batch.body.length;
    return batch;
  }

  async #deliverAll() {
    let pauseMS = firstPauseMS;
    while (this.#queue.length > 0) {
      const { status, problem } = await this.#post(this.#queue[0].body, false);
      if (this.#gaveUp) return;
      // The game's handler gets a task of its own, so that it cannot stop the sending.
      if (problem && problem !== this.#problem) setTimeout(this.#config.onError, 0, problem);
      this.#problem = problem;
      // A token will not be fixed while the game is closing.
      if (!problem || neverAccepted.includes(status) || (this.#closing && (status === 401 || status === 403))) {
        const { frames } = this.#remove(0);
        if (problem) this.dropped += frames;
        pauseMS = firstPauseMS;
        continue;
      }
      // Jitter keeps a room of testers from all coming back in the same instant.
      await new Promise((resolve) => {
        this.#wake = () => resolve(undefined);
        setTimeout(resolve, (this.#closing ? 250 : pauseMS) * (0.5 + Math.random() / 2));
      });
      pauseMS = Math.min(2 * pauseMS, longestPauseMS);
    }
  }

  /** @param {Uint8Array<ArrayBuffer>} body @param {boolean} keepalive */
  async #post(body, keepalive) {
    const { url, token } = this.#config;
    try {
      const response = await fetch(url, {
        method: "POST",
        body,
        keepalive,
        headers: token ? { Authorization: `Bearer ${token}` } : {},
        credentials: "omit",
        signal: AbortSignal.timeout(attemptMS),
      });
      const { status } = response;
      const answer = await response.json().catch(() => null);
      if (response.ok) return { status, problem: answer?.run ? "" : `the answer from ${url} is not telemd's` };
      return { status, problem: `${url} answered ${status}: ${answer?.error ?? response.statusText}` };
    } catch {
      // A browser does not tell a page which it was.
      const causes = `${url} does not answer, or its daemon lacks --allow-origin ${location.origin}`;
      return { status: 0, problem: `${causes}; batches are kept and tried again` };
    }
  }
}
