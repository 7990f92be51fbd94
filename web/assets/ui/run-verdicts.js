// How many of the tests at a run's order regressed and improved, loaded after the page that lists the run.
import { getOfRun } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pooled, runLink } from "../lib/url.js";
import { comparisonMarks } from "./verdicts.js";

/** @param {number} run */
export async function runVerdicts(run) {
  /** @type {Api["Comparison"]} */
  const comparison = await getOfRun(pooled(run), "comparison", { detail: "findings" });
  return comparison.before
    ? h("a", { href: runLink(pooled(run)) }, comparisonMarks(comparison))
    : h("span", { class: "faint" }, "first run");
}
