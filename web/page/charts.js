// The force now, and the curve of the last push or tap.

/** @import { Point, Story, View } from "./types.js" */
import { blank, colour, find, write } from "./dom.js";
import { millimetres, slotName } from "./words.js";

const SHOWN_MS = 15_000;
const TICK_S = 0.01;
/** The least keeps a sensor's noise flat. */
const FULL_SCALES_N = [0.25, 0.5, 1, 2, 5, 10, 20, 50];

/**
 * @param {Story} story
 * @param {View} view
 */
export function drawForces({ push }, { now, seat }) {
  const latest = now.forces.at(-1);
  write("force-now", latest ? `${(latest[1] / 1000).toFixed(2).replace("-0.00", "0.00")} N` : "");
  const trail = now.forces.map(([ageMs, forceMn]) => /** @type {Point} */ ([1 - ageMs / SHOWN_MS, forceMn / 1000]));
  chart("force", trail, ["15 s ago", "now"], colour("robot"));

  if (seat?.felt) {
    const { forces_n } = seat.felt;
    const ticks = Math.max(forces_n.length, 1 / TICK_S);
    const curve = forces_n.map((force, tick) => /** @type {Point} */ ([tick / ticks, force]));
    chart("push", curve, ["0", `${(ticks * TICK_S).toFixed(0)} s`], colour("wood"));
    write("push-text", "On the right, what the finger felt in the last tap.");
  } else if (push) {
    const startM = push.curve[0]?.[0] ?? 0;
    const lengthM = Math.max(0.001, ...push.curve.map(([advanceM]) => advanceM - startM));
    const curve = push.curve.map(([advanceM, force]) => /** @type {Point} */ ([(advanceM - startM) / lengthM, force]));
    const loose = push.verdict === "loose";
    chart("push", curve, ["0", millimetres(lengthM)], colour(loose ? "wood" : "robot"));
    const verdict = loose ? "was loose, and slid at" : "was stuck, and withstood";
    write("push-text", `Last push: ${slotName(push.slot)} ${verdict} ${push.force_n.toFixed(2)} N.`);
  } else {
    chart("push", [], ["", ""], colour("robot"));
    write("push-text", "No push yet.");
  }
}

/**
 * @param {string} id
 * @param {Point[]} points A share of the width, and newtons.
 * @param {[string, string]} ends
 * @param {string} ink
 */
function chart(id, points, [leftEnd, rightEnd], ink) {
  const { pen, width, height } = blank(find(id, HTMLCanvasElement));
  const peakN = Math.max(0, ...points.map(([, force]) => force));
  const fullN = FULL_SCALES_N.find((scale) => scale >= peakN) ?? peakN;
  const line = 1.3 * Number.parseFloat(pen.font);
  const [top, floor] = [line, height - line];
  // The probe's own weight pulls on the load cell when the wrist tilts.
  const zero = floor - (floor - top) / 7;

  pen.fillStyle = colour("raised");
  for (const y of [top, (top + zero) / 2, zero]) pen.fillRect(0, Math.round(y), width, 1);
  pen.fillStyle = colour("quiet");
  pen.fillText(`${fullN} N`, 0, top - 4);
  pen.fillText(leftEnd, 0, height - 2);
  pen.textAlign = "right";
  pen.fillText(rightEnd, width, height - 2);

  for (const [share, force] of points)
    pen.lineTo(share * width, Math.min(zero - (force / fullN) * (zero - top), floor));
  Object.assign(pen, { strokeStyle: ink, lineWidth: 2 });
  pen.stroke();
  pen.lineTo((points.at(-1)?.[0] ?? 0) * width, zero);
  pen.lineTo((points[0]?.[0] ?? 0) * width, zero);
  Object.assign(pen, { fillStyle: ink, globalAlpha: 0.15 });
  pen.fill();
}
