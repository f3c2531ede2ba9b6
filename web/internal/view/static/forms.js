// Forms that change something through the API, and then show the page afresh.
import { findAll, showError } from "./dom.js";
import { send } from "./request.js";

/**
 * A form's fields as a request's body. A field marked data-list makes an
 * array, one marked data-json is parsed, and an empty one is left out.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
function bodyOf(form, submitter) {
  /** @type {Record<string, unknown>} */
  const body = {};
  const data = new FormData(form, submitter);
  for (const field of form.elements) {
    const name = field.getAttribute("name") ?? "";
    const values = data.getAll(name).filter((value) => value !== "");
    if (values.length === 0) continue;
    if (field.hasAttribute("data-list")) body[name] = values;
    else body[name] = field.hasAttribute("data-json") ? JSON.parse(String(values[0])) : values[0];
  }
  return body;
}

/**
 * Saves or silences what a triage form names, by the button that was pressed.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function triage(form, submitter) {
  const { for: length, ...change } = bodyOf(form, submitter);
  if (submitter?.dataset.clear) change[submitter.dataset.clear] = "";
  const silences = submitter?.hasAttribute("data-silence");
  // A status or an owner that was filled in is saved with a silence, not dropped.
  if (!silences || change.status || change.owner) await send("/api/v1/triage", change);
  if (!silences) return;
  const named = findAll("[name=ids]:is(:checked, [type=hidden])", form);
  const { note, by, only } = change;
  for (const problem of new Set(named.map((field) => field.dataset.problem ?? field.getAttribute("value")))) {
    await send("/api/v1/silences", { problem, for: length, note, by, only });
  }
}

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement) || !form.matches("[data-api], [data-triage]")) return;
  event.preventDefault();
  // It stays busy until the page is replaced, so a second click sends nothing.
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  try {
    const { api, method = "POST" } = form.dataset;
    await (api ? send(api, bodyOf(form, submitter), { method }) : triage(form, submitter));
    location.reload();
  } catch (error) {
    form.ariaBusy = "false";
    showError(error);
  }
});

// Tokens have no names, so people give theirs, once for each browser.
for (const field of findAll("input[name=by]")) {
  if (!(field instanceof HTMLInputElement)) continue;
  field.value = localStorage.getItem("name") ?? "";
  field.addEventListener("input", () => localStorage.setItem("name", field.value.trim()));
}
