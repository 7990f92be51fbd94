// What a part of a page shows while it loads, when it has nothing, and when it failed.
import { ApiError } from "../lib/api.js";
import { h, put } from "../lib/dom.js";
import { signInForm } from "./sign-in.js";

/** @param {string} title @param {Child[]} advice */
export function empty(title, ...advice) {
  return h("div", { class: "state" }, h("strong", {}, title), advice.length > 0 && h("p", {}, advice));
}

/** @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @type {Record<number, string>} */
const TITLES = {
  400: "This address is not valid",
  404: "Not found",
  413: "This is too large to show",
  503: "The server cannot answer now",
};

/** @param {unknown} error */
function statusOf(error) {
  return error instanceof ApiError ? error.status : null;
}

/** @param {unknown} error @param {() => void} retry */
function failed(error, retry) {
  const status = statusOf(error);
  if (status === 401)
    return signInForm("This server shows its results only to those with a token.", () => location.reload());
  if (status === null) console.error(error);
  const asked = status === 404 || status === 400 || status === 413;
  return h(
    "div",
    { class: "state failed", role: "alert" },
    h("strong", {}, TITLES[status ?? 0] ?? "This could not be loaded"),
    h("p", {}, messageOf(error)),
    asked ? h("a", { href: "/" }, "Go to the overview") : h("button", { type: "button", onclick: retry }, "Try again"),
  );
}

/** @type {WeakMap<Element, object>} */
const latestFill = new WeakMap();

/**
 * Puts what `render` gives into `container`, or else the reason why not. Old content stays until then, and an answer that
 * a later call has overtaken is dropped.
 * @param {HTMLElement} container @param {() => Child | Promise<Child>} render
 */
export async function fill(container, render) {
  const call = {};
  latestFill.set(container, call);
  container.setAttribute("aria-busy", "true");
  if (!container.querySelector(":scope > :not(noscript, .failed)"))
    put(container, h("div", { class: "skeleton", role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i")));
  const content = await Promise.resolve()
    .then(render)
    .catch((error) => failed(error, () => fill(container, render)));
  if (latestFill.get(container) !== call) return;
  put(container, content);
  container.removeAttribute("aria-busy");
}

/** A part that loads without holding up the rest of the page. @param {() => Child | Promise<Child>} render */
export function later(render) {
  const container = h("div");
  fill(container, render);
  return container;
}

/** Says how an action went. @param {string} text */
export function announce(text) {
  document.querySelector(".toast")?.remove();
  /** @type {HTMLElement} */
  const toast = h("div", { class: "toast", role: "alert", onanimationend: () => toast.remove() }, text);
  document.body.append(toast);
}

/** The same for a few words, such as a table's cell. @param {() => Promise<Child>} render */
export function inline(render) {
  const container = h("span", { "aria-busy": "true" }, h("span", { class: "faint" }, "…"));
  render()
    .catch((error) =>
      h("span", { class: "problem", title: messageOf(error) }, statusOf(error) === 413 ? "too large" : "not loaded"),
    )
    .then((content) => {
      put(container, content);
      container.removeAttribute("aria-busy");
    });
  return container;
}

/** As inline(), but it loads only once it is scrolled into view. @param {() => Promise<Child>} render */
export function whenSeen(render) {
  const waiting = h("span", { class: "faint" }, "…");
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    observer.disconnect();
    waiting.replaceWith(inline(render));
  });
  observer.observe(waiting);
  return waiting;
}
