// The summary of the recording. It includes losses, since a report is read without its recording.
import { counted, formatCount, formatTime } from "../common/figures.js";
import { byId, element, swatch } from "./elements.js";
import { WAITING_COLOUR } from "./paint.js";
/** @import { Profile } from "./data.js" */

/** @param {Profile} profile */
function factsOf({ samples, origins, events, noneLost, duration, date, kernel, cpu }) {
  /** @type {Record<string, number>} */
  const stacks = { whole: 0, joined: 0, cut: 0, unchecked: 0, none: 0 };
  for (let i = 0; i < samples.count; i++) stacks[origins[samples.origin[i]].stack]++;
  const states = Object.keys(stacks).filter((state) => stacks[state] && state !== "none");
  const recorded = events.reduce((sum, event) => sum + event.samples, 0);
  const filtered = samples.count < recorded ? `, chosen from ${formatCount(recorded)},` : "";
  return [
    date,
    `${counted(samples.count, "sample")}${filtered} over ${formatTime(duration - 1)}`,
    states.length &&
      `stacks: ${states.map((state) => `${formatCount(stacks[state])} ${state}`).join(", ")}`,
    noneLost && "none lost",
    kernel && `Linux ${kernel}`,
    cpu,
  ].filter(Boolean);
}

/** @param {Profile} profile */
export function showHeading(profile) {
  document.title = `${profile.title} · ringtap`;
  byId("title").textContent = byId("title").title = profile.title;
  byId("facts").textContent = factsOf(profile).join(" · ");
  byId("troubles").append(...profile.warnings.map((warning) => element("li", "", warning)));

  const kinds = Object.entries(profile.kinds).filter(([kind]) =>
    profile.functions.some((it) => it.kind === kind),
  );
  if (profile.origins.some((origin) => origin.isWait)) kinds.push(["waiting", WAITING_COLOUR]);
  byId("legend").append(
    ...kinds.map(([kind, colour]) => element("span", "", swatch(colour), kind)),
  );
  if (profile.origins.some((origin) => origin.stack === "joined")) {
    byId("legend").append(element("span", "", element("span", "swatch joined"), "joined stack"));
  }
}
