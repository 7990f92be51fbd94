// Showing and choosing the suite, where a server has more than one.
import { h } from "../lib/dom.js";
import { hasSeveralSuites, suites } from "../lib/suites.js";
import { go, here, param } from "../lib/url.js";
import { dropdown } from "./controls.js";
import { empty } from "./states.js";

/** For a list that spans suites. With one suite, only the download has it.
 * @returns {import("./table.js").Column<{suite?: string | null}>} */
export const suiteColumn = () => ({
  title: "Suite",
  kind: hasSeveralSuites() ? "wide faint" : "csv",
  value: (row) => row.suite,
});

/** Narrows a list to one suite. @param {(suite: string) => void} [choose] */
export const suiteFilter = (choose = (suite) => go({ suite })) =>
  hasSeveralSuites() && dropdown("Suite", [["", "All suites"], ...suites], param("suite"), choose);

/** Goes to the namesake in another suite, if there is one.
 * @param {{suite: string}[]} namesakes @param {string} current @param {Query} [cleared] What belongs to the present suite. */
export function suiteChoice(namesakes, current, cleared) {
  const names = new Set([current, ...namesakes.map(({ suite }) => suite)]);
  return names.size > 1 && dropdown("Suite", [...names].sort(), current, (suite) => go({ ...cleared, suite }));
}

/** What a page shows in place of a guess, if its address names no suite and fits several. Otherwise null.
 * @param {string} what Such as "a test of this name". @param {{suite: string}[]} fitting */
export function suiteQuestion(what, fitting) {
  const names = [...new Set(fitting.map(({ suite }) => suite))].sort();
  if (param("suite") || names.length < 2) return null;
  const links = names.map((suite, index) => [index > 0 && ", ", h("a", { href: here({ suite }) }, suite)]);
  return empty("Which suite?", `Several have ${what}: `, links);
}
