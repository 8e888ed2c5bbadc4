//! How far one block has slid along x, from the look of one upright face: its grain and its two edges.
//!
//! Only changes of brightness along the face are compared, as shares, so shadows and level seams count for little.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use nalgebra::{Point3, Vector3};
use tower::Cuboid;

use crate::plane::{Plane, Screens, Window};

/// As shares of half the thickness, clear of the seams above and below.
const ROWS: [f64; 8] = [-0.7, -0.5, -0.3, -0.1, 0.1, 0.3, 0.5, 0.7];
/// The face is read this far past its edges, to hold their inner slopes.
const OVERHANG_PX: f64 = 1.5;
const FEWEST_COLUMNS: usize = 12;
const MOST_COLUMNS: usize = 400;
/// Other blocks are shrunk by this before they are taken to hide a face, since they lie flush with it.
const GRAZE_M: f64 = 0.0015;
/// Added to brightness, since noise does not vanish in the dark.
const DARK_LEVEL: f32 = 40.0;
/// Steeper slopes count no more than this, or an outline would outvote the grain when its background changes.
const STEEP: f32 = 0.04;
/// A face that correlates this well with the reference in its old place is not sought elsewhere.
const UNMOVED: f32 = 0.9;
/// A new place must correlate this well, and beat the old one by this much.
const LEAST_CORRELATION: f32 = 0.45;
const LEAD: f32 = 0.1;
/// The same for a face that slides into or out of the tower, on which the light changes far more.
const LEAST_END_ON: f32 = 0.7;
const STEP_M: f64 = 0.0006;

type Column = [f32; ROWS.len()];

pub struct Face {
    /// The middles of its two upright edges, and the way from there to their tops.
    ends: [Point3<f64>; 2],
    up: Vector3<f64>,
    least_correlation: f32,
    /// The reference's slopes, where it showed the face.
    look: Vec<Option<Column>>,
}

impl Face {
    /// The face that slides within its own plane, or if too little of that shows, the one that faces along x.
    pub fn of(picture: &Plane, window: &Window, block: &Cuboid, others: &[Cuboid], arm: &[Cuboid]) -> Option<Self> {
        let (half, eye) = (block.half_extents_m, block.pose.inverse_transform_point(&window.eye()));
        let along_x = usize::from((block.pose * Vector3::x()).x.abs() < 0.7);
        let screens = [Screens::new(window, others, -GRAZE_M), Screens::new(window, arm, 0.0)];
        [1 - along_x, along_x].into_iter().find_map(|normal| {
            let middle = block.pose * Point3::from(Vector3::ith(normal, half[normal].copysign(eye[normal])));
            let reach = block.pose * Vector3::ith(1 - normal, half[1 - normal]);
            let half_px = window.project_step(&middle, &reach)?.1.norm();
            let reach = reach * (1.0 + OVERHANG_PX / half_px);
            let columns = ((2.0 * (half_px + OVERHANG_PX)) as usize).min(MOST_COLUMNS);
            let up = block.pose * Vector3::z() * half.z;
            let least_correlation = if normal == along_x { LEAST_END_ON } else { LEAST_CORRELATION };
            let mut face =
                Self { ends: [middle - reach, middle + reach], up, least_correlation, look: vec![None; columns] };
            let shows = |column: usize| {
                let points = face.column_ends(column, 0.0);
                !points.iter().any(|point| screens.iter().any(|screens| screens.hide(point)))
            };
            let slopes = face.slopes(picture, window, 0.0)?.into_iter().enumerate();
            face.look = slopes.map(|(column, slopes)| slopes.filter(|_| shows(column))).collect();
            (face.look.iter().flatten().count() >= FEWEST_COLUMNS.max(columns / 3)).then_some(face)
        })
    }

    /// Its travel, if it can be found within `range_m`. `arm` is taken to hide what it would at `expected_m`.
    pub fn travel_m(
        &self,
        picture: &Plane,
        window: &Window,
        arm: &Screens,
        expected_m: f64,
        range_m: RangeInclusive<f64>,
    ) -> Option<f64> {
        let shows = |column| !self.column_ends(column, expected_m).iter().any(|point| arm.hide(point));
        let look: Vec<_> = self.look.iter().enumerate().map(|(column, look)| look.filter(|_| shows(column))).collect();
        let least_columns = FEWEST_COLUMNS.max(self.look.iter().flatten().count() / 2);
        if look.iter().flatten().count() < least_columns {
            return None;
        }
        let mut known = BTreeMap::new();
        let mut likeness = |step: i32| {
            *known.entry(step).or_insert_with(|| {
                let slopes = self.slopes(picture, window, f64::from(step) * STEP_M).unwrap_or_default();
                correlation(&look, &slopes, least_columns)
            })
        };
        let unmoved = likeness(0);
        let [first, last] = [range_m.start(), range_m.end()].map(|end_m| (end_m / STEP_M).round() as i32);
        let steps = if unmoved > UNMOVED { -1..=1 } else { first..=last };
        let (mut best, mut most) = steps.map(|step| (step, likeness(step))).max_by(|a, b| a.1.total_cmp(&b.1))?;
        if best.abs() > 1 && most < unmoved + LEAD {
            (best, most) = (0, unmoved);
        }
        let (before, after) = (likeness(best - 1), likeness(best + 1));
        let between = (0.5 * (after - before) / (2.0 * most - before - after).max(1e-3)).clamp(-0.5, 0.5);
        (most > self.least_correlation).then(|| (f64::from(best) + f64::from(between)) * STEP_M)
    }

    fn column_ends(&self, column: usize, travel_m: f64) -> [Point3<f64>; 2] {
        let middle = self.ends[0].lerp(&self.ends[1], (column as f64 + 0.5) / self.look.len() as f64);
        [ROWS[0], -ROWS[0]].map(|row| middle + self.up * row + Vector3::x() * travel_m)
    }

    /// For each column that is in the picture.
    fn slopes(&self, picture: &Plane, window: &Window, travel_m: f64) -> Option<Vec<Option<Column>>> {
        let ends = self.ends.map(|end| end + Vector3::x() * travel_m);
        let (from, to) = (window.project_step(&ends[0], &self.up)?, window.project_step(&ends[1], &self.up)?);
        let nearer = window.scale_at(&ends[0]) / window.scale_at(&ends[1]);
        let brightness = |border: usize| {
            let share = border as f64 / self.look.len() as f64 * nearer;
            let share = share / (share + 1.0 - share / nearer);
            let (middle, up) = (from.0.lerp(&to.0, share), from.1.lerp(&to.1, share));
            let mut column = Column::default();
            for (value, row) in column.iter_mut().zip(ROWS) {
                *value = picture.at(middle + up * row)? + DARK_LEVEL;
            }
            Some(column)
        };
        let borders: Vec<_> = (0..=self.look.len()).map(brightness).collect();
        let slopes = borders.windows(2).map(|pair| {
            let (left, right) = (pair[0]?, pair[1]?);
            Some(std::array::from_fn(|row| {
                let slope = 2.0 * (right[row] - left[row]) / (right[row] + left[row]);
                slope / (STEEP * STEEP + slope * slope).sqrt()
            }))
        });
        Some(slopes.collect())
    }
}

/// Zero where the two share too few columns.
fn correlation(one: &[Option<Column>], other: &[Option<Column>], least_columns: usize) -> f32 {
    let (mut columns, mut shared, mut energies) = (0, 0.0, [1e-6_f32; 2]);
    for (one, other) in one.iter().zip(other).filter_map(|(one, other)| one.zip(*other)) {
        columns += 1;
        for (one, other) in one.into_iter().zip(other) {
            shared += one * other;
            energies = [energies[0] + one * one, energies[1] + other * other];
        }
    }
    if columns < least_columns { 0.0 } else { shared / (energies[0] * energies[1]).sqrt() }
}
