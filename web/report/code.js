// The tab of a function's source lines and instructions. src/export/html_annotations.c writes them.
import { byId, element, shareBar } from "./elements.js";
import { remembered } from "./remembered.js";
/** @import { Line, Profile } from "./data.js" */

/** In percent of the function. */
const HOT = 5;

/** @param {Line} line */
function codeRow([kind, depth, self, total, arrows, place, text]) {
  const words = { inlined: `${text} (inlined)`, gap: "…", source: text.trimStart() }[kind] ?? text;
  const code = element("td", "", element("span", "faint", place && `${place}  `), words);
  code.style.paddingLeft = `${kind === "instruction" || kind === "gap" ? 4 : 0.5 + 2 * depth}ch`;
  const row = element("tr", `of-${kind}`, shareBar("td", self, 100), shareBar("td", total, 100));
  row.append(element("td", "faint", arrows), code);
  row.classList.toggle("hot", kind === "instruction" && Math.max(self, total) >= HOT);
  return row;
}

export class Code {
  frame = byId("code");
  place = { index: -1, count: 0 };
  #fill = remembered(this.#refill.bind(this));

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
  }

  /** The function whose code is shown if none is chosen, or 0. */
  get hottest() {
    const all = Object.entries(this.profile.annotations);
    return Number(all.find(([, annotation]) => annotation.rank === 0)?.[0] ?? 0);
  }

  /** @param {number} chosen */
  show(chosen) {
    this.#fill(chosen || this.hottest);
  }

  /** @param {number} callable */
  #refill(callable) {
    const { annotations, functions, events, event } = this.profile;
    const { lines = [], notes = [], hottest = 0 } = annotations[callable] ?? {};
    const scope = `Shares are of the function, for ${events[event]?.name ?? "wall time"}. \
Filters, the range and the zoom do not change them.`;
    const lacking = "The report has the code of the hottest functions only, and not of this one.";
    byId("code-name").textContent = functions[callable].name;
    byId("code-notes").replaceChildren(
      ...[lines.length ? scope : lacking, ...notes].map((note) => element("p", "faint", note)),
    );
    byId("code-lines").replaceChildren(...lines.map(codeRow));
    this.#mark(byId("code-lines").children[hottest]);
  }

  /** @param {Element | undefined} row */
  #mark(row) {
    this.frame.querySelector("[aria-current]")?.removeAttribute("aria-current");
    row?.setAttribute("aria-current", "true");
    row?.scrollIntoView({ block: "center" });
  }

  /** @param {number} by 1 for the next hot instruction, or -1 for the one before. */
  step(by) {
    const rows = [...this.frame.querySelectorAll(".hot, [aria-current]")];
    const index = rows.findIndex((row) => row.hasAttribute("aria-current"));
    this.#mark(rows.at((index + by) % rows.length));
  }

  /** @param {string} key An arrow or Enter. */
  press(key) {
    this.frame.scrollBy(0, { ArrowDown: 40, ArrowUp: -40 }[key] ?? 0);
  }
}
