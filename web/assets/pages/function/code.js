// The card with a function's code.
import { getOfRun } from "../../lib/api.js";
import { disassemblyCard } from "./disassembly.js";

/**
 * @param {object} subject
 * @param {string} subject.run The later run, as the API names it.
 * @param {Parameters<typeof getOfRun>[2]} subject.wanted The query that chooses the function and the earlier run.
 * @param {Api["RunName"] | null} subject.before
 * @param {Api["RunName"]} subject.after
 */
export async function codeCard({ run, wanted, before, after }) {
  return disassemblyCard(await getOfRun(run, "annotation", wanted), before, after);
}
