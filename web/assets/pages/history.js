// One test, or the geometric mean of all, over the revisions: its metric on several machines, its functions' costs, and its steps.
import { get } from "../lib/api.js";
import { OrderAxis } from "../lib/axis.js";
import { h } from "../lib/dom.js";
import { seriesName, seriesQuery } from "../lib/series.js";
import { ALL_TESTS, go, historyLink, noiseLink, param, paramList, params, remember } from "../lib/url.js";
import { loadCharts } from "../lib/vendor.js";
import { zoomButtons } from "../ui/chart.js";
import { checkbox, dropdown, linkButton, segments } from "../ui/controls.js";
import { card, heading } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { lineSwatch, metricChart } from "../ui/metric-chart.js";
import { chosenBranch, seriesBreadcrumbs, seriesDropdown } from "../ui/series.js";
import { empty, fill, later } from "../ui/states.js";
import { costsCard } from "./history/costs.js";
import { pointsCard, stepsCard } from "./history/tables.js";

const OVERLAID_AT_FIRST = 3;

/** @type {Map<string, Promise<Api["MetricHistory"][]>>} */
const loaded = new Map();

/** @param {Api["MetricHistory"]} entry */
async function wholeHistory(entry) {
  const name = seriesName(entry);
  const history =
    loaded.get(name) ?? get("/history", { ...seriesQuery(entry), test: entry.test, metric: entry.metric });
  loaded.set(name, history);
  return (await history.catch((error) => (loaded.delete(name), Promise.reject(error))))[0];
}

/** Another branch is overlaid only when asked for.
 * @param {Api["MetricHistory"][]} entries The latest point of each series, the chosen one first. */
function charts(entries) {
  const [own, ...others] = entries.filter(({ branch }) => branch === entries[0].branch).map(seriesName);
  const overlaid = new Set(paramList("with").length > 0 ? paramList("with") : others.slice(0, OVERLAID_AT_FIRST));
  const [plot, zoom, below] = [h("div"), h("span", { class: "tools" }), h("div")];
  const isMean = entries[0].test === ALL_TESTS;
  let relative = param("scale") === "relative";

  async function draw() {
    const shown = entries.filter((entry, index) => index === 0 || overlaid.has(seriesName(entry)));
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

  /** @param {string} name @param {boolean} on */
  function toggle(name, on) {
    if (on) overlaid.add(name);
    else overlaid.delete(name);
    remember({ with: overlaid.size > 0 ? [...overlaid] : own });
    fill(plot, draw);
  }

  /** @param {string} scale */
  function chooseScale(scale) {
    relative = scale === "relative";
    remember({ scale: relative ? scale : null });
    fill(plot, draw);
  }

  const keys = entries
    .map(seriesName)
    .map((name, index) =>
      h(
        "label",
        {},
        index > 0 && checkbox(`Overlay ${name}`, overlaid.has(name), (on) => toggle(name, on)),
        lineSwatch(index),
        index === 0 ? h("strong", {}, name) : name,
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

/** @param {Api["MetricHistory"][]} all */
function elsewhere(all) {
  const links = all.map((entry) =>
    h("a", { href: historyLink(entry, entry.test, param("metric")) }, seriesName(entry)),
  );
  const asked = param("machine")
    ? seriesName({ machine: param("machine"), branch: chosenBranch() })
    : (chosenBranch() ?? "The main line");
  return empty(
    `${asked} has no results for the test`,
    "These have: ",
    links.map((link, index) => [index > 0 && ", ", link]),
  );
}

export async function render() {
  /** @type {[Api["MetricHistory"][], Api["Machine"][], void]} */
  const [all, machines] = await Promise.all([
    get("/history", { ...params("test", "suite", "metric"), last: 1 }),
    get("/machines"),
    loadCharts(),
  ]);
  const own = all.find(({ machine, branch }) => machine === (param("machine") || machine) && branch === chosenBranch());
  if (!own) return [heading(param("test")), elsewhere(all)];
  const entries = [
    own,
    ...all.filter((entry) => entry !== own && entry.suite === own.suite && entry.metric === own.metric),
  ];
  const fields = machines.find(({ suite, name }) => suite === own.suite && name === own.machine)?.fields;
  return [
    heading(own.test, {
      title: [own.test, generatedBadge(fields)],
      breadcrumbs: seriesBreadcrumbs(own),
      tools: [
        seriesDropdown(
          "Machine",
          all.filter((entry) => entries.includes(entry)),
          own,
          ({ machine, branch }) => go({ machine, branch, with: null }),
        ),
        dropdown("Metric", own.metrics, own.metric, (metric) => go({ metric })),
        own.test !== ALL_TESTS && linkButton("All tests", historyLink(own, ALL_TESTS, own.metric)),
        linkButton("Noise", noiseLink(own, own.metric)),
      ],
    }),
    own.metric ? charts(entries) : later(() => costsCard(null, own)),
  ];
}
