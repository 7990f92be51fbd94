// Every test of a comparison, for one metric at a time: as a sorted curve, and as a table.
import { h, put } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { param, remember } from "../../lib/url.js";
import { dropdown, segments } from "../../ui/controls.js";
import { announce, messageOf } from "../../ui/states.js";
import { Table, tableCard } from "../../ui/table.js";
import { downloadName, testColumns } from "./columns.js";
import { curveCard } from "./curve.js";

/** @type {Record<string, (test: Api["TestChange"]) => boolean>} */
const SUBSETS = {
  All: () => true,
  Changed: (test) => test.verdict !== "unchanged",
  Inconclusive: (test) => test.inconclusive,
  Failing: (test) => test.status === "failing" || test.status === "new-failure",
  Profiled: (test) => test.has_profile,
};

/** @param {Comparison} comparison @param {(metric: string) => Promise<Comparison>} load With that metric's sparklines. */
export function testsCards(comparison, load) {
  const metrics = comparison.metrics.map(({ name }) => name);
  let metric = metrics.includes(param("metric")) ? param("metric") : metrics[0];
  let subset = Object.hasOwn(SUBSETS, param("show")) ? param("show") : "All";
  let { tests } = comparison;

  const rows = () =>
    tests.filter(SUBSETS[subset]).map((test) => {
      const own = test.metrics.find(({ name }) => name === metric);
      return { test, metric: own, lacks: metric != null && !own };
    });
  const table = new Table({
    id: "tests",
    fileName: downloadName("tests", comparison),
    columns: testColumns(comparison, false),
    rows: rows(),
    searched: ({ test }) => [test.name],
  });
  const curve = h("div", {}, curveCard(comparison, metric));
  const metricChoice = dropdown("Metric", metrics, metric, chooseMetric);

  /** @param {string} choice */
  function chooseSubset(choice) {
    subset = choice;
    remember({ show: choice === "All" ? null : choice });
    table.setRows(rows());
  }

  /** The label goes back if the numbers do not come. @param {string} choice */
  async function chooseMetric(choice) {
    table.element.ariaBusy = "true";
    const loaded = await load(choice).catch((error) => announce(messageOf(error)));
    if (metricChoice.value !== choice) return;
    table.element.ariaBusy = null;
    if (loaded) {
      [metric, tests] = [choice, loaded.tests];
      remember({ metric });
      table.setRows(rows());
      put(curve, curveCard(loaded, metric));
    }
    metricChoice.value = metric;
  }

  const tools = [
    segments("Tests to show", Object.keys(SUBSETS), subset, chooseSubset),
    metrics.length > 0 && metricChoice,
  ];
  return [curve, tableCard({ title: "All tests", note: count(tests.length), tools, filter: "Filter tests" }, table)];
}
