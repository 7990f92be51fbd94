// One job. The page follows it until it has ended.
import { get } from "../lib/api.js";
import { byId, put } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { hasEnded, jobError, poll, reloadJob } from "../lib/jobs.js";
import { jobRun } from "../ui/job-run.js";
import { card, fieldList, heading, notice } from "../ui/layout.js";
import { badge } from "../ui/marks.js";
import { retryButton } from "../ui/retry.js";

/** @param {Api["Job"]} job @param {(job: Api["Job"]) => void} retried */
function describe(job, retried) {
  const about = fieldList([
    ["Run", jobRun(job)],
    ["Suite", job.suite],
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
      tools: retryButton(job, retried),
    }),
    [jobError(job), ...(job.result?.warnings ?? [])].map((text) => text && notice("warning", text)),
    card({ title: "About this job" }, about),
  ];
}

/** @param {string} id */
export async function render(id) {
  /** @type {Api["Job"]} */
  let job = await get(`/jobs/${encodeURIComponent(id)}`);

  /** @param {Api["Job"]} fresh */
  function show(fresh) {
    if (JSON.stringify(fresh) === JSON.stringify(job)) return;
    job = fresh;
    put(byId("page"), describe(job, show));
  }

  poll(
    () => !hasEnded(job),
    async () => show(await reloadJob(job)),
  );
  return describe(job, show);
}
