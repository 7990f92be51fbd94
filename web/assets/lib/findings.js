// What a comparison found in one test, as the run page and the daily report list and download it.
import { words } from "./format.js";

/** A test, and the one of its metrics that is meant. Without one, it is about the test's status or its profile.
 * @typedef {{test: Api["TestChange"], metric?: Api["MetricChange"]}} Finding */

/** @param {Api["MetricChange"]} metric */
export const isUnconfirmed = (metric) => metric.finding === "unconfirmed";

/** The ratio on which the verdict rests. @param {Api["MetricChange"]} metric */
export const judgedRatio = ({ confirmed, adjusted, ratio }) => confirmed?.ratio ?? adjusted ?? ratio;

/** Whether the test has values to judge. One that passes again is held against its last before it failed.
 * @param {Api["TestChange"]} test */
export const isMeasured = ({ status }) => status === "passed" || status === "fixed";

/** Whether its status is the finding. A fix does not make up for a regression. @param {Api["TestChange"]} test */
export const statusIsFinding = ({ status, verdict }) =>
  status === "fixed" ? verdict !== "regressed" : status === "new-failure";

/** @param {Api["Comparison"]} comparison @param {Api["MetricChange"]} metric */
export const summaryOf = ({ metrics }, metric) => metrics.find(({ name }) => name === metric.name);

/** Whether a test's profile says anything about the metric. @param {Api["Comparison"]} comparison @param {Api["MetricChange"]} metric */
export const isProfiled = (comparison, metric) => summaryOf(comparison, metric)?.profiled ?? false;

/** What a failed run sent, such as the time until it crashed, is no value. @param {Finding} finding @param {"before" | "after"} side */
export function valueOf({ test: { status, earlier }, metric }, side) {
  const failed = side === "after" ? status === "new-failure" : status === "fixed" && !earlier;
  return failed || status === "failing" ? null : metric?.[side];
}

/** The function that explains it. @param {Api["Comparison"]} comparison @param {Finding} finding */
export const culpritOf = (comparison, { test, metric }) =>
  !metric || isProfiled(comparison, metric) ? test.culprit : null;

/** @param {Finding} finding */
const verdictOf = ({ test, metric }) =>
  metric?.verdict ?? (statusIsFinding(test) || !isMeasured(test) ? test.verdict : (test.speed ?? "unchanged"));

/** Regressions, then improvements, and each by size. A failure is larger than any change.
 * @param {Finding} a @param {Finding} b */
export function worstFirst(a, b) {
  /** @param {Finding} finding */
  const rank = (finding) => ["regressed", "improved", "unchanged"].indexOf(verdictOf(finding));
  /** @param {Finding} finding */
  const size = ({ test, metric }) =>
    !metric && statusIsFinding(test)
      ? Infinity
      : Math.abs(Math.log((metric ? judgedRatio(metric) : test.culprit?.ratio) ?? (metric ? Infinity : 1)));
  return rank(a) - rank(b) || size(b) - size(a) || 0;
}

/** One for each metric that changed or may have, and one for the test if its status or only its profile did.
 * @param {Api["Comparison"]} comparison @param {Api["TestChange"]} test @returns {Finding[]} */
export function findingsOf(comparison, test) {
  if (!isMeasured(test)) return statusIsFinding(test) ? [{ test }] : [];
  const listed = test.metrics.filter((metric) => metric.verdict !== "unchanged" || isUnconfirmed(metric));
  const ofSpeed = listed.filter(
    (metric) => metric.verdict === test.speed && summaryOf(comparison, metric)?.aspect === "speed",
  );
  const isExplained = test.culprit ? ofSpeed.some((metric) => isProfiled(comparison, metric)) : ofSpeed.length > 0;
  const byProfile = test.speed != null && test.speed !== "unchanged" && !isExplained;
  const found = [
    ...(byProfile || statusIsFinding(test) ? [{ test }] : []),
    ...listed.map((metric) => ({ test, metric })),
  ];
  return found.sort(worstFirst);
}

/** Its outcome in a word or two. @param {Finding} finding */
export function outcomeOf(finding) {
  const { test, metric } = finding;
  if (!isMeasured(test) || (!metric && statusIsFinding(test))) return words(test.status);
  if (metric && isUnconfirmed(metric)) return "unconfirmed";
  return verdictOf(finding) === "unchanged" && (metric ?? test).inconclusive ? "inconclusive" : verdictOf(finding);
}
