// The queue's jobs, with their errors. The rows and the figures follow them until they have ended.
import { get } from "../lib/api.js";
import { h, put } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { hasEnded, jobError, poll, reloadJob } from "../lib/jobs.js";
import { go, here, param, params } from "../lib/url.js";
import { segments } from "../ui/controls.js";
import { jobRun, jobRunName } from "../ui/job-run.js";
import { figures, heading, notice } from "../ui/layout.js";
import { badge, timeAgo } from "../ui/marks.js";
import { retryButton } from "../ui/retry.js";
import { empty } from "../ui/states.js";
import { suiteColumn } from "../ui/suites.js";
import { Table, tableCard } from "../ui/table.js";

const USUALLY_LISTED = 1000;

/** @type {[string, string][]} */
const STATES = [
  ["", "All"],
  ["queued", "Queued"],
  ["running", "Running"],
  ["failed", "Failed"],
  ["done", "Done"],
];

/** @param {Query} query @returns {Promise<Api["Job"][]>} */
const loadJobs = (query) => get("/jobs", { ...query, housekeeping: "true" });

/** @param {Api["Queue"]} queue */
const queueFigures = (queue) =>
  figures([
    {
      label: "Queued",
      value: count(queue.queued),
      detail: queue.queued > 0 && `oldest for ${duration(queue.oldest_queued_seconds)}`,
    },
    { label: "Running", value: count(queue.running) },
    { label: "Failed", value: count(queue.failed), tone: queue.failed > 0 && "regressed" },
  ]);

/** @param {Api["Job"][]} rows @param {(job: Api["Job"]) => void} retried */
const jobTable = (rows, retried) =>
  new Table({
    id: "jobs",
    rows,
    whenEmpty: empty("No such jobs", "Uploads, hooks and alerts go through the queue."),
    columns: [
      {
        title: "Job",
        value: (job) => `#${job.id}`,
        cell: (job) => h("a", { href: `/jobs/${job.id}` }, `#${job.id}`),
      },
      { title: "State", value: (job) => job.state, cell: (job) => badge(job.state) },
      { title: "Run", kind: "name", value: jobRunName, cell: jobRun },
      { title: "Run id", kind: "csv", value: (job) => job.run },
      suiteColumn(),
      { title: "Kind", kind: "wide faint", value: (job) => job.kind },
      {
        title: "Source",
        kind: "name minor wide",
        value: (job) => job.label,
        cell: (job) => h("span", { title: job.label }, job.label),
      },
      { title: "Error", kind: "prose wide", value: jobError },
      { title: "Attempts", kind: "number wide", value: (job) => job.attempts },
      {
        title: "Queued",
        kind: "number wide faint",
        value: (job) => job.created_at,
        cell: (job) => timeAgo(job.created_at),
      },
      { title: "Action", kind: "number", cell: (job) => retryButton(job, retried) },
    ],
  });

/** The row stays where it is, even if it no longer fits the filter or the order.
 * @param {Table<Api["Job"]>} table @param {Api["Job"]} fresh */
function updateRow(table, fresh) {
  const job = table.options.rows.find(({ id }) => id === fresh.id);
  if (!job || JSON.stringify(job) === JSON.stringify(fresh)) return;
  Object.assign(job, fresh);
  const old = table.body.rows.item(table.matches.indexOf(job));
  if (!old) return;
  const hadFocus = old.contains(document.activeElement);
  const row = table.rowElement(job);
  old.replaceWith(row);
  if (hadFocus) row.querySelector("a")?.focus({ preventScroll: true });
}

/** Two lists tell of all that have not ended, so only the others are asked for one by one.
 * @param {Api["Job"][]} jobs @param {number} last */
async function reloadAll(jobs, last) {
  const lists = await Promise.all(["queued", "running"].map((state) => loadJobs({ state, last })));
  const unfinished = new Map(lists.flat().map((job) => [job.id, job]));
  const fresh = [];
  for (const job of jobs) fresh.push(unfinished.get(job.id) ?? (await reloadJob(job)));
  return fresh;
}

export async function render() {
  const last = Math.max(1, Math.trunc(Number(param("last"))) || USUALLY_LISTED);
  /** @type {[Api["Job"][], Api["Queue"]]} */
  const [jobs, first] = await Promise.all([loadJobs({ ...params("state"), last: last + 1 }), get("/queue")]);
  const rows = jobs.slice(-last).reverse();
  /** @type {Table<Api["Job"]>} */
  const table = jobTable(rows, (job) => updateRow(table, job));
  const summary = h("div", {}, queueFigures(first));
  let queue = first;

  const followed = () => rows.filter((job) => !hasEnded(job));
  async function refresh() {
    const fresh = await reloadAll(followed(), last);
    queue = await get("/queue");
    for (const job of fresh) updateRow(table, job);
    put(summary, queueFigures(queue));
  }
  poll(() => followed().length + queue.queued + queue.running > 0, refresh);

  return [
    heading("Jobs", { tools: segments("State", STATES, param("state"), (state) => go({ state })) }),
    summary,
    jobs.length > last &&
      notice(
        "info",
        `These are only the latest ${count(last)}. `,
        h("a", { href: here({ last: 5 * last }) }, "Show older jobs too"),
      ),
    tableCard({ title: "Jobs", note: "latest first", filter: "Filter jobs" }, table),
  ];
}
