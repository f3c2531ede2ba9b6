// The form that gives the map a level's picture.
import { find, showError } from "./dom.js";
import { request } from "./request.js";

addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.id !== "level") return;
  event.preventDefault();
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string") query.set(name, value);
  }
  try {
    const body = find("[type=file]", HTMLInputElement, form).files?.[0];
    await request(`/api/v1/levels?${query}`, { method: "PUT", body });
    location.reload();
  } catch (error) {
    showError(error);
  }
});
