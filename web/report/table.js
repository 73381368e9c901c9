// The table of functions.
import { counted, formatCount } from "../common/figures.js";
import { stepped } from "../common/names.js";
import { isFunction } from "./data.js";
import { byId, element, shareBar, swatch } from "./elements.js";
import { remembered } from "./remembered.js";
/** @import { Callable } from "./data.js" */
/** @import { Actions } from "./main.js" */
/** @import { Cost, Sums } from "./sums.js" */

/** @typedef {{key: number, self: Cost, total: Cost, callable: Callable}} Row */

const ROWS_AT_ONCE = 200;

/** @type {Record<string, (a: Row, b: Row) => number>} Each ascending. */
const ORDERS = {
  self: (a, b) => a.self.weight - b.self.weight || a.total.weight - b.total.weight,
  total: (a, b) => a.total.weight - b.total.weight || a.self.weight - b.self.weight,
  name: (a, b) => a.callable.name.localeCompare(b.callable.name),
  binary: (a, b) => a.callable.binary.localeCompare(b.callable.binary) || ORDERS.self(b, a),
};

/**
 * @param {Sums} sums
 * @returns {Row[]} By falling self weight.
 */
export function functionRows(sums) {
  const { tree, functions } = sums.profile;
  return sums
    .by((node) => tree.callable[node])
    .map((row) => ({ ...row, callable: functions[row.key] }))
    .filter((row) => isFunction(row.callable))
    .sort((a, b) => ORDERS.self(b, a));
}

/**
 * @param {Sums} sums
 * @param {Row} row
 */
function tableLine(sums, { self, total, callable }) {
  const line = element("tr", "");
  for (const cost of [self, total]) {
    const amount = element("td", "figure faint", cost.samples ? sums.amount(cost) : "");
    const share = shareBar("td", cost.weight, sums.whole.weight);
    amount.title = share.title = sums.describe(cost);
    line.append(amount, share);
  }
  const name = element("td", "name", swatch(callable.colour), callable.name);
  name.title = `${callable.name} (${callable.kind})`;
  line.append(name, element("td", "faint", callable.binary));
  return line;
}

export class FunctionTable {
  /** @type {Row[]} */
  rows = [];
  /** The chosen function's row, or -1. */
  index = -1;
  /** A key of ORDERS, after a minus if it is descending. */
  sort = "-self";
  isSearching = false;
  frame = byId("table");
  #fill = remembered(this.#refill.bind(this));

  /** @param {Actions} actions */
  constructor(actions) {
    this.actions = actions;
    for (const order in ORDERS) {
      const [first, second] = ["self", "total"].includes(order) ? ["-", ""] : ["", "-"];
      byId(`by-${order}`).onclick = () =>
        actions.go({ sort: (this.sort === first + order ? second : first) + order });
    }
    byId("more").onclick = () => this.extend(byId("rows").children.length * 4);
  }

  /**
   * @param {Sums} sums
   * @param {boolean[] | null} matches
   * @param {string | undefined} sort
   * @param {number} chosen
   */
  show(sums, matches, sort = "", chosen) {
    const isSorting = sort !== "" && sort !== this.sort;
    this.sort = Object.hasOwn(ORDERS, sort.replace(/^-/, "")) ? sort : "-self";
    this.isSearching = matches !== null;
    this.#fill(sums, matches, this.sort);
    this.index = this.rows.findIndex((row) => row.key === chosen);
    this.extend(Math.max(ROWS_AT_ONCE, this.index + 1));
    byId("rows").querySelector("[aria-current]")?.removeAttribute("aria-current");
    const line = byId("rows").children[this.index];
    line?.setAttribute("aria-current", "true");
    if (!isSorting) line?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Sums} sums
   * @param {boolean[] | null} matches
   * @param {string} sort
   */
  #refill(sums, matches, sort) {
    const [sign, order] = sort.startsWith("-") ? [-1, sort.slice(1)] : [1, sort];
    this.sums = sums;
    this.rows = functionRows(sums).filter((row) => !matches || matches[row.key]);
    this.rows.sort((a, b) => sign * ORDERS[order](a, b));
    for (const each in ORDERS) byId(`by-${each}`).ariaSort = null;
    byId(`by-${order}`).ariaSort = sign < 0 ? "descending" : "ascending";
    byId("rows").replaceChildren();
    this.frame.scrollTop = 0;
  }

  /** @param {number} count How many rows are to be in the page. */
  extend(count) {
    const body = byId("rows");
    for (const row of this.rows.slice(body.children.length, count)) {
      const line = body.appendChild(tableLine(/** @type {Sums} */ (this.sums), row));
      line.onclick = () => this.actions.choose(row.key);
      line.ondblclick = () => this.actions.showInGraph();
    }
    byId("more").hidden = body.children.length === this.rows.length;
    byId("more").textContent =
      `${formatCount(body.children.length)} of ${counted(this.rows.length, "function")}: show more`;
  }

  /** The chosen row's place among the matches. */
  get place() {
    return { index: this.index, count: this.isSearching ? this.rows.length : 0 };
  }

  /** @param {number} by */
  step(by) {
    const { index, count } = this.place;
    if (count) this.actions.choose(this.rows[stepped(index, by, count)].key, "stepping");
  }

  /** @param {string} key An arrow or Enter. */
  press(key) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[key];
    const row = by && this.rows[this.index + by];
    if (row) this.actions.choose(row.key, "moving");
    if (key === "Enter" && this.index >= 0) this.actions.showInGraph();
  }
}
