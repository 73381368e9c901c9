// Reads the data embedded in the page. src/export/html_samples.c gives the layout of the samples.
import { keyOf } from "../common/address.js";
import { byId } from "./elements.js";

/**
 * @typedef {{name: string, binary: string, kind: string, colour: string}} Callable
 *   A function, or what stands in a stack like one: the root, a thread's name or "[cut]".
 * @typedef {{comm: string, stack: string, pid: number, tid: number, event: number,
 *   isWait: boolean}} Origin
 * @typedef {[string, number, number, number, string, string, string]} Line
 *   Its kind, depth of inlining, self and total share, arrows, place and text.
 *
 * @typedef {object} Summary
 * @property {string} title
 * @property {string} date
 * @property {string} kernel
 * @property {string} cpu
 * @property {number} event The one to show first.
 * @property {boolean} noneLost
 * @property {string[]} warnings
 * @property {{name: string, samples: number, isTime: boolean, isWaiting: boolean}[]} events
 * @property {Origin[]} origins
 * @property {Callable[]} functions
 * @property {Record<string, string>} kinds Their colours.
 * @property {number[][]} sites A function, and with sources also a file and a line.
 * @property {{path: string, isChanged: boolean, lines: Record<number, string>}[]} files
 * @property {Record<number, {rank: number, hottest: number, notes: string[], lines: Line[]}>}
 *   annotations By function.
 *
 * @typedef {Summary & {tree: ReturnType<typeof readTree>,
 *   samples: ReturnType<typeof readSamples>, duration: number, keys: string[],
 *   numbers: Map<string, number>}} Profile
 *   `keys` has the word for each function in the address, and `numbers` is its inverse.
 */

class Numbers {
  /** @param {string} base64 */
  constructor(base64) {
    this.bytes = atob(base64);
    this.at = 0;
  }

  next() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes.charCodeAt(this.at++);
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  difference() {
    const value = this.next();
    return value & 1 ? (1 - value) / 2 : value / 2;
  }
}

/**
 * Nodes are in preorder, so a subtree is the range from its node up to its `end`. The root is 0.
 * @param {Numbers} numbers
 * @param {number[][]} sites
 */
function readTree(numbers, sites) {
  const count = numbers.next();
  const [site, callable, parent, end] = [0, 0, 0, 0].map(() => new Uint32Array(count));
  for (let node = 0, above = 0; node < count; above = node++) {
    site[node] = numbers.next();
    end[node] = node + numbers.next();
    callable[node] = sites[site[node]][0];
    while (end[above] <= node) above = parent[above];
    parent[node] = above;
  }
  return { count, site, callable, parent, end };
}

/** @param {Numbers} numbers */
function readSamples(numbers) {
  const count = numbers.next();
  const [node, origin] = [new Uint32Array(count), new Uint32Array(count)];
  const [time, weight] = [new Float64Array(count), new Float64Array(count)];
  for (let i = 0, lastTime = 0, lastWeight = 0; i < count; i++) {
    node[i] = numbers.next();
    origin[i] = numbers.next();
    time[i] = lastTime += numbers.difference();
    weight[i] = lastWeight += numbers.difference();
  }
  return { count, node, origin, time, weight };
}

/**
 * The root's key is empty, and no two are alike.
 * @param {Callable[]} functions
 */
function keysOf(functions) {
  /** @type {Map<string, number>} */
  const numbers = new Map();
  functions.forEach((callable, index) => {
    let key = index ? keyOf(callable) : "";
    while (numbers.has(key)) key += "_";
    numbers.set(key, index);
  });
  return { keys: [...numbers.keys()], numbers };
}

/** @returns {Profile} */
export function readProfile() {
  /** @type {Summary} */
  const summary = JSON.parse(byId("summary-data").textContent ?? "");
  const numbers = new Numbers(byId("sample-data").textContent ?? "");
  const tree = readTree(numbers, summary.sites);
  const samples = readSamples(numbers);
  const hasPeriods = summary.events.map((event) => event.isWaiting);
  let last = 0;
  for (let i = 0; i < samples.count; i++) {
    const origin = summary.origins[samples.origin[i]];
    last = Math.max(last, samples.time[i] + (origin.isWait ? samples.weight[i] : 0));
    hasPeriods[origin.event] ||= samples.weight[i] > 0;
  }
  // The samples of an event without periods all weigh the same.
  for (let i = 0; i < samples.count; i++) {
    if (!hasPeriods[summary.origins[samples.origin[i]].event]) samples.weight[i] = 1;
  }
  summary.events.forEach((event, index) => (event.isTime &&= hasPeriods[index]));
  return { ...summary, ...keysOf(summary.functions), tree, samples, duration: last + 1 };
}

/** @param {Callable} callable */
export function isFunction(callable) {
  return callable.kind !== "thread" && callable.kind !== "cut stack";
}
