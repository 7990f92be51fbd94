// Which function grew, and when.
import { get } from "../../lib/api.js";
import { csvHeading } from "../../lib/csv.js";
import { h } from "../../lib/dom.js";
import { functionLink, go, hotspotsLink, param, pooled } from "../../lib/url.js";
import { dropdown } from "../../ui/controls.js";
import { costChart, layerKey, layersOf } from "../../ui/cost-chart.js";
import { card } from "../../ui/layout.js";
import { empty } from "../../ui/states.js";
import { csvButton } from "../../ui/table.js";

const TITLE = "Cost by function";

/** @param {import("../../lib/axis.js").OrderAxis} axis That of the chart above. @param {import("./lines.js").Line} line */
export async function costsCard(axis, { name, history: { id, test } }) {
  /** @type {Api["SymbolHistory"][]} */
  const [history] = await get("/history/symbols", { machine_id: id, test, event: param("event") });
  if (!history?.points.length)
    return card(
      { title: TITLE },
      empty("No profiles of this test", "Send its perf.data with the run to see which function grew, and when."),
    );

  const { points, event, events } = history;
  const layers = layersOf(history, true);
  /** The latest run in which the symbol was hot. @param {import("../../ui/cost-chart.js").Layer} layer */
  const linkOf = ({ symbol, costs }) =>
    symbol &&
    functionLink(
      { run: pooled((points.findLast(({ failed }, at) => !failed && costs[at] != null) ?? points[0]).run), test },
      { binary: symbol.binary, name: symbol.qualified_name },
      event,
    );
  const rows = () => [
    [
      "Revision",
      "Status",
      ...["Total", ...layers.map(({ name }) => name)].map((title) => csvHeading(title, history.unit ?? event)),
    ],
    ...points.map(({ order, failed, total }, index) => [
      order,
      failed ? "failed" : "passed",
      ...[total, ...layers.map(({ costs }) => costs[index])].map((cost) => (failed ? null : cost)),
    ]),
  ];
  const tools = [
    events.length > 1 && dropdown("Event", events, event, (event) => go({ event })),
    csvButton("costs", rows),
  ];
  return card(
    { title: TITLE, id: "costs", note: `${event} on ${name} · a bar opens its hotspots`, tools },
    costChart(axis, history, layers, (run) => hotspotsLink({ run, test })),
    h(
      "div",
      { class: "key" },
      layers.map((layer) => h("span", {}, layerKey(layer, linkOf(layer)))),
    ),
  );
}
