// Making and finding elements. Names only ever become text nodes.

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the flame graph has no #${id}`);
  return element;
}

/**
 * @param {Node} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function addSvg(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return parent.appendChild(element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Node} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
export function addHtml(parent, tag, properties) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/1999/xhtml", tag));
  return /** @type {HTMLElementTagNameMap[Tag]} */ (Object.assign(element, properties));
}
