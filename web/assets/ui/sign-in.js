// The form that trades a token for a session cookie. The token itself is kept nowhere in the browser.
import { ApiError, send } from "../lib/api.js";
import { h } from "../lib/dom.js";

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
      problem.textContent = unreachable ? error.message : "That token is not valid, or has been revoked.";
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
    h(
      "p",
      { class: "faint" },
      "Whoever runs the server makes one with ",
      h("code", {}, "perfledger token create NAME"),
      ".",
    ),
  );
}
