// Numbers, times and names as people read them.
import { isPatch } from "./series.js";

/** @typedef {number | null | undefined} Amount */

const NOTHING = "–";

const DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const WHOLE = new Intl.NumberFormat("en");

/** @typedef {[size: number, suffix: string][]} Steps Largest first. */

/** @type {Steps} */
const SECONDS = [
  [1, " s"],
  [1e-3, " ms"],
  [1e-6, " µs"],
  [1e-9, " ns"],
];
/** @type {Steps} */
const BYTES = [
  [2 ** 30, " GiB"],
  [2 ** 20, " MiB"],
  [2 ** 10, " KiB"],
  [1, " B"],
];
/** @type {Steps} */
const COUNTS = [
  [1e12, " T"],
  [1e9, " G"],
  [1e6, " M"],
  [1e3, " k"],
  [1, ""],
];

/** @param {Amount} value @param {Steps} steps */
function scaled(value, steps) {
  if (value == null) return NOTHING;
  if (value === 0) return "0";
  const [size, suffix] = steps.find(([size]) => Math.abs(value) >= size) ?? steps[steps.length - 1];
  return DIGITS.format(value / size) + suffix;
}

/** @param {Amount} value @param {string | null} [unit] */
export function quantity(value, unit) {
  if (unit === "s" || unit === "seconds") return scaled(value, SECONDS);
  if (unit === "ns") return scaled(value && value / 1e9, SECONDS);
  if (unit === "b" || unit === "bytes") return scaled(value, BYTES);
  return value == null
    ? NOTHING
    : (Math.abs(value) >= 1e6 ? scaled(value, COUNTS) : DIGITS.format(value)) + (unit ? ` ${unit}` : "");
}

/** A period of an event, with the `unit` that the API gives for that event.
 * @param {Amount} period @param {{unit?: string | null}} event */
export const cost = (period, { unit }) => (unit ? quantity(period, unit) : scaled(period, COUNTS));

/** @param {number} number */
export const count = (number) => WHOLE.format(number);

/** @param {number} number @param {string} noun */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** 0.123 is 12.3%. @param {Amount} share */
export function percent(share) {
  return share == null || !Number.isFinite(share) ? NOTHING : `${(share * 100).toFixed(1)}%`;
}

/** 1.123 is +12.3%. @param {Amount} ratio */
export function change(ratio) {
  if (ratio == null || !Number.isFinite(ratio)) return NOTHING;
  if (ratio >= 10) return `${ratio.toFixed(0)}×`;
  const size = percent(Math.abs(ratio - 1));
  return size === "0.0%" ? size : (ratio > 1 ? "+" : "−") + size;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 36 * 3600) return `${Math.round(seconds / 3600)} h`;
  return plural(Math.round(seconds / 86400), "day");
}

/** @param {string | null} time */
export const moment = (time) => (time ? time.slice(0, 16).replace("T", " ") : NOTHING);

/** @param {string} time */
export const ago = (time) => `${duration((Date.now() - Date.parse(time)) / 1000)} ago`;

/** An order as the API gives it. @typedef {{order: string, short_order?: string}} Ordered */

/** @param {Ordered} of */
export const revision = ({ order, short_order }) => short_order ?? order;

/** For a revision that the API gives no short form of. Only a whole hash is cut. @param {string} name */
export const shortHash = (name) => (/^(?:[\da-f]{40}|[\da-f]{64})$/i.test(name) ? name.slice(0, 10) : name);

/** BRANCH/ORDER on a branch. A patch run's order is try/LABEL as it is. @param {Ordered & {branch?: string | null}} run */
export const orderName = ({ branch = null, ...order }) =>
  branch && !isPatch({ branch }) ? `${branch}/${revision(order)}` : revision(order);

/** @param {Ordered & {machine: string, branch?: string | null}} run */
export const runName = (run) => `${run.machine} @ ${orderName(run)}`;

/** @param {string | null} path */
export const fileName = (path) => path?.slice(path.lastIndexOf("/") + 1) ?? "";

/**
 * Makes a function that gives the shortest end of a path that tells it from the other paths: "app", or "gcc/app".
 * @param {(string | null)[]} paths @returns {(path: string | null) => string}
 */
export function binaryLabels(paths) {
  /** @param {string | null} path */
  const endsOf = (path) => (path ?? "").split("/").map((_, index, parts) => parts.slice(-1 - index).join("/"));
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const end of [...new Set(paths)].flatMap(endsOf)) counts.set(end, (counts.get(end) ?? 0) + 1);
  return (path) => endsOf(path).find((end) => (counts.get(end) ?? 0) <= 1) ?? path ?? "";
}

/** "within-noise" is "within noise". @param {string} word */
export const words = (word) => word.replaceAll("-", " ");

/** A machine's or a run's field, which may hold any JSON. @param {unknown} value */
export const fieldText = (value) =>
  typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "unset");

/** As the API takes it. @param {{name: string, source_file?: string | null}} symbol */
export const nameWithFile = ({ name, source_file }) => (source_file ? `${source_file}:${name}` : name);
