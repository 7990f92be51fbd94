// What a history's chart says about the revision under the cursor.
import { get } from "../../lib/api.js";
import { h, put } from "../../lib/dom.js";
import { moment, plural } from "../../lib/format.js";
import { badge, marked } from "../../ui/marks.js";
import { entryText, spanOf } from "./entry-marks.js";

/** @typedef {import("../../lib/axis.js").OrderAxis} OrderAxis */
/** @typedef {import("./metric-chart.js").Trace} Trace */
/** @typedef {(value: number | null) => string} Format */

/** How long the cursor must rest before a revision's commits are asked for, in milliseconds. */
const REST = 120;

/** @type {Map<string, Promise<Api["CommitRange"]>>} */
const ranges = new Map();

/** The latest commit's subject, and how many came with it. Empty where they are not known.
 * @param {{suite: string, from?: string, to: string}} query */
function commitsLine(query) {
  const element = h("small", { class: "commit" });
  async function load() {
    if (!element.isConnected) return;
    const key = JSON.stringify(query);
    if (!ranges.has(key))
      ranges.set(
        key,
        get("/commits", query).catch(() => null),
      );
    const range = await ranges.get(key);
    const subject = range?.list[0]?.subject;
    if (subject) put(element, (range.count ?? 0) > 1 && `${plural(range.count ?? 0, "commit")}, up to: `, subject);
  }
  setTimeout(load, REST);
  return element;
}

/** @param {Trace} trace @param {number} position @param {Format} amount */
function details({ nights, history }, position, amount) {
  const point = nights[position]?.point;
  if (!point) return null;
  const { order, time, samples, failed, hash, runs = 1 } = point;
  const earlier = nights.slice(0, position).findLast((night) => night?.value != null)?.point;
  const parts = [
    moment(time),
    runs > 1 && `${runs} runs pooled`,
    !failed &&
      samples.length > 1 &&
      `${plural(samples.length, "sample")}, ${amount(Math.min(...samples))} to ${amount(Math.max(...samples))}`,
    hash && earlier?.hash && (hash === earlier.hash ? "same binary" : "new binary"),
  ];
  return [
    h("small", {}, parts.filter(Boolean).join(" · ")),
    commitsLine({ suite: history.suite, from: earlier?.order, to: order }),
  ];
}

/** A row for each machine that ran there, with more about the chosen one.
 * @param {OrderAxis} axis @param {Trace[]} traces @param {import("../../ui/chart.js").Spot} spot @param {Format} amount */
export function describeRevision(axis, traces, { position, line }, amount) {
  const rows = traces.map((trace, index) => {
    const night = trace.nights[position];
    if (!night) return null;
    const entries = trace.entries.filter((entry) => {
      const { from, to } = spanOf(axis, entry);
      return from <= position && position <= to;
    });
    return [
      h(
        "p",
        { class: index === line && "chosen" },
        trace.swatch(),
        h("span", {}, trace.name),
        entries.map((entry) => marked(entry.verdict, entryText(entry, trace.history.test))),
        h("strong", {}, !night.point ? badge("missing") : night.failed ? badge("failed") : amount(night.value)),
      ),
      index === line && details(trace, position, amount),
    ];
  });
  return [h("h3", {}, axis.labels[position]), rows];
}
