// Every test of a comparison, for one metric at a time.
import { count } from "../../lib/format.js";
import { param, remember } from "../../lib/url.js";
import { dropdown, segments } from "../../ui/controls.js";
import { announce, messageOf } from "../../ui/states.js";
import { Table, tableCard } from "../../ui/table.js";
import { testColumns } from "./columns.js";

/** @type {Record<string, (test: Api["TestChange"]) => boolean>} */
const SUBSETS = {
  All: () => true,
  Changed: (test) => test.verdict !== "unchanged",
  Inconclusive: (test) => test.inconclusive,
  Failing: (test) => test.status === "failing" || test.status === "new-failure",
  Profiled: (test) => test.has_profile,
};

/** @param {Comparison} comparison @param {(metric: string) => Promise<Comparison>} load */
export function testsCard(comparison, load) {
  const metrics = comparison.metrics.map(({ name }) => name);
  let metric = param("metric") || metrics[0];
  let subset = Object.hasOwn(SUBSETS, param("show")) ? param("show") : "All";
  let { tests } = comparison;

  const rows = () =>
    tests.filter(SUBSETS[subset]).map((test) => ({ test, metric: test.metrics.find(({ name }) => name === metric) }));
  const table = new Table({ id: "tests", columns: testColumns(comparison, false), rows: rows() });

  /** @param {string} choice */
  function chooseSubset(choice) {
    subset = choice;
    remember({ show: choice === "All" ? null : choice });
    table.setRows(rows());
  }

  /** @param {string} choice */
  async function chooseMetric(choice) {
    metric = choice;
    remember({ metric });
    try {
      const loaded = await load(choice);
      if (metric !== choice) return;
      tests = loaded.tests;
      table.setRows(rows());
    } catch (error) {
      announce(messageOf(error));
    }
  }

  const tools = [
    segments("Tests to show", Object.keys(SUBSETS), subset, chooseSubset),
    metrics.length > 0 && dropdown("Metric", metrics, metric, chooseMetric),
  ];
  return tableCard({ title: "All tests", note: count(tests.length), tools, filter: "Filter tests" }, table);
}
