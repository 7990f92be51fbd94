// The hottest functions of a run, over all its tests.
import { getOfRun } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { binaryLabels, cost, count, nameWithFile, percent, plural, revision, runName } from "../lib/format.js";
import { NOTABLE_UNRESOLVED, symbolLabels } from "../lib/symbols.js";
import { functionLink, go, here, hotspotsLink, param, params, refOf, runLink } from "../lib/url.js";
import { dropdown, segments } from "../ui/controls.js";
import { figures, heading, notice } from "../ui/layout.js";
import { functionName, generatedBadge, shareBar, testName } from "../ui/marks.js";
import { seriesBreadcrumbs } from "../ui/series.js";
import { empty } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";

const FUNCTIONS_AT_FIRST = 2000;

/** @type {[string, string][]} */
const SORTS = [
  ["cost", "By cost"],
  ["mean-share", "Each test weighs the same"],
];

/** @param {Api["Top"]} top @param {string} run */
function functionsCard(top, run) {
  const { functions, function_count, event, sort } = top;
  const shorten = symbolLabels(functions.map(nameWithFile));
  const labelOf = binaryLabels(functions.map(({ binary }) => binary));
  /** The bar is in the column that ranks. @param {number} share @param {Api["Top"]["sort"]} ranking */
  const shareCell = (share, ranking) => (sort === ranking ? shareBar(share, percent(share)) : percent(share));
  /** @param {Api["TopFunction"]} row */
  const linkOf = ({ costliest_test, binary, qualified_name }) =>
    functionLink({ run, test: costliest_test.name }, { binary, name: qualified_name }, event);
  const table = new Table({
    id: "functions",
    fileName: `hottest ${top.run.machine}@${revision(top.run)}`,
    rows: functions,
    first: 40,
    whenEmpty: empty("No function has a name in these profiles"),
    columns: [
      {
        title: "Function",
        kind: "name",
        value: nameWithFile,
        cell: (row) => functionName(row, linkOf(row), shorten),
      },
      {
        title: "Binary",
        kind: "name minor wide faint",
        value: (row) => labelOf(row.binary),
        cell: (row) => h("span", { title: row.binary }, labelOf(row.binary)),
      },
      {
        title: "Cost",
        kind: "number wide",
        unit: top.unit ?? event,
        value: (row) => row.period,
        cell: (row) => cost(row.period, top),
      },
      {
        title: "Share",
        kind: "number",
        unit: "share",
        help: "Of the cost of all tests together, so a long test weighs more",
        value: (row) => row.share,
        cell: (row) => shareCell(row.share, "cost"),
      },
      {
        title: "Mean share",
        kind: "number",
        unit: "share",
        help: "The mean of its shares of each test",
        value: (row) => row.mean_share,
        cell: (row) => shareCell(row.mean_share, "mean-share"),
      },
      {
        title: "Tests",
        kind: "number wide",
        help: "Those in which it is hot",
        value: (row) => row.tests,
        cell: (row) => count(row.tests),
      },
      {
        title: "Costliest in",
        kind: "name minor wide",
        value: (row) => row.costliest_test.name,
        cell: ({ costliest_test: { name } }) => testName(name, hotspotsLink({ run, test: name })),
      },
    ],
  });
  const note =
    functions.length < function_count
      ? [
          `the hottest ${count(functions.length)} · `,
          h("a", { href: here({ limit: 0 }) }, `load all ${count(function_count)}`),
        ]
      : count(function_count);
  return tableCard({ title: "Functions", note, filter: "Filter functions" }, table);
}

/** @param {Api["Top"]} top */
function leftOutCard({ left_out }) {
  const table = new Table({
    id: "left-out",
    rows: left_out,
    first: 5,
    columns: [
      { title: "Test", kind: "name", value: (row) => row.test, cell: (row) => testName(row.test) },
      { title: "Reason", kind: "prose", value: (row) => row.reason },
    ],
  });
  return left_out.length > 0 && tableCard({ title: "Tests that do not count", note: count(left_out.length) }, table);
}

export async function render() {
  if (!param("run")) return [heading("Hottest functions"), empty("Choose a run", h("a", { href: "/runs" }, "Runs"))];
  /** @type {Api["Top"]} */
  const top = await getOfRun(param("run"), "top", {
    ...params("event", "sort"),
    limit: param("limit") || FUNCTIONS_AT_FIRST,
  });
  const { event, events, longest_test, unresolved, below_threshold } = top;
  const run = refOf(top.run, param("run"));
  return [
    heading("Hottest functions", {
      title: ["Hottest functions", generatedBadge(top.run.machine_fields)],
      breadcrumbs: [...seriesBreadcrumbs(top.run), [runName(top.run), runLink(run)]],
      tools: [
        events.length > 1 &&
          dropdown(
            "Event",
            events.map(({ name }) => name),
            event,
            (event) => go({ event }),
          ),
        segments("Ranking", SORTS, top.sort, (sort) => go({ sort })),
      ],
    }),
    figures([
      { label: event, value: cost(top.period, top), detail: `in ${plural(top.tests, "test")}` },
      {
        label: "Longest test",
        value: percent(longest_test.share),
        detail: longest_test.name,
        href: hotspotsLink({ run, test: longest_test.name }),
      },
      {
        label: "Below the threshold",
        value: percent(below_threshold.share),
        detail: "in functions too cold to be stored",
      },
      {
        label: "Unresolved",
        value: percent(unresolved.share),
        tone: unresolved.share > NOTABLE_UNRESOLVED && "warning",
        detail: "in no known function",
      },
    ]),
    top.notes.map((note) => notice("info", note)),
    functionsCard(top, run),
    leftOutCard(top),
  ];
}
