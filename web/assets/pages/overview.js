// Where every machine stands, what is open, and whether the queue is moving.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { change, count, duration, plural, revision } from "../lib/format.js";
import { onBranch, seriesName, withNamesakes } from "../lib/series.js";
import { ALL_TESTS, go, historyLink, link, param, params, pooled, runLink } from "../lib/url.js";
import { CHANGE_COLUMNS, revisionGroup } from "../ui/changes.js";
import { linkButton } from "../ui/controls.js";
import { card, figures, heading } from "../ui/layout.js";
import { badge, generatedBadge, timeAgo } from "../ui/marks.js";
import { runVerdicts } from "../ui/run-verdicts.js";
import { branchFilter, seriesLink } from "../ui/series.js";
import { sparkline } from "../ui/sparkline.js";
import { empty } from "../ui/states.js";
import { inChosenSuite, suiteColumn, suiteFilter } from "../ui/suites.js";
import { Table, lateColumn, tableCard } from "../ui/table.js";
import { firstSteps } from "./overview/first-steps.js";

const MOST_STEPS = 500;
const REVISIONS_SHOWN = 4;

const regressionsLink = () => link("/regressions", params("suite", "branch"));

/** @param {Api["MachineState"]} machine */
async function trendOf(machine) {
  /** @type {Api["Trend"]} */
  const { metric, points } = await get(`/machines/${machine.id}/trend`);
  const title = `Geometric mean of ${metric} over the last ${plural(points.length, "run")}`;
  const line = sparkline(
    points.map(({ index }) => index),
    { width: 140 },
  );
  const href = historyLink(machine, ALL_TESTS, metric ?? undefined);
  return (
    line && h("a", { class: "trend", href, title }, line, h("span", { class: "faint" }, change(points.at(-1)?.index)))
  );
}

/** @param {Api["MachineState"][]} machines */
function machinesCard(machines) {
  const table = new Table({
    id: "machines",
    rows: machines,
    columns: [
      {
        title: "Machine",
        kind: "name",
        value: seriesName,
        cell: (row) => [
          seriesLink(row),
          " ",
          generatedBadge(row.fields),
          " ",
          row.quiet && badge("silent", "No run for longer than usual"),
        ],
      },
      suiteColumn(),
      {
        title: "Latest run",
        value: (row) => row.order,
        cell: (row) => h("a", { href: runLink(pooled(row.run)) }, revision(row)),
      },
      { title: "Silent", kind: "csv", value: (row) => (row.quiet ? "silent" : null) },
      { title: "Findings", help: "Against the run before", ...lateColumn((row) => runVerdicts(row.run)) },
      { title: "Trend", kind: "wide", ...lateColumn(trendOf) },
      { title: "Tests", kind: "number wide", value: (row) => row.tests, cell: (row) => count(row.tests) },
      {
        title: "Profiles",
        kind: "number wide",
        value: (row) => row.profiles,
        cell: (row) => [
          row.failed_profiles > 0 && h("span", { class: "problem" }, `${row.failed_profiles} failed · `),
          count(row.profiles),
        ],
      },
      {
        title: "Heard from",
        kind: "number wide faint",
        value: (row) => row.last_heard,
        cell: (row) => timeAgo(row.last_heard),
      },
    ],
  });
  return tableCard({ title: "Machines" }, table);
}

/** @param {Api["Revision"][]} groups */
function regressionsCard(groups) {
  const { test, machine, metric, change, culprit, state } = CHANGE_COLUMNS;
  const sections = groups.slice(0, REVISIONS_SHOWN).map((group) => {
    const table = new Table({
      id: "steps",
      columns: [test, machine, metric, change, culprit, state],
      rows: group.changes,
      first: 4,
    });
    return revisionGroup(group, table.element);
  });
  const head = {
    title: "Open regressions",
    note: "latest revision first",
    tools: linkButton("Triage", regressionsLink()),
  };
  return card(head, groups.length > 0 ? sections : empty("No open regressions"));
}

export async function render() {
  /** @type {[Api["MachineState"][], Api["Revision"][], Api["Queue"]]} */
  const [all, groups, queue] = await Promise.all([
    get("/overview"),
    get("/regressions/by-revision", {
      ...params("suite", "branch"),
      state: "open",
      verdict: "regressed",
      limit: MOST_STEPS,
    }),
    get("/queue"),
  ]);
  const machines = onBranch(inChosenSuite(withNamesakes(all, ({ id }) => id)), param("branch"));
  const open = groups.reduce((sum, group) => sum + group.regressed, 0);
  const silent = machines.filter((machine) => machine.quiet).length;
  const waiting = queue.queued > 0 ? `oldest for ${duration(queue.oldest_queued_seconds)}` : "nothing waits";
  const summary = figures([
    {
      label: "Open regressions",
      value: count(open) + (open >= MOST_STEPS ? "+" : ""),
      tone: open > 0 && "regressed",
      detail: `at ${plural(groups.length, "revision")}${open >= MOST_STEPS ? " or more" : ""}`,
      href: regressionsLink(),
    },
    {
      label: "Machines",
      value: count(new Set(machines.map(({ suite, machine }) => JSON.stringify([suite, machine]))).size),
      detail: silent > 0 ? `${count(silent)} gone silent` : "none has gone silent",
      tone: silent > 0 && "warning",
      href: "#machines",
    },
    { label: "Jobs in hand", value: count(queue.queued + queue.running), detail: waiting, href: "/jobs" },
    {
      label: "Failed jobs",
      value: count(queue.failed),
      tone: queue.failed > 0 && "regressed",
      href: link("/jobs", { state: "failed" }),
    },
  ]);
  return [
    heading("Overview", {
      tools: [suiteFilter(), branchFilter(inChosenSuite(all), param("branch"), (branch) => go({ branch }))],
    }),
    summary,
    all.length > 0 ? [machinesCard(machines), regressionsCard(groups)] : await firstSteps(),
  ];
}
