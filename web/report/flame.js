// The flame graph. Its canvas covers only the visible part, and is redrawn on scrolling.
import { Box } from "./boxes.js";
import { byId, freshCanvas, hideTip, shortened, showTip, themeColour } from "./elements.js";
import { formatShare, formatTime } from "./figures.js";
/** @import { Sums } from "./sums.js" */

const ROW_HEIGHT = 19;
const STRIPE_HEIGHT = 3;
const LEAST_WIDTH = 0.5;
const INK = "#1c2130";
export const WAITING_COLOUR = "#7a5ce0";

/** @param {CanvasRenderingContext2D} pen */
function hatching(pen) {
  const tile = document.createElement("canvas");
  tile.width = tile.height = 6;
  const tilePen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  tilePen.fillStyle = `${INK}40`;
  for (let i = 0; i < 6; i++) tilePen.fillRect(i, 5 - i, 1, 1);
  return pen.createPattern(tile, "repeat") ?? INK;
}

export class Flame {
  /** @type {{box: Box, x: number, width: number}[][]} */
  rows = [];
  /** @type {boolean[] | null} By function, during a search. */
  matches = null;
  /** @type {Box | null} */
  cursor = null;
  frame = byId("flame");

  /**
   * @param {Sums} sums
   * @param {(callable: number) => void} choose
   */
  constructor(sums, choose) {
    this.choose = choose;
    this.root = this.zoomed = new Box(sums, false);
    const canvas = byId("frames");
    canvas.onpointermove = (event) => {
      const box = this.boxAt(event);
      if (box) showTip(this.describe(box), event.clientX, event.clientY);
      else hideTip();
    };
    canvas.onpointerleave = this.frame.onblur = hideTip;
    canvas.onclick = (event) => {
      const box = this.boxAt(event);
      if (!box) return;
      this.cursor = box;
      this.zoom(box);
      choose(box.callable);
    };
    byId("unzoom").onclick = () => this.zoom(this.root);
    this.frame.onkeydown = (event) => this.press(event);
    this.frame.onscroll = () => this.draw();
    new ResizeObserver(() => this.layOut()).observe(this.frame);
  }

  /**
   * Shows new sums, zoomed to as much of the zoomed stack as they contain.
   * @param {Sums} sums
   * @param {boolean} isInverted
   */
  show(sums, isInverted) {
    const isTurned = isInverted !== this.root.isInverted;
    if (isTurned || sums !== this.root.sums) {
      this.root = new Box(sums, isInverted);
      this.zoomed = isTurned ? this.root : this.root.follow(this.zoomed);
      this.cursor = null;
    }
    if (isTurned) this.frame.scrollTop = 0;
    this.layOut();
  }

  /** @param {Box} box */
  zoom(box) {
    this.zoomed = box;
    this.layOut();
  }

  layOut() {
    const { zoomed } = this;
    byId("unzoom").hidden = zoomed === this.root || Boolean(this.frame.hidden);
    if (this.frame.hidden) return;
    const width = this.frame.clientWidth;
    const scale = width / (zoomed.weight || 1);
    this.rows = zoomed.samples ? zoomed.path.map((box) => [{ box, x: 0, width }]) : [];
    for (let boxes = [zoomed]; ;) {
      boxes = boxes.flatMap((box) =>
        box.children.filter((child) => child.weight * scale >= LEAST_WIDTH),
      );
      if (!boxes.length) break;
      this.rows.push(
        boxes.map((box) => ({
          box,
          x: (box.offset - zoomed.offset) * scale,
          width: box.weight * scale,
        })),
      );
    }
    byId("flame-extent").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.draw();
  }

  draw() {
    const pen = freshCanvas("frames", this.frame.clientHeight);
    const top = this.frame.scrollTop;
    const style = {
      hatch: hatching(pen),
      letter: pen.measureText("m").width,
      outline: themeColour("text"),
    };
    const first = Math.floor(top / ROW_HEIGHT);
    for (const row of this.rows.slice(first, first + this.frame.clientHeight / ROW_HEIGHT + 2)) {
      for (const { box, x, width } of row)
        this.drawBox(pen, style, box, x, box.depth * ROW_HEIGHT - top, width);
    }
    if (this.rows.length) return;
    pen.fillStyle = themeColour("faint");
    pen.fillText("No samples", 8, ROW_HEIGHT);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {{hatch: CanvasPattern | string, letter: number, outline: string}} style
   * @param {Box} box
   * @param {number} x
   * @param {number} y
   * @param {number} room
   */
  drawBox(pen, style, box, x, y, room) {
    const { name, colour } = box.sums.profile.functions[box.callable];
    const width = room > 2 ? room - 1 : room;
    const height = ROW_HEIGHT - 1;
    const isDim = this.matches ? !this.matches[box.callable] : box.depth < this.zoomed.depth;
    pen.globalAlpha = isDim ? 0.25 : 1;
    pen.fillStyle = colour;
    pen.beginPath();
    pen.roundRect(x, y, width, height, width > 6 ? 2 : 0);
    pen.fill();
    if (box.waiting && this.root.waiting < this.root.weight) {
      pen.fillStyle = WAITING_COLOUR;
      pen.fillRect(
        x,
        y + height - STRIPE_HEIGHT,
        (width * box.waiting) / box.weight,
        STRIPE_HEIGHT,
      );
    }
    if (box.joined) {
      pen.fillStyle = style.hatch;
      pen.fillRect(x + width, y, (-width * box.joined) / box.weight, height);
    }
    pen.globalAlpha = isDim ? 0.75 : 1;
    pen.fillStyle = isDim ? style.outline : INK;
    const columns = Math.floor((width - 7) / style.letter);
    if (columns >= 3) pen.fillText(shortened(name, columns), x + 4, y + height / 2);
    if (box !== this.cursor) return;
    pen.globalAlpha = 1;
    pen.strokeStyle = style.outline;
    pen.lineWidth = 2;
    pen.strokeRect(x + 1, y + 1, width - 2, height - 2);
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
      `${formatShare(box.weight, this.root.weight)} · ${box.sums.describe(box)}`,
    ];
    if (box.waiting) lines.push(`${formatTime(box.waiting)} of it waiting`);
    if (box.joined) lines.push(`${formatShare(box.joined, box.weight)} of it in joined stacks`);
    return lines;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const box = this.cursor ?? this.zoomed;
    const row = this.rows[box.depth] ?? [];
    const index = row.findIndex((place) => place.box === box);
    /** @type {Record<string, {box: Box, x: number} | undefined>} */
    const moves = {
      ArrowLeft: row[index - 1],
      ArrowRight: row[index + 1],
      ArrowUp: this.rows[box.depth - 1]?.find((place) => place.box === box.parent),
      ArrowDown: this.rows[box.depth + 1]?.find((place) => place.box.parent === box),
    };
    if (event.key === "Enter") this.zoom(box);
    if (!(event.key in moves)) return;
    event.preventDefault();
    const place = moves[event.key] ?? row[index] ?? this.rows[this.zoomed.depth]?.[0];
    if (place) this.moveCursor(place.box, place.x);
  }

  /**
   * @param {Box} box
   * @param {number} x
   */
  moveCursor(box, x) {
    const { frame } = this;
    const y = box.depth * ROW_HEIGHT;
    this.cursor = box;
    frame.scrollTop = Math.min(y, Math.max(frame.scrollTop, y + ROW_HEIGHT - frame.clientHeight));
    this.draw();
    this.choose(box.callable);
    const { left, top } = frame.getBoundingClientRect();
    showTip(this.describe(box), left + x, top + y - frame.scrollTop + ROW_HEIGHT / 2);
  }
}
