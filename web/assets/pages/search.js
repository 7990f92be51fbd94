// Tests, functions, machines and revisions by a part of their names: the best of each kind, or one kind page by page.
import { get } from "../lib/api.js";
import { byId, h } from "../lib/dom.js";
import { binaryLabels, count, moment, nameWithFile, percent, revision } from "../lib/format.js";
import { seriesName, seriesOf } from "../lib/series.js";
import { symbolLabels } from "../lib/symbols.js";
import { functionLink, go, here, historyLink, param, params, pooled, runLink } from "../lib/url.js";
import { linkButton, stepper } from "../ui/controls.js";
import { heading } from "../ui/layout.js";
import { functionName, testName } from "../ui/marks.js";
import { seriesLink } from "../ui/series.js";
import { empty } from "../ui/states.js";
import { suiteColumn, suiteFilter } from "../ui/suites.js";
import { Table, tableCard } from "../ui/table.js";

const OF_EACH_KIND = 10;
const ON_A_PAGE = 500;

/** @typedef {keyof Api["Search"]["counts"]} Kind */

/** @type {Record<Kind, string>} */
const TITLES = { tests: "Tests", functions: "Functions", machines: "Machines", revisions: "Revisions" };
const KINDS = /** @type {Kind[]} */ (Object.keys(TITLES));

/** @template Row @param {Kind} id @param {Row[]} rows @param {import("../ui/table.js").Column<Row>[]} columns */
const tableOf = (id, rows, columns) => new Table({ id, rows, columns, first: rows.length });

/** @param {Api["Search"]} found */
const testTable = ({ tests }) =>
  tableOf("tests", tests, [
    {
      title: "Test",
      kind: "name major",
      value: (row) => row.name,
      cell: (row) => testName(row.name, historyLink({ suite: row.suite }, row.name)),
    },
    suiteColumn(),
  ]);

/** @param {Api["Search"]} found */
function functionTable({ functions }) {
  const shorten = symbolLabels(functions.map(nameWithFile));
  const binaryLabel = binaryLabels(functions.map(({ binary }) => binary));
  return tableOf("functions", functions, [
    {
      title: "Function",
      kind: "name",
      value: nameWithFile,
      cell: (row) => functionName(row, functionLink({ run: pooled(row.run), test: row.test }, row), shorten),
    },
    {
      title: "Binary",
      kind: "name minor wide faint",
      value: (row) => row.binary,
      cell: (row) => h("span", { title: row.binary }, binaryLabel(row.binary)),
    },
    { title: "Hottest in", kind: "name minor wide", value: (row) => `${row.test} on ${seriesName(row)}` },
    { title: "Share", kind: "number", unit: "share", value: (row) => row.share, cell: (row) => percent(row.share) },
    suiteColumn(),
  ]);
}

/** @param {Api["Search"]} found @param {Api["Machine"][]} machines */
function machineTable(found, machines) {
  const series = found.machines.flatMap(({ suite, name }) => {
    const machine = machines.find((each) => each.suite === suite && each.name === name);
    return machine ? seriesOf(machine) : [];
  });
  return tableOf("machines", series, [
    { title: "Machine", kind: "name major", value: seriesName, cell: seriesLink },
    suiteColumn(),
  ]);
}

/** @param {Api["Search"]} found */
const revisionTable = ({ revisions }) =>
  tableOf("revisions", revisions, [
    {
      title: "Revision",
      value: (row) => row.order,
      cell: (row) => h("a", { href: runLink(pooled(row.run)) }, revision(row)),
    },
    { title: "Machine", kind: "name major", value: seriesName },
    { title: "Time", kind: "wide faint", value: (row) => row.time, cell: (row) => moment(row.time) },
    suiteColumn(),
  ]);

/** @type {Record<Kind, (found: Api["Search"], machines: Api["Machine"][]) => Table<any>>} */
const TABLES = { tests: testTable, functions: functionTable, machines: machineTable, revisions: revisionTable };

/** The head of a card with the best of its kind. @param {Kind} kind @param {number} all */
function bestHead(kind, all) {
  if (all <= OF_EACH_KIND) return { note: count(all) };
  const tools = linkButton(`Show all ${count(all)}`, here({ kind, page: null }));
  return { note: `the first ${OF_EACH_KIND} of ${count(all)}`, tools };
}

/** The head of a card with one page of its kind. @param {number} page From 1. @param {number} all */
function pageHead(page, all) {
  if (all <= ON_A_PAGE) return { note: count(all) };
  const end = Math.min(all, page * ON_A_PAGE);
  return {
    note: `${count((page - 1) * ON_A_PAGE + 1)} to ${count(end)} of ${count(all)}`,
    tools: stepper("page", page > 1 ? here({ page: page - 1 }) : null, end < all ? here({ page: page + 1 }) : null),
  };
}

export async function render() {
  const q = param("q").trim();
  byId("search").setAttribute("value", q);
  if (!q)
    return [
      heading("Search"),
      empty("Type a part of a name above", "A test, a function, a machine, a revision, or a run such as bot@latest."),
    ];
  const only = KINDS.find((kind) => kind === param("kind"));
  const page = Math.max(1, Math.trunc(Number(param("page"))) || 1);
  const part = only ? { offset: (page - 1) * ON_A_PAGE, limit: ON_A_PAGE } : { limit: OF_EACH_KIND };
  /** @type {[Api["Search"], Api["Machine"][]]} */
  const [found, machines] = await Promise.all([get("/search", { q, ...params("suite"), ...part }), get("/machines")]);
  const cards = (only ? [only] : KINDS)
    .filter((kind) => found[kind].length > 0)
    .map((kind) => {
      const head = only ? pageHead(page, found.counts[kind]) : bestHead(kind, found.counts[kind]);
      return tableCard({ title: TITLES[kind], ...head }, TABLES[kind](found, machines));
    });
  const nothing = only
    ? empty(`No ${page > 1 ? "more" : "such"} ${only}`)
    : empty("Nothing has such a name", "Functions are found only where they are hot in a machine's latest profiles.");
  return [
    heading(`Search for “${q}”`, {
      detail: only && [`Only ${only}. `, h("a", { href: here({ kind: null, page: null }) }, "Show every kind")],
      tools: suiteFilter((suite) => go({ suite, page: null })),
    }),
    cards.length > 0 ? cards : nothing,
  ];
}
