// What a comparison comes to: its few figures, and what to bear in mind.
import { h } from "../../lib/dom.js";
import { change, count, fieldText, plural, words } from "../../lib/format.js";
import { isPatch } from "../../lib/series.js";
import { ALL_TESTS, noiseLink, param, runHistoryLink } from "../../lib/url.js";
import { figures, notice } from "../../ui/layout.js";
import { marked } from "../../ui/marks.js";
import { ASPECTS, confirmedLink, inconclusiveSentences, meanInterval } from "../../ui/verdicts.js";

const MEANS_SHOWN = 3;

/** "2 regressed, 1 improved", without the counts of zero. @param {Record<string, number>} counts */
const countsText = (counts) =>
  Object.entries(counts)
    .filter(([, number]) => number > 0)
    .map(([word, number]) => `${count(number)} ${word}`)
    .join(", ");

/** @param {Api["Summary"]} summary @param {(typeof ASPECTS)[number]} aspect */
function aspectFigure(summary, aspect) {
  const { verdict, tests, regressed, improved, unconfirmed, inconclusive } = summary[aspect];
  const doubt = unconfirmed > 0 ? "unconfirmed" : inconclusive > 0 ? "inconclusive" : "no change";
  return (
    verdict != null && {
      label: aspect === "speed" ? "Speed" : "Size",
      value: verdict === "unchanged" ? doubt : verdict,
      tone: verdict !== "unchanged" && verdict,
      detail: countsText({ regressed, improved, unconfirmed, inconclusive }) || `in ${plural(tests, "test")}`,
    }
  );
}

/** What keeps a gate that has passed from being an all-clear. @param {Api["Comparison"]} comparison */
function reservation({ gate, summary }) {
  const doubts = [
    summary.removed > 0 && "not every test was run",
    summary.unconfirmed + summary.inconclusive > 0 && "not every test is settled",
    gate.other_differences && "the patch is not all that differs from its base",
  ].filter(Boolean);
  return doubts.length > 0 && `but ${doubts.join(", and ")}`;
}

/** @param {Api["Gate"]} gate @param {Api["Comparison"]} comparison */
const gateFigure = ({ result, reason }, comparison) => ({
  label: param("before") || param("baseline") ? "Gate, if this were the base" : "Gate",
  value: words(result),
  tone: { passed: "improved", failed: "regressed", "not-judged": "warning" }[result],
  detail: reason ?? reservation(comparison),
});

/** @param {Api["Comparison"]} comparison */
function testsFigure({ summary, before }) {
  const { new_failures, fixed, failing, added, removed } = summary;
  const counts = { "newly failing": new_failures, failing, fixed, ...(before && { added, removed }) };
  return {
    label: "Tests",
    value: count(summary.tests),
    tone: new_failures > 0 && "regressed",
    detail: countsText(counts),
  };
}

/** @param {Api["Comparison"]} comparison @param {Api["MetricSummary"]} metric */
const meanFigure = ({ after }, metric) => ({
  label: metric.name,
  value: metric.verdict === "unchanged" ? change(metric.geomean) : marked(metric.verdict, change(metric.geomean)),
  detail: [`geometric mean of ${count(metric.tests)}`, metric.low != null && [h("br"), `95%: ${meanInterval(metric)}`]],
  href: runHistoryLink(after, ALL_TESTS, metric.name),
});

/** @param {Api["Comparison"]} comparison */
function suiteNotices({ after, metrics }) {
  return metrics.map(
    ({ name, verdict, confirmed, gates }) =>
      confirmed &&
      notice(
        verdict === "regressed" ? "warning" : "info",
        h("strong", {}, `All tests together ${verdict} in ${name}: `),
        confirmedLink(confirmed, runHistoryLink(after, ALL_TESTS, name)),
        gates ? "." : ". This metric does not gate.",
      ),
  );
}

/** @param {Api["Comparison"]} comparison */
function machineNotice({ machine_differences }) {
  const differences = machine_differences.map(({ field, before, after }) =>
    h("div", {}, h("code", {}, field), `: ${fieldText(before)} → ${fieldText(after)}`),
  );
  return (
    differences.length > 0 &&
    notice(
      "warning",
      h("strong", {}, "The machine is not the same in both runs, which may explain a change."),
      differences,
    )
  );
}

/** @param {Api["Comparison"]} comparison */
function doubtNotices(comparison) {
  const { before, after, gate } = comparison;
  const sentences = inconclusiveSentences(comparison).map((sentence) => h("div", {}, sentence));
  const unsure = comparison.metrics.find(({ inconclusive }) => inconclusive > 0);
  const noisy = [after, before].find((side) => side && !isPatch(side));
  return [
    !isPatch(after) &&
      before &&
      gate.result === "not-judged" &&
      notice("warning", `This run could not be judged: ${gate.reason}.`),
    sentences.length > 0 &&
      notice("info", sentences, noisy && h("a", { href: noiseLink(noisy, unsure?.name) }, "The noisiest tests")),
  ];
}

/** @param {Api["Comparison"]} comparison */
export function headline(comparison) {
  const means = comparison.metrics.filter((metric) => metric.geomean != null).slice(0, MEANS_SHOWN);
  return [
    figures([
      isPatch(comparison.after) && gateFigure(comparison.gate, comparison),
      ...ASPECTS.map((aspect) => aspectFigure(comparison.summary, aspect)),
      testsFigure(comparison),
      ...means.map((metric) => meanFigure(comparison, metric)),
    ]),
    comparison.notes.length > 0 &&
      notice(
        "info",
        comparison.notes.map((note) => h("div", {}, note)),
      ),
    suiteNotices(comparison),
    machineNotice(comparison),
    doubtNotices(comparison),
  ];
}
