// Formats numbers for display.

const THOUSANDS = new Intl.NumberFormat("en-US");

/** @param {number} number */
export function formatCount(number) {
  return THOUSANDS.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${formatCount(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Formats like ringtap_figure_duration().
 * @param {number} nanoseconds
 */
export function formatTime(nanoseconds) {
  let [value, unit] = [nanoseconds, 0];
  for (; value >= 999.5 && unit < 3; unit++) value /= 1000;
  const decimals = !unit || value >= 99.95 ? 0 : value < 9.995 ? 2 : 1;
  return `${value.toFixed(decimals)} ${["ns", "us", "ms", "s"][unit]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}
