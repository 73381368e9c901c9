// The flame graph: where its boxes lie, and the pointer and keys. Its canvas covers only the
// visible part, and is redrawn on scrolling.
import { formatShare, formatTime } from "../common/figures.js";
import { stepped } from "../common/names.js";
import { byId, hideTip, showTip } from "./elements.js";
import { paintRows, ROW_HEIGHT } from "./paint.js";
import { findPlaces } from "./places.js";
import { remembered } from "./remembered.js";
/** @import { Box } from "./boxes.js" */
/** @import { Actions } from "./main.js" */

/** @typedef {{box: Box, x: number, width: number}} Placed */

/** In pixels. A narrower box is drawn only if it leads to a match or to the cursor. */
const LEAST_WIDTH = 0.5;
/** A step to a narrower box zooms in. */
const READABLE_WIDTH = 80;
const MOST_MATCHES = 200;

export class Flame {
  /** @type {Placed[][]} */
  rows = [];
  /** @type {Box | null} */
  zoomed = null;
  /** @type {Box | null} The chosen function's box that the keys move from. */
  cursor = null;
  /** @type {boolean[] | null} By function, during a search. */
  matches = null;
  /** @type {Box[]} The widest boxes that match. */
  found = [];
  chosen = 0;
  frame = byId("flame");
  #find = remembered((/** @type {Box} */ root, /** @type {boolean[] | null} */ matches) =>
    matches ? findPlaces(root, (callable) => matches[callable], MOST_MATCHES) : [],
  );

  /** @param {Actions} actions */
  constructor(actions) {
    this.actions = actions;
    const canvas = byId("frames");
    canvas.onpointermove = (event) => {
      const box = this.boxAt(event);
      if (box) showTip(this.describe(box), event.clientX, event.clientY);
      else hideTip();
    };
    canvas.onpointerleave = this.frame.onblur = hideTip;
    canvas.onclick = (event) => {
      const box = this.boxAt(event);
      if (box) this.point(box, box);
    };
    this.frame.onscroll = () => this.draw();
    new ResizeObserver(() => this.layOut()).observe(this.frame);
  }

  /**
   * @param {Box} zoomed
   * @param {boolean[] | null} matches
   * @param {number} chosen
   */
  show(zoomed, matches, chosen) {
    const isNewSearch = matches !== this.matches;
    const isMoved = zoomed !== this.zoomed || chosen !== this.chosen;
    Object.assign(this, { zoomed, matches, chosen, found: this.#find(zoomed.path[0], matches) });
    const { cursor } = this;
    if (isMoved && !(cursor?.callable === chosen && cursor.isInLineWith(zoomed)))
      this.cursor = this.widestChosen(zoomed);
    this.layOut();
    const match = this.found.find((box) => box.isInLineWith(zoomed));
    if (isNewSearch && match && !(isMoved && this.cursor)) this.scrollTo(match);
    else if (isMoved) this.scrollTo(this.cursor ?? zoomed);
  }

  /** @param {Box} zoomed */
  widestChosen(zoomed) {
    const isChosen = (/** @type {number} */ callable) => callable === this.chosen;
    if (!this.chosen) return null;
    const above = zoomed.path.reverse().find((box) => isChosen(box.callable));
    return above ?? findPlaces(zoomed, isChosen, 1)[0] ?? null;
  }

  showRoot() {
    this.cursor = null;
    this.frame.scrollTop = 0;
    this.layOut();
  }

  showChosen() {
    const root = this.zoomed?.path[0];
    const box = this.zoomed && root && (this.widestChosen(this.zoomed) ?? this.widestChosen(root));
    if (box) this.reveal(box);
  }

  /** The cursor's place among the matches. */
  get place() {
    const count = this.found.length;
    const index = this.found.findIndex((box) => box === this.cursor);
    return { index, count, hasMore: count === MOST_MATCHES };
  }

  /** @param {number} by */
  step(by) {
    const { index, count } = this.place;
    if (count) this.reveal(this.found[stepped(index, by, count)]);
  }

  /**
   * Puts the cursor on a box, and changes the zoom if the box is outside it or too narrow to read.
   * @param {Box} box
   */
  reveal(box) {
    const isReadableIn = (/** @type {Box} */ zoom) =>
      box.weight * this.frame.clientWidth >= READABLE_WIDTH * zoom.weight;
    const { zoomed } = this;
    const stays = zoomed && box.isInLineWith(zoomed) && isReadableIn(zoomed);
    this.point(box, stays ? zoomed : (box.path.find(isReadableIn) ?? box), "stepping");
  }

  /**
   * @param {Box} cursor
   * @param {Box} zoomed
   * @param {string} [gesture]
   */
  point(cursor, zoomed, gesture) {
    this.cursor = cursor;
    const path = zoomed.path.slice(1).map((box) => box.callable);
    this.actions.zoom(path, cursor.callable, gesture);
    this.layOut();
    this.scrollTo(cursor);
  }

  /**
   * A box that is out of view comes to the middle, or to the edge if it is only a row away.
   * @param {Box} box
   */
  scrollTo(box) {
    const { scrollTop, clientHeight } = this.frame;
    const y = box.depth * ROW_HEIGHT;
    const nearest = Math.min(y, Math.max(scrollTop, y + ROW_HEIGHT - clientHeight));
    const isNear = Math.abs(nearest - scrollTop) <= ROW_HEIGHT;
    this.frame.scrollTop = isNear ? nearest : y - clientHeight / 2;
    this.draw();
  }

  layOut() {
    const { zoomed, cursor } = this;
    if (!zoomed || this.frame.hidden) return;
    const width = this.frame.clientWidth;
    const scale = width / (zoomed.weight || 1);
    /** @type {Set<Box>} */
    const wanted = new Set();
    for (let box of [cursor, ...this.found]) {
      for (; box && !wanted.has(box); box = box.parent) wanted.add(box);
    }
    this.rows = zoomed.samples ? zoomed.path.map((box) => [{ box, x: 0, width }]) : [];
    for (let boxes = [zoomed]; ; ) {
      boxes = boxes.flatMap((box) =>
        box.children.filter((child) => child.weight * scale >= LEAST_WIDTH || wanted.has(child)),
      );
      if (!boxes.length) break;
      this.rows.push(
        boxes.map((box) => ({
          box,
          x: (box.offset - zoomed.offset) * scale,
          width: Math.max(box.weight * scale, LEAST_WIDTH),
        })),
      );
    }
    byId("flame-extent").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.draw();
  }

  draw() {
    paintRows(this);
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const row = this.rows[Math.floor((event.offsetY + this.frame.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ x, width }) => x <= event.offsetX && event.offsetX < x + width)?.box;
  }

  /** @param {Box} box */
  describe(box) {
    const { name, binary, kind } = box.sums.profile.functions[box.callable];
    const lines = [
      name,
      box.parent ? [binary, kind].filter(Boolean).join(" · ") : "",
      `${formatShare(box.weight, box.sums.whole.weight)} · ${box.sums.describe(box)}`,
    ];
    if (box.waiting) lines.push(`${formatTime(box.waiting)} of it waiting`);
    if (box.joined) lines.push(`${formatShare(box.joined, box.weight)} of it in joined stacks`);
    return lines;
  }

  /** @param {string} key An arrow or Enter. */
  press(key) {
    const { zoomed, frame } = this;
    if (!zoomed) return;
    const box = this.cursor ?? zoomed;
    const row = this.rows[box.depth] ?? [];
    const index = row.findIndex((place) => place.box === box);
    /** @type {Record<string, Placed | undefined>} */
    const moves = {
      ArrowLeft: row[index - 1],
      ArrowRight: row[index + 1],
      ArrowUp: this.rows[box.depth - 1]?.find((place) => place.box === box.parent),
      ArrowDown: this.rows[box.depth + 1]?.find((place) => place.box.parent === box),
    };
    const place = moves[key] ?? row[index];
    if (key === "Enter") this.point(box, box);
    if (key === "Enter" || !place) return;
    this.point(place.box, zoomed, "moving");
    const { left, top } = frame.getBoundingClientRect();
    const y = (place.box.depth + 0.5) * ROW_HEIGHT - frame.scrollTop;
    showTip(this.describe(place.box), left + place.x, top + y);
  }
}
