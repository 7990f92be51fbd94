// A comparison's conclusions in words, as the run page, the daily report and the overview give them.
import { h } from "../lib/dom.js";
import { isUnconfirmed, statusIsFinding } from "../lib/findings.js";
import { change, count, percent, plural, words } from "../lib/format.js";
import { badge, marked } from "./marks.js";
import { empty } from "./states.js";

export const ASPECTS = /** @type {const} */ (["speed", "size"]);

export const RUN_AGAIN = "This machine's spikes could explain the jump. Run the test again.";

/** Beside a metric's change, for a test that failed in the earlier run. @param {Api["TestChange"]} test */
export const passesAgainBadge = ({ status }) => status === "fixed" && badge("passes-again");

/** Whether the adjusted change differs from the plain one by 1%, and by a fifth of its own size.
 * @param {Api["MetricChange"]} metric */
export const adjustedIsNotable = ({ ratio, adjusted }) =>
  ratio != null &&
  adjusted != null &&
  Math.abs(Math.log(adjusted / ratio)) > Math.max(0.01, Math.abs(Math.log(adjusted)) / 5);

/** A metric's change, followed by the adjusted one where they differ. @param {Api["MetricChange"]} metric */
export function metricMark(metric) {
  const { verdict, ratio, adjusted } = metric;
  const plain = ratio == null && verdict !== "unchanged" ? verdict : change(ratio);
  if (!adjustedIsNotable(metric)) return marked(verdict, plain);
  const title = "Against the test's recent level, less what the machine did to all tests. The verdict rests on this.";
  return marked(verdict, [plain, h("span", { title }, ` (adjusted ${change(adjusted)})`)]);
}

/** @param {Api["Confirmed"]} confirmed @param {string} [href] The history that lists its entries. */
export function confirmedLink({ ratio }, href) {
  const text = `${ratio == null ? "" : `${change(ratio)} `}confirmed by later runs`;
  return h("a", { href, title: text }, text);
}

/** @param {number | null} noise */
const unseen = (noise) =>
  noise == null ? "the noise is unknown" : `a change under ${percent(noise)} could not have been seen`;

/** Why the metric has no verdict, or how it got one.
 * @param {Api["MetricChange"]} metric @param {string} [history] Its address. @returns {Child} */
export function metricReason(metric, history) {
  if (metric.confirmed) return confirmedLink(metric.confirmed, history);
  if (isUnconfirmed(metric)) return [badge("unconfirmed", RUN_AGAIN), " run it again"];
  if (metric.finding === "changed" || metric.finding === "one-sided") return null;
  const finding = metric.finding === "common-shift" ? "moved only as all tests did" : words(metric.finding);
  if (!metric.inconclusive) return h("span", { class: "faint" }, finding);
  const limit = metric.noise == null ? "" : ` under ${percent(metric.noise)}`;
  return h("span", { class: "faint", title: `${finding}; ${unseen(metric.noise)}` }, `inconclusive${limit}`);
}

/** Says so if a regression here fails no gate. @param {Api["TestChange"]} test @param {Api["MetricChange"]} [metric] */
export function gateBadge(test, metric) {
  if (test.muted) return badge("muted", "It sets off no alert and fails no gate");
  const gates = metric ? metric.gates : test.fails_gate;
  return (metric ?? test).verdict === "regressed" && !gates && badge("does-not-gate");
}

/** The geometric mean's 95% interval. @param {Api["MetricSummary"]} metric */
export const meanInterval = ({ low, high, interval_from_history }) =>
  low == null ? "" : `${change(low)} to ${change(high)}${interval_from_history ? "" : " by the tests' spread alone"}`;

/** "▲ 3 ▼ 1 2 unconfirmed", or what there is to say in its place.
 * @param {Api["Comparison"]} comparison @param {(typeof ASPECTS)[number]} aspect @returns {Child[]} */
export function aspectMarks({ summary, metrics }, aspect) {
  const { regressed, improved, unconfirmed, inconclusive } = summary[aspect];
  const together = metrics.filter((metric) => metric.aspect === aspect).map(({ verdict }) => verdict);
  return [
    ...[...new Set(together)].map((verdict) => verdict !== "unchanged" && marked(verdict, "all tests")),
    regressed > 0 && marked("regressed", count(regressed)),
    improved > 0 && marked("improved", count(improved)),
    unconfirmed > 0 && h("span", { class: "faint", title: RUN_AGAIN }, `${count(unconfirmed)} unconfirmed`),
    inconclusive > 0 && h("span", { class: "faint" }, `${count(inconclusive)} inconclusive`),
  ].filter(Boolean);
}

/** What a comparison found, in short. @param {Api["Comparison"]} comparison @returns {Child[]} */
export function findingMarks(comparison) {
  const { summary } = comparison;
  const sizes = aspectMarks(comparison, "size");
  const fixed =
    summary.fixed - comparison.tests.filter((test) => test.status === "fixed" && !statusIsFinding(test)).length;
  return [
    summary.new_failures > 0 && marked("regressed", plural(summary.new_failures, "new failure")),
    summary.failing > 0 && h("span", { class: "problem" }, `${count(summary.failing)} still failing`),
    fixed > 0 && marked("improved", `${count(fixed)} fixed`),
    ...aspectMarks(comparison, "speed"),
    ...(sizes.length > 0 ? [h("span", { class: "faint" }, "size:"), ...sizes] : []),
    summary.removed > 0 && h("span", { class: "faint" }, `${count(summary.removed)} not run`),
  ].filter(Boolean);
}

/** A whole comparison in a table's cell. @param {Api["Comparison"]} comparison */
export function comparisonMarks(comparison) {
  const { result, reason } = comparison.gate;
  const marks = [...findingMarks(comparison), ...(result === "not-judged" ? [badge(result, reason ?? undefined)] : [])];
  return h("span", { class: "verdict-counts" }, marks.length > 0 ? marks : marked("", "none"));
}

/** @param {number} tests */
const hiddenSentence = (tests) => `Samples without a symbol may hide a change in ${plural(tests, "test")}.`;

/** A sentence for each metric that has inconclusive tests, and one for the profiles.
 * @param {Api["Comparison"]} comparison */
export const inconclusiveSentences = ({ metrics, summary }) => [
  ...(summary.unresolved > 0 ? [hiddenSentence(summary.unresolved)] : []),
  ...metrics
    .filter(({ inconclusive }) => inconclusive > 0)
    .map(({ name, inconclusive, inconclusive_noise: noise }) => {
      const typically = inconclusive > 1 && noise != null ? "typically, " : "";
      return `${name} is inconclusive for ${plural(inconclusive, "test")}: ${typically}${unseen(noise)}.`;
    }),
];

/** What stands for an empty list of findings. It claims no more than could be seen.
 * @param {Api["Comparison"][]} comparisons */
export function noFindings(comparisons) {
  if (comparisons.some(({ metrics }) => metrics.some(({ verdict }) => verdict !== "unchanged")))
    return empty("No single test stands out", "The tests moved together.");
  const unresolved = comparisons.reduce((sum, { summary }) => sum + summary.unresolved, 0);
  if (unresolved > 0) return empty("Cannot tell", hiddenSentence(unresolved));
  if (comparisons.some(({ summary }) => summary.inconclusive > 0))
    return empty("Inconclusive", "No change was found, but noise could hide one.");
  if (comparisons.length === 0 || comparisons.some(({ gate }) => gate.result === "not-judged"))
    return empty("Not everything could be compared");
  if (comparisons.some(({ summary }) => summary.removed > 0))
    return empty("Nothing changed beyond noise", "But not every test was run.");
  return empty("Nothing changed beyond noise");
}
