// Requests that change something, which ask the user to sign in where needed.
import { ApiError, send } from "../lib/api.js";
import { openDialog } from "./dialog.js";
import { signInForm } from "./sign-in.js";
import { announce, messageOf } from "./states.js";

/** @param {string} reason @returns {Promise<boolean>} */
function askToSignIn(reason) {
  return new Promise((resolve) => {
    const dialog = openDialog(
      "Sign in",
      signInForm(reason, () => dialog.close("signed in")),
    );
    dialog.addEventListener("close", () => resolve(dialog.returnValue !== ""));
  });
}

/**
 * The reply, or null if it was not done. A failure has been shown already.
 * @template Reply
 * @param {string} method @param {string} path @param {object} [body] @returns {Promise<Reply | null>}
 */
export async function act(method, path, body) {
  for (;;) {
    try {
      return await send(method, path, { body });
    } catch (error) {
      if (!(error instanceof ApiError) || (error.status !== 401 && error.status !== 403)) {
        announce(messageOf(error));
        return null;
      }
      const reason = error.status === 403 ? messageOf(error) : "This needs a token with the submit or admin scope.";
      if (!(await askToSignIn(reason))) return null;
    }
  }
}
