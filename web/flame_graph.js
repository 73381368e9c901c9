// Makes a flame graph interactive: replaces the static picture that src/export/svg.c drew with one
// that fits the window and has hover, zoom and search. Names only ever become text nodes.
"use strict";

/**
 * What src/export/flame_data.c writes. A stack is [shared, ...functions, samples, weight]: it
 * keeps the first `shared` frames of the stack before it, and goes on with indexes into
 * `functions`. The index -1 stands for frames that were too light to list.
 * @typedef {object} Data
 * @property {number} header the header's height in pixels
 * @property {boolean} showsSamples whether a cost gives its number of samples
 * @property {"nanoseconds" | "events" | ""} unit of weights; empty if a cost leaves its weight out
 * @property {number} scale what a weight of 1 stands for, in that unit
 * @property {number[][]} stacks
 * @property {[name: string, binary: string, kind: string, colour: string][]} functions
 * @property {Change[]} [changes] in a differential graph
 * @property {number[]} [frameChanges] an index into `changes` for each listed frame, in order
 */

/** @typedef {{name: string, binary: string, kind: string, colour: string}} Label */
/** @typedef {[verdict: string, colour: string, text: string]} Change */
/** @typedef {{samples: number, weight: number}} Cost */

/**
 * @typedef {object} Frame
 * @property {Label} label
 * @property {Change | undefined} change
 * @property {Frame | undefined} parent
 * @property {number} row
 * @property {number} start the weight to its left
 * @property {Cost} self
 * @property {Cost} total
 */

// In pixels, as in src/export/svg.c.
const MARGIN = 16, FOOTER = 32, ROW = 18, PADDING = 4, CHARACTER_WIDTH = 6.65;
const THINNEST = 1;
// More elements than this make a browser sluggish, so narrow frames then wait for a zoom.
const MOST_FRAMES = 8000, SLIVER = 8;

const HINT = "Click to zoom · / to search · Esc to reset";
/** @type {Label} */
const MERGED = { name: "[small frames]", binary: "", kind: "too light to list", colour: "#e9ebf0" };

/** @param {string} id */
function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the flame graph has no #${id}`);
  return element;
}

/**
 * @param {Node} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function addSvg(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return parent.appendChild(element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Node} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
function addHtml(parent, tag, properties) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/1999/xhtml", tag));
  return /** @type {HTMLElementTagNameMap[Tag]} */ (Object.assign(element, properties));
}

/**
 * @param {Data} data
 * @returns {{labels: Label[], frames: Frame[]}} each frame is followed by those below it
 */
function readTree(data) {
  const labels = data.functions.map(([name, binary, kind, colour]) => (
    { name, binary, kind, colour }));
  /** @type {Frame[]} */
  const frames = [];
  /** @type {Frame[]} */
  const path = [];
  const { changes = [], frameChanges = [] } = data;
  let listed = 0;

  for (const stack of data.stacks) {
    path.length = stack[0];
    for (const index of stack.slice(1, -2)) {
      const frame = {
        label: labels[index] ?? MERGED, parent: path.at(-1), row: path.length, start: 0,
        change: index < 0 ? undefined : changes[frameChanges[listed++]],
        self: { samples: 0, weight: 0 }, total: { samples: 0, weight: 0 },
      };
      frames.push(frame);
      path.push(frame);
    }
    const [samples, weight] = stack.slice(-2);
    Object.assign(path[path.length - 1], { self: { samples, weight }, total: { samples, weight } });
  }
  for (const { parent, total } of [...frames].reverse()) {
    if (!parent) continue;
    parent.total.samples += total.samples;
    parent.total.weight += total.weight;
  }
  const nextStart = [0];
  for (const frame of frames) {
    frame.start = nextStart[frame.row + 1] = nextStart[frame.row];
    nextStart[frame.row] += frame.total.weight;
  }
  return { labels, frames };
}

/**
 * Names are full of brackets and stars, so a query is plain text first. Only one that finds
 * nothing is tried as a regular expression.
 * @param {Label[]} labels
 * @param {string} query
 */
function findLabels(labels, query) {
  const text = query.toLowerCase();
  const found = labels.filter(({ name }) => name.toLowerCase().includes(text));
  if (found.length) return found;
  try {
    const pattern = new RegExp(query, "i");
    return labels.filter(({ name }) => pattern.test(name));
  } catch {
    return [];
  }
}

/**
 * The cost of the stacks that hold any of the labels, each counted once.
 * @param {Frame[]} frames
 * @param {Set<Label>} labels
 */
function costUnder(frames, labels) {
  const cost = { samples: 0, weight: 0 };
  let matchedRow = Infinity;
  for (const { row, label, total } of frames) {
    if (row > matchedRow) continue;
    matchedRow = Infinity;
    if (!labels.has(label)) continue;
    matchedRow = row;
    cost.samples += total.samples;
    cost.weight += total.weight;
  }
  return cost;
}

/**
 * As much of a name as fits. Characters from U+0800 on are mostly wide.
 * @param {string} name
 * @param {number} columns
 */
function shorten(name, columns) {
  let used = 0, kept = "";
  for (const character of name) {
    used += character < "\u0800" ? 1 : 2;
    if (used > columns) return `${kept}…`;
    if (used < columns) kept += character;
  }
  return name;
}

/**
 * @param {Cost} part
 * @param {Cost} whole
 */
function percent(part, whole) {
  const share = 100 * part.weight / whole.weight;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Formats like ringtap_figure_duration().
 * @param {number} nanoseconds
 */
function formatTime(nanoseconds) {
  let value = nanoseconds, unit = 0;
  for (; value >= 999.5 && unit < 3; unit++) value /= 1000;
  const decimals = !unit || value >= 99.95 ? 0 : value < 9.995 ? 2 : 1;
  return `${value.toFixed(decimals)} ${["ns", "us", "ms", "s"][unit]}`;
}

class FlameGraph {
  /** @param {Data} data */
  constructor(data) {
    const { labels, frames } = readTree(data);
    this.data = data;
    this.labels = labels;
    this.frames = frames;
    this.root = frames[0];
    this.zoomed = this.root;
    /** @type {Set<Label>} */
    this.matches = new Set();
    /** @type {Map<EventTarget | null, Frame>} */
    this.drawn = new Map();

    this.page = document.documentElement;
    this.canvas = byId("frames");
    this.header = byId("header");
    this.overlay = addSvg(this.header, "foreignObject", { id: "overlay", width: "100%" });
    const controls = addHtml(this.overlay, "div", { id: "controls" });
    this.reset = addHtml(controls, "button", { id: "reset", textContent: "Reset zoom" });
    this.input = addHtml(controls, "input", {
      id: "search", placeholder: "Search: text or regular expression", ariaLabel: "Search",
      spellcheck: false,
    });
    this.status = addHtml(this.overlay, "div", { id: "status", textContent: HINT });
    this.details = addHtml(this.overlay, "div", { id: "details", hidden: true });
  }

  start() {
    this.page.removeAttribute("viewBox");
    this.page.setAttribute("width", "100%");
    this.page.style.minHeight = "100%";

    this.canvas.addEventListener("mousemove", (event) => this.showDetails(event));
    this.canvas.addEventListener("mouseleave", () => { this.details.hidden = true; });
    this.canvas.addEventListener("click", ({ target }) => this.zoom(this.drawn.get(target)));
    this.reset.addEventListener("click", () => this.zoom(this.root));
    this.input.addEventListener("input", () => this.search());
    window.addEventListener("keydown", (event) => this.press(event));
    window.addEventListener("resize", () => this.draw());
    window.addEventListener("scroll", () => this.pinHeader());
    this.draw();
  }

  pinHeader() {
    this.header.setAttribute("transform", `translate(0 ${window.scrollY})`);
    this.details.hidden = true;
  }

  /** The zoomed frame's callers, then the frame and all below it that are wide enough to see. */
  visibleFrames(/** @type {number} */ scale) {
    const { frames, zoomed } = this;
    /** @type {Frame[]} */
    let visible = [];
    for (let /** @type {Frame | undefined} */ frame = zoomed; frame; frame = frame.parent)
      visible.push(frame);
    for (let at = frames.indexOf(zoomed) + 1; frames[at]?.row > zoomed.row; at++)
      if (frames[at].total.weight * scale >= THINNEST) visible.push(frames[at]);
    for (let least = 2 * THINNEST; visible.length > MOST_FRAMES && least <= SLIVER; least *= 2)
      visible = visible.filter(({ total }) => total.weight * scale >= least);
    return visible;
  }

  draw() {
    const { zoomed } = this;
    // The height decides whether a scroll bar takes some of the width, so it is settled first.
    const visible = this.visibleFrames((window.innerWidth - 2 * MARGIN) / zoomed.total.weight);
    const rows = visible.reduce((most, { row }) => Math.max(most, row + 1), 0);
    this.canvas.replaceChildren();
    this.page.setAttribute("height", `${this.data.header + rows * ROW + FOOTER}`);
    const width = Math.max(this.page.getBoundingClientRect().width - 2 * MARGIN, 1);
    const scale = width / zoomed.total.weight;

    this.drawn.clear();
    for (const frame of visible) {
      if (frame.row <= zoomed.row) this.drawFrame(frame, 0, width);
      else this.drawFrame(frame, (frame.start - zoomed.start) * scale, frame.total.weight * scale);
    }
    this.overlay.setAttribute("height", `${window.innerHeight}`);
    this.reset.hidden = zoomed === this.root;
    this.highlight();
    this.pinHeader();
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} width
   */
  drawFrame(frame, left, width) {
    const x = MARGIN + left, y = this.data.header + frame.row * ROW;
    const columns = Math.floor((width - 2 * PADDING) / CHARACTER_WIDTH);
    const group = addSvg(this.canvas, "g", {
      class: frame.row < this.zoomed.row ? "frame caller" : "frame",
    });
    const box = addSvg(group, "rect", {
      x, y, width: width - Math.min(1, width / 4), height: ROW - 1, rx: 2,
      fill: frame.change?.[1] ?? frame.label.colour,
    });
    if (columns >= 3)
      addSvg(group, "text", { x: x + PADDING, y: y + 12 }).append(shorten(frame.label.name, columns));
    this.drawn.set(box, frame);
  }

  highlight() {
    this.canvas.classList.toggle("searching", this.matches.size > 0);
    for (const group of this.canvas.children) {
      const frame = this.drawn.get(group.firstChild);
      group.classList.toggle("match", frame !== undefined && this.matches.has(frame.label));
    }
  }

  /** @param {Frame | undefined} frame */
  zoom(frame) {
    if (!frame || frame === this.zoomed) return;
    this.zoomed = frame;
    this.draw();
    if (frame === this.root) window.scrollTo(0, 0);
  }

  search() {
    const query = this.input.value;
    this.matches = new Set(query ? findLabels(this.labels, query) : []);
    this.status.classList.toggle("found", query !== "");
    if (this.matches.size) {
      const isLowerBound = this.frames.some(({ label }) => label === MERGED);
      const cost = this.describe(costUnder(this.frames, this.matches));
      this.status.textContent = `Matched ${isLowerBound ? "at least " : ""}${cost}`;
    } else {
      this.status.textContent = query ? "No match" : HINT;
    }
    this.highlight();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const isTyping = event.target === this.input;
    const withControl = event.ctrlKey || event.metaKey;
    if (withControl ? event.key === "f" : event.key === "/" && !isTyping) {
      event.preventDefault();
      this.input.focus({ preventScroll: true });
      this.input.select();
    } else if (event.key === "Escape" && (isTyping || this.input.value)) {
      this.input.value = "";
      this.input.blur();
      this.search();
    } else if (event.key === "Escape") {
      this.zoom(this.root);
    }
  }

  /** @param {Cost} cost */
  describe(cost) {
    const { showsSamples, unit, scale } = this.data;
    const weight = cost.weight * scale;
    const parts = showsSamples ? [counted(cost.samples, "sample")] : [];
    if (unit) parts.push(unit === "events" ? counted(weight, "event") : formatTime(weight));
    return `${parts.join(", ")} (${percent(cost, this.root.total)})`;
  }

  /** @param {MouseEvent} event */
  showDetails({ target, clientX, clientY }) {
    const { details, zoomed } = this;
    const frame = this.drawn.get(target);
    details.hidden = !frame;
    if (!frame) return;

    const { name, binary, kind } = frame.label;
    const origin = [binary, frame.change?.[0] ?? kind].filter(Boolean).join(" · ");
    const inZoom = zoomed !== this.root && frame.row > zoomed.row
      ? `, ${percent(frame.total, zoomed.total)} of the zoom` : "";
    details.replaceChildren();
    addHtml(details, "div", { className: "name", textContent: name });
    addHtml(details, "div", { className: "origin", textContent: origin });
    if (frame.change) addHtml(details, "div", { textContent: frame.change[2] });
    addHtml(details, "div", { textContent: `Total: ${this.describe(frame.total)}${inZoom}` });
    addHtml(details, "div", { textContent: `Self: ${this.describe(frame.self)}` });

    const { width, height } = details.getBoundingClientRect();
    const rightmost = this.page.getBoundingClientRect().width - width - 8;
    const fitsBelow = clientY + ROW + height < window.innerHeight;
    details.style.left = `${Math.max(0, Math.min(clientX + 12, rightmost))}px`;
    details.style.top = `${fitsBelow ? clientY + ROW : Math.max(0, clientY - ROW - height)}px`;
  }
}

const graph = new FlameGraph(JSON.parse(byId("data").textContent ?? ""));
// Without samples, keep the static picture.
if (graph.root.total.weight) graph.start();
else graph.overlay.remove();
