// Sorts samples into the timeline's lanes and columns.
import { counted } from "../common/figures.js";
/** @import { Profile } from "./data.js" */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} tid Empty if several threads share the lane.
 * @property {number} weight
 * @property {Float64Array} running By column.
 * @property {Float64Array} waiting
 */

/** Beyond this many lanes, the lightest threads share a lane. */
const MOST_LANES = 100;

/**
 * Adds to each column the fraction of it that the interval covers.
 * @param {Float64Array} columns
 * @param {number} from
 * @param {number} to
 */
function cover(columns, from, to) {
  for (let at = Math.max(0, Math.floor(from)); at < to && at < columns.length; at++) {
    columns[at] += Math.min(to, at + 1) - Math.max(from, at);
  }
}

/**
 * Heaviest first. `members` are origins.
 * @param {Profile} profile
 * @param {boolean[]} passes
 */
function threadsOf({ samples, origins }, passes) {
  const weights = new Float64Array(origins.length);
  for (let i = 0; i < samples.count; i++) weights[samples.origin[i]] += samples.weight[i];
  /** @type {Map<number, {name: string, tid: string, weight: number, members: number[]}>} */
  const threads = new Map();
  origins.forEach(({ comm, tid }, index) => {
    if (!passes[index]) return;
    const thread = threads.get(tid) ?? { name: "", tid: `${tid}`, weight: 0, members: [] };
    thread.name = comm;
    thread.weight += weights[index];
    thread.members.push(index);
    threads.set(tid, thread);
  });
  const sorted = [...threads.values()].sort((a, b) => b.weight - a.weight);
  const rest = sorted.splice(MOST_LANES);
  if (rest.length)
    sorted.push({
      name: counted(rest.length, "other thread"),
      tid: "",
      weight: rest.reduce((sum, thread) => sum + thread.weight, 0),
      members: rest.flatMap((thread) => thread.members),
    });
  return sorted;
}

/**
 * @param {Profile} profile
 * @param {boolean[]} passes By origin.
 * @param {boolean} isTime
 * @param {number} columns
 * @returns {Lane[]}
 */
export function makeLanes(profile, passes, isTime, columns) {
  const { samples, origins, duration } = profile;
  /** @type {(Lane | undefined)[]} By origin. */
  const laneOf = new Array(origins.length);
  const lanes = threadsOf(profile, passes).map(({ members, ...thread }) => {
    const lane = { ...thread, running: new Float64Array(columns), waiting: new Float64Array(columns) };
    for (const member of members) laneOf[member] = lane;
    return lane;
  });
  const scale = columns / duration;
  for (let i = 0; i < samples.count; i++) {
    const lane = laneOf[samples.origin[i]];
    if (!lane) continue;
    const at = samples.time[i] * scale;
    const length = samples.weight[i] * scale;
    // A wait starts at its time, and a sample of a clock stands for the period before it.
    if (origins[samples.origin[i]].isWait) cover(lane.waiting, at, at + length);
    else if (isTime) cover(lane.running, at - length, at);
    else lane.running[Math.floor(at)] += samples.weight[i];
  }
  return lanes;
}
