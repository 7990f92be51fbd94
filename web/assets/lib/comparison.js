// Comparisons whose sides can be named again, so that a link leads to the same runs as were compared.
import { getOfRun } from "./api.js";
import { param, params, pooled, refOf } from "./url.js";

/** @param {Api["RunName"]} side @param {Query[string]} asked @returns {Side} */
const named = (side, asked) => ({ ...side, ref: refOf(side, asked) });

/** @param {string} run @param {Query} query @returns {Promise<Comparison>} */
export async function getComparison(run, query) {
  /** @type {Api["Comparison"]} */
  const { before, after, ...rest } = await getOfRun(run, "comparison", query);
  return { ...rest, before: before && named(before, query.before), after: named(after, run) };
}

/** With the order that the test was really compared with, which may lie before the earlier side.
 * @param {Comparison} comparison @param {Pick<Api["TestChange"], "name" | "earlier">} test
 * @returns {import("./url.js").TestInRun} */
export function testInRunOf({ after, before }, { name, earlier }) {
  return { run: after.ref, before: earlier ? pooled(earlier.id) : before?.ref, test: name };
}

/**
 * The comparison of the test that the address names. If the earlier run has no usable value of it, that run is
 * `passedOver`, and `before` is the order that has.
 * @returns {Promise<Comparison & {passedOver?: Side | null}>}
 */
export async function getTestComparison() {
  const [run, test] = [param("run"), param("test")];
  const comparison = await getComparison(run, params("test", "before", "baseline"));
  const earlier = comparison.tests[0]?.earlier;
  if (!earlier) return comparison;
  return { ...(await getComparison(run, { test, before: pooled(earlier.id) })), passedOver: comparison.before };
}
