// Which series a thing belongs to: a machine's main line, one of its branches, or its patch runs.

/** The branch under which patch runs are kept. */
export const PATCHES = "try";
/** In a request, the main line, whatever its suite calls it. No branch can have this name. */
export const MAIN_LINE = "~";

/** @typedef {Pick<Series, "machine" | "branch" | "namesake">} Named */

/** @param {Pick<Series, "branch">} of */
export const isPatch = ({ branch }) => branch === PATCHES;

/** "bot", "bot (release)" or "bot #7". @param {Named} of */
export const seriesName = (of) =>
  of.machine + (of.branch ? ` (${isPatch(of) ? "patches" : of.branch})` : "") + (of.namesake ? ` #${of.namesake}` : "");

/** @param {Named} a @param {Named} b */
export const isSameSeries = (a, b) => a.machine === b.machine && a.branch === b.branch;

/** Asks for just this series. Without a branch, the API answers for all of them. @param {Series} of */
export const seriesQuery = ({ suite, machine, branch }) => ({ suite, machine, branch: branch ?? MAIN_LINE });

/** The main line first. @param {Api["Machine"]} machine @returns {Series[]} */
export const seriesOf = ({ suite, name, has_main_line, branches }) =>
  [...(has_main_line ? [null] : []), ...branches].map((branch) => ({ suite, machine: name, branch }));

/**
 * After a split, machines share a name. This gives each of them its id as `namesake`, which links then carry.
 * @template {Series} Row @param {Row[]} rows @param {(row: Row) => number} idOf @returns {Row[]}
 */
export function withNamesakes(rows, idOf) {
  /** @param {Row} row */
  const keyOf = ({ suite, machine, branch }) => JSON.stringify([suite, machine, branch]);
  const shared = [...Map.groupBy(rows, keyOf)].filter(([, alike]) => new Set(alike.map(idOf)).size > 1);
  const keys = new Set(shared.map(([key]) => key));
  return rows.map((row) => (keys.has(keyOf(row)) ? { ...row, namesake: idOf(row) } : row));
}

/** Keeps the rows of one branch, or all if none is chosen.
 * @template {Pick<Series, "branch">} Row @param {Row[]} rows @param {string} chosen */
export const onBranch = (rows, chosen) => rows.filter(({ branch }) => !chosen || (branch ?? MAIN_LINE) === chosen);

/** The runs that are pooled at each order of each series, as they first appear. @param {Api["Run"][]} runs */
export const byOrder = (runs) => [...Map.groupBy(runs, (run) => `${run.machine_id} ${run.order_id}`).values()];
