// One or two versions of a function side by side, with heat, changed instructions and branch arrows.
import { csvHeading, downloadCsv } from "../../../lib/csv.js";
import { h } from "../../../lib/dom.js";
import { cost, runName } from "../../../lib/format.js";
import { symbolLabels } from "../../../lib/symbols.js";
import { paramList, remember } from "../../../lib/url.js";
import { button } from "../../../ui/controls.js";
import { announce, messageOf } from "../../../ui/states.js";
import { shortTexts, sourceOf } from "./instruction.js";
import { markedPart, markingBanner, reveal } from "./marking.js";
import { EDITS, isHot, pane } from "./pane.js";
import { chosenVersion, coldButton, foldsCold, notices, pieceNote, toolbar, versionChoice, VERSIONS } from "./view.js";

/** @typedef {import("./view.js").Subject} Subject */

/** @type {WeakMap<Subject, Api["Annotation"]>} */
const wholeListings = new WeakMap();

/** With no row folded. It may be many megabytes, so it is fetched only on demand, and once. @param {Subject} subject */
async function wholeListing(subject) {
  /** @type {Api["Annotation"]} */
  const whole = wholeListings.get(subject) ?? (await subject.get(markedPart()));
  wholeListings.set(subject, whole);
  return whole;
}

/** Each row's index in the whole listing, by which the address names a fold. @param {Api["AlignedRow"][]} rows */
function placesOf(rows) {
  let next = 0;
  return rows.map(({ folded = 1 }) => (next += folded) - folded);
}

/** @param {Subject} subject @returns {Promise<Api["Annotation"]>} */
async function load(subject) {
  if (!foldsCold()) return wholeListing(subject);
  const unfolded = paramList("unfolded").map(Number);
  /** @type {[Api["Annotation"], Api["Annotation"] | null]} */
  const [hot, whole] = await Promise.all([
    subject.get({ ...markedPart(), hot: "true" }),
    unfolded.length > 0 ? wholeListing(subject) : null,
  ]);
  // Where the cost is spread evenly, no row is hot.
  if (hot.rows.every((row) => row.folded)) return wholeListing(subject);
  const places = placesOf(hot.rows);
  const rows = hot.rows.flatMap((row, index) => {
    const first = places[index];
    return whole && row.folded && unfolded.includes(first) ? whole.rows.slice(first, first + row.folded) : row;
  });
  return { ...hot, rows };
}

/** @param {Subject} subject @param {Api["Annotation"]} annotation @param {import("./view.js").Version} side */
function titleOf({ runs }, annotation, side) {
  const [run, version] = [runs[side], annotation[side]];
  const label = runs.before && (side === "before" ? "Before: " : "After: ");
  const hasOwnName = version && (annotation.before?.name ?? annotation.name) !== annotation.name;
  const shorten = symbolLabels(VERSIONS.flatMap((each) => annotation[each]?.name ?? []));
  const parts = [run && runName(run), hasOwnName && shorten(version.name), cost(version?.period, annotation)];
  return (label ?? "") + parts.filter(Boolean).join(" · ");
}

/** @param {Api["Annotation"]} annotation */
function summaryOf({ event, same_code }) {
  if (same_code == null) return event;
  return same_code
    ? `${event} · the code is the same, apart from addresses`
    : `${event} · ≠ changed · + added · − removed`;
}

/** Each click jumps to the next of the rows, and then to the first again.
 * @param {string} id @param {string} text @param {number[]} rows @param {(row: number) => HTMLElement} lineAt */
function jumpButton(id, text, rows, lineAt) {
  let next = 0;
  const jump = () => {
    const line = lineAt(rows[next++ % rows.length]);
    line.scrollIntoView({ block: "center" });
    line.focus({ preventScroll: true });
  };
  return rows.length > 0 && button(text, jump, { id });
}

/** Every instruction, folded or not. @param {Subject} subject */
async function download(subject) {
  const { rows, unit, event, ...versions } = await wholeListing(subject);
  const sides = VERSIONS.flatMap((side) => {
    const run = subject.runs[side];
    return run && versions[side] ? { side, name: runName(run) } : [];
  });
  const titles = sides.flatMap(({ side, name }) => [
    ...["Address", "Instruction", "Source"].map((title) => `${title} ${side}`),
    csvHeading(`Cost ${side}, ${name}`, unit ?? event),
  ]);
  /** @param {Api["Instruction"] | null} instruction */
  const fields = (instruction) => [instruction?.address, instruction?.text, sourceOf(instruction), instruction?.period];
  downloadCsv("instructions", [
    [...titles, "Change"],
    ...rows.map((row) => [...sides.flatMap(({ side }) => fields(row[side])), row.change]),
  ]);
}

/** @param {Subject} subject */
export async function listingView(subject) {
  const annotation = await load(subject);
  const { rows } = annotation;
  const instructions = VERSIONS.flatMap((side) => rows.map((row) => row[side]));
  /** @type {import("./pane.js").Listing} */
  const listing = {
    annotation,
    peak: instructions.reduce((most, each) => (each && !each.omitted ? Math.max(most, each.period) : most), 1),
    textOf: shortTexts(instructions),
    async unfold(row) {
      await subject.change({ unfolded: [...paramList("unfolded"), String(placesOf(rows)[row])] });
      document.querySelector(".listing")?.dispatchEvent(new CustomEvent("focusrow", { detail: row }));
    },
  };
  const panes = VERSIONS.flatMap((side) => {
    const version = annotation[side];
    return version ? { side, version, ...pane(listing, side, version, titleOf(subject, annotation, side)) } : [];
  });
  const latest = panes[panes.length - 1];
  subject.onShown(latest.version.name);
  /** A narrow screen shows only one pane. @param {number} row */
  const lineAt = (row) => (panes.findLast(({ element }) => element.offsetParent) ?? latest).lineAt(row);
  const element = h(
    "div",
    {
      class: "listing",
      "data-side": panes.length > 1 && chosenVersion(),
      onfocusrow: (/** @type {CustomEvent<number>} */ { detail }) => lineAt(detail).focus({ preventScroll: true }),
    },
    panes.map((each) => each.element),
  );
  /** @param {string | null} side */
  const showSide = (side) => {
    remember({ side });
    element.dataset.side = chosenVersion();
  };

  /** @param {number} row */
  const periodAt = (row) => rows[row][latest.side]?.period ?? 0;
  const byCost = [...rows.keys()].filter(periodAt).sort((a, b) => periodAt(b) - periodAt(a));
  const hot = byCost.filter((row) => isHot(rows[row][latest.side], latest.version));
  const changed = [...rows.keys()].filter((row) => EDITS[rows[row].change ?? ""]);
  // Changes within folds come last.
  changed.sort((a, b) => Number("folded" in rows[a]) - Number("folded" in rows[b]));
  const marked = byCost.find((row) => rows[row][latest.side]?.marked && !rows[row].folded);
  if (marked != null && !paramList("unfolded").length && foldsCold()) reveal(latest.lineAt(marked));
  // A version's note gives any other reason for the lack.
  const lacksLines = !latest.version.note && !instructions.some((each) => each?.file);
  const save = () => download(subject).catch((error) => announce(messageOf(error)));
  return [
    toolbar(
      [summaryOf(annotation), lacksLines && " · no source lines: build with -g"],
      panes.length > 1 && h("span", { class: "narrow" }, versionChoice(chosenVersion(), showSide)),
      jumpButton("next-hot", "Next hot", hot, lineAt),
      jumpButton("next-change", "Next change", changed, lineAt),
      (!foldsCold() || paramList("unfolded").length > 0 || rows.some((row) => row.folded)) && coldButton(subject),
      button("CSV", save, { class: "csv", title: "Download as CSV" }),
    ),
    notices([pieceNote(subject, latest.version), ...panes.map(({ version }) => version.note)]),
    markingBanner(
      subject,
      panes.map(({ side, version }) => [subject.runs.before ? (side === "before" ? "Before" : "After") : "", version]),
      annotation,
    ),
    element,
  ];
}
