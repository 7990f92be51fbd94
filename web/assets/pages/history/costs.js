// Which function grew, and when.
import { get } from "../../lib/api.js";
import { OrderAxis } from "../../lib/axis.js";
import { h } from "../../lib/dom.js";
import { seriesName, seriesQuery } from "../../lib/series.js";
import { functionLink, go, hotspotsLink, param, pooled } from "../../lib/url.js";
import { dropdown } from "../../ui/controls.js";
import { costChart, layerKey, layersOf } from "../../ui/cost-chart.js";
import { card } from "../../ui/layout.js";
import { empty } from "../../ui/states.js";
import { csvButton } from "../../ui/table.js";

const TITLE = "Cost by function";

/** @param {OrderAxis | null} axis That of the chart above, if any. @param {Series & {test: string}} of */
export async function costsCard(axis, of) {
  const { test } = of;
  /** @type {Api["SymbolHistory"][]} */
  const [history] = await get("/history/symbols", { ...seriesQuery(of), test, event: param("event") });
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
      { run: pooled((points.findLast((_, at) => costs[at] != null) ?? points[0]).run), test },
      symbol,
      event,
    );
  const rows = () => [
    ["Revision", "Total", ...layers.map(({ name }) => name)],
    ...points.map((point, index) => [point.order, point.total, ...layers.map(({ costs }) => costs[index])]),
  ];
  const tools = [
    events.length > 1 && dropdown("Event", events, event, (event) => go({ event })),
    csvButton("costs", rows),
  ];
  return card(
    { title: TITLE, id: "costs", note: `${event} on ${seriesName(of)} · a bar opens its hotspots`, tools },
    costChart(axis ?? new OrderAxis([points]), history, layers, (run) => hotspotsLink({ run, test })),
    h(
      "div",
      { class: "key" },
      layers.map((layer) => h("span", {}, layerKey(layer, linkOf(layer)))),
    ),
  );
}
