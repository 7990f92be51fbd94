// Tables of the functions around one: its callers and callees, its clones, and those with a name like its own.
import { h } from "../../lib/dom.js";
import { binaryLabels, change, cost, count, nameWithFile, percent } from "../../lib/format.js";
import { functionLink, here, param } from "../../lib/url.js";
import { linkButton } from "../../ui/controls.js";
import { card } from "../../ui/layout.js";
import { shareBar, symbolName } from "../../ui/marks.js";
import { Table, tableCard } from "../../ui/table.js";

/** @typedef {import("../function.js").Subject} Subject */
/** @typedef {Api["RelatedFunction"]} Row */
/** @typedef {import("../../ui/table.js").Column<Row>} Column */

/** @param {Subject} subject @param {(row: Row) => string} [linkOf] @returns {Column} */
function nameColumn({ testInRun, chosen, shorten }, linkOf) {
  /** @param {Row} row */
  const ownPage = ({ binary, qualified_name }) =>
    functionLink(testInRun, { binary, name: qualified_name ?? "" }, chosen.event);
  /** @param {Row} row */
  const nameOf = ({ name, source_file }) => (name == null ? "(unresolved)" : nameWithFile({ name, source_file }));
  return {
    title: "Function",
    kind: "name major",
    value: nameOf,
    cell: (row) =>
      row.name == null
        ? h("span", { class: "faint" }, nameOf(row))
        : symbolName(nameOf(row), (linkOf ?? ownPage)(row), shorten),
  };
}

/** Only the download has it if all rows are in the function's own binary.
 * @param {Subject} subject @param {Row[]} rows @returns {Column} */
function binaryColumn({ chosen }, rows) {
  const labelOf = binaryLabels([chosen.binary, ...rows.map((row) => row.binary)]);
  return {
    title: "Binary",
    kind: rows.some((row) => row.binary !== chosen.binary) ? "name minor wide faint" : "csv",
    value: (row) => row.binary,
    cell: (row) => h("span", { title: row.binary }, labelOf(row.binary)),
  };
}

/** A column for each side of which a row's cost is known, and their ratio.
 * @param {Subject} subject @param {Row[]} rows @param {number} [whole] What the bars are a share of.
 * @returns {(Column | false)[]} */
function costColumns({ chosen }, rows, whole) {
  const [hasBefore, hasAfter] = [rows.some((row) => row.before != null), rows.some((row) => row.after != null)];
  const unit = chosen.unit ?? chosen.event;
  /** @param {Row} row */
  const ratio = ({ before, after }) => (before && after ? after / before : null);
  /** @param {Row} row */
  const withBar = ({ after }) =>
    whole
      ? h("span", { title: percent((after ?? 0) / whole) }, shareBar((after ?? 0) / whole, cost(after, chosen)))
      : cost(after, chosen);
  return [
    hasBefore && {
      title: "Before",
      kind: "number",
      unit,
      value: (row) => row.before,
      cell: (row) => cost(row.before, chosen),
    },
    hasAfter && {
      title: chosen.before ? "After" : "Cost",
      kind: "number",
      unit,
      value: (row) => row.after,
      cell: withBar,
    },
    hasBefore &&
      hasAfter && {
        title: "Change",
        kind: "number wide faint",
        unit: "ratio",
        help: "Not tested for noise",
        value: ratio,
        cell: (row) => change(ratio(row)),
      },
  ];
}

/** @param {Subject} subject @param {string} id @param {Row[]} rows @param {{first: number, whole?: number}} options */
function functionsTable(subject, id, rows, { first, whole }) {
  const columns = [nameColumn(subject), binaryColumn(subject, rows), ...costColumns(subject, rows, whole)];
  return new Table({ id, rows, columns, first });
}

/** @param {Subject} subject */
export function callsCards(subject) {
  const { after, callers, callees } = subject.chosen;
  /** @param {string} title @param {string} note @param {Row[]} rows */
  function callsCard(title, note, rows) {
    const options = { first: 10, whole: after?.inclusive ?? undefined };
    return rows.length > 0 && tableCard({ title, note }, functionsTable(subject, title.toLowerCase(), rows, options));
  }
  return [
    callsCard("Callers", "its cost with callees, by who calls it", callers),
    callsCard("Callees", "each with what it calls in turn", callees),
  ];
}

/** Each row shows that symbol's code. `mark` says whose code is shown now. @param {Subject} subject */
export function piecesCard(subject) {
  const { pieces, qualified_name } = subject.chosen;
  if (pieces.length < 2) return null;
  /** @type {string | null} */
  let shown = null;
  const symbol = nameColumn(subject, (row) => here({ symbol: row.qualified_name, exact: "true" }));
  /** @param {Row} row */
  const cell = (row) => [symbol.cell?.(row), row.name === shown && h("span", { class: "faint" }, " shown below")];
  const table = new Table({
    id: "pieces",
    rows: pieces,
    first: 5,
    columns: [{ ...symbol, title: "Symbol", cell }, ...costColumns(subject, pieces)],
  });
  const alone = param("exact") && pieces.find((piece) => piece.qualified_name === param("symbol"))?.name;
  const note = alone ? `the code below is only that of ${subject.shorten(alone)}` : "they add up to its cost";
  const tools = alone && linkButton("Show all", here({ symbol: qualified_name, exact: null }));
  /** @param {string | null} name */
  function mark(name) {
    if (name === shown) return;
    shown = name;
    table.setRows(pieces);
  }
  return { element: tableCard({ title: "Clones and parts", note, tools }, table), mark };
}

/** @param {Subject} subject */
const costsNote = ({ chosen: { before, after, event } }) =>
  [before, after].every((side) => !side || side.inclusive != null) ? `${event}, with callees` : event;

/** In place of a function, if the address does not name just one. @param {Subject} subject */
export function candidatesCard(subject) {
  const { match, candidates, candidate_count } = subject.chosen;
  const isAmbiguous = match === "several";
  const shown =
    candidates.length < candidate_count && `the costliest ${candidates.length} of ${count(candidate_count)}`;
  const table = functionsTable(subject, "candidates", candidates, { first: 25 });
  const title = isAmbiguous ? "Several functions have this name" : "Not in these runs. Functions with a similar name";
  return card({ title, id: "candidates", note: shown || costsNote(subject) }, table.element);
}

/** @param {Subject} subject */
export function namesakesCard(subject) {
  const { candidates, qualified_name, binary } = subject.chosen;
  const others = candidates.filter((each) => each.qualified_name !== qualified_name || each.binary !== binary);
  if (others.length === 0) return null;
  const table = functionsTable(subject, "namesakes", others, { first: 5 });
  return tableCard({ title: "Other functions of this name", note: costsNote(subject) }, table);
}
