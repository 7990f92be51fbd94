// What changed between two runs, by test and by function.
import { testInRunOf } from "../../lib/comparison.js";
import { h } from "../../lib/dom.js";
import { findingsOf } from "../../lib/findings.js";
import { change, fileName, nameWithFile, plural } from "../../lib/format.js";
import { symbolLabels } from "../../lib/symbols.js";
import { functionLink } from "../../lib/url.js";
import { changeMark, functionName } from "../../ui/marks.js";
import { Table, tableCard } from "../../ui/table.js";
import { noFindings } from "../../ui/verdicts.js";
import { downloadName, testColumns } from "./columns.js";

/** @param {Comparison} comparison */
export function findingsCard(comparison) {
  const rows = comparison.tests.flatMap((test) => findingsOf(comparison, test));
  const whenEmpty = noFindings([comparison]);
  const table = new Table({
    id: "findings",
    fileName: downloadName("findings", comparison),
    columns: testColumns(comparison, true),
    rows,
    first: 12,
    whenEmpty,
  });
  return tableCard({ title: "Findings", note: rows.length > 1 && "worst first" }, table);
}

/** @param {Comparison} comparison */
export function functionsCard(comparison) {
  if (comparison.functions.length === 0) return null;
  const tests = new Map(comparison.tests.map((test) => [test.name, test]));
  /** @param {string} name */
  const testInRun = (name) => testInRunOf(comparison, tests.get(name) ?? { name });
  const shorten = symbolLabels(comparison.functions.map(nameWithFile));
  const table = new Table({
    id: "functions",
    fileName: downloadName("functions", comparison),
    rows: comparison.functions,
    first: 5,
    columns: [
      {
        title: "Function",
        kind: "name",
        value: nameWithFile,
        cell: (row) => functionName(row, functionLink(testInRun(row.tests[0]), row, row.event), shorten),
      },
      {
        title: "Binary",
        kind: "name minor wide faint",
        value: (row) => row.binary,
        cell: (row) => fileName(row.binary),
      },
      { title: "Event", kind: "wide faint", value: (row) => row.event },
      {
        title: "Of each test",
        kind: "number wide",
        help: "The added cost as a share of a test, on average",
        unit: "share",
        value: (row) => row.change,
        cell: (row) => row.change != null && change(1 + row.change),
      },
      { title: "Change", kind: "number", unit: "ratio", value: (row) => row.ratio, cell: changeMark },
      { title: "Verdict", kind: "csv", value: (row) => row.verdict },
      {
        title: "Tests",
        kind: "name minor",
        value: (row) => row.tests.length,
        cell: ({ tests }) =>
          h(
            "span",
            { title: tests.join("\n") },
            tests.length === 1 ? fileName(tests[0]) : plural(tests.length, "test"),
          ),
      },
    ],
  });
  return tableCard({ title: "Functions that changed", note: "summed over all tests" }, table);
}
