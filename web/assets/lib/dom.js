// Builds nodes. Strings only ever become text or attribute values, never markup.

/**
 * `onclick` and the like add listeners, `--name` sets a custom property, and false or null leaves an attribute out.
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>} Attributes
 */

/** @param {Child} child @returns {(Node | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child == null || child === false) return [];
  return [typeof child === "number" ? String(child) : child];
}

/** Replaces the element's content. @param {Element} element @param {Child[]} children */
export function put(element, ...children) {
  element.replaceChildren();
  for (const node of flatten(children)) element.append(node);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  put(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} [attributes] @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** An element of index.html. @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Calls back with the element's width, once it has one and whenever that changes.
 * @param {Element} element @param {(width: number) => void} resize */
export function watchWidth(element, resize) {
  let known = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (!width || width === known) return;
    known = width;
    requestAnimationFrame(() => resize(width));
  }).observe(element);
}
