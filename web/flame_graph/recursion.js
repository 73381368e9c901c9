// Folds deep recursions, which would make a picture of many screens that shows nothing else.
import { measured } from "./tree.js";
/** @import { Frame } from "./tree.js" */

/**
 * @typedef {Frame & {levels: number, functions: number, calls: Folded[], parent: Folded | undefined}} Folded
 *   `functions` is the number of different functions from the root down to it.
 */

/** A tree is folded only if that saves so many rows. */
const LEAST_SAVING = 100;

/**
 * The number of rows whose frames can be seen without a zoom.
 * @param {Frame[]} frames
 */
function heightOf(frames) {
  const least = frames[0].total.weight / 2000;
  return frames.reduce((most, { row, total }) => (total.weight < least ? most : Math.max(most, row)), 0);
}

/**
 * The folded frame that a call leads to. It goes back to a caller of the same function if no
 * function has first appeared since. So every call that the picture shows is a true one, and every
 * function keeps its self and its total. Changes cannot be added up, so a differential graph folds
 * only direct recursion, and merges no frames.
 * @param {Folded | undefined} parent
 * @param {Frame} frame
 * @returns {Folded}
 */
function enter(parent, { label, change }) {
  const known = change ? undefined : parent?.calls.find((call) => call.label === label);
  if (known) return known;
  let same = parent;
  while (same && same.label !== label) same = same.parent;
  if (same && (change ? same === parent : same.functions === parent?.functions)) return same;
  /** @type {Folded} */
  const made = {
    label, change, parent, row: parent ? parent.row + 1 : 0, start: 0, levels: 1, calls: [],
    functions: (parent?.functions ?? 0) + Number(!same),
    self: { samples: 0, weight: 0 }, total: { samples: 0, weight: 0 },
  };
  parent?.calls.push(made);
  return made;
}

/**
 * @param {Folded} root
 * @returns {Folded[]} each frame is followed by those below it, heaviest first
 */
function listed(root) {
  const frames = [];
  for (let stack = [root], frame; (frame = stack.pop()); ) {
    frames.push(frame);
    frame.calls.sort((a, b) => a.total.weight - b.total.weight);
    for (const call of frame.calls) stack.push(call);
  }
  return frames;
}

/**
 * @param {Frame[]} frames
 * @returns {Frame[] | undefined} nothing, unless the tree has a deep recursion
 */
export function foldRecursion(frames) {
  if (heightOf(frames) < LEAST_SAVING) return undefined;
  /** @type {Folded[]} By the row of the unfolded frame. */
  const path = [];
  /** @type {Map<Folded, number>} How often each is in `path`. */
  const counts = new Map();
  for (const frame of frames) {
    for (const left of path.splice(frame.row)) counts.set(left, (counts.get(left) ?? 0) - 1);
    const folded = enter(path.at(-1), frame);
    const levels = (counts.get(folded) ?? 0) + 1;
    path.push(folded);
    counts.set(folded, levels);
    folded.levels = Math.max(folded.levels, levels);
    folded.total.samples = folded.self.samples += frame.self.samples;
    folded.total.weight = folded.self.weight += frame.self.weight;
  }
  // The first listing gives the totals by which the second is sorted.
  measured(listed(path[0]));
  const folded = listed(path[0]);
  for (const frame of folded) frame.total = { ...frame.self };
  measured(folded);
  return heightOf(frames) - heightOf(folded) >= LEAST_SAVING ? folded : undefined;
}
