//! How far to go along one of Newton's steps. Every force is the slope of a convex energy, which has one least value.

use super::friction::PRESLIDING_M;
use super::math::Vector;

#[derive(Clone, Default)]
pub struct LineSearch {
    /// Of all that is quadratic, at the start.
    slope: f64,
    curvature: f64,
    /// Each stiffness, gap and change of gap.
    stops: Vec<[f64; 3]>,
    /// Each limit of friction, creep and change of creep.
    rubs: Vec<(f64, Vector, Vector)>,
}

impl LineSearch {
    /// The search ends at a slope of this share of the first.
    const FLAT_SHARE: f64 = 0.01;
    const MOST_TRIES: usize = 40;

    pub fn clear(&mut self) {
        (self.slope, self.curvature) = (0.0, 0.0);
        self.stops.clear();
        self.rubs.clear();
    }

    pub fn add_quadratic(&mut self, slope: f64, curvature: f64) {
        self.slope += slope;
        self.curvature += curvature;
    }

    #[inline]
    pub fn add_stop(&mut self, stiffness: f64, gap: f64, change: f64) {
        match (gap < 0.0, gap + change < 0.0) {
            (true, true) => self.add_quadratic(stiffness * gap * change, stiffness * change * change),
            (false, false) => {}
            _ => self.stops.push([stiffness, gap, change]),
        }
    }

    #[inline]
    pub fn add_friction(&mut self, limit_n: f64, creep: Vector, change: Vector) {
        let energy = limit_n * PRESLIDING_M;
        if creep.norm_squared() <= 1.0 && (creep + change).norm_squared() <= 1.0 {
            self.add_quadratic(energy * creep.dot(&change), energy * change.norm_squared());
        } else {
            self.rubs.push((energy, creep, change));
        }
    }

    /// The share of the step at which the energy is least.
    pub fn best_share(&self) -> f64 {
        let flat = Self::FLAT_SHARE * self.at(0.0).0.abs();
        let (mut low, mut high, mut share) = (0.0, 1.0, 1.0);
        for _ in 0..Self::MOST_TRIES {
            let (slope, curvature) = self.at(share);
            if slope.abs() <= flat || (slope < 0.0 && share == 1.0) {
                break;
            }
            *if slope < 0.0 { &mut low } else { &mut high } = share;
            let next = share - slope / curvature;
            share = if next > low && next < high { next } else { f64::midpoint(low, high) };
        }
        share
    }

    fn at(&self, share: f64) -> (f64, f64) {
        let (mut slope, mut curvature) = (self.slope + share * self.curvature, self.curvature);
        for &[stiffness, gap, change] in self.stops.iter().filter(|[_, gap, change]| gap + share * change < 0.0) {
            slope += stiffness * (gap + share * change) * change;
            curvature += stiffness * change * change;
        }
        for (energy, creep, change) in &self.rubs {
            let creep = creep + change * share;
            let scale = creep.norm_squared().max(1.0).sqrt().recip();
            let along = creep.dot(change) * scale;
            slope += energy * along;
            curvature += energy * scale * (change.norm_squared() - if scale < 1.0 { along * along } else { 0.0 });
        }
        (slope, curvature)
    }
}
