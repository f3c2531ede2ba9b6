// What every page shares: the theme and shortcuts.
import { find, findAll, isTyping, showError } from "./dom.js";
import { localiseTimes } from "./format.js";
import "./filters.js";
import "./forms.js";
import "./refresh.js";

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

// A page that the browser kept for Back is old, and may have outlasted its session.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

find("#theme", HTMLElement).addEventListener("click", switchTheme);
find("#help", HTMLElement).addEventListener("click", shortcuts["?"]);
find("#toast", HTMLElement).addEventListener("click", () => showError(""));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => dispatchEvent(new Event("themechange")));
localiseTimes(document);
