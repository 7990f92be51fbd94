// A flame graph with its root on top. It builds only the frames that are in view, so a tree's size hardly matters.
import { h, watchWidth } from "../lib/dom.js";

/** @typedef {import("../lib/flame-layout.js").Frame} Frame */

/**
 * @typedef {object} FlameOptions
 * @property {(frame: Frame) => string} label
 * @property {(frame: Frame) => string} description
 * @property {(frame: Frame) => string | undefined} link
 * @property {(frame: Frame) => void} onPoint The pointer or the focus is on this frame.
 * @property {(frame: Frame) => void} onZoom
 */

const ROW_PIXELS = 22;
const LEAST_PIXELS = 2;
const LEAST_LABEL_PIXELS = 24;
const MOST_ROWS = 26; // More scroll.
const SPARE_ROWS = 6; // Built beyond each edge.
const CALLER_ROWS = 3; // Kept in view above a frame that is scrolled to.

/** @param {Frame[]} frames @returns {Frame | undefined} */
const widest = (frames) => frames.toSorted((a, b) => b.width - a.width)[0];

/** The last frame that at most so many steps reach.
 * @param {Frame} frame @param {(frame: Frame) => Frame | undefined} step @param {number} steps */
function walk(frame, step, steps) {
  for (let next; steps-- > 0 && (next = step(frame));) frame = next;
  return frame;
}

export class FlameGraph {
  /** @param {Frame[][]} rows @param {Frame} zoomed It fills the width. @param {FlameOptions} options */
  constructor(rows, zoomed, options) {
    this.rows = rows;
    this.options = options;
    this.zoomed = zoomed;
    /** The one frame that Tab stops at. */
    this.current = zoomed;
    /** @type {((frame: Frame) => boolean) | null} */
    this.isMatch = null;
    /** @type {Map<Frame, HTMLElement>} */
    this.built = new Map();
    /** @type {WeakMap<EventTarget, Frame>} */
    this.frameOf = new WeakMap();
    this.canvas = h("div", { "--row": `${ROW_PIXELS}px`, "--rows": rows.length });
    this.element = h(
      "div",
      {
        class: "flame",
        role: "application",
        "aria-label": "Flame graph",
        "--most": `${MOST_ROWS * ROW_PIXELS}px`,
        onscroll: () => this.draw(),
        onkeydown: (/** @type {KeyboardEvent} */ event) => this.press(event),
        onclick: this.inFrame((frame, /** @type {MouseEvent} */ event) => this.click(frame, event)),
        onfocusin: this.inFrame((frame) => this.setCurrent(frame)),
        onpointerover: this.inFrame((frame) => {
          this.complete(frame);
          options.onPoint(frame);
        }),
        onpointerleave: () => options.onPoint(this.current),
      },
      this.canvas,
    );
    let isFirst = true;
    watchWidth(this.canvas, () => {
      if (isFirst) this.scrollTo(this.zoomed);
      isFirst = false;
      this.rebuild();
    });
  }

  /** The part of the graph's width that the frame takes, which for a caller of the zoomed one is all.
   * @param {Frame} frame */
  span({ left, width }) {
    const from = Math.max(0, (left - this.zoomed.left) / this.zoomed.width);
    return { from, share: Math.min(1, (left + width - this.zoomed.left) / this.zoomed.width) - from };
  }

  /** @param {Frame} frame @param {number} [pixels] The graph's width. */
  isVisible(frame, pixels = this.canvas.clientWidth) {
    return this.span(frame).share * pixels >= LEAST_PIXELS;
  }

  /** @param {Frame} frame */
  classesOf(frame) {
    const classes = [
      "frame",
      frame.node.verdict,
      frame.below.regressed && "above-regressed",
      frame.below.improved && "above-improved",
      frame.isAbsent && "absent",
      frame.depth < this.zoomed.depth && "caller",
      this.isMatch?.(frame) && "match",
    ];
    return classes.filter(Boolean).join(" ");
  }

  /** Thousands of frames may be too thin for a label. They get the rest only once the pointer or the focus comes.
   * @param {Frame} frame @param {number} pixels */
  frameElement(frame, pixels) {
    const { from, share } = this.span(frame);
    const element = document.createElement("a");
    element.className = this.classesOf(frame);
    element.style.cssText = `top:${frame.depth * ROW_PIXELS}px;left:${from * pixels}px;width:${share * pixels - 1}px`;
    this.frameOf.set(element, frame);
    const hasLabel = share * pixels >= LEAST_LABEL_PIXELS;
    if (hasLabel) element.textContent = this.options.label(frame);
    if (hasLabel || frame === this.current) this.complete(frame, element);
    return element;
  }

  /** @param {Frame} frame @param {HTMLElement | undefined} element */
  complete(frame, element = this.built.get(frame)) {
    if (!element) return;
    const href = this.options.link(frame);
    element.setAttribute(href ? "href" : "role", href ?? "button");
    element.tabIndex = frame === this.current ? 0 : -1;
    element.ariaLabel = this.options.description(frame);
  }

  /** A listener that acts on the frame in which the event happened.
   * @template {Event} E @param {(frame: Frame, event: E) => void} act @returns {(event: E) => void} */
  inFrame(act) {
    return (event) => {
      const frame = event.target && this.frameOf.get(event.target);
      if (frame) act(frame, event);
    };
  }

  /** Builds the frames that have come into view, and drops those that have left it. */
  draw() {
    const pixels = this.canvas.clientWidth;
    const top = Math.floor(this.element.scrollTop / ROW_PIXELS);
    const near = this.rows.slice(Math.max(0, top - SPARE_ROWS), top + MOST_ROWS + SPARE_ROWS).flat();
    const wanted = new Set([...near.filter((frame) => this.isVisible(frame, pixels)), this.current]);
    for (const [frame, element] of this.built) {
      if (wanted.has(frame)) continue;
      this.built.delete(frame);
      element.remove();
    }
    for (const frame of wanted)
      if (!this.built.has(frame)) this.built.set(frame, this.canvas.appendChild(this.frameElement(frame, pixels)));
  }

  rebuild() {
    const hadFocus = this.element.contains(document.activeElement);
    this.built.clear();
    this.canvas.replaceChildren();
    this.draw();
    if (hadFocus) this.built.get(this.current)?.focus({ preventScroll: true });
  }

  /** @param {Frame} frame */
  scrollTo({ depth }) {
    const top = this.element.scrollTop / ROW_PIXELS;
    if (depth < top || depth >= top + MOST_ROWS - 1) this.element.scrollTop = (depth - CALLER_ROWS) * ROW_PIXELS;
  }

  /** @param {Frame} frame */
  setCurrent(frame) {
    this.built.get(this.current)?.setAttribute("tabindex", "-1");
    this.current = frame;
    this.complete(frame);
    this.options.onPoint(frame);
  }

  /** Moves the focus there, and zooms if that is needed to see it. @param {Frame | undefined} frame */
  focus(frame) {
    if (!frame) return;
    this.setCurrent(frame);
    if (!this.isVisible(frame)) this.zoom(frame.parent ?? frame, frame);
    if (!this.isVisible(frame)) this.zoom(frame);
    this.scrollTo(frame);
    this.draw();
    this.built.get(frame)?.focus();
  }

  /** @param {Frame} frame @param {Frame} [current] It must be above or below the frame. */
  zoom(frame, current = frame) {
    this.zoomed = frame;
    this.setCurrent(current);
    this.scrollTo(current);
    this.rebuild();
    this.options.onZoom(frame);
  }

  /** @param {((frame: Frame) => boolean) | null} isMatch */
  highlight(isMatch) {
    this.isMatch = isMatch;
    for (const [frame, element] of this.built) element.classList.toggle("match", isMatch?.(frame) ?? false);
  }

  /** Goes round the frames that pass the test, from left to right and downwards.
   * @param {(frame: Frame) => boolean} test @param {1 | -1} [step] */
  focusNext(test, step = 1) {
    /** @param {Frame} a @param {Frame} b */
    const order = (a, b) => step * (a.left - b.left || a.depth - b.depth);
    const found = this.rows.flat().filter(test).sort(order);
    this.focus(found.find((frame) => order(frame, this.current) > 0) ?? found[0]);
  }

  /** A plain click zooms. Enter, a click with a modifier, and one on the zoomed frame follow the link.
   * @param {Frame} frame @param {MouseEvent} event */
  click(frame, event) {
    if (event.detail === 0 || event.ctrlKey || event.metaKey || event.shiftKey || frame === this.zoomed) return;
    event.preventDefault();
    this.zoom(frame);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { current, zoomed, isMatch } = this;
    const row = this.rows[current.depth].filter((frame) => frame === current || this.isVisible(frame));
    const [root] = this.rows[0];
    /** @param {Frame} frame */
    const callee = ({ children }) => widest(children.filter((child) => this.span(child).share > 0));
    /** @param {Frame} frame */
    const caller = ({ parent }) => parent;
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.focus(row[row.indexOf(current) - 1]),
      ArrowRight: () => this.focus(row[row.indexOf(current) + 1]),
      ArrowUp: () => this.focus(caller(current)),
      ArrowDown: () => this.focus(callee(current)),
      PageUp: () => this.focus(walk(current, caller, MOST_ROWS)),
      PageDown: () => this.focus(walk(current, callee, MOST_ROWS)),
      Home: () => this.focus(root),
      End: () => this.focus(walk(current, callee, Infinity)),
      " ": () => this.zoom(current),
      "+": () => this.zoom(current),
      "-": () => this.zoom(zoomed.parent ?? root, current),
      0: () => this.zoom(root, current),
      Escape: () => this.zoom(root, current),
      n: () => isMatch && this.focusNext(isMatch),
      N: () => isMatch && this.focusNext(isMatch, -1),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }
}
