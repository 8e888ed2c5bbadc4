// Blocks as faces to paint, and their colours.

/** @import { Block, Point, Size, Slot, Story, Vector } from "./types.js" */
/** @import { Viewpoint } from "./geometry.js" */
import { axesOf, clamp, dot, plus } from "./geometry.js";

/**
 * @template B
 * @typedef {{ block: B, normal: Vector, path: Path2D, end: { centre: Point, heightPx: number } | undefined }} Face
 */

/** From stuck to loose. It grows lighter all the way, so it reads without seeing colour. @type {Vector[]} */
export const SCALE = [
  [58, 96, 158],
  [140, 120, 134],
  [218, 160, 98],
  [244, 198, 96],
  [255, 236, 130],
];
/** For a block that may not be taken, or that the robot has yet to judge. @type {Vector} */
const PLAIN = [164, 170, 178];

/** @type {(a: Slot, b: Slot | undefined) => boolean} */
export const sameSlot = (a, b) => a.layer === b?.layer && a.slot === b.slot;

/**
 * The chance that the robot gives a block of being loose.
 * @param {Story} story
 * @param {Slot} slot
 */
export const looseness = (story, slot) => story.decision?.candidates.find((it) => sameSlot(it.slot, slot))?.p_loose;

/**
 * @param {number | undefined} loose
 * @returns {Vector}
 */
export function tint(loose) {
  if (loose === undefined) return PLAIN;
  const along = clamp(loose, 0, 0.999) * (SCALE.length - 1);
  const [from = PLAIN, to = PLAIN] = SCALE.slice(Math.floor(along));
  return plus(from, plus(to, from, -1), along % 1);
}

/** @type {(rgb: Vector, light?: number, opacity?: number) => string} */
export const css = (rgb, light = 1, opacity = 1) =>
  `rgb(${rgb.map((value) => Math.round(value * light)).join(" ")} / ${opacity})`;

/**
 * The faces that point at the eye, in an order in which each may be painted over those before it.
 * @template {Block} B
 * @param {B[]} blocks
 * @param {Size} size
 * @param {Viewpoint} viewpoint
 */
export function faces(blocks, size, { eye, project }) {
  const [length, width, thickness] = [size.length_m / 2, size.width_m / 2, size.thickness_m / 2];
  const placed = blocks.map((block) => {
    const [axes, toEye] = [axesOf(block.pose), plus(eye, block.pose.translation, -1)];
    return { block, axes, toEye, layer: 0 };
  });
  // A layer can hide only those farther from the eye's height, and a block only its neighbours farther aside.
  placed.sort((a, b) => a.toEye[2] - b.toEye[2]);
  let layer = Number.NEGATIVE_INFINITY;
  for (const one of placed) {
    if (one.toEye[2] > layer + thickness) layer = one.toEye[2];
    one.layer = Math.abs(layer);
  }
  placed.sort((a, b) => b.layer - a.layer || Math.abs(dot(b.toEye, b.axes[1])) - Math.abs(dot(a.toEye, a.axes[1])));

  return placed.flatMap(({ block, axes: [x, y, z], toEye }) => {
    /** @type {(out: Vector, outM: number, u: Vector, uM: number, v: Vector, vM: number) => Face<B>[]} */
    const nearer = (out, outM, u, uM, v, vM) => {
      const side = Math.sign(dot(toEye, out));
      if (Math.abs(dot(toEye, out)) <= outM) return [];
      const [middle, path] = [plus(block.pose.translation, out, side * outM), new Path2D()];
      for (const corner of [0, 1, 2, 3]) {
        path.lineTo(...project(plus(plus(middle, u, corner % 3 ? uM : -uM), v, corner < 2 ? vM : -vM)));
      }
      path.closePath();
      const [centre, top] = [project(middle), project(plus(middle, v, vM))];
      const end = out === x ? { centre, heightPx: 2 * Math.hypot(top[0] - centre[0], top[1] - centre[1]) } : undefined;
      return [{ block, normal: plus([0, 0, 0], out, side), path, end }];
    };
    return [
      ...nearer(x, length, y, width, z, thickness),
      ...nearer(y, width, z, thickness, x, length),
      ...nearer(z, thickness, x, length, y, width),
    ];
  });
}
