// The card with a function's code: its instructions, their control-flow graph, and its cost by part.
import { ApiError, getOfRun } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { param, remember } from "../../lib/url.js";
import { segments } from "../../ui/controls.js";
import { card } from "../../ui/layout.js";
import { empty, fill, messageOf } from "../../ui/states.js";
import { graphView } from "./code/graph.js";
import { listingView } from "./code/listing.js";
import { partsView } from "./code/parts.js";
import { notices } from "./code/view.js";

/** @typedef {import("./code/view.js").Subject} Subject */

/** By the address's `view`. @type {Record<string, [title: string, render: (subject: Subject) => Promise<Child>]>} */
const VIEWS = {
  "": ["Instructions", listingView],
  graph: ["Graph", graphView],
  inline: ["Inlined", (subject) => partsView(subject, "inline")],
  line: ["Lines", (subject) => partsView(subject, "line")],
  loop: ["Loops", (subject) => partsView(subject, "loop")],
};

/** The API refuses a view that the profile or the server lacks the means for, and says why. @param {unknown} error */
function reason(error) {
  if (!(error instanceof ApiError && [400, 404].includes(error.status))) throw error;
  return empty("Nothing to show", messageOf(error));
}

/**
 * @param {Omit<Subject, "get" | "change">} about
 * @param {Query} wanted The query that chooses the function and the earlier run.
 * @param {string | null} note What holds for every view.
 */
export async function codeCard(about, wanted, note) {
  const body = h("div");
  const view = () => (Object.hasOwn(VIEWS, param("view")) ? param("view") : "");
  /** @type {Subject} */
  const subject = {
    ...about,
    get: (query) => getOfRun(about.runs.after.ref, "annotation", { ...wanted, ...query }),
    async change(changes) {
      const focused = document.activeElement?.id;
      remember(changes);
      await fill(body, () => VIEWS[view()][1](subject).catch(reason));
      if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    },
  };
  await subject.change({});
  /** @type {[string, string][]} */
  const choices = Object.entries(VIEWS).map(([name, [title]]) => [name, title]);
  const tools = segments("View of the code", choices, view(), (view) => subject.change({ view }));
  return card({ title: "Code", id: "instructions", tools }, h("div", { class: "code" }, notices([note]), body));
}
