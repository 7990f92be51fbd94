// Which rows the text in a filter box asks for.

export const FILTER_HELP =
  "Rows with every word. A word that starts with a minus leaves rows out. Quotes keep a name whole.";

/** The filter that finds just this name. @param {string} name */
export const exactly = (name) => `"${name}"`;

/** @param {string} text */
const folded = (text) => text.normalize().toLowerCase();

/**
 * The rows that have every word of the filter, and none of the words that start with a minus. A name such as
 * "sort -O3" is no such list of words, so the rows that have the text as it stands come before that reading.
 * @template Row @param {Row[]} rows @param {(row: Row) => string[]} textsOf @param {string} filter
 */
export function matching(rows, textsOf, filter) {
  const typed = filter.trim();
  if (!typed) return rows;
  /** @param {(text: string) => boolean} accepts */
  const having = (accepts) => rows.filter((row) => accepts(folded(textsOf(row).join("\n"))));
  /** @param {string} phrase */
  const withPhrase = (phrase) => having((text) => text.includes(folded(phrase)));

  const quoted = /^"(.+)"$/s.exec(typed)?.[1];
  if (quoted) {
    const named = rows.filter((row) => textsOf(row).includes(quoted));
    return named.length > 0 ? named : withPhrase(quoted);
  }
  const literal = /\s-/.test(typed) ? withPhrase(typed) : [];
  if (literal.length > 0) return literal;
  const words = folded(typed).split(/\s+/);
  return having((text) =>
    words.every((word) => (/^-./.test(word) ? !text.includes(word.slice(1)) : text.includes(word))),
  );
}
