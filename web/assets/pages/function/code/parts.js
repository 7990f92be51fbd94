// A function's cost by inlined callee, by line or by loop, the largest change first.
import { downloadCsv } from "../../../lib/csv.js";
import { h } from "../../../lib/dom.js";
import { change, cost, percent, plural, runName } from "../../../lib/format.js";
import { symbolLabels } from "../../../lib/symbols.js";
import { button } from "../../../ui/controls.js";
import { marked, shareBar, symbolName } from "../../../ui/marks.js";
import { announce, empty, messageOf } from "../../../ui/states.js";
import { csvLines, Table } from "../../../ui/table.js";
import { partLink } from "./marking.js";
import { coldButton, foldsCold, notices, toolbar } from "./view.js";

/** @typedef {import("../../../ui/table.js").Column<Api["Part"]>} Column */
/** @typedef {import("./view.js").Subject} Subject */

const KINDS = {
  inline: { title: "Function", parameter: "inlined", inner: "With what was inlined into it" },
  line: { title: "Line", parameter: "line", inner: "" },
  loop: { title: "Loop", parameter: "loop", inner: "With the loops within it" },
};

/** @param {Subject} subject @param {Api["Division"]} division @returns {Column} */
function nameColumn(subject, { by, name: whole, parts }) {
  const labelOf = by === "inline" ? symbolLabels(parts.map(({ name }) => name)) : String;
  /** @param {Api["Part"]} part */
  const cell = ({ name, earlier_name, only, folded }) => {
    if (folded)
      return button(`⋯ ${plural(folded, "cold part")}`, () => subject.change({ cold: "shown" }), { class: "plain" });
    const href = partLink({ [KINDS[by].parameter]: by === "line" && only === "before" ? `earlier ${name}` : name });
    const remark = only ? `only ${only}` : earlier_name ? `was ${earlier_name}` : name === whole && "its own code";
    return [symbolName(name, href, labelOf), remark && h("span", { class: "faint" }, ` ${remark}`)];
  };
  return { title: KINDS[by].title, kind: "name major", value: (part) => part.name, cell };
}

/** @param {Api["Division"]} division @returns {Column[]} */
function changeColumns(division) {
  /** @param {Api["Part"]} part */
  const ratioOf = ({ before, after }) => (before ? after / before : null);
  /** @param {Api["Part"]} part */
  const differenceCell = ({ difference, verdict }) => {
    const text = difference ? (difference > 0 ? "+" : "−") + cost(Math.abs(difference), division) : "0";
    return marked(verdict ?? "", text);
  };
  return [
    {
      title: "Difference",
      kind: "number",
      unit: division.unit ?? division.event,
      value: (part) => part.difference,
      cell: differenceCell,
    },
    {
      title: "Change",
      kind: "number faint wide",
      unit: "ratio",
      value: ratioOf,
      cell: (part) => change(ratioOf(part)),
    },
    { title: "Verdict", kind: "csv", value: (part) => part.verdict },
  ];
}

/** @param {Subject} subject @param {Api["Division"]} division @returns {(Column | false)[]} */
function columnsOf(subject, division) {
  const { before, after } = subject.runs;
  const earlier = division.before && before;
  /** @param {string} title @param {Api["RunName"]} run @param {(part: Api["Part"]) => number | null} value
   * @param {Partial<Column>} [more] @returns {Column} */
  const costColumn = (title, run, value, more) => ({
    title,
    csvTitle: `${title}, ${runName(run)}`,
    kind: "number",
    unit: division.unit ?? division.event,
    value,
    cell: (part) => cost(value(part), division),
    ...more,
  });
  const hasInner = division.parts.some(
    (part) => part.inclusive.after > part.after || part.inclusive.before !== part.before,
  );
  const inner = { kind: "number faint wide", help: KINDS[division.by].inner };
  /** @param {Api["Part"]} part */
  const shareOf = (part) => part.after / (division.after.period || 1);
  return [
    nameColumn(subject, division),
    earlier ? costColumn("Before", earlier, (part) => part.before) : false,
    costColumn(earlier ? "After" : "Cost", after, (part) => part.after),
    ...(earlier ? changeColumns(division) : []),
    hasInner && earlier ? costColumn("With inner, before", earlier, (part) => part.inclusive.before, inner) : false,
    hasInner && costColumn(earlier ? "With inner, after" : "With inner", after, (part) => part.inclusive.after, inner),
    {
      title: earlier ? "Share after" : "Share",
      kind: "number wide",
      unit: "share",
      value: shareOf,
      cell: (part) => shareBar(shareOf(part), percent(shareOf(part))),
    },
  ];
}

/** @param {Api["Division"]} division */
function summaryOf(division) {
  const { event, before, after, parts } = division;
  if (!before) return `${event} · ${cost(after.period, division)}`;
  const verdicts = parts.flatMap(({ verdict }) => verdict ?? []);
  const judged = verdicts.some((verdict) => verdict !== "unchanged")
    ? "only ▲ and ▼ stand out from the noise"
    : verdicts.length > 0
      ? "no part stands out from the noise"
      : "the sides' parts cannot be compared";
  return `${event} · ${cost(before.period, division)} → ${cost(after.period, division)} · ${judged}`;
}

/** Every part, folded or not. @param {Subject} subject @param {Api["Division"]["by"]} by */
async function download(subject, by) {
  /** @type {Api["Division"]} */
  const whole = await subject.get({ by });
  const columns = columnsOf(subject, whole).filter((column) => column !== false);
  downloadCsv(`by-${by}`, csvLines(columns, whole.parts));
}

/** @param {Subject} subject @param {Api["Division"]["by"]} by */
export async function partsView(subject, by) {
  /** @type {Api["Division"]} */
  let division = await subject.get({ by, hot: foldsCold() });
  // Where the cost is spread evenly, no part is hot.
  if (division.parts[0]?.folded) division = await subject.get({ by });
  const table = new Table({
    id: `by-${by}`,
    rows: division.parts,
    columns: columnsOf(subject, division),
    whenEmpty: empty("No samples to divide"),
  });
  subject.onShown(null);
  const isFolded = division.parts.some((part) => part.folded);
  const save = () => download(subject, by).catch((error) => announce(messageOf(error)));
  return [
    toolbar(
      summaryOf(division),
      (!foldsCold() || isFolded) && coldButton(subject),
      isFolded ? button("CSV", save, { class: "csv", title: "Download as CSV" }) : table.csvButton(),
    ),
    notices(division.notes),
    table.element,
  ];
}
