// One function: its instructions in two runs, its cost over the revisions, and the other tests in which it is hot.
import { ApiError, get, getOfRun } from "../lib/api.js";
import { OrderAxis } from "../lib/axis.js";
import { getTestComparison, testInRunOf } from "../lib/comparison.js";
import { h } from "../lib/dom.js";
import { binaryLabels, cost, nameWithFile, percent } from "../lib/format.js";
import { shortSymbol } from "../lib/symbols.js";
import { isPatch, seriesQuery } from "../lib/series.js";
import { functionLink, go, here, hotspotsLink, param, params } from "../lib/url.js";
import { loadCharts } from "../lib/vendor.js";
import { runBreadcrumb } from "../ui/compared.js";
import { dropdown } from "../ui/controls.js";
import { costChart, layersOf } from "../ui/cost-chart.js";
import { card, columns, figures, heading } from "../ui/layout.js";
import { changeMark, shareBar, testName } from "../ui/marks.js";
import { seriesBreadcrumbs } from "../ui/series.js";
import { empty, later, messageOf } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";
import { disassemblyCard } from "./function/disassembly.js";

/** @param {unknown} error */
const isNotFound = (error) => error instanceof ApiError && error.status === 404;

/** @param {string} title @param {() => Promise<Child>} render If it fails with a 404, the card shows the message. */
function cardOrReason(title, render) {
  return later(() =>
    render().catch((error) => {
      if (!isNotFound(error)) throw error;
      return card({ title }, empty("Nothing to show", messageOf(error)));
    }),
  );
}

/** @param {Api["RunName"]} run @param {string | undefined} binary */
async function historyCard(run, binary) {
  /** @type {[Api["SymbolHistory"][], void]} */
  const [[history]] = await Promise.all([
    get("/history/symbols", { ...seriesQuery(run), binary, ...params("test", "symbol", "event") }),
    loadCharts(),
  ]);
  if (!history) return null;
  const chart = costChart(new OrderAxis([history.points]), history, layersOf(history, false), (run) =>
    here({ run, before: null }),
  );
  return card({ title: "Cost over the revisions", id: "history", note: history.event }, chart);
}

/** @param {import("../lib/url.js").TestInRun} testInRun @param {string} name */
async function testsCard(testInRun, name) {
  /** @type {Api["FunctionTest"][]} */
  const rows = await getOfRun(testInRun.run, "function-tests", { symbol: name });
  const labelOf = binaryLabels(rows.map((row) => row.binary));
  const hasNamesakes = new Set(rows.map((row) => row.test)).size < rows.length;
  /** @type {import("../ui/table.js").Column<Api["FunctionTest"]>} */
  const binaryColumn = {
    title: "Binary",
    kind: "name faint",
    value: (row) => row.binary,
    cell: (row) => h("span", { title: row.binary }, labelOf(row.binary)),
  };
  const table = new Table({
    id: "tests",
    rows,
    first: 8,
    columns: [
      {
        title: "Test",
        kind: "name major",
        value: (row) => row.test,
        cell: (row) => testName(row.test, functionLink({ ...testInRun, test: row.test }, { binary: row.binary, name })),
      },
      ...(hasNamesakes ? [binaryColumn] : []),
      { title: "Cost", kind: "number", value: (row) => row.period, cell: (row) => cost(row.period, row) },
      {
        title: "Share",
        kind: "number",
        value: (row) => row.share,
        cell: (row) => shareBar(row.share, percent(row.share)),
      },
    ],
  });
  return tableCard({ title: "Tests in which it is hot" }, table);
}

export async function render() {
  const [name, test] = [param("symbol"), param("test")];
  const comparison = await getTestComparison();
  const { after, before, tests } = comparison;
  const testInRun = testInRunOf(comparison, tests[0]);
  const events = tests[0].events ?? [];
  const event = events.find((each) => (param("event") ? each.name === param("event") : each.main));
  const wanted = { before: testInRun.before, ...params("test", "symbol", "binary", "event") };
  /** @type {Api["ChosenFunction"] | null} */
  const chosen = await getOfRun(after.ref, "function", wanted).catch((error) => {
    if (!isNotFound(error)) throw error;
    return null;
  });
  const namesakes = event?.symbols.filter((each) => each.name === chosen?.name) ?? [];
  const symbol = namesakes.find((each) => each.binary === chosen?.binary && each.source_file === chosen?.source_file);
  const binary = chosen?.binary || param("binary");
  const showsBinary = Boolean(param("binary")) || namesakes.length > 1;
  const code = async () => disassemblyCard(await getOfRun(after.ref, "annotation", wanted), before, after);
  return [
    heading(shortSymbol(name), {
      title: h("span", { class: "symbol" }, shortSymbol(name)),
      breadcrumbs: [...seriesBreadcrumbs(after), runBreadcrumb(comparison), [test, hotspotsLink(testInRun)]],
      detail: [
        shortSymbol(name) !== name && h("code", { class: "full-name" }, name),
        showsBinary && h("span", { title: binary }, `in ${binaryLabels(namesakes.map((each) => each.binary))(binary)}`),
      ],
      tools:
        events.length > 1 &&
        dropdown(
          "Event",
          events.map((each) => each.name),
          event?.name ?? "",
          (event) => go({ event }),
        ),
    }),
    event &&
      symbol &&
      figures([
        {
          label: "Change",
          value: changeMark(symbol),
          detail: symbol.finding === "changed" ? "beyond sampling noise" : symbol.finding.replaceAll("-", " "),
        },
        {
          label: "Before",
          value: cost(symbol.before, event),
          detail: symbol.before != null && `${percent(symbol.before / event.before)} of ${event.name}`,
        },
        {
          label: "After",
          value: cost(symbol.after, event),
          detail: symbol.after != null && `${percent(symbol.after / event.after)} of ${event.name}`,
        },
      ]),
    cardOrReason("Instructions", code),
    columns(
      !isPatch(after) &&
        cardOrReason("Cost over the revisions", () => historyCard(after, param("binary") ? binary : undefined)),
      later(() => testsCard(testInRun, chosen ? nameWithFile(chosen) : name)),
    ),
  ];
}
