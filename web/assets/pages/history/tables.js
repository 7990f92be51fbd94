// A history's entries and values as tables.
import { h } from "../../lib/dom.js";
import { moment, quantity, revision } from "../../lib/format.js";
import { ALL_TESTS, pooled, runLink, testInRunLink } from "../../lib/url.js";
import { CHANGE_COLUMNS, COMMITS_COLUMN } from "../../ui/changes.js";
import { badge } from "../../ui/marks.js";
import { empty } from "../../ui/states.js";
import { Table, tableCard } from "../../ui/table.js";
import { entriesOf, nightsOf } from "./lines.js";
import { isLongUnit } from "./metric-chart.js";

/** @typedef {import("./lines.js").Line} Line */

/** @param {Line[]} lines */
export function stepsCard(lines) {
  const { test } = lines[0].history;
  const { range, machine, before, after, unit, change, verdict, culprit, state, status, bug, kind } = CHANGE_COLUMNS;
  const rows = lines.flatMap(({ name, history }) =>
    entriesOf(history)
      .sort((a, b) => b.time.localeCompare(a.time))
      // The line's name has the branch, and tells namesakes apart.
      .map((entry) => ({ ...entry, machine: name, branch: null })),
  );
  const hasCommits = rows.some((step) => step.commits);
  /** @param {Api["Change"]} step */
  const changeCell = (step) => [
    change.cell(step),
    step.kind === "suite" && test !== ALL_TESTS && h("div", { class: "faint" }, "all tests together"),
  ];
  const table = new Table({
    id: "steps",
    columns: [
      range,
      hasCommits && COMMITS_COLUMN,
      machine,
      before,
      after,
      unit,
      { ...change, cell: changeCell },
      verdict,
      kind,
      culprit,
      state,
      status,
      bug,
    ],
    rows,
    first: 10,
    whenEmpty: empty(
      "No steps",
      test === ALL_TESTS
        ? "The tests have made no lasting move together."
        : "This history has no lasting change beyond its noise.",
    ),
  });
  return tableCard({ title: "Steps" }, table);
}

/** @param {import("./lines.js").Night} night */
const statusOf = ({ point, failed }) => (!point ? "missing" : failed ? "failed" : "passed");

/** @param {import("./lines.js").Night} night */
const samplesOf = ({ point, failed }) => (point && !failed ? point.samples : []);

/** @param {Line[]} lines */
export function pointsCard(lines) {
  const { unit, test, metric, statistic } = lines[0].history;
  const isMean = test === ALL_TESTS;
  const table = new Table({
    id: "values",
    rows: lines
      .flatMap(({ name, history }) => nightsOf(history).map((night) => ({ ...night, name })))
      .sort((a, b) => b.position - a.position),
    first: 8,
    searched: (row) => [row.order, row.name, moment(row.time), statusOf(row), row.point?.hash ?? ""],
    columns: [
      {
        title: "Revision",
        value: (row) => row.order,
        sortedBy: (row) => row.position,
        cell: ({ point, ...row }) => [
          h(
            "a",
            { href: point ? testInRunLink(pooled(row.run), test, metric) : runLink(pooled(row.run)) },
            revision(row),
          ),
          (point?.runs ?? 1) > 1 && h("span", { class: "faint" }, ` ${point?.runs} runs`),
        ],
      },
      { title: "Machine", value: (row) => row.name },
      { title: "Time", kind: "wide faint", value: (row) => row.time, cell: (row) => moment(row.time) },
      { title: "Status", kind: "csv", value: statusOf },
      {
        title: isMean ? "Mean" : statistic === "median" ? "Median" : "Best",
        csvTitle: isMean ? `Geometric mean of ${metric}` : `${metric}, ${statistic} sample`,
        kind: "number",
        unit,
        value: (row) => row.value,
        cell: (row) => (statusOf(row) === "passed" ? quantity(row.value, unit) : badge(statusOf(row))),
      },
      isMean && { title: "Tests", kind: "number", value: (row) => row.point?.tests },
      !isMean && {
        title: "Samples",
        kind: "name wide faint",
        unit,
        value: (row) => samplesOf(row).join(" "),
        cell: (row) =>
          samplesOf(row)
            .map((sample) => quantity(sample, isLongUnit(unit) ? null : unit))
            .join(", "),
      },
      !isMean && {
        title: "Binary hash",
        kind: "wide faint",
        value: (row) => row.point?.hash,
        cell: (row) => row.point?.hash && h("code", {}, row.point.hash.slice(0, 10)),
      },
    ],
  });
  return tableCard({ title: "Values", filter: "Filter values" }, table);
}
