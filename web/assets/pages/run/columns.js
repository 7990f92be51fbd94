// The columns that the findings and the table of all tests share.
import { h } from "../../lib/dom.js";
import { change, percent, quantity } from "../../lib/format.js";
import { functionLink, historyLink, hotspotsLink } from "../../lib/url.js";
import { badge, marked, sameCodeBadge, symbolName, testName } from "../../ui/marks.js";
import { sparkline } from "../../ui/sparkline.js";
import { aspectOf, gateBadge, judgedRatio, metricMark, metricReason } from "../../ui/verdicts.js";

/** A test, and the one of its metrics that is shown. @typedef {{test: Api["TestChange"], metric?: Api["MetricChange"]}} Row */

/** @param {Api["Comparison"]} comparison @param {string} test */
export const testInRunOf = ({ after, before }, test) => ({ run: after.id, before: before?.id, test });

/** @param {Api["Comparison"]} comparison @param {boolean} showsMetric
 * @returns {import("../../ui/table.js").Column<Row>[]} */
export function testColumns(comparison, showsMetric) {
  const units = new Map(comparison.metrics.map(({ name, unit }) => [name, unit]));
  /** @param {Row} row */
  const history = ({ test, metric }) => historyLink(comparison.after, test.name, metric?.name);
  /** @param {Row} row */
  const details = (row) => (row.test.has_profile ? hotspotsLink(testInRunOf(comparison, row.test.name)) : history(row));
  /** @param {"before" | "after"} side @returns {(row: Row) => string} */
  const amount =
    (side) =>
    ({ metric }) =>
      quantity(metric?.[side], metric && units.get(metric.name));

  /** @param {Row} row */
  function changeCell({ test, metric }) {
    if (test.status !== "passed" && (comparison.before || test.status !== "added")) return badge(test.status);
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

  /** @param {Row} row */
  function reasonCell(row) {
    const { test, metric } = row;
    const culprit = culpritOf(row);
    const note = test.notes?.length ? h("span", { class: "faint", title: test.notes.join("\n") }, test.notes[0]) : null;
    const parts = [
      gateBadge(test, metric),
      culprit && symbolName(culprit.name, functionLink(testInRunOf(comparison, test.name), culprit, culprit.event)),
      culprit?.ratio != null && h("span", { class: "faint" }, change(culprit.ratio)),
      culprit?.same_code && sameCodeBadge(),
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
      cell: (row) => testName(row.test.name, details(row)),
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
    { title: "History", kind: "wide", cell: trendCell },
    { title: "Culprit", kind: "name minor", value: (row) => culpritOf(row)?.name, cell: reasonCell },
    { title: "Verdict", kind: "csv", value: ({ test, metric }) => metric?.verdict ?? test.verdict },
    { title: "Finding", kind: "csv", value: ({ metric }) => metric?.finding },
    { title: "Status", kind: "csv", value: ({ test }) => test.status },
    { title: "Adjusted", kind: "csv", value: ({ metric }) => metric?.adjusted },
    { title: "Inconclusive", kind: "csv", value: ({ metric }) => (metric?.inconclusive ? "inconclusive" : null) },
    { title: "Muted", kind: "csv", value: ({ test }) => (test.muted ? "muted" : null) },
  ];
}
