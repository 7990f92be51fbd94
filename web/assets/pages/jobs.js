// The queue's jobs, with their errors.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { go, param, params, runLink } from "../lib/url.js";
import { segments } from "../ui/controls.js";
import { figures, heading } from "../ui/layout.js";
import { badge, timeAgo } from "../ui/marks.js";
import { retryButton } from "../ui/retry.js";
import { empty } from "../ui/states.js";
import { Table, tableCard } from "../ui/table.js";

/** @type {[string, string][]} */
const STATES = [
  ["", "All"],
  ["queued", "Queued"],
  ["running", "Running"],
  ["failed", "Failed"],
  ["done", "Done"],
];

export async function render() {
  /** @type {[Api["Job"][], Api["Queue"]]} */
  const [jobs, queue] = await Promise.all([get("/jobs", { ...params("state"), housekeeping: "true" }), get("/queue")]);
  const table = new Table({
    id: "jobs",
    rows: jobs.toReversed(),
    whenEmpty: empty("No such jobs", "Uploads, hooks and alerts go through the queue."),
    columns: [
      { title: "Job", value: (job) => job.id, cell: (job) => h("a", { href: `/jobs/${job.id}` }, `#${job.id}`) },
      { title: "State", value: (job) => job.state, cell: (job) => badge(job.state) },
      { title: "Kind", kind: "wide faint", value: (job) => job.kind },
      {
        title: "Source",
        kind: "name minor",
        value: (job) => job.label,
        cell: (job) => h("span", { title: job.label }, job.label),
      },
      {
        title: "Outcome",
        kind: "prose",
        value: (job) => job.error ?? job.run,
        cell: (job) => (job.run ? h("a", { href: runLink(job.run) }, `run ${job.run}`) : job.error),
      },
      { title: "Attempts", kind: "number wide", value: (job) => job.attempts },
      {
        title: "Queued",
        kind: "number wide faint",
        value: (job) => job.created_at,
        cell: (job) => timeAgo(job.created_at),
      },
      { title: "Action", kind: "number", cell: retryButton },
    ],
  });
  return [
    heading("Jobs", { tools: segments("State", STATES, param("state"), (state) => go({ state })) }),
    figures([
      {
        label: "Queued",
        value: count(queue.queued),
        detail: queue.queued > 0 && `oldest for ${duration(queue.oldest_queued_seconds)}`,
      },
      { label: "Running", value: count(queue.running) },
      { label: "Failed", value: count(queue.failed), tone: queue.failed > 0 && "regressed" },
    ]),
    tableCard({ title: "Jobs", note: "latest first", filter: "Filter jobs" }, table),
  ];
}
