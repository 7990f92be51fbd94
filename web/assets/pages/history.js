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
import { inChosenSuite, suiteChoice, suiteQuestion } from "../ui/suites.js";
import { costsCard } from "./history/costs.js";
import { choicesOf, loadLines, nightsOf } from "./history/lines.js";
import { isLongUnit, lineSwatch, metricChart } from "./history/metric-chart.js";
import { pointsCard, stepsCard } from "./history/tables.js";

/** @typedef {import("./history/lines.js").Choice} Choice */
/** @typedef {import("./history/lines.js").Line} Line */

const OVERLAID_AT_FIRST = 3;

/** Another branch is overlaid only when asked for. @param {Choice[]} choices The page's own first. */
function overlaidAtFirst([own, ...others]) {
  const asked = paramList("with");
  if (asked.length > 0)
    return others.filter(({ name, series }) => asked.includes(name) || asked.includes(seriesName(series)));
  /** Of another machine that was split, only the newest part is. @param {Choice} choice */
  const isSuperseded = ({ series }) =>
    !isSameSeries(series, own.series) &&
    others.some((other) => isSameSeries(other.series, series) && other.series.id > series.id);
  return others
    .filter((each) => each.series.branch === own.series.branch && !isSuperseded(each))
    .slice(0, OVERLAID_AT_FIRST);
}

/** Says so if the machine's latest runs lack the test. @param {Line} line */
function absenceNotice({ name, history }) {
  const last = history.points.at(-1);
  const count = history.missing.filter(({ position }) => last && position > last.position).length;
  if (!last || count === 0) return null;
  const since = `${plural(count, "later revision")} of ${name}`;
  return notice("info", `The last result is at ${revision(last)}. There is none at ${since}.`);
}

/** @param {Choice[]} choices The page's own first. @param {Line[]} shown At first. */
function charts(choices, shown) {
  const { metric, unit, test, bigger_is_better, statistic } = shown[0].history;
  const overlaid = new Set(shown.slice(1).map(({ name }) => name));
  const [plot, zoom, below] = [h("div"), h("span", { class: "tools" }), h("div")];
  // A ratio of negative values would turn the chart upside down.
  const hasRatios = shown.every(({ history }) => history.points.every(({ value }) => (value ?? 0) >= 0));
  let relative = hasRatios && param("scale") === "relative";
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
    latest = loadLines([choices[0], ...choices.filter(({ name }) => overlaid.has(name))], metric);
    return draw();
  }

  /** @param {string} name @param {boolean} on */
  function toggle(name, on) {
    if (on) overlaid.add(name);
    else overlaid.delete(name);
    remember({ with: overlaid.size > 0 ? [...overlaid] : choices[0].name });
    fill(plot, reload);
  }

  /** @param {string} scale */
  function chooseScale(scale) {
    relative = scale === "relative";
    remember({ scale: relative ? scale : null });
    fill(plot, () => draw().catch(reload));
  }

  const keys = choices.map(({ name, detail, style }, index) =>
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
    card(
      { title: metric, id: "metric", note, tools: [hasRatios && scales, zoom] },
      plot,
      h("div", { class: "key" }, keys),
    ),
    below,
  ];
}

/** @param {Api["HistoryName"][]} all */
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

/** Whether the address fits it, in whatever suite. @param {Api["HistoryName"]} entry */
const isAskedFor = ({ id, machine, branch }) =>
  machine === (param("machine") || machine) && branch === chosenBranch() && id === (Number(param("machine_id")) || id);

/** @param {Choice[]} choices The page's own first. */
function machineChoice(choices) {
  /** @param {string} chosen */
  function choose(chosen) {
    const { series } = choices.find(({ name }) => name === chosen) ?? choices[0];
    const { suite, machine, branch, id } = series;
    go({ suite, machine, branch, machine_id: chosen === seriesName(series) ? null : id, with: null });
  }
  return dropdown("Machine", choices.map(({ name }) => name).sort(), choices[0].name, choose);
}

/** The other suite's page keeps only the machine, if it has one of that name.
 * @param {Api["HistoryName"][]} all @param {Api["HistoryName"]} own */
function otherSuites(all, own) {
  const hasMachine = all.some((entry) => entry.suite !== own.suite && isSameSeries(entry, own));
  const { machine = null, branch = null } = hasMachine ? own : {};
  const cleared = { machine_id: null, with: null, metric: null, event: null, from: null, to: null };
  return suiteChoice(all, own.suite, { machine, branch, ...cleared });
}

export async function render() {
  const test = param("test");
  if (!test)
    return [
      heading("History"),
      empty(
        "Choose a test",
        "Search for it above, or see ",
        h("a", { href: historyLink({}, ALL_TESTS) }, "all tests together"),
        ".",
      ),
    ];
  /** @type {[Api["HistoryName"][], Api["Machine"][], void]} */
  const [all, machines] = await Promise.all([get("/history/series", { test }), get("/machines"), loadCharts()]);
  const fitting = all.filter(isAskedFor);
  const question = suiteQuestion(test === ALL_TESTS ? "results to show" : "a test of this name", fitting);
  const inSuite = inChosenSuite(fitting);
  // After a split, the name stands for the newest machine, and the earlier ones are overlaid before any other.
  const own = inSuite.findLast((entry) => isSameSeries(entry, inSuite[0]));
  if (question || !own) return [heading(test), question ?? elsewhere(all)];

  const others = all.filter((entry) => entry !== own && entry.suite === own.suite);
  const namesakes = others.filter((entry) => isSameSeries(entry, own)).reverse();
  const choices = choicesOf([...new Set([own, ...namesakes, ...others])], machines);
  const shown = await loadLines([choices[0], ...overlaidAtFirst(choices)], param("metric"));
  const { metric } = shown[0].history;
  const metrics = new Set([...shown.flatMap(({ history }) => history.metrics), metric]);
  const series = { ...own, namesake: namesakes.length > 0 ? own.id : undefined };
  const fields = machines.findLast(({ suite, name }) => suite === own.suite && name === own.machine)?.fields;
  return [
    heading(test, {
      title: [test, generatedBadge(fields)],
      breadcrumbs: seriesBreadcrumbs(series),
      tools: [
        otherSuites(all, own),
        machineChoice(choices),
        dropdown("Metric", [...metrics], metric, (metric) => go({ metric })),
        test !== ALL_TESTS && linkButton("All tests", historyLink(series, ALL_TESTS, metric)),
        linkButton("Noise", noiseLink(series, metric)),
      ],
    }),
    absenceNotice(shown[0]),
    charts(choices, shown),
  ];
}
