// The form that trades a token for a session cookie. The token itself is kept nowhere in the browser.
import { ApiError, send } from "../lib/api.js";
import { h, put } from "../lib/dom.js";
import { tokenCommand } from "../lib/token-command.js";

function tokenHint() {
  const hint = h("p", { class: "faint", "aria-busy": "true" });
  tokenCommand("NAME").then(({ command, caveat }) => {
    put(hint, "Whoever runs the server makes one with ", h("code", {}, command), ". ", caveat);
    hint.removeAttribute("aria-busy");
  });
  return hint;
}

/** @param {string} reason @param {() => void} signedIn */
export function signInForm(reason, signedIn) {
  const token = h("input", {
    type: "password",
    name: "token",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  const problem = h("p", { class: "problem", role: "alert" });

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await send("POST", "/session", { token: token.value.trim() });
      document.dispatchEvent(new Event("session"));
      signedIn();
    } catch (error) {
      const unreachable = error instanceof ApiError && error.status !== 401;
      problem.textContent = unreachable
        ? error.message
        : "That token is unknown or revoked. It may have been made in another database than this server's.";
      token.select();
    }
  }

  return h(
    "form",
    { class: "sign-in", method: "post", onsubmit },
    h("h1", {}, "Sign in"),
    h("p", {}, reason),
    h("label", {}, "Token", token),
    problem,
    h("button", { class: "primary" }, "Sign in"),
    tokenHint(),
  );
}
