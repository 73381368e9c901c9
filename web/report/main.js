// The report. Every control changes the address, and every panel is drawn from the address.
import { Address, packPath } from "../common/address.js";
import { formatTime } from "../common/figures.js";
import { Code } from "./code.js";
import { readProfile } from "./data.js";
import { showDetails } from "./details.js";
import { byId, hideTip } from "./elements.js";
import { Filters } from "./filters.js";
import { Flame } from "./flame.js";
import { showHeading } from "./heading.js";
import { remembered } from "./remembered.js";
import { Search } from "./search.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { Zoom } from "./zoom.js";
/** @import { State } from "../common/address.js" */

/**
 * @typedef {object} Actions What the panels may ask for.
 * @property {(changes: State, gesture?: string) => void} go
 * @property {(callable: number, gesture?: string) => void} choose
 * @property {(path: number[], chosen: number, gesture?: string) => void} zoom In the open graph.
 * @property {() => void} unzoom
 * @property {(tab: string) => void} open
 * @property {() => void} showInGraph Leads to the chosen function's widest frame.
 */

/** The keys of the address that narrow what is shown, in the order in which Escape drops them. */
const LAYERS = [["search"], ["zoom", "inverted", "function"], ["range"], ["process", "thread", "stack"]];

/** @implements {Actions} */
class Report {
  profile = readProfile();
  address = new Address(() => this.show());
  filters = new Filters(this.profile, this);
  timeline = new Timeline(this.profile, this);
  zoomed = new Zoom(this.profile);
  search = new Search(this.profile, this, (by) => this.step(by));
  flame = new Flame(this);
  table = new FunctionTable(this);
  code = new Code(this.profile);
  tabs = ["flame", "inverted", "table", ...(this.code.hottest ? ["code"] : [])];
  showDetails = remembered(showDetails);

  start() {
    showHeading(this.profile);
    for (const tab of this.tabs) byId(`show-${tab}`).onclick = () => this.open(tab);
    byId("show-code").hidden = !this.code.hottest;
    byId("range").onclick = () => this.drop(["range"]);
    byId("clear").onclick = () => this.drop(LAYERS.flat());
    byId("unzoom").onclick = () => this.unzoom();
    byId("theme").onclick = () => this.setDark();
    document.onkeydown = (event) => this.press(event);
    const dark = matchMedia("(prefers-color-scheme: dark)");
    dark.onchange = () => this.setDark(dark.matches);
    this.setDark(dark.matches);
    this.show();
    this.focusStacks();
  }

  get tab() {
    return this.tabs.find((tab) => tab === this.address.state.tab) ?? "flame";
  }

  show() {
    const { profile, filters, timeline, zoomed, tab } = this;
    const { state } = this.address;
    const chosen = profile.numbers.get(state.function ?? "") ?? 0;
    const passes = filters.show(state.view, state.process, state.thread, state.stack);
    const { from, to } = timeline.show(passes, filters.view.isTime, state.thread, state.range);
    zoomed.update(passes, from, to, filters.view.isTime, state.zoom, state.inverted);

    hideTip();
    byId("range").hidden = timeline.isWhole;
    byId("range").textContent = `${formatTime(to - from)} from ${formatTime(from)} ✕`;
    byId("clear").hidden = !LAYERS.flat().some((key) => state[key]);
    byId("total").textContent = zoomed.all.describe(zoomed.all.whole);
    byId("unzoom").hidden = !zoomed.label;
    byId("unzoom").textContent = byId("unzoom").title = `Reset zoom: ${zoomed.label}`;
    for (const each of this.tabs) byId(`show-${each}`).ariaPressed = `${each === tab}`;
    byId("flame").hidden = tab === "table" || tab === "code";
    byId("code").hidden = tab !== "code";
    byId("table").hidden = tab !== "table";

    const matches = this.search.show(state.search ?? "", zoomed.all, zoomed.shown);
    if (tab === "table") this.table.show(zoomed.shown, matches, state.sort, chosen);
    else if (tab === "code") this.code.show(chosen);
    else this.flame.show(zoomed.graph(tab === "inverted"), matches, chosen);
    this.search.showPlace(this.panel.place);
    this.showDetails(zoomed.all, zoomed.shown, chosen, this);
  }

  get panel() {
    return { table: this.table, code: this.code }[this.tab] ?? this.flame;
  }

  /** @type {Actions["go"]} */
  go(changes, gesture) {
    this.address.go(changes, gesture);
  }

  /** @type {Actions["choose"]} */
  choose(callable, gesture) {
    this.go({ function: this.profile.keys[callable] }, gesture);
  }

  /** @type {Actions["zoom"]} */
  zoom(path, chosen, gesture) {
    const { keys } = this.profile;
    const which = this.tab === "inverted" ? "inverted" : "zoom";
    this.go({ [which]: packPath(path.map((step) => keys[step])), function: keys[chosen] }, gesture);
  }

  unzoom() {
    this.drop(["zoom", "inverted"]);
  }

  showInGraph() {
    this.open("flame");
    this.flame.showChosen();
  }

  /** @param {string[]} keys Of the address. */
  drop(keys) {
    this.go(Object.fromEntries(keys.map((key) => [key, ""])));
    if (keys.includes("zoom")) this.flame.showRoot();
    if (document.activeElement !== byId("timeline")) this.focusStacks();
  }

  /** @param {number} by 1 for the next match, or -1 for the one before. */
  step(by) {
    this.panel.step(by);
    this.search.showPlace(this.panel.place);
  }

  /** @param {string} tab */
  open(tab) {
    this.go({ tab: tab === "flame" ? "" : tab });
    this.focusStacks();
  }

  focusStacks() {
    this.panel.frame.focus(/** @type {FocusOptions} */ ({ focusVisible: false }));
  }

  /** @param {boolean} [isDark] The other theme, if it is left out. */
  setDark(isDark) {
    document.documentElement.classList.toggle("dark", isDark);
    this.timeline.draw();
    this.flame.draw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, target } = event;
    const { input } = this.search;
    const isTyping = target === input || target instanceof HTMLSelectElement;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    const isSet = (/** @type {string} */ name) => this.address.state[name];
    if (key === "Escape")
      this.drop(target === input ? ["search"] : (LAYERS.find((keys) => keys.some(isSet)) ?? []));
    else if (key === "Enter" && target === input) this.step(event.shiftKey ? -1 : 1);
    else if (key === "ArrowDown" && target === input) this.focusStacks();
    else if (hasModifier ? key === "f" && !event.altKey : key === "/" && !isTyping)
      this.search.focus();
    else if (hasModifier || isTyping || event.defaultPrevented) return;
    else if (this.tabs[Number(key) - 1]) this.open(this.tabs[Number(key) - 1]);
    else if (key === "n" || key === "N") this.step(key === "n" ? 1 : -1);
    else if (key === "e") this.filters.nextView();
    else if (key === "t") this.setDark();
    else if (key.startsWith("Arrow") || (key === "Enter" && target === this.panel.frame)) {
      this.focusStacks();
      this.panel.press(key);
    } else return;
    event.preventDefault();
  }
}

new Report().start();
