// Draws the frames, as wide as the window.
import { formatCount } from "../common/figures.js";
import { fitted } from "../common/names.js";
import { addSvg, byId } from "./elements.js";
import { pathTo } from "./tree.js";
/** @import { Frame, Label } from "./tree.js" */

// In pixels, as in src/export/svg.c.
const MARGIN = 16, FOOTER = 32, ROW = 18, PADDING = 4, CHARACTER_WIDTH = 6.65;
const THINNEST = 1;
// More elements than this make a browser sluggish, so narrow frames then wait for a zoom.
const MOST_FRAMES = 8000, SLIVER = 8;

/** A match is drawn at least this wide, and a step to one below READABLE zooms in. */
const MARK = 4, READABLE = 80;

export class Graph {
  /** @type {Map<EventTarget | null, Frame>} */
  drawn = new Map();
  /** @type {Set<Label>} */
  matches = new Set();
  /** @type {Frame[]} The widest frames that match, which are drawn however narrow they are. */
  found = [];
  /** @type {Frame | undefined} The match that the last step led to. */
  current;
  page = document.documentElement;
  canvas = byId("frames");

  /**
   * @param {Frame[]} frames
   * @param {number} top The header's height.
   */
  constructor(frames, top) {
    this.frames = frames;
    this.top = top;
    this.zoomed = frames[0];
  }

  get root() {
    return this.frames[0];
  }

  /**
   * The zoom that shows a frame well: the present one, or else the outermost.
   * @param {Frame} frame
   */
  zoomFor(frame) {
    const path = pathTo(frame);
    const suits = (/** @type {Frame} */ zoom) =>
      frame.total.weight * innerWidth >= READABLE * zoom.total.weight;
    return path.includes(this.zoomed) && suits(this.zoomed) ? this.zoomed : (path.find(suits) ?? frame);
  }

  /** The zoomed frame's callers, then the frame and all below it that are wide enough to see. */
  visibleFrames(/** @type {number} */ scale) {
    const { frames, zoomed } = this;
    /** @type {Set<Frame | undefined>} */
    const wanted = new Set();
    for (const match of this.found)
      for (let /** @type {Frame | undefined} */ at = match; !wanted.has(at); at = at?.parent) wanted.add(at);
    const wider = (/** @type {number} */ least) => (/** @type {Frame} */ frame) =>
      frame.total.weight * scale >= least || wanted.has(frame);
    const first = frames.indexOf(zoomed) + 1;
    let end = first;
    while (frames[end]?.row > zoomed.row) end++;
    let below = frames.slice(first, end).filter(wider(THINNEST));
    for (let least = 2 * THINNEST; below.length > MOST_FRAMES && least <= SLIVER; least *= 2)
      below = below.filter(wider(least));
    return [...pathTo(zoomed), ...below];
  }

  draw() {
    const { zoomed, matches } = this;
    // The height decides whether a scroll bar takes some of the width, so it is settled first.
    const visible = this.visibleFrames((innerWidth - 2 * MARGIN) / zoomed.total.weight);
    const rows = visible.reduce((most, { row }) => Math.max(most, row + 1), 0);
    this.canvas.replaceChildren();
    this.page.setAttribute("height", `${this.top + rows * ROW + FOOTER}`);
    const width = Math.max(this.page.getBoundingClientRect().width - 2 * MARGIN, 1);
    const scale = width / zoomed.total.weight;

    this.drawn.clear();
    this.canvas.classList.toggle("searching", matches.size > 0);
    // Matches come last, since a narrow one covers its neighbours.
    visible.sort((a, b) => Number(matches.has(a.label)) - Number(matches.has(b.label)));
    for (const frame of visible) {
      if (frame.row <= zoomed.row) this.drawFrame(frame, 0, width);
      else this.drawFrame(frame, (frame.start - zoomed.start) * scale, frame.total.weight * scale);
    }
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} room
   */
  drawFrame(frame, left, room) {
    const { label, row, levels = 1 } = frame;
    const isMatch = this.matches.has(label);
    const x = MARGIN + left, y = this.top + row * ROW;
    const width = Math.max(room, isMatch ? MARK : THINNEST);
    const columns = Math.floor((width - 2 * PADDING) / CHARACTER_WIDTH);
    const group = addSvg(this.canvas, "g", { class: "frame" });
    group.classList.toggle("caller", row < this.zoomed.row);
    group.classList.toggle("match", isMatch);
    group.classList.toggle("current", frame === this.current);
    const box = addSvg(group, "rect", {
      x, y, width: width - Math.min(1, width / 4), height: ROW - 1, rx: 2,
      fill: frame.change?.[1] ?? label.colour,
    });
    const times = levels > 1 && columns > 20 ? ` ×${formatCount(levels)}` : "";
    const text = columns > 0 && fitted(label.name, columns - times.length);
    if (text) addSvg(group, "text", { x: x + PADDING, y: y + 12 }).append(text + times);
    this.drawn.set(box, frame);
  }

  /** Brings a frame that is out of view to the middle of the window. */
  scrollTo(/** @type {Frame} */ { row }) {
    const y = row * ROW, room = innerHeight - this.top;
    if (y < scrollY || y + ROW > scrollY + room) scrollTo(0, y - room / 2);
  }
}
