// The style sheet's colours, for drawing on a canvas.
import { h } from "../lib/dom.js";

const SERIES_COLOURS = 8;

/** @type {Map<string, string>} */
const resolved = new Map();
document.addEventListener("theme", () => resolved.clear());

/** @param {string} name A custom property without its dashes. @param {number} [opacity] */
export function colour(name, opacity = 1) {
  if (!resolved.has(name)) {
    const probe = document.body.appendChild(h("i"));
    probe.style.color = `var(--${name})`;
    resolved.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return `rgb(from ${resolved.get(name)} r g b / ${opacity})`;
}

/** @param {number} index */
export const seriesColour = (index) => `series-${index % SERIES_COLOURS}`;
