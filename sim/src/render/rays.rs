//! A square tile of the picture: its rays, and the samples in each of its pixels.

use super::lanes::Lanes;
use super::mesh::Vec3;
use super::outline::Outline;

pub const TILE: usize = 16;
pub const PIXELS: usize = TILE * TILE;
pub const SAMPLES: usize = 16;
/// A lattice centred on the pixel with one sample in each row and column, so that edges fall within 1/32 pixel.
const SAMPLE_X: [f32; SAMPLES] = lattice(1, 0);
const SAMPLE_Y: [f32; SAMPLES] = lattice(5, 2);
pub const MIDDLE: f32 = (TILE - 1) as f32 / 2.0;

const fn lattice(step: usize, start: usize) -> [f32; SAMPLES] {
    let mut places = [0.0; SAMPLES];
    let mut sample = 0;
    while sample < SAMPLES {
        places[sample] = (((start + sample * step) % SAMPLES) as f32 + 0.5) / SAMPLES as f32 - 0.5;
        sample += 1;
    }
    places
}

/// The rays of a tile's pixels. Over so few the lens is linear to a hundredth of a pixel.
#[derive(Clone, Copy)]
pub struct Rays {
    first: Vec3,
    pub right: Vec3,
    down: Vec3,
    pub outline: Outline,
}

impl Rays {
    /// `ray` takes a place in pixels from the centre of the tile's first.
    pub fn new(ray: impl Fn(f32, f32) -> Vec3) -> Self {
        let reach = TILE as f32 / 3.0;
        let [left, right] = [-reach, reach].map(|step| ray(MIDDLE + step, MIDDLE));
        let [top, bottom] = [-reach, reach].map(|step| ray(MIDDLE, MIDDLE + step));
        let middle = (left + right + top + bottom) / 4.0;
        let (right, down) = ((right - left) / (2.0 * reach), (bottom - top) / (2.0 * reach));
        let corners = [right + down, right - down, down - right, -right - down];
        let outline = Outline::around(corners.map(|way| (middle + way * (TILE as f32 / 2.0)).xy().into()));
        Self { first: middle - (right + down) * MIDDLE, right, down, outline }
    }

    #[inline(always)]
    pub fn ramp(&self, of_ray: &Vec3) -> Ramp {
        let (right, down) = (of_ray.dot(&self.right), of_ray.dot(&self.down));
        Ramp { first: of_ray.dot(&self.first), right, down, slack: (right.abs() + down.abs()) / 2.0 }
    }
}

/// A value that changes evenly over the tile, and by at most `slack` from a pixel's centre to its corner.
#[derive(Clone, Copy)]
pub struct Ramp {
    first: f32,
    pub right: f32,
    pub down: f32,
    pub slack: f32,
}

impl Ramp {
    #[inline(always)]
    pub fn lanes(&self, x: Lanes, y: Lanes) -> Lanes {
        self.first + y * self.down + x * self.right
    }

    #[inline(always)]
    pub fn at(&self, x: f32, y: f32) -> f32 {
        self.first + self.down * y + self.right * x
    }

    #[inline(always)]
    pub fn range(&self) -> (f32, f32) {
        let (middle, reach) = (self.at(MIDDLE, MIDDLE), self.slack * TILE as f32);
        (middle - reach, middle + reach)
    }

    #[inline(always)]
    pub fn samples(&self, x: f32, y: f32) -> [f32; SAMPLES] {
        let centre = self.at(x, y);
        let mut values = [0.0; SAMPLES];
        for sample in 0..SAMPLES {
            values[sample] = centre + self.right * SAMPLE_X[sample] + self.down * SAMPLE_Y[sample];
        }
        values
    }
}
