// Which samples each tab shows. Either graph can be zoomed, and its zoom narrows the other tabs.
import { unpackPath } from "../common/address.js";
import { Box } from "./boxes.js";
import { remembered } from "./remembered.js";
import { Sums } from "./sums.js";
/** @import { Profile } from "./data.js" */

/**
 * For each node, how many functions of the path its stack starts with.
 * @param {Profile["tree"]} tree
 * @param {number[]} path
 */
function stepsFromRoot({ count, callable, parent }, path) {
  const [steps, hasLeft] = [new Uint32Array(count), new Uint8Array(count)];
  for (let node = 1; node < count; node++) {
    const above = steps[parent[node]];
    hasLeft[node] = hasLeft[parent[node]] || Number(callable[node] !== path[above]);
    steps[node] = hasLeft[node] ? above : above + 1;
  }
  return steps;
}

/**
 * The same from the stack's innermost function.
 * @param {Profile["tree"]} tree
 * @param {number[]} path
 */
function stepsFromLeaf({ count, callable, parent }, path) {
  const steps = new Uint32Array(count);
  for (let node = 1; node < count; node++) {
    for (let at = node; at && callable[at] === path[steps[node]]; at = parent[at]) steps[node]++;
  }
  return steps;
}

/**
 * The samples on as much of a path as has any, and that much of the path.
 * @param {Sums} sums
 * @param {string | undefined} packed
 * @param {typeof stepsFromRoot} stepsOf
 */
function narrow(sums, packed, stepsOf) {
  const { tree, numbers } = sums.profile;
  const path = unpackPath(packed).map((key) => numbers.get(key) ?? -1);
  if (!path.length) return { sums, path };
  const steps = stepsOf(tree, path);
  path.length = steps.reduce(
    (most, count, node) => (sums.samples[node + 1] > sums.samples[node] ? Math.max(most, count) : most),
    0,
  );
  return { sums: path.length ? sums.only((node) => steps[node] === path.length) : sums, path };
}

export class Zoom {
  #count = remembered(Sums.count);
  #under = remembered(narrow);
  #both = remembered(narrow);
  #ending = remembered(narrow);
  #root = remembered(
    (/** @type {Sums} */ sums, /** @type {boolean} */ isInverted) => new Box(sums, isInverted),
  );

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** The samples that pass the filters and the range. */
    this.all = new Sums(profile, false);
    /** @type {ReturnType<typeof narrow>} Those of them in the flame graph's zoom. */
    this.under = { sums: this.all, path: [] };
    /** Those of `under` in the inverted graph's zoom too. */
    this.both = this.under;
  }

  /**
   * @param {boolean[]} passes By origin.
   * @param {number} from
   * @param {number} to
   * @param {boolean} isTime
   * @param {string | undefined} zoom The flame graph's, as a packed path.
   * @param {string | undefined} inverted The inverted graph's.
   */
  update(passes, from, to, isTime, zoom, inverted) {
    this.all = this.#count(this.profile, passes, from, to, isTime);
    this.under = this.#under(this.all, zoom, stepsFromRoot);
    this.both = this.#both(this.under.sums, inverted, stepsFromLeaf);
  }

  get shown() {
    return this.both.sums;
  }

  /** Names the zoomed frames. It is empty without a zoom. */
  get label() {
    const ends = [...this.under.path.slice(-1), ...this.both.path.slice(-1)];
    return ends.map((callable) => this.profile.functions[callable].name).join(" … ");
  }

  /**
   * The zoomed box of a graph, which holds the samples of the other graph's zoom.
   * @param {boolean} isInverted
   */
  graph(isInverted) {
    if (isInverted) return this.#root(this.under.sums, true).follow(this.both.path);
    const packed = this.both.path.map((callable) => this.profile.keys[callable]).join(".");
    const { sums } = this.#ending(this.all, packed, stepsFromLeaf);
    return this.#root(sums, false).follow(this.under.path);
  }
}
