// The day's findings, with a row for each test and a column for each machine.
import { testInRunOf } from "../../lib/comparison.js";
import { h } from "../../lib/dom.js";
import {
  culpritOf,
  findingsOf,
  isProfiled,
  isUnconfirmed,
  judgedRatio,
  outcomeOf,
  statusIsFinding,
  summaryOf,
  worstFirst,
} from "../../lib/findings.js";
import { nameWithFile, plural, shortHash } from "../../lib/format.js";
import { seriesName } from "../../lib/series.js";
import { symbolLabels } from "../../lib/symbols.js";
import { historyLink, hotspotsLink } from "../../lib/url.js";
import { badge, marked, testName } from "../../ui/marks.js";
import { suiteColumn } from "../../ui/suites.js";
import { Table, csvLines, tableCard } from "../../ui/table.js";
import { RUN_AGAIN, gateBadge, metricMark, noFindings, passesAgainBadge } from "../../ui/verdicts.js";

/** @typedef {import("../../lib/findings.js").Finding & {comparison: Comparison}} Found */
/** One test of one suite, with the worst finding first. @typedef {{suite: string, name: string, found: Found[]}} Row */

/** @param {Found} found @param {(name: string) => string} shorten */
function findingLink(found, shorten) {
  const { comparison, test, metric } = found;
  const byStatus = !metric && statusIsFinding(test);
  const href =
    test.has_profile && (!metric || isProfiled(comparison, metric))
      ? hotspotsLink(testInRunOf(comparison, test))
      : historyLink(comparison.after, test.name, metric?.name);
  const culprit = !byStatus && culpritOf(comparison, found);
  const badges = [
    metric && isUnconfirmed(metric) && badge("unconfirmed", RUN_AGAIN),
    gateBadge(test, metric),
    test.verdict === "regressed" && passesAgainBadge(test),
  ];
  return h(
    "a",
    { href, title: metric?.confirmed && "Confirmed by later runs" },
    h("span", { class: "faint" }, metric?.name, " "),
    metric ? metricMark(metric) : byStatus ? badge(test.status) : marked(outcomeOf(found), "profile"),
    culprit && [
      " ",
      h("span", { class: "faint brief", title: nameWithFile(culprit) }, `in ${shorten(nameWithFile(culprit))}`),
    ],
    (!byStatus || test.status === "new-failure") &&
      test.earlier &&
      h("span", { class: "faint" }, ` since ${shortHash(test.earlier.order)}`),
    badges.map((each) => each && [" ", each]),
  );
}

/** The download has a line for each finding. @type {import("../../ui/table.js").Column<Found>[]} */
const DOWNLOAD = [
  { title: "Test", value: ({ test }) => test.name },
  { title: "Suite", value: ({ comparison }) => comparison.after.suite },
  { title: "Machine", value: ({ comparison }) => seriesName(comparison.after) },
  { title: "Compared with", value: ({ comparison, test }) => test.earlier?.order ?? comparison.before?.order },
  { title: "Revision", value: ({ comparison }) => comparison.after.order },
  { title: "Metric", value: ({ metric }) => metric?.name },
  { title: "Before", value: ({ metric }) => metric?.before },
  { title: "After", value: ({ metric }) => metric?.after },
  { title: "Unit", value: ({ comparison, metric }) => metric && summaryOf(comparison, metric)?.unit },
  { title: "Change", unit: "ratio", value: ({ metric }) => metric?.ratio },
  { title: "Verdict", value: outcomeOf },
  { title: "Culprit", value: (found) => culpritOf(found.comparison, found)?.name },
];

/** Those that regressed on the most machines come first, and then the worst. @param {Found[]} all @returns {Row[]} */
function rowsOf(all) {
  /** @param {Found[]} found */
  const regressedOn = (found) =>
    new Set(found.filter(({ test }) => test.verdict === "regressed").map(({ comparison }) => comparison)).size;
  const byTest = Map.groupBy(all.toSorted(worstFirst), ({ comparison, test }) =>
    JSON.stringify([comparison.after.suite, test.name]),
  );
  return [...byTest.values()]
    .sort((a, b) => regressedOn(b) - regressedOn(a))
    .map((found) => ({ suite: found[0].comparison.after.suite, name: found[0].test.name, found }));
}

/** @param {Comparison[]} comparisons @param {string | null} day */
export function findingsCard(comparisons, day) {
  const all = comparisons.flatMap((comparison) =>
    comparison.tests.flatMap((test) => findingsOf(comparison, test)).map((finding) => ({ ...finding, comparison })),
  );
  const rows = rowsOf(all);
  const shorten = symbolLabels(all.flatMap(({ test }) => (test.culprit ? [nameWithFile(test.culprit)] : [])));
  /** @param {Found} found */
  const machineOf = ({ comparison }) => seriesName(comparison.after);
  /** @param {string} title @returns {import("../../ui/table.js").Column<Row>} */
  function machineColumn(title) {
    /** @param {Row} row */
    const own = ({ found }) => found.filter((each) => machineOf(each) === title);
    return {
      title,
      kind: "number",
      value(row) {
        const [worst] = own(row);
        return worst && ((worst.metric && judgedRatio(worst.metric)) ?? Infinity);
      },
      cell: (row) => own(row).map((found) => h("div", {}, findingLink(found, shorten))),
    };
  }
  const table = new Table({
    id: "findings",
    fileName: `findings ${day}`,
    rows,
    whenEmpty: noFindings(comparisons.filter(({ before }) => before)),
    download: (shown) =>
      csvLines(
        DOWNLOAD,
        shown.flatMap(({ found }) => found),
      ),
    columns: [
      {
        title: "Test",
        kind: "name",
        value: (row) => row.name,
        cell: ({ name, found: [worst] }) =>
          testName(name, historyLink(worst.comparison.after, name, worst.metric?.name)),
      },
      suiteColumn(),
      ...[...new Set(all.map(machineOf))].map(machineColumn),
    ],
  });
  return tableCard({ title: "Findings", note: plural(rows.length, "test"), filter: "Filter findings" }, table);
}
