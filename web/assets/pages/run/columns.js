// The columns that the findings and the table of all tests share.
import { h } from "../../lib/dom.js";
import { change, percent, quantity, words } from "../../lib/format.js";
import { functionLink, historyLink, hotspotsLink } from "../../lib/url.js";
import { badge, changeMark, marked, symbolName, testName } from "../../ui/marks.js";
import { sparkline } from "../../ui/sparkline.js";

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
    return metric ? changeMark(metric) : test.verdict !== "unchanged" && marked(test.verdict, "profile");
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
  function reasonCell({ test: { name, culprit, notes }, metric }) {
    if (culprit)
      return [
        symbolName(culprit.name, functionLink(testInRunOf(comparison, name), culprit, culprit.event)),
        " ",
        h("span", { class: "faint" }, culprit.ratio != null && change(culprit.ratio)),
      ];
    if (notes?.length) return h("span", { class: "faint", title: notes.join("\n") }, notes[0]);
    return (
      metric &&
      !["changed", "one-sided"].includes(metric.finding) &&
      h("span", { class: "faint" }, words(metric.finding))
    );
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
    { title: "Change", kind: "number", value: ({ metric }) => metric?.ratio, cell: changeCell },
    {
      title: "Noise",
      kind: "number wide faint",
      help: "The change that this test's noise alone may explain",
      value: ({ metric }) => metric?.noise,
      cell: ({ metric }) => metric?.noise != null && `±${percent(metric.noise)}`,
    },
    { title: "History", kind: "wide", cell: trendCell },
    { title: "Culprit", kind: "name minor", value: ({ test }) => test.culprit?.name, cell: reasonCell },
    { title: "Verdict", kind: "csv", value: ({ test, metric }) => metric?.verdict ?? test.verdict },
    { title: "Finding", kind: "csv", value: ({ metric }) => metric?.finding },
    { title: "Status", kind: "csv", value: ({ test }) => test.status },
  ];
}
