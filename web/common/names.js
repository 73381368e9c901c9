// Searching for names, and fitting them into frames.

/** Names such as "[cut]" and "operator*", which nobody means as expressions. */
const PLAIN_NAME = /^\[[^\]]*\]$|^[\w:]*operator[^\w.]+$/;
/** A name's first namespace, package or class. A label such as "libc.so.6+0x10" has none. */
const FIRST_SCOPE = /^(?:\(anonymous namespace\)|\(\*\w+\)|[\w$./-]+?)(?:::|\.)(?=[A-Za-z_~(])(?!.*\+0x)/;
const INNERMOST_ARGUMENTS = /(?<=\w)<[^<>]*>/g;
/** A shorter piece of a name says nothing. */
const LEAST_COLUMNS = 5;

/**
 * A query is plain text first. Only one that no name holds is tried as a regular expression.
 * @param {string[]} names
 * @param {string} query
 * @returns {{matches: boolean[], isPattern?: boolean, error?: string}} `matches` is by name.
 */
export function searchNames(names, query) {
  const text = query.toLowerCase();
  const matches = names.map((name) => name.toLowerCase().includes(text));
  if (matches.includes(true) || PLAIN_NAME.test(query)) return { matches };
  try {
    const pattern = new RegExp(query, "i");
    return { matches: names.map((name) => name !== "" && pattern.test(name)), isPattern: true };
  } catch (error) {
    const cause = `${error}`.split(": ").at(-1)?.toLowerCase();
    return { matches, error: `No such text, and a broken expression: ${cause}` };
  }
}

/**
 * The index of the next match, or of the one before. The first follows the last.
 * @param {number} index -1 before the first step.
 * @param {number} by 1 or -1.
 * @param {number} count
 */
export function stepped(index, by, count) {
  return index < 0 && by < 0 ? count - 1 : (index + by + count) % count;
}

/**
 * @param {{index: number, count: number, hasMore?: boolean}} place Among the matches; `index` is
 *   -1 before the first step.
 */
export function formatPlace({ index, count, hasMore }) {
  const all = `${count}${hasMore ? "+" : ""}`;
  return index < 0 ? `${all} ${count === 1 ? "place" : "places"}` : `${index + 1} of ${all}`;
}

/**
 * As much of a text as fits. Characters from U+0800 on are mostly wide.
 * @param {string} text
 * @param {number} columns
 */
export function shortened(text, columns) {
  let [used, kept] = [0, ""];
  for (const character of text) {
    used += character < "\u0800" ? 1 : 2;
    if (used > columns) return `${kept}…`;
    if (used < columns) kept += character;
  }
  return text;
}

/**
 * A frame's label. A name that is too long loses its template arguments, then its scopes, and only
 * then its end.
 * @param {string} name
 * @param {number} columns
 */
export function fitted(name, columns) {
  if (columns < LEAST_COLUMNS && name.length > columns) return "";
  for (const part of [INNERMOST_ARGUMENTS, FIRST_SCOPE]) {
    while (name.length > columns && name.search(part) >= 0) name = name.replace(part, "");
  }
  return shortened(name, columns);
}
