// A lane for each thread, showing when it ran and waited. Dragging selects a span of time.
import { formatCount, formatTime } from "../common/figures.js";
import { byId, element, freshCanvas, themeColour } from "./elements.js";
import { makeLanes } from "./lanes.js";
import { remembered } from "./remembered.js";
/** @import { Profile } from "./data.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Actions } from "./main.js" */

const LANE_HEIGHT = 24;
const RULER_HEIGHT = 22;
const COLUMN_WIDTH = 2;
/** How near to an edge of the span the pointer takes hold of it, in pixels. */
const GRIP = 6;
const CURSORS = { from: "ew-resize", to: "ew-resize", middle: "grab", none: "crosshair" };

export class Timeline {
  /** @type {Lane[]} */
  lanes = [];
  /** @type {boolean[]} By origin. */
  passes = [];
  isTime = false;
  /** The thread that is filtered for. */
  thread = "";
  frame = byId("timeline");
  #lanes = remembered(makeLanes);
  /** @type {(...whatIsDrawn: unknown[]) => void} */
  #draw = remembered(() => this.draw());

  /**
   * @param {Profile} profile
   * @param {Actions} actions
   */
  constructor(profile, actions) {
    this.profile = profile;
    this.actions = actions;
    /** In whole nanoseconds; `to` is left out. */
    this.span = { from: 0, to: profile.duration };
    for (const canvas of [byId("ruler"), byId("lanes")]) {
      canvas.onpointerdown = (event) => this.drag(canvas, event);
      canvas.addEventListener("pointermove", (event) => {
        if (!event.buttons) canvas.style.cursor = CURSORS[this.partAt(event)];
      });
    }
    this.frame.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.fill()).observe(byId("ruler"));
  }

  get width() {
    return Math.max(COLUMN_WIDTH, byId("ruler").clientWidth);
  }

  get isWhole() {
    return this.span.to - this.span.from >= this.profile.duration;
  }

  /**
   * @param {boolean[]} passes
   * @param {boolean} isTime
   * @param {string} thread
   * @param {string} range "FROM-TO", in seconds.
   */
  show(passes, isTime, thread = "", range = "") {
    const [from, to] = range.split("-").map((seconds) => Number(seconds) * 1e9);
    Object.assign(this, { passes, isTime, thread });
    if (from < to) this.setSpan(from, to);
    else this.setSpan(0, this.profile.duration);
    this.fill();
    return this.span;
  }

  fill() {
    const columns = Math.ceil(this.width / COLUMN_WIDTH);
    const lanes = this.#lanes(this.profile, this.passes, this.isTime, columns);
    if (lanes !== this.lanes) byId("labels").replaceChildren(...lanes.map((it) => this.label(it)));
    this.lanes = lanes;
    this.#draw(lanes, this.width, this.span.from, this.span.to);
  }

  /** @param {Lane} lane */
  label({ name, tid, weight }) {
    const amount = element("span", "faint", (this.isTime ? formatTime : formatCount)(weight));
    const label = element("button", "", element("span", "", `${name} ${tid}`), amount);
    const isChosen = tid !== "" && tid === this.thread;
    label.tabIndex = -1;
    label.ariaPressed = `${isChosen}`;
    label.toggleAttribute("disabled", !tid);
    if (tid) label.title = isChosen ? "Show all threads" : `Show only ${name} ${tid}`;
    label.onclick = () => this.actions.go({ thread: isChosen ? "" : tid });
    return label;
  }

  draw() {
    const height = Math.max(1, this.lanes.length) * LANE_HEIGHT + 2;
    const pen = freshCanvas("lanes", height);
    const [line, waiting, running] = ["line", "waiting", "running"].map(themeColour);
    const full = this.isTime ? 1 : Math.max(...this.lanes.map((lane) => Math.max(...lane.running)));
    this.lanes.forEach((lane, index) => {
      const top = index * LANE_HEIGHT;
      pen.fillStyle = line;
      pen.fillRect(0, top, this.width, 1);
      const both = lane.waiting.map((value, at) => value && value + lane.running[at]);
      for (const [colour, columns] of /** @type {const} */ ([
        [waiting, both],
        [running, lane.running],
      ])) {
        pen.fillStyle = colour;
        columns.forEach((value, at) => {
          const bar = Math.ceil(Math.min(1, value / full - 1e-9) * (LANE_HEIGHT - 5));
          if (bar > 0) pen.fillRect(at * COLUMN_WIDTH, top + LANE_HEIGHT - 2 - bar, COLUMN_WIDTH, bar);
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
    for (let time = 0; time < duration; time += step) {
      const x = Math.round((time / duration) * this.width);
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
    pen.fillRect(0, 0, left, height);
    pen.fillRect(right, 0, this.width - right, height);
    pen.fillStyle = themeColour("accent");
    for (const x of [left, right]) pen.fillRect(Math.round(x) - 1, 0, 2, height);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  setSpan(from, to) {
    const { duration } = this.profile;
    from = Math.min(duration - 1, Math.max(0, Math.round(from)));
    this.span = { from, to: Math.min(duration, Math.max(from + 1, Math.round(to))) };
  }

  /**
   * @param {number[]} ends
   * @param {string} [gesture]
   */
  select([from, to], gesture) {
    this.setSpan(from, to);
    const seconds = [this.span.from, this.span.to].map((time) => (time / 1e9).toFixed(9));
    this.actions.go({ range: this.isWhole ? "" : seconds.join("-") }, gesture);
    this.draw();
  }

  /** @param {PointerEvent} event */
  timeAt(event) {
    const x = event.clientX - byId("ruler").getBoundingClientRect().left;
    return (x / this.width) * this.profile.duration;
  }

  /**
   * The part of the span that a drag from here would take hold of. Shift starts a new span.
   * @param {PointerEvent} event
   * @returns {keyof typeof CURSORS}
   */
  partAt(event) {
    const { from, to } = this.span;
    const time = this.timeAt(event);
    const outer = (GRIP / this.width) * this.profile.duration;
    const inner = Math.min(outer, (to - from) / 4);
    if (this.isWhole || event.shiftKey || time < from - outer || time > to + outer) return "none";
    return time < from + inner ? "from" : time > to - inner ? "to" : "middle";
  }

  /**
   * The span's ends after a move, which stops at either end of the recording.
   * @param {{from: number, to: number}} span
   * @param {number} by
   */
  moved({ from, to }, by) {
    by = Math.max(-from, Math.min(by, this.profile.duration - to));
    return [from + by, to + by];
  }

  /**
   * A click without a drag selects everything.
   * @param {HTMLElement} canvas
   * @param {PointerEvent} start
   */
  drag(canvas, start) {
    if (start.button) return;
    const { span } = this;
    const part = this.partAt(start);
    let isDrag = false;
    /** @param {PointerEvent} event */
    const ends = (event) => {
      const by = this.timeAt(event) - this.timeAt(start);
      return {
        from: [span.from + by, span.to],
        to: [span.from, span.to + by],
        middle: this.moved(span, by),
        none: [this.timeAt(start), this.timeAt(event)],
      }[part].sort((a, b) => a - b);
    };
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = (event) => {
      isDrag ||= Math.abs(event.clientX - start.clientX) >= 3;
      if (!isDrag) return;
      const [from, to] = ends(event);
      this.setSpan(from, to);
      this.draw();
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      if (event.type === "pointercancel") this.select([span.from, span.to]);
      else this.select(isDrag ? ends(event) : [0, this.profile.duration]);
    };
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { from, to } = this.span;
    const length = to - from;
    /** @type {Record<string, number[]>} */
    const spans = {
      ArrowLeft: this.moved(this.span, -length / 2),
      ArrowRight: this.moved(this.span, length / 2),
      ArrowUp: [from + length / 4, to - length / 4],
      ArrowDown: [from - length / 2, to + length / 2],
    };
    if (event.altKey || !(event.key in spans)) return;
    event.preventDefault();
    this.select(spans[event.key], "ranging");
  }
}
