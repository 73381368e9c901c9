// The panel beside the graph: one function's costs, callers, callees and source lines.
import { formatCount, formatShare } from "../common/figures.js";
import { byId, element, shareBar, swatch } from "./elements.js";
import { noCost } from "./sums.js";
import { functionRows } from "./table.js";
/** @import { Actions } from "./main.js" */
/** @import { Cost, Sums } from "./sums.js" */

const MOST_CALLS = 8;
const MOST_HOTTEST = 16;
const CONTEXT_LINES = 3;

/**
 * @param {Sums} sums
 * @param {string} id
 * @param {{key: number, total: Cost}[]} calls
 * @param {(callable: number) => void} choose
 */
function callList(sums, id, calls, choose, limit = MOST_CALLS) {
  const list = element("div", "", ...(calls.length ? [] : [element("p", "faint", "None")]));
  list.id = id;
  for (const { key, total } of calls
    .sort((a, b) => b.total.weight - a.total.weight)
    .slice(0, limit)) {
    const { name, colour } = sums.profile.functions[key];
    const share = shareBar("span", total.weight, sums.whole.weight);
    const call = element("button", "call", share, swatch(colour), element("span", "name", name));
    call.title = `${name}\n${sums.describe(total)}`;
    call.onclick = () => choose(key);
    list.append(call);
  }
  if (calls.length > limit) {
    const more = element("button", "call faint", `${formatCount(calls.length - limit)} more…`);
    more.onclick = () => list.replaceWith(callList(sums, id, calls, choose, limit * 8));
    list.append(more);
  }
  return list;
}

/**
 * @param {Sums} sums
 * @param {number} file
 * @param {Map<number, Cost>} costs By line.
 */
function excerpt(sums, file, costs) {
  const { path, isChanged, lines } = sums.profile.files[file];
  const shown = new Set(costs.keys());
  for (const line of costs.keys()) {
    for (let near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++) {
      if (near in lines) shown.add(near);
    }
  }
  const table = element("table", "");
  for (const line of [...shown].sort((a, b) => a - b)) {
    const cost = costs.get(line) ?? noCost();
    const row = element(
      "tr",
      shown.has(line - 1) ? "" : "after-gap",
      shareBar("td", cost.weight, sums.whole.weight),
    );
    row.append(
      element("td", "figure faint", String(line)),
      element("td", cost.samples ? "" : "faint", lines[line] ?? ""),
    );
    row.title = sums.describe(cost);
    table.append(row);
  }
  const note = [...costs.keys()].some((line) => line in lines)
    ? ""
    : ` (its text ${isChanged ? "has changed since the recording" : "is not in this report"})`;
  return element("div", "", element("p", "faint", path + note), element("div", "source", table));
}

/**
 * A line's cost includes what it calls.
 * @param {Sums} sums
 * @param {number} chosen
 */
function sourceLines(sums, chosen) {
  const { tree, sites } = sums.profile;
  /** @type {Map<number, Map<number, Cost>>} */
  const files = new Map();
  for (const { key, total } of sums.by((node) =>
    tree.callable[node] === chosen ? tree.site[node] : -1,
  )) {
    const [, file, line] = sites[key];
    if (line) files.set(file, (files.get(file) ?? new Map()).set(line, total));
  }
  const excerpts = [...files].map(([file, costs]) => excerpt(sums, file, costs));
  return files.size ? [element("h3", "", "Source"), ...excerpts] : [];
}

/**
 * @param {Sums} sums
 * @param {string} label
 * @param {Cost} cost
 */
function costTile(sums, label, cost) {
  const share = element("strong", "", formatShare(cost.weight, sums.whole.weight));
  return element(
    "div",
    "",
    element("span", "faint", label),
    share,
    sums.describe(cost).replace(" · ", "\n"),
  );
}

/**
 * @param {string} id
 * @param {string} label
 * @param {() => void} act
 */
function link(id, label, act) {
  return Object.assign(element("button", "link", label), { id, onclick: act });
}

/**
 * @param {Sums} sums
 * @param {number} chosen
 */
function costsOf(sums, chosen) {
  const [own] = sums.by((node) => (sums.profile.tree.callable[node] === chosen ? 0 : -1));
  return own ?? { self: noCost(), total: noCost() };
}

/**
 * Says that the figures are those of the zoom, and what lies outside it.
 * @param {Sums} all
 * @param {Sums} sums
 * @param {number} chosen
 * @param {Actions} actions
 */
function zoomNote(all, sums, chosen, actions) {
  if (sums === all) return [];
  const share = (/** @type {Cost} */ cost) => formatShare(cost.weight, all.whole.weight);
  const label = chosen ? `Without the zoom: ${share(costsOf(all, chosen).total)} total` : "Reset";
  const note = element("p", "", `Only the zoom, which is ${share(sums.total)} of all. `);
  note.id = "scope";
  note.append(link("widen", label, () => actions.unzoom()));
  return [note];
}

/**
 * @param {Sums} sums
 * @param {(callable: number) => void} choose
 */
function hottestPart(sums, choose) {
  const hottest = functionRows(sums).flatMap(({ key, self }) =>
    self.samples ? [{ key, total: self }] : [],
  );
  return [element("h3", "", "Self"), callList(sums, "hottest", hottest, choose, MOST_HOTTEST)];
}

/**
 * @param {Sums} sums
 * @param {number} chosen
 * @param {(callable: number) => void} choose
 */
function functionPart(sums, chosen, choose) {
  const { callable, parent } = sums.profile.tree;
  const own = costsOf(sums, chosen);
  const callers = sums.by((node) =>
    callable[node] === chosen && parent[node] ? callable[parent[node]] : -1,
  );
  const callees = sums.by((node) => (callable[parent[node]] === chosen ? callable[node] : -1));
  return [
    element("div", "costs", costTile(sums, "Self", own.self), costTile(sums, "Total", own.total)),
    element(
      "div",
      "calls",
      element("div", "", element("h3", "", "Callers"), callList(sums, "callers", callers, choose)),
      element("div", "", element("h3", "", "Callees"), callList(sums, "callees", callees, choose)),
    ),
    ...sourceLines(sums, chosen),
  ];
}

/**
 * @param {Sums} all
 * @param {Sums} sums Of the zoom.
 * @param {number} chosen A function, or 0 for the hottest ones.
 * @param {Actions} actions
 */
export function showDetails(all, sums, chosen, actions) {
  const panel = byId("details");
  const hadFocus = panel.contains(document.activeElement);
  const choose = (/** @type {number} */ callable) => actions.choose(callable);
  const { name, binary, kind, colour } = sums.profile.functions[chosen];
  const heading = chosen
    ? [
        element(
          "nav",
          "",
          link("to-hottest", "‹ Hottest functions", () => choose(0)),
          link("to-graph", "Show in the flame graph", () => actions.showInGraph()),
          ...(chosen in sums.profile.annotations
            ? [link("to-code", "Show its code", () => actions.open("code"))]
            : []),
        ),
        element("h2", "", name),
        element("p", "faint", swatch(colour), [binary, kind].filter(Boolean).join(" · ")),
      ]
    : [
        element("h2", "", "Hottest functions"),
        element("p", "faint", "Choose one for its callers and callees."),
      ];
  panel.replaceChildren(
    ...heading,
    ...zoomNote(all, sums, chosen, actions),
    ...(chosen ? functionPart(sums, chosen, choose) : hottestPart(sums, choose)),
  );
  if (hadFocus) panel.querySelector("button")?.focus({ preventScroll: true });
}
