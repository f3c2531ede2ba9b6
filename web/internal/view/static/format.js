import { findAll } from "./dom.js";

/**
 * A figure with about as many digits as can be taken in at a glance, as Go's plaintext.Reading writes it.
 * @param {number | null | undefined} value
 */
export function number(value) {
  if (value == null) return "–";
  const size = Math.abs(value);
  if (size < 0.005) return "0";
  if (size >= 1e15) return Number(value.toPrecision(3)).toExponential();
  if (Number.isInteger(value) || size >= 1000) return value.toLocaleString("en-US", { maximumFractionDigits: 0 });
  return value.toFixed(size >= 9.995 ? 1 : 2);
}

/**
 * A length of time, in the unit that suits it.
 * @param {number} ms
 */
export function duration(ms) {
  const [perMS, unit] = ms >= 0.1 || ms === 0 ? [1, "ms"] : ms >= 0.001 ? [1e3, "µs"] : [1e6, "ns"];
  return `${number(Number((ms * perMS).toPrecision(6)))} ${unit}`;
}

/**
 * A moment on a run's clock, such as 1:05.250.
 * @param {number} ms
 * @param {number} decimals
 */
export function clock(ms, decimals = 0) {
  const unit = 10 ** decimals;
  const seconds = Math.round((Math.max(ms, 0) / 1000) * unit) / unit;
  const minutes = Math.floor(seconds / 60);
  const rest = (seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} severity */
export function tone(severity) {
  return { critical: "tone-bad", warning: "tone-warn" }[severity] ?? "tone-none";
}

/**
 * Rewrites the daemon's UTC times in the reader's own zone.
 * @param {ParentNode} within
 */
export function localiseTimes(within) {
  for (const element of findAll("time[datetime]", within)) {
    const date = new Date(element.getAttribute("datetime") ?? "");
    const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    element.title = date.toISOString();
    element.textContent = date.toLocaleString(undefined, {
      year,
      month: "short",
      day: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      hourCycle: "h23",
    });
  }
}
