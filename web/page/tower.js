// The tower that can be turned, and pointed at.

/** @import { Block, Size, Vector } from "./types.js" */
/** @import { Face } from "./blocks.js" */
/** @import { Viewpoint } from "./geometry.js" */
import { css, faces, SCALE } from "./blocks.js";
import { blank, colour, find, part, penOf } from "./dom.js";
import { axesOf, clamp, dot, fromOrbit, turnedAboutZ } from "./geometry.js";

/**
 * `index` is its place in the list of blocks, or for a ghost in the list of free places.
 * @typedef {Block & { index: number, tint: Vector, outline?: string, ghost?: boolean, paint?: Vector, sign?: string | null }} Drawn
 */

const RAD_PER_PX = 0.011;
const KEY_TURN_RAD = Math.PI / 12;
/** A press that moves less than this is a click. */
const CLICK_WITHIN_PX = 6;
/** In block lengths. */
const PLATTER_RADIUS = 0.95;

const canvas = find("tower", HTMLCanvasElement);
const orbit = { yawRad: 0, pitchRad: 0.27 };
/** @type {{ blocks: Drawn[], size: Size } | undefined} */
let scene;
/** @type {Face<Drawn>[]} */
let painted = [];
/** What is on the canvas. */
let paintedFrom = "";

part("scale").style.background = `linear-gradient(90deg, ${SCALE.map((rgb) => css(rgb)).join()})`;

/**
 * @param {Drawn[]} blocks
 * @param {Size} size
 */
export function drawTower(blocks, size) {
  const [first] = blocks;
  if (first && !scene?.blocks.length) {
    // A corner shows an end of every block.
    const [[x, y]] = axesOf(first.pose);
    orbit.yawRad = Math.atan2(y, x) + 0.62;
  }
  scene = { blocks, size };
  paint();
}

function paint() {
  const source = JSON.stringify([scene, orbit, canvas.clientWidth, canvas.clientHeight]);
  if (!scene || source === paintedFrom) return;
  paintedFrom = source;
  const [{ blocks, size }, { pen, width, height }] = [scene, blank(canvas)];
  const layers = Math.max(6, ...blocks.filter(({ ghost }) => !ghost).map(({ slot }) => slot.layer + 1));
  // With room for a block that is carried over the top.
  const [topM, radiusM] = [(layers + 1.5) * size.thickness_m, PLATTER_RADIUS * size.length_m];
  const spanM = 1.04 * topM * Math.cos(orbit.pitchRad) + 2.2 * radiusM * Math.sin(orbit.pitchRad) + size.thickness_m;
  const pixelsPerMetre = Math.min(height / spanM, width / (2.3 * radiusM));
  const looking = { ...orbit, heightM: 0.44 * topM, distanceM: 4 * topM };
  const viewpoint = fromOrbit(looking, [width / 2, height / 2], pixelsPerMetre);
  paintPlatter(pen, viewpoint, radiusM, size.thickness_m / 3);
  if (blocks.length) numberLayers(pen, viewpoint, layers, size);

  const lamp = turnedAboutZ([0.55, -0.45, 0.7], orbit.yawRad);
  painted = faces(blocks, size, viewpoint);
  for (const { block, normal, path, end } of painted) {
    const tint = (end && block.paint) ?? block.tint;
    pen.fillStyle = css(tint, 0.8 + 0.33 * dot(normal, lamp), block.ghost ? 0.22 : 1);
    pen.fill(path);
    if (end && block.sign) {
      const fillStyle = tint[1] > 180 || !block.paint ? "black" : "white";
      Object.assign(pen, { fillStyle, font: `700 ${0.7 * end.heightPx}px system-ui, sans-serif`, textAlign: "center" });
      pen.fillText(block.sign, ...end.centre);
    }
    if (block.outline) {
      pen.fillStyle = "#ffffff50";
      pen.fill(path);
    }
    pen.setLineDash(block.ghost && !block.outline ? [4, 3] : []);
    pen.strokeStyle = block.outline ?? (block.ghost ? css(block.tint) : "#14171cb0");
    pen.lineWidth = block.outline ? 3 : 1;
    pen.stroke(path);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Viewpoint} viewpoint
 * @param {number} radiusM
 * @param {number} thicknessM
 */
function paintPlatter(pen, { project }, radiusM, thicknessM) {
  for (const depthM of [thicknessM, 0]) {
    pen.beginPath();
    for (let step = 0; step < 64; step++)
      pen.lineTo(...project(turnedAboutZ([radiusM, 0, -depthM], (step * Math.PI) / 32)));
    pen.fillStyle = depthM ? "#12151a" : colour("raised");
    pen.fill();
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Viewpoint} viewpoint
 * @param {number} layers
 * @param {Size} size
 */
function numberLayers(pen, { project }, layers, size) {
  Object.assign(pen, { fillStyle: colour("quiet"), textAlign: "right", textBaseline: "middle" });
  for (let layer = 0; layer < layers; layer += 2) {
    const beside = turnedAboutZ([0, -0.86 * size.length_m, (layer + 0.5) * size.thickness_m], orbit.yawRad);
    pen.fillText(String(layer + 1), ...project(beside));
  }
}

/**
 * Lets pointers and the arrow keys turn the tower, and tells of clicks on it.
 * @param {(block: Drawn | undefined) => void} clicked
 */
export function handleTower(clicked) {
  /** @type {{ x: number, y: number, dragged: boolean } | undefined} */
  let press;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    press = { x: event.clientX, y: event.clientY, dragged: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    canvas.style.cursor = !press && blockAt(event) ? "pointer" : "";
    if (!press) return;
    const [across, down] = [event.clientX - press.x, event.clientY - press.y];
    if (!press.dragged && Math.hypot(across, down) < CLICK_WITHIN_PX) return;
    press = { x: event.clientX, y: event.clientY, dragged: true };
    orbit.yawRad -= across * RAD_PER_PX;
    orbit.pitchRad = clamp(orbit.pitchRad + (down * RAD_PER_PX) / 2, 0.05, 0.9);
    paint();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (press && !press.dragged) clicked(blockAt(event));
    press = undefined;
  });
  canvas.addEventListener("pointercancel", () => {
    press = undefined;
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    event.preventDefault();
    orbit.yawRad += event.key === "ArrowLeft" ? KEY_TURN_RAD : -KEY_TURN_RAD;
    paint();
  });
}

/** @param {PointerEvent} event */
function blockAt({ offsetX, offsetY }) {
  const [x, y] = [offsetX * devicePixelRatio, offsetY * devicePixelRatio];
  return painted.findLast(({ path }) => penOf(canvas).isPointInPath(path, x, y))?.block;
}
