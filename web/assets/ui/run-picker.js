// Chooses what to compare with: any order of any series of the suite, or a named baseline.
import { get } from "../lib/api.js";
import { h, put } from "../lib/dom.js";
import { moment, revision } from "../lib/format.js";
import { byOrder, isPatch, isSameSeries, seriesOf, seriesQuery } from "../lib/series.js";
import { go, param, pooled } from "../lib/url.js";
import { dropdown } from "./controls.js";
import { seriesDropdown } from "./series.js";

/** A series' runs at each order, the latest first. @param {Series} of */
export async function ordersOf(of) {
  /** @type {Api["Run"][]} */
  const runs = await get("/runs", { ...seriesQuery(of), last: 2000 });
  return byOrder(runs.reverse());
}

/** @param {Api["Run"][]} runs @param {Side | null} side */
export const holds = (runs, side) => runs.some(({ id }) => id === side?.id);

/** @param {Side} after @param {Side | null} before @param {Promise<Api["Run"][][]>} ownOrders Those of `after`'s series. */
export async function runPicker(after, before, ownOrders) {
  const { suite } = after;
  const current = before ?? after;
  /** @type {[Api["Machine"][], Api["Baseline"][], Api["Run"][][]]} */
  const [machines, baselines, orders] = await Promise.all([
    get("/machines", { suite }),
    get("/baselines"),
    isSameSeries(current, after) ? ownOrders : ordersOf(current),
  ]);
  const runChoice = h("span");

  /** @param {Api["Run"][][]} list */
  function offer(list) {
    /** @type {[string, string][]} */
    const choices = [];
    let chosen = param("baseline") && `baseline:${param("baseline")}`;
    for (const { name } of baselines.filter((baseline) => baseline.suite === suite))
      choices.push([`baseline:${name}`, `Baseline ${name}`]);
    for (const runs of list) {
      const [last] = runs;
      if (!holds(runs, after))
        choices.push([pooled(last.id), `${revision(last)} · ${moment(last.start_time).slice(0, 10)}`]);
      if (!before || !holds(runs, before)) continue;
      const isPart = before.runs.length < runs.length;
      if (isPart) choices.push([before.ref, `${revision(last)} · only run ${before.id}`]);
      chosen ||= isPart ? before.ref : pooled(last.id);
    }
    if (!choices.some(([value]) => value === chosen)) choices.unshift(["", "Choose a run"]);
    /** @param {string} value */
    const choose = (value) =>
      go(
        value.startsWith("baseline:") ? { baseline: value.slice(9), before: null } : { before: value, baseline: null },
      );
    put(runChoice, dropdown("Run to compare with", choices, chosen, choose));
  }

  /** Another machine is most often wanted at the same revision. @param {Series} series */
  async function chooseSeries(series) {
    const isOwn = isSameSeries(series, after);
    if (isOwn && !isPatch(after)) return go({ before: null, baseline: null });
    const list = await ordersOf(series);
    const sameOrder = !isOwn && list.find(([run]) => run.order === after.order);
    return sameOrder ? go({ before: pooled(sameOrder[0].id), baseline: null }) : offer(list);
  }

  offer(orders);
  return [
    h("span", { class: "faint" }, "Compare with"),
    seriesDropdown("Machine to compare with", [...machines.flatMap(seriesOf), after], current, chooseSeries),
    runChoice,
  ];
}
