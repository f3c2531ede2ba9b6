// Turns Chromium's account of a frame over 50 ms into scopes.

/** @typedef {PerformanceEntry & {invoker: string, sourceFunctionName: string, sourceURL: string}} Script */
/** @typedef {PerformanceEntry & {scripts: Script[], renderStart: number, styleAndLayoutStart: number}} LongFrame */

/** @param {import("./frames.js").Frames} frames @param {LongFrame} entry @param {number} gameSlot */
export function addLongFrame(frames, entry, gameSlot) {
  for (const { sourceFunctionName, invoker, sourceURL, startTime, duration } of entry.scripts) {
    // Hitches are counted by name, which the address of a script or an image would spoil.
    const name = sourceFunctionName || (/^\w+:/.test(invoker) ? "script" : invoker.replace(/\[src=.*\]/, ""));
    const subject = sourceURL && sourceURL !== invoker ? `${invoker} in ${sourceURL}` : invoker;
    add(frames, { name, subject, start: startTime, ms: duration }, gameSlot);
  }
  const start = entry.styleAndLayoutStart;
  const ms = entry.startTime + entry.duration - start;
  if (start > 0 && ms >= 1) add(frames, { name: "style, layout and paint", subject: "", start, ms }, gameSlot);
}

/** @param {import("./frames.js").Frames} frames @param {import("./frames.js").Scope} scope @param {number} gameSlot */
function add(frames, scope, gameSlot) {
  const frame = frames.at(scope.start + scope.ms / 2);
  if (!frame) return;
  // These times are rounded to a millisecond, so the scope is stretched to hold the game's own.
  let { start } = scope;
  let end = start + scope.ms;
  for (const own of frame.scopes) {
    const middle = own.start + own.ms / 2;
    if (middle > scope.start && middle < scope.start + scope.ms && own.ms <= scope.ms + 2) {
      start = Math.min(start, own.start);
      end = Math.max(end, own.start + own.ms);
    }
  }
  frame.scopes.push({ ...scope, start, ms: end - start });
  // A timer or a handler that ran after the frame's own work kept the thread busy too.
  if (start >= frame.startClock + frame.values[gameSlot] - 1) frame.values[gameSlot] += scope.ms;
}
