// Muting the tests of some entries, and the list of muted tests.
import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { historyLink } from "../lib/url.js";
import { act } from "./actions.js";
import { button, dropdown } from "./controls.js";
import { openDialog } from "./dialog.js";
import { testName, timeAgo } from "./marks.js";
import { announce } from "./states.js";
import { Table, tableCard } from "./table.js";

/** @template Item @param {Item[]} items */
const distinct = (items) => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

/** Asks where and why, and then mutes.
 * @param {Pick<Api["Change"], "kind" | "suite" | "machine" | "test">[]} steps @param {() => unknown} changed */
export function askToMute(steps, changed) {
  const ofTests = steps.filter(({ kind }) => kind !== "suite");
  if (ofTests.length === 0) return announce("A move of the whole suite has no test to mute. Ignore it instead.");
  const tests = distinct(ofTests.map(({ suite, test }) => ({ suite, test })));
  const onMachines = distinct(ofTests.map(({ suite, test, machine }) => ({ suite, test, machine })));
  const machines = distinct(ofTests.map(({ machine }) => machine));
  const what = tests.length === 1 ? tests[0].test : plural(tests.length, "test");
  const reason = h("input", { name: "reason", maxlength: 2000, autocomplete: "off", autofocus: true });
  /** @type {Api["Mute"][]} */
  let mutes = onMachines;

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    dialog.close();
    let done = true;
    for (const mute of mutes) done &&= await act("POST", "/mutes", { ...mute, reason: reason.value.trim() || null });
    await changed();
    if (done) announce(`Muted ${what}.`);
  }

  /** @type {[string, string][]} */
  const places = [
    ["here", machines.length === 1 ? `On ${machines[0]}` : "On the selected entries' machines"],
    ["all", "On all machines"],
  ];
  const dialog = openDialog(
    "Mute",
    h(
      "form",
      { class: "sign-in", onsubmit },
      h("h1", {}, `Mute ${tests.length === 1 ? "this test" : what}`),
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
    announce(`Unmuted ${mute.test}.`);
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
      { title: "Suite", kind: "wide faint", value: (mute) => mute.suite },
      { title: "Reason", kind: "name minor", value: (mute) => mute.reason },
      { title: "Since", kind: "wide faint", value: (mute) => mute.since, cell: (mute) => timeAgo(mute.since ?? null) },
      { title: "Action", cell: (mute) => button("Unmute", () => unmute(mute)) },
    ],
  });
  return tableCard({ title: "Muted tests" }, table);
}
