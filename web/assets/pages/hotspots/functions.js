// The table of a test's functions: their changes, or their costs in a single profile.
import { h } from "../../lib/dom.js";
import { binaryLabels, change, cost, nameWithFile, percent, words } from "../../lib/format.js";
import { symbolLabels } from "../../lib/symbols.js";
import { functionLink } from "../../lib/url.js";
import { changeMark, functionName, placeText, shareBar } from "../../ui/marks.js";
import { empty } from "../../ui/states.js";
import { Table, tableCard } from "../../ui/table.js";

/** @typedef {import("../../lib/url.js").TestInRun} TestInRun */
/** @typedef {{name: string, binary: string, source_file?: string | null, exact_name?: string}} Named */

const NOTABLE_SHIFT = 0.05; // A smaller one is only in the figures and the download, which leaves room for the names.

/** Of an event's periods, for a download. @param {{name: string, unit?: Api["EventUnit"]}} event */
export const costUnit = ({ name, unit }) => unit ?? name;

/** The interval on a scale from half to double, with a tick at no change. @param {Api["SymbolChange"]} symbol */
function intervalCell({ low, high, verdict }) {
  if (low == null || high == null) return null;
  /** @param {number} ratio */
  const at = (ratio) => Math.max(0, Math.min(1, 0.5 + Math.log2(ratio) / 2));
  const bar = h("i", { "--from": at(low), "--to": at(high) });
  return h(
    "span",
    { class: `interval ${verdict}` },
    bar,
    h("span", { class: "faint" }, `${change(low)} to ${change(high)}`),
  );
}

/** @param {Api["SymbolChange"]} symbol */
function findingText(symbol) {
  const { finding, verdict, cause, moved_with, part, same_code } = symbol;
  const place = placeText(symbol);
  if (moved_with) return `moved, with ${moved_with}`;
  if (finding === "unresolved") return symbol.at_most == null ? "cannot tell: unresolved" : "cannot tell";
  if (finding !== "changed") return words(finding);
  const onlyBesideOthers = (part ?? 0) * (verdict === "regressed" ? 1 : -1) <= 0;
  return [
    verdict,
    onlyBesideOthers ? " beside the others" : "",
    cause ? `: ${words(cause)}` : "",
    same_code ? ", code unchanged" : "",
    place && `, ${place}`,
  ].join("");
}

/** @param {TestInRun} testInRun @param {string} event @param {Named[]} rows
 * @param {Named[]} later Those whose binaries' paths need telling apart.
 * @returns {import("../../ui/table.js").Column<Named>[]} */
function nameColumns(testInRun, event, rows, later = rows) {
  const labelOf = binaryLabels(later.map((row) => row.binary));
  const shorten = symbolLabels(rows.map(nameWithFile));
  /** @param {Named} row */
  const linkOf = (row) =>
    functionLink(testInRun, row.exact_name ? { binary: row.binary, name: row.exact_name } : row, event);
  return [
    {
      title: "Function",
      kind: "name major",
      value: nameWithFile,
      cell: (row) => functionName(row, linkOf(row), shorten),
    },
    { title: "Binary", kind: "name minor wide faint", value: (row) => row.binary, cell: (row) => labelOf(row.binary) },
  ];
}

/** @param {TestInRun} testInRun @param {Api["EventChange"]} event
 * @param {string} recorded The profile's event in which the links show a function. */
export function changesCard(testInRun, event, recorded) {
  /** @param {"before" | "after"} side @returns {(symbol: Api["SymbolChange"]) => string} */
  const amount = (side) => (symbol) => {
    if (symbol[side] != null) return cost(symbol[side], event);
    return symbol.finding === "unresolved" ? "unresolved" : `≤ ${cost(symbol.at_most, event)}`;
  };
  const unit = costUnit(event);
  const shiftMatters = event.symbols.some(({ shift }) => Math.abs((shift ?? 1) - 1) >= NOTABLE_SHIFT);
  const table = new Table({
    id: "symbols",
    rows: event.symbols,
    first: 25,
    whenEmpty: empty("No function has a name in either profile"),
    columns: [
      ...nameColumns(
        testInRun,
        recorded,
        event.symbols,
        event.symbols.filter((row) => row.after != null),
      ),
      { title: "Before", kind: "number wide", unit, value: (row) => row.before, cell: amount("before") },
      {
        title: "After",
        kind: "number",
        unit,
        value: (row) => row.after,
        cell: (row) => shareBar((row.after ?? 0) / event.after, amount("after")(row), row.verdict),
      },
      { title: "At most, where not listed", kind: "csv", unit, value: (row) => row.at_most },
      { title: "Change", kind: "number", unit: "ratio", value: (row) => row.ratio, cell: changeMark },
      { title: "95% interval", kind: "wide", cell: intervalCell },
      { title: "Low", kind: "csv", unit: "ratio", value: (row) => row.low },
      { title: "High", kind: "csv", unit: "ratio", value: (row) => row.high },
      {
        title: "Others",
        kind: shiftMatters ? "number wide faint" : "csv",
        unit: "ratio",
        help: "How the other functions moved together. The finding is about the change beyond this.",
        value: (row) => row.shift,
        cell: (row) => change(row.shift),
      },
      {
        title: "Of the test",
        kind: "number wide",
        unit: "share",
        help: "The added cost, as a share of the test before",
        value: (row) => row.part,
        cell: (row) => row.part != null && change(1 + row.part),
      },
      { title: "Finding", kind: "finding wide faint", value: findingText },
    ],
  });
  return tableCard({ title: "Functions", note: "likeliest culprit first", filter: "Filter functions" }, table);
}

/** Shows the source files only of functions that have a namesake here. A link needs the file anyway, since another
 * run may have one. @param {Api["Profile"]["symbols"]} rows */
function withNeededFiles(rows) {
  const counts = new Map();
  for (const { name } of rows) counts.set(name, (counts.get(name) ?? 0) + 1);
  return rows.map((row) => ({
    ...row,
    exact_name: nameWithFile(row),
    source_file: counts.get(row.name) > 1 ? row.source_file : null,
  }));
}

/** @param {TestInRun} testInRun @param {Api["Profile"]} profile @param {Api["EventTotal"]} event @param {string} note */
export function costsCard(testInRun, profile, event, note) {
  const rows = withNeededFiles(profile.symbols.filter((row) => row.event === event.name));
  const table = new Table({
    id: "symbols",
    rows,
    first: 25,
    whenEmpty: empty("No function has a name in this profile"),
    columns: [
      ...nameColumns(testInRun, event.name, rows),
      { title: "Samples", kind: "number wide", value: (row) => row.samples },
      {
        title: "Cost",
        kind: "number",
        unit: costUnit(event),
        value: (row) => row.period,
        cell: (row) => cost(row.period, event),
      },
      {
        title: "Share",
        kind: "number",
        unit: "share",
        value: (row) => row.period / event.period,
        cell: (row) => shareBar(row.period / event.period, percent(row.period / event.period)),
      },
    ],
  });
  return tableCard({ title: "Functions", note, filter: "Filter functions" }, table);
}
