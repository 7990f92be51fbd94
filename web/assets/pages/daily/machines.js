// Each machine's day in a row, also where it sent nothing.
import { h } from "../../lib/dom.js";
import { change, plural, revision } from "../../lib/format.js";
import { seriesName } from "../../lib/series.js";
import { ALL_TESTS, historyLink, link, params, runLink } from "../../lib/url.js";
import { badge, marked } from "../../ui/marks.js";
import { seriesLink } from "../../ui/series.js";
import { suiteColumn } from "../../ui/suites.js";
import { Table, tableCard } from "../../ui/table.js";
import { comparisonMarks, meanInterval } from "../../ui/verdicts.js";

/** @typedef {import("../daily.js").Entry} Entry */

/** The rest of what the cell of findings shows, for the download. @type {Record<string, (summary: Api["Summary"]) => number>} */
const COUNTS = {
  "Improved in speed": ({ speed }) => speed.improved,
  "Regressed in size": ({ size }) => size.regressed,
  "Improved in size": ({ size }) => size.improved,
  "New failures": ({ new_failures }) => new_failures,
  Fixed: ({ fixed }) => fixed,
  Unconfirmed: ({ unconfirmed }) => unconfirmed,
  Inconclusive: ({ inconclusive }) => inconclusive,
  "Not run": ({ removed }) => removed,
};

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

/** @param {Entry} entry */
const silence = ({ silent_days }) => `no run for ${plural(silent_days, "day")}`;

/** @param {Entry} entry */
function findingsCell(entry) {
  const { comparison, last_day } = entry;
  if (comparison) return comparison.before ? comparisonMarks(comparison) : marked("", "first run");
  const href = link("/daily", { day: last_day, ...params("suite", "branch") });
  return h("a", { href, title: `Its last run was on ${last_day}` }, silence(entry));
}

/** @param {Entry[]} entries @param {string | null} day */
export function machinesCard(entries, day) {
  const table = new Table({
    id: "machines",
    fileName: `machines ${day}`,
    rows: entries,
    columns: [
      { title: "Machine", kind: "name", value: seriesName, cell: seriesLink },
      suiteColumn(),
      {
        title: "Run",
        value: (row) => row.order,
        cell: ({ comparison }) =>
          comparison
            ? h("a", { href: comparisonLink(comparison) }, revision(comparison.after))
            : badge("silent", "No run on this day"),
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
        csvTitle: "Regressed in speed",
        value: ({ comparison }) => comparison?.summary.speed.regressed,
        cell: findingsCell,
      },
      ...Object.entries(COUNTS).map(([title, countOf]) => ({
        title,
        kind: "csv",
        value: (/** @type {Entry} */ { comparison }) => comparison && countOf(comparison.summary),
      })),
      { title: "Last run", kind: "csv", value: (row) => row.last_day },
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
        unit: "ratio",
        value: ({ comparison }) => comparison?.metrics[0]?.geomean,
        cell: meanCell,
      },
      { title: "Of metric", kind: "csv", value: ({ comparison }) => comparison?.metrics[0]?.name },
    ],
  });
  return tableCard({ title: "Machines" }, table);
}
