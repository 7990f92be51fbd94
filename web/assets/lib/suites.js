// The suites that have runs. Two of them may use the same names for machines and tests.
import { get } from "./api.js";

/** main.js has them loaded before any page is made. @type {string[]} */
export const suites = [];

export async function loadSuites() {
  /** @type {Api["Suite"][]} */
  const all = await get("/suites");
  suites.splice(0, Infinity, ...all.filter(({ runs }) => runs > 0).map(({ name }) => name));
}

export const hasSeveralSuites = () => suites.length > 1;
