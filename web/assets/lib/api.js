// Calls to /api/v1/.
import { link, params } from "./url.js";

export class ApiError extends Error {
  /** @param {number} status 0 if the server was not reached. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} url @param {RequestInit} [options] */
async function call(url, options) {
  const reply = await fetch(`/api/v1${url}`, options).catch(() => {
    throw new ApiError(0, "The server cannot be reached.");
  });
  if (reply.ok) return reply.json();
  const body = await reply.json().catch(() => null);
  throw new ApiError(reply.status, body?.error ?? `The server answered ${reply.status}.`);
}

/** @template T @param {string} path @param {Query} [query] @returns {Promise<T>} */
export function get(path, query) {
  return call(link(path, query));
}

/** A name such as bot@1020 is looked for in the address's suite.
 * @template T @param {number | string} run @param {string} part @param {Query} [query] @returns {Promise<T>} */
export function getOfRun(run, part, query) {
  return get(`/runs/${encodeURIComponent(run)}/${part}`, { ...params("suite"), ...query });
}

/**
 * A request that changes something. The server takes the session cookie only with this header, which another site's
 * page cannot add.
 * @template T
 * @param {string} method @param {string} path @param {{body?: object, token?: string}} [options]
 * @returns {Promise<T>}
 */
export function send(method, path, { body, token } = {}) {
  const headers = new Headers({ "X-Requested-With": "perfledger", "Content-Type": "application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  return call(path, { method, headers, body: body && JSON.stringify(body) });
}

/** Null if it cannot be had, which is the page's own to report. @returns {Promise<Api["Session"] | null>} */
export const getSession = () => get("/session").catch(() => null);
