// Filter forms, which load the page again with each choice.
import { findAll } from "./dom.js";

for (const form of findAll("form[data-filter]")) {
  if (!(form instanceof HTMLFormElement)) continue;
  // On Back, the browser would put the later choice over the earlier list.
  form.autocomplete = "off";
  form.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLSelectElement)) return;
    sessionStorage.setItem("focus", target.name);
    form.requestSubmit();
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const [key, value] of [...formData]) if (value === "") formData.delete(key);
  });
}

// Someone on the keyboard carries on where they were.
findAll("form[data-filter] select")
  .find((select) => select.getAttribute("name") === sessionStorage.getItem("focus"))
  ?.focus();
sessionStorage.removeItem("focus");
