// Queues a failed job again.
import { act } from "./actions.js";
import { button } from "./controls.js";

/** @param {Api["Job"]} job */
export function retryButton({ id, state }) {
  return (
    state === "failed" && button("Retry", async () => (await act("POST", `/jobs/${id}/retry`)) && location.reload())
  );
}
