// How an instruction reads, in the listing and in the graph.
import { h } from "../../../lib/dom.js";
import { cost, fileName, percent, plural } from "../../../lib/format.js";
import { symbolLabels } from "../../../lib/symbols.js";

const CALL = /^([^<]*?)(?:0x[\da-f]+ )?<(.+)>$/;
const LONGEST_CALLEE = 26;

/** @param {Api["Instruction"]} instruction */
const callOf = ({ target, text }) => (target ? CALL.exec(text) : null);

/** How many brackets are open at the end. @param {string} text */
const depthOf = (text) => text.split(/[<([]/).length - text.split(/[>)\]]/).length;

/** Ever shorter forms of a name that symbolLabels() has shortened. @param {string} label */
function shorterForms(label) {
  const plain = label.replace(/\bstd::(?:__\w+::)?|\(anonymous namespace\)::|<…>|\(…\)(?: const)?/g, "");
  // The name from each word on that stands outside all brackets. That drops the return type, and then scope by scope.
  const [beforeOperator] = plain.split(/(?<=\boperator)\b/);
  const ends = [...beforeOperator.matchAll(/(?:::| )(?=~?[A-Za-z_])(?!const\b)/g)]
    .filter(({ index }) => depthOf(plain.slice(0, index)) === 0)
    .map((mark) => plain.slice(mark.index + mark[0].length));
  const forms = [plain, ...ends];
  return [label, ...forms.map((form) => form.replace(/ \[clone [^\]]*\]/g, "")), ...forms.slice(-1)];
}

/** Gives each name the longest form that fits, or else the shortest, of those that no other name has.
 * @param {Set<string>} names */
function calleeLabels(names) {
  const labelOf = symbolLabels(names);
  const forms = new Map([...names].map((name) => [name, [...new Set(shorterForms(labelOf(name)))]]));
  const users = Map.groupBy([...forms.values()].flat(), (form) => form);
  /** @param {string} name */
  return (name) => {
    const own = forms.get(name)?.filter((form) => users.get(form)?.length === 1) ?? [];
    return (
      own.find((form) => form.length <= LONGEST_CALLEE) ??
      own.toSorted((a, b) => a.length - b.length).at(0) ??
      labelOf(name)
    );
  };
}

/**
 * Makes a function that gives an instruction's text, with a short name for its callee.
 * @param {(Api["Instruction"] | null)[]} instructions @returns {(instruction: Api["Instruction"]) => string}
 */
export function shortTexts(instructions) {
  const labelOf = calleeLabels(new Set(instructions.flatMap((each) => (each && callOf(each)?.[2]) ?? [])));
  return (instruction) => {
    const call = callOf(instruction);
    return call ? call[1] + labelOf(call[2]) : instruction.text;
  };
}

/** @param {Api["Instruction"] | null | undefined} instruction */
export const sourceOf = (instruction) => (instruction?.file ? `${fileName(instruction.file)}:${instruction.line}` : "");

/** In a narrow cell, the file's name is cut and the line's number stays.
 * @param {Api["Instruction"]} instruction @param {Api["Instruction"] | null | undefined} previous */
export function sourceCell(instruction, previous) {
  const { file, line } = instruction;
  if (!file || sourceOf(previous) === sourceOf(instruction)) return null;
  return h("span", { class: "faint source", title: `${file}:${line}` }, h("span", {}, fileName(file)), `:${line}`);
}

/** @param {{period: number, samples: number}} part @param {Api["Version"]} version */
export const costTitle = ({ period, samples }, version) =>
  `${plural(samples, "sample")}, ${percent(period / version.period)} of the function`;

/** @param {Api["Instruction"]} instruction @param {Api["Version"]} version @param {{unit?: Api["EventUnit"]}} event */
export function costCell(instruction, version, event) {
  const { period } = instruction;
  return h("span", { class: "number cost", title: costTitle(instruction, version) }, period > 0 && cost(period, event));
}
