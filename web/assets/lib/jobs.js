// Following jobs until they end.
import { ApiError, get } from "./api.js";

const POLL_MILLISECONDS = 1500;

/** @param {Api["Job"]} job */
export const hasEnded = ({ state }) => state === "done" || state === "failed";

/** A job that is tried again still has the error of an earlier attempt. @param {Api["Job"]} job */
export const jobError = (job) => job.error && (hasEnded(job) ? job.error : `Earlier attempt: ${job.error}`);

/** @param {Api["Job"]} job @returns {Promise<Api["Job"]>} */
export async function reloadJob(job) {
  try {
    return await get(`/jobs/${job.id}`);
  } catch (error) {
    // The queue forgets its housekeeping once that is done.
    if (error instanceof ApiError && error.status === 404) return { ...job, state: "done", error: null };
    throw error;
  }
}

/** Refreshes again and again, while that is needed and the page can be seen. A server that is away may come back.
 * @param {() => boolean} isNeeded @param {() => Promise<unknown>} refresh */
export async function poll(isNeeded, refresh) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (document.hidden || !isNeeded()) continue;
    await refresh().catch((error) => error instanceof ApiError || console.error(error));
  }
}
