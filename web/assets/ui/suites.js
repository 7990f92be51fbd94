// Showing and choosing the suite, where a server has more than one.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { hasSeveralSuites, suites } from "../lib/suites.js";
import { go, here, link, param } from "../lib/url.js";
import { dropdown } from "./controls.js";
import { empty } from "./states.js";

/** For a list that spans suites. With one suite, only the download has it.
 * @returns {import("./table.js").Column<{suite?: string | null}>} */
export const suiteColumn = () => ({
  title: "Suite",
  kind: hasSeveralSuites() ? "wide faint" : "csv",
  value: (row) => row.suite,
});

/** The bar's links stay within the suite that was chosen. @param {string} suite */
export function keepSuiteInBar(suite) {
  for (const entry of document.querySelectorAll(".bar nav a"))
    if (entry instanceof HTMLAnchorElement) entry.setAttribute("href", link(entry.pathname, { suite }));
}

/** Narrows a list to one suite. @param {(suite: string) => void} [choose] */
export const suiteFilter = (choose = (suite) => go({ suite })) =>
  hasSeveralSuites() &&
  dropdown("Suite", [["", "All suites"], ...suites], param("suite"), (suite) => {
    keepSuiteInBar(suite);
    choose(suite);
  });

/** The rows of the suite that the address names, or all. @template {{suite: string}} Row @param {Row[]} rows */
export const inChosenSuite = (rows) => rows.filter(({ suite }) => suite === (param("suite") || suite));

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

/** The same for a run's name, such as bot@1020. @param {string} run */
export async function runQuestion(run) {
  if (!hasSeveralSuites() || param("suite") || !/.@/.test(run)) return null;
  /** @type {Api["Machine"][]} */
  const machines = await get("/machines");
  return suiteQuestion(
    "this machine",
    machines.filter(({ name }) => run.startsWith(`${name}@`)),
  );
}
