//! True blocks, which differ from each other and from the size on the box.

use nalgebra::{Point3, Vector3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use tower::{BlockSet, BlockSize, GRAVITY_M_S2};

/// One true block: a box whose top and bottom are not quite parallel, and not quite flat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// The thickness is that at the block's centre.
    pub size: BlockSize,
    /// How much thicker the +x end is than the -x end.
    pub taper_along_m: f64,
    /// How much thicker the +y side is than the -y side.
    pub taper_across_m: f64,
    /// How far the middle of the bottom face, and of the top, lies below the line between its ends.
    pub bows_m: [f64; 2],
    /// As in [`BlockSet`].
    pub slant_m: f64,
    pub mass_kg: f64,
    /// Two blocks rub with the mean of their coefficients.
    pub friction: f64,
}

impl Block {
    /// A block of exactly this size, of a typical wood and finish.
    pub fn nominal(size: BlockSize) -> Self {
        let mass_kg = mean(CLASSIC_MASS_KG) * volume_ratio(size);
        let friction = mean(FRICTION);
        Self { size, taper_along_m: 0.0, taper_across_m: 0.0, bows_m: [0.0; 2], slant_m: 0.0, mass_kg, friction }
    }

    /// The thickness at a point of the block's own frame. Each face lies half of it from z = 0.
    pub fn thickness_at_m(&self, x_m: f64, y_m: f64) -> f64 {
        self.size.thickness_m
            + self.taper_along_m * x_m / self.size.length_m
            + self.taper_across_m * y_m / self.size.width_m
    }

    /// The corners in the block's own frame. Bits 0, 1 and 2 of the index choose +x, +y and +z.
    pub fn corners(&self) -> [Point3<f64>; 8] {
        std::array::from_fn(|corner| {
            let half = Vector3::from_fn(|axis, _| if corner >> axis & 1 == 0 { -0.5 } else { 0.5 });
            let (x_m, y_m) = (half.x * self.size.length_m, half.y * self.size.width_m);
            Point3::new(x_m, y_m + half.z * self.slant_m, half.z * self.thickness_at_m(x_m, y_m))
        })
    }

    pub fn weight_n(&self) -> f64 {
        self.mass_kg * GRAVITY_M_S2
    }
}

/// How far a face rises for a unit of bow, at this share of the way from its middle to its end. The mean height stays.
pub(crate) fn bend(along: f64) -> f64 {
    along.clamp(-1.0, 1.0).powi(2) - 1.0 / 3.0
}

/// What the blocks of one box have in common, and how much they differ.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variation {
    /// How much thinner the mean block is than the box says.
    pub undersize_m: f64,
    pub thickness_sd_m: f64,
    /// Of the taper along a block. Its faces slope as much across it, over a shorter way.
    pub taper_sd_m: f64,
    /// How hollow a face is along its length on average, and how much faces differ in that.
    pub hollow_m: f64,
    pub bow_sd_m: f64,
    /// Of length and width.
    pub outline_sd_m: f64,
    pub mass_kg: f64,
    pub friction: f64,
}

// The ranges that measured sets of the classic size span.
const CLASSIC_UNDERSIZE_M: [f64; 2] = [0.1e-3, 0.4e-3];
const CLASSIC_THICKNESS_SD_M: [f64; 2] = [0.04e-3, 0.18e-3];
const CLASSIC_MASS_KG: [f64; 2] = [0.013, 0.019];
const FRICTION: [f64; 2] = [0.21, 0.45];
/// A set with 0.175 mm of spread in thickness had 0.25 mm in width and length.
const OUTLINE_PER_THICKNESS_SD: f64 = 1.45;
/// A roughly sawn set is also a tapered and a bowed one. These are fitted to the real shares of layers that have their
/// centre, both sides or no block loose.
const TAPER_PER_THICKNESS_SD: f64 = 0.1;
const HOLLOW_PER_THICKNESS_SD: f64 = 0.16;
const BOW_PER_THICKNESS_SD: f64 = 0.07;
/// As measured: very thick blocks are commoner than very thin ones.
const THICKNESS_SKEWNESS: f64 = 0.37;
/// Measured sets spread by 7% and 16%.
const MASS_SD_SHARE: f64 = 0.1;
/// An assumption: each block's friction lies evenly within this share of its set's.
const FRICTION_SPREAD_SHARE: f64 = 0.1;
/// A factory throws out blocks that are farther from the mean than this many standard deviations.
const REJECTED_BEYOND_SD: f64 = 3.0;

impl Variation {
    /// The middle of the range of real sets.
    pub fn typical(size: BlockSize) -> Self {
        Self::within_ranges(size, mean)
    }

    /// One box from the range of real sets.
    pub fn draw(size: BlockSize, seed: u64) -> Self {
        let mut random = stream(seed, Stream::Variation);
        Self::within_ranges(size, |[low, high]| random.random_range(low..high))
    }

    /// One block of such a box, whose lid says `size`.
    pub fn draw_block(&self, size: BlockSize, random: &mut impl Rng) -> Block {
        Block {
            size: BlockSize {
                length_m: size.length_m + self.outline_sd_m * bounded_normal(random),
                width_m: size.width_m + self.outline_sd_m * bounded_normal(random),
                thickness_m: size.thickness_m - self.undersize_m + self.thickness_sd_m * skewed(bounded_normal(random)),
            },
            taper_along_m: self.taper_sd_m * bounded_normal(random),
            taper_across_m: self.taper_sd_m * size.width_m / size.length_m * bounded_normal(random),
            bows_m: [-1.0, 1.0].map(|outward| outward * self.hollow_m + self.bow_sd_m * bounded_normal(random)),
            slant_m: 0.0,
            mass_kg: self.mass_kg * (1.0 + MASS_SD_SHARE * bounded_normal(random)),
            friction: self.friction * (1.0 + FRICTION_SPREAD_SHARE * random.random_range(-1.0..1.0)),
        }
    }

    fn within_ranges(size: BlockSize, mut pick: impl FnMut([f64; 2]) -> f64) -> Self {
        // An assumption: a saw's error grows with the cut, but more slowly.
        let tolerance = (size.thickness_m / BlockSize::CLASSIC.thickness_m).sqrt();
        let thickness_sd_m = pick(CLASSIC_THICKNESS_SD_M) * tolerance;
        Self {
            undersize_m: pick(CLASSIC_UNDERSIZE_M) * tolerance,
            thickness_sd_m,
            taper_sd_m: TAPER_PER_THICKNESS_SD * thickness_sd_m,
            hollow_m: HOLLOW_PER_THICKNESS_SD * thickness_sd_m,
            bow_sd_m: BOW_PER_THICKNESS_SD * thickness_sd_m,
            outline_sd_m: OUTLINE_PER_THICKNESS_SD * thickness_sd_m,
            mass_kg: pick(CLASSIC_MASS_KG) * volume_ratio(size),
            friction: pick(FRICTION),
        }
    }
}

/// The true blocks of one box. Slanted ones nest in threes, and each three lie either way round.
pub fn draw_set(set: BlockSet, variation: Variation, seed: u64) -> Vec<Block> {
    let (random, leaning) = (&mut stream(seed, Stream::Blocks), &mut stream(seed, Stream::Leaning));
    let mut blocks: Vec<_> = (0..set.count).map(|_| variation.draw_block(set.size, random)).collect();
    for layer in blocks.chunks_mut(tower::SLOTS_PER_LAYER) {
        let slant_m = if leaning.random() { set.slant_m } else { -set.slant_m };
        layer.iter_mut().for_each(|block| block.slant_m = slant_m);
    }
    blocks
}

/// Separate random numbers for each use of one seed.
pub(crate) enum Stream {
    Variation = 101,
    Blocks,
    Building,
    Leaning,
}

pub(crate) fn stream(seed: u64, stream: Stream) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(stream as u64);
    random
}

pub(crate) fn bounded_normal(random: &mut impl Rng) -> f64 {
    loop {
        let value: f64 = random.sample(StandardNormal);
        if value.abs() <= REJECTED_BEYOND_SD {
            return value;
        }
    }
}

/// Keeps the mean and, nearly, the spread (the Cornish–Fisher expansion).
fn skewed(normal: f64) -> f64 {
    normal + THICKNESS_SKEWNESS / 6.0 * (normal * normal - 1.0)
}

fn mean([low, high]: [f64; 2]) -> f64 {
    (low + high) / 2.0
}

fn volume_ratio(size: BlockSize) -> f64 {
    size.half_extents_m().product() / BlockSize::CLASSIC.half_extents_m().product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drawn_set_has_its_variation() {
        let variation = Variation::draw(BlockSize::CLASSIC, 4);
        let blocks = draw_set(BlockSet { count: 2000, ..BlockSet::CLASSIC }, variation, 4);
        let errors = blocks.iter().map(|block| block.size.thickness_m - (0.015 - variation.undersize_m));
        let sd_m = (errors.map(|error| error * error).sum::<f64>() / 2000.0).sqrt();
        assert!((sd_m / variation.thickness_sd_m - 1.0).abs() < 0.06);
        assert!(blocks.iter().all(|block| (block.friction / variation.friction - 1.0).abs() <= 0.1));
        assert!((0.013..0.019).contains(&variation.mass_kg));
    }

    #[test]
    fn a_giant_block_is_of_the_same_wood() {
        let giant = BlockSize { length_m: 0.45, width_m: 0.15, thickness_m: 0.09 };
        assert!((Block::nominal(giant).mass_kg - 0.016 * 216.0).abs() < 1e-9);
    }
}
