// Loads the vendored libraries for the pages that draw with them.
import { h } from "./dom.js";

/** @type {Map<string, Promise<unknown>>} */
const loading = new Map();

/** @param {string} file */
function load(file) {
  const url = new URL(`../vendor/${file}`, import.meta.url).href;
  const loaded =
    loading.get(file) ??
    new Promise((onload, reject) => {
      const onerror = () => reject(new Error(`${file} could not be loaded.`));
      // A library's styles go first, so that ours win.
      if (file.endsWith(".css")) document.head.prepend(h("link", { rel: "stylesheet", href: url, onload, onerror }));
      else document.head.append(h("script", { src: url, onload, onerror }));
    });
  loading.set(file, loaded);
  return loaded;
}

export async function loadCharts() {
  await Promise.all([load("uplot/uPlot.iife.min.js"), load("uplot/uPlot.min.css")]);
}

export async function loadGraphLayout() {
  await load("dagre/dagre.min.js");
}
