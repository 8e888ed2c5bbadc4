//! What a set of blocks may be like, before any has been felt.
//!
//! The figures are fitted to the two real sets that were measured for svetliy95/JengaRobot. How uneven the set on the
//! table is, and how hard its blocks are to push, is then learned in play.

use physics::Block;
use rand::Rng;
use rand_distr::StandardNormal;
use tower::BlockSize;

/// The spread of thickness in the even set and in the rough one, as shares of the thickness. Others are taken to lie between.
const THICKNESS_SD_SHARES: [f64; 2] = [0.0027, 0.0117];
/// Thickness alone explains three quarters of the 188 layers, and calipers most of the rest, so taper is at most this share of it.
const MOST_TAPER_SHARE: f64 = 0.3;
/// Flat blocks would have the centre loose in 47% of layers, and real ones do in 54%, so their faces may be this hollow.
const MOST_HOLLOW_SHARE: f64 = 0.3;
/// The sets' blocks weigh 13 and 19 g. This is the spread of their logarithms.
const HEFT_SD: f64 = 0.19;
/// Within each, 7% and 16%.
const MASS_SD: f64 = 0.11;
/// An assumption.
const FRICTION_SD: f64 = 0.06;

#[derive(Clone, Copy, Debug)]
pub(super) struct Unevenness {
    pub thickness_sd_m: f64,
    taper_share: f64,
    hollow_share: f64,
}

impl Unevenness {
    pub fn draw(size: BlockSize, random: &mut impl Rng) -> Self {
        let share = random.random_range(THICKNESS_SD_SHARES[0]..THICKNESS_SD_SHARES[1]);
        let [taper_share, hollow_share] =
            [MOST_TAPER_SHARE, MOST_HOLLOW_SHARE].map(|most| random.random_range(0.0..most));
        Self { thickness_sd_m: share * size.thickness_m, taper_share, hollow_share }
    }

    /// The same set, with the spread of thickness that another has.
    pub fn as_rough_as(self, other: Self) -> Self {
        Self { thickness_sd_m: other.thickness_sd_m, ..self }
    }

    /// Of nominal size, mass and friction on average.
    pub fn draw_block(&self, size: BlockSize, random: &mut impl Rng) -> Block {
        let (nominal, taper_sd_m) = (Block::nominal(size), self.taper_share * self.thickness_sd_m);
        let hollow_m = self.hollow_share * self.thickness_sd_m;
        let mut normal = |sd: f64| sd * random.sample::<f64, _>(StandardNormal);
        Block {
            size: BlockSize { thickness_m: size.thickness_m + normal(self.thickness_sd_m), ..size },
            taper_along_m: normal(taper_sd_m),
            taper_across_m: normal(taper_sd_m * size.width_m / size.length_m),
            bows_m: [-1.0, 1.0].map(|outward| outward * hollow_m + normal(hollow_m / 2.0)),
            mass_kg: nominal.mass_kg * normal(MASS_SD).exp(),
            friction: nominal.friction * normal(FRICTION_SD).exp(),
            ..nominal
        }
    }
}

/// How much heavier than nominal a set is.
pub(super) fn draw_heft(random: &mut impl Rng) -> f64 {
    (HEFT_SD * random.sample::<f64, _>(StandardNormal)).exp()
}
