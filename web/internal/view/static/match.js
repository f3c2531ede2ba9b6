// A match's server and clients on one time axis.
/** @import uPlot from "uplot" */
/** @import { LiveGame } from "../api.d.ts" */
import { ceiling, nameOf, windowMS } from "./card.js";
import { make } from "./dom.js";
import { axis, colour, gutter, mount, Plot, seriesColours, unmount } from "./plot.js";

export class Match {
  #chart = make("div");
  #keys = make("span", { className: "keys small" });
  /** @type {LiveGame[]} */
  #games = [];
  /** @type {uPlot | null} */
  #plot = null;

  /**
   * @param {HTMLElement} parent
   * @param {LiveGame[]} games
   */
  constructor(parent, [{ run }]) {
    const href = `/match?${new URLSearchParams({ game: run.game, match: run.match ?? "" })}`;
    const title = make("h2", {}, make("a", { href }, `Match ${run.match}`));
    const header = make("header", {}, title, make("span", { className: "muted small" }, "frame time, ms"), this.#keys);
    this.element = parent.appendChild(make("section", { className: "panel" }, header, this.#chart));
  }

  /** @param {LiveGame[]} games */
  update(games) {
    const isServer = (/** @type {LiveGame} */ game) => Number(game.run.role === "server");
    const ordered = games.toSorted((a, b) => isServer(b) - isServer(a) || a.run.id.localeCompare(b.run.id));
    const [before, now] = [this.#games, ordered].map((members) => members.map((game) => game.run.id).join());
    this.#games = ordered;
    if (now !== before) this.#rebuild(ordered);
    if (!Plot) return;
    /** @type {uPlot.AlignedData[]} */
    const tables = ordered.map((game) => [game.time_ms.map((ms) => Date.parse(game.run.started) + ms), game.frame_ms]);
    this.#plot?.setData(Plot.join(tables));
  }

  remove() {
    unmount(this.#chart);
    this.element.remove();
  }

  /** @param {LiveGame[]} games */
  #rebuild(games) {
    const keys = games.map((game, i) => {
      const properties = { className: `key plain c${i % seriesColours}`, href: `/runs/${game.run.id}` };
      return make("a", properties, `${game.run.role} ${nameOf(game)}`);
    });
    this.#keys.replaceChildren(...keys);
    unmount(this.#chart);
    const series = games.map((game, i) => ({
      stroke: () => colour(`s${i % seriesColours}`),
      width: game.run.role === "server" ? 2 : 1,
      points: { show: false },
    }));
    const timeOfDay = (/** @type {number} */ ms) => new Date(ms).toLocaleTimeString(undefined, { hourCycle: "h23" });
    /** @type {Omit<uPlot.Options, "width">} */
    const options = {
      height: 130,
      padding: [8, gutter.right, 0, 0],
      scales: {
        x: { time: false, range: (_, _low, high) => [high - windowMS, high] },
        y: { range: (_, _low, high) => [0, ceiling(this.#games, high)] },
      },
      axes: [axis({ size: 24, space: 90, incrs: [5e3, 1e4], values: (_, splits) => splits.map(timeOfDay) }), axis()],
      series: [{}, ...series],
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    };
    this.#plot = mount(this.#chart, options, [[], ...games.map(() => [])]);
  }
}
