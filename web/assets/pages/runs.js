// The stored runs, of all machines or of one.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, fieldText, moment, revision } from "../lib/format.js";
import { ALL_TESTS, go, historyLink, machineLink, noiseLink, param, params, runLink } from "../lib/url.js";
import { dropdown, linkButton } from "../ui/controls.js";
import { card, fieldList, heading } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { empty } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";

const RUNS_OF_EACH = 30;

/** @param {Api["Machine"]} machine */
function machineCard({ fields, history }) {
  /** @type {[string, Child][]} */
  const entries = Object.entries(fields).map(([name, value]) => [name, fieldText(value)]);
  for (const { time, field, before, after } of history)
    entries.push([moment(time), `${field}: ${fieldText(before)} → ${fieldText(after)}`]);
  return (
    entries.length > 0 &&
    card({ title: "The machine", note: history.length > 0 && "with the changes to its fields" }, fieldList(entries))
  );
}

export async function render() {
  const name = param("machine");
  /** @type {[Api["Run"][], Api["Machine"][]]} */
  const [runs, machines] = await Promise.all([
    get("/runs", { ...params("suite", "machine", "order"), last: name ? null : RUNS_OF_EACH }),
    get("/machines"),
  ]);
  const machine = machines.find((each) => each.name === name && (!param("suite") || each.suite === param("suite")));
  const rows = name
    ? runs.toReversed()
    : runs.toReversed().toSorted((a, b) => b.start_time.localeCompare(a.start_time));
  const table = new Table({
    id: "runs",
    rows,
    whenEmpty: empty("No runs", h("a", { href: "/" }, "The overview"), " shows how to send one."),
    columns: [
      {
        title: "Revision",
        value: (run) => run.order,
        cell: (run) => h("a", { href: runLink(run.id) }, revision(run)),
      },
      {
        title: "Machine",
        kind: "name",
        value: (run) => run.machine,
        cell: (run) => h("a", { href: machineLink(run) }, run.machine),
      },
      { title: "Suite", kind: "wide faint", value: (run) => run.suite },
      { title: "Started", kind: "faint", value: (run) => run.start_time, cell: (run) => moment(run.start_time) },
      { title: "Tests", kind: "number wide", value: (run) => run.tests, cell: (run) => count(run.tests) },
      { title: "Profiles", kind: "number wide", value: (run) => run.profiles, cell: (run) => count(run.profiles) },
      { title: "Failed profiles", kind: "number wide problem", value: (run) => run.failed_profiles || null },
      { title: "Id", kind: "number wide faint", value: (run) => run.id },
    ],
  });
  const choices = dropdown(
    "Machine",
    [["", "All machines"], ...new Set(machines.map((each) => each.name))],
    name,
    (machine) => go({ machine, suite: null }),
  );
  const own = machine && { suite: machine.suite, machine: machine.name };
  const reports = own && [
    linkButton("Geometric mean", historyLink(own, ALL_TESTS)),
    linkButton("Noise", noiseLink(own)),
  ];
  return [
    heading(name || "Runs", {
      title: [name || "Runs", generatedBadge(machine?.fields)],
      breadcrumbs: name ? [["Runs", "/runs"]] : [],
      tools: [choices, reports],
    }),
    machine && machineCard(machine),
    tableCard(
      {
        title: "Runs",
        note: name ? "latest revision first" : `the latest ${RUNS_OF_EACH} of each machine`,
        filter: "Filter runs",
      },
      table,
    ),
  ];
}
