// Picks the page from the address. Every view is a page load of its own, so the browser keeps history and scrolling.
import { byId, h } from "./lib/dom.js";
import { loadSuites } from "./lib/suites.js";
import { param } from "./lib/url.js";
import { listenForKeys } from "./ui/keys.js";
import { heading } from "./ui/layout.js";
import { keepSuiteInBar, runQuestion } from "./ui/suites.js";
import { empty, fill } from "./ui/states.js";
import { setUpBar } from "./ui/bar.js";

/** @typedef {{render: (id: string) => Child | Promise<Child>}} Page */

/** @type {[RegExp, () => Promise<Page>][]} */
const PAGES = [
  [/^$/, () => import("./pages/overview.js")],
  [/^\/runs$/, () => import("./pages/runs.js")],
  [/^\/runs\/(.+)$/, () => import("./pages/run.js")],
  [/^\/patches$/, () => import("./pages/patches.js")],
  [/^\/top$/, () => import("./pages/top.js")],
  [/^\/hotspots$/, () => import("./pages/hotspots.js")],
  [/^\/function$/, () => import("./pages/function.js")],
  [/^\/history$/, () => import("./pages/history.js")],
  [/^\/noise$/, () => import("./pages/noise.js")],
  [/^\/regressions$/, () => import("./pages/regressions.js")],
  [/^\/daily$/, () => import("./pages/daily.js")],
  [/^\/jobs$/, () => import("./pages/jobs.js")],
  [/^\/jobs\/([^/]+)$/, () => import("./pages/job.js")],
  [/^\/search$/, () => import("./pages/search.js")],
  [/^\/sign-in$/, () => import("./pages/sign-in.js")],
];

/** Null if its escapes are no text. @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return null;
  }
}

function missingPage() {
  const advice = [
    "Search above for a test, a function or a run, or go to ",
    h("a", { href: "/" }, "the overview"),
    ".",
  ];
  return [heading("Not found"), empty("There is no such page", advice)];
}

async function renderPage() {
  const path = location.pathname.replace(/\/$/, "");
  const [pattern, load] = PAGES.find(([pattern]) => pattern.test(path)) ?? [];
  const id = decoded(pattern?.exec(path)?.[1] ?? "");
  if (!load || id == null) return missingPage();
  const [page] = await Promise.all([load(), path !== "/sign-in" && loadSuites()]);
  const question = await runQuestion(path.startsWith("/runs/") ? id : param("run"));
  return question ? [heading("Run"), question] : page.render(id);
}

fill(byId("page"), renderPage);
setUpBar();
keepSuiteInBar(param("suite"));
listenForKeys();
