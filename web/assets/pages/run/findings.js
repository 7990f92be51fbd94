// What changed between two runs, by test and by function.
import { testInRunOf } from "../../lib/comparison.js";
import { h } from "../../lib/dom.js";
import { change, fileName, plural } from "../../lib/format.js";
import { functionLink } from "../../lib/url.js";
import { changeMark, functionName } from "../../ui/marks.js";
import { Table, tableCard } from "../../ui/table.js";
import { aspectOf, isMeasured, isUnconfirmed, noFindings, statusIsFinding } from "../../ui/verdicts.js";
import { testColumns } from "./columns.js";

/** A row for each metric that changed or may have, and one for the test if its status or only its profile did.
 * @param {Comparison} comparison @param {Api["TestChange"]} test @returns {import("./columns.js").Row[]} */
function findingsOf(comparison, test) {
  if (!isMeasured(test)) return statusIsFinding(test) ? [{ test }] : [];
  const listed = test.metrics.filter((metric) => metric.verdict !== "unchanged" || isUnconfirmed(metric));
  const byProfile =
    test.speed != null &&
    test.speed !== "unchanged" &&
    !listed.some((metric) => metric.verdict === test.speed && aspectOf(comparison, metric) === "speed");
  return [...(byProfile || statusIsFinding(test) ? [{ test }] : []), ...listed.map((metric) => ({ test, metric }))];
}

/** @param {Comparison} comparison */
export function findingsCard(comparison) {
  const rows = comparison.tests.flatMap((test) => findingsOf(comparison, test));
  const whenEmpty = noFindings([comparison]);
  const table = new Table({ id: "findings", columns: testColumns(comparison, true), rows, first: 12, whenEmpty });
  return tableCard({ title: "Findings", note: rows.length > 1 && "worst first" }, table);
}

/** @param {Comparison} comparison */
export function functionsCard(comparison) {
  if (comparison.functions.length === 0) return null;
  const tests = new Map(comparison.tests.map((test) => [test.name, test]));
  /** @param {string} name */
  const testInRun = (name) => testInRunOf(comparison, tests.get(name) ?? { name });
  const table = new Table({
    id: "functions",
    rows: comparison.functions,
    first: 5,
    columns: [
      {
        title: "Function",
        kind: "name",
        value: (row) => row.name,
        cell: (row) => functionName(row, functionLink(testInRun(row.tests[0]), row, row.event)),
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
        value: (row) => row.change,
        cell: (row) => row.change != null && change(1 + row.change),
      },
      { title: "Change", kind: "number", value: (row) => row.ratio, cell: changeMark },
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
