// One function's own cost over the revisions.
import { get } from "../../lib/api.js";
import { OrderAxis } from "../../lib/axis.js";
import { h } from "../../lib/dom.js";
import { seriesQuery } from "../../lib/series.js";
import { here, pooled } from "../../lib/url.js";
import { loadCharts } from "../../lib/vendor.js";
import { costChart, layerKey, layersOf } from "../../ui/cost-chart.js";
import { card } from "../../ui/layout.js";
import { UNMARKED } from "./code/marking.js";

/**
 * A name can pass from one function to another, as a lambda's number does. Then it means the one that had it at the
 * first of these orders.
 * @param {Api["SymbolHistory"]} history @param {(string | undefined)[]} orders @param {string} name
 */
function functionsNamed({ symbols, points }, orders, name) {
  const named = symbols.filter(({ loose }) => !loose);
  const holders = orders.map((order) => {
    const at = points.findIndex((point) => point.order === order);
    return named.filter((each) => each.costs[at] != null && spellingAt(each, at)?.qualified_name === name);
  });
  return holders.find((found) => found.length > 0) ?? named;
}

/** @param {Api["SymbolCosts"]} symbol @param {number} at */
const spellingAt = ({ spellings = [] }, at) => spellings.findLast(({ point }) => point <= at) ?? spellings.at(0);

/** @param {Comparison} comparison @param {{test: string, symbol: string, binary: string, event?: string}} wanted */
export async function historyCard({ before, after }, wanted) {
  /** @type {[Api["SymbolHistory"][], void]} */
  const [list] = await Promise.all([get("/history/symbols", { ...seriesQuery(after), ...wanted }), loadCharts()]);
  // After a split, several machines have the name.
  const all =
    list.find(({ points }) => points.some(({ run }) => run === after.id)) ??
    list.findLast(({ points }) => points.some(({ order }) => order === after.order)) ??
    list[list.length - 1];
  const symbols = all ? functionsNamed(all, [after.order, before?.order], wanted.symbol) : [];
  if (symbols.length === 0) return null;
  const history = { ...all, symbols };
  /** @param {string} run */
  function linkOf(run) {
    const at = history.points.findIndex((point) => pooled(point.run) === run);
    const spelling = symbols.length === 1 ? spellingAt(symbols[0], at) : undefined;
    const named = spelling && { symbol: spelling.qualified_name, binary: spelling.binary };
    return here({ ...UNMARKED, run, before: null, baseline: null, exact: null, ...named });
  }
  const layers = layersOf(history, false);
  return card(
    { title: "Cost over the revisions", id: "history", note: `${history.event}, without callees` },
    costChart(new OrderAxis([history.points]), history, layers, linkOf),
    layers.length > 1 &&
      h(
        "div",
        { class: "key" },
        layers.map((layer) => h("span", {}, layerKey(layer))),
      ),
  );
}
