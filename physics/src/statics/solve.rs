//! Finds which springs touch, by primal-dual Newton steps.
//!
//! Each spring has a squeeze and a gap, of which one must vanish. A step treats the spring as two-sided,
//! with a stiffness set by their ratio. Stopping each spring short of zero by itself, instead of shortening
//! the whole step, lets all layers settle at once.

use std::array::from_fn;

use nalgebra::{Matrix3, Point2, Vector2, Vector3};
use tower::Tower;

use super::banded::{self, Row};
use super::stack::{KEYS_PER_LAYER, Overlap};
use super::{SINK_PER_BLOCK_M, Stack};
use crate::Block;

/// An open spring keeps this share of its stiffness, so that every step has one solution.
const OPEN_STIFFNESS: f64 = 1e-9;
/// A spring that is wrong by this share of a block's weight is left as it is.
const SLACK: f64 = 0.03;
/// Thicknesses differ by hundreds of sinks, so a gap need not be as exact as a squeeze.
const GAP_ERROR_WEIGHT: f64 = 0.1;
/// A squeeze or a gap keeps at least this share of itself in one step. Tuned for the fewest steps, as is the next.
const KEPT: f64 = 0.2;
/// The least product of squeeze and gap, which keeps a spring able to change its mind.
const LEAST_PRODUCT: f64 = 0.02;
/// Steps after this many are more timid, which ends the rare cycle.
const BOLD_STEPS: usize = 30;
const MOST_STEPS: usize = 100;
/// Uneven blocks tilt by a tenth of this; only open springs hold one that tilts more.
const FALLEN_TILT_RAD: f64 = 0.2;

/// The four springs of an overlap, in units of the sink under one block.
#[derive(Clone, Copy, Debug)]
struct Springs {
    squeeze: [f64; 4],
    gap: [f64; 4],
}

impl Default for Springs {
    fn default() -> Self {
        Self { squeeze: [1.0; 4], gap: [150.0; 4] }
    }
}

impl Springs {
    #[inline(always)]
    fn linear(&self) -> Linear {
        let stiffness = from_fn(|at| self.squeeze[at] / (self.squeeze[at] + self.gap[at]));
        Linear { stiffness, preload: from_fn(|at| stiffness[at] * self.gap[at]) }
    }

    /// Goes toward what a step found, and says how far that is from a true one-sided spring.
    #[inline(always)]
    fn follow(&mut self, squeeze: [f64; 4], gap: [f64; 4], kept: f64) -> [f64; 4] {
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let new_squeeze: [f64; 4] = from_fn(|at| larger(squeeze[at], self.squeeze[at] * kept));
        let new_gap: [f64; 4] = from_fn(|at| larger(gap[at], self.gap[at] * kept));
        let least: [f64; 4] =
            from_fn(|at| LEAST_PRODUCT / larger(larger(new_squeeze[at], new_gap[at]), LEAST_PRODUCT.sqrt()));
        self.squeeze = from_fn(|at| larger(new_squeeze[at], least[at]));
        self.gap = from_fn(|at| larger(new_gap[at], least[at]));
        from_fn(|at| larger(-squeeze[at], -gap[at] * GAP_ERROR_WEIGHT).abs())
    }
}

/// The springs of the last solve, from which the next one starts. The default is a cold start.
#[derive(Clone, Debug, Default)]
pub struct Footing {
    springs: Vec<Springs>,
}

impl Footing {
    /// Starts afresh above and below a layer whose blocks have changed.
    pub fn forget(&mut self, layer: usize) {
        let around = self.springs.iter_mut().skip(layer * KEYS_PER_LAYER).take(2 * KEYS_PER_LAYER);
        around.for_each(|springs| *springs = Springs::default());
    }
}

/// Four springs as one step sees them: each pushes with `preload - stiffness * distance`.
#[derive(Clone, Copy, Default)]
struct Linear {
    stiffness: [f64; 4],
    preload: [f64; 4],
}

/// The forces in a standing tower. Blocks are named by their place in the [`Stack`].
#[derive(Clone, Debug)]
pub struct Loads {
    /// At each corner of each overlap.
    pub(super) corners_n: Vec<[f64; 4]>,
    borne_n: Vec<f64>,
    /// Each block's rise, and its slopes along its own x and y.
    lie: Vec<Vector3<f64>>,
    pub steps: usize,
}

impl Loads {
    /// What presses on a block from above.
    pub fn borne_n(&self, block: usize) -> f64 {
        self.borne_n[block]
    }
}

impl Stack {
    /// The loads among these blocks, or none if they fall.
    ///
    /// # Panics
    /// Unless there is one block for each slot.
    pub fn solve(&self, blocks: &[Block], footing: &mut Footing) -> Option<Loads> {
        assert_eq!(blocks.len(), self.slots.len(), "one block for each slot");
        footing.springs.resize(self.under.len() * KEYS_PER_LAYER, Springs::default());
        let unit_n = Block::nominal(self.size).weight_n();
        let weights: Vec<_> = blocks.iter().map(|block| block.weight_n() / unit_n).collect();
        let swells = self.swells(blocks);
        let mut linear = vec![Linear::default(); self.overlaps.len()];
        let mut squeezes = vec![[0.0; 4]; self.overlaps.len()];
        let mut rows = vec![Row::default(); blocks.len()];
        for step in 1..=MOST_STEPS {
            for (overlap, linear) in self.overlaps.iter().zip(&mut linear) {
                *linear = footing.springs[overlap.key].linear();
            }
            self.assemble(&mut rows, &weights, &swells, &linear);
            banded::solve(&mut rows);
            let kept = if step <= BOLD_STEPS { KEPT } else { KEPT.sqrt() };
            let mut settled = true;
            for (at, overlap) in self.overlaps.iter().enumerate() {
                let above = Levers::new(&overlap.in_upper).heights(&rows[overlap.upper].value);
                let below =
                    overlap.lower.map_or([0.0; 4], |lower| Levers::new(&overlap.in_lower).heights(&rows[lower].value));
                let distance: [f64; 4] = from_fn(|corner| above[corner] - below[corner] - swells[at][corner]);
                let Linear { stiffness, preload } = linear[at];
                squeezes[at] = from_fn(|corner| preload[corner] - stiffness[corner] * distance[corner]);
                let gap = from_fn(|corner| distance[corner] + squeezes[at][corner]);
                let errors = footing.springs[overlap.key].follow(squeezes[at], gap, kept);
                settled &= errors.iter().fold(true, |settled, &error| settled & (error < SLACK));
            }
            if settled {
                let lie: Vec<_> = rows.iter().map(|row| row.value * SINK_PER_BLOCK_M).collect();
                let stands = lie.iter().all(|lie| lie.yz().norm() < FALLEN_TILT_RAD && lie.x > -self.size.length_m);
                if stands {
                    return Some(self.loads(squeezes, unit_n, lie, step));
                }
                break;
            }
        }
        *footing = Footing::default();
        None
    }

    /// How far each pair of faces would overlap at each corner if no block rose or tilted.
    fn swells(&self, blocks: &[Block]) -> Vec<[f64; 4]> {
        let shape = |block: &Block| {
            let (along, across) = (block.taper_along_m / self.size.length_m, block.taper_across_m / self.size.width_m);
            Vector3::new(block.size.thickness_m - self.size.thickness_m, along, across) / (2.0 * SINK_PER_BLOCK_M)
        };
        let halves: Vec<_> = blocks.iter().map(shape).collect();
        let swell = |overlap: &Overlap| {
            let below = overlap.lower.map_or(Vector3::zeros(), |lower| halves[lower]);
            let (above, below) = (
                Levers::new(&overlap.in_upper).heights(&halves[overlap.upper]),
                Levers::new(&overlap.in_lower).heights(&below),
            );
            from_fn(|corner| above[corner] + below[corner])
        };
        self.overlaps.iter().map(swell).collect()
    }

    fn assemble(&self, rows: &mut [Row], weights: &[f64], swells: &[[f64; 4]], linear: &[Linear]) {
        for (row, weight) in rows.iter_mut().zip(weights) {
            row.left[..row.width].fill(Matrix3::zeros());
            // A block with nothing under it must still have a solution: far below.
            row.diagonal = Matrix3::identity() * 1e-15;
            row.value = Vector3::new(-weight, 0.0, 0.0);
        }
        for ((overlap, swell), &Linear { stiffness, preload }) in self.overlaps.iter().zip(swells).zip(linear) {
            let stiffness = from_fn(|corner| stiffness[corner] + OPEN_STIFFNESS);
            let push = from_fn(|corner| preload[corner] + stiffness[corner] * swell[corner]);
            let upper = Levers::new(&overlap.in_upper);
            let weighted = upper.times(stiffness);
            let row = &mut rows[overlap.upper];
            row.diagonal += weighted.outer(&upper);
            row.value += upper.dot(push);
            if let Some(below) = overlap.lower {
                let lower = Levers::new(&overlap.in_lower);
                row.left[overlap.upper - below - 1] = -weighted.outer(&lower);
                row.width = row.width.max(overlap.upper - below);
                let weighted = lower.times(stiffness);
                rows[below].diagonal += weighted.outer(&lower);
                rows[below].value -= lower.dot(push);
            }
        }
    }

    fn loads(&self, mut corners_n: Vec<[f64; 4]>, unit_n: f64, lie: Vec<Vector3<f64>>, steps: usize) -> Loads {
        for force in corners_n.as_flattened_mut() {
            *force = if *force < SLACK / 3.0 { 0.0 } else { *force * unit_n };
        }
        let mut borne_n = vec![0.0; lie.len()];
        for (overlap, forces_n) in self.overlaps.iter().zip(&corners_n) {
            if let Some(lower) = overlap.lower {
                borne_n[lower] += forces_n.iter().sum::<f64>();
            }
        }
        Loads { corners_n, borne_n, lie, steps }
    }

    /// What one block presses on another under it.
    pub fn pressing_n(&self, loads: &Loads, upper: usize, lower: usize) -> f64 {
        let is_pair = |&at: &usize| (self.overlaps[at].upper, self.overlaps[at].lower) == (upper, Some(lower));
        self.under[self.slots[upper].layer].clone().find(is_pair).map_or(0.0, |at| loads.corners_n[at].iter().sum())
    }

    /// How far the tilts of the layers below carry each layer sideways. The solver leaves this out,
    /// since poses that were measured hold it already.
    pub fn lean_m(&self, loads: &Loads) -> Vec<Vector2<f64>> {
        let mut lean_m = Vector2::zeros();
        let of_layer = |layer| {
            let here_m = lean_m;
            if let Some(bearer) = self.layer(layer).max_by(|&a, &b| loads.borne_n[a].total_cmp(&loads.borne_n[b])) {
                lean_m -= self.poses[bearer].rotation * loads.lie[bearer].yz() * self.size.thickness_m;
            }
            here_m
        };
        (0..self.under.len()).map(of_layer).collect()
    }

    /// Lets a tower that was drawn upright lean as its blocks make it, and solves it so. None if it falls.
    pub fn settle(upright: &Tower, blocks: &[Block], footing: &mut Footing) -> Option<(Tower, Self, Loads)> {
        let stack = Self::new(upright);
        let lean_m = stack.lean_m(&stack.solve(blocks, footing)?);
        let mut tower = upright.clone();
        for block in &mut tower.blocks {
            block.pose.translation.vector += lean_m.get(block.slot.layer)?.push(0.0);
        }
        let stack = Self::new(&tower);
        let loads = stack.solve(blocks, footing)?;
        Some((tower, stack, loads))
    }
}

/// The levers of four corners, laid out so that the compiler works on all four at once.
struct Levers([[f64; 4]; 3]);

impl Levers {
    #[inline(always)]
    fn new(corners: &[Point2<f64>; 4]) -> Self {
        Self([[1.0; 4], from_fn(|at| corners[at].x), from_fn(|at| corners[at].y)])
    }

    /// Of a plane, given by its height and slopes, at each corner.
    #[inline(always)]
    fn heights(&self, plane: &Vector3<f64>) -> [f64; 4] {
        from_fn(|at| plane.x + plane.y * self.0[1][at] + plane.z * self.0[2][at])
    }

    #[inline(always)]
    fn times(&self, by: [f64; 4]) -> Self {
        let scaled = |row: [f64; 4]| [row[0] * by[0], row[1] * by[1], row[2] * by[2], row[3] * by[3]];
        Self([scaled(self.0[0]), scaled(self.0[1]), scaled(self.0[2])])
    }

    #[inline(always)]
    fn dot(&self, with: [f64; 4]) -> Vector3<f64> {
        let sum = |row: [f64; 4]| (row[0] * with[0] + row[2] * with[2]) + (row[1] * with[1] + row[3] * with[3]);
        Vector3::new(sum(self.0[0]), sum(self.0[1]), sum(self.0[2]))
    }

    #[inline(always)]
    fn outer(&self, other: &Self) -> Matrix3<f64> {
        Matrix3::from([self.dot(other.0[0]).into(), self.dot(other.0[1]).into(), self.dot(other.0[2]).into()])
    }
}
