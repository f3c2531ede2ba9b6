// Keeps the parts of a page that are marked data-refresh current, for as long as the daemon marks them.
import { findAll } from "./dom.js";
import { setOutage } from "./outage.js";
import { fetchPage, poll, swap } from "./request.js";

const refreshEveryMS = 3000;
const patienceMS = 30_000;

/**
 * Whether replacing a part would lose what someone is doing in it.
 * @param {HTMLElement} part
 */
function isInUse(part) {
  const selection = getSelection();
  const isSelected = selection?.isCollapsed === false && selection.containsNode(part, true);
  return isSelected || part.querySelector(":active, input:focus, select:focus, input:checked") !== null;
}

poll(refreshEveryMS, async () => {
  const parts = findAll("[data-refresh]");
  if (parts.length === 0) return;
  try {
    const page = await fetchPage(location.href, AbortSignal.timeout(patienceMS));
    for (const part of parts) {
      const fresh = page.getElementById(part.id);
      // Without the part, the page has taken another shape, as when a run's first frames come.
      if (!fresh && !document.querySelector("input:focus, :popover-open")) return location.reload();
      if (fresh && !isInUse(part)) swap(part, fresh);
    }
    dispatchEvent(new Event("refresh"));
    setOutage("refresh", "");
  } catch (error) {
    setOutage("refresh", error);
  }
});
