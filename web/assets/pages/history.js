// One test, or the geometric mean of all, over the revisions: its metric on several machines, its functions' costs, and its steps.
import { get } from "../lib/api.js";
import { OrderAxis } from "../lib/axis.js";
import { h } from "../lib/dom.js";
import { plural, revision } from "../lib/format.js";
import { isSameSeries, seriesName } from "../lib/series.js";
import { hasSeveralSuites } from "../lib/suites.js";
import { ALL_TESTS, go, historyLink, noiseLink, param, paramList, remember } from "../lib/url.js";
import { loadCharts } from "../lib/vendor.js";
import { zoomButtons } from "../ui/chart.js";
import { checkbox, dropdown, linkButton, segments } from "../ui/controls.js";
import { card, heading, notice } from "../ui/layout.js";
import { generatedBadge } from "../ui/marks.js";
import { chosenBranch, seriesBreadcrumbs } from "../ui/series.js";
import { empty, fill, later } from "../ui/states.js";
import { suiteChoice, suiteQuestion } from "../ui/suites.js";
import { costsCard } from "./history/costs.js";
import { linesOf, nightsOf } from "./history/lines.js";
import { isLongUnit, lineSwatch, metricChart } from "./history/metric-chart.js";
import { pointsCard, stepsCard } from "./history/tables.js";

/** @typedef {import("./history/lines.js").Line} Line */

const OVERLAID_AT_FIRST = 3;

/** The lines with their whole histories. Only those of one reply share an axis.
 * @param {Line[]} lines @param {string} metric Empty for the first line's main one. @returns {Promise<Line[]>} */
async function loadLines(lines, metric) {
  /** @type {Api["MetricHistory"][]} */
  const histories = await get("/history", {
    test: param("test"),
    machine_id: lines.map(({ history }) => String(history.id)),
    metric,
  });
  const loaded = lines.flatMap((line) =>
    histories.filter(({ id }) => id === line.history.id).map((history) => ({ ...line, history })),
  );
  const main = loaded[0].history.metric;
  return loaded.every(({ history }) => history.metric === main) ? loaded : loadLines(lines, main);
}

/** The other lines that are shown at first. Another branch is overlaid only when asked for. @param {Line[]} lines */
function overlaidAtFirst([own, ...others]) {
  const asked = paramList("with");
  if (asked.length > 0)
    return others.filter(({ name, history }) => asked.includes(name) || asked.includes(seriesName(history)));
  return others.filter(({ history }) => history.branch === own.history.branch).slice(0, OVERLAID_AT_FIRST);
}

/** Says so if the machine's latest runs lack the test. @param {Line} line */
function absenceNotice({ name, history }) {
  const last = history.points.at(-1);
  const count = history.missing.filter(({ position }) => last && position > last.position).length;
  if (!last || count === 0) return null;
  const since = `${plural(count, "later revision")} of ${name}`;
  return notice("info", `The last result is at ${revision(last)}. There is none at ${since}.`);
}

/** @param {Line[]} lines All that can be shown, the page's own first. @param {Line[]} shown Those that are, loaded. */
function charts(lines, shown) {
  const { metric, unit, test, bigger_is_better, statistic } = shown[0].history;
  const overlaid = new Set(shown.slice(1).map(({ name }) => name));
  const [plot, zoom, below] = [h("div"), h("span", { class: "tools" }), h("div")];
  let relative = param("scale") === "relative";
  let latest = Promise.resolve(shown);

  async function draw() {
    const awaited = latest;
    const drawn = await awaited;
    if (awaited !== latest) return null;
    const nights = drawn.map(({ history }) => nightsOf(history));
    const axis = new OrderAxis(nights);
    zoom.replaceChildren(h("span", { class: "tools" }, zoomButtons(axis)));
    fill(below, () => [
      test !== ALL_TESTS && later(() => costsCard(axis, drawn[0])),
      stepsCard(drawn),
      pointsCard(drawn),
    ]);
    return nights.flat().some(({ value, failed }) => value != null || failed)
      ? metricChart(axis, drawn, relative)
      : empty(`No values of ${metric}`, "Choose another metric or machine.");
  }

  function reload() {
    latest = loadLines([lines[0], ...lines.filter(({ name }) => overlaid.has(name))], metric);
    return draw();
  }

  /** @param {string} name @param {boolean} on */
  function toggle(name, on) {
    if (on) overlaid.add(name);
    else overlaid.delete(name);
    remember({ with: overlaid.size > 0 ? [...overlaid] : lines[0].name });
    fill(plot, reload);
  }

  /** @param {string} scale */
  function chooseScale(scale) {
    relative = scale === "relative";
    remember({ scale: relative ? scale : null });
    fill(plot, () => draw().catch(reload));
  }

  const keys = lines.map(({ name, detail, style }, index) =>
    h(
      "label",
      {},
      index > 0 && checkbox(`Overlay ${name}`, overlaid.has(name), (on) => toggle(name, on)),
      lineSwatch(style),
      index === 0 ? h("strong", {}, name) : name,
      detail && h("span", { class: "faint" }, detail),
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
  const notes = [
    isLongUnit(unit) && `in ${unit}`,
    `${bigger_is_better ? "higher" : "lower"} is better`,
    test === ALL_TESTS ? "geometric mean, starting at 1" : `${statistic} sample and spread`,
    "drag to zoom",
  ];
  const note = notes.filter(Boolean).join(" · ");
  fill(plot, draw);
  return [
    card({ title: metric, id: "metric", note, tools: [scales, zoom] }, plot, h("div", { class: "key" }, keys)),
    below,
  ];
}

/** @param {Api["MetricHistory"][]} all */
function elsewhere(all) {
  const places = new Map(
    all.map((entry) => [
      seriesName(entry) + (hasSeveralSuites() ? ` in ${entry.suite}` : ""),
      historyLink(
        entry,
        entry.test,
        entry.suite === param("suite") || !hasSeveralSuites() ? param("metric") : undefined,
      ),
    ]),
  );
  const asked = param("machine")
    ? seriesName({ machine: param("machine"), branch: chosenBranch() })
    : (chosenBranch() ?? "The main line");
  return empty(
    `${asked} has no results for the test${hasSeveralSuites() && param("suite") ? ` in ${param("suite")}` : ""}`,
    "These have: ",
    [...places].map(([name, href], index) => [index > 0 && ", ", h("a", { href }, name)]),
  );
}

/** Whether the address fits it, in whatever suite. @param {Api["MetricHistory"]} entry */
const isAskedFor = ({ id, machine, branch }) =>
  machine === (param("machine") || machine) && branch === chosenBranch() && id === (Number(param("machine_id")) || id);

/** @param {Line[]} lines The page's own first. */
function machineChoice(lines) {
  /** @param {string} chosen */
  function choose(chosen) {
    const { history } = lines.find(({ name }) => name === chosen) ?? lines[0];
    const { suite, machine, branch, id } = history;
    go({ suite, machine, branch, machine_id: chosen === seriesName(history) ? null : id, with: null });
  }
  return dropdown("Machine", lines.map(({ name }) => name).sort(), lines[0].name, choose);
}

export async function render() {
  const test = param("test");
  /** Every series that ever had the test, with its last point. @type {[Api["MetricHistory"][], Api["Machine"][], void]} */
  const [all, machines] = await Promise.all([get("/history", { test, last: 1 }), get("/machines"), loadCharts()]);
  const fitting = all.filter(isAskedFor);
  const question = suiteQuestion(test === ALL_TESTS ? "such a machine" : "a test of this name", fitting);
  const first = fitting.find(({ suite }) => suite === (param("suite") || suite));
  if (question || !first) return [heading(test), question ?? elsewhere(all)];

  // After a split, the name stands for the newest machine, and the earlier ones are overlaid before any other.
  const own = fitting.findLast((entry) => entry.suite === first.suite && isSameSeries(entry, first)) ?? first;
  const others = all.filter((entry) => entry !== own && entry.suite === own.suite);
  const namesakes = others.filter((entry) => isSameSeries(entry, own)).reverse();
  const lines = linesOf([...new Set([own, ...namesakes, ...others])], machines);
  const shown = await loadLines([lines[0], ...overlaidAtFirst(lines)], param("metric"));
  const { metric } = shown[0].history;
  const metrics = new Set([...[...shown, ...lines].flatMap(({ history }) => history.metrics), metric]);
  const fields = machines.findLast(({ suite, name }) => suite === own.suite && name === own.machine)?.fields;
  const hasMachine = all.some((entry) => entry.suite !== own.suite && isSameSeries(entry, own));
  return [
    heading(test, {
      title: [test, generatedBadge(fields)],
      breadcrumbs: seriesBreadcrumbs(own),
      tools: [
        suiteChoice(all, own.suite, {
          machine: hasMachine ? own.machine : null,
          branch: hasMachine ? own.branch : null,
          ...Object.fromEntries(["machine_id", "with", "metric", "event", "from", "to"].map((name) => [name, null])),
        }),
        machineChoice(lines),
        dropdown("Metric", [...metrics], metric, (metric) => go({ metric })),
        test !== ALL_TESTS && linkButton("All tests", historyLink(own, ALL_TESTS, metric)),
        linkButton("Noise", noiseLink(own, metric)),
      ],
    }),
    absenceNotice(shown[0]),
    charts(lines, shown),
  ];
}
