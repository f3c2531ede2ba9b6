import { findAll } from "./dom.js";
import { localiseTimes } from "./format.js";

/**
 * Fetches from the daemon, and throws its own words if it refuses.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function request(url, options = {}) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("telemd does not answer. Is the daemon still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    const next = new URLSearchParams({ next: location.pathname + location.search });
    location.replace(`/signin?${next}${location.hash}`);
    throw new Error("This browser is signed out.");
  }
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
 * Does some work now and then while the page is in view, and at once when it comes back into view.
 * @param {number} everyMS
 * @param {() => Promise<void>} work
 */
export async function poll(everyMS, work) {
  let wake = () => {};
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    await new Promise((resolve) => {
      wake = () => resolve(null);
      setTimeout(wake, everyMS);
    });
    if (!document.hidden) await work();
  }
}

/**
 * @param {string} url
 * @param {AbortSignal} [signal]
 */
export async function fetchPage(url, signal) {
  // Preferring JSON gets a refusal in words that can be shown; a page still comes as HTML.
  const headers = { Accept: "application/json, text/html;q=0.9" };
  const html = await (await request(url, { signal, headers })).text();
  return new DOMParser().parseFromString(html, "text/html");
}

/**
 * Replaces an element, and keeps how far it is scrolled and which of its links has the focus.
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 */
export function swap(old, fresh) {
  localiseTimes(fresh);
  if (old.isEqualNode(fresh)) return;
  const scrollers = (/** @type {HTMLElement} */ part) => [part, ...findAll(".scroll", part)];
  const scrolled = scrollers(old).map(({ scrollLeft, scrollTop }) => ({ left: scrollLeft, top: scrollTop }));
  const focused = old.querySelector("a:focus")?.getAttribute("href");
  old.replaceWith(fresh);
  for (const [i, scroller] of scrollers(fresh).entries()) scroller.scrollTo(scrolled[i]);
  findAll("a", fresh)
    .find((link) => link.getAttribute("href") === focused)
    ?.focus({ preventScroll: true });
}

/**
 * Renders a page again and swaps in the elements that match, by their ids.
 * @param {string} url
 * @param {string} selector
 * @param {AbortSignal} [signal]
 */
export async function swapIn(url, selector, signal) {
  for (const fresh of findAll(selector, await fetchPage(url, signal))) {
    const old = document.getElementById(fresh.id);
    if (old) swap(old, fresh);
  }
}
