// The series that a history's page can show, and what tells them apart.
import { fieldText } from "../../lib/format.js";
import { isSameSeries, seriesName } from "../../lib/series.js";

/**
 * @typedef {object} Line
 * @property {Api["MetricHistory"]} history
 * @property {string} name After a split, machines share a name, and this has the id too.
 * @property {string} detail The fields in which it differs from those namesakes.
 * @property {number} style Picks its colour and dashes.
 */

/** One revision of a line. Without a point, the machine ran without the test. A failed run has no value.
 * @typedef {Api["MissingPoint"] & {point?: Api["MetricPoint"], value: number | null}} Night */

/** @param {Api["MetricHistory"][]} histories Of one suite. @param {Api["Machine"][]} machines @returns {Line[]} */
export function linesOf(histories, machines) {
  /** @param {Api["MetricHistory"]} history */
  const fieldsOf = (history) => machines.find(({ id }) => id === history.id)?.fields ?? {};
  return histories.map((history, style) => {
    const namesakes = histories.filter((other) => other !== history && isSameSeries(other, history));
    const differing = Object.entries(fieldsOf(history)).filter(([field, value]) =>
      namesakes.some((other) => fieldText(fieldsOf(other)[field]) !== fieldText(value)),
    );
    return {
      history,
      name: seriesName(history) + (namesakes.length > 0 ? ` #${history.id}` : ""),
      detail: differing.map(([field, value]) => `${field}: ${fieldText(value)}`).join(", "),
      style,
    };
  });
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
  const orders = new Set(history.points.slice(1).map(({ order }) => order));
  const ofSuite = history.suite_changes.filter(({ order }) => orders.has(order ?? ""));
  return [...history.changes, ...history.failures, ...ofSuite];
}
