// The four requests that the page makes.

/** @import { Advice, Order, View } from "./types.js" */
import { announce } from "./dom.js";

const PATIENCE_MS = 5000;
const PHOTO_PATIENCE_MS = 90_000;
const REFUSAL_SHOWN_MS = 8000;

let refusalTimer = 0;

/** The server has answered, and said no. */
export class Refused extends Error {}

/**
 * @param {string} path
 * @param {RequestInit} request
 */
async function send(path, request) {
  const headers = { authorization: `Bearer ${location.hash.slice(1)}` };
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS), ...request, headers });
  if (!response.ok) throw new Refused(await response.text());
  return response;
}

/**
 * No view is ever left waiting at the server, so a stop always finds one of the browser's connections free.
 * @param {Record<string, string>} wanted
 * @returns {Promise<View>}
 */
export async function fetchView(wanted) {
  return (await send(`api/view?${new URLSearchParams(wanted)}`, {})).json();
}

/**
 * @param {File} photo
 * @returns {Promise<Advice>}
 */
export async function fetchAdvice(photo) {
  const signal = AbortSignal.timeout(PHOTO_PATIENCE_MS);
  return (await send("api/advice", { method: "POST", body: photo, signal })).json();
}

export function stop() {
  const sent = send("api/stop", { method: "POST", priority: "high", keepalive: true });
  sent.catch(() => tell("The stop did not get through. If the arm is moving, use its power switch."));
}

/** @param {Order} given */
export function order(given) {
  const sent = send("api/order", { method: "POST", body: JSON.stringify(given) });
  sent.catch((error) => tell(error instanceof Refused ? error.message : "That did not get through. Is jenga running?"));
}

/** @param {string} refusal */
function tell(refusal) {
  announce("refusal", refusal);
  clearTimeout(refusalTimer);
  refusalTimer = window.setTimeout(() => announce("refusal", null), REFUSAL_SHOWN_MS);
}

// Pasting the next run's address changes only what follows the #.
addEventListener("hashchange", () => location.reload());
