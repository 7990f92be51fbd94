// Inputs, each with a label that a screen reader can say.
import { h } from "../lib/dom.js";

/** @typedef {string | [value: string, text: string]} Choice */

/** @param {Choice} choice */
const pairOf = (choice) => (typeof choice === "string" ? [choice, choice] : choice);

/** @param {string} label @param {Choice[]} choices @param {string} current @param {(value: string) => void} choose */
export function dropdown(label, choices, current, choose) {
  const options = choices.map(pairOf).map(([value, text]) => h("option", { value, selected: value === current }, text));
  /** @type {HTMLSelectElement} */
  const select = h(
    "select",
    { "aria-label": label, autocomplete: "off", onchange: () => choose(select.value) },
    options,
  );
  return select;
}

/** A few choices side by side.
 * @param {string} label @param {Choice[]} choices @param {string} current @param {(value: string) => void} choose */
export function segments(label, choices, current, choose) {
  const options = choices.map(pairOf).map(([value, text]) => {
    const radio = h("input", {
      type: "radio",
      name: label,
      value,
      checked: value === current,
      autocomplete: "off",
      onchange: () => choose(value),
    });
    return h("label", {}, radio, h("span", {}, text));
  });
  return h("div", { class: "segments", role: "radiogroup", "aria-label": label }, options);
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} toggle */
export function checkbox(label, checked, toggle) {
  /** @type {HTMLInputElement} */
  const box = h("input", { type: "checkbox", "aria-label": label, checked, onchange: () => toggle(box.checked) });
  return box;
}

/** @param {Child} text @param {() => unknown} onclick @param {import("../lib/dom.js").Attributes} [attributes] */
export const button = (text, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, text);

/** A link that looks like a button. @param {string} text @param {string} href */
export const linkButton = (text, href) => h("a", { class: "button", href }, text);

/** Links to the earlier and the later one of something.
 * @param {string} noun @param {string | null} earlier @param {string | null} later */
export function stepper(noun, earlier, later) {
  /** @param {string} rel @param {string} label @param {string | null} href @param {string} arrow */
  const step = (rel, label, href, arrow) =>
    h(
      "a",
      { class: "button", role: "link", rel, href, title: label, "aria-label": label, "aria-disabled": !href && "true" },
      arrow,
    );
  return h(
    "span",
    { class: "stepper" },
    step("prev", `Earlier ${noun}`, earlier, "←"),
    step("next", `Later ${noun}`, later, "→"),
  );
}
