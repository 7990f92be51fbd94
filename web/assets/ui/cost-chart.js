// Symbols' costs stacked over the revisions.
import { h } from "../lib/dom.js";
import { binaryLabels, cost, nameWithFile } from "../lib/format.js";
import { symbolLabels } from "../lib/symbols.js";
import { pooled } from "../lib/url.js";
import { chart, drawFailure, failureTop, swatch } from "./chart.js";
import { colour, seriesColour } from "./colours.js";
import { badge, symbolName } from "./marks.js";

/** @typedef {{name: string, colour: string, costs: (number | null)[], shorten?: (name: string) => string, symbol?: Api["SymbolHistory"]["symbols"][0]}} Layer */

/** From the bottom up. @param {Api["SymbolHistory"]} history @param {boolean} withRest @returns {Layer[]} */
export function layersOf({ symbols, points }, withRest) {
  /** @param {Api["SymbolHistory"]["symbols"][0]} symbol */
  const nameOf = (symbol) => {
    const name = nameWithFile(symbol);
    const paths = symbols.filter((other) => nameWithFile(other) === name).map((other) => other.binary);
    return paths.length > 1 ? `${name} (${binaryLabels(paths)(symbol.binary)})` : name;
  };
  const shorten = symbolLabels(symbols.map(nameOf));
  const layers = symbols.map((symbol, index) => ({
    name: nameOf(symbol),
    colour: seriesColour(index),
    costs: symbol.costs,
    symbol,
    shorten,
  }));
  const rest = [
    { name: "other functions", colour: "edge", costs: points.map((point) => point.other) },
    { name: "unresolved", colour: "faint", costs: points.map((point) => point.unresolved) },
  ];
  return [...layers, ...rest.filter(({ costs }) => withRest && costs.some(Boolean))];
}

/** @param {Layer} layer @param {string} [href] */
export const layerKey = (layer, href) => [
  swatch(layer.colour),
  layer.symbol ? symbolName(layer.name, href, layer.shorten) : h("span", {}, layer.name),
];

/**
 * @param {import("./chart.js").OrderAxis} axis @param {Api["SymbolHistory"]} history @param {Layer[]} layers
 * @param {(run: string) => string} linkOf
 */
export function costChart(axis, history, layers, linkOf) {
  const { points, event, test } = history;
  const sums = points.map(() => 0);
  const tops = layers.map(({ costs }) =>
    axis.spread(points, ({ failed }, index) => (failed ? null : (sums[index] += costs[index] ?? 0))),
  );
  const indexes = axis.spread(points, (_, index) => index);

  /** @param {import("./chart.js").Spot} spot */
  function describe({ position }) {
    const index = indexes[position];
    if (index == null) return [h("h3", {}, axis.labels[position]), h("small", {}, "No profile")];
    if (points[index].failed) return [h("h3", {}, axis.labels[position]), badge("failed")];
    /** @param {number | null} period */
    const amount = (period) => (period == null ? `≤ ${cost(points[index].at_most, history)}` : cost(period, history));
    const lines = layers.map((layer) => h("p", {}, layerKey(layer), h("strong", {}, amount(layer.costs[index]))));
    return [h("h3", {}, axis.labels[position]), lines.reverse()];
  }

  // Each bar reaches down to zero, and the lower layers are drawn over the higher ones.
  const paths = window.uPlot.paths.bars?.({ size: [0.86, 56], gap: 0 });
  return chart({
    label: `${event} of ${test} by function`,
    axis,
    fromZero: true,
    values: tops.toReversed(),
    series: layers
      .toReversed()
      .map((layer) => ({ paths, width: 0, points: { show: false }, fill: () => colour(layer.colour) })),
    format: (period) => cost(period, history),
    describe,
    linkAt: ({ position }) => (indexes[position] == null ? null : linkOf(pooled(points[indexes[position]].run))),
    decorate(plot) {
      const failures = points.filter(({ failed }) => failed).map(({ order }) => axis.positionOf(order));
      for (const position of failures) if (axis.shows(position)) drawFailure(plot, position, failureTop(plot));
    },
  });
}
