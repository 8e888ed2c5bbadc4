/** @import { Slot } from "./types.js" */

export const SIDES = ["left", "centre", "right"];

/** @param {Slot} slot */
export const slotName = ({ layer, slot }) => `layer ${layer + 1} ${SIDES[slot] ?? "outside"}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} metres */
export const millimetres = (metres) => `${(1000 * metres).toFixed(1)} mm`;

/** @param {number} seconds */
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
