//! Finds which springs touch, by primal-dual Newton steps.
//!
//! Each spring has a squeeze and a gap, of which one must vanish. A step treats the spring as two-sided,
//! with a stiffness set by their ratio. Stopping each spring short of zero by itself, instead of shortening
//! the whole step, lets all layers settle at once.
//!
//! Every block's rise and tilt is a plane over one origin, so an overlap has the same stiffness for both its blocks.

use std::array::from_fn;

use nalgebra::{Isometry2, Vector2, Vector3};
use tower::Tower;

use super::banded::{self, Cell, Column, Row, cell_minus, cell_plus, minus, plus};
use super::stack::{KEYS_PER_LAYER, Overlap};
use super::{SINK_PER_BLOCK_M, Stack};
use crate::Block;

/// An open spring keeps this share of its stiffness, so that every step has one solution.
const OPEN_STIFFNESS: f64 = 1e-9;
/// A block with nothing under it must still have a solution: far below.
const ADRIFT: Cell = [[1e-15, 0.0, 0.0, 0.0], [0.0, 1e-15, 0.0, 0.0], [0.0, 0.0, 1e-15, 0.0]];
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
pub struct WarmStart {
    springs: Vec<Springs>,
}

impl WarmStart {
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
    pub fn solve(&self, blocks: &[Block], warm_start: &mut WarmStart) -> Option<Loads> {
        assert_eq!(blocks.len(), self.slots.len(), "one block for each slot");
        warm_start.springs.resize(self.under.len() * KEYS_PER_LAYER, Springs::default());
        let unit_n = Block::nominal(self.size).weight_n();
        let centres: Vec<_> = self.poses.iter().map(|pose| pose.translation.vector - self.origin.coords).collect();
        let weight = |(block, at): (&Block, &Vector2<f64>)| {
            [1.0, at.x, at.y, 0.0].map(|lever| -lever * block.weight_n() / unit_n)
        };
        let weights: Vec<_> = blocks.iter().zip(&centres).map(weight).collect();
        let swells = self.swells(blocks);
        let mut linear = vec![Linear::default(); self.overlaps.len()];
        let mut squeezes = vec![[0.0; 4]; self.overlaps.len()];
        let mut rows = vec![Row::default(); blocks.len()];
        for step in 1..=MOST_STEPS {
            for (overlap, linear) in self.overlaps.iter().zip(&mut linear) {
                *linear = warm_start.springs[overlap.key].linear();
            }
            self.assemble(&mut rows, &weights, &swells, &linear);
            banded::solve(&mut rows);
            let kept = if step <= BOLD_STEPS { KEPT } else { KEPT.sqrt() };
            let mut settled = true;
            for (at, overlap) in self.overlaps.iter().enumerate() {
                let apart = minus(rows[overlap.upper].value, overlap.lower.map_or([0.0; 4], |lower| rows[lower].value));
                let distance = minus(overlap.levers.heights(apart), swells[at]);
                let Linear { stiffness, preload } = linear[at];
                squeezes[at] = from_fn(|corner| preload[corner] - stiffness[corner] * distance[corner]);
                let gap = from_fn(|corner| distance[corner] + squeezes[at][corner]);
                let errors = warm_start.springs[overlap.key].follow(squeezes[at], gap, kept);
                settled &= errors.iter().fold(true, |settled, &error| settled & (error < SLACK));
            }
            if settled {
                let lie = |(at, row): (usize, &Row)| {
                    let slope = Vector2::new(row.value[1], row.value[2]);
                    let own = self.poses[at].rotation.inverse_transform_vector(&slope);
                    Vector3::new(row.value[0] + slope.dot(&centres[at]), own.x, own.y) * SINK_PER_BLOCK_M
                };
                let lie: Vec<_> = rows.iter().enumerate().map(lie).collect();
                let stands = lie.iter().all(|lie| lie.yz().norm() < FALLEN_TILT_RAD && lie.x > -self.size.length_m);
                if stands {
                    return Some(self.loads(squeezes, unit_n, lie, step));
                }
                break;
            }
        }
        *warm_start = WarmStart::default();
        None
    }

    /// How far each pair of faces would overlap at each corner if no block rose or tilted.
    fn swells(&self, blocks: &[Block]) -> Vec<[f64; 4]> {
        let shape = |(block, pose): (&Block, &Isometry2<f64>)| {
            let (along, across) = (block.taper_along_m / self.size.length_m, block.taper_across_m / self.size.width_m);
            let slope = pose.rotation * Vector2::new(along, across);
            let extra_m = block.size.thickness_m - self.size.thickness_m;
            let at_origin_m = extra_m + slope.dot(&(self.origin.coords - pose.translation.vector));
            [at_origin_m, slope.x, slope.y, 0.0].map(|whole| whole / (2.0 * SINK_PER_BLOCK_M))
        };
        let halves: Vec<_> = blocks.iter().zip(&self.poses).map(shape).collect();
        let swell = |overlap: &Overlap| {
            let Overlap { upper, lower, levers, bends, .. } = overlap;
            let flat = levers.heights(plus(halves[*upper], lower.map_or([0.0; 4], |lower| halves[lower])));
            let bows_m = [blocks[*upper].bows_m[0], lower.map_or(0.0, |lower| blocks[lower].bows_m[1])];
            from_fn(|at| flat[at] + (bows_m[1] * bends[1][at] - bows_m[0] * bends[0][at]) / SINK_PER_BLOCK_M)
        };
        self.overlaps.iter().map(swell).collect()
    }

    fn assemble(&self, rows: &mut [Row], weights: &[Column], swells: &[[f64; 4]], linear: &[Linear]) {
        for (row, &weight) in rows.iter_mut().zip(weights) {
            (row.left, row.diagonal, row.value) = (Default::default(), ADRIFT, weight);
        }
        for ((overlap, swell), &Linear { stiffness, preload }) in self.overlaps.iter().zip(swells).zip(linear) {
            let stiffness = from_fn(|corner| stiffness[corner] + OPEN_STIFFNESS);
            let push = overlap.levers.sum(from_fn(|corner| preload[corner] + stiffness[corner] * swell[corner]));
            let cell = overlap.levers.moments(stiffness);
            let row = &mut rows[overlap.upper];
            (row.diagonal, row.value) = (cell_plus(&row.diagonal, &cell), plus(row.value, push));
            if let Some(below) = overlap.lower {
                row.left[overlap.upper - below - 1] = cell_minus(&Cell::default(), &cell);
                row.width = row.width.max(overlap.upper - below);
                let row = &mut rows[below];
                (row.diagonal, row.value) = (cell_plus(&row.diagonal, &cell), minus(row.value, push));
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
    pub fn settle(upright: &Tower, blocks: &[Block], warm_start: &mut WarmStart) -> Option<(Tower, Self, Loads)> {
        let stack = Self::new(upright);
        let lean_m = stack.lean_m(&stack.solve(blocks, warm_start)?);
        let mut tower = upright.clone();
        for block in &mut tower.blocks {
            block.pose.translation.vector += lean_m.get(block.slot.layer)?.push(0.0);
        }
        let stack = Self::new(&tower);
        let loads = stack.solve(blocks, warm_start)?;
        Some((tower, stack, loads))
    }
}
