// The call tree that is embedded in the picture.
import { keyOf } from "../common/address.js";

/**
 * What src/export/flame_data.c writes. A stack is [shared, ...functions, samples, weight]: it
 * keeps the first `shared` frames of the stack before it, and goes on with indexes into
 * `functions`. The index -1 stands for frames that were too light to list.
 * @typedef {object} Data
 * @property {number} header the header's height in pixels
 * @property {boolean} showsSamples whether a cost gives its number of samples
 * @property {"nanoseconds" | "events" | ""} unit of weights; empty if a cost leaves its weight out
 * @property {number} scale what a weight of 1 stands for, in that unit
 * @property {number[][]} stacks
 * @property {[name: string, binary: string, kind: string, colour: string][]} functions
 * @property {Change[]} [changes] in a differential graph
 * @property {number[]} [frameChanges] an index into `changes` for each listed frame, in order
 */

/** @typedef {{name: string, binary: string, kind: string, colour: string}} Label */
/** @typedef {[verdict: string, colour: string, text: string]} Change */
/** @typedef {{samples: number, weight: number}} Cost */

/**
 * @typedef {object} Frame
 * @property {Label} label
 * @property {Change | undefined} change
 * @property {Frame | undefined} parent
 * @property {number} row
 * @property {number} start the weight to its left
 * @property {Cost} self
 * @property {Cost} total
 * @property {number} [levels] in a folded tree, the most levels of a recursion that it stands for
 */

/** @type {Label} */
export const MERGED = { name: "[small frames]", binary: "", kind: "too light to list", colour: "#e9ebf0" };

/**
 * @param {Data} data
 * @returns {{labels: Label[], frames: Frame[]}} each frame is followed by those below it
 */
export function readTree(data) {
  const labels = data.functions.map(([name, binary, kind, colour]) => (
    { name, binary, kind, colour }));
  /** @type {Frame[]} */
  const frames = [];
  /** @type {Frame[]} */
  const path = [];
  const { changes = [], frameChanges = [] } = data;
  let listed = 0;

  for (const stack of data.stacks) {
    path.length = stack[0];
    for (const index of stack.slice(1, -2)) {
      const frame = {
        label: labels[index] ?? MERGED, parent: path.at(-1), row: path.length, start: 0,
        change: index < 0 ? undefined : changes[frameChanges[listed++]],
        self: { samples: 0, weight: 0 }, total: { samples: 0, weight: 0 },
      };
      frames.push(frame);
      path.push(frame);
    }
    const [samples, weight] = stack.slice(-2);
    Object.assign(path[path.length - 1], { self: { samples, weight }, total: { samples, weight } });
  }
  return { labels, frames: measured(frames) };
}

/**
 * Adds each frame's total to its callers', and sets where it starts.
 * @param {Frame[]} frames
 */
export function measured(frames) {
  for (const { parent, total } of [...frames].reverse()) {
    if (!parent) continue;
    parent.total.samples += total.samples;
    parent.total.weight += total.weight;
  }
  const nextStart = [0];
  for (const frame of frames) {
    frame.start = nextStart[frame.row + 1] = nextStart[frame.row];
    nextStart[frame.row] += frame.total.weight;
  }
  return frames;
}

/**
 * The cost of the stacks that hold any of the labels, each counted once.
 * @param {Frame[]} frames
 * @param {Set<Label>} labels
 */
export function costUnder(frames, labels) {
  const cost = { samples: 0, weight: 0 };
  let matchedRow = Infinity;
  for (const { row, label, total } of frames) {
    if (row > matchedRow) continue;
    matchedRow = Infinity;
    if (!labels.has(label)) continue;
    matchedRow = row;
    cost.samples += total.samples;
    cost.weight += total.weight;
  }
  return cost;
}

/**
 * @param {Frame} frame
 * @returns {Frame[]} from the root down to the frame
 */
export function pathTo(frame) {
  const path = [];
  for (let /** @type {Frame | undefined} */ at = frame; at; at = at.parent) path.push(at);
  return path.reverse();
}

/**
 * The frame that a path of keys leads to from the root, as far as it exists.
 * @param {Frame[]} frames
 * @param {string[]} keys
 */
export function follow(frames, keys) {
  let found = frames[0];
  for (const frame of frames) {
    if (frame.parent === found && keyOf(frame.label) === keys[found.row]) found = frame;
  }
  return found;
}
