// The import page: sends dropped files one at a time, and says what became of each.
/** @import { Imported, Uploaded } from "../api.d.ts" */
import { find, make } from "./dom.js";
import { counted } from "./format.js";
import { request } from "./request.js";

const form = find("#import", HTMLFormElement);
const chooser = find("#files", HTMLInputElement);
const target = find("#drop", HTMLElement);
let queue = Promise.resolve();
let unfinished = 0;

/** @param {string} text */
const remark = (text) => make("div", { className: "muted small" }, text);

/**
 * @param {string} text
 * @param {() => void} onclick
 */
const action = (text, onclick) => make("div", {}, make("button", { onclick }, text));

/** @param {Imported} imported */
function describe({ run, game, format, frames, warnings, differences, file }) {
  const link = make("a", { href: `/runs/${run}` }, `${game}: ${counted(frames, "frame")} of ${format}`);
  const offer = differences ? [make("div", {}, `Relabelling would change ${differences.join(", ")}.`)] : [];
  return make("div", {}, link, file ? ` from ${file}` : "", ...offer, ...(warnings ?? []).map(remark));
}

/** The fields as they stand, as an upload's query. */
function labels() {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) if (String(value).trim()) query.set(name, String(value).trim());
  return query;
}

/** A dropped file, and its row. */
class Upload {
  #state = make("span");
  #outcome = make("td", { className: "wrap" });
  #query = labels();
  #file;

  /** @param {File} file */
  constructor(file) {
    this.#file = file;
    const cells = [make("td", { className: "wrap label lead" }, file.name), make("td", {}, this.#state), this.#outcome];
    find("#uploads", HTMLElement).append(make("tr", {}, ...cells));
    find("#imported", HTMLElement).hidden = false;
  }

  /** @param {"keep" | "relabel"} ifStored */
  enqueue(ifStored) {
    this.#show("waiting", "none");
    unfinished++;
    queue = queue.then(async () => {
      await this.#send(ifStored).catch((error) => this.#showRefusal(error));
      unfinished--;
    });
  }

  /** @param {"keep" | "relabel"} ifStored */
  async #send(ifStored) {
    this.#show("importing", "live");
    await this.#file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => Promise.reject(new Error("This cannot be read. If it is a folder, drop its files or a zip of it.")));
    this.#query.set("name", this.#file.name);
    this.#query.set("if_stored", ifStored);
    const response = await request(`/api/v1/imports?${this.#query}`, { method: "POST", body: this.#file });
    /** @type {Uploaded} */
    const uploaded = await response.json();
    const { runs = [uploaded], failed = [], skipped = [] } = uploaded;
    const parts = [
      ...runs.map(describe),
      ...failed.map((reason) => make("div", {}, reason)),
      ...skipped.map((reason) => remark(`Skipped ${reason}`)),
    ];
    const differs = runs.some((run) => run.differences);
    if (differs) parts.push(action("Relabel", () => this.enqueue("relabel")));
    if (failed.length > 0) this.#show("partly imported", "warn", parts);
    else if (differs) this.#show("already there, with other labels", "warn", parts);
    else if (ifStored === "relabel") this.#show("relabelled", "good", parts);
    else this.#show(runs.every((run) => run.known) ? "already there" : "imported", "good", parts);
  }

  /** @param {unknown} error */
  #showRefusal(error) {
    const again = action("Try again with the fields above", () => {
      this.#query = labels();
      this.enqueue("keep");
    });
    this.#show("refused", "bad", [make("div", {}, error instanceof Error ? error.message : String(error)), again]);
  }

  /**
   * @param {string} state
   * @param {string} tone
   * @param {Node[]} outcome
   */
  #show(state, tone, outcome = []) {
    Object.assign(this.#state, { textContent: state, className: `badge tone-${tone}` });
    this.#outcome.replaceChildren(...outcome);
  }
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  target.classList.add("armed");
});
addEventListener("dragleave", () => target.classList.remove("armed"));
addEventListener("drop", (event) => {
  event.preventDefault();
  target.classList.remove("armed");
  for (const file of event.dataTransfer?.files ?? []) new Upload(file).enqueue("keep");
});
chooser.addEventListener("change", () => {
  for (const file of chooser.files ?? []) new Upload(file).enqueue("keep");
  chooser.value = "";
});
form.addEventListener("submit", (event) => event.preventDefault());
// Leaving would drop the files that wait, so the browser asks first.
addEventListener("beforeunload", (event) => {
  if (unfinished > 0) event.preventDefault();
});
