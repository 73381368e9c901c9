// The samples that pass the filters, summed over the call tree.
import { counted, formatCount, formatTime } from "../common/figures.js";
/** @import { Profile } from "./data.js" */

/** @typedef {{samples: number, weight: number}} Cost */

const COLUMNS = /** @type {const} */ (["samples", "weight", "waiting", "joined"]);

export class Sums {
  /**
   * Each array holds running sums in the order of the nodes, so that the cost of a node, or of
   * its whole subtree, is the difference of two entries.
   * @param {Profile} profile
   * @param {boolean} isTime Whether weights are nanoseconds.
   */
  constructor(profile, isTime) {
    this.profile = profile;
    this.isTime = isTime;
    this.samples = new Float64Array(profile.tree.count + 1);
    this.weight = new Float64Array(profile.tree.count + 1);
    this.waiting = new Float64Array(profile.tree.count + 1);
    this.joined = new Float64Array(profile.tree.count + 1);
    /** What shares are taken of. */
    this.whole = noCost();
  }

  /**
   * @param {Profile} profile
   * @param {boolean[]} passes By origin.
   * @param {number} from In nanoseconds.
   * @param {number} to The first that is left out.
   * @param {boolean} isTime
   */
  static count(profile, passes, from, to, isTime) {
    const { origins } = profile;
    const { count, node, origin, time, weight } = profile.samples;
    const sums = new Sums(profile, isTime);
    const isJoined = origins.map(({ stack }) => stack === "joined");
    for (let i = 0; i < count; i++) {
      if (!passes[origin[i]] || time[i] >= to) continue;
      const slot = node[i] + 1;
      let part = weight[i];
      if (origins[origin[i]].isWait) {
        part = Math.min(time[i] + part, to) - Math.max(time[i], from);
        if (time[i] < from && part <= 0) continue;
        sums.waiting[slot] += part;
      } else if (time[i] < from) {
        continue;
      }
      sums.samples[slot]++;
      sums.weight[slot] += part;
      if (isJoined[origin[i]]) sums.joined[slot] += part;
    }
    for (const column of COLUMNS.map((name) => sums[name])) {
      for (let i = 1; i < column.length; i++) column[i] += column[i - 1];
    }
    sums.whole = sums.total;
    return sums;
  }

  /**
   * The samples whose innermost node is kept. Their shares are still of the same whole.
   * @param {(node: number) => boolean} keeps
   */
  only(keeps) {
    const part = new Sums(this.profile, this.isTime);
    for (const name of COLUMNS) {
      const [all, kept] = [this[name], part[name]];
      for (let node = 0; node + 1 < all.length; node++)
        kept[node + 1] = kept[node] + (keeps(node) ? all[node + 1] - all[node] : 0);
    }
    part.whole = this.whole;
    return part;
  }

  /** @returns {Cost} */
  get total() {
    const { count } = this.profile.tree;
    return { samples: this.samples[count], weight: this.weight[count] };
  }

  /**
   * Sums by a key of the nodes. In a total, a sample counts once however often its stack has the key.
   * @param {(node: number) => number} keyOf A small number, or -1 to leave the node out.
   */
  by(keyOf) {
    const { count, end } = this.profile.tree;
    const { samples, weight } = this;
    /** @type {({key: number, self: Cost, total: Cost, countedUpTo: number} | undefined)[]} */
    const byKey = new Array(this.profile.sites.length);
    const rows = [];
    for (let node = 1; node < count; node++) {
      if (samples[end[node]] === samples[node]) {
        node = end[node] - 1;
        continue;
      }
      const key = keyOf(node);
      if (key < 0) continue;
      let row = byKey[key];
      if (!row)
        rows.push((row = byKey[key] = { key, self: noCost(), total: noCost(), countedUpTo: 0 }));
      row.self.samples += samples[node + 1] - samples[node];
      row.self.weight += weight[node + 1] - weight[node];
      if (node < row.countedUpTo) continue;
      row.countedUpTo = end[node];
      row.total.samples += samples[end[node]] - samples[node];
      row.total.weight += weight[end[node]] - weight[node];
    }
    return rows;
  }

  /**
   * The weight, of which shares are taken: a time, or else a number of events.
   * @param {Cost} cost
   */
  amount(cost) {
    return this.isTime ? formatTime(cost.weight) : formatCount(cost.weight);
  }

  /** @param {Cost} cost */
  describe(cost) {
    const samples = counted(cost.samples, "sample");
    if (this.isTime) return `${samples} · ${formatTime(cost.weight)}`;
    return cost.weight === cost.samples ? samples : `${samples} · ${counted(cost.weight, "event")}`;
  }
}

/** @returns {Cost} */
export function noCost() {
  return { samples: 0, weight: 0 };
}
