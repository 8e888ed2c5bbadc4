// What a room needs: the block to take, the count of ten and the height, in a view that fills the screen and is spoken.

/** @import { Story, View } from "./types.js" */
import { css } from "./blocks.js";
import { announce, find, part, write } from "./dom.js";
import { PAINTS } from "./identity.js";
import { say, tick } from "./sound.js";

/** The tallest tower that people have built has 40⅔ layers. */
const RECORD_BLOCKS_HIGH = 122;
const THIRDS = ["", "⅓", "⅔"];
/** Between the fuse's ticks, as it is lit and at the latest moment when it can end. */
const TICKS_S = { first: 1.2, last: 0.2 };

/** What was last said of each kind. @type {Map<string, string>} */
const said = new Map();
let tickedAtS = 0;
let hasArm = true;

/**
 * @param {Story} story
 * @param {View} view
 * @param {boolean} silent
 */
export function showAudience(story, { now }, silent) {
  hasArm = !story.simulated && story.players.some(({ robot }) => robot);
  const isOn = !story.ending && story.loser === null;
  const [words = null, colour = null] = (isOn && story.demand) || [];
  announce("demand", words);
  const paint = PAINTS[colour ?? ""];
  part("demand").style.setProperty("--paint", paint ? css(paint) : "var(--quiet)");
  const left = isOn && story.stands_until_s !== null ? Math.ceil(story.stands_until_s - now.time_s) : 0;
  write("count", left > 0 ? String(left) : "");

  const top = Math.max(0, ...story.blocks.map(({ slot }) => slot.layer));
  const high = 3 * top + story.blocks.filter(({ slot }) => slot.layer === top).length;
  write("height", `${layers(high)} layers`);
  write("record", `The record is ${layers(RECORD_BLOCKS_HIGH)}`);
  find("toward-record", HTMLMeterElement).value = high / RECORD_BLOCKS_HIGH;

  const speaks = !silent && (document.body.classList.contains("audience") || story.variant === "truth-or-dare");
  const calls = { call: story.call, turn: part("headline").textContent, words, question: story.questions[0]?.text };
  for (const [kind, text] of Object.entries(calls)) {
    if (speaks && text && text !== said.get(kind)) say(text);
    said.set(kind, (speaks && text) || "");
  }
  if (isOn && !silent && !story.fault) burnFuse(story, now.time_s);
}

/** @param {number} blocksHigh */
const layers = (blocksHigh) => `${Math.floor(blocksHigh / 3)}${THIRDS[blocksHigh % 3]}`;

/**
 * It quickens toward the latest moment, and so gives nothing away of the hidden one.
 * @param {Story} story
 * @param {number} timeS
 */
function burnFuse({ fuse_s, began_s }, timeS) {
  if (fuse_s === null || began_s === null) return;
  const burnt = Math.min(1, (timeS - began_s) / fuse_s);
  if (Math.abs(timeS - tickedAtS) < TICKS_S.first + burnt * (TICKS_S.last - TICKS_S.first)) return;
  tickedAtS = timeS;
  tick();
}

/** @param {boolean} isShown */
function showView(isShown) {
  document.body.classList.toggle("audience", isShown);
  // A page's own full screen takes the Esc key, which must go on stopping an arm. The browser's F11 does not.
  if (isShown && !hasArm) document.documentElement.requestFullscreen?.().catch(() => {});
  else if (document.fullscreenElement) document.exitFullscreen();
}

part("enter-audience").addEventListener("click", () => showView(true));
part("leave-audience").addEventListener("click", () => showView(false));
