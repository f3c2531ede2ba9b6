// Joins the parts into what `connect` returns.
import { Batcher } from "./batcher.js";
import { Config } from "./config.js";
import { Drawing } from "./drawing.js";
import { Frames } from "./frames.js";
import { watchPage } from "./page.js";
import { Sender } from "./sender.js";
import { watchThree } from "./three.js";

/** @param {import("./types.js").Options} options */
export function open(options) {
  const config = new Config(options);
  const sender = new Sender(config);
  const batcher = new Batcher(config, sender);
  const frames = new Frames(config, batcher);
  const drawing = new Drawing(config, frames);
  const watching = new AbortController();
  if (config.url) watchPage(frames, sender, watching.signal);
  else watching.abort();

  /** @type {import("./types.js").Recorder} */
  const recorder = {
    runID: config.id,
    get droppedFrames() {
      return batcher.dropped + sender.dropped;
    },
    get droppedScopes() {
      return config.url ? frames.droppedScopes + batcher.picker.dropped : 0;
    },
    get zone() {
      return frames.zone;
    },
    set zone(zone) {
      frames.zone = zone;
    },
    get phase() {
      return /** @type {"play"} */ (frames.phase);
    },
    set phase(phase) {
      frames.phase = phase;
    },
    stat: (name) => frames.stat(name),
    counter: (name) => frames.counter(name),
    event: (kind, name, entity = 0, attrs = {}) => frames.event(kind, name, entity, attrs),
    begin: (name, subject = "") => frames.begin(name, subject),
    end: () => void frames.end(),
    scope(name, work, subject = "") {
      frames.begin(name, subject);
      try {
        return work();
      } finally {
        frames.end();
      }
    },
    draw: (gl, work) => (watching.signal.aborted ? work() : drawing.time(gl, "draw", work)),
    watchThree: (renderer) => watchThree(/** @type {any} */ (renderer), frames, drawing, watching.signal),
    async close() {
      if (watching.signal.aborted) return;
      watching.abort();
      frames.finish();
      await sender.close();
    },
  };
  return { recorder, frames };
}
