// Asks before something is lost.
import { h } from "../lib/dom.js";
import { button } from "./controls.js";
import { openDialog } from "./dialog.js";

/** @param {string} question @param {string} action The button's text. @param {Child} detail @returns {Promise<boolean>} */
export function confirmed(question, action, detail) {
  return new Promise((resolve) => {
    const buttons = h(
      "div",
      { class: "tools" },
      button(action, () => dialog.close("yes"), { class: "primary" }),
      button("Cancel", () => dialog.close(), { autofocus: true }),
    );
    /** @type {HTMLDialogElement} */
    const dialog = openDialog(question, h("div", { class: "sign-in" }, h("h1", {}, question), detail, buttons));
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}
