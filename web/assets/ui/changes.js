// Lasting changes in a history, as table columns and as groups by revision.
import { h } from "../lib/dom.js";
import { symbolLabels } from "../lib/symbols.js";
import { change, nameWithFile, plural, quantity, revision } from "../lib/format.js";
import { seriesName } from "../lib/series.js";
import { hasSeveralSuites } from "../lib/suites.js";
import { functionLink, historyLink, link, param, placeLink, pooled, runLink } from "../lib/url.js";
import { byRange, commitName, rangeName, stepCommits } from "./commits.js";
import { button } from "./controls.js";
import {
  badge,
  changeMark,
  marked,
  outsideLink,
  placeMark,
  placeText,
  sameCodeBadge,
  functionName,
  testName,
  timeAgo,
  verdictCounts,
} from "./marks.js";

/** @typedef {import("./table.js").Column<Api["Change"]>} Column */

const DELETED = "a deleted revision";
const COMMITS_IN_A_CELL = 2;
const COMMITS_OF_A_GROUP = 3;

/** @param {{order: string | null, short_order?: string}} of */
export const revisionOf = ({ order, short_order }) => (order == null ? DELETED : revision({ order, short_order }));

/** The two orders that show the whole change. Null if the later has no run any more. @param {Api["Change"]} step */
function shownRuns({ run, last_run, previous_run }) {
  const later = last_run ?? run;
  return later == null ? null : { run: pooled(later), before: previous_run == null ? null : pooled(previous_run) };
}

/** Links to their comparison, if the run is still there. @param {Api["Change"]} step @param {string} text */
function comparisonLink(step, text) {
  const runs = shownRuns(step);
  const metric = step.kind === "suite" ? step.metric : null;
  return runs ? h("a", { href: runLink(runs.run, { before: runs.before, metric }), title: text }, text) : text;
}

/** @param {Api["Change"]} step */
function testLink(step) {
  if (step.kind === "suite") return comparisonLink(step, step.test);
  return testName(step.test, historyLink(step, step.test, step.kind === "failure" ? undefined : step.metric));
}

/** @param {Api["ChangedField"]} changed */
const fieldChange = ({ field, before, after }) =>
  before == null || after == null ? `${field} changed` : `${field}: ${before} → ${after}`;

/** What changed in the machine, the functions that explain most, and the commit.
 * @param {Api["Change"]} step */
function culprits(step) {
  const runs = shownRuns(step);
  const testInRun = runs && { ...runs, test: step.test };
  const shorten = symbolLabels(step.culprits.map(nameWithFile));
  const functions = step.culprits
    .slice(0, 2)
    .map((culprit, rank) => [
      functionName(culprit, testInRun ? functionLink(testInRun, culprit, culprit.event) : undefined, shorten),
      culprit.same_code && [" ", sameCodeBadge()],
      rank === 0 &&
        placeText(culprit) !== "" && [" ", placeMark(culprit, testInRun ? placeLink(testInRun, culprit) : undefined)],
    ]);
  const fields = step.machine_values.map(fieldChange).map((title) => h("span", { title }, title));
  return [
    [...fields, ...functions].map((part, index) => [index > 0 && " ", h("div", {}, part)]),
    step.commit && h("div", { class: "commits" }, commitName(step.commit)),
  ];
}

/** The cause lies after the first revision and no later than the second.
 * @param {Api["Change"]} step */
function revisionRange(step) {
  const previous = step.short_previous_order ?? step.previous_order;
  const last = step.short_last_order ?? step.last_order ?? revisionOf(step);
  return previous && step.order != null ? `${previous}..${last}` : last;
}

/** @param {Api["Change"]} step */
function changeCell(step) {
  if (step.kind === "failure") return marked(step.verdict, "keeps failing");
  if (step.kind !== "drift" || step.ratio == null) return changeMark(step);
  return [
    marked(step.verdict, `${change(step.ratio)} drift`),
    h("div", { class: "faint" }, `over ${revisionRange(step)}`),
  ];
}

/** The suite's levels are only relative. @param {Api["Change"]} step @param {"before" | "after"} side */
const level = (step, side) => (step.kind === "suite" ? null : step[side]);

/** @param {Api["Change"]} step */
function stateMarks({ state, status, muted, bug, fixed_order }) {
  const bugLink = outsideLink(bug, "bug ↗");
  return [
    badge(state, fixed_order ? `Fixed at ${fixed_order}` : undefined),
    status !== "confirmed" && [" ", badge(status, "Later runs have yet to bear it out.")],
    muted && [" ", badge("muted", "This test sets off no alert and fails no gate.")],
    bugLink && [" ", bugLink],
  ];
}

/** @satisfies {Record<string, Column>} */
export const CHANGE_COLUMNS = {
  test: { title: "Test", kind: "name", value: (step) => step.test, cell: testLink },
  machine: {
    title: "Machine",
    kind: "wide",
    value: seriesName,
    cell: (step) => comparisonLink(step, seriesName(step)),
  },
  range: {
    title: "Revisions",
    value: (step) => `${step.previous_order ?? ""}..${step.last_order ?? step.order ?? ""}`,
    cell: (step) => comparisonLink(step, revisionRange(step)),
  },
  metric: { title: "Metric", kind: "wide faint", value: (step) => step.metric },
  before: {
    title: "Before",
    kind: "number wide",
    value: (step) => level(step, "before"),
    cell: (step) => quantity(level(step, "before"), step.unit),
  },
  after: {
    title: "After",
    kind: "number wide",
    value: (step) => level(step, "after"),
    cell: (step) => quantity(level(step, "after"), step.unit),
  },
  unit: { title: "Unit", kind: "csv", value: (step) => (step.kind === "suite" ? null : step.unit) },
  change: { title: "Change", kind: "number", unit: "ratio", value: (step) => step.ratio, cell: changeCell },
  verdict: { title: "Verdict", kind: "csv", value: (step) => step.verdict },
  culprit: {
    title: "Culprit",
    kind: "name",
    value: (step) => [...step.machine_values.map(fieldChange), ...step.culprits.map(({ name }) => name)].join(", "),
    cell: culprits,
  },
  state: { title: "State", kind: "wide state-cell", value: (step) => step.state, cell: stateMarks },
  status: { title: "Status", kind: "csv", value: (step) => step.status },
  bug: { title: "Bug", kind: "csv", value: (step) => step.bug },
  commit: { title: "Commit", kind: "csv", value: (step) => step.commit?.hash ?? null },
  kind: { title: "Kind", kind: "csv", value: (step) => step.kind },
  muted: { title: "Muted", kind: "csv", value: (step) => (step.muted ? "muted" : "") },
};

/** @type {Column} */
export const COMMITS_COLUMN = {
  title: "Commits",
  kind: "prose wide",
  cell: (step) => stepCommits(step, COMMITS_IN_A_CELL),
};

/** Machines that skipped other revisions have other ranges. The narrowest says most. @param {Api["Revision"]} group */
function groupCommits({ changes }) {
  const ranges = byRange(changes, (step) => step.commits);
  const [narrowest, ...others] = ranges.sort((a, b) => (a.range.count ?? Infinity) - (b.range.count ?? Infinity));
  /** @param {typeof narrowest} ranged */
  function block({ range, items }) {
    const where = `${rangeName(range)} on ${[...new Set(items.map(seriesName))].join(", ")}`;
    const label = others.length > 0 && h("div", { class: "faint" }, where);
    return h("div", { class: "range" }, label, stepCommits(items[0], COMMITS_OF_A_GROUP));
  }
  const showOthers = () => more.replaceWith(...others.map(block));
  /** @type {HTMLElement} */
  const more = h(
    "div",
    { class: "range" },
    button(`Show ${plural(others.length, "other range")}`, showOthers, { class: "plain" }),
  );
  return [narrowest && block(narrowest), others.length > 0 && more];
}

/** One revision's steps under a line that sums them up. @param {Api["Revision"]} group @param {Child} content */
export function revisionGroup(group, content) {
  const ranges = new Set(group.changes.map(revisionRange));
  const allDrift = group.changes.every(({ kind }) => kind === "drift");
  const machines = new Set(group.changes.map(seriesName));
  const href = link("/regressions", { suite: group.suite, order: group.order, branch: param("branch") });
  return h(
    "section",
    { class: "revision" },
    h(
      "header",
      {},
      h("h3", {}, h("a", { href }, ranges.size === 1 ? [...ranges] : `${allDrift ? "From " : ""}${revisionOf(group)}`)),
      hasSeveralSuites() && h("span", { class: "badge", title: "Suite" }, group.suite),
      verdictCounts(group),
      h(
        "span",
        { class: "faint" },
        "on ",
        machines.size > 2 ? plural(machines.size, "machine") : [...machines].join(" and "),
      ),
      h("span", { class: "faint" }, timeAgo(group.time)),
    ),
    groupCommits(group),
    content,
  );
}
