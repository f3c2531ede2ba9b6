// The import page: sends dropped files one at a time, and says what became of each.
/** @import { Imported, Uploaded } from "../api.d.ts" */
import { find, make } from "./dom.js";
import { counted } from "./format.js";
import { request } from "./request.js";

const form = find("#import", HTMLFormElement);
const chooser = find("#files", HTMLInputElement);
const target = find("#drop", HTMLElement);
let queue = Promise.resolve();

/**
 * The daemon's messages name the command line's flags, which are fields here.
 * @param {string} message
 */
function forThisPage(message) {
  return message.includes("--frame-column") ? `${message} (on this page: Frame column and Its unit)` : message;
}

/** @param {string} text */
const remark = (text) => make("div", { className: "muted small" }, forThisPage(text));

/** @param {Imported} imported */
function describe({ run, game, format, frames, warnings, file }) {
  const link = make("a", { href: `/runs/${run}` }, `${game}: ${counted(frames, "frame")} of ${format}`);
  return make("div", {}, link, file ? ` from ${file}` : "", ...(warnings ?? []).map(remark));
}

/** @param {File} file */
function enqueue(file) {
  const query = new URLSearchParams({ name: file.name });
  for (const [name, value] of new FormData(form)) if (value !== "") query.set(name, String(value).trim());
  const state = make("span", { className: "badge tone-none" }, "waiting");
  const outcome = make("td", { className: "wrap" });
  const show = (/** @type {string} */ text, /** @type {string} */ tone) =>
    Object.assign(state, { textContent: text, className: `badge tone-${tone}` });
  const name = make("td", { className: "wrap" }, file.name);
  find("#uploads", HTMLElement).append(make("tr", {}, name, make("td", {}, state), outcome));
  find("#imported", HTMLElement).hidden = false;

  queue = queue.then(async () => {
    show("sending", "live");
    try {
      await file
        .slice(0, 1)
        .arrayBuffer()
        .catch(() =>
          Promise.reject(new Error("This cannot be read. If it is a folder, drop its files or a zip of it.")),
        );
      /** @type {Uploaded} */
      const uploaded = await (await request(`/api/v1/imports?${query}`, { method: "POST", body: file })).json();
      const { runs = [uploaded], failed = [], skipped = [] } = uploaded;
      if (failed.length > 0) show("partly imported", "warn");
      else show(runs.every((run) => run.known) ? "already there" : "imported", "good");
      outcome.append(...runs.map(describe), ...failed.map((reason) => make("div", {}, forThisPage(reason))));
      outcome.append(...skipped.map((reason) => remark(`Skipped ${reason}`)));
    } catch (error) {
      show("refused", "bad");
      outcome.append(forThisPage(error instanceof Error ? error.message : String(error)));
    }
  });
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  target.classList.add("armed");
});
addEventListener("dragleave", () => target.classList.remove("armed"));
addEventListener("drop", (event) => {
  event.preventDefault();
  target.classList.remove("armed");
  for (const file of event.dataTransfer?.files ?? []) enqueue(file);
});
chooser.addEventListener("change", () => {
  for (const file of chooser.files ?? []) enqueue(file);
  chooser.value = "";
});
form.addEventListener("submit", (event) => event.preventDefault());
