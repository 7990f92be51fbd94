// Long C++ and Rust names, cut down to what a reader needs.

const LONGEST_WHOLE = 48;
const TOKEN = /\(anonymous namespace\)|operator(?:\(\)|<=>|[<>]{1,2}=?|->)|->|(?:, | )?(?:(?!operator\W)[\w:])+|[^]/g;

/** @param {string} name */
const tokensOf = (name) => name.match(TOKEN) ?? [];

/** Leaves out what stands in brackets, apart from the tokens at `kept`. @param {string} name @param {number[]} kept */
function abridged(name, kept) {
  if (name.length <= LONGEST_WHOLE) return name;
  let depth = 0;
  let short = "";
  tokensOf(name).forEach((token, index) => {
    if (token === ">" || token === ")") depth--;
    if (depth === 0 || kept.includes(index)) short += token;
    else if (!short.endsWith("…")) short += "…";
    if (token === "<" || token === "(") depth++;
  });
  return depth ? name : short;
}

/** A long name without its template arguments and parameters. @param {string} name */
export const shortSymbol = (name) => abridged(name, []);

/**
 * Makes a function that shortens each of the names, but keeps the words that tell it from the others:
 * "sort<…long…>(…)" beside "sort<…float…>(…)".
 * @param {Iterable<string>} names @returns {(name: string) => string}
 */
export function symbolLabels(names) {
  /** @type {Map<string, string>} */
  const labels = new Map();
  const groups = [...Map.groupBy(new Set(names), shortSymbol).values()]
    .filter((alike) => alike.length > 1)
    .map((alike) => ({
      alike: alike.map((name) => ({ name, tokens: tokensOf(name) })),
      kept: /** @type {number[]} */ ([]),
    }));
  // Each group is split at the first token in which its names differ, which they all keep.
  for (const { alike, kept } of groups) {
    const [first] = alike;
    if (alike.length === 1) {
      labels.set(first.name, abridged(first.name, kept));
      continue;
    }
    let at = (kept.at(-1) ?? -1) + 1;
    while (alike.every(({ tokens }) => tokens[at] === first.tokens[at])) at++;
    for (const part of Map.groupBy(alike, ({ tokens }) => tokens[at]).values())
      groups.push({ alike: part, kept: [...kept, at] });
  }
  return (name) => labels.get(name) ?? shortSymbol(name);
}

/** The share of samples without a function from which the pages warn. */
export const NOTABLE_UNRESOLVED = 0.05;
