//! A small square of a reference picture that can be found again, to a fraction of a pixel, under other light.

use nalgebra::Vector2;

use crate::plane::Plane;

pub const SIDE: usize = 12;
const PIXELS: usize = SIDE * SIDE;
type Pixels = [f32; PIXELS];

/// Steps of the search, which ends early once a step is smaller than `SETTLED_PX`.
const STEPS: usize = 5;
const SETTLED_PX: f32 = 0.02;
/// Keeps a patch with only a straight edge from sliding along it, in grey levels squared.
const DAMPING: f32 = 40.0;
/// A patch with less of its contrast left is blank, or shows something else.
const LEAST_GAIN: f32 = 0.3;

pub struct Patch {
    /// Its top left pixel.
    pub corner: [usize; 2],
    /// With the mean and the slopes taken out, as an even change of light would alter them.
    look: Pixels,
    energy: f32,
    /// How the look changes per pixel of motion to the right and down, apart from a change of contrast.
    slopes: [Pixels; 2],
    /// Their products: right with right, right with down, and down with down.
    products: [f32; 3],
}

#[derive(Clone, Copy)]
pub struct Found {
    pub shift_px: Vector2<f32>,
    /// The sd of the shift to the right, judged by how well the pictures agree.
    pub sigma_px: f32,
    pub correlation: f32,
    /// Its contrast as a share of the reference's.
    pub gain: f32,
}

fn dot(a: &Pixels, b: &Pixels) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.chunks_exact(8).zip(b.chunks_exact(8)) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum()
}

fn without(values: &mut Pixels, part: &Pixels) {
    let share = dot(values, part) / dot(part, part).max(1e-6);
    values.iter_mut().zip(part).for_each(|(value, part)| *value -= share * part);
}

fn levelled(mut values: Pixels) -> Pixels {
    const fn ramp(step: usize) -> Pixels {
        let mut ramp = [0.0; PIXELS];
        let mut at = 0;
        while at < PIXELS {
            ramp[at] = (at / step % SIDE) as f32 - (SIDE - 1) as f32 / 2.0;
            at += 1;
        }
        ramp
    }
    const LIGHTS: [Pixels; 3] = [[1.0; PIXELS], ramp(1), ramp(SIDE)];
    LIGHTS.iter().for_each(|light| without(&mut values, light));
    values
}

fn cut(picture: &Plane, corner: [usize; 2], shift_px: Vector2<f32>) -> Option<Pixels> {
    let (x, y) = (corner[0] as f32 + shift_px.x, corner[1] as f32 + shift_px.y);
    let inside = |at: f32, size: usize| at >= 0.0 && at + (SIDE as f32) < size as f32;
    (inside(x, picture.width) && inside(y, picture.height)).then(|| {
        let (left, top, s, t) = (x as usize, y as usize, x.fract(), y.fract());
        let mut values = [0.0; PIXELS];
        for (row, values) in values.chunks_exact_mut(SIDE).enumerate() {
            let [above, below] = [0, 1].map(|step| &picture.row(top + row + step)[left..][..=SIDE]);
            for (at, value) in values.iter_mut().enumerate() {
                let along = |line: &[f32]| line[at] * (1.0 - s) + line[at + 1] * s;
                *value = along(above) * (1.0 - t) + along(below) * t;
            }
        }
        levelled(values)
    })
}

impl Patch {
    /// `None` too near the picture's border.
    pub fn new(picture: &Plane, corner: [usize; 2]) -> Option<Self> {
        let look = cut(picture, corner, Vector2::zeros())?;
        let slope = |way: Vector2<f32>| {
            let (before, after) = (cut(picture, corner, -way)?, cut(picture, corner, way)?);
            let mut slope = std::array::from_fn(|at| (before[at] - after[at]) / 2.0);
            without(&mut slope, &look);
            Some(slope)
        };
        let slopes = [slope(Vector2::x())?, slope(Vector2::y())?];
        let products = [(0, 0), (0, 1), (1, 1)].map(|(a, b)| dot(&slopes[a], &slopes[b]));
        Some(Self { corner, energy: dot(&look, &look), look, slopes, products })
    }

    pub fn centre(&self) -> nalgebra::Point2<f64> {
        self.corner.map(|at| at as f64 + (SIDE - 1) as f64 / 2.0).into()
    }

    /// How plainly it shows motion to the right, whatever it does downward.
    pub fn sideways_detail(&self) -> f32 {
        let [right, mixed, down] = self.products;
        right - mixed * mixed / (down + DAMPING)
    }

    /// How plainly it shows motion in the direction that it shows least.
    pub fn least_detail(&self) -> f32 {
        let [right, mixed, down] = self.products;
        (right + down) / 2.0 - mixed.hypot((right - down) / 2.0)
    }

    /// The correlation with the picture at a shift, and the picture's contrast there as a share of the patch's.
    pub fn likeness(&self, picture: &Plane, shift_px: Vector2<f32>) -> Option<(f32, f32)> {
        let seen = cut(picture, self.corner, shift_px)?;
        let energy = dot(&seen, &seen).max(1e-6);
        Some((dot(&seen, &self.look) / (energy * self.energy).sqrt(), (energy / self.energy).sqrt()))
    }

    /// Follows the patch for a pixel or two from `start_px`.
    pub fn find(&self, picture: &Plane, start_px: Vector2<f32>) -> Option<Found> {
        let [right, mixed, down] = self.products;
        let (right, down) = (right + DAMPING, down + DAMPING);
        let mut found = Found { shift_px: start_px, sigma_px: 0.0, correlation: 0.0, gain: 1.0 };
        for _ in 0..STEPS {
            let seen = cut(picture, self.corner, found.shift_px)?;
            let gain = Some(dot(&seen, &self.look) / self.energy).filter(|&gain| gain > LEAST_GAIN)?;
            let [x, y] = self.slopes.each_ref().map(|slope| dot(&seen, slope) / gain);
            let step = Vector2::new(down * x - mixed * y, right * y - mixed * x) / (right * down - mixed * mixed);
            let energy = dot(&seen, &seen) / (gain * gain);
            found.shift_px += step.cap_magnitude(1.0);
            found.gain = gain;
            found.correlation = (self.energy / energy).sqrt();
            found.sigma_px = ((energy - self.energy).max(0.0) / PIXELS as f32 / self.sideways_detail().max(1.0)).sqrt();
            if step.norm() < SETTLED_PX {
                break;
            }
        }
        Some(found)
    }
}
