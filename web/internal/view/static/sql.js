// The SQL console.
/** @import { SQLResult } from "../api.d.ts" */
import { find, make, showError, updateAddress } from "./dom.js";
import { counted } from "./format.js";
import { latestOnly, send } from "./request.js";

const rowsShown = 1000;
// A longer query goes after the #, which is not sent, and so cannot pass a server's limit on headers.
const longestInAddress = 1500;

const form = find("#console", HTMLFormElement);
const editor = find("#query", HTMLTextAreaElement);
const outcome = find("#outcome", HTMLElement);
const result = find("#result", HTMLElement);

/**
 * Keeps the digits of an integer that a JavaScript number would round.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_key, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

/**
 * @param {unknown} value
 * @param {string} column
 * @returns {Node | string}
 */
function cell(value, column) {
  if (value === null) return make("span", { className: "muted" }, "null");
  if (typeof value === "object") return JSON.stringify(value);
  if (typeof value === "number" && !Number.isInteger(value)) {
    return make("span", { title: String(value) }, String(Math.abs(value) < 1e4 ? Number(value.toPrecision(7)) : value));
  }
  const page = { run_id: "/runs/", finding_id: "/findings/" }[column];
  return typeof page === "string" && value !== ""
    ? make("a", { href: page + encodeURIComponent(String(value)) }, String(value))
    : String(value);
}

/** @param {SQLResult} answer */
function table({ columns, rows, totals }) {
  const classes = columns.map(({ type }) => (/^(Nullable\()?(U?Int|Float|Decimal)/.test(type) ? "num" : "nowrap"));
  const head = columns.map(({ name, type }, i) => make("th", { className: classes[i], title: type }, name));
  const line = (/** @type {unknown[]} */ row) =>
    make("tr", {}, ...row.map((value, i) => make("td", { className: classes[i] }, cell(value, columns[i].name))));
  const element = make("table", { className: "dense" }, make("thead", {}, make("tr", {}, ...head)));
  element.append(make("tbody", {}, ...rows.slice(0, rowsShown).map(line)));
  if (totals) {
    const heading = make("tr", {}, make("th", { colSpan: columns.length }, "Totals"));
    // ClickHouse fills in the columns that were grouped by with their types' defaults.
    const shown = totals.map((value) => (/^1970-01-01(T00:00:00(\.0+)?Z)?$/.test(String(value)) ? "" : value));
    element.append(make("tfoot", {}, heading, line(shown)));
  }
  return element;
}

const nextQuery = latestOnly();
async function run() {
  const [query, signal, began] = [editor.value, nextQuery(), performance.now()];
  const encoded = encodeURIComponent(query);
  const isLong = encoded.length > longestInAddress;
  updateAddress({ q: isLong ? null : query });
  history.replaceState(null, "", location.pathname + location.search + (isLong ? `#q=${encoded}` : ""));
  outcome.textContent = "Running…";
  try {
    /** @type {SQLResult} */
    const answer = JSON.parse(await (await send("/api/v1/sql", { query }, { signal })).text(), keepDigits);
    const cut = answer.rows.length > rowsShown ? `; the first ${rowsShown} are shown, and the CSV has all` : "";
    const found = counted(answer.rows.length, "row") + (answer.totals ? " and their totals" : "");
    outcome.textContent = `${found} in ${Math.round(performance.now() - began)} ms${cut}`;
    result.replaceChildren(table(answer));
  } catch (error) {
    if (signal.aborted || !(error instanceof Error)) return;
    outcome.textContent = "";
    result.replaceChildren(make("p", { className: "notice tone-bad", role: "alert" }, error.message));
  }
}

async function exportCSV() {
  const file = await (await send("/api/v1/sql", { query: editor.value, format: "csv" })).blob();
  const href = URL.createObjectURL(file);
  make("a", { href, download: "telemd.csv" }).click();
  URL.revokeObjectURL(href);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
editor.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
find("#export", HTMLElement).addEventListener("click", () => exportCSV().catch(showError));

function runFromAddress() {
  editor.value = new URLSearchParams(location.hash.slice(1)).get("q") ?? editor.defaultValue;
  if (editor.value.trim()) run();
}
// One long query's address differs from another's only after the #, so the page is not loaded again.
addEventListener("hashchange", () => location.hash.startsWith("#q=") && runFromAddress());
runFromAddress();
