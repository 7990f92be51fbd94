// The command that finds the commit behind a regression.
import { h } from "../lib/dom.js";
import { seriesName } from "../lib/series.js";
import { dropdown } from "./controls.js";

/** A drift has no single cause, `bisect` skips commits that fail, and a range of one commit needs no search.
 * @param {Api["Change"]} step */
const needsBisecting = ({ kind, verdict, state, commit, commits, previous_order, order }) =>
  (kind === "step" || kind === "suite") &&
  verdict === "regressed" &&
  state !== "fixed" &&
  !commit &&
  (commits?.count ?? Infinity) > 1 &&
  previous_order &&
  order;

/** @param {number | string} id */
const command = (id) => `perfledger bisect --regression ${id} --server ${location.origin}`;

/** For the first of the steps, with a choice of the others. @param {Api["Change"][]} steps */
export function bisectCommand(steps) {
  const open = steps.filter(needsBisecting);
  if (open.length === 0) return null;
  const code = h("code", {}, command(open[0].id));
  const choices = open.map(
    (step) => /** @type {[string, string]} */ ([`${step.id}`, `${step.test} on ${seriesName(step)}, ${step.metric}`]),
  );
  return h(
    "div",
    { class: "bisect" },
    h("span", { class: "faint" }, "To find the commit, run this in a checkout on such a machine:"),
    code,
    open.length > 1 &&
      dropdown("Regression to bisect", choices, choices[0][0], (id) => (code.textContent = command(id))),
  );
}
