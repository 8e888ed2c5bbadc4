//! Surface colours, as reflectances in red, green and blue.

use rand::Rng;

use super::mesh::{Facet, Vec3};

const NOISE_SIDE: usize = 64;
const INK: f32 = 0.045;
/// The brand burnt into a block's long sides.
const BRAND: [&[u8; BRAND_COLUMNS]; 7] = [
    b"#####..###..#...#.#####.####.",
    b"..#...#...#.#...#.#.....#...#",
    b"..#...#...#.#...#.#.....#...#",
    b"..#...#...#.#.#.#.####..####.",
    b"..#...#...#.#.#.#.#.....#.#..",
    b"..#...#...#.##.##.#.....#..#.",
    b"..#....###..#...#.#####.#...#",
];
const BRAND_COLUMNS: usize = 29;

/// Smooth noise between -1 and 1, with features one unit across.
pub struct Noise(Box<[[f32; NOISE_SIDE]; NOISE_SIDE]>);

impl Noise {
    pub fn new(rng: &mut impl Rng) -> Self {
        Self(Box::new(std::array::from_fn(|_| std::array::from_fn(|_| rng.random_range(-1.0..1.0)))))
    }

    #[inline]
    fn at(&self, x: f32, y: f32) -> f32 {
        bilinear(x, y, |column, row| self.0[row as usize % NOISE_SIDE][column as usize % NOISE_SIDE])
    }
}

#[inline]
fn bilinear(x: f32, y: f32, value: impl Fn(i32, i32) -> f32) -> f32 {
    let ((column, s), (row, t)) = (split(x), split(y));
    let along = |row| value(column, row) * (1.0 - s) + value(column + 1, row) * s;
    along(row) * (1.0 - t) + along(row + 1) * t
}

/// The whole number below and the rest, without `floor`, which is a call on older processors.
#[inline]
fn split(x: f32) -> (i32, f32) {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let rounded = (x - 0.5) + ROUNDER;
    ((rounded.to_bits() as i32).wrapping_sub(ROUNDER.to_bits() as i32), x - (rounded - ROUNDER))
}

/// A piece of a tree whose trunk ran about along x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wood {
    pub colour: Vec3,
    /// Where the trunk's centre passes x = 0, and its slopes, in y and z.
    pub pith_m: [f32; 2],
    pub slant: [f32; 2],
    pub rings_per_m: f32,
    /// How much darker late wood is.
    pub ring_depth: f32,
    /// Scales the colour of end grain.
    pub end_shade: f32,
    /// The size of a dot of the brand; negative where it is upside down.
    pub brand_dot_m: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Paint {
    Wood(Wood),
    /// Varies by the share `depth`, with so many spots a metre along the facet's axes, which begin at `start_m`.
    Mottled {
        colour: Vec3,
        depth: f32,
        spots_per_m: [f32; 2],
        start_m: [f32; 2],
    },
    /// Sharp blotches, as of print on a box.
    Printed {
        colours: [Vec3; 2],
        spots_per_m: [f32; 2],
    },
}

impl Paint {
    pub fn mottled(colour: Vec3, depth: f32, spots_per_m: [f32; 2]) -> Self {
        Self::Mottled { colour, depth, spots_per_m, start_m: [0.0; 2] }
    }

    /// The colour at `point_m` of the solid, which is `place_m` along the facet's axes, for a pixel `pixel_m` wide.
    #[inline]
    pub fn at(&self, facet: &Facet, point_m: &Vec3, place_m: [f32; 2], pixel_m: f32, noise: &Noise) -> Vec3 {
        match self {
            _ if facet.ink => Vec3::repeat(INK),
            Self::Wood(wood) => wood.at(facet, point_m, pixel_m, noise),
            Self::Mottled { colour, depth, spots_per_m, start_m } => {
                let [x, y] = [0, 1].map(|axis| (start_m[axis] + place_m[axis]) * spots_per_m[axis]);
                colour * (1.0 + depth * resolved(pixel_m, spots_per_m[0].max(spots_per_m[1]) / 2.0) * noise.at(x, y))
            }
            Self::Printed { colours, spots_per_m } => {
                let blotch = noise.at(place_m[0] * spots_per_m[0] + 99.0 * colours[0].x, place_m[1] * spots_per_m[1]);
                colours[0].lerp(&colours[1], (blotch * 6.0 - 1.0).clamp(0.0, 1.0))
            }
        }
    }
}

/// The share of a pattern's contrast that is left once pixels have averaged it.
#[inline]
fn resolved(pixel_m: f32, waves_per_m: f32) -> f32 {
    (1.0 - 1.6 * (pixel_m * waves_per_m).powi(2)).max(0.0)
}

impl Wood {
    #[inline]
    fn at(&self, facet: &Facet, point: &Vec3, pixel_m: f32, noise: &Noise) -> Vec3 {
        const FIBRES_PER_M: f32 = 1000.0;
        let y = point.y - self.pith_m[0] - self.slant[0] * point.x;
        let z = point.z - self.pith_m[1] - self.slant[1] * point.x;
        let rings = (y * y + z * z).sqrt() * self.rings_per_m;
        let drift = noise.at(point.x * 22.0 + self.rings_per_m, rings * 0.45);
        let (_, season) = split(rings + 0.6 * drift);
        let late = 9.5 * season.powi(3) * (1.0 - season) - 0.47;
        let (spots, depth, shade) = if facet.normal.x.abs() > 0.9 {
            (noise.at(y * FIBRES_PER_M, z * FIBRES_PER_M), 1.6 * self.ring_depth, self.end_shade)
        } else {
            (noise.at(point.x * 110.0, (y + z) * FIBRES_PER_M), self.ring_depth, 1.0)
        };
        let dark = depth * (late * resolved(pixel_m, self.rings_per_m) + 0.4 * drift)
            + 0.07 * spots * resolved(pixel_m, FIBRES_PER_M / 2.0);
        let mut colour = self.colour.component_mul(&Vec3::new(1.0 - 0.8 * dark, 1.0 - dark, 1.0 - 1.2 * dark)) * shade;
        if let Some(dot_m) = self.brand_dot_m.filter(|_| facet.normal.y.abs() > 0.9) {
            let column = -point.x * facet.normal.y / dot_m + (BRAND_COLUMNS / 2) as f32;
            let burnt = bilinear(column, 3.0 - point.z / dot_m, |column, row| {
                f32::from(BRAND.get(row as usize).and_then(|dots| dots.get(column as usize)) == Some(&b'#'))
            });
            let sharpness = 1.0 + 2.0 * resolved(pixel_m, 0.5 / dot_m);
            colour *= 1.0 - 0.85 * (0.5 + (burnt - 0.5) * sharpness).clamp(0.0, 1.0);
        }
        colour
    }
}
