// Making and finding elements. Text goes in as text nodes, and so is never parsed.
import { formatShare } from "../common/figures.js";
import { shortened } from "../common/names.js";

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} colour */
export function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

/** @param {string} name A variable of page.css. */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Sizes and clears a canvas, to be drawn on in CSS pixels.
 * @param {string} id
 * @param {number} height
 */
export function freshCanvas(id, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${themeColour("mono")}`;
  pen.textBaseline = "middle";
  return pen;
}

/**
 * A share, with a bar behind it.
 * @param {string} tag
 * @param {number} part
 * @param {number} whole
 */
export function shareBar(tag, part, whole) {
  const share = formatShare(part, whole);
  const bar = element(tag, "share", part ? share : "");
  bar.style.setProperty("--share", share);
  return bar;
}

/**
 * Shows lines of text beside a point of the window.
 * @param {string[]} lines
 * @param {number} x
 * @param {number} y
 */
export function showTip(lines, x, y) {
  const tip = byId("tip");
  tip.replaceChildren(...lines.map((line) => element("div", "", shortened(line, 600))));
  tip.hidden = false;
  tip.style.left = "0";
  const fitsBelow = y + 18 + tip.offsetHeight < innerHeight;
  tip.style.top = `${fitsBelow ? y + 18 : Math.max(0, y - 12 - tip.offsetHeight)}px`;
  tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 8))}px`;
}

export function hideTip() {
  byId("tip").hidden = true;
}
