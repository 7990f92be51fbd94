// A table that sorts, filters and downloads. It builds only the rows that have been asked for, so its size hardly matters.
import { csvHeading, csvValue, downloadCsv } from "../lib/csv.js";
import { h, put } from "../lib/dom.js";
import { FILTER_HELP, matching } from "../lib/filter.js";
import { count } from "../lib/format.js";
import { param, remember } from "../lib/url.js";
import { button } from "./controls.js";
import { card } from "./layout.js";
import { announce, empty, inline, messageOf } from "./states.js";

/** @typedef {import("../lib/csv.js").Value[][]} Lines */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("../lib/csv.js").Value} [value] What is sorted, filtered and downloaded.
 * @property {(row: Row) => import("../lib/csv.js").Value} [sortedBy] What is sorted, if not the value.
 * @property {(row: Row) => Child} [cell] What is shown, if not the value.
 * @property {string} [kind] Any of: number; name, which takes the spare width; wide, which a phone moves to a further line; csv, which only the download has.
 * @property {string | null} [unit] Of the value, for the download: "ratio" (1.08 is +8%), "share" (0.08 is 8%) or a real one.
 * @property {(row: Row) => Promise<string>} [lateValue] For the download, from a column that lateColumn() made.
 * @property {string} [csvTitle] The title in the download, if it must say more there.
 * @property {string} [help]
 * @property {Child} [head] Shown in place of the title.
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} id Names the download, and the table's state in the address.
 * @property {(Column<Row> | false)[]} columns
 * @property {Row[]} rows
 * @property {number} [first] How many rows to start with.
 * @property {Child} [whenEmpty]
 * @property {string} [fileName] Of the download, if it must say more than the id.
 * @property {(rows: Row[]) => Lines | Promise<Lines>} [download] Its lines, if they are not the columns'.
 * @property {(row: Row) => string[]} [searched] What the filter looks at, if not all the text shown.
 */

const FIRST = 100;
const MORE = 200;
const COLLATOR = new Intl.Collator("en", { numeric: true });

/** @template Row @param {Row[]} rows @param {NonNullable<Column<Row>["value"]>} valueOf @param {1 | -1} direction */
function sorted(rows, valueOf, direction) {
  const keyed = rows.map((row) => ({ row, key: valueOf(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return direction * (typeof a === "number" && typeof b === "number" ? a - b : COLLATOR.compare(`${a}`, `${b}`));
  });
  return keyed.map(({ row }) => row);
}

/** The text that a row shows, which is all that a filter looks at.
 * @template Row @param {Column<Row>[]} columns @returns {(row: Row) => string[]} */
export function shownTexts(columns) {
  const shown = columns.filter(({ kind }) => kind !== "csv" && !kind?.includes("number"));
  return (row) => shown.map(({ value }) => value?.(row)).filter((value) => typeof value === "string");
}

/** The columns' titles, and then the rows, in the units that the page shows but not rounded as it does.
 * @template Row @param {Column<Row>[]} columns @param {Row[]} rows */
export function csvLines(columns, rows) {
  const kept = columns.filter(({ value }) => value);
  return [
    kept.map(({ title, csvTitle = title, unit }) => csvHeading(csvTitle, unit)),
    ...rows.map((row) => kept.map(({ value, unit }) => csvValue(value?.(row), unit))),
  ];
}

/**
 * The cell and the download of a column that needs a request for each row.
 * @template Row @param {(row: Row) => Promise<Child>} render @param {typeof inline} [show] When to load it.
 * @returns {Pick<Column<Row>, "cell" | "lateValue">}
 */
export const lateColumn = (render, show = inline) => ({
  cell: (row) => show(() => render(row)),
  async lateValue(row) {
    const texts = document.createTreeWalker(h("span", {}, await render(row)), NodeFilter.SHOW_TEXT);
    const words = [];
    while (texts.nextNode()) words.push(texts.currentNode.textContent?.trim());
    return words.filter(Boolean).join(" ");
  },
});

/** @template Row @param {Column<Row>} column @param {Row[]} rows @returns {Promise<Column<Row>>} */
async function withLateValues(column, rows) {
  if (!column.lateValue) return column;
  /** @type {Map<Row, string>} */
  const values = new Map();
  for (const row of rows) values.set(row, await column.lateValue(row));
  return { ...column, value: (row) => values.get(row) };
}

/** @template Row */
export class Table {
  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.options = options;
    this.columns = options.columns.filter((column) => column !== false);
    this.visible = this.columns.filter((column) => column.kind !== "csv");
    this.sort = param(`${options.id}-sort`);
    this.filter = param(`${options.id}-filter`);
    /** @type {Row[]} */
    this.matches = [];
    this.heads = this.visible.map((column) => this.headCell(column));
    this.body = h("tbody");
    this.tally = h("span", { class: "faint tally", "aria-live": "polite" });
    this.footer = h("div", { class: "more" });
    this.table = h("table", {}, h("thead", {}, h("tr", {}, this.heads)), this.body);
    this.element = h("div", { class: "table" }, h("div", { class: "scroll" }, this.table), this.footer);
    this.setRows(options.rows);
  }

  /** @param {Column<Row>} column */
  headCell(column) {
    const content = column.head ?? (column.value ? button(column.title, () => this.sortBy(column)) : column.title);
    return h("th", { scope: "col", class: column.kind, title: column.help }, content);
  }

  /** Cycles through three orders: descending for numbers or ascending for text, the reverse, and unsorted.
   * @param {Column<Row>} column */
  sortBy({ title, kind }) {
    const cycle = kind?.includes("number") ? [`-${title}`, title] : [title, `-${title}`];
    this.sort = cycle[cycle.indexOf(this.sort) + 1] ?? "";
    remember({ [`${this.options.id}-sort`]: this.sort });
    this.setRows(this.options.rows);
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    this.options.rows = rows;
    this.matches = matching(rows, this.options.searched ?? shownTexts(this.columns), this.filter);
    this.tally.textContent = this.filter.trim() && `${count(this.matches.length)} of ${count(rows.length)} match`;
    this.visible.forEach(({ title, value, sortedBy }, index) => {
      const direction = this.sort === title ? 1 : this.sort === `-${title}` ? -1 : 0;
      if (direction && value) this.matches = sorted(this.matches, sortedBy ?? value, direction);
      this.heads[index].ariaSort = direction ? (direction > 0 ? "ascending" : "descending") : null;
    });
    put(this.body);
    this.showMore(this.options.first ?? FIRST);
  }

  /** @param {Row} row */
  rowElement(row) {
    return h(
      "tr",
      {},
      this.visible.map(({ title, kind, cell, value }) =>
        h("td", { class: kind, "data-title": title }, (cell ?? value)?.(row)),
      ),
    );
  }

  /** @param {number} howMany */
  showMore(howMany) {
    const built = this.body.childElementCount;
    for (const row of this.matches.slice(built, built + howMany)) this.body.append(this.rowElement(row));
    this.table.hidden = this.matches.length === 0;
    put(this.footer, this.footerContent());
  }

  footerContent() {
    const total = this.matches.length;
    const shown = this.body.childElementCount;
    if (total === 0 && this.options.rows.length > 0) return empty("Nothing matches the filter");
    if (total === 0) return this.options.whenEmpty ?? empty("Nothing to list");
    /** @param {string} text @param {number} howMany */
    const more = (text, howMany) => {
      const show = () => {
        this.showMore(howMany);
        this.body.rows[shown].querySelector("a")?.focus();
      };
      return button(text, show, { class: "plain" });
    };
    return [
      total > shown + MORE && more(`Show ${MORE} more`, MORE),
      total > shown && more(`Show all ${count(total)}`, total),
    ];
  }

  /** @param {string} placeholder */
  filterBox(placeholder) {
    const oninput = () => {
      this.filter = box.value;
      this.setRows(this.options.rows);
      remember({ [`${this.options.id}-filter`]: this.filter });
    };
    const box = h("input", {
      type: "search",
      value: this.filter,
      placeholder,
      "aria-label": placeholder,
      title: FILTER_HELP,
      oninput,
    });
    return [this.tally, box];
  }

  /** Downloads every row that passes the filter. */
  csvButton() {
    const { id, fileName = id, download } = this.options;
    return csvButton(fileName, async () => {
      const rows = this.matches;
      if (download) return download(rows);
      return csvLines(await Promise.all(this.columns.map((column) => withLateValues(column, rows))), rows);
    });
  }
}

/** @param {string} name @param {() => Lines | Promise<Lines>} lines */
export function csvButton(name, lines) {
  const download = async () => downloadCsv(name, await lines());
  const onclick = () => download().catch((error) => announce(messageOf(error)));
  return button("CSV", onclick, { class: "csv", title: "Download as CSV" });
}

/**
 * A table in a card, with its download and, given a placeholder, its filter.
 * @template Row
 * @param {Parameters<typeof card>[0] & {filter?: string}} head @param {Table<Row>} table
 */
export function tableCard(head, table) {
  const tools = [head.tools, head.filter ? table.filterBox(head.filter) : null, table.csvButton()];
  return card({ ...head, id: table.options.id, tools }, table.element);
}
