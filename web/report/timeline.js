// A lane for each thread, showing when it ran and waited. Dragging selects a span of time.
import { byId, freshCanvas, shortened, themeColour } from "./elements.js";
import { counted } from "./figures.js";
/** @import { Profile } from "./data.js" */
/** @import { Span } from "./sums.js" */

/** @typedef {{label: string, running: Float64Array, waiting: Float64Array}} Lane By column. */

const LABEL_WIDTH = 176;
const LANE_HEIGHT = 24;
const RULER_HEIGHT = 22;
const COLUMN_WIDTH = 2;
/** Beyond this many lanes, the threads with the fewest samples share a lane. */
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

export class Timeline {
  /** @type {Lane[]} */
  lanes = [];
  /** @type {boolean[]} By origin. */
  passes = [];
  isTime = false;
  shownWidth = 0;
  frame = byId("timeline");

  /**
   * @param {Profile} profile
   * @param {() => void} changed Hears that there is a new span.
   */
  constructor(profile, changed) {
    this.profile = profile;
    this.changed = changed;
    /** @type {Span} */
    this.span = { from: 0, to: profile.duration };
    for (const id of ["ruler", "lanes"])
      byId(id).onpointerdown = (event) => this.drag(byId(id), event);
    this.frame.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => {
      if (this.width !== this.shownWidth) this.show(this.passes, this.isTime);
    }).observe(byId("ruler"));
  }

  get width() {
    return Math.max(COLUMN_WIDTH, this.frame.clientWidth - LABEL_WIDTH);
  }

  get isWhole() {
    return this.span.to - this.span.from >= this.profile.duration;
  }

  /**
   * @param {boolean[]} passes
   * @param {boolean} isTime
   */
  show(passes, isTime) {
    const { samples, origins, duration } = this.profile;
    const columns = Math.ceil(this.width / COLUMN_WIDTH);
    const scale = columns / duration;
    this.passes = passes;
    this.isTime = isTime;
    this.shownWidth = this.width;
    const laneOf = this.makeLanes(columns);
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
    this.draw();
  }

  /**
   * @param {number} columns
   * @returns {(Lane | undefined)[]} By origin.
   */
  makeLanes(columns) {
    const { samples, origins } = this.profile;
    const counts = new Float64Array(origins.length);
    for (let i = 0; i < samples.count; i++) counts[samples.origin[i]]++;
    /** @type {Map<number, {label: string, count: number, members: number[]}>} */
    const threads = new Map();
    origins.forEach(({ comm, tid }, index) => {
      if (!this.passes[index]) return;
      const thread = threads.get(tid) ?? { label: "", count: 0, members: [] };
      thread.label = `${shortened(comm, 15)} ${tid}`;
      thread.count += counts[index];
      thread.members.push(index);
      threads.set(tid, thread);
    });
    const laneOf = new Array(origins.length);
    this.lanes = [];
    [...threads.values()]
      .sort((a, b) => b.count - a.count)
      .forEach((thread, rank) => {
        const label =
          rank < MOST_LANES ? thread.label : counted(threads.size - MOST_LANES, "other thread");
        const index = Math.min(rank, MOST_LANES);
        this.lanes[index] ??= {
          label,
          running: new Float64Array(columns),
          waiting: new Float64Array(columns),
        };
        for (const member of thread.members) laneOf[member] = this.lanes[index];
      });
    return laneOf;
  }

  draw() {
    const height = Math.max(1, this.lanes.length) * LANE_HEIGHT + 2;
    const pen = freshCanvas("lanes", height);
    const [text, line, waiting, running] = ["text", "line", "waiting", "running"].map(themeColour);
    const full = this.isTime ? 1 : Math.max(...this.lanes.map((lane) => Math.max(...lane.running)));
    this.lanes.forEach((lane, index) => {
      const top = index * LANE_HEIGHT;
      pen.fillStyle = line;
      pen.fillRect(0, top, LABEL_WIDTH + this.width, 1);
      pen.fillStyle = text;
      pen.fillText(lane.label, 10, top + LANE_HEIGHT / 2 + 1);
      const both = lane.waiting.map((value, at) => value && value + lane.running[at]);
      for (const [colour, columns] of /** @type {const} */ ([
        [waiting, both],
        [running, lane.running],
      ])) {
        pen.fillStyle = colour;
        columns.forEach((value, at) => {
          const bar = Math.ceil(Math.min(1, value / full - 1e-9) * (LANE_HEIGHT - 5));
          if (bar > 0)
            pen.fillRect(
              LABEL_WIDTH + at * COLUMN_WIDTH,
              top + LANE_HEIGHT - 2 - bar,
              COLUMN_WIDTH,
              bar,
            );
        });
      }
    });
    this.drawSpan(pen, height);
    this.drawRuler();
  }

  drawRuler() {
    const { duration } = this.profile;
    const pen = freshCanvas("ruler", RULER_HEIGHT);
    const least = Math.max(1000, (duration * 90) / this.width);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const [unit, name] = step >= 1e8 ? [1e9, "s"] : [1e6, "ms"];
    pen.fillStyle = themeColour("faint");
    pen.fillText("Drag to select a range", 10, RULER_HEIGHT / 2 + 1);
    for (let time = 0; time < duration; time += step) {
      const x = Math.round(LABEL_WIDTH + (time / duration) * this.width);
      pen.fillRect(x, RULER_HEIGHT - 6, 1, 6);
      pen.fillText(`${time / unit} ${name}`, x + 4, RULER_HEIGHT / 2 + 1);
    }
    this.drawSpan(pen, RULER_HEIGHT);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} height
   */
  drawSpan(pen, height) {
    if (this.isWhole) return;
    const [left, right] = [this.span.from, this.span.to].map(
      (time) => (time / this.profile.duration) * this.width,
    );
    pen.fillStyle = themeColour("veil");
    pen.fillRect(LABEL_WIDTH, 0, left, height);
    pen.fillRect(LABEL_WIDTH + right, 0, this.width - right, height);
    pen.fillStyle = themeColour("accent");
    for (const x of [left, right]) pen.fillRect(Math.round(LABEL_WIDTH + x) - 1, 0, 2, height);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  setSpan(from, to) {
    const { duration } = this.profile;
    from = Math.min(duration - 1, Math.max(0, Math.round(from)));
    this.span = { from, to: Math.min(duration, Math.max(from + 1, Math.round(to))) };
    this.draw();
  }

  select(from = 0, to = this.profile.duration) {
    this.setSpan(from, to);
    this.changed();
  }

  /**
   * A click without a drag selects everything.
   * @param {HTMLElement} canvas
   * @param {PointerEvent} start
   */
  drag(canvas, start) {
    if (start.button) return;
    /** @param {PointerEvent} event */
    const ends = (event) =>
      [start.clientX, event.clientX]
        .map(
          (x) =>
            ((x - canvas.getBoundingClientRect().left - LABEL_WIDTH) / this.width) *
            this.profile.duration,
        )
        .sort((a, b) => a - b);
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = (event) => {
      const [from, to] = ends(event);
      this.setSpan(from, to);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      const isDrag = event.type === "pointerup" && Math.abs(event.clientX - start.clientX) >= 3;
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      this.select(...(isDrag ? ends(event) : []));
    };
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { from, to } = this.span;
    const length = to - from;
    const back = Math.min(length / 2, from);
    const on = Math.min(length / 2, this.profile.duration - to);
    /** @type {Record<string, number[]>} */
    const spans = {
      ArrowLeft: [from - back, to - back],
      ArrowRight: [from + on, to + on],
      ArrowUp: [from + length / 4, to - length / 4],
      ArrowDown: [from - length / 2, to + length / 2],
    };
    if (!(event.key in spans)) return;
    event.preventDefault();
    this.select(...spans[event.key]);
  }
}
