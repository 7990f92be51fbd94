// One day across the machines: which tests changed, and where.
import { get } from "../lib/api.js";
import { getComparison } from "../lib/comparison.js";
import { h } from "../lib/dom.js";
import { onBranch, seriesName, withNamesakes } from "../lib/series.js";
import { go, link, param, params, pooled } from "../lib/url.js";
import { byRange, commitList, rangeName } from "../ui/commits.js";
import { stepper } from "../ui/controls.js";
import { card, heading } from "../ui/layout.js";
import { branchFilter } from "../ui/series.js";
import { empty } from "../ui/states.js";
import { suiteFilter } from "../ui/suites.js";
import { findingsCard } from "./daily/findings.js";
import { machinesCard } from "./daily/machines.js";

/** @typedef {Api["DayMachine"] & {comparison: Comparison | null}} Entry */

const COMMITS_SHOWN = 3;

/** A day that is picked from the calendar is shown at once. One that is typed changes with each digit, so it waits
 * for Enter. @param {string | null} day */
function dayPicker(day) {
  let isTyping = false;
  /** @type {HTMLInputElement} */
  const input = h("input", {
    type: "date",
    value: day,
    min: "1970-01-01",
    max: "9999-12-31",
    required: true,
    "aria-label": "Day",
    onkeydown: () => (isTyping = true),
    onpointerdown: () => (isTyping = false),
    onchange: () => (isTyping ? (show.hidden = false) : form.requestSubmit()),
  });
  const show = h("button", { hidden: true }, "Show");
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    go({ day: input.value });
  }
  const form = h("form", { class: "tools", onsubmit }, input, show);
  return form;
}

/** @param {Entry[]} entries */
function commitsCard(entries) {
  const ranges = byRange(entries, ({ comparison }) => (comparison?.before ? comparison.commits : null)).map(
    ({ range, items }) =>
      h(
        "div",
        { class: "range" },
        h("div", { class: "faint" }, `${rangeName(range)} on ${[...new Set(items.map(seriesName))].join(", ")}`),
        commitList(range, COMMITS_SHOWN),
      ),
  );
  return ranges.length > 0 && card({ title: "Commits", id: "commits" }, ranges);
}

/** @param {Api["DayMachine"] & Series} entry @returns {Promise<Entry>} */
async function withComparison(entry) {
  const { run, before, namesake } = entry;
  if (!run) return { ...entry, comparison: null };
  const comparison = await getComparison(pooled(run), { before: before && pooled(before), detail: "findings" });
  return { ...entry, comparison: { ...comparison, after: { ...comparison.after, namesake } } };
}

export async function render() {
  /** @type {Api["Day"]} */
  const { day, earlier_day, later_day, machines } = await get("/daily", params("day", "suite"));
  /** @type {Entry[]} */
  const entries = await Promise.all(
    onBranch(
      withNamesakes(machines, (entry) => entry.machine_id),
      param("branch"),
    ).map(withComparison),
  );
  const comparisons = entries.flatMap(({ comparison }) => comparison ?? []);
  /** @param {string | null} day */
  const dayLink = (day) => day && link("/daily", { day, ...params("suite", "branch") });
  const tools = [
    suiteFilter(),
    branchFilter(machines, param("branch"), (branch) => go({ branch })),
    dayPicker(day),
    stepper("day", dayLink(earlier_day), dayLink(later_day)),
  ];
  return [
    heading(day ? `Daily report, ${day}` : "Daily report", {
      detail: "Each machine's last revision of the day, against its last one from before that day.",
      tools,
    }),
    entries.length > 0 && machinesCard(entries, day),
    comparisons.length > 0
      ? [findingsCard(comparisons, day), commitsCard(entries)]
      : card({ title: "Findings" }, empty("No machine ran on this day")),
  ];
}
