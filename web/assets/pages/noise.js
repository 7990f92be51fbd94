// A machine's tests, by the smallest change that could be seen in each.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, percent, plural } from "../lib/format.js";
import { MAIN_LINE, seriesName, seriesOf, withNamesakes } from "../lib/series.js";
import { go, historyLink, noiseLink, param, params } from "../lib/url.js";
import { button, dropdown } from "../ui/controls.js";
import { figures, heading } from "../ui/layout.js";
import { badge, testName } from "../ui/marks.js";
import { askToMute } from "../ui/mutes.js";
import { branchChoice, chosenSeries, seriesBreadcrumbs } from "../ui/series.js";
import { empty } from "../ui/states.js";
import { inChosenSuite, suiteColumn } from "../ui/suites.js";
import { Table, tableCard } from "../ui/table.js";

/** @param {Partial<Series>} series @returns {Promise<Api["Noise"] & Series>} */
async function load({ branch = null, namesake }) {
  const query = { ...params("suite", "metric"), machine: namesake ?? param("machine"), branch: branch ?? MAIN_LINE };
  return { ...(await get("/noise", query)), branch, namesake };
}

/** @param {Api["Machine"][]} machines */
function machinesCard(machines) {
  const table = new Table({
    id: "machines",
    rows: withNamesakes(
      inChosenSuite(machines).map((machine) => ({ ...seriesOf(machine)[0], id: machine.id })),
      ({ id }) => id,
    ),
    columns: [
      {
        title: "Machine",
        kind: "name",
        value: seriesName,
        cell: (row) => h("a", { href: noiseLink(row) }, seriesName(row)),
      },
      suiteColumn(),
    ],
  });
  return tableCard({ title: "Choose a machine" }, table);
}

/** @param {Api["Noise"] & Series} report */
function testsCard(report) {
  const { suite, machine, metric } = report;
  const refresh = async () => table.setRows((await load(report)).tests);
  /** @type {Table<Api["NoisyTest"]>} */
  const table = new Table({
    id: "noise",
    rows: report.tests,
    whenEmpty: empty(`No recent run has ${metric}`),
    columns: [
      {
        title: "Test",
        kind: "name major",
        value: (test) => test.name,
        cell: (test) => testName(test.name, historyLink(report, test.name, metric)),
      },
      {
        title: "Smallest change",
        kind: "number",
        help: "The smallest change that could be seen on an ordinary night",
        unit: "share",
        value: (test) => test.noise,
        cell: (test) => percent(test.noise),
      },
      {
        title: "Spikes",
        kind: "number wide",
        help: "The share of its runs that were far from its level",
        unit: "share",
        value: (test) => test.spike_rate,
        cell: (test) => percent(test.spike_rate),
      },
      {
        title: "Muted",
        value: (test) => (test.muted ? "muted" : null),
        cell: ({ name, muted }) =>
          muted
            ? badge("muted", "It sets off no alert and fails no gate")
            : button("Mute", () => askToMute([{ kind: "step", suite, machine, test: name }], refresh)),
      },
    ],
  });
  return tableCard({ title: "Tests", note: "noisiest first", filter: "Filter tests" }, table);
}

export async function render() {
  /** @type {Api["Machine"][]} */
  const machines = await get("/machines");
  if (!param("machine")) return [heading("Noise"), machinesCard(machines)];
  const { machine, series, question, others } = chosenSeries(machines);
  if (question) return [heading("Noise"), question];
  const report = await load(series ?? {});
  const { metric, metrics, runs, summary } = report;
  return [
    heading(`Noise of ${seriesName(report)}`, {
      breadcrumbs: seriesBreadcrumbs(report),
      detail: `Measured over its last ${plural(runs, "run")}.`,
      tools: [
        others,
        machine && branchChoice(machine, report),
        metrics.length > 0 && dropdown("Metric", metrics, metric, (metric) => go({ metric })),
      ],
    }),
    figures([
      { label: "Smallest change", value: percent(summary.median_noise), detail: "in the median test" },
      {
        label: "Inconclusive",
        value: count(summary.inconclusive),
        detail: `of ${plural(summary.tests, "test")} need more than ${percent(summary.conclusive_noise)}`,
      },
      { label: "Spikes", value: percent(summary.spike_rate), detail: "of all values" },
    ]),
    testsCard(report),
  ];
}
