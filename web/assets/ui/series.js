// Naming a series, and choosing one.
import { h } from "../lib/dom.js";
import { MAIN_LINE, isPatch, seriesName, seriesOf } from "../lib/series.js";
import { go, machineLink, param } from "../lib/url.js";
import { dropdown } from "./controls.js";

/** Links to its runs. @param {Series} of */
export const seriesLink = (of) => h("a", { href: machineLink(of), title: seriesName(of) }, seriesName(of));

/** The way from the list of runs, or of patches, to a series. @param {Series} of @returns {[string, string][]} */
export const seriesBreadcrumbs = (of) =>
  isPatch(of)
    ? [
        ["Patches", "/patches"],
        [of.machine, machineLink(of)],
      ]
    : [
        ["Runs", "/runs"],
        [seriesName(of), machineLink(of)],
      ];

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
 * none, its first branch, so the page must name it.
 * @param {Api["Machine"][]} machines
 */
export function chosenSeries(machines) {
  const machine = machines.find(({ suite, name }) => name === param("machine") && suite === (param("suite") || suite));
  if (!machine) return {};
  const [first] = seriesOf(machine);
  return { machine, series: param("branch") ? { ...first, branch: chosenBranch() } : first };
}

/** Goes to another series of a machine, if it has several. @param {Api["Machine"]} machine @param {Series} current */
export function branchChoice(machine, current) {
  /** @type {[string, string][]} */
  const choices = seriesOf(machine).map(({ branch }) => [branch ?? "", branch ?? "Main line"]);
  return choices.length > 1 && dropdown("Branch", choices, current.branch ?? "", (branch) => go({ branch }));
}
