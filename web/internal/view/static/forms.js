// Forms that change something through the API, and then show the page afresh.
import { findAll, showError } from "./dom.js";
import { send } from "./request.js";

/**
 * A form's fields as a request's body. A field marked data-list makes an
 * array, one marked data-json is parsed, and an empty one is left out. So is an
 * unchanged one, in a form marked data-changes. The name a.b is the key b within a.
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
    if (form.hasAttribute("data-changes") && values[0] === field.getAttribute("value")) continue;
    /** @type {unknown} */
    let value = values[0];
    if (field.hasAttribute("data-list")) value = values;
    else if (field.hasAttribute("data-json")) value = JSON.parse(String(value));
    else if (field.matches("[type=number]")) value = Number(value);
    const [key, inner] = name.split(".");
    body[key] = inner ? Object.assign({ [inner]: value }, body[key]) : value;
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

const sending = "[data-api], [data-triage]";

// The second half of a slow double click lands on the page that the first has loaded.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof HTMLButtonElement && event.target.form?.matches(sending)) {
    event.preventDefault();
  }
});

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement) || !form.matches(sending)) return;
  event.preventDefault();
  // It stays busy until the page is replaced, so a second click sends nothing.
  if (form.ariaBusy === "true") return;
  const { api, method = "POST", confirm: question, then: next } = form.dataset;
  if (question && !confirm(question)) return;
  form.ariaBusy = "true";
  try {
    await (api ? send(api, bodyOf(form, submitter), { method }) : triage(form, submitter));
    if (next) location.replace(next);
    else location.reload();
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
