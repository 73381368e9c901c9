// The boxes of a flame graph. A box's children are computed only when it is wide enough to see.
/** @import { Sums } from "./sums.js" */

export class Box {
  /** @type {Box[] | null} */
  #children = null;
  /** @type {number[]} The nodes that are merged here. */
  nodes = [];
  /** @type {number[]} When inverted: for each node, the innermost one of the stack that led to it. */
  leaves = [];
  samples = 0;
  weight = 0;
  waiting = 0;
  joined = 0;
  /** The total weight to the left of this box. */
  offset = 0;

  /**
   * @param {Sums} sums
   * @param {boolean} isInverted
   * @param {Box | null} parent
   * @param {number} callable
   */
  constructor(sums, isInverted, parent = null, callable = 0) {
    this.sums = sums;
    this.isInverted = isInverted;
    this.parent = parent;
    this.callable = callable;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    if (!parent) this.#add(0, 0, sums.profile.tree.count);
  }

  /**
   * Merges a node in, with the cost of the nodes from `first` up to `end`.
   * @param {number} node
   * @param {number} first
   * @param {number} end
   */
  #add(node, first, end) {
    const { samples, weight, waiting, joined } = this.sums;
    this.nodes.push(node);
    if (this.isInverted) this.leaves.push(first);
    this.samples += samples[end] - samples[first];
    this.weight += weight[end] - weight[first];
    this.waiting += waiting[end] - waiting[first];
    this.joined += joined[end] - joined[first];
  }

  /** @param {(node: number, first: number, end: number) => void} visit */
  #eachNext(visit) {
    const { count, parent, end } = this.sums.profile.tree;
    if (!this.isInverted) {
      for (const node of this.nodes) {
        for (let child = node + 1; child < end[node]; child = end[child])
          visit(child, child, end[child]);
      }
    } else if (!this.parent) {
      for (let node = 1; node < count; node++) visit(node, node, node + 1);
    } else {
      this.nodes.forEach((node, i) => {
        if (parent[node]) visit(parent[node], this.leaves[i], this.leaves[i] + 1);
      });
    }
  }

  /** @returns {Box[]} Heaviest first. */
  get children() {
    if (this.#children) return this.#children;
    const { samples, profile } = this.sums;
    /** @type {Map<number, Box>} */
    const merged = new Map();
    this.#eachNext((node, first, end) => {
      if (samples[end] === samples[first]) return;
      const callable = profile.tree.callable[node];
      let child = merged.get(callable);
      if (!child)
        merged.set(callable, (child = new Box(this.sums, this.isInverted, this, callable)));
      child.#add(node, first, end);
    });
    this.#children = [...merged.values()].sort((a, b) => b.weight - a.weight);
    let offset = this.offset;
    for (const child of this.#children) {
      child.offset = offset;
      offset += child.weight;
    }
    this.leaves = [];
    return this.#children;
  }

  /** @returns {Box[]} From the root down to this box. */
  get path() {
    const path = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) path.push(box);
    return path.reverse();
  }

  /**
   * Whether this box is the other one, or lies above or below it.
   * @param {Box} other
   */
  isInLineWith(other) {
    const depth = Math.min(this.depth, other.depth);
    return this.path[depth] === other.path[depth];
  }

  /**
   * The box that a path of functions leads to from here, as far as it exists.
   * @param {number[]} path
   */
  follow(path) {
    let box = /** @type {Box} */ (this);
    for (const step of path) {
      const next = box.children.find((child) => child.callable === step);
      if (!next) break;
      box = next;
    }
    return box;
  }
}
