// One test's profile against an earlier one: each function's cost, and the call stacks.
import { get } from "../lib/api.js";
import { getTestComparison, testInRunOf } from "../lib/comparison.js";
import { h } from "../lib/dom.js";
import { binaryLabels, change, cost, fileName, percent, quantity, words } from "../lib/format.js";
import { functionLink, go, param, runHistoryLink } from "../lib/url.js";
import { comparedWith, runBreadcrumb } from "../ui/compared.js";
import { dropdown, linkButton } from "../ui/controls.js";
import { flameCard } from "../ui/flame-graph.js";
import { card, figures, heading, notice } from "../ui/layout.js";
import { changeMark, placeText, shareBar, functionName } from "../ui/marks.js";
import { seriesBreadcrumbs } from "../ui/series.js";
import { empty, later } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";
import { metricMark } from "../ui/verdicts.js";

/** @typedef {import("../lib/url.js").TestInRun} TestInRun */

/** The interval on a scale from half to double, with a tick at no change. @param {Api["SymbolChange"]} symbol */
function intervalCell({ low, high, verdict }) {
  if (low == null || high == null) return null;
  /** @param {number} ratio */
  const at = (ratio) => Math.max(0, Math.min(1, 0.5 + Math.log2(ratio) / 2));
  const bar = h("i", { "--from": at(low), "--to": at(high) });
  return h(
    "span",
    { class: `interval ${verdict}` },
    bar,
    h("span", { class: "faint" }, `${change(low)} to ${change(high)}`),
  );
}

/** @param {Api["SymbolChange"]} symbol */
function findingText(symbol) {
  const { finding, verdict, cause, moved_with, part, same_code } = symbol;
  const place = placeText(symbol);
  if (moved_with) return `moved, with ${moved_with}`;
  if (finding !== "changed") return words(finding);
  const onlyBesideOthers = (part ?? 0) * (verdict === "regressed" ? 1 : -1) <= 0;
  return [
    verdict,
    onlyBesideOthers ? " beside the others" : "",
    cause ? `: ${words(cause)}` : "",
    same_code ? ", code unchanged" : "",
    place && `, ${place}`,
  ].join("");
}

/** The later profile's events that a compared event stands for, the costliest first. @param {Api["EventChange"]} event */
function recordedNames({ name, pmus }) {
  const recorded = (pmus ?? []).filter(({ after }) => after != null);
  return recorded.length ? recorded.sort((a, b) => (b.after ?? 0) - (a.after ?? 0)).map((pmu) => pmu.name) : [name];
}

/** @param {TestInRun} testInRun @param {string} event @param {{binary: string}[]} rows
 * @returns {import("../ui/table.js").Column<{name: string, binary: string}>[]} */
function nameColumns(testInRun, event, rows) {
  const labelOf = binaryLabels(rows.map((row) => row.binary));
  return [
    {
      title: "Function",
      kind: "name",
      value: (row) => row.name,
      cell: (row) => functionName(row, functionLink(testInRun, row, event)),
    },
    { title: "Binary", kind: "name minor wide faint", value: (row) => row.binary, cell: (row) => labelOf(row.binary) },
  ];
}

/** @param {TestInRun} testInRun @param {Api["EventChange"]} event
 * @param {string} recorded The profile's event in which the links show a function. */
function changesCard(testInRun, event, recorded) {
  /** @param {"before" | "after"} side @returns {(symbol: Api["SymbolChange"]) => string} */
  const amount = (side) => (symbol) =>
    symbol[side] == null ? `≤ ${cost(symbol.at_most, event)}` : cost(symbol[side], event);
  const table = new Table({
    id: "symbols",
    rows: event.symbols,
    first: 25,
    whenEmpty: empty("No function has a name in either profile"),
    columns: [
      ...nameColumns(
        testInRun,
        recorded,
        event.symbols.filter((row) => row.after != null),
      ),
      { title: "Before", kind: "number wide", value: (row) => row.before, cell: amount("before") },
      {
        title: "After",
        kind: "number",
        value: (row) => row.after,
        cell: (row) => shareBar((row.after ?? 0) / event.after, amount("after")(row), row.verdict),
      },
      { title: "Change", kind: "number", value: (row) => row.ratio, cell: changeMark },
      { title: "95% interval", kind: "wide", cell: intervalCell },
      { title: "Low", kind: "csv", value: (row) => row.low },
      { title: "High", kind: "csv", value: (row) => row.high },
      {
        title: "Others",
        kind: "number wide faint",
        help: "How the other functions moved together. The finding is about the change beyond this.",
        value: (row) => row.shift,
        cell: (row) => change(row.shift),
      },
      {
        title: "Of the test",
        kind: "number wide",
        help: "The added cost, as a share of the test before",
        value: (row) => row.part,
        cell: (row) => row.part != null && change(1 + row.part),
      },
      { title: "Finding", kind: "wide faint", value: findingText },
    ],
  });
  return tableCard({ title: "Functions", note: "likeliest culprit first", filter: "Filter functions" }, table);
}

/** Keeps the source files only of functions that have a namesake. @param {Api["Profile"]["symbols"]} rows */
function withNeededFiles(rows) {
  const counts = new Map();
  for (const { name } of rows) counts.set(name, (counts.get(name) ?? 0) + 1);
  return rows.map((row) => (counts.get(row.name) > 1 ? row : { ...row, source_file: null }));
}

/** @param {TestInRun} testInRun @param {Api["Profile"]} profile @param {Api["Profile"]["events"][0]} event */
function costsCard(testInRun, profile, event) {
  const table = new Table({
    id: "symbols",
    rows: withNeededFiles(profile.symbols.filter((row) => row.event === event.name)),
    first: 25,
    whenEmpty: empty("No function has a name in this profile"),
    columns: [
      ...nameColumns(testInRun, event.name, profile.symbols),
      { title: "Samples", kind: "number wide", value: (row) => row.samples },
      { title: "Cost", kind: "number", value: (row) => row.period, cell: (row) => cost(row.period, event) },
      {
        title: "Share",
        kind: "number",
        value: (row) => row.period / event.period,
        cell: (row) => shareBar(row.period / event.period, percent(row.period / event.period)),
      },
    ],
  });
  return tableCard(
    { title: "Functions", note: "no earlier profile to compare with", filter: "Filter functions" },
    table,
  );
}

/** @param {Api["Profile"]} profile @param {Api["Profile"]["events"][0]} event */
function unresolvedCard(profile, event) {
  const table = new Table({
    id: "unresolved",
    rows: profile.unresolved.filter((row) => row.event === event.name),
    first: 5,
    columns: [
      {
        title: "Binary",
        kind: "name minor",
        value: (row) => row.binary,
        cell: (row) => h("span", { title: row.binary }, fileName(row.binary) || "–"),
      },
      {
        title: "Share",
        kind: "number",
        value: (row) => row.period / event.period,
        cell: (row) => percent(row.period / event.period),
      },
      { title: "Reason", value: (row) => row.reason },
      { title: "Remedy", kind: "prose faint", value: (row) => row.remedy },
    ],
  });
  return table.matches.length > 0 && tableCard({ title: "Samples without a function" }, table);
}

/** @param {Api["Comparison"]} comparison @param {Api["Profile"]} profile @param {Api["Profile"]["events"][0]} event @param {Api["EventChange"]} [changed] */
function summary({ tests: [test], metrics }, profile, event, changed) {
  const unresolved =
    profile.unresolved.reduce((sum, row) => sum + (row.event === event.name ? row.period : 0), 0) / event.period;
  const measured = test.metrics.slice(0, 2).map((metric) => {
    const { unit } = metrics.find(({ name }) => name === metric.name) ?? {};
    return {
      label: metric.name,
      value: metric.before == null ? quantity(metric.after, unit) : metricMark(metric),
      detail: metric.before != null && `${quantity(metric.before, unit)} → ${quantity(metric.after, unit)}`,
    };
  });
  return figures([
    ...measured,
    {
      label: (changed ?? event).name,
      value: changed ? changeMark(changed) : cost(event.period, event),
      detail: changed && `${cost(changed.before, event)} → ${cost(changed.after, event)}`,
    },
    ...(changed?.pmus ?? []).map((pmu) => ({
      label: pmu.name,
      value: cost(pmu.after, event),
      detail: `from ${cost(pmu.before, event)}`,
    })),
    changed != null && {
      label: "Common shift",
      value: change(changed.shift),
      detail: changed.shift_is_real ? "more than the machine drifts" : "may be the machine's",
    },
    {
      label: "Unresolved",
      value: percent(unresolved),
      tone: unresolved > 0.05 && "warning",
      href: unresolved > 0 ? "#unresolved" : undefined,
    },
  ]);
}

export async function render() {
  const [run, test] = [param("run"), param("test")];
  /** @type {[Comparison, Api["RunDetail"]]} */
  const [comparison, detail] = await Promise.all([
    getTestComparison(),
    get(`/runs/${encodeURIComponent(run)}`, { test }),
  ]);
  const { after, tests } = comparison;
  const history = runHistoryLink(after, test);
  const { profile, profile_error } = detail.tests[0];
  const testInRun = testInRunOf(comparison, tests[0]);
  const changes = tests[0].events ?? [];
  const asked = param("event");
  const named = changes.find(({ name, main }) => (asked ? name === asked : main));
  const wanted = named ? recordedNames(named)[0] : asked;
  const event = profile?.events.find(({ name }) => name === wanted) ?? profile?.events[0];
  const changed = changes.find((each) => recordedNames(each).includes(event?.name ?? ""));
  const events = profile?.events.map(({ name }) => name) ?? [];
  const top = heading(test, {
    breadcrumbs: [...seriesBreadcrumbs(after), runBreadcrumb(comparison)],
    detail: comparedWith(comparison),
    tools: [
      events.length > 1 && dropdown("Event", events, event?.name ?? "", (event) => go({ event })),
      history && linkButton("History", history),
    ],
  });
  if (!profile || !event)
    return [top, card({ title: "Functions" }, empty("This run has no profile of the test", profile_error))];
  return [
    top,
    summary(comparison, profile, event, changed),
    profile.warnings.map((warning) => notice("warning", warning)),
    [...new Set([...(tests[0].notes ?? []), ...profile.notes])].map((note) => notice("info", note)),
    changed ? changesCard(testInRun, changed, event.name) : costsCard(testInRun, profile, event),
    profile.has_stacks && later(() => flameCard(testInRun, event)),
    unresolvedCard(profile, event),
  ];
}
