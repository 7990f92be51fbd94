// One day across the machines: which tests changed, and where.
import { get, getOfRun } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { change, plural, revision } from "../lib/format.js";
import { go, historyLink, hotspotsLink, link, machineLink, params, runLink } from "../lib/url.js";
import { stepper } from "../ui/controls.js";
import { card, heading } from "../ui/layout.js";
import { badge, changeMark, marked, verdictCounts, testName } from "../ui/marks.js";
import { empty } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";

/** @typedef {Api["Day"]["machines"][0] & {comparison: Api["Comparison"] | null}} Entry */

/** @param {Entry[]} entries */
function machinesCard(entries) {
  const table = new Table({
    id: "machines",
    rows: entries,
    columns: [
      {
        title: "Machine",
        kind: "name",
        value: (row) => row.machine,
        cell: (row) => h("a", { href: machineLink(row) }, row.machine),
      },
      {
        title: "Run",
        value: (row) => row.order,
        cell: ({ run, order, short_order, before }) =>
          run && order
            ? h("a", { href: runLink(run, { before }) }, revision({ order, short_order }))
            : badge("quiet", "No run on this day"),
      },
      {
        title: "Since",
        kind: "wide faint",
        value: ({ comparison }) => comparison?.before?.order,
        cell: ({ comparison }) => comparison?.before && revision(comparison.before),
      },
      {
        title: "Findings",
        value: ({ comparison }) => comparison?.summary.regressed,
        cell: ({ comparison }) => comparison && verdictCounts(comparison.summary),
      },
      {
        title: "Failing",
        kind: "number wide",
        value: ({ comparison }) => comparison && comparison.summary.failing + comparison.summary.new_failures,
      },
      {
        title: "Geometric mean",
        kind: "number wide",
        value: ({ comparison }) => comparison?.metrics[0]?.geomean,
        cell: ({ comparison }) => change(comparison?.metrics[0]?.geomean),
      },
    ],
  });
  return tableCard({ title: "Machines" }, table);
}

/** @param {Api["TestChange"] | undefined} test */
const mainChange = (test) => test?.metrics.find(({ verdict }) => verdict === test.verdict);

/** @param {Entry} entry @param {Api["TestChange"]} test */
function findingCell(entry, test) {
  const metric = mainChange(test);
  const href =
    test.has_profile && entry.run
      ? hotspotsLink({ run: entry.run, before: entry.before, test: test.name })
      : historyLink(entry, test.name, metric?.name);
  const mark =
    test.status !== "passed" ? badge(test.status) : metric ? changeMark(metric) : marked(test.verdict, "profile");
  return h(
    "a",
    { href },
    h("span", { class: "faint wide" }, test.culprit?.name.slice(0, 24) ?? metric?.name, " "),
    mark,
  );
}

/** @param {Entry[]} entries */
function findingsCard(entries) {
  /** @type {Map<string, Map<Entry, Api["TestChange"]>>} */
  const byTest = new Map();
  for (const entry of entries)
    for (const test of entry.comparison?.tests ?? [])
      if (test.verdict !== "unchanged") byTest.set(test.name, (byTest.get(test.name) ?? new Map()).set(entry, test));
  const rows = [...byTest].map(([name, found]) => ({
    name,
    found,
    regressed: [...found.values()].filter(({ verdict }) => verdict === "regressed").length,
  }));
  /** @param {Entry} entry @returns {import("../ui/table.js").Column<(typeof rows)[0]>} */
  const columnOf = (entry) => ({
    title: entry.machine,
    kind: "number",
    value: ({ found }) => mainChange(found.get(entry))?.ratio ?? found.get(entry)?.verdict,
    cell: ({ found }) => {
      const test = found.get(entry);
      return test && findingCell(entry, test);
    },
  });
  const table = new Table({
    id: "findings",
    rows: rows.sort((a, b) => b.regressed - a.regressed),
    whenEmpty: empty("Nothing changed beyond noise"),
    columns: [
      {
        title: "Test",
        kind: "name",
        value: (row) => row.name,
        cell: (row) => testName(row.name, historyLink([...row.found.keys()][0], row.name)),
      },
      ...entries.filter((entry) => rows.some(({ found }) => found.has(entry))).map(columnOf),
    ],
  });
  return tableCard({ title: "Findings", note: plural(rows.length, "test"), filter: "Filter findings" }, table);
}

export async function render() {
  /** @type {Api["Day"]} */
  const { day, earlier_day, later_day, machines } = await get("/daily", params("day"));
  /** @type {Entry[]} */
  const entries = await Promise.all(
    machines.map(async (entry) => ({
      ...entry,
      comparison: entry.run
        ? await getOfRun(entry.run, "comparison", { before: entry.before, detail: "findings" })
        : null,
    })),
  );
  /** @type {HTMLInputElement} */
  const picker = h("input", {
    type: "date",
    value: day,
    "aria-label": "Day",
    onchange: () => picker.value >= "1970" && go({ day: picker.value }),
  });
  const tools = [
    picker,
    stepper(
      "day",
      earlier_day && link("/daily", { day: earlier_day }),
      later_day && link("/daily", { day: later_day }),
    ),
  ];
  return [
    heading(day ? `Daily report, ${day}` : "Daily report", {
      detail: "Each machine's last run of the day, against its last one from before that day.",
      tools,
    }),
    entries.length > 0
      ? [machinesCard(entries), findingsCard(entries)]
      : card({ title: "Machines" }, empty("No machine ran on this day")),
  ];
}
