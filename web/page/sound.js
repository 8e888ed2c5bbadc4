// Speech, the fuse, and a few soft notes for each change of turn: rising for a person, falling for the robot.

import { find, write } from "./dom.js";

const NOTES_HZ = { person: [523, 784], robot: [523, 392], halt: [311, 311, 311], plain: [392, 523, 659] };
const NOTE_S = 0.16;
const RINGS_S = 0.7;
const TICK_HZ = 1400;
const TICK_RINGS_S = 0.05;

const wanted = find("sound", HTMLInputElement);
/** @type {AudioContext | undefined} */
let audio;

// Browsers keep a page silent until it has been touched.
write("sound-text", "Sound (after a click)");
for (const event of ["click", "keydown"]) {
  addEventListener(event, () => {
    audio ??= new AudioContext();
    audio.resume();
    write("sound-text", "Sound");
  });
}

/** @param {keyof typeof NOTES_HZ} tone */
export function chime(tone) {
  play(NOTES_HZ[tone], RINGS_S);
}

/**
 * @param {number[]} notesHz
 * @param {number} ringsS
 */
function play(notesHz, ringsS) {
  if (audio?.state !== "running" || !wanted.checked) return;
  for (const [index, frequency] of notesHz.entries()) {
    const start = audio.currentTime + index * NOTE_S;
    const [note, loudness] = [
      new OscillatorNode(audio, { frequency, type: "triangle" }),
      new GainNode(audio, { gain: 0 }),
    ];
    loudness.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.3, start + 0.01);
    loudness.gain.exponentialRampToValueAtTime(0.001, start + ringsS);
    note.connect(loudness).connect(audio.destination);
    note.start(start);
    note.stop(start + ringsS);
  }
}

/** One tick of the fuse. */
export function tick() {
  play([TICK_HZ], TICK_RINGS_S);
}

/** @param {string} text */
export function say(text) {
  if (wanted.checked)
    globalThis.speechSynthesis?.speak(Object.assign(new SpeechSynthesisUtterance(text), { lang: "en" }));
}
