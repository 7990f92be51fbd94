// The address holds a view's whole state, so that it can be shared.
import { exactly } from "./filter.js";
import { nameWithFile } from "./format.js";
import { isPatch } from "./series.js";

/** The marks in runs' names need no escape, and read better without. @param {string} encoded */
const legible = (encoded) => encoded.replaceAll("%40", "@").replaceAll("%7E", "~");

/** @param {URLSearchParams} search @param {Query} query */
function apply(search, query) {
  for (const [name, value] of Object.entries(query)) {
    search.delete(name);
    for (const each of [value].flat()) if (each != null && each !== "") search.append(name, String(each));
  }
  return search.size ? legible(`?${search}`) : "";
}

/** Values that are absent or empty are left out. @param {string} path @param {Query} [query] */
export function link(path, query = {}) {
  return path + apply(new URLSearchParams(), query);
}

/** This page, with some values changed. @param {Query} changes */
export function here(changes) {
  return location.pathname + apply(new URLSearchParams(location.search), changes);
}

/** Empty if absent. @param {string} name */
export function param(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

/** @param {string} name */
export function paramList(name) {
  return new URLSearchParams(location.search).getAll(name);
}

/** @param {string[]} names @returns {Record<string, string>} */
export function params(...names) {
  return Object.fromEntries(names.map((name) => [name, param(name)]));
}

/** Changes the address without loading the page again. @param {Query} changes */
export function remember(changes) {
  history.replaceState(null, "", here(changes));
}

/** Loads this page with some values changed. @param {Query} changes */
export function go(changes) {
  location.assign(here(changes));
}

/** The name of all runs at this run's order. Its bare id would leave out other shards and repeats. @param {number} run */
export const pooled = (run) => `@${run}`;

/** Names the same runs again by an id. A bare id is one run. Any other name, and none, is a whole order.
 * @param {{id: number}} run @param {Query[string]} asked */
export const refOf = ({ id }, asked) => (/^\d+$/.test(`${asked}`) ? String(id) : pooled(id));

/** One test in a run, and the run to compare it with.
 * @typedef {{run: string, before?: string | null, test: string}} TestInRun */

/** @param {number | string} run @param {Query} [query] */
export const runLink = (run, query) => link(`/runs/${legible(encodeURIComponent(run))}`, query);

/** A run's page, with its table narrowed to one test. @param {number | string} run @param {string} test @param {string} [metric] */
export const testInRunLink = (run, test, metric) =>
  runLink(run, { "tests-filter": test === ALL_TESTS ? null : exactly(test), metric });

/** @param {Series} of */
export const machineLink = ({ suite, machine, branch, namesake }) =>
  isPatch({ branch })
    ? link("/patches", { suite, machine })
    : link("/runs", { suite, machine, branch, machine_id: namesake });

/** @param {Partial<Series>} of @param {string} test @param {string} [metric] */
export const historyLink = ({ suite, machine, branch, namesake }, test, metric) =>
  link("/history", { suite, machine, branch, machine_id: namesake, test, metric });

/** The same for a run, unless it is a patch, which is in no history.
 * @param {Series} run @param {string} test @param {string} [metric] */
export const runHistoryLink = (run, test, metric) => (isPatch(run) ? undefined : historyLink(run, test, metric));

/** The hottest functions over all tests. @param {string} run */
export const topLink = (run) => link("/top", { run });

/** @param {TestInRun} testInRun */
export const hotspotsLink = ({ run, before, test }) => link("/hotspots", { run, before, test });

/** @param {TestInRun} testInRun @param {{binary: string | null, name: string, source_file?: string | null,
 * inlined?: string, line?: string}} symbol With the place of its change, which the page then shows first.
 * @param {string} [event] */
export const functionLink = ({ run, before, test }, { binary, name, source_file, inlined, line }, event) =>
  link("/function", { run, before, test, symbol: nameWithFile({ name, source_file }), binary, event, inlined, line });

/** The same, opened on the line or else the inlined call that explains its change.
 * @param {TestInRun} testInRun @param {Api["Culprit"]} culprit */
export const placeLink = (testInRun, culprit) =>
  `${functionLink(testInRun, culprit, culprit.event)}&view=${culprit.line ? "line" : "inline"}`;

/** The test under which the geometric mean has its history. */
export const ALL_TESTS = "(all tests)";

/** @param {Series} of @param {string} [metric] */
export const noiseLink = ({ suite, machine, branch, namesake }, metric) =>
  link("/noise", { suite, machine, branch, machine_id: namesake, metric });
