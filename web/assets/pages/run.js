// A run compared with another: the findings first, then every test.
import { getOfRun } from "../lib/api.js";
import { getComparison } from "../lib/comparison.js";
import { h, put } from "../lib/dom.js";
import { count, fieldText, moment, plural, runName } from "../lib/format.js";
import { isPatch } from "../lib/series.js";
import { param, params, pooled, runLink, topLink } from "../lib/url.js";
import { commitList } from "../ui/commits.js";
import { comparedWith } from "../ui/compared.js";
import { linkButton, stepper } from "../ui/controls.js";
import { card, fieldList, heading, notice } from "../ui/layout.js";
import { badge, generatedBadge } from "../ui/marks.js";
import { holds, ordersOf, runPicker } from "../ui/run-picker.js";
import { seriesBreadcrumbs } from "../ui/series.js";
import { fill } from "../ui/states.js";
import { findingsCard, functionsCard } from "./run/findings.js";
import { headline } from "./run/headline.js";
import { hindsightNotice } from "./run/hindsight.js";
import { patchNotice, poolNotice } from "./run/identity.js";
import { testsCards } from "./run/tests.js";

const COMMITS_SHOWN = 5;

/** @param {Api["RunSummary"]} run */
function aboutCard(run) {
  /** @type {[string, Child][]} */
  const fields = Object.entries({ ...run.machine_fields, ...run.fields }).map(([name, value]) => [
    name,
    fieldText(value),
  ]);
  return card(
    { title: "About this run" },
    fieldList([
      [run.runs && run.runs.length > 1 ? "Runs" : "Run", (run.runs ?? [run.id]).join(", ")],
      ["Suite", run.suite],
      ["Branch", run.patch ? run.patch.branch : run.branch],
      ["Revision", run.patch ? run.patch.revision : run.order],
      ["Time", moment(run.start_time)],
      ["Profiles", count(run.profiles)],
      ...fields,
    ]),
  );
}

/** @param {Comparison} comparison */
function commitsCard({ commits, tests }) {
  if (!commits) return null;
  const reachesBack = tests.some(({ earlier }) => earlier?.order === commits.from);
  return card(
    { title: "Commits", id: "commits", note: commits.count ? plural(commits.count, "commit") : null },
    reachesBack && notice("info", "They go back to the last usable value of a test that changed."),
    h("div", { class: "range" }, commitList(commits, COMMITS_SHOWN)),
  );
}

/** The parts that need the series' list of runs, which the findings do not wait for.
 * @param {Comparison} comparison @param {Record<"tools" | "label" | "identity", HTMLElement>} parts */
async function loadNavigation(comparison, { tools, label, identity }) {
  const { after, before } = comparison;
  const ownOrders = ordersOf(after);
  const summary = getOfRun(after.ref, "summary");
  /** @type {[Api["RunSummary"], Api["RunSummary"], Api["Run"][][], Child]} */
  const [run, whole, orders, picker] = await Promise.all([
    summary,
    after.ref === pooled(after.id) ? summary : getOfRun(pooled(after.id), "summary"),
    ownOrders,
    runPicker(after, before, ownOrders),
  ]);
  const at = orders.findIndex((runs) => holds(runs, after));
  /** @param {number} step */
  const neighbour = (step) =>
    at >= 0 && orders[at + step] ? runLink(pooled(orders[at + step][0].id), params("baseline", "metric")) : null;
  const { patch } = run;
  const otherPush = orders.flat().find((other) => other.patch?.label === patch?.label && other.order !== run.order);
  put(
    tools,
    picker,
    run.profiles > 0 && linkButton("Hottest functions", topLink(after.ref)),
    !patch && stepper("run", neighbour(1), neighbour(-1)),
  );
  put(label, generatedBadge(run.machine_fields));
  put(
    identity,
    patch && patchNotice(patch, otherPush, after),
    poolNotice(after, whole.runs ?? []),
    hindsightNotice(comparison, orders),
  );
  return aboutCard(run);
}

/** @param {string} id */
export async function render(id) {
  /** @param {string} metric */
  const load = (metric) => getComparison(id, { ...params("before", "baseline"), detail: "lean", spark: metric });
  const comparison = await load(param("metric"));
  const { after, before } = comparison;
  const parts = { tools: h("div", { class: "tools" }), label: h("span"), identity: h("div", { id: "identity" }) };
  const about = h("div");
  fill(about, () => loadNavigation(comparison, parts));
  return [
    heading(runName(after), {
      title: [runName(after), isPatch(after) && badge("patch"), parts.label],
      breadcrumbs: seriesBreadcrumbs(after),
      detail:
        comparedWith(comparison) ?? `This machine has no ${isPatch(after) ? "base" : "earlier run"} to compare with.`,
      tools: parts.tools,
    }),
    parts.identity,
    headline(comparison),
    before && findingsCard(comparison),
    before && commitsCard(comparison),
    functionsCard(comparison),
    testsCards(comparison, load),
    about,
  ];
}
