// Choosing a stat or an agent loads a run's page again. This keeps its zoom, frame and lanes.

/**
 * The page's present address, with a choice added.
 * @param {URLSearchParams} choice
 * @param {string} hash
 */
function addressWith(choice, hash) {
  const url = new URL(location.href);
  if (choice.has("agent")) url.searchParams.delete("stay");
  for (const [key, value] of choice) {
    if (key !== "stat") url.searchParams.set(key, value);
    else if (!url.searchParams.has(key, value)) url.searchParams.append(key, value);
  }
  url.hash = hash;
  return url.href;
}

/** @param {Event} event */
function completeLink({ target }) {
  const link = target instanceof Element ? target.closest("a[data-choice]") : null;
  if (!(link instanceof HTMLAnchorElement)) return;
  // The link's own query is the choice, and is put aside before it is first added to.
  link.dataset.choice ||= link.search;
  link.href = addressWith(new URLSearchParams(link.dataset.choice), link.hash);
}

// The last two open it in another tab, or copy it.
for (const kind of ["click", "auxclick", "contextmenu"]) addEventListener(kind, completeLink);

addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.matches("[data-choice]"))) return;
  event.preventDefault();
  const choice = new URLSearchParams([...new FormData(form)].map(([key, value]) => [key, String(value)]));
  location.assign(addressWith(choice, new URL(form.action).hash));
});
