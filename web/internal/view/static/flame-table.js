// The table beside a flame chart: each name's self time, against a normal frame's.
/** @import { SelfTime } from "../api.d.ts" */
/** @import { FlameTree } from "./flame-tree.js" */
import { find, findAll, make } from "./dom.js";
import { groupOf } from "./flame-tree.js";
import { counted, number } from "./format.js";

const mostRows = 100;

/** @typedef {SelfTime & {group: string, added_ms: number | null}} Row */
/** @typedef {"calls" | "self_ms" | "normal_ms" | "added_ms"} Column */

export class SelfTimeTable {
  /** @type {Row[]} */
  rows = [];
  /** @type {string[]} */
  blamed = [];
  /** @type {Column} */
  sortedBy = "added_ms";
  /** @type {string | undefined} */
  current;

  /**
   * @param {HTMLElement} element
   * @param {(group: string) => void} pick
   */
  constructor(element, pick) {
    this.element = element;
    this.pick = pick;
    for (const header of findAll("th[data-column]", element)) {
      header.addEventListener("click", () => {
        this.sortedBy = /** @type {Column} */ (header.dataset.column);
        this.draw();
      });
    }
  }

  /**
   * @param {FlameTree} tree
   * @param {number[] | null} matches keeps the rows that hold any of these scopes
   */
  show({ frame, groups, blamed }, matches) {
    const unmeasured = {
      name: "unmeasured",
      thread: "",
      calls: 0,
      self_ms: frame.unmeasured_ms,
      normal_ms: frame.normal_unmeasured_ms,
    };
    const kept = matches && new Set(matches.map((index) => groups[index]));
    this.blamed = blamed;
    this.rows = [...frame.self_times, unmeasured]
      .map((row) => ({
        ...row,
        group: groupOf(row),
        added_ms: row.normal_ms === null ? null : row.self_ms - row.normal_ms,
      }))
      .filter((row) => !kept || kept.has(row.group));
    this.draw();
  }

  draw() {
    const { element, rows } = this;
    const column = rows[0]?.[this.sortedBy] === null ? "self_ms" : this.sortedBy;
    // Every idle worker's wait grows as much as the frame does, and would bury the causes.
    /** @param {Row} row */
    const leads = (row) => Number(this.sortedBy === "added_ms" && this.blamed.includes(row.group));
    rows.sort((a, b) => leads(b) - leads(a) || (b[column] ?? 0) - (a[column] ?? 0));
    for (const header of findAll("th[data-column]", element)) {
      header.ariaSort = header.dataset.column === column ? "descending" : null;
    }
    find("tbody", HTMLElement, element).replaceChildren(...rows.slice(0, mostRows).map((row) => this.line(row)));
    find("p", HTMLElement, element).textContent =
      rows.length > mostRows ? `${counted(rows.length - mostRows, "more row")}; a search finds them.` : "";
    this.mark(this.current);
  }

  /** @param {Row} row */
  line({ name, thread, group, calls, self_ms, normal_ms, added_ms }) {
    const isBlamed = this.blamed.includes(group);
    const className = isBlamed ? "marked tone-bad" : "";
    const title = calls
      ? make("button", { className, title: name, onclick: () => this.pick(group) }, name)
      : make("i", { className, title: "The time that the frame's own thread spent under no scope" }, name);
    const added = number(added_ms);
    const line = make(
      "tr",
      {},
      make("th", { className: "fill" }, title),
      make("td", { className: "clip muted thread", title: thread }, thread),
      make("td", { className: "num muted calls" }, calls ? number(calls) : ""),
      make("td", { className: "num" }, number(self_ms)),
      make("td", { className: "num muted" }, number(normal_ms)),
      make(
        "td",
        { className: isBlamed ? "num over" : "num" },
        (added_ms ?? 0) > 0 && added !== "0" ? `+${added}` : added,
      ),
    );
    line.dataset.group = group;
    return line;
  }

  /** @param {string | undefined} group */
  mark(group) {
    this.current = group;
    for (const line of findAll("tbody tr", this.element))
      line.ariaCurrent = line.dataset.group === group ? "true" : null;
  }
}
