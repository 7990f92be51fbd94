// Steps in a history, as table columns and as groups by revision.
import { h } from "../lib/dom.js";
import { plural, quantity, revision } from "../lib/format.js";
import { functionLink, historyLink, link, runLink } from "../lib/url.js";
import { badge, changeMark, symbolName, verdictCounts, testName, timeAgo } from "./marks.js";

/** @typedef {import("./table.js").Column<Api["Change"]>} Column */

/** @param {Api["Change"]} step */
function culpritLinks(step) {
  const testInRun = { run: step.run, before: step.previous_run, test: step.test };
  return step.culprits
    .slice(0, 2)
    .map((culprit, index) => [
      index > 0 && ", ",
      symbolName(culprit.name, functionLink(testInRun, culprit, culprit.event)),
    ]);
}

/** The cause lies after the first revision and no later than the second.
 * @param {Api["Change"]} step */
function revisionRange(step) {
  const previous = step.short_previous_order ?? step.previous_order;
  return previous ? `${previous}..${revision(step)}` : revision(step);
}

/** @param {Api["Change"]} step */
function stateMarks({ state, status, bug, fixed_order }) {
  return [
    badge(state, fixed_order ? `Fixed at ${fixed_order}` : undefined),
    status !== "confirmed" && [" ", badge(status, "Seen in one run so far. The next run confirms or withdraws it.")],
    bug && /^https?:/i.test(bug) && [" ", h("a", { href: bug, rel: "noreferrer", title: bug }, "bug ↗")],
  ];
}

/** @satisfies {Record<string, Column>} */
export const CHANGE_COLUMNS = {
  test: {
    title: "Test",
    kind: "name",
    value: (step) => step.test,
    cell: (step) => testName(step.test, historyLink(step, step.test, step.metric)),
  },
  machine: {
    title: "Machine",
    kind: "wide",
    value: (step) => step.machine,
    cell: (step) => h("a", { href: runLink(step.run, { before: step.previous_run }) }, step.machine),
  },
  range: {
    title: "Revisions",
    value: (step) => `${step.previous_order}..${step.order}`,
    cell: (step) => h("a", { href: runLink(step.run, { before: step.previous_run }) }, revisionRange(step)),
  },
  metric: { title: "Metric", kind: "wide faint", value: (step) => step.metric },
  before: {
    title: "Before",
    kind: "number wide",
    value: (step) => step.before,
    cell: (step) => quantity(step.before, step.unit),
  },
  after: {
    title: "After",
    kind: "number wide",
    value: (step) => step.after,
    cell: (step) => quantity(step.after, step.unit),
  },
  change: { title: "Change", kind: "number", value: (step) => step.ratio, cell: changeMark },
  verdict: { title: "Verdict", kind: "csv", value: (step) => step.verdict },
  culprit: {
    title: "Culprit",
    kind: "name minor",
    value: (step) => step.culprits.map(({ name }) => name).join(", "),
    cell: culpritLinks,
  },
  state: { title: "State", kind: "wide state-cell", value: (step) => step.state, cell: stateMarks },
  status: { title: "Status", kind: "csv", value: (step) => step.status },
  bug: { title: "Bug", kind: "csv", value: (step) => step.bug },
};

/** One revision's steps under a line that sums them up. @param {Api["Revision"]} group @param {Child} content */
export function revisionGroup(group, content) {
  const ranges = new Set(group.changes.map(revisionRange));
  const machines = new Set(group.changes.map((step) => step.machine));
  const href = link("/regressions", { suite: group.suite, order: group.order });
  return h(
    "section",
    { class: "revision" },
    h(
      "header",
      {},
      h("h3", {}, h("a", { href }, ranges.size === 1 ? [...ranges] : revision(group))),
      verdictCounts(group),
      h(
        "span",
        { class: "faint" },
        "on ",
        machines.size > 2 ? plural(machines.size, "machine") : [...machines].join(" and "),
      ),
      h("span", { class: "faint" }, timeAgo(group.time)),
    ),
    content,
  );
}
