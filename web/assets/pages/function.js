// One function in two runs: its cost, its code, its callers and callees, its history, and the tests in which it is hot.
import { ApiError, getOfRun } from "../lib/api.js";
import { getTestComparison, testInRunOf } from "../lib/comparison.js";
import { h } from "../lib/dom.js";
import { binaryLabels, nameWithFile, runName } from "../lib/format.js";
import { isPatch } from "../lib/series.js";
import { shortSymbol, symbolLabels } from "../lib/symbols.js";
import { go, hotspotsLink, param, params } from "../lib/url.js";
import { comparedWith, runBreadcrumb } from "../ui/compared.js";
import { dropdown } from "../ui/controls.js";
import { card, columns, heading, notice } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { seriesBreadcrumbs } from "../ui/series.js";
import { empty, later } from "../ui/states.js";
import { codeCard } from "./function/code.js";
import { historyCard } from "./function/history.js";
import { callsCards, candidatesCard, namesakesCard, piecesCard } from "./function/related.js";
import { isPureCaller, summary } from "./function/summary.js";
import { testsCards } from "./function/tests.js";

/** With the `fields` of the later run's machine.
 * @typedef {Awaited<ReturnType<typeof getTestComparison>> & {fields: Record<string, unknown>}} TestComparison */

/**
 * What the page's parts are about.
 * @typedef {object} Subject
 * @property {TestComparison} comparison
 * @property {import("../lib/url.js").TestInRun} testInRun
 * @property {Api["ChosenFunction"]} chosen
 * @property {(name: string) => string} shorten
 */

/** @param {unknown} error @returns {error is ApiError} */
const isNotFound = (error) => error instanceof ApiError && error.status === 404;

/** @param {TestComparison} comparison @param {string} name
 * @param {{shorten?: (name: string) => string, detail?: Child, tools?: Child}} [parts] */
function top(comparison, name, { shorten = shortSymbol, detail, tools } = {}) {
  const testInRun = testInRunOf(comparison, comparison.tests[0]);
  const short = shorten(name) || "Functions";
  return heading(short, {
    title: [h("span", { class: "symbol" }, short), generatedBadge(comparison.fields)],
    breadcrumbs: [
      ...seriesBreadcrumbs(comparison.after),
      runBreadcrumb(comparison),
      [testInRun.test, hotspotsLink(testInRun)],
    ],
    detail: [shorten(name) !== name && h("code", { class: "full-name" }, name), detail],
    tools,
  });
}

/** @param {Api["ChosenFunction"]} chosen */
const eventChoice = ({ event, events }) =>
  events.length > 1 && dropdown("Event", events, event, (event) => go({ event }));

/** @param {Subject} subject */
function functionHeading({ comparison, chosen, shorten }) {
  const { binary, aliases, candidates } = chosen;
  const file = !chosen.source_file && chosen.qualified_name.slice(0, -chosen.name.length - 1);
  const label = binaryLabels(candidates.map((each) => each.binary))(binary);
  return top(comparison, nameWithFile(chosen), {
    shorten,
    detail: [
      binary && [file ? `From ${file}, in ` : "In ", h("span", { title: binary }, label), ". "],
      aliases && ["The same code is also called ", h("code", {}, aliases.map(shorten).join(", ")), ". "],
      chosen.before && chosen.after && comparedWith(comparison),
    ],
    tools: eventChoice(chosen),
  });
}

/** Says why a side has no figures. @param {Subject} subject */
function missingSide({ comparison: { before, after }, chosen }) {
  const [lacking, other] = chosen.after ? [before, after] : [after, before];
  if ((chosen.before && chosen.after) || !lacking || !other) return null;
  return notice(
    chosen.after ? "info" : "warning",
    `${runName(lacking)} has no recording of ${chosen.event} for this function, so this is only ${runName(other)}.`,
  );
}

/** Only a function above the threshold has its code stored. A side that may lack only its name is left out.
 * @param {Subject} subject @param {(name: string | null) => void} onShown */
function code({ comparison: { before, after }, testInRun, chosen, shorten }, onShown) {
  if (chosen.pieces.length === 0) return null;
  const [hasBefore, hasAfter] = [chosen.before, chosen.after].map((side) => side != null && !side.unresolved);
  const isCompared = hasBefore && hasAfter;
  const shown = hasAfter || !before ? after : before;
  const unknown = chosen.after?.unresolved ? after : chosen.before?.unresolved ? before : null;
  const wanted = {
    test: testInRun.test,
    ...(isCompared ? { before: testInRun.before } : { alone: "true" }),
    symbol: param("exact") ? param("symbol") : chosen.qualified_name,
    binary: chosen.binary,
    event: chosen.event,
    ...params("exact"),
  };
  const note =
    unknown &&
    `Its cost in ${runName(unknown)} is unknown, since samples in its binary are unresolved. This is only ${runName(shown)}.`;
  const runs = { before: isCompared ? before : null, after: shown };
  return later(() => codeCard({ runs, pieces: chosen.pieces, shorten, onShown }, wanted, note));
}

/** A patch run has none, nor has a function that was never above the threshold.
 * @param {TestComparison} comparison @param {Parameters<typeof historyCard>[1]} wanted */
function history(comparison, wanted) {
  if (isPatch(comparison.after)) return null;
  return later(() =>
    historyCard(comparison, wanted).catch((error) => {
      if (!isNotFound(error)) throw error;
      return null;
    }),
  );
}

/** @param {Subject} subject */
function functionPage(subject) {
  const { comparison, testInRun, chosen } = subject;
  const wanted = { test: testInRun.test, symbol: chosen.qualified_name, binary: chosen.binary, event: chosen.event };
  const pieces = piecesCard(subject);
  const [calls, instructions] = [callsCards(subject), [pieces?.element, code(subject, (name) => pieces?.mark(name))]];
  const sides = [chosen.before, chosen.after];
  const isMostlyCaller = sides.every((side) => !side || (side.inclusive ?? 0) >= 10 * (side.own ?? 0));
  return [
    functionHeading(subject),
    missingSide(subject),
    summary(subject),
    isMostlyCaller ? [calls, instructions] : [instructions, calls],
    columns(
      !isPureCaller(chosen) && history(comparison, wanted),
      later(() => testsCards(subject, wanted)),
    ),
    namesakesCard(subject),
  ];
}

/** @param {TestComparison} comparison @param {Api["ChosenFunction"]} chosen */
function labelsFor({ tests: [test] }, chosen) {
  const listed = (test.events ?? []).flatMap((event) => event.symbols);
  const functions = [chosen, ...listed, ...chosen.candidates, ...chosen.callers, ...chosen.callees, ...chosen.pieces];
  const names = functions.map(({ name, ...rest }) => name && nameWithFile({ name, ...rest }));
  return symbolLabels([...names.filter((name) => name != null), ...(chosen.aliases ?? [])]);
}

export async function render() {
  /** @type {[Awaited<ReturnType<typeof getTestComparison>>, Api["RunSummary"]]} */
  const [compared, run] = await Promise.all([getTestComparison(), getOfRun(param("run"), "summary")]);
  const comparison = { ...compared, fields: run.machine_fields };
  const [test] = comparison.tests;
  const testInRun = testInRunOf(comparison, test);
  const event = param("event") || test.events?.find((each) => each.main)?.name;
  const wanted = { test: param("test"), symbol: param("symbol"), binary: param("binary"), event };
  // A function that neither run has may be hot at other revisions.
  const elsewhere = () => wanted.symbol && history(comparison, wanted);
  /** @type {Api["ChosenFunction"]} */
  let chosen;
  try {
    chosen = await getOfRun(comparison.after.ref, "function", { ...wanted, before: testInRun.before });
  } catch (error) {
    if (!isNotFound(error)) throw error;
    const reason = card({ title: "Cost", id: "absent" }, empty("Nothing to show", error.message));
    return [top(comparison, wanted.symbol), reason, elsewhere()];
  }
  const subject = { comparison, testInRun, chosen, shorten: labelsFor(comparison, chosen) };
  if (chosen.match === "one") return functionPage(subject);
  return [
    top(comparison, wanted.symbol, { tools: eventChoice(chosen) }),
    candidatesCard(subject),
    chosen.match === "similar" && elsewhere(),
  ];
}
