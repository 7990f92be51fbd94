// One test, or the geometric mean of all, over the revisions: its metric on several machines, its functions' costs, and its steps.
import { get } from "../lib/api.js";
import { OrderAxis } from "../lib/axis.js";
import { h } from "../lib/dom.js";
import {
  ALL_TESTS,
  here,
  historyLink,
  machineLink,
  noiseLink,
  param,
  paramList,
  params,
  remember,
  go,
} from "../lib/url.js";
import { loadCharts } from "../lib/vendor.js";
import { zoomButtons } from "../ui/chart.js";
import { checkbox, dropdown, linkButton, segments } from "../ui/controls.js";
import { card, heading } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { lineSwatch, metricChart } from "../ui/metric-chart.js";
import { empty, fill, later } from "../ui/states.js";
import { costsCard } from "./history/costs.js";
import { pointsCard, stepsCard } from "./history/tables.js";

const OVERLAID_AT_FIRST = 3;

/** @type {Map<string, Promise<Api["MetricHistory"][]>>} */
const loaded = new Map();

/** @param {Api["MetricHistory"]} entry */
async function wholeHistory({ suite, machine, test, metric }) {
  const history = loaded.get(machine) ?? get("/history", { suite, machine, test, metric });
  loaded.set(machine, history);
  return (await history.catch((error) => (loaded.delete(machine), Promise.reject(error))))[0];
}

/** @param {Api["MetricHistory"][]} entries The latest point of each machine, the chosen machine first. */
function charts(entries) {
  const [own, ...others] = entries.map(({ machine }) => machine);
  const overlaid = new Set(paramList("with").length > 0 ? paramList("with") : others.slice(0, OVERLAID_AT_FIRST));
  const [plot, zoom, below] = [h("div"), h("span", { class: "tools" }), h("div")];
  const isMean = entries[0].test === ALL_TESTS;
  let relative = param("scale") === "relative";

  async function draw() {
    const shown = entries.filter(({ machine }) => machine === own || overlaid.has(machine));
    const histories = await Promise.all(shown.map(wholeHistory));
    const lines = histories.map((history, index) => ({ history, style: entries.indexOf(shown[index]) }));
    const axis = new OrderAxis(histories.map(({ points }) => points));
    zoom.replaceChildren(h("span", { class: "tools" }, zoomButtons(axis)));
    fill(below, () => [
      !isMean && later(() => costsCard(axis, histories[0])),
      stepsCard(histories),
      pointsCard(histories),
    ]);
    return metricChart(axis, lines, relative);
  }

  /** @param {string} machine @param {boolean} on */
  function toggle(machine, on) {
    if (on) overlaid.add(machine);
    else overlaid.delete(machine);
    remember({ with: overlaid.size > 0 ? [...overlaid] : own });
    fill(plot, draw);
  }

  /** @param {string} scale */
  function chooseScale(scale) {
    relative = scale === "relative";
    remember({ scale: relative ? scale : null });
    fill(plot, draw);
  }

  const keys = entries.map(({ machine }, index) =>
    h(
      "label",
      {},
      index > 0 && checkbox(`Overlay ${machine}`, overlaid.has(machine), (on) => toggle(machine, on)),
      lineSwatch(index),
      index === 0 ? h("strong", {}, machine) : machine,
    ),
  );
  const scales = segments(
    "Scale",
    [
      ["absolute", "Absolute"],
      ["relative", "Relative"],
    ],
    relative ? "relative" : "absolute",
    chooseScale,
  );
  const { metric, bigger_is_better, statistic } = entries[0];
  const drawn = isMean ? "geometric mean, starting at 1" : `${statistic} sample and spread`;
  const note = `${bigger_is_better ? "higher" : "lower"} is better · ${drawn} · drag to zoom`;
  fill(plot, draw);
  return [
    card({ title: metric, id: "metric", note, tools: [scales, zoom] }, plot, h("div", { class: "key" }, keys)),
    below,
  ];
}

export async function render() {
  /** @type {[Api["MetricHistory"][], Api["Machine"][], void]} */
  const [all, machines] = await Promise.all([
    get("/history", { ...params("test", "suite", "metric"), last: 1 }),
    get("/machines"),
    loadCharts(),
  ]);
  const own = param("machine") ? all.find(({ machine }) => machine === param("machine")) : all[0];
  if (!own)
    return [
      heading(param("test")),
      empty(
        "This machine has no results for the test",
        h("a", { href: here({ machine: null }) }, "Show the machines that have"),
      ),
    ];
  const entries = [
    own,
    ...all.filter((entry) => entry !== own && entry.suite === own.suite && entry.metric === own.metric),
  ];
  const fields = machines.find(({ suite, name }) => suite === own.suite && name === own.machine)?.fields;
  return [
    heading(own.test, {
      title: [own.test, generatedBadge(fields)],
      breadcrumbs: [
        ["Runs", "/runs"],
        [own.machine, machineLink(own)],
      ],
      tools: [
        dropdown("Machine", entries.map(({ machine }) => machine).sort(), own.machine, (machine) =>
          go({ machine, with: null }),
        ),
        dropdown("Metric", own.metrics, own.metric, (metric) => go({ metric })),
        own.test !== ALL_TESTS && linkButton("All tests", historyLink(own, ALL_TESTS, own.metric)),
        linkButton("Noise", noiseLink(own, own.metric)),
      ],
    }),
    own.metric ? charts(entries) : later(() => costsCard(null, own)),
  ];
}
