// How many of a run's tests regressed and improved, loaded after the page that lists the run.
import { getOfRun } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { runLink } from "../lib/url.js";
import { verdictCounts } from "./marks.js";
import { inline } from "./states.js";

/** @param {number} run */
export function runVerdicts(run) {
  return inline(async () => {
    /** @type {Api["Comparison"]} */
    const { before, summary } = await getOfRun(run, "comparison", { detail: "findings" });
    return before ? h("a", { href: runLink(run) }, verdictCounts(summary)) : h("span", { class: "faint" }, "first run");
  });
}
