// The samples that pass the filters, summed over the call tree.
import { counted, formatCount, formatTime } from "./figures.js";
/** @import { Profile } from "./data.js" */

/**
 * @typedef {{samples: number, weight: number}} Cost
 * @typedef {{from: number, to: number}} Span In whole nanoseconds; `to` is left out.
 */

export class Sums {
  /**
   * Each array holds running sums in the order of the nodes, so that the cost of a node, or of
   * its whole subtree, is the difference of two entries.
   * @param {Profile} profile
   * @param {boolean[]} passes By origin.
   * @param {Span} span
   * @param {boolean} isTime Whether weights are nanoseconds.
   */
  constructor(profile, passes, span, isTime) {
    const { tree, origins } = profile;
    const { count, node, origin, time, weight } = profile.samples;
    this.profile = profile;
    this.isTime = isTime;
    this.samples = new Float64Array(tree.count + 1);
    this.weight = new Float64Array(tree.count + 1);
    this.waiting = new Float64Array(tree.count + 1);
    this.joined = new Float64Array(tree.count + 1);

    const isJoined = origins.map(({ stack }) => stack === "joined");
    for (let i = 0; i < count; i++) {
      if (!passes[origin[i]] || time[i] >= span.to) continue;
      const slot = node[i] + 1;
      let part = weight[i];
      if (origins[origin[i]].isWait) {
        part = Math.min(time[i] + part, span.to) - Math.max(time[i], span.from);
        if (time[i] < span.from && part <= 0) continue;
        this.waiting[slot] += part;
      } else if (time[i] < span.from) {
        continue;
      }
      this.samples[slot]++;
      this.weight[slot] += part;
      if (isJoined[origin[i]]) this.joined[slot] += part;
    }
    for (const sums of [this.samples, this.weight, this.waiting, this.joined]) {
      for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
    }
    this.whole = { samples: this.samples[tree.count], weight: this.weight[tree.count] };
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
