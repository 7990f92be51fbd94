// Muting the tests of some entries, and the list of muted tests.
import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { hasSeveralSuites } from "../lib/suites.js";
import { historyLink } from "../lib/url.js";
import { act } from "./actions.js";
import { button, dropdown } from "./controls.js";
import { openDialog } from "./dialog.js";
import { testName, timeAgo } from "./marks.js";
import { announce } from "./states.js";
import { suiteColumn } from "./suites.js";
import { Table, tableCard } from "./table.js";

const NO_TEST = "A move of the whole suite has no test to mute. Ignore it instead.";

/** @template Item @param {Item[]} items */
const distinct = (items) => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

/** "fft", or "3 tests in nts and spec". @param {{suite?: string | null, test: string}[]} tests */
function nameOf(tests) {
  const names = tests.length === 1 ? tests[0].test : plural(tests.length, "test");
  return hasSeveralSuites() ? `${names} in ${distinct(tests.map(({ suite }) => suite)).join(" and ")}` : names;
}

/** Asks where and why, and then mutes.
 * @param {Pick<Api["Change"], "kind" | "suite" | "machine" | "test">[]} steps @param {() => unknown} changed */
export function askToMute(steps, changed) {
  const ofTests = steps.filter(({ kind }) => kind !== "suite");
  if (ofTests.length === 0) return announce(NO_TEST);
  const tests = distinct(ofTests.map(({ suite, test }) => ({ suite, test })));
  const onMachines = distinct(ofTests.map(({ suite, test, machine }) => ({ suite, test, machine })));
  const machines = distinct(ofTests.map(({ machine }) => machine));
  const itsMachines = machines.length === 1 ? machines[0] : "the selected entries' machines";
  const reason = h("input", { name: "reason", maxlength: 2000, autocomplete: "off", autofocus: true });
  /** @type {Api["Mute"][]} */
  let mutes = onMachines;

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    dialog.close();
    const fields = { reason: reason.value.trim() || null };
    let done = true;
    for (const mute of mutes) done &&= Boolean(await act("POST", "/mutes", { ...mute, ...fields }));
    await changed();
    const where = mutes === tests ? "all machines" : itsMachines;
    if (done) announce(`Muted ${nameOf(tests)} on ${where}. ${ofTests.length < steps.length ? NO_TEST : ""}`);
  }

  /** @type {[string, string][]} */
  const places = [
    ["here", `On ${itsMachines}`],
    ["all", "On all machines"],
  ];
  const dialog = openDialog(
    "Mute",
    h(
      "form",
      { class: "sign-in", onsubmit },
      h("h1", {}, `Mute ${nameOf(tests)}`),
      h("p", {}, "A muted test sets off no alert, fails no gate and is not among the open regressions."),
      dropdown("Where", places, "here", (place) => (mutes = place === "all" ? tests : onMachines)),
      h("label", {}, "Reason", reason),
      h("button", { class: "primary" }, "Mute"),
    ),
  );
}

/** @param {Api["Mute"][]} mutes @param {() => unknown} changed */
export function mutesCard(mutes, changed) {
  /** @param {Api["Mute"]} mute */
  async function unmute(mute) {
    if (!(await act("POST", "/mutes/remove", mute))) return;
    await changed();
    announce(`Unmuted ${nameOf([mute])} on ${mute.machine ?? "all machines"}.`);
  }

  const table = new Table({
    id: "mutes",
    rows: mutes,
    columns: [
      {
        title: "Test",
        kind: "name",
        value: (mute) => mute.test,
        cell: ({ suite, machine, test }) =>
          testName(test, historyLink({ suite: suite ?? undefined, machine: machine ?? undefined }, test)),
      },
      { title: "Machine", value: (mute) => mute.machine, cell: (mute) => mute.machine ?? "(all)" },
      suiteColumn(),
      { title: "Reason", kind: "name minor", value: (mute) => mute.reason },
      { title: "Since", kind: "wide faint", value: (mute) => mute.since, cell: (mute) => timeAgo(mute.since ?? null) },
      { title: "Action", cell: (mute) => button("Unmute", () => unmute(mute)) },
    ],
  });
  return tableCard({ title: "Muted tests" }, table);
}
