// The commits between two revisions, with links to them and to the range.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, plural, shortHash } from "../lib/format.js";
import { button } from "./controls.js";
import { outsideLink } from "./marks.js";
import { inline } from "./states.js";

/** @typedef {NonNullable<Api["CommitRange"]>} Range */

/** @param {Range} range */
export const rangeName = ({ from, to }) => (from ? `${shortHash(from)}..${shortHash(to)}` : shortHash(to));

/** @param {Api["Commit"]} commit */
export function commitName({ hash, subject, url }) {
  const name = h("code", { title: hash }, shortHash(hash));
  return [outsideLink(url, name) ?? name, " ", subject];
}

/** @param {Api["Commit"]} commit */
const commitItem = (commit) => h("li", {}, commitName(commit));

/** What the list leaves out. @param {Range} range */
function extentOf({ from, list, count: total }) {
  if (total == null) return from != null && list.length > 0 && "Earlier commits of the range are not known";
  if (total === 0) return "No new commits";
  return total > list.length && `${plural(total, "commit")} in all`;
}

/** @param {Range} range @param {number} first How many to show until the rest are asked for. */
export function commitList(range, first) {
  const { list, url } = range;
  const items = h("ul", {}, list.slice(0, first).map(commitItem));
  function showRest() {
    items.append(...list.slice(first).map(commitItem));
    more.remove();
  }
  /** @type {HTMLElement} */
  const more = button(`Show ${count(list.length - first)} more`, showRest, { class: "plain" });
  const extent = extentOf(range);
  const notes = [
    list.length > first && more,
    extent && h("span", { class: "faint" }, extent),
    outsideLink(url, `${rangeName(range)} ↗`),
  ];
  return h("div", { class: "commits" }, items, notes.some(Boolean) && h("p", {}, notes));
}

/** A long list of entries names each range's commits only once, so they may have to be asked for.
 * @param {Api["Change"]} step @param {number} first */
export function stepCommits({ suite, commits }, first) {
  if (!commits) return null;
  if (commits.list.length > 0 || !commits.count) return commitList(commits, first);
  const { from, to } = commits;
  return inline(async () => commitList((await get("/commits", { suite, from, to })) ?? commits, first));
}

/** The items that have a range, grouped by it.
 * @template Item @param {Item[]} items @param {(item: Item) => Api["CommitRange"] | undefined} rangeOf */
export function byRange(items, rangeOf) {
  const ranged = items.flatMap((item) => {
    const range = rangeOf(item);
    return range ? [{ item, range }] : [];
  });
  const groups = Map.groupBy(ranged, ({ range }) => JSON.stringify([range.from, range.to, range.url]));
  return [...groups.values()].map((group) => ({ range: group[0].range, items: group.map(({ item }) => item) }));
}
