//! The grain on a block's end, which tells it from every other. It looks the same from any side and from one
//! look to the next, while a gap shows other walls from each side, however like an end they are in colour.

use nalgebra::{Point2, Point3, Vector3};
use tower::Slot;

use super::model::bit;
use super::scene::Scene;
use crate::raster::Sum;

const COLUMNS: usize = 30;
const ROWS: usize = 16;
/// The part of the end that is read, as shares of its half width and half thickness.
const READ: [f64; 2] = [0.88, 0.76];
/// Two ends are compared this many samples out of step, across and up: about 2 mm and 0.7 mm.
const SLIP: [usize; 2] = [3, 1];
const INNER_COLUMNS: usize = COLUMNS - 2 * SLIP[0];
/// What hides an end is worked out for cells of this many columns and rows.
const CELL: [usize; 2] = [5, 4];
const LEAST_SHOWN: f32 = 0.35;
/// An end seen at a smaller sine than this is too narrow to read.
const GLANCING: f64 = 0.35;
/// Shading is what varies more slowly than over this many samples to each side.
const SHADING_REACH: usize = 3;
/// Added to the sum of the channels, since noise does not vanish in the dark.
const DARK_LEVEL: f32 = 60.0;
/// Stronger contrast counts no more than this, or one shadow's edge would outvote the grain.
const STRONG: f32 = 0.05;
/// The share taken from each neighbour in a row, since rings finer than the pixels look different from each side.
const SOFTENING: f32 = 0.2;
/// The share of level stripes that is taken out: the walls of a gap have them too.
const STRIPES: f32 = 0.6;
/// A line of sight is free for this far, so that flush neighbours hide nothing.
const FLUSH_M: f64 = 0.002;

/// The share of real ends that match nothing, through a shadow or a poor pose, and of other things that match by chance.
const SPOILT: f64 = 0.04;
const LUCKY: f64 = 0.01;
/// The spread of a real end's match around what its contrast promises, after Fisher's transform: as a share, and at most.
const MATCH_SD: (f64, f64) = (0.3, 0.25);
/// A match is measured from only if it is this many times what chance gives.
const CLEAR_MATCH: f64 = 3.5;

type Grid = [[f32; COLUMNS]; ROWS];

#[derive(Clone, Debug)]
pub(crate) struct Grain {
    /// Contrast with the shading, and zero where the end is hidden.
    values: Box<Grid>,
    shown: f32,
    /// The mean square of the values that show.
    pub energy: f32,
    /// The correlation of neighbouring samples, across and up.
    smoothness: [f32; 2],
}

/// How alike two ends look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub correlation: f32,
    /// The spread of the correlation between unrelated ends of this kind. Plain stripes match easily.
    chance: f32,
    /// Of the end that was sought.
    pub energy: f32,
}

impl Grain {
    /// The end of a slot's block that faces the camera, 0 for -x and 1 for +x, and its grain if enough of it shows.
    pub fn read(scene: &Scene, slot: Slot) -> Option<(usize, Self)> {
        let (half_m, block_from_platter) = (scene.model.size.half_extents_m(), scene.block_from_platter(slot));
        let eye_m = block_from_platter * scene.eye_m;
        if eye_m.x.abs() - half_m.x < GLANCING * eye_m.coords.norm() {
            return None;
        }
        let outward = eye_m.x.signum();
        let point = |column: f64, row: f64| -> Point3<f64> {
            let [across, up] = [column / (COLUMNS - 1) as f64, row / (ROWS - 1) as f64].map(|share| 2.0 * share - 1.0);
            let at = Vector3::new(outward, outward * across * READ[0], up * READ[1]);
            block_from_platter.inverse_transform_point(&at.component_mul(&half_m).into())
        };
        let side = |column: usize| -> Option<[Point2<f64>; 2]> {
            let [low, high] = [0, ROWS - 1].map(|row| scene.clear_pixel(&point(column as f64, row as f64)));
            Some([low?, high?])
        };
        // Perspective is followed from cell to cell.
        let sides = (0..=COLUMNS).step_by(CELL[0]).map(side).collect::<Option<Vec<_>>>()?;
        let others = scene.model.filled() & !bit(slot);
        let cells: [[bool; COLUMNS / CELL[0]]; ROWS / CELL[1]] = std::array::from_fn(|row| {
            std::array::from_fn(|column| {
                let middle = |cell: usize, axis: usize| (cell as f64 + 0.5) * CELL[axis] as f64 - 0.5;
                let point_m = point(middle(column, 0), middle(row, 1));
                let sight = (scene.eye_m - point_m).normalize();
                scene.hits(point_m + sight * FLUSH_M, sight, others).next().is_none()
            })
        });
        let shows: Grid = grid(|row, column| f32::from(cells[row / CELL[1]][column / CELL[0]]));
        let shown = shows.as_flattened().iter().sum::<f32>() / (COLUMNS * ROWS) as f32;
        if shown < LEAST_SHOWN {
            return None;
        }
        let brightness: Grid = std::array::from_fn(|row| {
            let mut sums = [Sum::default(); COLUMNS];
            for (sums, sides) in sums.chunks_exact_mut(CELL[0]).zip(sides.windows(2)) {
                let [from, to] =
                    [0, 1].map(|side| sides[side][0].lerp(&sides[side][1], row as f64 / (ROWS - 1) as f64));
                scene.shot.raster.add_line(from, (to - from) / CELL[0] as f64, sums);
            }
            std::array::from_fn(|column| shows[row][column] * (sums[column].mean(1).sum() + DARK_LEVEL))
        });
        Some((usize::from(outward > 0.0), Self::without_shading(&brightness, &shows, shown)))
    }

    fn without_shading(brightness: &Grid, shows: &Grid, shown: f32) -> Self {
        let (shading, counts) = (summed(brightness), summed(shows));
        let sharp = grid(|row, column| {
            let contrast = brightness[row][column] * counts[row][column] / shading[row][column].max(1.0) - 1.0;
            shows[row][column] * contrast / (1.0 + (contrast / STRONG).powi(2)).sqrt()
        });
        let stripes: [f32; ROWS] =
            std::array::from_fn(|row| sharp[row].iter().sum::<f32>() / shows[row].iter().sum::<f32>().max(1.0));
        let values = grid(|row, column| {
            let beside = sharp[row][column.saturating_sub(1)] + sharp[row][(column + 1).min(COLUMNS - 1)];
            shows[row][column]
                * ((1.0 - 2.0 * SOFTENING) * sharp[row][column] + SOFTENING * beside - STRIPES * stripes[row])
        });
        let flat = values.as_flattened();
        let total = dot(flat, flat).max(1e-9);
        let smoothness = [1, COLUMNS].map(|step| (dot(flat, &flat[step..]) / total).max(0.0));
        Self { energy: total / (shown * flat.len() as f32), values: Box::new(values), shown, smoothness }
    }

    pub fn is_whole(&self) -> bool {
        self.shown > 0.9
    }

    /// The correlation of its middle with the part of another end that begins at this column and row.
    fn correlation(&self, other: &Self, left: usize, low: usize) -> f32 {
        let mut sums = [[0.0; 8]; 3];
        for (own, theirs) in self.values[SLIP[1]..ROWS - SLIP[1]].iter().zip(&other.values[low..]) {
            let [own, theirs] = [&own[SLIP[0]..], &theirs[left..]].map(|row| row[..INNER_COLUMNS].as_chunks::<8>().0);
            for (own, theirs) in own.iter().zip(theirs) {
                for lane in 0..8 {
                    sums[0][lane] += own[lane] * theirs[lane];
                    sums[1][lane] += own[lane] * own[lane];
                    sums[2][lane] += theirs[lane] * theirs[lane];
                }
            }
        }
        let [shared, own, theirs] = sums.map(|lanes| lanes.iter().sum::<f32>());
        shared / (own * other.shown * theirs).max(1e-18).sqrt()
    }

    /// How far to the right its pattern lies in another view of the same end, as a share of the half width, and the sd of that.
    pub fn disparity(&self, other: &Self) -> Option<(f64, f64)> {
        let both_ways = |left: usize| {
            (self.correlation(other, left, SLIP[1]) + other.correlation(self, 2 * SLIP[0] - left, SLIP[1])) / 2.0
        };
        let correlations: Vec<f64> = (0..=2 * SLIP[0]).map(|left| both_ways(left).into()).collect();
        let best = (0..correlations.len()).max_by(|&a, &b| correlations[a].total_cmp(&correlations[b]))?;
        let (before, peak, after) =
            (correlations[best.checked_sub(1)?], correlations[best], *correlations.get(best + 1)?);
        let (bend, chance) = (2.0 * peak - before - after, f64::from(self.chance(other)));
        let column = 2.0 * READ[0] / (COLUMNS - 1) as f64;
        (peak > CLEAR_MATCH * chance && bend > 0.0).then(|| {
            let columns = best as f64 - SLIP[0] as f64 + 0.5 * (after - before) / bend;
            (columns * column, chance * (2.0 * (1.0 - peak).max(0.0) / bend).sqrt() * column)
        })
    }

    /// How well this end is found in another.
    pub fn find_in(&self, other: &Self) -> Match {
        let slips = (0..=2 * SLIP[0]).flat_map(|left| (0..=2 * SLIP[1]).map(move |low| (left, low)));
        let correlation = slips.map(|(left, low)| self.correlation(other, left, low)).fold(0.0, f32::max).min(0.99);
        Match { correlation, chance: self.chance(other), energy: self.energy }
    }

    fn chance(&self, other: &Self) -> f32 {
        // Bartlett's formula: smooth patterns hold fewer independent samples.
        let crowding = [0, 1].map(|axis| {
            let both = self.smoothness[axis] * other.smoothness[axis];
            (1.0 + both) / (1.0 - both).max(0.05)
        });
        let samples = (INNER_COLUMNS * (ROWS - 2 * SLIP[1])) as f32 * other.shown;
        (crowding[0] * crowding[1] / samples).sqrt()
    }
}

impl Match {
    /// The log odds that the two are one end, where `noise` is the energy that two views of an end do not share.
    /// An end with no more contrast than that says nothing either way.
    pub fn evidence(&self, noise: f32) -> f64 {
        const ANY: f64 = 0.5;
        let (found, chance) = (f64::from(self.correlation).atanh(), f64::from(self.chance));
        // The best of the slips is well above zero even by chance.
        let (by_chance, chance_sd) = (1.5 * chance, 0.75 * chance);
        let promised = f64::from(self.energy / (self.energy + noise)).min(0.9).atanh().max(by_chance);
        let density = |off: f64, sd: f64| (-0.5 * (off / sd).powi(2)).exp() / (2.5 * sd);
        let (found, same_sd) =
            (found.max(by_chance), chance_sd + (MATCH_SD.0 * (promised - by_chance)).min(MATCH_SD.1));
        let other = (1.0 - LUCKY) * density(found - by_chance, chance_sd) + LUCKY * ANY;
        let same = density((found - promised).min(0.0), same_sd);
        ((1.0 - SPOILT) * same / other + SPOILT).ln()
    }

    /// What [`Self::evidence`] should take for noise, if these two are one end.
    pub fn noise(&self) -> f32 {
        self.energy * (1.0 / self.correlation.max(0.01) - 1.0)
    }
}

fn grid(value: impl Fn(usize, usize) -> f32) -> Grid {
    std::array::from_fn(|row| std::array::from_fn(|column| value(row, column)))
}

/// Over a square around each sample.
fn summed(values: &Grid) -> Grid {
    // It narrows toward the border, so that an even slope of light leaves nothing behind.
    let around = |at: usize, count: usize| {
        let reach = SHADING_REACH.min(at).min(count - 1 - at);
        at - reach..at + reach + 1
    };
    let upward = grid(|row, column| around(row, ROWS).map(|row| values[row][column]).sum());
    grid(|row, column| upward[row][around(column, COLUMNS)].iter().sum())
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (one, other) in one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0) {
        (0..8).for_each(|lane| sums[lane] += one[lane] * other[lane]);
    }
    sums.iter().sum()
}
