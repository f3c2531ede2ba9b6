// The live page: keeps cards and matches in step with the daemon's stream.
/** @import { Live, LiveGame } from "../api.d.ts" */
import { Card } from "./card.js";
import { find, updateAddress } from "./dom.js";
import { counted } from "./format.js";
import { Match } from "./match.js";

const retryMS = 3000;
const summary = find("#live-summary", HTMLElement);
const search = find("#live-search", HTMLInputElement);

/**
 * Returns a function that keeps one view for each key. Views stay where they
 * are for as long as they last, so that nothing jumps under the mouse.
 * @template Data
 * @param {HTMLElement} parent
 * @param {new (parent: HTMLElement, data: Data) => {update(data: Data): void, remove(): void}} View
 */
function keyed(parent, View) {
  /** @type {Map<string, InstanceType<typeof View>>} */
  const views = new Map();
  return (/** @type {Map<string, Data>} */ wanted) => {
    for (const [key, view] of views) {
      if (wanted.has(key)) continue;
      view.remove();
      views.delete(key);
    }
    for (const [key, data] of wanted) {
      const view = views.get(key) ?? new View(parent, data);
      views.set(key, view);
      view.update(data);
    }
  };
}

const showCards = keyed(find("#cards", HTMLElement), Card);
const showMatches = keyed(find("#matches", HTMLElement), Match);

/** @param {Live} live */
function show({ games, total, troubled }) {
  showCards(new Map(games.map((game) => [game.run.id, game])));
  /** @type {Map<string, LiveGame[]>} */
  const matches = new Map();
  for (const game of games.filter(({ run }) => run.match)) {
    const key = `${game.run.game} ${game.run.match}`;
    matches.set(key, [...(matches.get(key) ?? []), game]);
  }
  showMatches(new Map([...matches].filter(([, members]) => members.length > 1)));

  const parts = [`${counted(total, "game")} ${search.value ? "found" : "playing"}`];
  if (troubled > 0) parts.push(`${troubled} with open findings`);
  if (games.length < total) parts.push(`showing ${games.length}, the troubled first; search for others`);
  summary.textContent = parts.join(" · ");
  find("#idle", HTMLElement).hidden = total > 0 || search.value !== "";
}

/** @type {EventSource | undefined} */
let stream;
let pending = 0;

// A hidden tab hangs up: it costs the daemon nothing, and frees one of the browser's six connections.
function connect() {
  clearTimeout(pending);
  stream?.close();
  if (document.hidden) return;
  const address = new URL(find("#cards", HTMLElement).dataset.stream ?? "", location.href);
  address.searchParams.set("q", search.value);
  stream = new EventSource(address);
  stream.addEventListener("message", (event) => show(JSON.parse(event.data)));
  stream.addEventListener("problem", (event) => {
    summary.textContent = `Not updating: ${JSON.parse(event.data).error}`;
  });
  stream.addEventListener("error", () => {
    summary.textContent = "Not updating: telemd does not answer. Trying again…";
    stream?.close();
    pending = setTimeout(connect, retryMS);
  });
}

search.addEventListener("input", () => {
  updateAddress({ q: search.value || null });
  clearTimeout(pending);
  pending = setTimeout(connect, 200);
});
document.addEventListener("visibilitychange", connect);
connect();
