//! Short words for random draws.

use nalgebra::Vector3;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// A direction, a place in metres, or linear red, green and blue.
pub type Vec3 = Vector3<f32>;

pub struct Dice(SmallRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.random::<f32>()
    }

    /// Even in the logarithm.
    pub fn scale(&mut self, low: f32, high: f32) -> f32 {
        self.between(low.ln(), high.ln()).exp()
    }

    pub fn within(&mut self, reach: f32) -> f32 {
        self.between(-reach, reach)
    }

    /// Nearly normal, and never beyond three deviations.
    pub fn normal(&mut self, sd: f32) -> f32 {
        self.within(sd) + self.within(sd) + self.within(sd)
    }

    pub fn chance(&mut self, share: f32) -> bool {
        self.between(0.0, 1.0) < share
    }

    /// From `low` to `high` in a share of the draws, and otherwise zero.
    pub fn sometimes(&mut self, share: f32, low: f32, high: f32) -> f32 {
        if self.chance(share) { self.between(low, high) } else { 0.0 }
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    pub fn vector(&mut self, reach: f32) -> Vec3 {
        Vec3::from_fn(|_, _| self.within(reach))
    }

    /// Any paint or cloth: mostly dull, sometimes strong.
    pub fn colour(&mut self) -> Vec3 {
        let (brightness, strength) = (self.between(0.12, 0.95).powi(2), self.between(0.0, 1.4));
        Vec3::from_fn(|_, _| brightness * (1.0 - strength * self.between(0.0, 1.0)).max(0.03))
    }

    /// A strong colour, or white.
    pub fn paint(&mut self) -> Vec3 {
        let hue = if self.chance(0.15) { self.tint(0.05) } else { Vec3::from_fn(|_, _| self.scale(0.03, 1.0)) };
        hue * self.between(0.12, 0.9) / hue.max()
    }

    /// White, made warmer or colder by up to this much.
    pub fn tint(&mut self, reach: f32) -> Vec3 {
        let warmth = self.within(reach);
        Vec3::new(1.0 + warmth, 1.0 + self.within(reach / 4.0), 1.0 - warmth)
    }
}

/// From -1 to 1, and the same for the same place.
pub fn hash(x: i32, y: i32) -> f32 {
    let mixed = (x as u32).wrapping_mul(0x9E37_79B1) ^ (y as u32).wrapping_mul(0x85EB_CA6B);
    ((mixed ^ mixed >> 15).wrapping_mul(0xC2B2_AE35) >> 8) as f32 / (1 << 23) as f32 - 1.0
}

/// Smooth noise from -1 to 1, with features one unit across.
pub fn noise(x: f32, y: f32) -> f32 {
    let (column, row, right, up) = (x.floor() as i32, y.floor() as i32, x - x.floor(), y - y.floor());
    let along = |row| hash(column, row) * (1.0 - right) + hash(column.wrapping_add(1), row) * right;
    along(row) * (1.0 - up) + along(row.wrapping_add(1)) * up
}
