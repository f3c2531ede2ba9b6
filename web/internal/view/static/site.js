// What every page shares: the theme, shortcuts and filters.
import { find, findAll, isTyping, showError } from "./dom.js";
import { localiseTimes } from "./format.js";
import { swapIn } from "./request.js";
import "./forms.js";

const refreshEveryMS = 5000;

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS, which a LAN's daemon may lack.
  document.cookie = `telemd_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  dispatchEvent(new Event("themechange"));
}

/** @param {number} step */
function moveAmongRows(step) {
  const links = findAll("a[data-row]");
  const here = links.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
  links[Math.max(0, Math.min(links.length - 1, here + step))]?.focus();
}

/** @type {Record<string, () => void>} */
const shortcuts = {
  "?": () => find("#shortcuts", HTMLDialogElement).showModal(),
  "/": () => findAll("main :is(input[type=search], textarea, select)")[0]?.focus(),
  t: switchTheme,
  j: () => moveAmongRows(1),
  k: () => moveAmongRows(-1),
  x: () => findAll("tr:focus-within input[type=checkbox]")[0]?.click(),
};

let previousKey = "";
addEventListener("keydown", (event) => {
  if (isTyping(event)) return;
  const page = previousKey === "g" && findAll("nav a").find((link) => link.dataset.key === event.key);
  previousKey = event.key;
  if (page) page.click();
  else if (Object.hasOwn(shortcuts, event.key)) shortcuts[event.key]();
  else return;
  event.preventDefault();
  event.stopImmediatePropagation();
});

for (const form of findAll("form[data-filter]")) {
  form.addEventListener("change", ({ target }) => {
    if (!(form instanceof HTMLFormElement && target instanceof HTMLSelectElement)) return;
    sessionStorage.setItem("focus", target.name);
    form.requestSubmit();
  });
  form.addEventListener("formdata", (event) => {
    const data = /** @type {FormDataEvent} */ (event).formData;
    for (const [key, value] of [...data]) if (value === "") data.delete(key);
  });
}
// A filter reloads the page; someone on the keyboard carries on where they were.
findAll("form[data-filter] select")
  .find((select) => select.getAttribute("name") === sessionStorage.getItem("focus"))
  ?.focus();
sessionStorage.removeItem("focus");

if (document.querySelector("[data-refresh]")) {
  setInterval(() => {
    const inUse = document.querySelector("[data-refresh]:focus-within, [data-refresh] a:hover");
    if (document.hidden || inUse || !getSelection()?.isCollapsed) return;
    swapIn(location.href, "[data-refresh]").then(() => showError(""), showError);
  }, refreshEveryMS);
}

find("#theme", HTMLElement).addEventListener("click", switchTheme);
find("#help", HTMLElement).addEventListener("click", shortcuts["?"]);
find("#toast", HTMLElement).addEventListener("click", () => showError(""));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => dispatchEvent(new Event("themechange")));
localiseTimes(document);
