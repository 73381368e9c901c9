// The controls that choose samples by event, process, thread and the state of their stack.
import { byId, element } from "./elements.js";
import { remembered } from "./remembered.js";
/** @import { Origin, Profile } from "./data.js" */
/** @import { Actions } from "./main.js" */

/** @typedef {{key: string, label: string, isTime: boolean, has: (origin: Origin) => boolean}} View */

/**
 * @param {Profile} profile
 * @returns {View[]}
 */
function viewsOf({ events, origins }) {
  const hasWallClock = events[0]?.isTime && events.some((event) => event.isWaiting);
  const views = events.map((event, index) => ({
    key: `${index}`,
    label: event.isWaiting ? "Waiting" : hasWallClock && !index ? "CPU" : event.name,
    isTime: event.isTime,
    has: (/** @type {Origin} */ origin) => origin.event === index,
  }));
  if (hasWallClock)
    views.push({
      key: "wall",
      label: "Wall clock",
      isTime: true,
      has: (origin) => !origin.event || origin.isWait,
    });
  const sampled = views.filter((view) => origins.some(view.has));
  return sampled.length
    ? sampled
    : [{ key: "", label: events[0]?.name ?? "No event", isTime: false, has: () => false }];
}

/**
 * @param {string} id
 * @param {string} all
 * @param {Map<string, string>} labels By value.
 * @param {string} chosen
 * @returns {string} `chosen`, or nothing if that is not an option.
 */
function fillMenu(id, all, labels, chosen) {
  const menu = /** @type {HTMLSelectElement} */ (byId(id));
  menu.replaceChildren(new Option(all, ""));
  for (const [value, label] of labels)
    menu.append(new Option(label, value, false, value === chosen));
  menu.classList.toggle("set", menu.value !== "");
  return menu.value;
}

export class Filters {
  show = remembered(this.#show.bind(this));

  /**
   * @param {Profile} profile
   * @param {Actions} actions
   */
  constructor(profile, actions) {
    this.origins = profile.origins;
    this.actions = actions;
    this.views = viewsOf(profile);
    const first = this.origins.find((origin) => origin.event === profile.event);
    this.view = this.usualView =
      this.views.find((view) => first && view.has(first)) ?? this.views[this.views.length - 1];
    this.buttons = this.views.map((view) => {
      const button = element("button", "", view.label);
      button.onclick = () => this.setView(view);
      return button;
    });
    byId("views").append(...this.buttons);
    for (const id of ["process", "thread", "stack"]) {
      const menu = /** @type {HTMLSelectElement} */ (byId(id));
      menu.onchange = () => actions.go({ ...(id === "process" && { thread: "" }), [id]: menu.value });
    }
  }

  /**
   * Sets the controls, and returns whether each origin passes them.
   * @param {string} [key] The view's.
   */
  #show(key, process = "", thread = "", stack = "") {
    const { origins, views } = this;
    this.view = views.find((view) => view.key === key) ?? this.usualView;
    this.buttons.forEach((button, index) => (button.ariaPressed = `${views[index] === this.view}`));

    /** @type {Map<string, string>} A process goes by the last name of its first thread. */
    const processes = new Map();
    for (const { pid, tid, comm } of origins) {
      if (pid === tid || !processes.has(`${pid}`)) processes.set(`${pid}`, `${comm} ${pid}`);
    }
    process = fillMenu("process", "All processes", processes, process);
    const members = origins.filter(({ pid }) => !process || process === `${pid}`);
    const threads = new Map(members.map(({ tid, comm }) => [`${tid}`, `${comm} ${tid}`]));
    thread = fillMenu("thread", "All threads", threads, thread);
    const states = new Map(origins.map((origin) => [origin.stack, `Stacks: ${origin.stack}`]));
    stack = fillMenu("stack", "All stacks", states, stack);
    byId("stack").hidden = states.size < 2;

    return origins.map(
      (origin) =>
        this.view.has(origin) &&
        (!process || process === `${origin.pid}`) &&
        (!thread || thread === `${origin.tid}`) &&
        (!stack || stack === origin.stack),
    );
  }

  /**
   * @param {View} view
   * @param {string} [gesture]
   */
  setView(view, gesture) {
    this.actions.go({ view: view === this.usualView ? "" : view.key }, gesture);
  }

  nextView() {
    this.setView(this.views[(this.views.indexOf(this.view) + 1) % this.views.length], "cycling");
  }
}
