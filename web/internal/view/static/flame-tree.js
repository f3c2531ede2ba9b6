// One frame's scopes as lanes and rows, and the ways to move among them. A scope is known by its index.
/** @import { FrameScopes, Scope } from "../api.d.ts" */

/** @typedef {{thread: string, rows: number[][]}} ThreadLane rows holds each depth's scopes in order of time. */

/** A cause is marked if it is at least this share of the largest. */
const markedShare = 1 / 3;

/**
 * What the self times of one name on one thread are summed under.
 * @param {{thread?: string, name: string}} scope
 */
export function groupOf({ thread = "", name }) {
  return `${thread}\0${name}`;
}

/** @param {Scope} scope */
export function endOf(scope) {
  return scope.start_ms + scope.ms;
}

export class FlameTree {
  /** @param {FrameScopes} frame */
  constructor(frame) {
    this.frame = frame;
    this.scopes = frame.scopes;
    /** @type {Map<string, ThreadLane>} */
    this.laneByThread = new Map(frame.threads.map((thread) => [thread, { thread, rows: [] }]));
    // Scopes may outlast their frame.
    this.earliestMS = 0;
    this.latestMS = frame.frame_ms;
    this.scopes.forEach((scope, index) => {
      const { rows } = this.laneOf(index);
      rows[scope.depth] ??= [];
      rows[scope.depth].push(index);
      this.earliestMS = Math.min(this.earliestMS, scope.start_ms);
      this.latestMS = Math.max(this.latestMS, endOf(scope));
    });
    const byNumber = new Intl.Collator("en", { numeric: true }).compare;
    const [main, ...others] = this.laneByThread.values();
    this.lanes = main ? [main, ...others.sort((a, b) => byNumber(a.thread, b.thread))] : [];

    const leading = frame.causes.filter((cause) => cause.ms >= markedShare * frame.causes[0].ms);
    /** The groups that made the frame slow, largest first. */
    this.blamed = leading.map(({ thread, name }) => groupOf({ thread, name: name.replace(/^scope\//, "") }));
    this.groups = this.scopes.map(groupOf);
    this.isBlamed = this.groups.map((group) => this.blamed.includes(group));
  }

  /** @param {number} index */
  laneOf(index) {
    return /** @type {ThreadLane} */ (this.laneByThread.get(this.scopes[index].thread));
  }

  /**
   * The scopes that pass a test, the most self time first.
   * @param {(scope: Scope, index: number) => boolean} test
   */
  heaviestFirst(test) {
    const { scopes } = this;
    return [...scopes.keys()].filter((i) => test(scopes[i], i)).sort((a, b) => scopes[b].self_ms - scopes[a].self_ms);
  }

  /** @param {string} group */
  inGroup(group) {
    return this.heaviestFirst((_, index) => this.groups[index] === group);
  }

  /** @param {string} text is looked for in names and subjects, whatever its case */
  search(text) {
    const wanted = text.toLowerCase();
    return this.heaviestFirst(({ name, subject = "" }) => `${name}\0${subject}`.toLowerCase().includes(wanted));
  }

  /**
   * The dearest call of the largest cause that is a scope, if the frame has one.
   * @returns {number | undefined}
   */
  culprit() {
    return this.blamed.flatMap((group) => this.inGroup(group))[0];
  }

  /** @param {number} index */
  path(index) {
    const names = [];
    for (let at = index; at >= 0; at = this.scopes[at].parent) names.unshift(this.scopes[at].name);
    return names;
  }

  /**
   * The scope of a row that is nearest to a time, or the longest of those that hold it.
   * @param {number[]} row
   * @param {number} ms
   */
  nearest(row, ms) {
    let index = row[0];
    let distance = Infinity;
    for (const each of row) {
      const scope = this.scopes[each];
      const away = Math.max(scope.start_ms - ms, ms - endOf(scope), 0);
      if (away < distance || (away === distance && scope.ms > this.scopes[index].ms)) [index, distance] = [each, away];
    }
    return { index, distance };
  }

  /**
   * @param {number} index
   * @param {number} step
   * @returns {number | undefined}
   */
  beside(index, step) {
    const row = this.laneOf(index).rows[this.scopes[index].depth];
    return row[row.indexOf(index) + step];
  }

  /**
   * The parent or, from the top of a lane, what the thread above was doing.
   * @param {number} index
   */
  above(index) {
    const { parent } = this.scopes[index];
    return parent >= 0 ? parent : this.inNextLane(index, -1);
  }

  /**
   * The longest child or, from a leaf, what the thread below was doing.
   * @param {number} index
   */
  below(index) {
    const children = this.laneOf(index).rows[this.scopes[index].depth + 1]?.filter(
      (i) => this.scopes[i].parent === index,
    );
    if (!children?.length) return this.inNextLane(index, 1);
    return children.reduce((longest, child) => (this.scopes[child].ms > this.scopes[longest].ms ? child : longest));
  }

  /**
   * @param {number} index
   * @param {number} step
   */
  inNextLane(index, step) {
    const lane = this.lanes[this.lanes.indexOf(this.laneOf(index)) + step];
    const { start_ms, ms } = this.scopes[index];
    return lane ? this.nearest(lane.rows[0], start_ms + ms / 2).index : undefined;
  }
}
