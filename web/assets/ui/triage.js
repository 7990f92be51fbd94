// Ticking steps, and the bar that sets their state or bug link, or mutes their tests.
import { h } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { seriesName } from "../lib/series.js";
import { act } from "./actions.js";
import { button, checkbox } from "./controls.js";
import { askToMute } from "./mutes.js";
import { announce } from "./states.js";

const ACTIONS = [
  ["acknowledged", "Acknowledge"],
  ["ignored", "Ignore"],
  ["fixed", "Mark fixed"],
  ["new", "Reopen"],
];

export class Triage {
  /** @param {() => unknown} changed */
  constructor(changed) {
    this.changed = changed;
    /** @type {Set<number>} */
    this.ticked = new Set();
    /** Each box with the steps that it stands for. @type {[HTMLInputElement, number[]][]} */
    this.boxes = [];
    /** @type {Map<number, Api["Change"]>} */
    this.steps = new Map();
    this.label = h("strong", { "aria-live": "polite" });
    this.bug = h("input", { type: "url", placeholder: "https:// link to a bug", "aria-label": "Link to a bug" });
    this.element = h(
      "div",
      { class: "triage tools", role: "group", "aria-label": "Triage", hidden: true },
      this.label,
      ACTIONS.map(([state, text]) =>
        button(text, () => this.apply({ state, bug: this.bug.value.trim() || undefined }, `marked ${state}`)),
      ),
      button("Mute…", () =>
        askToMute(
          [...this.ticked].flatMap((id) => this.steps.get(id) ?? []),
          changed,
        ),
      ),
      this.bug,
      button("Set link", () =>
        this.apply({ bug: this.bug.value.trim() }, this.bug.value.trim() ? "linked" : "unlinked"),
      ),
    );
  }

  clear() {
    this.ticked.clear();
    this.steps.clear();
    this.boxes = [];
    this.update();
  }

  update() {
    this.element.hidden = this.ticked.size === 0;
    this.label.textContent = `${count(this.ticked.size)} selected`;
    for (const [box, ids] of this.boxes) {
      box.checked = ids.every((id) => this.ticked.has(id));
      box.indeterminate = !box.checked && ids.some((id) => this.ticked.has(id));
    }
  }

  /** @param {string} label @param {number[]} ids */
  box(label, ids) {
    const box = checkbox(
      label,
      ids.every((id) => this.ticked.has(id)),
      (on) => {
        for (const id of ids) this.ticked[on ? "add" : "delete"](id);
        this.update();
      },
    );
    this.boxes.push([box, ids]);
    return box;
  }

  /** @param {Api["Change"][]} steps @returns {import("./table.js").Column<Api["Change"]>} */
  column(steps) {
    for (const step of steps) this.steps.set(step.id, step);
    const head = this.box(
      "Select all of this revision",
      steps.map(({ id }) => id),
    );
    return {
      title: "Select",
      kind: "tick",
      head,
      cell: (step) => this.box(`Select ${step.test} on ${seriesName(step)}`, [step.id]),
    };
  }

  /** @param {{state?: string, bug?: string}} fields @param {string} outcome */
  async apply(fields, outcome) {
    const ids = [...this.ticked];
    if (!this.bug.reportValidity() || !(await act("POST", "/regressions/triage", { ids, ...fields }))) return;
    this.bug.value = "";
    await this.changed();
    announce(`${plural(ids.length, "step")} ${outcome}.`);
  }
}
