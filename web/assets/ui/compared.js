// The words that say which two sides a page compares.
import { h } from "../lib/dom.js";
import { runName } from "../lib/format.js";
import { runLink } from "../lib/url.js";

/** @param {Side} side */
const sideLink = (side) => h("a", { href: runLink(side.ref) }, runName(side));

/** @param {{before: Side | null, passedOver?: Side | null}} comparison */
export const comparedWith = ({ before, passedOver }) =>
  before && [
    "Compared with ",
    sideLink(before),
    passedOver && [", since ", sideLink(passedOver), " has no usable value of this test"],
  ];

/** The way back to the comparison of all tests.
 * @param {{after: Side, before: Side | null, passedOver?: Side | null}} comparison @returns {[string, string]} */
export const runBreadcrumb = ({ after, before, passedOver }) => [
  runName(after),
  runLink(after.ref, { before: (passedOver ?? before)?.ref }),
];
