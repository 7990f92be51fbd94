// A run compared with another: the findings first, then every test.
import { getOfRun } from "../lib/api.js";
import { h, put } from "../lib/dom.js";
import { change, count, fieldText, moment, plural, runName } from "../lib/format.js";
import { machineLink, param, params, runLink } from "../lib/url.js";
import { stepper } from "../ui/controls.js";
import { card, fieldList, figures, heading, notice } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { runPicker, runsOf } from "../ui/run-picker.js";
import { fill } from "../ui/states.js";
import { findingsCard, functionsCard } from "./run/findings.js";
import { testsCard } from "./run/tests.js";

/** @param {Api["Comparison"]} comparison */
function summary({ summary, metrics, before }) {
  const extra = [
    summary.added && `${count(summary.added)} added`,
    summary.removed && `${count(summary.removed)} removed`,
  ];
  const means = metrics.filter((metric) => metric.geomean != null).slice(0, 3);
  return figures([
    {
      label: "Regressed",
      value: count(summary.regressed),
      tone: summary.regressed > 0 && "regressed",
      detail: summary.new_failures > 0 && `with ${plural(summary.new_failures, "new failure")}`,
    },
    {
      label: "Improved",
      value: count(summary.improved),
      tone: summary.improved > 0 && "improved",
      detail: summary.fixed > 0 && `with ${count(summary.fixed)} fixed`,
    },
    {
      label: "Tests",
      value: count(summary.tests),
      detail: [summary.failing && `${count(summary.failing)} failing`, ...(before ? extra : [])]
        .filter(Boolean)
        .join(", "),
    },
    ...means.map((metric) => ({
      label: metric.name,
      value: change(metric.geomean),
      detail: `geometric mean of ${count(metric.tests)}`,
    })),
  ]);
}

/** @param {Api["Comparison"]} comparison */
function machineNotice({ machine_differences }) {
  const differences = machine_differences.map(({ field, before, after }) =>
    h("div", {}, h("code", {}, field), `: ${fieldText(before)} → ${fieldText(after)}`),
  );
  return (
    differences.length > 0 &&
    notice(
      "warning",
      h("strong", {}, "The machine is not the same in both runs, which may explain a change."),
      differences,
    )
  );
}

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
    summary(comparison),
    machineNotice(comparison),
    before && findingsCard(comparison),
    functionsCard(comparison),
    testsCard(comparison, load),
    about,
  ];
}
