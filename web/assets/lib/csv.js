// Tables as files that a spreadsheet opens as data.
import { h } from "./dom.js";

/** @typedef {string | number | null | undefined} Value */

/** @param {Value} value */
function field(value) {
  if (value == null) return "";
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : "";
  // A spreadsheet runs a cell that starts like a formula. Where it splits at semicolons, tabs or line ends instead of
  // commas, a cell can also start after one of those.
  const inert = value.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${inert.replaceAll('"', '""')}"`;
}

/** @param {string} title @param {string | null} [unit] As a table's column has it. */
export const csvHeading = (title, unit) =>
  unit ? `${title} (${unit === "ratio" || unit === "share" ? "%" : unit})` : title;

/** Ratios and shares become the percentages that the pages show. @param {Value} value @param {string | null} [unit] */
export function csvValue(value, unit) {
  if (typeof value !== "number" || (unit !== "ratio" && unit !== "share")) return value;
  return Number((100 * (unit === "ratio" ? value - 1 : value)).toFixed(4));
}

/** @param {string} name Without the ending. @param {Value[][]} rows */
export function downloadCsv(name, rows) {
  const byteOrderMark = "\ufeff";
  const text = byteOrderMark + rows.map((row) => `${row.map(field).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  h("a", { href, download: `${name.replace(/[^\w.@-]+/g, "-")}.csv` }).click();
}
