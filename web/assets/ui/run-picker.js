// Chooses the run to compare with: any run of the suite, or a named baseline.
import { get } from "../lib/api.js";
import { h, put } from "../lib/dom.js";
import { moment, revision } from "../lib/format.js";
import { go, param } from "../lib/url.js";
import { dropdown } from "./controls.js";

/** A machine's runs, latest first. @param {{suite: string, machine: string}} of */
export async function runsOf({ suite, machine }) {
  /** @type {Api["Run"][]} */
  const runs = await get("/runs", { suite, machine, last: 2000 });
  return runs.reverse();
}

/**
 * @param {Api["RunName"]} after @param {Api["RunName"] | null} before
 * @param {Promise<Api["Run"][]>} ownRuns Those of `after`'s machine.
 */
export async function runPicker(after, before, ownRuns) {
  const { suite } = after;
  const machine = before?.machine ?? after.machine;
  /** @type {[Api["Machine"][], Api["Baseline"][], Api["Run"][]]} */
  const [machines, baselines, runs] = await Promise.all([
    get("/machines", { suite }),
    get("/baselines"),
    machine === after.machine ? ownRuns : runsOf({ suite, machine }),
  ]);
  const runChoice = h("span");

  /** @param {Api["Run"][]} list */
  function offer(list) {
    const current = param("baseline") ? `baseline:${param("baseline")}` : String(before?.id);
    /** @type {[string, string][]} */
    const choices = [];
    for (const { name } of baselines.filter((baseline) => baseline.suite === suite))
      choices.push([`baseline:${name}`, `Baseline ${name}`]);
    for (const run of list)
      if (run.id !== after.id)
        choices.push([String(run.id), `${revision(run)} · ${moment(run.start_time).slice(0, 10)}`]);
    if (!choices.some(([value]) => value === current)) choices.unshift(["", "Choose a run"]);
    /** @param {string} value */
    const choose = (value) =>
      go(
        value.startsWith("baseline:") ? { baseline: value.slice(9), before: null } : { before: value, baseline: null },
      );
    put(runChoice, dropdown("Run to compare with", choices, current, choose));
  }

  /** Another machine is most often wanted at the same revision. @param {string} name */
  async function chooseMachine(name) {
    if (name === after.machine) return go({ before: null, baseline: null });
    const list = await runsOf({ suite, machine: name });
    const sameOrder = list.find((run) => run.order === after.order);
    return sameOrder ? go({ before: sameOrder.id, baseline: null }) : offer(list);
  }

  offer(runs);
  const names = machines.map(({ name }) => name);
  return [
    h("span", { class: "faint" }, "Compare with"),
    dropdown("Machine to compare with", names, machine, chooseMachine),
    runChoice,
  ];
}
