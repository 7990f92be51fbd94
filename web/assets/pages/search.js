// Tests, functions, machines and revisions by a part of their names.
import { get } from "../lib/api.js";
import { byId, h } from "../lib/dom.js";
import { fileName, moment, percent, revision } from "../lib/format.js";
import { seriesName, seriesOf } from "../lib/series.js";
import { functionLink, historyLink, param, pooled, runLink } from "../lib/url.js";
import { heading } from "../ui/layout.js";
import { symbolName, testName } from "../ui/marks.js";
import { seriesLink } from "../ui/series.js";
import { empty } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";

/** @template Row @param {string} title @param {Row[]} rows @param {import("../ui/table.js").Column<Row>[]} columns */
const results = (title, rows, columns) =>
  rows.length > 0 && tableCard({ title }, new Table({ id: title.toLowerCase(), rows, columns, first: 10 }));

export async function render() {
  const q = param("q").trim();
  byId("search").setAttribute("value", q);
  if (!q)
    return [heading("Search"), empty("Type a part of a name above", "A test, a function, a machine or a revision.")];
  /** @type {[Api["Search"], Api["Machine"][]]} */
  const [found, machines] = await Promise.all([get("/search", { q }), get("/machines")]);
  const series = found.machines.flatMap(({ suite, name }) => {
    const machine = machines.find((each) => each.suite === suite && each.name === name);
    return machine ? seriesOf(machine) : [];
  });
  const cards = [
    results("Tests", found.tests, [
      {
        title: "Test",
        kind: "name major",
        value: (row) => row.name,
        cell: (row) => testName(row.name, historyLink({ suite: row.suite }, row.name)),
      },
      { title: "Suite", kind: "faint", value: (row) => row.suite },
    ]),
    results("Functions", found.functions, [
      {
        title: "Function",
        kind: "name",
        value: (row) => row.name,
        cell: (row) => symbolName(row.name, functionLink({ run: pooled(row.run), test: row.test }, row)),
      },
      {
        title: "Binary",
        kind: "name minor wide faint",
        value: (row) => row.binary,
        cell: (row) => fileName(row.binary),
      },
      { title: "Hottest in", kind: "name minor", value: (row) => `${row.test} on ${seriesName(row)}` },
      { title: "Share", kind: "number", value: (row) => row.share, cell: (row) => percent(row.share) },
    ]),
    results("Machines", series, [
      { title: "Machine", kind: "name major", value: seriesName, cell: seriesLink },
      { title: "Suite", kind: "faint", value: (row) => row.suite },
    ]),
    results("Revisions", found.revisions, [
      {
        title: "Revision",
        value: (row) => row.order,
        cell: (row) => h("a", { href: runLink(pooled(row.run)) }, revision(row)),
      },
      { title: "Machine", kind: "name major", value: seriesName },
      { title: "Time", kind: "faint", value: (row) => row.time, cell: (row) => moment(row.time) },
    ]),
  ];
  return [
    heading(`Search for “${q}”`),
    cards.some(Boolean)
      ? cards
      : empty("Nothing has such a name", "Functions are found only where they are hot in a machine's latest profiles."),
  ];
}
