// The columns that the findings and the table of all tests share.
import { testInRunOf } from "../../lib/comparison.js";
import { h } from "../../lib/dom.js";
import { change, percent, quantity, shortHash } from "../../lib/format.js";
import { isPatch } from "../../lib/series.js";
import { functionLink, hotspotsLink, pooled, runHistoryLink, runLink } from "../../lib/url.js";
import { badge, marked, placeMark, sameCodeBadge, functionName, testName } from "../../ui/marks.js";
import { sparkline } from "../../ui/sparkline.js";
import { aspectOf, gateBadge, judgedRatio, metricMark, metricReason, passesAgainBadge } from "../../ui/verdicts.js";

/** A test, and the one of its metrics that is shown. @typedef {{test: Api["TestChange"], metric?: Api["MetricChange"]}} Row */

/** @param {Comparison} comparison @param {boolean} showsMetric
 * @returns {(import("../../ui/table.js").Column<Row> | false)[]} */
export function testColumns(comparison, showsMetric) {
  const units = new Map(comparison.metrics.map(({ name, unit }) => [name, unit]));
  /** @param {Row} row */
  const history = ({ test, metric }) => runHistoryLink(comparison.after, test.name, metric?.name);
  /** @param {Row} row */
  const details = (row) => (row.test.has_profile ? hotspotsLink(testInRunOf(comparison, row.test)) : history(row));
  /** @param {"before" | "after"} side @returns {(row: Row) => string} */
  const amount =
    (side) =>
    ({ metric }) =>
      quantity(metric?.[side], metric && units.get(metric.name));

  /** @param {Row} row */
  function changeCell({ test, metric }) {
    const showsChange =
      test.status === "passed" ||
      (test.status === "fixed" && (test.verdict === "regressed" || (showsMetric && metric)));
    if (!showsChange && (comparison.before || test.status !== "added")) return badge(test.status);
    if (metric) return metricMark(metric);
    return test.has_profile && test.speed != null && test.speed !== "unchanged" && marked(test.speed, "profile");
  }

  /** @param {Row} row */
  function trendCell(row) {
    const line = sparkline(row.metric?.spark ?? [], { verdict: row.metric?.verdict });
    return h(
      "a",
      { href: history(row), title: "History", "aria-label": `History of ${row.test.name}` },
      line ?? "history",
    );
  }

  /** @param {Row} row */
  function culpritOf({ test, metric }) {
    return metric && aspectOf(comparison, metric) === "size" ? null : test.culprit;
  }

  /** The order that gave the value before, where that is not the earlier side. @param {Row} row */
  function earlierLink({ test, metric }) {
    if (!test.earlier) return null;
    const run = pooled(test.earlier.id);
    const href = test.has_profile
      ? hotspotsLink({ run, test: test.name })
      : runLink(run, { "tests-filter": test.name, metric: metric?.name });
    const title = "The earlier run has no usable value of this test";
    return h("a", { class: "earlier", href, title }, `compared with ${shortHash(test.earlier.order)}`);
  }

  /** @param {Row} row */
  function reasonCell(row) {
    const { test, metric } = row;
    const culprit = culpritOf(row);
    const note = test.notes?.length ? h("span", { class: "faint", title: test.notes.join("\n") }, test.notes[0]) : null;
    const parts = [
      gateBadge(test, metric),
      test.verdict === "regressed" && passesAgainBadge(test),
      culprit && functionName(culprit, functionLink(testInRunOf(comparison, test), culprit, culprit.event)),
      culprit?.ratio != null && h("span", { class: "faint" }, change(culprit.ratio)),
      culprit?.same_code && sameCodeBadge(),
      culprit && placeMark(culprit),
      metric && (!culprit || metric.confirmed) && metricReason(metric, history(row)),
      !culprit && note,
    ];
    return parts.filter(Boolean).map((part) => [part, " "]);
  }

  return [
    {
      title: "Test",
      kind: "name",
      value: ({ test }) => test.name,
      cell: (row) => [testName(row.test.name, details(row)), row.test.earlier && h("div", {}, earlierLink(row))],
    },
    { title: "Metric", kind: showsMetric ? "wide faint" : "csv", value: ({ metric }) => metric?.name },
    { title: "Before", kind: "number wide", value: ({ metric }) => metric?.before, cell: amount("before") },
    {
      title: "After",
      kind: comparison.before ? "number wide" : "number",
      value: ({ metric }) => metric?.after,
      cell: amount("after"),
    },
    {
      title: "Change",
      kind: "number",
      value: ({ metric }) => metric?.ratio,
      sortedBy: ({ metric }) => metric && judgedRatio(metric),
      cell: changeCell,
    },
    {
      title: "Noise",
      kind: "number wide faint",
      help: "The smallest change that could have been seen",
      value: ({ metric }) => metric?.noise,
      cell: ({ metric }) => metric?.noise != null && `±${percent(metric.noise)}`,
    },
    !isPatch(comparison.after) && { title: "History", kind: "wide", cell: trendCell },
    { title: "Culprit", kind: "name minor", value: (row) => culpritOf(row)?.name, cell: reasonCell },
    { title: "Verdict", kind: "csv", value: ({ test, metric }) => metric?.verdict ?? test.verdict },
    { title: "Finding", kind: "csv", value: ({ metric }) => metric?.finding },
    { title: "Status", kind: "csv", value: ({ test }) => test.status },
    { title: "Adjusted", kind: "csv", value: ({ metric }) => metric?.adjusted },
    { title: "Inconclusive", kind: "csv", value: ({ metric }) => (metric?.inconclusive ? "inconclusive" : null) },
    { title: "Muted", kind: "csv", value: ({ test }) => (test.muted ? "muted" : null) },
  ];
}
