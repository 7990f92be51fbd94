// Naming a series, and choosing one.
import { h } from "../lib/dom.js";
import { MAIN_LINE, isPatch, seriesName, seriesOf } from "../lib/series.js";
import { hasSeveralSuites } from "../lib/suites.js";
import { go, link, machineLink, param } from "../lib/url.js";
import { dropdown } from "./controls.js";
import { inChosenSuite, suiteChoice, suiteQuestion } from "./suites.js";

/** Links to its runs. @param {Series} of */
export const seriesLink = (of) => h("a", { href: machineLink(of), title: seriesName(of) }, seriesName(of));

/** The way from the list of runs, or of patches, to a series. @param {Series} of @returns {[string, string][]} */
export function seriesBreadcrumbs(of) {
  const [list, path] = isPatch(of) ? ["Patches", "/patches"] : ["Runs", "/runs"];
  return [[list, path], ...suiteBreadcrumbs(path, of), [isPatch(of) ? of.machine : seriesName(of), machineLink(of)]];
}

/** None where there is only one suite. @param {string} path Of a list. @param {{suite: string}} of
 * @returns {[string, string][]} */
export const suiteBreadcrumbs = (path, { suite }) => (hasSeveralSuites() ? [[suite, link(path, { suite })]] : []);

/** @param {string} label @param {Series[]} list @param {Series} current @param {(series: Series) => void} choose */
export function seriesDropdown(label, list, current, choose) {
  const byName = new Map([...list, current].map((series) => [seriesName(series), series]));
  return dropdown(label, [...byName.keys()], seriesName(current), (name) => choose(byName.get(name) ?? current));
}

/** Narrows a list to one branch. It is left out where there are none.
 * @param {Pick<Series, "branch">[]} list @param {string} chosen @param {(branch: string) => void} choose */
export function branchFilter(list, chosen, choose) {
  const names = new Set([...list.map(({ branch }) => branch ?? ""), chosen]);
  const branches = [...names].filter((name) => name && name !== MAIN_LINE).sort();
  return (
    (branches.length > 0 || chosen !== "") &&
    dropdown("Branch", [["", "All branches"], [MAIN_LINE, "Main line"], ...branches], chosen, choose)
  );
}

/** The branch that the address names. Null for the main line. */
export const chosenBranch = () => (param("branch") === MAIN_LINE ? null : param("branch") || null);

/**
 * The machine and the series that the address names. Without a branch it is the main line or, for a machine that has
 * none, its first branch, so the page must name it. If several suites have the machine, there is only a `question`
 * until one is chosen, and then the choice of the `others`. After a split, the name alone means the newest machine.
 * @param {Api["Machine"][]} machines
 */
export function chosenSeries(machines) {
  const namesakes = machines.filter(({ name }) => name === param("machine"));
  const question = suiteQuestion("this machine", namesakes);
  const split = inChosenSuite(namesakes);
  const machine = split.find(({ id }) => `${id}` === param("machine_id")) ?? split.at(-1);
  if (question || !machine) return { question };
  const [first] = seriesOf(machine);
  const branch = param("branch") ? chosenBranch() : first.branch;
  const namesake = split.length > 1 && !branch ? machine.id : undefined;
  /** @type {[string, string][]} */
  const parts = split.map(({ id, name }) => [`${id}`, `${name} #${id}`]);
  const others = [
    suiteChoice(namesakes, machine.suite, { branch: null, metric: null, machine_id: null }),
    namesake && dropdown("Machine of this name", parts, `${namesake}`, (machine_id) => go({ machine_id })),
  ];
  return { machine, series: { ...first, branch, namesake }, others };
}

/** Goes to another series of a machine, if it has several. @param {Api["Machine"]} machine @param {Series} current */
export function branchChoice(machine, current) {
  /** @type {[string, string][]} */
  const choices = seriesOf(machine).map(({ branch }) => [branch ?? "", branch ?? "Main line"]);
  return (
    choices.length > 1 &&
    dropdown("Branch", choices, current.branch ?? "", (branch) => go({ branch, machine_id: null }))
  );
}
