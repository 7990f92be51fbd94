// The run that a job has stored, or is to store.
import { h } from "../lib/dom.js";
import { orderName, shortHash } from "../lib/format.js";
import { runLink } from "../lib/url.js";

/** As much of its name as is known, or "". @param {Api["Job"]} job */
export function jobRunName({ machine, branch, order }) {
  return [machine, order && `@ ${orderName({ branch, order: shortHash(order) })}`].filter(Boolean).join(" ");
}

/** @param {Api["Job"]} job */
export function jobRun(job) {
  const name = jobRunName(job);
  return name && h(job.run ? "a" : "span", { href: job.run && runLink(job.run), title: name }, name);
}
