// What a run's page stands for, where that is not one night's only run: several runs, one of several, or a patch.
import { h } from "../../lib/dom.js";
import { count, shortHash } from "../../lib/format.js";
import { here, param, params, pooled, runLink } from "../../lib/url.js";
import { notice } from "../../ui/layout.js";

/** @param {Side} after @param {number[]} atOrder The ids of all runs at its order. */
export function poolNotice(after, atOrder) {
  if (atOrder.length < 2) return null;
  /** @param {string | number} run @param {string} text */
  const open = (run, text) => h("a", { href: runLink(run, params("before", "baseline", "metric")) }, text);
  const total = `${count(atOrder.length)} runs`;
  if (after.runs.length < atOrder.length)
    return notice(
      "warning",
      `This is only one of ${total} at this revision. `,
      open(pooled(after.id), "Show them all, pooled"),
    );
  const links = atOrder.map((id, index) => [index > 0 && ", ", open(id, `run ${id}`)]);
  return notice("info", `This is ${total}, pooled: `, links, ". Shards add tests, and repeats add samples.");
}

/** @param {Api["Patch"]} patch @param {Api["Run"] | undefined} other The label's other push. @param {Side} after */
export function patchNotice({ label, replaced, revision, branch, against }, other, after) {
  const links = [
    other && replaced && h("a", { href: runLink(pooled(other.id)) }, "Open the current push"),
    other &&
      !replaced &&
      h("a", { href: runLink(after.ref, { before: pooled(other.id) }) }, "Compare with the push that it replaced"),
    (param("before") || param("baseline")) &&
      h("a", { href: here({ before: null, baseline: null }) }, "Compare with its base"),
  ];
  return notice(
    replaced ? "warning" : "info",
    replaced ? "This is a replaced push of the patch " : "This is a run of the patch ",
    h("strong", {}, label),
    revision && [", at ", h("code", { title: revision }, shortHash(revision))],
    branch && `, for the branch ${branch}`,
    against && `, sent against ${shortHash(against)}`,
    ". It is in no history and sets off no alert. ",
    links.filter(Boolean).map((link, index) => [index > 0 && " · ", link]),
  );
}
