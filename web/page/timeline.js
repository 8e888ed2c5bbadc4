// Where a replay stands, and how it is moved.

/** @import { GameEvent, Timeline } from "./types.js" */
import { button, fill, find, part, write } from "./dom.js";
import { clamp } from "./geometry.js";
import { clock } from "./words.js";

/** @type {Record<string, number>} */
const KEY_STEPS_S = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -0.1, ArrowUp: 0.1, PageDown: -10, PageUp: 10 };

const scrub = find("scrub", HTMLInputElement);
const speed = find("speed", HTMLSelectElement);
/** @type {Timeline | undefined} */
let timeline;
let atS = 0;
/** When `atS` was last advanced, while playing. @type {number | undefined} */
let playedAtMs;

export const isPaused = () => timeline !== undefined && playedAtMs === undefined;

/** The game time to show now. */
export function replayTimeS() {
  if (timeline && playedAtMs !== undefined) {
    const nowMs = performance.now();
    atS = Math.min(atS + ((nowMs - playedAtMs) / 1000) * Number(speed.value), timeline.length_s);
    playedAtMs = timeline.read && atS === timeline.length_s ? undefined : nowMs;
  }
  return atS;
}

/** @param {Timeline} sent */
export function showTimeline(sent) {
  timeline = sent;
  const { length_s, marks, read } = sent;
  part("timeline").hidden = false;
  Object.assign(scrub, { max: String(length_s), value: String(atS), ariaValueText: clock(atS) });
  write("play", isPaused() ? "Play" : "Pause");
  write("position", `${clock(atS)} / ${clock(length_s)}${read ? "" : ", still reading"}`);
  fill("marks", [marks.length, length_s], () => marks.map((mark) => markButton(mark, length_s)));
}

/**
 * @param {GameEvent} mark
 * @param {number} lengthS
 */
function markButton({ kind, number, title, text, time_s }, lengthS) {
  const made = button(String(number ?? "!"), () => goTo(time_s));
  const label = `${clock(time_s)} ${title}: ${text}`;
  made.style.left = `${(100 * time_s) / lengthS}%`;
  return Object.assign(made, { className: kind, title: label, ariaLabel: label });
}

/** @param {number} timeS */
function goTo(timeS) {
  atS = clamp(timeS, 0, timeline?.length_s ?? 0);
}

scrub.addEventListener("input", () => goTo(scrub.valueAsNumber));
scrub.addEventListener("keydown", (event) => {
  const stepS = KEY_STEPS_S[event.key];
  if (!stepS) return;
  event.preventDefault();
  goTo(atS + stepS);
});
part("play").addEventListener("click", () => {
  if (isPaused() && atS === timeline?.length_s) atS = 0;
  playedAtMs = isPaused() ? performance.now() : undefined;
});
part("back").addEventListener("click", () => {
  // While playing, the mark just jumped to is already behind.
  const beforeS = atS - (isPaused() ? 0 : Number(speed.value));
  goTo(timeline?.marks.findLast(({ time_s }) => time_s < beforeS)?.time_s ?? 0);
});
part("forward").addEventListener("click", () => {
  goTo(timeline?.marks.find(({ time_s }) => time_s > atS)?.time_s ?? Number.POSITIVE_INFINITY);
});
