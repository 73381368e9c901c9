// What the user has chosen, kept after the "#" of the page's address. So a reload, Back and a link
// that was sent all show the same.

/** @typedef {Record<string, string | undefined>} State An empty value is left out. */

/** In milliseconds. Browsers refuse a page that writes its address much more often. */
const ADDRESS_DELAY = 120;

export class Address {
  /** @type {State} */
  state = {};
  #gesture = "";
  #timer = 0;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
    this.#read();
    history.scrollRestoration = "manual";
    addEventListener("popstate", () => {
      this.#read();
      changed();
    });
  }

  #read() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.#gesture = "";
    this.state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  }

  /** @param {"pushState" | "replaceState"} how */
  #write(how) {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const url = new URL(location.href);
    url.hash = `${new URLSearchParams(/** @type {Record<string, string>} */ (this.state))}`;
    history[how](null, "", url);
  }

  /**
   * @param {State} changes
   * @param {string} gesture Changes in a row with the same one, such as typing, are one step for Back.
   */
  go(changes, gesture = "") {
    if (Object.keys(changes).every((key) => (changes[key] || "") === (this.state[key] || ""))) return;
    const goesOn = gesture && gesture === this.#gesture;
    if (this.#timer && !goesOn) this.#write("replaceState");
    this.#gesture = gesture;
    this.state = Object.fromEntries(
      Object.entries({ ...this.state, ...changes }).filter(([, value]) => value),
    );
    this.changed();
    if (goesOn) this.#timer ||= setTimeout(() => this.#write("replaceState"), ADDRESS_DELAY);
    else this.#write("pushState");
  }
}

/**
 * A short word for a function, which is the same in every export.
 * @param {{name: string, binary: string}} callable
 */
export function keyOf({ name, binary }) {
  const text = `${name} ${binary}`;
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  return (hash >>> 0).toString(36);
}

/**
 * Writes a call path as "key.key*3.key", where a star gives the length of a recursion.
 * @param {string[]} keys
 */
export function packPath(keys) {
  const runs = [];
  for (let first = 0, end = 0; first < keys.length; first = end) {
    while (keys[end] === keys[first]) end++;
    runs.push(end - first > 1 ? `${keys[first]}*${end - first}` : keys[first]);
  }
  return runs.join(".");
}

/** @returns {string[]} */
export function unpackPath(text = "") {
  // No stack has more frames than five digits can count.
  return [...text.matchAll(/(\w+)(?:\*(\d{1,5}))?/g)].flatMap(([, key, count]) =>
    Array(Number(count ?? 1)).fill(key),
  );
}
