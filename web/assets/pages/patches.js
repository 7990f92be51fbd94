// The patch runs, each against its base, and any two of them against each other.
import { get } from "../lib/api.js";
import { getComparison } from "../lib/comparison.js";
import { h, put } from "../lib/dom.js";
import { count, moment, orderName, runName, shortHash } from "../lib/format.js";
import { PATCHES, byOrder } from "../lib/series.js";
import { go, here, param, params, pooled, runLink } from "../lib/url.js";
import { checkbox, linkButton, segments } from "../ui/controls.js";
import { heading } from "../ui/layout.js";
import { badge } from "../ui/marks.js";
import { empty, whenSeen } from "../ui/states.js";
import { suiteColumn, suiteFilter } from "../ui/suites.js";
import { Table, lateColumn, tableCard } from "../ui/table.js";
import { findingMarks } from "../ui/verdicts.js";

/** One push on one machine, as the last of its runs. `replaces` is the id of the push before it.
 * @typedef {Api["Run"] & {patch: Api["Patch"], replaces?: number}} Push */

const PUSHES_AT_FIRST = 30;

/** @param {Api["Run"]} a @param {Api["Run"]} b */
const newestFirst = (a, b) => b.start_time.localeCompare(a.start_time) || b.id - a.id;

/** @param {Api["Run"][]} runs @returns {Push[]} */
function pushesOf(runs) {
  const pushes = byOrder(runs.toSorted(newestFirst)).flatMap(([run]) =>
    run.patch ? [{ ...run, patch: run.patch }] : [],
  );
  /** @param {Push} push */
  const keyOf = ({ machine_id, patch }) => `${machine_id} ${patch.label}`;
  const replaced = new Map(pushes.filter(({ patch }) => patch.replaced).map((push) => [keyOf(push), push.id]));
  return pushes.map((push) => ({ ...push, replaces: push.patch.replaced ? undefined : replaced.get(keyOf(push)) }));
}

/** @type {Map<number, Promise<Comparison>>} */
const comparisons = new Map();

/** A column that needs the comparison with the base, which is loaded once, and only for a row in view.
 * @param {(comparison: Comparison) => Child} show */
const comparedColumn = (show) =>
  lateColumn(async (/** @type {Push} */ { id }) => {
    const comparison = comparisons.get(id) ?? getComparison(pooled(id), { detail: "findings" });
    comparisons.set(id, comparison);
    return show(await comparison.catch((error) => (comparisons.delete(id), Promise.reject(error))));
  }, whenSeen);

/** @param {Comparison} comparison */
function baseCell({ before }) {
  if (!before) return h("span", { class: "faint" }, "none");
  return h("a", { href: runLink(before.ref), title: runName(before) }, orderName(before));
}

/** @param {Comparison} comparison */
function verdictCell(comparison) {
  const { after, gate } = comparison;
  const marks = h("span", { class: "verdict-counts" }, findingMarks(comparison));
  const result = badge(gate.result, gate.reason ?? undefined);
  return h("a", { href: runLink(after.ref) }, result, " ", marks);
}

/** Ticking two pushes, and the bar that compares the later with the earlier. */
function pairChoice() {
  /** @type {Set<Push>} */
  const ticked = new Set();
  const bar = h("div", { class: "triage tools", role: "group", "aria-label": "Chosen pushes", hidden: true });

  /** @param {Push} push @param {boolean} on */
  function toggle(push, on) {
    ticked[on ? "add" : "delete"](push);
    const [later, earlier] = [...ticked].sort(newestFirst);
    bar.hidden = ticked.size === 0;
    put(
      bar,
      h("strong", { "aria-live": "polite" }, `${count(ticked.size)} selected`),
      ticked.size === 2
        ? linkButton(
            `Compare ${later.order} with ${earlier.order}`,
            runLink(pooled(later.id), { before: pooled(earlier.id) }),
          )
        : h("span", { class: "faint" }, "Tick two pushes to compare them."),
    );
  }

  /** @type {import("../ui/table.js").Column<Push>} */
  const column = {
    title: "Select",
    kind: "tick",
    head: h("span", { role: "img", "aria-label": "Select" }),
    cell: (push) => checkbox(`Select ${runName(push)}`, ticked.has(push), (on) => toggle(push, on)),
  };
  return { bar, column };
}

export async function render() {
  const all = pushesOf(await get("/runs", { ...params("suite", "machine"), branch: PATCHES }));
  const showsReplaced = param("pushes") === "all";
  const pair = pairChoice();
  /** @type {Table<Push>} */
  const table = new Table({
    id: "patches",
    rows: all.filter(({ patch }) => showsReplaced || !patch.replaced),
    first: PUSHES_AT_FIRST,
    whenEmpty: empty("No patch runs", "Send one with ", h("code", {}, "perfledger submit --try LABEL"), "."),
    columns: [
      pair.column,
      {
        title: "Patch",
        kind: "name minor",
        value: ({ patch }) => patch.label,
        cell: ({ id, patch }) => [
          h("a", { href: runLink(pooled(id)), title: patch.label }, patch.label),
          patch.replaced && [" ", badge("replaced")],
        ],
      },
      { title: "Machine", value: (push) => push.machine },
      suiteColumn(),
      {
        title: "Revision",
        kind: "wide faint",
        value: ({ patch }) => patch.revision,
        cell: ({ patch }) => patch.revision && shortHash(patch.revision),
      },
      { title: "Base", kind: "wide", ...comparedColumn(baseCell) },
      { title: "Time", kind: "wide faint", value: (push) => push.start_time, cell: (push) => moment(push.start_time) },
      {
        title: "Verdict",
        help: "The gate's result and the findings, against the base",
        ...comparedColumn(verdictCell),
      },
      {
        title: "Last push",
        kind: "wide",
        help: "Compares with the push that this one replaced",
        cell: ({ id, replaces }) =>
          replaces != null && h("a", { href: runLink(pooled(id), { before: pooled(replaces) }) }, "compare"),
      },
      { title: "Replaced", kind: "csv", value: ({ patch }) => (patch.replaced ? "replaced" : null) },
    ],
  });
  /** @type {[string, string][]} */
  const choices = [
    ["", "Current pushes"],
    ["all", "Also replaced ones"],
  ];
  return [
    heading("Patches", {
      detail: param("machine")
        ? [`On ${param("machine")}. `, h("a", { href: here({ machine: null }) }, "Show all machines")]
        : "Runs of changes that have not landed, each against its base. Tick two to compare them.",
      tools: [suiteFilter(), segments("Pushes", choices, showsReplaced ? "all" : "", (pushes) => go({ pushes }))],
    }),
    tableCard({ title: "Patch runs", note: "newest first", filter: "Filter patches" }, table),
    pair.bar,
  ];
}
