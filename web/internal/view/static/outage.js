// Says so, on every page, when what it shows may no longer be true.
/** @import { Health } from "../api.d.ts" */
import { make } from "./dom.js";
import { poll, request } from "./request.js";

const askEveryMS = 2000;
// The daemon gives ClickHouse less than this, so that the right one is blamed.
const patienceMS = 5000;

const banner = document.body.appendChild(make("p", { id: "outage", className: "notice tone-bad", role: "alert" }));
/** The daemon's own word comes first, as it explains the others. */
const reasons = new Map([["daemon", ""]]);
let since = "";

/**
 * @param {string} source what is not updating
 * @param {unknown} reason an error or a sentence; an empty one says that all is well again
 */
export function setOutage(source, reason) {
  reasons.set(source, reason instanceof Error ? reason.message : String(reason));
  const shown = [...reasons.values()].find(Boolean);
  since = shown ? since || new Date().toLocaleTimeString(undefined, { hourCycle: "h23" }) : "";
  const text = shown ? `Not up to date since ${since}: ${shown}` : "";
  if (banner.textContent !== text) banner.textContent = text;
  document.body.classList.toggle("stale", Boolean(shown));
}

poll(askEveryMS, async () => {
  try {
    /** @type {Health} */
    const { problem } = await (await request("/api/v1/health", { signal: AbortSignal.timeout(patienceMS) })).json();
    setOutage("daemon", problem);
  } catch (error) {
    setOutage("daemon", error);
  }
});
