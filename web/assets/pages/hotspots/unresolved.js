// The samples without a function in either run, and the command that gives them one.
import { h } from "../../lib/dom.js";
import { fileName, percent, words } from "../../lib/format.js";
import { NOTABLE_UNRESOLVED } from "../../lib/symbols.js";
import { notice } from "../../ui/layout.js";
import { Table, tableCard } from "../../ui/table.js";

/** @typedef {Api["Unresolved"] & {run: string, share: number}} Row */

/** The largest first.
 * @param {Api["Profile"] | null | undefined} profile @param {Api["EventTotal"] | undefined} event @param {string} run
 * @returns {Row[]} */
export function unresolvedRows(profile, event, run) {
  if (!profile || !event) return [];
  return profile.unresolved
    .filter((row) => row.event === event.name)
    .map((row) => ({ ...row, run, share: event.period ? row.period / event.period : row.samples / event.samples }))
    .sort((a, b) => b.share - a.share);
}

/** @param {Row} row */
export const needsCommand = (row) => Boolean(row.awaits_symbols) && row.share > NOTABLE_UNRESOLVED;

/** @param {string} word */
const shellWord = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** What is wrong with the file, for each reason. @type {Record<string, string>} */
const FAULTS = {
  "binary-missing": "is missing",
  "build-id-mismatch": "was rebuilt after it ran",
  "no-symbol": "lacks symbols",
  "binary-unreadable": "is damaged",
};

/** The recorded path serves only for a file that was not found. Otherwise the wrong file is known to be there.
 * @param {Row} row */
function fileToSend({ binary, reason }) {
  const path = (binary ?? "").replace(/ \(deleted\)$/, "");
  if (reason === "binary-missing" && path === binary && path.startsWith("/"))
    return { path, where: "where that build is, such as the machine that recorded it" };
  const which = reason === "no-symbol" ? "the unstripped file" : "that build";
  return { path: `./${fileName(path)}`, where: `in the folder that has ${which}` };
}

/** One for each build that holds much of a profile and that add-symbols can mend. @param {Row[]} rows */
export function repairNotices(rows) {
  const builds = Map.groupBy(rows.filter(needsCommand), ({ build_id }) => build_id);
  return [...builds.values()].map((alike) => {
    const [row] = alike;
    const { path, where } = fileToSend(row);
    const shares = alike.map(({ share, run }) => `${percent(share)} of ${run}`).join(" and ");
    return notice(
      "warning",
      h("strong", {}, `${row.binary} ${FAULTS[row.reason] ?? words(row.reason)}`),
      `, so ${shares} ${alike.length > 1 ? "have" : "has"} no function. Its build id is `,
      h("code", { class: "build-id" }, row.build_id),
      ". With a token in ",
      h("code", {}, "PERFLEDGER_TOKEN"),
      `, run this ${where}. The server then repairs every run that lacks it.`,
      h("pre", { class: "repair" }, `perfledger add-symbols --server ${shellWord(location.origin)} ${shellWord(path)}`),
    );
  });
}

/** @param {Row[]} rows */
export function unresolvedCard(rows) {
  const table = new Table({
    id: "unresolved",
    rows,
    first: 5,
    columns: [
      {
        title: "Binary",
        kind: "name minor",
        value: (row) => row.binary,
        cell: (row) => h("span", { title: row.binary }, fileName(row.binary) || "–"),
      },
      { title: "Run", value: (row) => row.run },
      { title: "Share", kind: "number", unit: "share", value: (row) => row.share, cell: (row) => percent(row.share) },
      {
        title: "Build id",
        kind: "wide",
        value: (row) => row.build_id,
        cell: ({ build_id }) => build_id && h("code", { title: build_id }, `${build_id.slice(0, 12)}…`),
      },
      { title: "Reason", kind: "wide", value: (row) => row.reason },
      { title: "Remedy", kind: "prose wide faint", value: (row) => row.remedy },
    ],
  });
  return rows.length > 0 && tableCard({ title: "Samples without a function" }, table);
}
