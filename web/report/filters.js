// The controls that choose samples by event, process, thread and the state of their stack.
import { byId, element } from "./elements.js";
/** @import { Origin, Profile } from "./data.js" */

/** @typedef {{label: string, isTime: boolean, has: (origin: Origin) => boolean}} View */

/**
 * @param {Profile} profile
 * @returns {View[]}
 */
function viewsOf({ events, origins }) {
  const hasWallClock = events[0]?.isTime && events.some((event) => event.isWaiting);
  const views = events.map((event, index) => ({
    label: event.isWaiting ? "Waiting" : hasWallClock && !index ? "CPU" : event.name,
    isTime: event.isTime,
    has: (/** @type {Origin} */ origin) => origin.event === index,
  }));
  if (hasWallClock)
    views.push({
      label: "Wall clock",
      isTime: true,
      has: (origin) => !origin.event || origin.isWait,
    });
  const sampled = views.filter((view) => origins.some(view.has));
  return sampled.length
    ? sampled
    : [{ label: events[0]?.name ?? "No event", isTime: false, has: () => false }];
}

/**
 * Fills a menu, and keeps its selection if that is still an option.
 * @param {HTMLSelectElement} menu
 * @param {string} all
 * @param {Map<string, string>} labels By value.
 */
function fillMenu(menu, all, labels) {
  const chosen = menu.value;
  menu.replaceChildren(new Option(all, ""));
  for (const [value, label] of labels)
    menu.append(new Option(label, value, false, value === chosen));
}

export class Filters {
  process = /** @type {HTMLSelectElement} */ (byId("process"));
  thread = /** @type {HTMLSelectElement} */ (byId("thread"));
  stack = /** @type {HTMLSelectElement} */ (byId("stack"));

  /**
   * @param {Profile} profile
   * @param {() => void} changed
   */
  constructor(profile, changed) {
    this.origins = profile.origins;
    this.changed = changed;
    this.views = viewsOf(profile);
    const first = this.origins.find((origin) => origin.event === profile.event);
    this.view =
      this.views.find((view) => first && view.has(first)) ?? this.views[this.views.length - 1];
    this.buttons = this.views.map((view) => {
      const button = element("button", "", view.label);
      button.onclick = () => this.setView(view);
      return button;
    });
    byId("views").append(...this.buttons);
    this.markView();

    /** @type {Map<string, string>} A process goes by the last name of its first thread. */
    const processes = new Map();
    for (const { pid, tid, comm } of this.origins) {
      if (pid === tid || !processes.has(`${pid}`)) processes.set(`${pid}`, `${comm} ${pid}`);
    }
    fillMenu(this.process, "All processes", processes);
    fillMenu(
      this.stack,
      "All stacks",
      new Map(this.origins.map(({ stack }) => [stack, `Stacks: ${stack}`])),
    );
    this.fillThreads();
    this.stack.hidden = this.stack.length <= 2;
    this.thread.onchange = this.stack.onchange = changed;
    this.process.onchange = () => {
      this.fillThreads();
      changed();
    };
  }

  fillThreads() {
    const members = this.origins.filter(({ pid }) => ["", `${pid}`].includes(this.process.value));
    fillMenu(
      this.thread,
      "All threads",
      new Map(members.map(({ tid, comm }) => [`${tid}`, `${comm} ${tid}`])),
    );
  }

  markView() {
    this.buttons.forEach(
      (button, index) => (button.ariaPressed = `${this.views[index] === this.view}`),
    );
  }

  /** @param {View} view */
  setView(view) {
    this.view = view;
    this.markView();
    this.changed();
  }

  nextView() {
    this.setView(this.views[(this.views.indexOf(this.view) + 1) % this.views.length]);
  }

  /** Whether each origin passes the filters. */
  passes() {
    const [process, thread, stack] = [this.process.value, this.thread.value, this.stack.value];
    return this.origins.map(
      (origin) =>
        this.view.has(origin) &&
        (!process || process === `${origin.pid}`) &&
        (!thread || thread === `${origin.tid}`) &&
        (!stack || stack === origin.stack),
    );
  }
}
