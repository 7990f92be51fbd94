// Picks the page from the address. Every view is a page load of its own, so the browser keeps history and scrolling.
import { byId } from "./lib/dom.js";
import { loadSuites } from "./lib/suites.js";
import { listenForKeys } from "./ui/keys.js";
import { empty, fill } from "./ui/states.js";
import { setUpBar } from "./ui/bar.js";

/** @typedef {{render: (id: string) => Child | Promise<Child>}} Page */

/** @type {[RegExp, () => Promise<Page>][]} */
const PAGES = [
  [/^$/, () => import("./pages/overview.js")],
  [/^\/runs$/, () => import("./pages/runs.js")],
  [/^\/runs\/(.+)$/, () => import("./pages/run.js")],
  [/^\/patches$/, () => import("./pages/patches.js")],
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

async function renderPage() {
  const path = location.pathname.replace(/\/$/, "");
  for (const [pattern, load] of PAGES) {
    const match = pattern.exec(path);
    if (!match) continue;
    const [page] = await Promise.all([load(), path !== "/sign-in" && loadSuites()]);
    return page.render(decodeURIComponent(match[1] ?? ""));
  }
  return empty("There is no such page");
}

fill(byId("page"), renderPage);
setUpBar();
listenForKeys();
