// The flame chart's panel: the selected frame's scopes, their search, and their keys.
/** @import { FrameScopes, Run } from "../api.d.ts" */
import { find, findAll, isTyping, make, showError, updateAddress } from "./dom.js";
import { FlameChart } from "./flame-chart.js";
import { SelfTimeTable } from "./flame-table.js";
import { FlameTree } from "./flame-tree.js";
import { counted, duration, number } from "./format.js";
import { latestOnly, request } from "./request.js";

export class FlamePanel {
  /** @type {FlameTree | null} */
  tree = null;
  /** @type {number[] | null} */
  matches = null;
  nextLoad = latestOnly();
  sharing = 0;
  element = find("#flame", HTMLElement);
  field = find("#flame-search", HTMLInputElement);
  tip = find("#flame-tip", HTMLElement);
  table = new SelfTimeTable(find("#self-times", HTMLElement), (group) =>
    this.stepThrough(this.tree?.inGroup(group), 1),
  );
  chart = new FlameChart(find("#flame-chart", HTMLElement), {
    pick: (index) => this.select(index),
    hover: (index, event) => this.hover(index, event),
    zoomed: () => this.zoomed(),
  });

  /** @type {Record<string, () => void>} */
  actions = {
    w: () => this.chart.scale(0.5),
    s: () => this.chart.scale(2),
    a: () => this.chart.pan(-0.25),
    d: () => this.chart.pan(0.25),
    0: () => this.chart.zoomTo(undefined),
    f: () => this.chart.zoomTo(this.chart.selected),
    m: () => this.select(this.dearest()),
    n: () => this.stepThrough(this.matches, 1),
    N: () => this.stepThrough(this.matches, -1),
    z: () =>
      this.tree?.scopes[this.chart.selected ?? -1] &&
      this.chart.fold(this.tree.scopes[this.chart.selected ?? -1].thread),
    Escape: () => this.select(undefined),
    ArrowLeft: () => this.walk((tree, index) => tree.beside(index, -1)),
    ArrowRight: () => this.walk((tree, index) => tree.beside(index, 1)),
    ArrowUp: () => this.walk((tree, index) => tree.above(index)),
    ArrowDown: () => this.walk((tree, index) => tree.below(index)),
  };

  /** These work anywhere on the page. @type {Record<string, () => void>} */
  pageActions = {
    c: () => {
      this.element.scrollIntoView({ block: "nearest" });
      this.chart.element.focus();
    },
    "[": () => this.selectFrame(this.tree?.frame.previous ?? undefined),
    "]": () => this.selectFrame(this.tree?.frame.next ?? undefined),
  };

  /**
   * Make it before the timeline listens for keys, as it takes the same ones while it has the focus.
   * @param {Run} run
   * @param {(frame: number | undefined) => void} selectFrame
   */
  constructor(run, selectFrame) {
    this.api = `/api/v1/runs/${run.id}`;
    this.selectFrame = selectFrame;
    this.mayHaveScopes = run.state === "live" || !this.element.hidden;
    const address = new URLSearchParams(location.search);
    this.field.value = address.get("scope") ?? "";
    /** The address's range, which holds for the first frame that is shown. */
    this.sharedRange = ["scope_from_ms", "scope_to_ms"].map((key) => Number(address.get(key)));

    const all = { ...this.actions, ...this.pageActions };
    for (const button of findAll("[data-flame]")) button.addEventListener("click", all[button.dataset.flame ?? ""]);
    this.field.addEventListener("input", () => this.search());
    this.element.addEventListener("keydown", (event) => this.searchKey(event));
    addEventListener("keydown", (event) => {
      const actions = this.element.contains(document.activeElement) ? all : this.pageActions;
      if (this.element.hidden || isTyping(event) || !Object.hasOwn(actions, event.key)) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      actions[event.key]();
    });
  }

  /** @param {number | string | undefined} frame */
  async load(frame) {
    if (!this.mayHaveScopes) return;
    const signal = this.nextLoad();
    this.element.ariaBusy = "true";
    try {
      this.show(await (await request(`${this.api}/frames/${frame}/scopes`, { signal })).json());
    } catch (error) {
      if (signal.aborted) return;
      showError(error);
    }
    this.element.ariaBusy = "false";
  }

  /** @param {FrameScopes} frame */
  show(frame) {
    const isEmpty = frame.scopes.length === 0;
    this.element.hidden = isEmpty && frame.previous === null && frame.next === null;
    this.element.dataset.frame = String(frame.frame);
    this.element.classList.toggle("no-scopes", isEmpty);
    for (const button of findAll("[data-flame=c]")) button.hidden = this.element.hidden;
    for (const button of findAll("[data-flame='[']")) button.ariaDisabled = String(frame.previous === null);
    for (const button of findAll("[data-flame=']']")) button.ariaDisabled = String(frame.next === null);
    find("#flame-frame", HTMLElement).textContent =
      `frame ${number(frame.frame)}: ${duration(frame.frame_ms)}, normally ${duration(frame.normal_ms)} · ${counted(frame.scopes.length, "scope")}`;
    const basis = frame.normal_frames
      ? `Normal is the median of ${counted(frame.normal_frames, "frame")} with scopes.`
      : "No normal frame has scopes, so there is nothing to compare with.";
    find("#flame-basis", HTMLElement).textContent = isEmpty ? "" : basis;
    find("#flame-warnings", HTMLElement).replaceChildren(
      ...frame.warnings.map((warning) => make("p", { className: "marked tone-warn" }, warning)),
    );

    this.tree = new FlameTree(frame);
    this.tip.hidden = true;
    this.chart.show(this.tree);
    this.search();
    this.select(this.tree.culprit());
    const [from, to] = this.sharedRange.splice(0);
    if (to > from && Number.isFinite(to - from)) this.chart.zoom(from, to);
  }

  dearest() {
    return this.tree?.culprit() ?? this.tree?.heaviestFirst(() => true)[0];
  }

  /** @param {number | undefined} index */
  select(index) {
    this.chart.select(index);
    this.table.mark(this.tree?.groups[index ?? -1]);
    find("#flame-selected", HTMLElement).replaceChildren(...this.describe(index, true));
  }

  /** @param {(tree: FlameTree, index: number) => number | undefined} step */
  walk(step) {
    const { selected } = this.chart;
    if (this.tree)
      this.select(selected === undefined ? this.tree.lanes[0]?.rows[0][0] : (step(this.tree, selected) ?? selected));
  }

  /**
   * Selects the next of some scopes, and zooms in if it is too thin to see.
   * @param {number[] | null | undefined} indexes
   * @param {number} step
   */
  stepThrough(indexes, step) {
    if (!this.tree || !indexes?.length) return;
    const at = indexes.indexOf(this.chart.selected ?? -1);
    const index = indexes[at < 0 ? 0 : (at + step + indexes.length) % indexes.length];
    const { start_ms, ms } = this.tree.scopes[index];
    if (ms < (this.chart.to - this.chart.from) / 50) this.chart.zoom(start_ms - 2 * ms, start_ms + 3 * ms);
    this.select(index);
  }

  /**
   * @param {number | undefined} index
   * @param {boolean} withPath
   */
  describe(index, withPath) {
    if (!this.tree || index === undefined) return [];
    const { name, subject, thread, start_ms, ms, self_ms } = this.tree.scopes[index];
    const path = withPath
      ? `${[
          `${thread}:`,
          ...this.tree
            .path(index)
            .slice(0, -1)
            .map((outer) => `${outer} ›`),
        ].join(" ")} `
      : "";
    return [
      make(
        "span",
        {},
        make("span", { className: "muted" }, path),
        make("b", {}, name),
        subject ? ` (${subject}) ` : " ",
      ),
      make(
        "span",
        { className: "nowrap" },
        `${duration(ms)}, self ${duration(self_ms)}, from ${start_ms.toFixed(3)} ms`,
      ),
    ];
  }

  /**
   * @param {number | undefined} index
   * @param {PointerEvent} event
   */
  hover(index, { clientX, clientY }) {
    const { tip } = this;
    tip.hidden = index === undefined;
    if (tip.hidden) return;
    tip.replaceChildren(...this.describe(index, false));
    const { clientWidth, clientHeight } = document.documentElement;
    const x = Math.max(0, Math.min(clientX + 12, clientWidth - tip.offsetWidth - 4));
    const y = clientY + 16 + tip.offsetHeight > clientHeight ? clientY - tip.offsetHeight - 8 : clientY + 16;
    tip.style.translate = `${x}px ${y}px`;
  }

  search() {
    const { tree } = this;
    if (!tree) return;
    const text = this.field.value.trim();
    const matches = text ? tree.search(text) : null;
    const selfMS = matches?.reduce((sum, index) => sum + tree.scopes[index].self_ms, 0) ?? 0;
    const found = matches?.length ? `${counted(matches.length, "scope")}, self ${duration(selfMS)}` : "none found";
    find("#flame-found", HTMLElement).textContent = matches ? found : "";
    this.matches = matches;
    this.chart.matches = matches && new Set(matches);
    this.chart.draw();
    this.table.show(tree, matches);
    this.share();
  }

  /** @param {KeyboardEvent} event */
  searchKey(event) {
    const inField = event.target === this.field;
    if (event.key === "/" && !isTyping(event)) this.field.select();
    else if (event.key === "Enter" && inField) this.stepThrough(this.matches, event.shiftKey ? -1 : 1);
    else if (event.key === "Escape" && inField) this.chart.element.focus();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  zoomed() {
    this.tip.hidden = true;
    this.share();
  }

  // Browsers limit how often the address may change.
  share() {
    clearTimeout(this.sharing);
    this.sharing = setTimeout(() => {
      const { from, to, isWhole } = this.chart;
      const [scope_from_ms, scope_to_ms] = [from, to].map((ms) => (isWhole ? null : String(Number(ms.toFixed(5)))));
      if (!isWhole) updateAddress({ frame: this.element.dataset.frame ?? null });
      updateAddress({ scope: this.field.value.trim() || null, scope_from_ms, scope_to_ms });
    }, 150);
  }
}
