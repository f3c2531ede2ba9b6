// The live page: keeps cards and matches in step with the daemon's stream.
/** @import { Live, LiveGame } from "../api.d.ts" */
import { Card } from "./card.js";
import { find, updateAddress } from "./dom.js";
import { counted } from "./format.js";
import { Match } from "./match.js";
import { setOutage } from "./outage.js";

const retryMS = 2000;
const stalledAfterMS = 8000;
const cards = find("#cards", HTMLElement);
const summary = find("#live-summary", HTMLElement);
const search = find("#live-search", HTMLInputElement);

/**
 * Returns a function that keeps one view for each key, in the keys' order.
 * @template Data
 * @param {HTMLElement} parent
 * @param {new (parent: HTMLElement, data: Data) => {element: HTMLElement, update(data: Data, now: number): void, remove(): void}} View
 */
function keyed(parent, View) {
  /** @type {Map<string, InstanceType<typeof View>>} */
  const views = new Map();
  return (/** @type {Map<string, Data>} */ wanted, /** @type {number} */ now) => {
    for (const [key, view] of views) {
      if (wanted.has(key)) continue;
      view.remove();
      views.delete(key);
    }
    const ordered = [...wanted].map(([key, data]) => {
      const view = views.get(key) ?? new View(parent, data);
      views.set(key, view);
      view.update(data, now);
      return view.element;
    });
    arrange(parent, ordered);
  };
}

/**
 * Nothing moves while a link is under the mouse, so that a click lands where it was aimed.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} ordered
 */
function arrange(parent, ordered) {
  if (ordered.every((element, i) => parent.children[i] === element) || parent.querySelector("a:hover")) return;
  const focused = parent.querySelector(":focus");
  parent.append(...ordered);
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

const showCards = keyed(cards, Card);
const showMatches = keyed(find("#matches", HTMLElement), Match);

/** @param {Live} live */
function show({ time, games, total, troubled, silent }) {
  showCards(new Map(games.map((game) => [game.run.id, game])), Date.parse(time));
  /** @type {Map<string, LiveGame[]>} */
  const matches = new Map();
  for (const game of games.filter(({ run }) => run.match)) {
    const key = `${game.run.game} ${game.run.match}`;
    matches.set(key, [...(matches.get(key) ?? []), game]);
  }
  const shared = [...matches].filter(([, members]) => members.length > 1);
  showMatches(new Map(shared.sort(([a], [b]) => a.localeCompare(b))), Date.parse(time));

  const parts = [`${counted(total, "game")} ${search.value ? "found" : "playing"}`];
  if (silent > 0) parts.push(`${silent} silent`);
  if (troubled > 0) parts.push(`${troubled} with open findings`);
  if (games.length < total) parts.push(`showing ${games.length}, the troubled first; search for others`);
  summary.textContent = parts.join(" · ");
  find("#idle", HTMLElement).hidden = total > 0 || search.value !== "";
}

/** @type {EventSource | undefined} */
let stream;
let pending = 0;
let stalling = 0;

/** @param {number} ms */
function connectIn(ms) {
  clearTimeout(pending);
  pending = setTimeout(connect, ms);
}

function expectNews() {
  clearTimeout(stalling);
  stalling = setTimeout(() => {
    setOutage("live", "the live stream has stalled. Trying again…");
    connect();
  }, stalledAfterMS);
}

// A hidden tab hangs up: it costs the daemon nothing, and frees one of the browser's six connections.
function connect() {
  clearTimeout(pending);
  clearTimeout(stalling);
  stream?.close();
  if (document.hidden) return;
  const address = new URL(cards.dataset.stream ?? "", location.href);
  address.searchParams.set("q", search.value);
  stream = new EventSource(address);
  expectNews();
  stream.addEventListener("message", (event) => {
    expectNews();
    setOutage("live", "");
    show(JSON.parse(event.data));
  });
  stream.addEventListener("problem", (event) => {
    expectNews();
    setOutage("live", JSON.parse(event.data).error);
  });
  stream.addEventListener("error", () => {
    setOutage("live", "the live stream was cut. Trying again…");
    stream?.close();
    connectIn(retryMS);
  });
}

search.addEventListener("input", () => {
  updateAddress({ q: search.value || null });
  connectIn(200);
});
document.addEventListener("visibilitychange", connect);
// The daemon drew these cards without their charts.
cards.replaceChildren();
show(JSON.parse(cards.dataset.first ?? ""));
connect();
