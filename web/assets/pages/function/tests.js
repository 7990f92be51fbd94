// The tests of a run in which a function is hot, apart from those that have its name in another binary.
import { getOfRun } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { binaryLabels, cost, percent } from "../../lib/format.js";
import { functionLink } from "../../lib/url.js";
import { shareBar, testName } from "../../ui/marks.js";
import { Table, tableCard } from "../../ui/table.js";

/** @typedef {import("../function.js").Subject} Subject */

/** @param {Subject} subject @param {string} id @param {Api["FunctionTest"][]} rows @param {boolean} showsBinary */
function testsTable({ comparison, testInRun, chosen }, id, rows, showsBinary) {
  const labelOf = binaryLabels([chosen.binary, ...rows.map((row) => row.binary)]);
  /** The order that this test falls back on says nothing about the others. @param {Api["FunctionTest"]} row */
  function linkOf({ test, binary, qualified_name, event }) {
    const before = test === testInRun.test ? testInRun.before : (comparison.passedOver ?? comparison.before)?.ref;
    return functionLink({ run: testInRun.run, before, test }, { binary, name: qualified_name }, event);
  }
  return new Table({
    id,
    rows,
    first: 8,
    columns: [
      { title: "Test", kind: "name major", value: (row) => row.test, cell: (row) => testName(row.test, linkOf(row)) },
      {
        title: "Binary",
        kind: showsBinary ? "name faint" : "csv",
        value: (row) => row.binary,
        cell: (row) => h("span", { title: row.binary }, labelOf(row.binary)),
      },
      {
        title: "Cost",
        kind: "number",
        unit: chosen.unit ?? chosen.event,
        value: (row) => row.period,
        cell: (row) => cost(row.period, row),
      },
      {
        title: "Share",
        kind: "number",
        unit: "share",
        value: (row) => row.share,
        cell: (row) => shareBar(row.share, percent(row.share)),
      },
    ],
  });
}

/** @param {Subject} subject @param {Query} wanted */
export async function testsCards(subject, wanted) {
  /** @type {Api["FunctionTest"][]} */
  const rows = await getOfRun(subject.testInRun.run, "function-tests", wanted);
  const [same, others] = [rows.filter((row) => row.same_binary), rows.filter((row) => !row.same_binary)];
  const note = subject.chosen.event;
  return [
    same.length > 0 &&
      tableCard({ title: "Tests in which it is hot", note }, testsTable(subject, "tests", same, false)),
    others.length > 0 &&
      tableCard({ title: "Its name in other binaries", note }, testsTable(subject, "other-tests", others, true)),
  ];
}
