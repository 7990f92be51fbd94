// Queues a failed job again.
import { act } from "./actions.js";
import { button } from "./controls.js";

/** @param {Api["Job"]} job @param {(job: Api["Job"]) => void} retried */
export function retryButton({ id, state }, retried) {
  async function retry() {
    /** @type {Api["Job"] | null} */
    const job = await act("POST", `/jobs/${id}/retry`);
    if (job) retried(job);
  }
  return state === "failed" && button("Retry", retry);
}
