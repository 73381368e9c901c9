// The report: holds the user's selections, and updates every panel when they change.
import { isFunction, readProfile } from "./data.js";
import { showDetails } from "./details.js";
import { byId, hideTip } from "./elements.js";
import { formatShare, formatTime } from "./figures.js";
import { Filters } from "./filters.js";
import { Flame } from "./flame.js";
import { showHeading } from "./heading.js";
import { Sums } from "./sums.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";

const TABS = ["flame", "inverted", "table"];

/**
 * A name matches if it contains the text, or matches it as a regular expression.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function matcher(text) {
  const holds = (/** @type {string} */ name) => name.toLowerCase().includes(text.toLowerCase());
  try {
    const pattern = new RegExp(text, "i");
    return (name) => holds(name) || pattern.test(name);
  } catch {
    return holds;
  }
}

class Report {
  profile = readProfile();
  search = /** @type {HTMLInputElement} */ (byId("search"));
  tab = "flame";
  chosen = 0;

  constructor() {
    showHeading(this.profile);
    this.filters = new Filters(this.profile, () => this.filter());
    this.timeline = new Timeline(this.profile, () => this.recount());
    this.sums = this.count();
    this.flame = new Flame(this.sums, (callable) => this.choose(callable));
    this.table = new FunctionTable(this.sums, (callable) => this.choose(callable));

    for (const tab of TABS) byId(`show-${tab}`).onclick = () => this.open(tab);
    byId("range").onclick = () => this.timeline.select();
    byId("theme").onclick = () => this.setDark();
    this.search.oninput = () => this.showStacks();
    document.onkeydown = (event) => this.press(event);
    const dark = matchMedia("(prefers-color-scheme: dark)");
    dark.onchange = () => this.setDark(dark.matches);
    this.setDark(dark.matches);

    this.timeline.show(this.filters.passes(), this.filters.view.isTime);
    this.showSums();
  }

  /** @returns {Sums} */
  count() {
    return new Sums(
      this.profile,
      this.filters.passes(),
      this.timeline.span,
      this.filters.view.isTime,
    );
  }

  filter() {
    this.timeline.show(this.filters.passes(), this.filters.view.isTime);
    this.recount();
  }

  recount() {
    this.sums = this.count();
    this.showSums();
  }

  showSums() {
    const { from, to } = this.timeline.span;
    byId("range").hidden = this.timeline.isWhole;
    byId("range").textContent = `${formatTime(to - from)} from ${formatTime(from)} ✕`;
    byId("total").textContent = this.sums.describe(this.sums.whole);
    this.showStacks();
    this.choose(this.chosen);
  }

  showStacks() {
    const matches = this.find();
    hideTip();
    for (const tab of TABS) byId(`show-${tab}`).ariaPressed = `${tab === this.tab}`;
    byId("flame").hidden = this.tab === "table";
    byId("table").hidden = this.tab !== "table";
    this.flame.matches = matches;
    this.flame.show(
      this.sums,
      this.tab === "table" ? this.flame.root.isInverted : this.tab === "inverted",
    );
    if (this.tab === "table") this.table.show(this.sums, matches);
  }

  /** Shows the cost of the search's matches, and returns whether each function matches. */
  find() {
    byId("matched").textContent = "";
    if (!this.search.value) return null;
    const { sums } = this;
    const fits = matcher(this.search.value);
    const matches = this.profile.functions.map(
      (callable) => isFunction(callable) && fits(callable.name),
    );
    const [found] = sums.by((node) => (matches[this.profile.tree.callable[node]] ? 0 : -1));
    byId("matched").textContent = found
      ? `${formatShare(found.total.weight, sums.whole.weight)} · ${sums.describe(found.total)}`
      : "No match";
    return matches;
  }

  /** @param {number} callable */
  choose(callable) {
    this.chosen = callable;
    showDetails(this.sums, callable, (next) => this.choose(next));
  }

  /** @param {string} tab */
  open(tab) {
    this.tab = tab;
    this.showStacks();
    this.focusStacks();
  }

  focusStacks() {
    (this.tab === "table" ? byId("rows").querySelector("tr") : byId("flame"))?.focus();
  }

  /** @param {boolean} [isDark] The other theme, if it is left out. */
  setDark(isDark) {
    document.documentElement.classList.toggle("dark", isDark);
    this.timeline.draw();
    this.flame.draw();
  }

  /** Undoes one choice: the search, then the zoom and the function, then the range. */
  back() {
    hideTip();
    if (this.search.value || document.activeElement === this.search) {
      this.search.value = "";
      this.showStacks();
      this.focusStacks();
    } else if (this.chosen || this.flame.zoomed !== this.flame.root) {
      this.flame.cursor = null;
      this.flame.zoom(this.flame.root);
      this.choose(0);
    } else {
      this.timeline.select();
    }
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const isTyping = event.target === this.search || event.target instanceof HTMLSelectElement;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (event.key === "Escape") this.back();
    else if (event.key === "Enter" && event.target === this.search) this.focusStacks();
    else if (hasModifier ? event.key === "f" && !event.altKey : event.key === "/" && !isTyping)
      this.search.focus();
    else if (hasModifier || isTyping) return;
    else if (TABS[Number(event.key) - 1]) this.open(TABS[Number(event.key) - 1]);
    else if (event.key === "e") this.filters.nextView();
    else if (event.key === "t") this.setDark();
    else return;
    event.preventDefault();
  }
}

new Report();
byId("flame").focus(/** @type {FocusOptions} */ ({ focusVisible: false }));
