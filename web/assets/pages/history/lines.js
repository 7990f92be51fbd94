// The series that a history's page can show, and what tells them apart.
import { get } from "../../lib/api.js";
import { fieldText } from "../../lib/format.js";
import { isSameSeries, seriesName, withNamesakes } from "../../lib/series.js";

/**
 * @typedef {object} Choice
 * @property {Api["HistoryName"]} series
 * @property {string} name After a split, machines share a name, and this has the id too.
 * @property {string} detail The fields in which it differs from those namesakes.
 * @property {number} style Picks its colour and dashes.
 */

/** A choice that is shown. @typedef {Choice & {history: Api["MetricHistory"]}} Line */

/** One revision of a line. Without a point, the machine ran without the test. A failed run has no value.
 * @typedef {Api["MissingPoint"] & {point?: Api["MetricPoint"], value: number | null}} Night */

/** @param {Api["HistoryName"][]} list Of one suite. @param {Api["Machine"][]} machines @returns {Choice[]} */
export function choicesOf(list, machines) {
  /** @param {Api["HistoryName"]} series */
  const fieldsOf = (series) => machines.find(({ id }) => id === series.id)?.fields ?? {};
  const named = withNamesakes(list, ({ id }) => id);
  return list.map((series, style) => {
    const namesakes = list.filter((other) => other !== series && isSameSeries(other, series));
    const differing = Object.entries(fieldsOf(series)).filter(([field, value]) =>
      namesakes.some((other) => fieldText(fieldsOf(other)[field]) !== fieldText(value)),
    );
    return {
      series,
      name: seriesName(named[style]),
      detail: differing.map(([field, value]) => `${field}: ${fieldText(value)}`).join(", "),
      style,
    };
  });
}

/** Only the histories of one reply share an axis, so they are loaded together.
 * @param {Choice[]} choices @param {string} metric Empty for the first one's main metric. @returns {Promise<Line[]>} */
export async function loadLines(choices, metric) {
  const machine_id = choices.map(({ series }) => String(series.id));
  /** @type {Api["MetricHistory"][]} */
  const histories = await get("/history", { test: choices[0].series.test, machine_id, metric });
  const lines = choices.flatMap((choice) =>
    histories.filter(({ id }) => id === choice.series.id).map((history) => ({ ...choice, history })),
  );
  const main = lines[0].history.metric;
  return lines.every(({ history }) => history.metric === main) ? lines : loadLines(choices, main);
}

/** Oldest first. @param {Api["MetricHistory"]} history @returns {Night[]} */
export function nightsOf({ points, missing }) {
  return [
    ...points.map((point) => ({ ...point, point, value: point.failed ? null : point.value })),
    ...missing.map((night) => ({ ...night, value: null })),
  ].sort((a, b) => a.position - b.position);
}

/** The test's own entries, and the suite's from the test's time. @param {Api["MetricHistory"]} history */
export function entriesOf(history) {
  const orders = new Set(
    history.points
      .filter(({ value, failed }) => value != null && !failed)
      .slice(1)
      .map(({ order }) => order),
  );
  const ofSuite = history.suite_changes.filter(({ order }) => orders.has(order ?? ""));
  return [...history.changes, ...history.failures, ...ofSuite];
}
