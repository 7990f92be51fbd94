// Ticking steps, and the bar that sets their state or bug link, or mutes their tests.
import { h } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { seriesName } from "../lib/series.js";
import { act } from "./actions.js";
import { button, checkbox } from "./controls.js";
import { confirmed } from "./confirm.js";
import { askToMute } from "./mutes.js";
import { announce } from "./states.js";
import { triageOutcome } from "./triage-outcome.js";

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
    /** Whether the box holds what the user typed, and not the present link. */
    this.isEdited = false;
    const oninput = () => {
      this.isEdited = true;
      this.update();
    };
    /** @type {HTMLInputElement} */
    this.bug = h("input", { type: "url", "aria-label": "Link to a bug", oninput });
    this.setLink = button("Set link", () => this.apply({ bug: this.bug.value.trim() }));
    this.removeLink = button("", () => this.apply({ bug: "" }));
    this.element = h(
      "div",
      { class: "triage tools", role: "group", "aria-label": "Triage", hidden: true },
      this.label,
      ACTIONS.map(([state, text]) =>
        button(text, () => this.apply({ state, bug: (this.isEdited && this.bug.value.trim()) || undefined })),
      ),
      button("Mute…", () => askToMute(this.selection(), changed)),
      this.bug,
      this.setLink,
      this.removeLink,
    );
  }

  selection() {
    return [...this.ticked].flatMap((id) => this.steps.get(id) ?? []);
  }

  /** The distinct links of the ticked steps. */
  links() {
    return [...new Set(this.selection().flatMap(({ bug }) => bug ?? []))];
  }

  showLinks() {
    const links = this.links();
    if (this.ticked.size === 0) this.isEdited = false;
    if (!this.isEdited) this.bug.value = links.length === 1 ? links[0] : "";
    this.bug.placeholder = links.length > 1 ? `${count(links.length)} different links` : "https:// link to a bug";
    this.setLink.disabled = !this.bug.value.trim();
    this.removeLink.hidden = links.length === 0;
    this.removeLink.textContent = links.length > 1 ? `Remove ${count(links.length)} links` : "Remove link";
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
    this.showLinks();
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

  /** "Set link" on a single link is the request to replace it. Anything else asks first.
   * @param {{state?: string, bug?: string}} fields */
  async mayReplaceLinks({ state, bug }) {
    const links = this.links();
    const lost = bug ? links.filter((link) => link !== bug) : [];
    if (lost.length === 0 || (!state && links.length === 1)) return true;
    const list = h(
      "ul",
      {},
      lost.map((link) => h("li", {}, link)),
    );
    return confirmed(`Replace ${plural(lost.length, "link")}?`, "Replace", list);
  }

  /** An empty `bug` removes the link. @param {{state?: string, bug?: string}} fields */
  async apply(fields) {
    if ((fields.bug && !this.bug.reportValidity()) || !(await this.mayReplaceLinks(fields))) return;
    const steps = this.selection().filter((step) => fields.bug !== "" || step.bug);
    /** @type {Api["Triaged"] | null} */
    const reply = await act("POST", "/regressions/triage", { ids: steps.map(({ id }) => id), ...fields });
    if (!reply) return;
    await this.changed();
    announce(triageOutcome(fields, reply.entries, steps.every(({ kind }) => kind === "step") ? "step" : "change"));
  }
}
