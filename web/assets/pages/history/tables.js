// A history's steps and values as tables.
import { h } from "../../lib/dom.js";
import { moment, quantity, revision } from "../../lib/format.js";
import { seriesName } from "../../lib/series.js";
import { ALL_TESTS, pooled, runLink } from "../../lib/url.js";
import { CHANGE_COLUMNS, COMMITS_COLUMN } from "../../ui/changes.js";
import { badge } from "../../ui/marks.js";
import { empty } from "../../ui/states.js";
import { Table, tableCard } from "../../ui/table.js";

/** @param {Api["MetricHistory"][]} histories */
export function stepsCard(histories) {
  const { range, machine, before, after, change, verdict, culprit, state, status, bug } = CHANGE_COLUMNS;
  const rows = histories.flatMap(({ changes }) => changes);
  const hasCommits = rows.some((step) => step.commits);
  const table = new Table({
    id: "steps",
    columns: [
      range,
      hasCommits && COMMITS_COLUMN,
      machine,
      before,
      after,
      change,
      verdict,
      culprit,
      state,
      status,
      bug,
    ],
    rows,
    first: 10,
    whenEmpty: empty(
      "No steps",
      histories[0].test === ALL_TESTS
        ? "The tests have made no lasting move together."
        : "This history has no lasting change beyond its noise.",
    ),
  });
  return tableCard({ title: "Steps" }, table);
}

/** @param {Api["MetricHistory"][]} histories */
export function pointsCard(histories) {
  const { unit, test, metric, statistic } = histories[0];
  const isMean = test === ALL_TESTS;
  const table = new Table({
    id: "values",
    rows: histories.flatMap(({ machine, branch, points }) =>
      points.map((point) => ({ ...point, machine, branch })).reverse(),
    ),
    first: 8,
    columns: [
      {
        title: "Revision",
        value: (row) => row.order,
        cell: (row) =>
          h("a", { href: runLink(pooled(row.run), { "tests-filter": isMean ? null : test, metric }) }, revision(row)),
      },
      { title: "Machine", value: seriesName },
      { title: "Time", kind: "wide faint", value: (row) => row.time, cell: (row) => moment(row.time) },
      {
        title: isMean ? "Mean" : statistic === "median" ? "Median" : "Best",
        kind: "number",
        value: (row) => row.value,
        cell: (row) => (row.failed ? badge("failed") : quantity(row.value, unit)),
      },
      isMean && { title: "Tests", kind: "number", value: (row) => row.tests },
      !isMean && {
        title: "Samples",
        kind: "name wide faint",
        value: (row) => row.samples.join(" "),
        cell: (row) => row.samples.map((sample) => quantity(sample, unit)).join(", "),
      },
      !isMean && {
        title: "Binary hash",
        kind: "wide faint",
        value: (row) => row.hash,
        cell: (row) => h("code", {}, row.hash?.slice(0, 10)),
      },
    ],
  });
  return tableCard({ title: "Values", filter: "Filter values" }, table);
}
