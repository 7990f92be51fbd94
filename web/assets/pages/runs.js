// The stored runs, of all machines or of one series.
import { get, getOfRun } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, fieldText, moment, revision } from "../lib/format.js";
import { MAIN_LINE, byOrder, seriesName, seriesOf, withNamesakes } from "../lib/series.js";
import { ALL_TESTS, go, historyLink, noiseLink, param, params, pooled, runLink, topLink } from "../lib/url.js";
import { dropdown, linkButton } from "../ui/controls.js";
import { card, fieldList, heading } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { branchChoice, branchFilter, chosenSeries, seriesLink, suiteBreadcrumbs } from "../ui/series.js";
import { empty } from "../ui/states.js";
import { inChosenSuite, suiteColumn, suiteFilter } from "../ui/suites.js";
import { Table, tableCard } from "../ui/table.js";

const RUNS_OF_EACH = 30;

/** @param {Pick<Api["Machine"], "fields" | "history">} machine */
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

/** The list of machines has the main line's fields. A branch's are those of its latest run.
 * @param {Api["Run"] | undefined} latest */
async function fieldsOfBranch(latest) {
  /** @type {Api["RunSummary"] | undefined} */
  const run = latest && (await getOfRun(latest.id, "summary"));
  return run && { fields: run.machine_fields, history: [] };
}

/** @param {Api["Run"]} run @param {Api["Run"][]} atOrder */
const orderCell = (run, atOrder) => [
  h("a", { href: runLink(pooled(run.id)) }, revision(run)),
  atOrder.length > 1 && h("span", { class: "faint" }, ` run ${atOrder.indexOf(run) + 1} of ${atOrder.length}`),
];

export async function render() {
  const name = param("machine");
  /** @type {Api["Machine"][]} */
  const machines = await get("/machines");
  const { machine: listed, series: own, question, others } = chosenSeries(machines);
  if (question) return [heading(name), question];
  /** @type {Api["Run"][]} */
  const all = await get("/runs", {
    ...params("suite", "machine", "order"),
    branch: own ? (own.branch ?? MAIN_LINE) : param("branch"),
    last: name ? null : RUNS_OF_EACH,
  });
  const runs = withNamesakes(all, (run) => run.machine_id).filter(
    (run) => !own?.namesake || run.machine_id === own.namesake,
  );
  const machine = own?.branch ? await fieldsOfBranch(runs.at(-1)) : listed;
  // The latest runs of all machines may begin within an order, so they are not counted.
  const pools = new Map(byOrder(name ? runs : []).flatMap((atOrder) => atOrder.map((run) => [run, atOrder])));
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
        cell: (run) => orderCell(run, pools.get(run) ?? []),
      },
      { title: "Machine", kind: "name", value: seriesName, cell: seriesLink },
      suiteColumn(),
      { title: "Started", kind: "faint", value: (run) => run.start_time, cell: (run) => moment(run.start_time) },
      { title: "Tests", kind: "number wide", value: (run) => run.tests, cell: (run) => count(run.tests) },
      { title: "Profiles", kind: "number wide", value: (run) => run.profiles, cell: (run) => count(run.profiles) },
      {
        title: "Failed profiles",
        kind: "number wide",
        value: (run) => run.failed_profiles,
        cell: (run) => h("span", { class: run.failed_profiles > 0 ? "problem" : "faint" }, count(run.failed_profiles)),
      },
      {
        title: "Id",
        kind: "number wide",
        help: "Opens this run alone",
        value: (run) => run.id,
        cell: (run) => h("a", { href: runLink(run.id) }, run.id),
      },
    ],
  });
  const choices = dropdown(
    "Machine",
    [["", "All machines"], ...new Set(inChosenSuite(machines).map((each) => each.name))],
    name,
    (machine) => go({ machine, branch: null, machine_id: null }),
  );
  const branches = own
    ? listed && branchChoice(listed, own)
    : branchFilter(inChosenSuite(machines).flatMap(seriesOf), param("branch"), (branch) => go({ branch }));
  const title = own ? seriesName(own) : name || "Runs";
  const profiled = runs.findLast(({ profiles }) => profiles > 0);
  const reports = own && [
    linkButton("Geometric mean", historyLink(own, ALL_TESTS)),
    linkButton("Noise", noiseLink(own)),
    profiled && linkButton("Hottest functions", topLink(pooled(profiled.id))),
  ];
  return [
    heading(title, {
      title: [title, generatedBadge(machine?.fields)],
      breadcrumbs: name ? [["Runs", "/runs"], ...(own ? suiteBreadcrumbs("/runs", own) : [])] : [],
      tools: [own ? others : suiteFilter(), choices, branches, reports],
    }),
    machine && machineCard(machine),
    tableCard(
      {
        title: "Runs",
        note: name ? "latest revision first" : `the latest ${RUNS_OF_EACH} of each machine and branch`,
        filter: "Filter runs",
      },
      table,
    ),
  ];
}
