// The revisions along a page's charts, and the part of them that is in view.
import { revision } from "./format.js";
import { param, remember } from "./url.js";

/** @typedef {import("./format.js").Ordered & {time: string | null}} Point */

/**
 * Merges the machines' revisions. The server has sorted each list; where the lists leave the order open, time decides.
 * @param {Point[][]} lists
 */
function mergeOrders(lists) {
  const queues = lists.map((list) => [...new Map(list.map((point) => [point.order, point])).values()].reverse());
  /** How many lists have a revision still to come. @type {Map<string, number>} */
  const waiting = new Map();
  for (const { order } of queues.flat()) waiting.set(order, (waiting.get(order) ?? 0) + 1);
  /** @type {Set<string>} */
  const merged = new Set();
  for (;;) {
    for (const queue of queues) while (merged.has(queue.at(-1)?.order ?? "")) queue.pop();
    const heads = queues.flatMap((queue) => queue.slice(-1)).sort((a, b) => (a.time ?? "").localeCompare(b.time ?? ""));
    if (heads.length === 0) return [...merged];
    const ready = heads.find(({ order }) => heads.filter((head) => head.order === order).length === waiting.get(order));
    merged.add((ready ?? heads[0]).order);
  }
}

/** Charts that share an axis zoom together. It sends a "zoom" event, and keeps the zoom in the address. */
export class OrderAxis extends EventTarget {
  /** @param {Point[][]} lists */
  constructor(lists) {
    super();
    this.orders = mergeOrders(lists);
    const labels = new Map(lists.flat().map((point) => [point.order, revision(point)]));
    this.labels = this.orders.map((order) => labels.get(order) ?? order);
    this.positions = new Map(this.orders.map((order, index) => [order, index]));
    this.end = this.orders.length - 1;
    this.from = this.positions.get(param("from")) ?? 0;
    this.to = Math.max(this.from, this.positions.get(param("to")) ?? this.end);
  }

  /** One value for each revision, with null where there is no point.
   * @template {Point} P @template Value
   * @param {P[]} points @param {(point: P, index: number) => Value} valueOf @returns {(Value | null)[]} */
  spread(points, valueOf) {
    const values = Array(this.orders.length).fill(null);
    points.forEach((point, index) => {
      const position = this.positions.get(point.order);
      if (position != null) values[position] = valueOf(point, index);
    });
    return values;
  }

  /** @param {number} from @param {number} to */
  zoom(from, to) {
    this.from = Math.max(0, Math.min(Math.floor(from), this.end - 1));
    this.to = Math.min(this.end, Math.max(Math.ceil(to), this.from + 1));
    remember({
      from: this.from > 0 ? this.orders[this.from] : null,
      to: this.to < this.end ? this.orders[this.to] : null,
    });
    this.dispatchEvent(new Event("zoom"));
  }
}
