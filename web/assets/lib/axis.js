// The revisions along a page's charts, and the part of them that is in view.
import { revision } from "./format.js";
import { param, remember } from "./url.js";

/** The server gives the positions. One series' points need none.
 * @typedef {import("./format.js").Ordered & {position?: number}} Point */

/** Charts that share an axis zoom together. It sends a "zoom" event, and keeps the zoom in the address. */
export class OrderAxis extends EventTarget {
  /** @param {Point[][]} lists */
  constructor(lists) {
    super();
    const sorted = lists.flat().sort((a, b) => (a.position ?? 0) - (b.position ?? 0));
    // Machines may spell one hash differently.
    const places = [...Map.groupBy(sorted, ({ position, order }) => position ?? order).values()];
    this.orders = places.map(([{ order }]) => order);
    this.labels = places.map(([point]) => revision(point));
    this.positions = new Map(places.flatMap((points, index) => points.map(({ order }) => [order, index])));
    this.end = this.orders.length - 1;
    this.from = this.positions.get(param("from")) ?? 0;
    this.to = Math.max(this.from, this.positions.get(param("to")) ?? this.end);
  }

  /** -1 for a revision that the axis lacks. @param {string | null} order */
  positionOf(order) {
    return this.positions.get(order ?? "") ?? -1;
  }

  /** @param {number} position */
  shows(position) {
    return position >= this.from && position <= this.to;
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
