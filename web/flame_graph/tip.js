// Costs as text, and the tip that describes a frame.
import { counted, formatTime } from "../common/figures.js";
import { addHtml } from "./elements.js";
/** @import { Cost, Data, Frame } from "./tree.js" */

/** In pixels, from the pointer. */
const TIP_DISTANCE = 18;

/**
 * @param {Cost} part
 * @param {Cost} whole
 */
function percent(part, whole) {
  const share = 100 * part.weight / whole.weight;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/**
 * @param {Data} data
 * @param {Cost} cost
 * @param {Cost} whole
 */
export function describe({ showsSamples, unit, scale }, cost, whole) {
  const weight = cost.weight * scale;
  const parts = showsSamples ? [counted(cost.samples, "sample")] : [];
  if (unit) parts.push(unit === "events" ? counted(weight, "event") : formatTime(weight));
  return `${parts.join(", ")} (${percent(cost, whole)})`;
}

/**
 * @param {HTMLElement} tip
 * @param {Data} data
 * @param {Frame} frame
 * @param {{root: Frame, zoomed: Frame}} graph
 */
export function fillTip(tip, data, frame, { root, zoomed }) {
  const { label, change, total, self, levels = 1 } = frame;
  const origin = [label.binary, change?.[0] ?? label.kind].filter(Boolean).join(" · ");
  const inZoom = zoomed !== root && frame.row > zoomed.row
    ? `, ${percent(total, zoomed.total)} of the zoom` : "";
  const lines = [
    change?.[2],
    `Total: ${describe(data, total, root.total)}${inZoom}`,
    `Self: ${describe(data, self, root.total)}`,
    levels > 1 && `A recursion of up to ${counted(levels, "level")}, folded`,
  ];
  tip.replaceChildren();
  addHtml(tip, "div", { className: "name", textContent: label.name });
  addHtml(tip, "div", { className: "origin", textContent: origin });
  for (const line of lines) if (line) addHtml(tip, "div", { textContent: line });
}

/**
 * @param {HTMLElement} tip
 * @param {MouseEvent} pointer
 */
export function placeTip(tip, { clientX, clientY }) {
  const { width, height } = tip.getBoundingClientRect();
  const rightmost = document.documentElement.getBoundingClientRect().width - width - 8;
  const fitsBelow = clientY + TIP_DISTANCE + height < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(clientX + 12, rightmost))}px`;
  tip.style.top = `${Math.max(0, clientY + (fitsBelow ? TIP_DISTANCE : -TIP_DISTANCE - height))}px`;
}
