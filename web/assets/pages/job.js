// One job. The page follows it until it has ended.
import { get } from "../lib/api.js";
import { byId, h } from "../lib/dom.js";
import { moment, runName } from "../lib/format.js";
import { runLink } from "../lib/url.js";
import { card, fieldList, heading, notice } from "../ui/layout.js";
import { badge } from "../ui/marks.js";
import { retryButton } from "../ui/retry.js";
import { fill } from "../ui/states.js";

const REFRESH_MILLISECONDS = 2000;

/** @param {string} id @returns {Promise<Child>} */
export async function render(id) {
  /** @type {Api["Job"]} */
  const job = await get(`/jobs/${encodeURIComponent(id)}`);
  if (job.state === "queued" || job.state === "running")
    setTimeout(() => fill(byId("page"), () => render(id)), REFRESH_MILLISECONDS);
  const about = fieldList([
    ["Run", job.result && h("a", { href: runLink(job.result.run) }, runName(job.result))],
    ["Kind", job.kind],
    ["Source", job.label],
    ["Attempts", job.attempts],
    ["Worker", job.worker],
    ["Queued", moment(job.created_at)],
    ["Next try", job.state === "queued" && moment(job.due_at)],
    ["Ended", job.finished_at && moment(job.finished_at)],
  ]);
  return [
    heading(`Job ${job.id}`, {
      title: [`Job ${job.id}`, badge(job.state)],
      breadcrumbs: [["Jobs", "/jobs"]],
      tools: retryButton(job),
    }),
    [job.error, ...(job.result?.warnings ?? [])].map((text) => text && notice("warning", text)),
    card({ title: "About this job" }, about),
  ];
}
