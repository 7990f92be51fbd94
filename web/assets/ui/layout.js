// The pieces that every page is arranged from.
import { h } from "../lib/dom.js";

/**
 * The top of a page. It also names the browser's tab.
 * @param {string} name
 * @param {{title?: Child, breadcrumbs?: [text: string, href: string][], detail?: Child, tools?: Child}} [parts]
 */
export function heading(name, { title = name, breadcrumbs = [], detail, tools } = {}) {
  document.title = `${name} · perfledger`;
  const steps = breadcrumbs.map(([text, href]) => h("a", { href }, text));
  return h(
    "header",
    { class: "heading" },
    h(
      "div",
      {},
      steps.length > 0 && h("nav", { class: "breadcrumbs", "aria-label": "Breadcrumb" }, steps),
      h("h1", {}, title),
      detail ? h("p", {}, detail) : null,
    ),
    tools ? h("div", { class: "tools" }, tools) : null,
  );
}

/** @param {{title: Child, id?: string, note?: Child, tools?: Child}} head @param {Child[]} content */
export function card({ title, id, note, tools }, ...content) {
  return h(
    "section",
    { class: "card", id },
    h(
      "header",
      {},
      h("h2", {}, title),
      note ? h("span", { class: "faint" }, note) : null,
      tools ? h("div", { class: "tools" }, tools) : null,
    ),
    content,
  );
}

/** Cards side by side where there is room. @param {Child[]} cards */
export const columns = (...cards) => h("div", { class: "columns" }, cards);

/** @typedef {{label: string, value: Child, detail?: Child, tone?: string | false, href?: string}} Figure */

/** The few numbers that sum a page up. @param {(Figure | false)[]} list */
export function figures(list) {
  const tiles = list.map(
    (figure) =>
      figure &&
      h(
        figure.href ? "a" : "div",
        { href: figure.href },
        h("span", {}, figure.label),
        h("strong", { class: figure.tone }, figure.value),
        h("span", { class: "faint" }, figure.detail),
      ),
  );
  return h("div", { class: "figures" }, tiles);
}

/** @param {"info" | "warning"} kind @param {Child[]} content */
export const notice = (kind, ...content) => h("div", { class: `notice ${kind}`, role: "note" }, h("div", {}, content));

/** Entries without a value are left out. @param {[name: string, value: Child][]} entries */
export function fieldList(entries) {
  const known = entries.filter(([, value]) => value != null && value !== false && value !== "");
  return h(
    "dl",
    { class: "field-list" },
    known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}
