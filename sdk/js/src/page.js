// Ends a frame at each of the page's animation frames, and gives it what the browser knows.
import { addLongFrame } from "./long-frames.js";

const megabyte = 1 << 20;

/**
 * @param {import("./frames.js").Frames} frames
 * @param {import("./sender.js").Sender} sender
 * @param {AbortSignal} signal
 */
export function watchPage(frames, sender, signal) {
  const gameSlot = frames.slot("game_ms");
  const heapSlot = frames.slot("mem/js_heap");
  let heapMB = Number.NaN;
  let offScreen = false;
  // Each question to the browser costs a frame some µs, so these answers are kept until they change.
  const clock = performance;
  let hidden = document.hidden;
  let loaded = false;

  /** A timer that is set in an animation frame fires once that frame's work is done. @param {number} number */
  function onWorked(number) {
    const frame = frames.current;
    if (frame.number === number) frame.values[gameSlot] = clock.now() - frame.startClock;
  }

  // The callback's own timestamp is not the clock: after a long task it lies in the past.
  function onAnimationFrame() {
    request = requestAnimationFrame(onAnimationFrame);
    const now = clock.now();
    const frame = frames.current;
    const ms = now - frame.startClock;
    if (frame.number > 0 && Number.isNaN(frame.values[gameSlot])) frame.values[gameSlot] = ms;
    frame.values[heapSlot] = heapMB;
    frames.endFrame(ms, now);
    markPhase();
    setTimeout(onWorked, 0, frames.current.number);
  }

  function markPhase() {
    loaded ||= document.readyState === "complete";
    if (hidden || offScreen) frames.mark("hidden");
    else if (!loaded || frames.current.number < frames.loadingUntil) frames.mark("loading");
  }

  frames.mark("loading");
  markPhase();
  let request = requestAnimationFrame(onAnimationFrame);

  const longFrames = new PerformanceObserver((list) => addLongFrames(list.getEntries()));
  /** @param {PerformanceEntry[]} entries */
  function addLongFrames(entries) {
    for (const entry of entries) addLongFrame(frames, /** @type {any} */ (entry), gameSlot);
  }
  const type = "long-animation-frame";
  if (PerformanceObserver.supportedEntryTypes.includes(type)) longFrames.observe({ type });

  // Nothing is sure to follow hiding, so the run ends there, until more frames come.
  function leave() {
    frames.mark("hidden");
    addLongFrames(longFrames.takeRecords());
    if (frames.finish()) sender.leave();
  }
  function onVisibility() {
    hidden = document.hidden;
    if (hidden) leave();
  }
  document.addEventListener("visibilitychange", onVisibility, { signal });
  addEventListener("pagehide", leave, { signal });

  // Browsers also stop the animation frames of an embedded game that is scrolled out of sight.
  const sight = new IntersectionObserver((entries) => {
    offScreen = !entries[entries.length - 1].isIntersecting;
    if (offScreen) leave();
  });
  if (window !== top) sight.observe(document.documentElement);

  let lastSeen = -1;
  const everySecond = setInterval(() => {
    // Only Chromium has this.
    heapMB = /** @type {{memory?: any}} */ (performance).memory?.usedJSHeapSize / megabyte;
    if (frames.current.number === lastSeen) frames.flush();
    lastSeen = frames.current.number;
  }, 1000);

  signal.addEventListener("abort", () => {
    cancelAnimationFrame(request);
    addLongFrames(longFrames.takeRecords());
    longFrames.disconnect();
    sight.disconnect();
    clearInterval(everySecond);
  });
}
