// The lasting changes that analysis has found, by revision, with triage and the muted tests.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { FILTER_HELP, matching } from "../lib/filter.js";
import { count } from "../lib/format.js";
import { seriesOf } from "../lib/series.js";
import { go, here, param, params, remember } from "../lib/url.js";
import { bisectCommand } from "../ui/bisect.js";
import { CHANGE_COLUMNS, revisionGroup, revisionOf } from "../ui/changes.js";
import { button, dropdown, segments } from "../ui/controls.js";
import { card, heading, notice } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { mutesCard } from "../ui/mutes.js";
import { branchFilter } from "../ui/series.js";
import { empty, fill } from "../ui/states.js";
import { suiteColumn, suiteFilter } from "../ui/suites.js";
import { csvButton, csvLines, shownTexts, Table } from "../ui/table.js";
import { Triage } from "../ui/triage.js";

const MOST = 2000;
const REVISIONS_AT_FIRST = 15;

/** @type {[string, string][]} */
const STATES = [
  ["open", "Open"],
  ["new", "New"],
  ["acknowledged", "Acknowledged"],
  ["ignored", "Ignored"],
  ["fixed", "Fixed"],
  ["muted", "Muted"],
  ["all", "All"],
];
/** @type {[string, string][]} */
const VERDICTS = [
  ["regressed", "Regressions"],
  ["improved", "Improvements"],
  ["all", "Both directions"],
];
/** @type {[string, string][]} */
const KINDS = [
  ["", "All kinds"],
  ["step", "Steps"],
  ["drift", "Drifts"],
  ["failure", "Failures"],
  ["suite", "Whole suite"],
];
const DEFAULTS = { state: "open", verdict: "regressed" };

/** @param {keyof typeof DEFAULTS} name */
const chosen = (name) => param(name) || DEFAULTS[name];

/** @returns {Promise<Api["Revision"][]>} */
function load() {
  const [state, verdict] = [chosen("state"), chosen("verdict")].map((word) => (word === "all" ? null : word));
  return get("/regressions/by-revision", {
    ...params("suite", "machine", "branch", "order", "test", "metric", "kind"),
    state,
    verdict,
    limit: MOST,
  });
}

/** @returns {Promise<Api["Mute"][]>} */
const loadMutes = () => get("/mutes", params("suite", "machine"));

/** @param {Api["Machine"][]} machines @returns {import("../ui/changes.js").Column} */
function machineColumn(machines) {
  const { machine } = CHANGE_COLUMNS;
  /** @param {Api["Change"]} step */
  const fieldsOf = (step) => machines.find(({ suite, name }) => suite === step.suite && name === step.machine)?.fields;
  return { ...machine, cell: (step) => [machine.cell(step), " ", generatedBadge(fieldsOf(step))] };
}

/** @param {Api["Revision"][]} groups @param {Api["Machine"][]} machines @param {Triage} triage */
function groupList(groups, machines, triage) {
  const { test, metric, before, after, change, culprit, state } = CHANGE_COLUMNS;
  const machine = machineColumn(machines);
  /** @param {Api["Revision"]} group */
  const section = (group) => {
    const columns = [triage.column(group.changes), test, machine, metric, before, after, change, culprit, state];
    const table = new Table({ id: "steps", columns, rows: group.changes, first: 10 });
    return revisionGroup(group, [bisectCommand(group.changes), table.element]);
  };
  const showRest = () => more.replaceWith(...groups.slice(REVISIONS_AT_FIRST).map(section));
  /** @type {HTMLElement} */
  const more = h(
    "div",
    { class: "more" },
    button(`Show all ${count(groups.length)} revisions`, showRest, { class: "plain" }),
  );
  return [groups.slice(0, REVISIONS_AT_FIRST).map(section), groups.length > REVISIONS_AT_FIRST && more];
}

/** With the counts of what is left. @param {Api["Revision"]} group @param {Api["Change"][]} changes */
function narrowed(group, changes) {
  const regressed = changes.filter(({ verdict }) => verdict === "regressed").length;
  return { ...group, changes, regressed, improved: changes.length - regressed };
}

/** Says what the address narrows the list to, where no control shows it. @param {Api["Revision"][]} groups */
function scopeOf(groups) {
  const { order, test, metric } = params("order", "test", "metric");
  const only = [test, metric].filter(Boolean).join(", ");
  if (!order && !only) return "Lasting changes in each test's history. Tick some to triage them or mute their tests.";
  // The start of a hash may fit several revisions.
  const isOne = new Set(groups.map((group) => group.order)).size === 1;
  return [
    order && `At revision ${revisionOf(isOne ? groups[0] : { order })}. `,
    only && `Only ${only}. `,
    h("a", { href: here({ order: null, test: null, metric: null }) }, only ? "Show all" : "Show all revisions"),
  ];
}

export async function render() {
  /** @type {[Api["Machine"][], Api["Revision"][]]} */
  const [allMachines, first] = await Promise.all([get("/machines"), load()]);
  /** @param {string} chosenSuite */
  const machinesOf = (chosenSuite) => allMachines.filter(({ suite }) => suite === (chosenSuite || suite));
  const machines = machinesOf(param("suite"));
  /** @type {import("../ui/changes.js").Column[]} */
  const columns = [suiteColumn(), ...Object.values(CHANGE_COLUMNS)];
  const list = h("div");
  const muted = h("div");
  /** @type {Triage} */
  const triage = new Triage(reload);
  let groups = first;

  function shown() {
    const all = groups.flatMap(({ changes }) => changes);
    const kept = new Set(matching(all, shownTexts(columns), filter.value));
    return groups
      .map((group) =>
        narrowed(
          group,
          group.changes.filter((step) => kept.has(step)),
        ),
      )
      .filter(({ changes }) => changes.length > 0);
  }

  function draw() {
    triage.clear();
    const cut = groups.reduce((sum, { changes }) => sum + changes.length, 0) >= MOST;
    const left = shown();
    if (groups.length === 0)
      return empty(
        "Nothing here",
        "No entry matches these choices. Changes are found after each run, once a test has a few nights of history.",
      );
    return [
      cut &&
        notice("info", `These are the latest ${count(MOST)} entries. Choose a machine or a state to see older ones.`),
      left.length > 0 ? groupList(left, machines, triage) : empty("Nothing matches the filter"),
    ];
  }

  /** @returns {Promise<unknown>} */
  const showMutes = () =>
    fill(muted, async () => {
      const mutes = await loadMutes();
      return mutes.length > 0 && mutesCard(mutes, reload);
    });

  function reload() {
    const showList = fill(list, async () => {
      groups = await load();
      return draw();
    });
    return Promise.all([showList, showMutes()]);
  }

  /** @param {string} name @returns {(value: string) => void} */
  const choose = (name) => (value) => {
    remember({ [name]: value });
    reload();
  };

  const oninput = () => {
    remember({ filter: filter.value });
    fill(list, draw);
  };
  /** @type {HTMLInputElement} */
  const filter = h("input", {
    type: "search",
    placeholder: "Filter steps",
    "aria-label": "Filter steps",
    title: FILTER_HELP,
    value: param("filter"),
    oninput,
  });
  const lines = () =>
    csvLines(
      columns,
      shown().flatMap(({ changes }) => changes),
    );
  /** @param {string} suite */
  function chooseSuite(suite) {
    const hasMachine = machinesOf(suite).some(({ name }) => name === param("machine"));
    go(hasMachine ? { suite } : { suite, machine: null });
  }
  const tools = [
    suiteFilter(chooseSuite),
    dropdown("Direction", VERDICTS, chosen("verdict"), choose("verdict")),
    dropdown("Kind", KINDS, param("kind"), choose("kind")),
    dropdown(
      "Machine",
      [["", "All machines"], ...new Set(machines.map(({ name }) => name))],
      param("machine"),
      choose("machine"),
    ),
    branchFilter(machines.flatMap(seriesOf), param("branch"), choose("branch")),
    filter,
    csvButton("regressions", lines),
  ];
  await Promise.all([fill(list, draw), showMutes()]);
  return [
    heading("Regressions", {
      detail: scopeOf(first),
      tools: segments("State", STATES, chosen("state"), choose("state")),
    }),
    card({ title: "By revision", tools }, list),
    muted,
    triage.element,
  ];
}
