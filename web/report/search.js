// The search box, and what it says about its matches.
import { formatShare } from "../common/figures.js";
import { formatPlace, searchNames } from "../common/names.js";
import { byId } from "./elements.js";
import { remembered } from "./remembered.js";
import { noCost } from "./sums.js";
/** @import { Profile } from "./data.js" */
/** @import { Actions } from "./main.js" */
/** @import { Sums } from "./sums.js" */

/**
 * The cost of the stacks that hold a match, each counted once.
 * @param {Sums} sums
 * @param {boolean[]} matches By function.
 */
function costOfMatches(sums, matches) {
  const [found] = sums.by((node) => (matches[sums.profile.tree.callable[node]] ? 0 : -1));
  return found?.total ?? noCost();
}

export class Search {
  input = /** @type {HTMLInputElement} */ (byId("search"));
  #find = remembered(searchNames);
  #cost = remembered(costOfMatches);
  #costInZoom = remembered(costOfMatches);

  /**
   * @param {Profile} profile
   * @param {Actions} actions
   * @param {(by: number) => void} step
   */
  constructor(profile, actions, step) {
    // The root's label is not a name.
    this.names = profile.functions.map(({ name }, index) => (index ? name : ""));
    this.input.oninput = () => actions.go({ search: this.input.value }, "typing");
    byId("previous").onclick = () => step(-1);
    byId("next").onclick = () => step(1);
  }

  focus() {
    this.input.focus();
    this.input.select();
  }

  /**
   * @param {string} query
   * @param {Sums} all
   * @param {Sums} zoomed
   * @returns {boolean[] | null} Whether each function matches, during a search.
   */
  show(query, all, zoomed) {
    if (this.input.value !== query) this.input.value = query;
    byId("found").hidden = !query;
    this.input.ariaInvalid = null;
    if (!query) return null;

    const { matches, isPattern, error } = this.#find(this.names, query);
    const cost = this.#cost(all, matches);
    const parts = [formatShare(cost.weight, all.whole.weight), all.describe(cost)];
    if (zoomed !== all) {
      const { weight } = this.#costInZoom(zoomed, matches);
      parts.push(`${formatShare(weight, all.whole.weight)} within the zoom`);
    }
    if (isPattern) parts.push("as an expression");
    byId("matched").textContent = error ?? (cost.samples ? parts.join(" · ") : "No match");
    if (error) this.input.ariaInvalid = "true";
    return error ? null : matches;
  }

  /** @param {Parameters<typeof formatPlace>[0]} place */
  showPlace(place) {
    byId("steps").hidden = !place.count;
    byId("place").textContent = formatPlace(place);
  }
}
