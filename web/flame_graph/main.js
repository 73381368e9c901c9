// Makes a flame graph interactive: replaces the static picture that src/export/svg.c drew with one
// that fits the window and has hover, zoom and search. The address holds what the user has chosen.
import { Address, keyOf, packPath, unpackPath } from "../common/address.js";
import { formatPlace, searchNames, stepped } from "../common/names.js";
import { addHtml, addSvg, byId } from "./elements.js";
import { Graph } from "./graph.js";
import { foldRecursion } from "./recursion.js";
import { describe, fillTip, placeTip } from "./tip.js";
import { costUnder, follow, MERGED, pathTo, readTree } from "./tree.js";
/** @import { Data, Frame, Label } from "./tree.js" */

const HINT = "Click to zoom · / to search · Esc to reset";
const MOST_MATCHES = 200;

/**
 * The widest frames that have one of the labels. A recursion gives only its first frame.
 * @param {Frame[]} frames
 * @param {Set<Label>} labels
 */
function widestWith(frames, labels) {
  const isFirst = (/** @type {Frame} */ { label, parent }) => {
    while (parent && parent.label !== label) parent = parent.parent;
    return !parent;
  };
  return frames
    .filter((frame) => labels.has(frame.label) && isFirst(frame))
    .sort((a, b) => b.total.weight - a.total.weight)
    .slice(0, MOST_MATCHES);
}

class Picture {
  address = new Address(() => this.show());
  /** The zoom's packed path. Namesakes may share it, so it is followed only when it changes. */
  path = "";
  /** What the matches are of. */
  query = "";
  summary = HINT;

  /**
   * @param {Data} data
   * @param {ReturnType<typeof readTree>} tree
   */
  constructor(data, tree) {
    this.data = data;
    this.tree = tree;
    this.folded = foldRecursion(tree.frames);
    this.graph = new Graph(tree.frames, data.header);
    this.header = byId("header");
    this.overlay = addSvg(this.header, "foreignObject", { id: "overlay", width: "100%" });
    const controls = addHtml(this.overlay, "div", { id: "controls" });
    const button = (/** @type {string} */ id, /** @type {string} */ textContent, title = "") =>
      addHtml(controls, "button", { id, textContent, title });
    this.fold = button("fold", "");
    this.reset = button("reset", "Reset zoom");
    this.input = addHtml(controls, "input", {
      id: "search", placeholder: "Search: text or regular expression", ariaLabel: "Search",
      spellcheck: false, autocomplete: "off",
    });
    this.previous = button("previous", "‹", "The match before (Shift+Enter, N)");
    this.next = button("next", "›", "The next match (Enter, n)");
    this.status = addHtml(this.overlay, "div", { id: "status" });
    this.tip = addHtml(this.overlay, "div", { id: "details", hidden: true });
  }

  start() {
    const { graph, address } = this;
    graph.page.removeAttribute("viewBox");
    graph.page.setAttribute("width", "100%");
    graph.page.style.minHeight = "100%";

    graph.canvas.onmousemove = (event) => this.showTip(event);
    graph.canvas.onmouseleave = () => (this.tip.hidden = true);
    graph.canvas.onclick = ({ target }) => this.zoom(graph.drawn.get(target));
    this.fold.onclick = () => address.go({ recursion: this.isFolded ? "whole" : "", zoom: "" });
    this.reset.onclick = () => this.unzoom();
    this.previous.onclick = () => this.step(-1);
    this.next.onclick = () => this.step(1);
    this.input.oninput = () => address.go({ search: this.input.value }, "typing");
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("resize", () => this.draw());
    addEventListener("scroll", () => this.pinHeader());
    this.show();
  }

  get isFolded() {
    return this.graph.frames === this.folded;
  }

  show() {
    const { graph } = this;
    const { recursion, zoom = "", search = "" } = this.address.state;
    const frames = (!recursion && this.folded) || this.tree.frames;
    const isNewSearch = search !== this.query || frames !== graph.frames;
    const isMoved = zoom !== this.path || frames !== graph.frames;
    graph.frames = frames;
    this.path = zoom;
    if (isMoved) graph.zoomed = follow(frames, unpackPath(zoom));
    if (isNewSearch) this.search(search);
    this.draw();
    const drawn = new Set(graph.drawn.values());
    const match = isNewSearch && graph.found.find((frame) => drawn.has(frame));
    if (match) graph.scrollTo(match);
    else if (isMoved) graph.scrollTo(graph.zoomed);
  }

  /** @param {string} query */
  search(query) {
    const { graph } = this;
    const { labels, frames } = this.tree;
    // The root's label is not a name.
    const names = labels.map((label) => (label === graph.root.label ? "" : label.name));
    const { matches, isPattern, error } = searchNames(query ? names : [], query);
    if (this.input.value !== query) this.input.value = query;
    this.query = query;
    graph.matches = new Set(labels.filter((_, index) => matches[index]));
    graph.found = widestWith(graph.frames, graph.matches);
    graph.current = undefined;
    const bound = frames.some(({ label }) => label === MERGED) ? "at least " : "";
    const cost = describe(this.data, costUnder(frames, graph.matches), graph.root.total);
    const matched = `Matched ${bound}${cost}${isPattern ? " as an expression" : ""}`;
    this.summary = !query ? HINT : (error ?? (graph.matches.size ? matched : "No match"));
    this.status.className = error ? "found broken" : query ? "found" : "";
    this.input.ariaInvalid = error ? "true" : null;
  }

  draw() {
    const { graph } = this;
    const count = graph.found.length;
    graph.draw();
    this.overlay.setAttribute("height", `${innerHeight}`);
    this.fold.hidden = !this.folded;
    this.fold.textContent = this.isFolded ? "Unfold recursion" : "Fold recursion";
    this.reset.hidden = graph.zoomed === graph.root;
    this.previous.disabled = this.next.disabled = !count;
    const place = formatPlace({ index: this.index, count, hasMore: count === MOST_MATCHES });
    this.status.textContent = count ? `${this.summary} · ${place}` : this.summary;
    this.pinHeader();
  }

  pinHeader() {
    this.header.setAttribute("transform", `translate(0 ${scrollY})`);
    this.tip.hidden = true;
  }

  /**
   * @param {Frame | undefined} frame
   * @param {string} [gesture]
   */
  zoom(frame, gesture) {
    if (!frame) return;
    this.graph.zoomed = frame;
    this.path = packPath(pathTo(frame).slice(1).map(({ label }) => keyOf(label)));
    if (this.path === (this.address.state.zoom ?? "")) this.draw();
    else this.address.go({ zoom: this.path }, gesture);
  }

  unzoom() {
    this.zoom(this.graph.root);
    scrollTo(0, 0);
  }

  /** The current match's place, or -1. */
  get index() {
    return this.graph.found.findIndex((frame) => frame === this.graph.current);
  }

  /** @param {number} by 1 for the next match, or -1 for the one before. */
  step(by) {
    const { graph } = this;
    if (!graph.found.length) return;
    const frame = (graph.current = graph.found[stepped(this.index, by, graph.found.length)]);
    this.zoom(graph.zoomFor(frame), "stepping");
    graph.scrollTo(frame);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key } = event;
    const isTyping = event.target === this.input;
    const withControl = event.ctrlKey || event.metaKey;
    if (withControl ? key === "f" : key === "/" && !isTyping) {
      event.preventDefault();
      this.input.focus({ preventScroll: true });
      this.input.select();
    } else if (key === "Escape" && (isTyping || this.query)) {
      this.input.blur();
      this.address.go({ search: "" });
    } else if (key === "Escape") {
      this.unzoom();
    } else if (isTyping ? key === "Enter" : !withControl && key.toLowerCase() === "n") {
      this.step(event.shiftKey ? -1 : 1);
    }
  }

  /** @param {MouseEvent} event */
  showTip(event) {
    const frame = this.graph.drawn.get(event.target);
    this.tip.hidden = !frame;
    if (!frame) return;
    fillTip(this.tip, this.data, frame, this.graph);
    placeTip(this.tip, event);
  }
}

/** @type {Data} */
const embedded = JSON.parse(byId("data").textContent ?? "");
const wholeTree = readTree(embedded);
// Without samples, keep the static picture.
if (wholeTree.frames[0].total.weight) new Picture(embedded, wholeTree).start();
