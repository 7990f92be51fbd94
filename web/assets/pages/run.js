// A run compared with another: the findings first, then every test.
import { getOfRun } from "../lib/api.js";
import { h, put } from "../lib/dom.js";
import { count, fieldText, moment, runName } from "../lib/format.js";
import { machineLink, param, params, runLink } from "../lib/url.js";
import { stepper } from "../ui/controls.js";
import { card, fieldList, heading } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { runPicker, runsOf } from "../ui/run-picker.js";
import { fill } from "../ui/states.js";
import { findingsCard, functionsCard } from "./run/findings.js";
import { headline } from "./run/headline.js";
import { testsCard } from "./run/tests.js";

/** @param {Api["RunSummary"]} run */
function aboutCard(run) {
  /** @type {[string, Child][]} */
  const fields = Object.entries({ ...run.machine_fields, ...run.fields }).map(([name, value]) => [
    name,
    fieldText(value),
  ]);
  return card(
    { title: "About this run" },
    fieldList([
      ["Run", run.id],
      ["Suite", run.suite],
      ["Revision", run.order],
      ["Time", moment(run.start_time)],
      ["Profiles", count(run.profiles)],
      ...fields,
    ]),
  );
}

/** The parts that need the machine's list of runs, which the findings do not wait for.
 * @param {Api["Comparison"]} comparison @param {HTMLElement} tools @param {HTMLElement} label */
async function loadNavigation({ after, before }, tools, label) {
  const ownRuns = runsOf(after);
  /** @type {[Api["RunSummary"], Api["Run"][], Child]} */
  const [run, runs, picker] = await Promise.all([
    getOfRun(after.id, "summary"),
    ownRuns,
    runPicker(after, before, ownRuns),
  ]);
  const at = runs.findIndex(({ id }) => id === after.id);
  /** @param {number} step */
  const neighbour = (step) =>
    at >= 0 && runs[at + step] ? runLink(runs[at + step].id, params("baseline", "metric")) : null;
  put(tools, picker, stepper("run", neighbour(1), neighbour(-1)));
  put(label, generatedBadge(run.machine_fields));
  return aboutCard(run);
}

/** @param {string} id */
export async function render(id) {
  /** @param {string} metric @returns {Promise<Api["Comparison"]>} */
  const load = (metric) =>
    getOfRun(id, "comparison", { ...params("before", "baseline"), detail: "lean", spark: metric });
  const comparison = await load(param("metric"));
  const { after, before } = comparison;
  const [tools, label, about] = [h("div", { class: "tools" }), h("span"), h("div")];
  fill(about, () => loadNavigation(comparison, tools, label));
  return [
    heading(runName(after), {
      title: [runName(after), label],
      breadcrumbs: [
        ["Runs", "/runs"],
        [after.machine, machineLink(after)],
      ],
      detail: before
        ? ["Compared with ", h("a", { href: runLink(before.id) }, runName(before))]
        : "This machine has no earlier run to compare with.",
      tools,
    }),
    headline(comparison),
    before && findingsCard(comparison),
    functionsCard(comparison),
    testsCard(comparison, load),
    about,
  ];
}
