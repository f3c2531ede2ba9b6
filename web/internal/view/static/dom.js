/**
 * Makes an element. Text goes in as text nodes, so it is never read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Finds an element that the page's template always has.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} within
 * @returns {T}
 */
export function find(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
export function findAll(selector, within = document) {
  return [...within.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

/**
 * Whether a key is meant for a field or for the browser, not for a shortcut.
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
  const field = "input:not([type=checkbox]), textarea, select";
  const inField = event.target instanceof Element && event.target.matches(field);
  return inField || event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * Keeps the address in step with the view, so that it can be shared.
 * @param {Record<string, string | string[] | null>} changes null removes a key
 */
export function updateAddress(changes) {
  const url = new URL(location.href);
  for (const [key, values] of Object.entries(changes)) {
    url.searchParams.delete(key);
    for (const value of [values ?? []].flat()) url.searchParams.append(key, value);
  }
  history.replaceState(null, "", url);
}

/**
 * Shows a problem in the corner of the page; an empty text clears it.
 * @param {unknown} problem
 */
export function showError(problem) {
  find("#toast", HTMLElement).textContent = problem instanceof Error ? problem.message : String(problem);
}
