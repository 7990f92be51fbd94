// One test's profile against an earlier one: each function's cost, and the call stacks.
import { ApiError, get } from "../lib/api.js";
import { getTestComparison, testInRunOf } from "../lib/comparison.js";
import { h } from "../lib/dom.js";
import { runName } from "../lib/format.js";
import { NOTABLE_UNRESOLVED } from "../lib/symbols.js";
import { go, here, hotspotsLink, param, params, runHistoryLink } from "../lib/url.js";
import { comparedWith, runBreadcrumb } from "../ui/compared.js";
import { dropdown, linkButton } from "../ui/controls.js";
import { card, heading, notice } from "../ui/layout.js";
import { badge, generatedBadge } from "../ui/marks.js";
import { seriesBreadcrumbs } from "../ui/series.js";
import { empty, later } from "../ui/states.js";
import { changesCard, costsCard } from "./hotspots/functions.js";
import { stackCards } from "./hotspots/stacks.js";
import { summary } from "./hotspots/summary.js";
import { needsCommand, repairNotices, unresolvedCard, unresolvedRows } from "./hotspots/unresolved.js";

/** The later profile's events that a compared event stands for, the costliest first. @param {Api["EventChange"]} event */
function recordedNames({ name, pmus }) {
  const recorded = (pmus ?? []).filter(({ after }) => after != null);
  return recorded.length ? recorded.sort((a, b) => (b.after ?? 0) - (a.after ?? 0)).map((pmu) => pmu.name) : [name];
}

/** The test's result, and the fields of the machine. Empty if the run lacks the test.
 * @param {string} run @returns {Promise<{result?: Api["TestResult"], fields?: Record<string, unknown>}>} */
async function testIn(run) {
  try {
    /** @type {Api["RunDetail"]} */
    const detail = await get(`/runs/${encodeURIComponent(run)}`, params("suite", "test"));
    return { result: detail.tests[0], fields: detail.run.machine_fields };
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return {};
    throw error;
  }
}

/** @typedef {Api["Profile"] | null | undefined} MaybeProfile */

/** A name may leave out the modifiers, as in "cycles" for "cycles:u". @param {MaybeProfile} profile @param {string} name */
const namedEvent = (profile, name) =>
  profile?.events.find((event) => event.name === name) ??
  profile?.events.find((event) => event.name.startsWith(`${name}:`));

/** The one of that name, or else the first. @param {MaybeProfile} profile @param {string} name */
const eventOf = (profile, name) => namedEvent(profile, name) ?? profile?.events[0];

/** Says that another event is shown than the address names, and leads to the earlier run if that has it.
 * @param {Side} run @param {Api["EventTotal"]} shown @param {Side | null} [before] */
async function otherEvent(run, shown, before) {
  const earlier = before && namedEvent((await testIn(before.ref)).result?.profile, param("event"));
  const href = earlier && here({ run: before.ref, before: null, baseline: null, event: earlier.name });
  return notice(
    "warning",
    `${runName(run)} has no recording of ${param("event")}, so this is ${shown.name}. `,
    before && href && h("a", { href }, `Show it in ${runName(before)}`),
  );
}

/** @param {Api["TestChange"]} test */
const hasFailed = ({ status }) => status === "new-failure" || status === "failing";

/** @param {Comparison} comparison @param {Record<string, unknown> | undefined} fields @param {Child} [eventChoice] */
function top(comparison, fields, eventChoice) {
  const { after, tests } = comparison;
  const [{ name, status }] = tests;
  const history = runHistoryLink(after, name);
  const showsStatus = status !== "passed" && (comparison.before || status !== "added");
  return heading(name, {
    title: [name, showsStatus && badge(status), generatedBadge(fields)],
    breadcrumbs: [...seriesBreadcrumbs(after), runBreadcrumb(comparison)],
    detail: comparedWith(comparison),
    tools: [eventChoice, history && linkButton("History", history)],
  });
}

/** Says why the later run has no profile, and shows the earlier one's if there is one.
 * @param {Comparison} comparison @param {Api["TestResult"] | undefined} result */
async function withoutProfile({ before, after, tests: [test] }, result) {
  const run = runName(after);
  const why = !result
    ? `${run} did not run this test`
    : `${hasFailed(test) ? `The test failed in ${run}, which` : run} has no profile of it`;
  const profile = before && (await testIn(before.ref)).result?.profile;
  const event = eventOf(profile, param("event"));
  if (!before || !profile || !event) return card({ title: "Functions" }, empty(why, result?.profile_error));
  const earlier = { run: before.ref, test: test.name };
  return [
    notice("warning", h("strong", {}, why), result?.profile_error ? `: ${result.profile_error}. ` : ". ", [
      "These are the functions of ",
      h("a", { href: hotspotsLink(earlier) }, runName(before)),
      ".",
    ]),
    param("event") && !namedEvent(profile, param("event")) && (await otherEvent(before, event)),
    costsCard(earlier, profile, event, `in ${runName(before)}`),
  ];
}

/** @param {Comparison} comparison @param {Api["EventTotal"]} event */
function whyNotCompared({ before, tests: [test] }, event) {
  if (hasFailed(test)) return "not compared, since a failed test may have stopped at any point";
  if (!before) return "no earlier run to compare with";
  if (test.status === "added") return `${runName(before)} did not run this test`;
  if (test.status === "fixed") return `not compared, since the test failed in ${runName(before)}`;
  return `${runName(before)} has no profile of ${event.name} to compare with`;
}

/** Only where they matter, since they take another request.
 * @param {Side | null} before @param {Api["EventChange"] | undefined} changed @param {string} name */
async function earlierUnresolved(before, changed, name) {
  if (!before || !changed || changed.unresolved_before <= NOTABLE_UNRESOLVED * changed.before) return [];
  const profile = (await testIn(before.ref)).result?.profile;
  return unresolvedRows(profile, eventOf(profile, name), runName(before));
}

export async function render() {
  const [comparison, { result, fields }] = await Promise.all([getTestComparison(), testIn(param("run"))]);
  const [test] = comparison.tests;
  const changes = test.events ?? [];
  const asked = param("event");
  const named = changes.find(({ name, main }) => (asked ? name === asked : main));
  const profile = result?.profile;
  const event = eventOf(profile, named ? recordedNames(named)[0] : asked);
  if (!profile || !event) return [top(comparison, fields), await withoutProfile(comparison, result)];

  const testInRun = testInRunOf(comparison, test);
  const changed = changes.find((each) => recordedNames(each).includes(event.name));
  const events = profile.events.map(({ name }) => name);
  const ownUnresolved = unresolvedRows(profile, event, runName(comparison.after));
  const unresolved = [...ownUnresolved, ...(await earlierUnresolved(comparison.before, changed, event.name))];
  /** A notice with the command says the same, and more. @param {string} sentence */
  const isNews = (sentence) =>
    !unresolved.some(
      (row) => needsCommand(row) && sentence.endsWith(row.remedy) && sentence.includes(row.binary ?? ""),
    );
  return [
    top(comparison, fields, events.length > 1 && dropdown("Event", events, event.name, (event) => go({ event }))),
    asked && !named && !namedEvent(profile, asked) && (await otherEvent(comparison.after, event, comparison.before)),
    summary(comparison, event, changed, ownUnresolved),
    repairNotices(unresolved),
    profile.warnings.filter(isNews).map((warning) => notice("warning", warning)),
    [...new Set([...(test.notes ?? []), ...profile.notes])].filter(isNews).map((note) => notice("info", note)),
    changed
      ? changesCard(testInRun, changed, event.name)
      : costsCard(testInRun, profile, event, whyNotCompared(comparison, event)),
    profile.has_stacks && later(() => stackCards(testInRun, event)),
    unresolvedCard(unresolved.sort((a, b) => b.share - a.share)),
  ];
}
