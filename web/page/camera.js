// The robot asks for a sharp frame now and then, crops while it touches, and small frames all the time. The picture
// is the sharp ones, with the small one showing through wherever the scene has changed since.

/** @import { Region, Shot, Story } from "./types.js" */
import { css, faces, looseness, sameSlot, tint } from "./blocks.js";
import { blank, colour, find, penOf } from "./dom.js";
import { clamp, throughCamera } from "./geometry.js";

/** The scene is compared in squares of this many camera pixels a side. */
const CELL_PX = 16;
/** Summed over red, green and blue: well above the noise that is left in a cell. */
const CHANGED_LEVELS = 14;
/** A close-up is this many towers high, and at least this share of that wide, to take in the tool and a hand. */
const CLOSE_UP_TOWERS = 1.6;
const CLOSE_UP_SHAPE = 0.7;
/** A log may claim any size of picture. */
const LARGEST_PX = 4096;

const canvas = find("camera", HTMLCanvasElement);
const closeUp = find("close-up", HTMLInputElement);
const overlay = find("overlay", HTMLInputElement);
const sharp = document.createElement("canvas");
const changes = document.createElement("canvas");
const outlines = document.createElement("canvas");
const cells = document.createElement("canvas");
cells.getContext("2d", { willReadFrequently: true });

/** Oldest first. @type {(Shot & { picture: ImageBitmap | null })[]} */
let shots = [];
/** The newest shot in `sharp`. */
let sharpId = 0;
/** The mean colour of each of its cells, once that has been asked for. @type {Uint8ClampedArray | undefined} */
let sharpCells;
/** What is on `outlines`. @type {{ story: Story, source: string } | undefined} */
let outlined;

export const shotIds = () => shots.map((shot) => shot.id);

/** @param {Shot[]} sent */
export async function receiveShots(sent) {
  const had = shots;
  const decoded = sent.map(
    async (shot) => had.find(({ id }) => id === shot.id) ?? { ...shot, picture: await decode(shot) },
  );
  shots = (await Promise.all(decoded)).sort((a, b) => a.id - b.id);
  for (const shot of had) if (!shots.includes(shot)) shot.picture?.close();
}

/** @param {Shot} shot */
async function decode({ jpeg }) {
  const bytes = Uint8Array.from(atob(jpeg ?? ""), (letter) => letter.charCodeAt(0));
  return createImageBitmap(new Blob([bytes], { type: "image/jpeg" })).catch(() => null);
}

/** @param {Story} story */
export function drawCamera(story) {
  const { pen, width, height } = blank(canvas);
  const { width_px, height_px } = story.camera.intrinsics;
  const newest = shots.findLast(({ picture }) => picture);
  if (!newest || !canvas.width || !canvas.height || Math.max(width_px, height_px) > LARGEST_PX) {
    Object.assign(pen, { fillStyle: colour("quiet"), textAlign: "center" });
    pen.fillText("No picture yet", width / 2, height / 2);
    return;
  }
  const [left, top, scale] = framing(story, width, height);
  pen.setTransform(new DOMMatrix().scale(devicePixelRatio).translate(left, top).scale(scale));

  updateSharp(width_px, height_px);
  pen.drawImage(sharp, 0, 0);
  const small = shots.find(({ region }) => region.shrink > 1);
  const whole = shots.find(({ region }) => isWhole(region));
  if (small?.picture && small.id > (whole?.id ?? 0)) {
    const over = sheetFor(pen, changes);
    over.drawImage(changedCells(small.picture, small.region), 0, 0, width_px, height_px);
    over.globalCompositeOperation = "source-in";
    over.drawImage(small.picture, ...box(small.region));
    layOver(pen, changes);
  }
  if (!overlay.checked) return;
  const source = [newest.table_angle_rad.toFixed(3), pen.getTransform(), canvas.width, canvas.height].join();
  if (outlined?.story !== story || outlined.source !== source) {
    drawBlocks(sheetFor(pen, outlines), story, newest.table_angle_rad, scale);
    outlined = { story, source };
  }
  layOver(pen, outlines);
}

/**
 * Where the picture's corner goes on the canvas, and its scale.
 * @param {Story} story
 * @param {number} width
 * @param {number} height
 * @returns {[number, number, number]}
 */
function framing({ camera, blocks }, width, height) {
  const { width_px, height_px } = camera.intrinsics;
  const { project } = throughCamera(camera, 0);
  const topM = Math.max(0, ...blocks.map(({ pose }) => pose.translation[2]));
  const [foot, head] = [project([0, 0, 0]), project([0, 0, topM])];
  const wholeScale = Math.min(width / width_px, height / height_px);
  const closeScale = Math.min(width / CLOSE_UP_SHAPE, height) / (CLOSE_UP_TOWERS * Math.abs(foot[1] - head[1]));
  const scale = closeUp.checked && Number.isFinite(closeScale) ? Math.max(wholeScale, closeScale) : wholeScale;
  /** @type {(room: number, whole: number, middle: number) => number} */
  const start = (room, whole, middle) => {
    const spare = room - scale * whole;
    return spare >= 0 ? spare / 2 : clamp(room / 2 - scale * middle, spare, 0);
  };
  return [start(width, width_px, (foot[0] + head[0]) / 2), start(height, height_px, (foot[1] + head[1]) / 2), scale];
}

/** @type {(region: Region) => [number, number, number, number]} */
const box = ({ x_px, y_px, width_px, height_px }) => [x_px, y_px, width_px, height_px];

/** @param {Region} region */
const isWhole = (region) => region.shrink === 1 && region.width_px === sharp.width && region.height_px === sharp.height;

/**
 * @param {number} width
 * @param {number} height
 */
function updateSharp(width, height) {
  const wentBack = !shots.some(({ id, region }) => region.shrink === 1 && id >= sharpId);
  if (wentBack || sharp.width !== width || sharp.height !== height) {
    Object.assign(sharp, { width, height });
    [sharpId, sharpCells] = [0, undefined];
  }
  for (const { id, region, picture } of shots) {
    if (id <= sharpId || region.shrink > 1 || !picture) continue;
    penOf(sharp).drawImage(picture, ...box(region));
    [sharpId, sharpCells] = [id, undefined];
  }
}

/**
 * A small picture that is opaque in and around each cell in which `picture` differs from the sharp one.
 * @param {ImageBitmap} picture
 * @param {Region} region
 */
function changedCells(picture, region) {
  const [width, height] = [Math.ceil(sharp.width / CELL_PX), Math.ceil(sharp.height / CELL_PX)];
  Object.assign(cells, { width, height });
  const pen = penOf(cells);
  pen.imageSmoothingQuality = "high";
  pen.scale(width / sharp.width, height / sharp.height);
  if (!sharpCells) {
    pen.drawImage(sharp, 0, 0);
    sharpCells = pen.getImageData(0, 0, width, height).data;
  }
  pen.drawImage(picture, ...box(region));
  const after = pen.getImageData(0, 0, width, height).data;
  pen.resetTransform();
  pen.clearRect(0, 0, width, height);
  for (let cell = 0; cell < width * height; cell++) {
    let change = 0;
    for (let at = 4 * cell; at < 4 * cell + 4; at++) change += Math.abs((after[at] ?? 0) - (sharpCells[at] ?? 0));
    if (change > CHANGED_LEVELS) pen.fillRect((cell % width) - 1, Math.floor(cell / width) - 1, 3, 3);
  }
  return cells;
}

/**
 * Clears a sheet, and returns a pen that draws on it as `pen` does on the picture.
 * @param {CanvasRenderingContext2D} pen
 * @param {HTMLCanvasElement} sheet
 */
function sheetFor(pen, sheet) {
  const over = penOf(Object.assign(sheet, { width: canvas.width, height: canvas.height }));
  over.setTransform(pen.getTransform());
  return over;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {HTMLCanvasElement} sheet
 */
function layOver(pen, sheet) {
  pen.save();
  pen.resetTransform();
  pen.drawImage(sheet, 0, 0);
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Story} story
 * @param {number} tableAngleRad
 * @param {number} scale
 */
function drawBlocks(pen, story, tableAngleRad, scale) {
  const target = story.decided_now ? story.decision?.attempt?.take : undefined;
  pen.lineJoin = "round";
  for (const { block, path } of faces(story.blocks, story.size, throughCamera(story.camera, tableAngleRad))) {
    // Each face rubs out the edges behind it.
    Object.assign(pen, { globalCompositeOperation: "destination-out", fillStyle: "black" });
    pen.fill(path);
    const isTarget = sameSlot(block.slot, target);
    pen.globalCompositeOperation = "source-over";
    pen.fillStyle = css(tint(looseness(story, block.slot)), 1, isTarget ? 0.6 : 0.2);
    pen.fill(path);
    Object.assign(pen, { strokeStyle: isTarget ? "white" : "#0b4f9ecc", lineWidth: (isTarget ? 2.5 : 0.8) / scale });
    pen.stroke(path);
  }
}
