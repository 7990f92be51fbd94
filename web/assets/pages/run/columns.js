// The columns that the findings and the table of all tests share.
import { testInRunOf } from "../../lib/comparison.js";
import { h } from "../../lib/dom.js";
import { culpritOf, isMeasured, judgedRatio, outcomeOf, summaryOf, valueOf } from "../../lib/findings.js";
import { change, nameWithFile, percent, quantity, revision, runName, shortHash, words } from "../../lib/format.js";
import { isPatch } from "../../lib/series.js";
import { symbolLabels } from "../../lib/symbols.js";
import { functionLink, hotspotsLink, placeLink, pooled, runHistoryLink, testInRunLink } from "../../lib/url.js";
import { badge, marked, placeMark, placeText, sameCodeBadge, functionName, testName } from "../../ui/marks.js";
import { sparkline } from "../../ui/sparkline.js";
import { gateBadge, metricMark, metricReason, passesAgainBadge } from "../../ui/verdicts.js";

/** A test, and the one of its metrics that is shown. It `lacks` the metric that was asked for.
 * @typedef {import("../../lib/findings.js").Finding & {lacks?: boolean}} Row */

/** @param {string} table @param {Comparison} comparison */
export const downloadName = (table, { after }) => `${table} ${after.machine}@${revision(after)}`;

/** @param {Comparison} comparison @param {boolean} showsMetric
 * @returns {(import("../../ui/table.js").Column<Row> | false)[]} */
export function testColumns(comparison, showsMetric) {
  const { before, after, tests } = comparison;
  const shorten = symbolLabels(tests.flatMap(({ culprit }) => (culprit ? [nameWithFile(culprit)] : [])));
  /** @param {Row} row */
  const unitOf = ({ metric }) => metric && summaryOf(comparison, metric)?.unit;
  /** @param {Row} row */
  const history = ({ test, metric }) => runHistoryLink(comparison.after, test.name, metric?.name);
  /** @param {Row} row */
  const details = (row) => (row.test.has_profile ? hotspotsLink(testInRunOf(comparison, row.test)) : history(row));
  /** @param {"before" | "after"} side @returns {(row: Row) => string} */
  const amount = (side) => (row) => quantity(valueOf(row, side), unitOf(row));

  /** Whether the status stands in the place of the change. @param {Row} row */
  function showsStatus({ test, metric }) {
    if (test.status === "fixed") return test.verdict !== "regressed" && !(showsMetric && metric);
    return !isMeasured(test) && (before != null || test.status !== "added");
  }

  /** @param {Row} row */
  function changeCell(row) {
    const { test, metric, lacks } = row;
    if (showsStatus(row)) return badge(test.status);
    if (metric) return metricMark(metric);
    const byProfile = !lacks && test.has_profile && test.speed != null && test.speed !== "unchanged";
    return byProfile ? marked(test.speed ?? "", "profile") : marked("", change(null));
  }

  /** @param {Row} row */
  function verdictText(row) {
    if (showsStatus(row)) return words(row.test.status);
    return row.lacks || !before ? null : outcomeOf(row);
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
  const culpritIn = (row) => (row.lacks ? null : culpritOf(comparison, row));

  /** The order that gave the value before, where that is not the earlier side. @param {Row} row */
  function earlierLink({ test, metric }) {
    if (!test.earlier) return null;
    const run = pooled(test.earlier.id);
    const href = test.has_profile
      ? hotspotsLink({ run, test: test.name })
      : testInRunLink(run, test.name, metric?.name);
    const title = "The earlier run has no usable value of this test";
    return h("a", { class: "earlier", href, title }, `compared with ${shortHash(test.earlier.order)}`);
  }

  /** Why a test counts as changed or inconclusive, where the metric that is shown is neither. @param {Row} row */
  function otherMetrics({ test, metric }) {
    if (!isMeasured(test) || (metric && metric.verdict !== "unchanged")) return null;
    const others = test.metrics.filter(
      (each) => each !== metric && (each.verdict !== "unchanged" || each.inconclusive),
    );
    const text = others.map((each) => `${each.name} ${outcomeOf({ test, metric: each })}`).join(", ");
    return text !== "" && h("span", { class: "place" }, text);
  }

  /** @param {Row} row */
  function reasonCell(row) {
    const { test, metric } = row;
    const culprit = culpritIn(row);
    const note = test.notes?.length ? h("span", { class: "faint", title: test.notes.join("\n") }, test.notes[0]) : null;
    const parts = [
      !row.lacks && gateBadge(test, metric),
      test.verdict === "regressed" && passesAgainBadge(test),
      culprit && functionName(culprit, functionLink(testInRunOf(comparison, test), culprit, culprit.event), shorten),
      culprit?.ratio != null && h("span", { class: "faint" }, change(culprit.ratio)),
      culprit?.same_code && sameCodeBadge(),
      culprit && placeMark(culprit, placeLink(testInRunOf(comparison, test), culprit)),
      metric && (!culprit || metric.confirmed) && metricReason(metric, history(row)),
      !showsMetric && otherMetrics(row),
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
    {
      title: "Before",
      csvTitle: before ? `Before: ${runName(before)}` : undefined,
      kind: "number wide",
      value: (row) => valueOf(row, "before"),
      cell: amount("before"),
    },
    {
      title: "After",
      csvTitle: `After: ${runName(after)}`,
      kind: before ? "number wide" : "number",
      value: (row) => valueOf(row, "after"),
      cell: amount("after"),
    },
    { title: "Unit", kind: "csv", value: unitOf },
    {
      title: "Change",
      kind: "number",
      unit: "ratio",
      value: (row) => (showsStatus(row) ? null : row.metric?.ratio),
      sortedBy: (row) => (showsStatus(row) ? null : row.metric && judgedRatio(row.metric)),
      cell: changeCell,
    },
    {
      title: "Noise",
      kind: "number wide faint",
      unit: "share",
      help: "The smallest change that could have been seen",
      value: ({ metric }) => metric?.noise,
      cell: ({ metric }) => metric?.noise != null && `±${percent(metric.noise)}`,
    },
    !isPatch(after) && { title: "History", kind: "wide", cell: trendCell },
    {
      title: "Culprit",
      kind: "name minor",
      value(row) {
        const culprit = culpritIn(row);
        return culprit && `${nameWithFile(culprit)} ${placeText(culprit)}`.trim();
      },
      cell: reasonCell,
    },
    { title: "Verdict", kind: "csv", value: verdictText },
    { title: "Finding", kind: "csv", value: ({ metric }) => metric && words(metric.finding) },
    { title: "Status", kind: "csv", value: ({ test }) => words(test.status) },
    { title: "Adjusted", kind: "csv", unit: "ratio", value: ({ metric }) => metric?.adjusted },
    { title: "Compared with", kind: "csv", value: ({ test }) => test.earlier?.order ?? before?.order },
    { title: "Muted", kind: "csv", value: ({ test }) => (test.muted ? "muted" : null) },
  ];
}
