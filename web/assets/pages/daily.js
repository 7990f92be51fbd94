// One day across the machines: which tests changed, and where.
import { get } from "../lib/api.js";
import { getComparison, testInRunOf } from "../lib/comparison.js";
import { h } from "../lib/dom.js";
import { change, plural, revision, shortHash } from "../lib/format.js";
import { onBranch, seriesName } from "../lib/series.js";
import { ALL_TESTS, go, historyLink, hotspotsLink, link, param, params, pooled, runLink } from "../lib/url.js";
import { byRange, commitList, rangeName } from "../ui/commits.js";
import { stepper } from "../ui/controls.js";
import { card, heading } from "../ui/layout.js";
import { badge, marked, testName } from "../ui/marks.js";
import { branchFilter, seriesLink } from "../ui/series.js";
import { empty } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";
import {
  ASPECTS,
  RUN_AGAIN,
  aspectOf,
  comparisonMarks,
  gateBadge,
  isMeasured,
  isUnconfirmed,
  judgedRatio,
  meanInterval,
  metricMark,
  noFindings,
  passesAgainBadge,
  statusIsFinding,
} from "../ui/verdicts.js";

/** @typedef {Api["Day"]["machines"][0] & {comparison: Comparison | null}} Entry */

const COMMITS_SHOWN = 3;

/** @param {Comparison} comparison @param {Query} [query] */
const comparisonLink = ({ after, before }, query) => runLink(after.ref, { before: before?.ref, ...query });

/** @param {Entry} entry */
const failingCount = ({ comparison }) => comparison && comparison.summary.failing + comparison.summary.new_failures;

/** @param {Entry} entry */
function meanCell(entry) {
  const metric = entry.comparison?.metrics[0];
  if (metric?.geomean == null) return change(null);
  return [
    h("a", { href: historyLink(entry, ALL_TESTS, metric.name) }, marked(metric.verdict, change(metric.geomean))),
    metric.low != null && h("span", { class: "faint", title: "95% interval" }, ` (${meanInterval(metric)})`),
  ];
}

/** @param {Entry[]} entries */
function machinesCard(entries) {
  const table = new Table({
    id: "machines",
    rows: entries,
    columns: [
      { title: "Machine", kind: "name", value: seriesName, cell: seriesLink },
      {
        title: "Run",
        value: (row) => row.order,
        cell: ({ comparison }) =>
          comparison
            ? h("a", { href: comparisonLink(comparison) }, revision(comparison.after))
            : badge("quiet", "No run on this day"),
      },
      {
        title: "Since",
        kind: "wide faint",
        value: ({ comparison }) => comparison?.before?.order,
        cell: ({ comparison, branch }) =>
          comparison?.before && [
            revision(comparison.before),
            comparison.before.branch !== branch && ` on ${comparison.before.branch ?? "the main line"}`,
          ],
      },
      {
        title: "Findings",
        value: ({ comparison }) => comparison?.summary.regressed,
        cell: ({ comparison }) =>
          comparison && (comparison.before ? comparisonMarks(comparison) : marked("", "first run")),
      },
      {
        title: "Failing",
        kind: "number wide",
        value: failingCount,
        cell: (row) =>
          row.comparison && failingCount(row)
            ? h("a", { href: comparisonLink(row.comparison, { show: "Failing" }) }, failingCount(row))
            : failingCount(row),
      },
      {
        title: "Geometric mean",
        kind: "number wide",
        value: ({ comparison }) => comparison?.metrics[0]?.geomean,
        cell: meanCell,
      },
    ],
  });
  return tableCard({ title: "Machines" }, table);
}

/** @param {Api["MetricChange"]} metric */
const sizeOf = (metric) => Math.abs(Math.log(judgedRatio(metric) ?? Infinity));

/**
 * What a test's cell shows: a new status, and the largest change of its speed and of its size. A finding has no
 * metric if it comes from the profile.
 * @param {Api["Comparison"]} comparison @param {Api["TestChange"]} test
 * @returns {{verdict: string, aspect?: string, metric?: Api["MetricChange"]}[]}
 */
function findingsOf(comparison, test) {
  const byStatus = statusIsFinding(test) ? [{ verdict: test.verdict }] : [];
  if (!isMeasured(test)) return byStatus;
  const byValue = ASPECTS.flatMap((aspect) => {
    const verdict = test[aspect] ?? "unchanged";
    const [metric] = test.metrics
      .filter((each) => aspectOf(comparison, each) === aspect)
      .filter((each) => (verdict === "unchanged" ? isUnconfirmed(each) : each.verdict === verdict))
      .sort((a, b) => sizeOf(b) - sizeOf(a));
    return metric || verdict !== "unchanged" ? [{ verdict, aspect, metric }] : [];
  });
  return [...byStatus, ...byValue];
}

/** @typedef {{test: Api["TestChange"], findings: ReturnType<typeof findingsOf>}} Found */

/** @param {Entry} entry @param {Api["TestChange"]} test @param {Found["findings"][0]} finding */
function findingLink(entry, test, { verdict, aspect, metric }) {
  const byFunction = test.has_profile && aspect !== "size";
  const href =
    byFunction && entry.comparison
      ? hotspotsLink(testInRunOf(entry.comparison, test))
      : historyLink(entry, test.name, metric?.name);
  const culprit = byFunction ? test.culprit?.name.slice(0, 24) : null;
  const badges = [gateBadge(test, metric), test.verdict === "regressed" && passesAgainBadge(test)];
  return h(
    "a",
    { href, title: metric?.confirmed && "Confirmed by later runs" },
    h("span", { class: "faint wide" }, metric?.name, " "),
    metric ? metricMark(metric) : aspect ? marked(verdict, "profile") : badge(test.status),
    culprit && h("span", { class: "faint wide" }, ` in ${culprit}`),
    (aspect || test.status === "new-failure") &&
      test.earlier &&
      h("span", { class: "faint" }, ` since ${shortHash(test.earlier.order)}`),
    metric && isUnconfirmed(metric) && [" ", badge("unconfirmed", RUN_AGAIN)],
    badges.map((each) => each && [" ", each]),
  );
}

/** @param {Entry[]} entries */
function findingsCard(entries) {
  /** @type {Map<string, Map<Entry, Found>>} */
  const byTest = new Map();
  for (const entry of entries) {
    const { comparison } = entry;
    if (!comparison) continue;
    for (const test of comparison.tests) {
      const findings = findingsOf(comparison, test);
      if (findings.length > 0)
        byTest.set(test.name, (byTest.get(test.name) ?? new Map()).set(entry, { test, findings }));
    }
  }
  const rows = [...byTest].map(([name, found]) => ({
    name,
    found,
    regressed: [...found.values()].filter(({ test }) => test.verdict === "regressed").length,
  }));
  /** @param {Entry} entry @returns {import("../ui/table.js").Column<(typeof rows)[0]>} */
  const columnOf = (entry) => ({
    title: seriesName(entry),
    kind: "number",
    value: ({ found }) => {
      const first = found.get(entry)?.findings[0];
      return (first?.metric && judgedRatio(first.metric)) ?? first?.verdict;
    },
    cell: ({ found }) => {
      const own = found.get(entry);
      return own?.findings.map((finding) => h("div", {}, findingLink(entry, own.test, finding)));
    },
  });
  const table = new Table({
    id: "findings",
    rows: rows.sort((a, b) => b.regressed - a.regressed),
    whenEmpty: noFindings(entries.flatMap(({ comparison }) => (comparison?.before ? [comparison] : []))),
    columns: [
      {
        title: "Test",
        kind: "name",
        value: (row) => row.name,
        cell: (row) => testName(row.name, historyLink([...row.found.keys()][0], row.name)),
      },
      ...entries.filter((entry) => rows.some(({ found }) => found.has(entry))).map(columnOf),
    ],
  });
  return tableCard({ title: "Findings", note: plural(rows.length, "test"), filter: "Filter findings" }, table);
}

/** @param {Entry[]} entries */
function commitsCard(entries) {
  const ranges = byRange(entries, ({ comparison }) => (comparison?.before ? comparison.commits : null)).map(
    ({ range, items }) =>
      h(
        "div",
        { class: "range" },
        h("div", { class: "faint" }, `${rangeName(range)} on ${items.map(seriesName).join(", ")}`),
        commitList(range, COMMITS_SHOWN),
      ),
  );
  return ranges.length > 0 && card({ title: "Commits", id: "commits" }, ranges);
}

export async function render() {
  /** @type {Api["Day"]} */
  const { day, earlier_day, later_day, machines } = await get("/daily", params("day"));
  /** @type {Entry[]} */
  const entries = await Promise.all(
    onBranch(machines, param("branch")).map(async (entry) => ({
      ...entry,
      comparison: entry.run
        ? await getComparison(pooled(entry.run), { before: entry.before && pooled(entry.before), detail: "findings" })
        : null,
    })),
  );
  /** @type {HTMLInputElement} */
  const picker = h("input", {
    type: "date",
    value: day,
    "aria-label": "Day",
    onchange: () => picker.value >= "1970" && go({ day: picker.value }),
  });
  const tools = [
    branchFilter(machines, param("branch"), (branch) => go({ branch })),
    picker,
    stepper(
      "day",
      earlier_day && link("/daily", { day: earlier_day, ...params("branch") }),
      later_day && link("/daily", { day: later_day, ...params("branch") }),
    ),
  ];
  return [
    heading(day ? `Daily report, ${day}` : "Daily report", {
      detail: "Each machine's last revision of the day, against its last one from before that day.",
      tools,
    }),
    entries.length > 0
      ? [machinesCard(entries), findingsCard(entries), commitsCard(entries)]
      : card({ title: "Machines" }, empty("No machine ran on this day")),
  ];
}
