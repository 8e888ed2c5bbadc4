/** @import { Camera, Point, Pose, Vector } from "./types.js" */

/** @type {(a: Vector, b: Vector, times?: number) => Vector} */
export const plus = (a, b, times = 1) => [a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]];

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(vector: Vector, angleRad: number) => Vector} */
export const turnedAboutZ = ([x, y, z], angleRad) => {
  const [sin, cos] = [Math.sin(angleRad), Math.cos(angleRad)];
  return [cos * x - sin * y, sin * x + cos * y, z];
};

/**
 * A pose's own x, y and z axes.
 * @param {Pose} pose
 * @returns {[Vector, Vector, Vector]}
 */
export function axesOf({ rotation: [x, y, z, w] }) {
  return [
    [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
    [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
    [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
  ];
}

/**
 * Where one looks from, and where a point then appears. Both take the platter frame.
 * @typedef {{ eye: Vector, project: (point: Vector) => Point }} Viewpoint
 */

/**
 * The real camera with its lens, in its own pixels.
 * @param {Camera} camera
 * @param {number} tableAngleRad
 * @returns {Viewpoint}
 */
export function throughCamera({ table_from_camera: pose, intrinsics }, tableAngleRad) {
  const [right, down, forward] = axesOf(pose);
  const { focal_px, centre_px, distortion } = intrinsics;
  const [k1, k2, p1, p2, k3] = distortion;
  return {
    eye: turnedAboutZ(pose.translation, -tableAngleRad),
    project(point) {
      const ray = plus(turnedAboutZ(point, tableAngleRad), pose.translation, -1);
      const [x, y] = [dot(ray, right) / dot(ray, forward), dot(ray, down) / dot(ray, forward)];
      const r2 = x * x + y * y;
      const radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3));
      const seenX = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x);
      const seenY = y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y;
      // The camera's pixel centres lie on whole numbers, and a canvas's on halves.
      return [seenX * focal_px[0] + centre_px[0] + 0.5, seenY * focal_px[1] + centre_px[1] + 0.5];
    },
  };
}

/**
 * Looks at a point on the tower's axis, which appears at `centre`.
 * @param {{ yawRad: number, pitchRad: number, heightM: number, distanceM: number }} orbit
 * @param {Point} centre
 * @param {number} pixelsPerMetre
 * @returns {Viewpoint}
 */
export function fromOrbit({ yawRad, pitchRad, heightM, distanceM }, centre, pixelsPerMetre) {
  const back = turnedAboutZ([Math.cos(pitchRad), 0, Math.sin(pitchRad)], yawRad);
  const right = turnedAboutZ([0, 1, 0], yawRad);
  const up = cross(back, right);
  const eye = plus([0, 0, heightM], back, distanceM);
  return {
    eye,
    project(point) {
      const ray = plus(point, eye, -1);
      const scale = (pixelsPerMetre * distanceM) / Math.max(-dot(ray, back), distanceM / 10);
      return [centre[0] + scale * dot(ray, right), centre[1] - scale * dot(ray, up)];
    },
  };
}
