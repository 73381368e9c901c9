// Paints the rows of a flame graph that are in view.
import { fitted } from "../common/names.js";
import { freshCanvas, themeColour } from "./elements.js";
/** @import { Flame, Placed } from "./flame.js" */

export const ROW_HEIGHT = 19;
export const WAITING_COLOUR = "#7a5ce0";
const BOX_HEIGHT = ROW_HEIGHT - 1;
const STRIPE_HEIGHT = 3;
/** A match or a chosen box is marked at least this wide. */
const MARK_WIDTH = 4;
const INK = "#1c2130";

/** @param {CanvasRenderingContext2D} pen */
function hatching(pen) {
  const tile = document.createElement("canvas");
  tile.width = tile.height = 6;
  const tilePen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  tilePen.fillStyle = `${INK}40`;
  for (let i = 0; i < 6; i++) tilePen.fillRect(i, 5 - i, 1, 1);
  return pen.createPattern(tile, "repeat") ?? INK;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{hatch: CanvasPattern | string, letter: number, text: string, showsWaits: boolean}} style
 * @param {Placed} placed
 * @param {number} y
 * @param {boolean} isDim
 */
function paintBox(pen, style, { box, x, width: room }, y, isDim) {
  const { name, colour } = box.sums.profile.functions[box.callable];
  const width = room > 2 ? room - 1 : room;
  pen.globalAlpha = isDim ? 0.25 : 1;
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(x, y, width, BOX_HEIGHT, width > 6 ? 2 : 0);
  pen.fill();
  if (box.waiting && style.showsWaits) {
    pen.fillStyle = WAITING_COLOUR;
    const top = y + BOX_HEIGHT - STRIPE_HEIGHT;
    pen.fillRect(x, top, (width * box.waiting) / box.weight, STRIPE_HEIGHT);
  }
  if (box.joined) {
    pen.fillStyle = style.hatch;
    pen.fillRect(x + width, y, (-width * box.joined) / box.weight, BOX_HEIGHT);
  }
  pen.globalAlpha = isDim ? 0.75 : 1;
  pen.fillStyle = isDim ? style.text : INK;
  const columns = Math.floor((width - 7) / style.letter);
  if (columns > 0) pen.fillText(fitted(name, columns), x + 4, y + BOX_HEIGHT / 2);
  pen.globalAlpha = 1;
}

/** @param {Flame} flame */
export function paintRows({ frame, rows, zoomed, cursor, chosen, matches }) {
  const { scrollTop, clientHeight, clientWidth } = frame;
  const pen = freshCanvas("frames", clientHeight);
  if (!zoomed || !rows.length) {
    pen.fillStyle = themeColour("faint");
    pen.fillText("No samples", 8, ROW_HEIGHT);
    return;
  }
  const root = rows[0][0].box;
  const [text, mark, outline] = ["text", "mark", "chosen"].map(themeColour);
  const letter = pen.measureText("m").width;
  const style = { hatch: hatching(pen), letter, text, showsWaits: root.waiting < root.weight };
  const first = Math.floor(scrollTop / ROW_HEIGHT);
  rows.slice(first, first + clientHeight / ROW_HEIGHT + 2).forEach((row, index) => {
    const y = (first + index) * ROW_HEIGHT - scrollTop;
    for (const placed of row) {
      const { callable, depth } = placed.box;
      paintBox(pen, style, placed, y, matches ? !matches[callable] : depth < zoomed.depth);
    }
    for (const { box, x, width } of row) {
      const isChosen = box === cursor || (chosen && box.callable === chosen);
      if (!isChosen && !matches?.[box.callable]) continue;
      const outer = Math.max(width - 1, MARK_WIDTH);
      const line = box === cursor || outer === MARK_WIDTH ? 2 : 1;
      const left = Math.round(Math.min(x, clientWidth - outer));
      pen.strokeStyle = isChosen ? outline : mark;
      pen.lineWidth = line;
      pen.strokeRect(left + line / 2, y + line / 2, outer - line, BOX_HEIGHT - line);
    }
  });
}
