import { findAll } from "./dom.js";
import { localiseTimes } from "./format.js";

/**
 * Fetches from the daemon, and throws its own words if it refuses.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function request(url, options = {}) {
  const response = await fetch(url, options).catch((error) => {
    throw options.signal?.aborted ? error : new Error("telemd does not answer. Is the daemon still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? `telemd answered ${response.status} ${response.statusText}`);
}

/**
 * @param {string} url
 * @param {unknown} body
 * @param {RequestInit} options
 */
export function send(url, body, options = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(url, { method: "POST", headers, body: JSON.stringify(body), ...options });
}

/**
 * Returns a function that gives a signal for a new request and cancels the
 * previous one, so that a slow answer never replaces a newer one.
 */
export function latestOnly() {
  let controller = new AbortController();
  return () => {
    controller.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/**
 * Renders a page again and swaps in the elements that match, by their ids.
 * @param {string} url
 * @param {string} selector
 * @param {AbortSignal} [signal]
 */
export async function swapIn(url, selector, signal) {
  // Preferring JSON gets a refusal in words that can be shown; a page still comes as HTML.
  const headers = { Accept: "application/json, text/html;q=0.9" };
  const html = await (await request(url, { signal, headers })).text();
  for (const fresh of findAll(selector, new DOMParser().parseFromString(html, "text/html"))) {
    const old = document.getElementById(fresh.id);
    if (!old) continue;
    const scrolled = old.scrollTop;
    localiseTimes(fresh);
    old.replaceWith(fresh);
    fresh.scrollTop = scrolled;
  }
}
