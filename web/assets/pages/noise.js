// A machine's tests, by the smallest change that could be seen in each.
import { get } from "../lib/api.js";
import { count, percent, plural } from "../lib/format.js";
import { MAIN_LINE, seriesName } from "../lib/series.js";
import { go, historyLink, params } from "../lib/url.js";
import { button, dropdown } from "../ui/controls.js";
import { figures, heading } from "../ui/layout.js";
import { badge, testName } from "../ui/marks.js";
import { askToMute } from "../ui/mutes.js";
import { branchChoice, chosenSeries, seriesBreadcrumbs } from "../ui/series.js";
import { empty } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";

/** @param {string | null} branch @returns {Promise<Api["Noise"] & Series>} */
async function load(branch) {
  return { ...(await get("/noise", { ...params("suite", "machine", "metric"), branch: branch ?? MAIN_LINE })), branch };
}

/** @param {Api["Noise"] & Series} report */
function testsCard(report) {
  const { suite, machine, metric } = report;
  const refresh = async () => table.setRows((await load(report.branch)).tests);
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
  const { machine, series, question, others } = chosenSeries(await get("/machines"));
  if (question) return [heading("Noise"), question];
  const report = await load(series?.branch ?? null);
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
