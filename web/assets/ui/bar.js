// The bar at the top: the current page, the theme and who is signed in.
import { getSession, send } from "../lib/api.js";
import { byId, h, put } from "../lib/dom.js";
import { link } from "../lib/url.js";
import { announce, messageOf } from "./states.js";

function switchTheme() {
  const root = document.documentElement;
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || systemTheme) === "dark" ? "light" : "dark";
  root.dataset.theme = theme === systemTheme ? "" : theme;
  document.dispatchEvent(new Event("theme"));
  localStorage.setItem("theme", root.dataset.theme);
}

function signOut() {
  send("DELETE", "/session").then(
    () => location.reload(),
    (error) => announce(messageOf(error)),
  );
}

/** @param {HTMLElement} container */
async function showSession(container) {
  const session = await getSession();
  const href = link("/sign-in", { next: location.pathname + location.search });
  const title = `Signed in as ${session?.name}, with the ${session?.scope} scope`;
  put(
    container,
    session?.name ? h("button", { class: "plain", title, onclick: signOut }, "Sign out") : h("a", { href }, "Sign in"),
  );
}

export function setUpBar() {
  const section = `/${location.pathname.split("/")[1]}`;
  for (const entry of document.querySelectorAll(".bar nav a"))
    if (entry.getAttribute("href") === section) entry.setAttribute("aria-current", "page");

  const session = h("span", { id: "session" });
  const label = "Switch between light and dark";
  put(
    byId("tools"),
    h("button", { class: "plain theme", title: label, "aria-label": label, onclick: switchTheme }),
    session,
  );
  showSession(session);
  document.addEventListener("session", () => showSession(session));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
    document.dispatchEvent(new Event("theme")),
  );
}
