// A modal dialog. The browser traps the focus, closes it on Escape and gives the focus back.
import { h } from "../lib/dom.js";

/** @param {string} label @param {Child[]} content */
export function openDialog(label, ...content) {
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": label, onclose: () => dialog.remove() },
    content,
    h("button", { class: "plain close", type: "button", "aria-label": "Close", onclick: () => dialog.close() }, "×"),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
