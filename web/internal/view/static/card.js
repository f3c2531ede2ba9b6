// A live game's card.
/** @import uPlot from "uplot" */
/** @import { LiveGame, TierCount } from "../api.d.ts" */
import { make } from "./dom.js";
import { clock, number, tone } from "./format.js";
import { axis, colour, drawBudget, mount, onPick, seriesColours, unmount } from "./plot.js";

export const windowMS = 30_000;
const findingsShown = 3;
const overBudgetMargin = 1.05;

/** @param {LiveGame} game */
export function nameOf({ run }) {
  return run.machine || run.id;
}

/**
 * The top of a live chart. A loading frame runs off it, rather than flatten half a minute of play.
 * @param {LiveGame[]} games
 * @param {number} highest
 */
export function ceiling(games, highest) {
  const budget = Math.max(...games.map((game) => game.run.budget_ms));
  const most = Math.max(2.5 * budget, ...games.map((game) => 1.5 * game.p95_ms));
  return Math.max(1.4 * budget, Math.min(1.05 * highest, most));
}

export class Card {
  #title = make("a", { className: "line" });
  #about = make("span", { className: "line muted small" });
  #reading = make("div", { className: "num" });
  #chart = make("div");
  #tiers = make("div", { className: "small stack tight" });
  #findings = make("div", { className: "small" });
  #shownFindings = "";
  #game;
  #plot;

  /**
   * @param {HTMLElement} parent
   * @param {LiveGame} game
   */
  constructor(parent, game) {
    this.#game = game;
    const header = make(
      "div",
      { className: "head" },
      make("div", {}, make("h2", {}, this.#title), this.#about),
      this.#reading,
    );
    const parts = [header, this.#chart, this.#tiers, this.#findings];
    this.element = parent.appendChild(make("article", { className: "panel card" }, ...parts));
    this.#plot = mount(this.#chart, this.#options(), [[], []]);
    if (!this.#plot) return;
    onPick(this.#plot, (index) => location.assign(`/runs/${game.run.id}?frame=${this.#game.frame[index]}`));
  }

  /**
   * @param {LiveGame} game
   * @param {number} now the daemon's clock, in milliseconds since 1970
   */
  update(game, now) {
    this.#game = game;
    const { run } = game;
    this.#title.href = `/runs/${run.id}`;
    this.#title.textContent = [nameOf(game), run.role === "server" && "server", run.scenario]
      .filter(Boolean)
      .join(" · ");
    const place = [game.zone, game.phase !== "play" && game.phase, clock(game.time_ms.at(-1) ?? 0)];
    const about = [...place, run.source === "sim" && "simulated", run.device, run.game, run.build];
    this.#about.title = this.#about.textContent = about.filter(Boolean).join(" · ");
    const silentMS = run.silent_since ? now - Date.parse(run.silent_since) : null;
    this.#reading.replaceChildren(...(silentMS === null ? figures(game) : silence(silentMS)));
    this.element.classList.toggle("silent", silentMS !== null);
    this.element.classList.toggle(
      "troubled",
      game.findings.some((finding) => finding.state === "open"),
    );
    this.#plot?.setData([game.time_ms, game.frame_ms]);
    const systems = [...new Set(game.tiers.map((tier) => tier.system))];
    this.#tiers.replaceChildren(...systems.map((name) => tierBar(game.tiers.filter((tier) => tier.system === name))));
    this.#listFindings();
  }

  remove() {
    unmount(this.#chart);
    this.element.remove();
  }

  // Links are replaced only when they change, so that a click or the focus is not lost.
  #listFindings() {
    const { findings, run } = this.#game;
    const shown = JSON.stringify(findings.map((finding) => [finding.id, finding.title, finding.state]));
    if (shown === this.#shownFindings) return;
    this.#shownFindings = shown;
    const links = findings.slice(0, findingsShown).map(({ id, title, severity, state }) => {
      const className = `line marked ${tone(severity)} ${state === "open" ? "plain" : "muted"}`;
      return make("a", { className, title, href: `/findings/${id}` }, title);
    });
    const more = findings.length - links.length;
    if (more > 0) links.push(make("a", { href: `/runs/${run.id}#findings` }, `and ${more} more`));
    this.#findings.replaceChildren(...links);
  }

  /** @returns {Omit<uPlot.Options, "width">} */
  #options() {
    return {
      height: 72,
      padding: [2, 0, 2, 0],
      scales: {
        x: { time: false, range: (_, _low, high) => [high - windowMS, high] },
        y: { range: (_, _low, high) => [0, ceiling([this.#game], high)] },
      },
      axes: [axis({ show: false }), axis({ show: false })],
      series: [
        {},
        { stroke: () => colour("s0"), fill: () => colour("s0", 0.14), width: 1.25, points: { show: false } },
      ],
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      hooks: { draw: [(plot) => drawBudget(plot, this.#game.run.budget_ms)] },
    };
  }
}

/** @param {LiveGame} game */
function figures({ run, phase, fps, p95_ms }) {
  const isOver = phase === "play" && p95_ms > run.budget_ms * overBudgetMargin;
  return [
    make("div", { className: "reading" }, fps.toFixed(0), make("small", {}, " fps")),
    make("div", { className: isOver ? "small over" : "small muted" }, `p95 ${number(p95_ms)} ms`),
  ];
}

/** @param {number} ms */
function silence(ms) {
  const title = "It has sent no frames. It may have crashed, hung or lost the network.";
  return [
    make("div", { className: "reading over", title }, "Silent"),
    make("div", { className: "small over" }, `for ${Math.round(Math.max(ms, 0) / 1000)} s`),
  ];
}

/** @param {TierCount[]} tiers one system's */
function tierBar(tiers) {
  const bar = make("div", { className: "tiers" });
  const keys = make("div", { className: "line keys muted" }, make("span", {}, tiers[0].system));
  tiers.forEach(({ tier, agents }, i) => {
    const className = `c${i % seriesColours}`;
    if (agents > 0) bar.appendChild(make("span", { className })).style.flexGrow = String(agents);
    keys.append(make("span", { className: `key ${className}` }, `${tier}: ${number(agents)}`));
  });
  keys.title = tiers.map(({ tier, agents }) => `${tier}: ${number(agents)}`).join(", ");
  return make("div", {}, bar, keys);
}
