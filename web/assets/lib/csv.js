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

/** @param {string} name Without the ending. @param {Value[][]} rows */
export function downloadCsv(name, rows) {
  const byteOrderMark = "\ufeff";
  const text = byteOrderMark + rows.map((row) => `${row.map(field).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  h("a", { href, download: `${name.replace(/[^\w.@-]+/g, "-")}.csv` }).click();
}
