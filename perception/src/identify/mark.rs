//! Reads the number or symbol on a block's end, either way up. `training/train_marks.py` makes the weights.

use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector};
use tower::{Mark, Slot};

use super::face::WIDTH;
use crate::convolution::{Convolution, Features};
use crate::raster::Colour;

/// The numbers, the symbols in their order, and a bare end.
const CLASSES: usize = 105;
const BARE: usize = CLASSES - 1;
const STRIDES: [usize; 5] = [2, 1, 2, 1, 2];
/// Keeps the noise on a plain end from being blown up into strokes.
const LEAST_SPREAD: f32 = 0.03;
/// A mark is taken at this share of the chance of all that the set may have, and this much chance in all.
const SURE_SHARE: f32 = 0.9;
const LEAST_CHANCE: f32 = 0.35;
/// Grain and logos pass for a mark here and there, so a set is bare unless this share of its ends can be read.
const LEAST_MARKED: f32 = 0.3;

static NETWORK: LazyLock<Vec<Convolution>> = LazyLock::new(|| Convolution::all_in(include_bytes!("weights.bin")));

/// A block may have an end from each of several views, and only one of its two ends may be marked.
pub(super) fn read(ends: &[(Slot, Vec<Colour>)], possible: &[Mark]) -> Vec<(Slot, Mark)> {
    let chances: Vec<_> = ends.iter().map(|(slot, end)| (*slot, chances(end))).collect();
    let mut slots: Vec<_> = ends.iter().map(|&(slot, _)| slot).collect();
    slots.sort();
    slots.dedup();
    let mark_of = |&slot: &Slot| {
        let views: Vec<_> =
            chances.iter().filter(|(own, view)| *own == slot && view[BARE] < 0.5).map(|it| &it.1).collect();
        // Views of one end err together, so they count for less than independent ones would.
        let power = (views.len() as f32).sqrt().recip();
        let score = |class: usize| views.iter().map(|view| (view[class] + 1e-4).powf(power)).product::<f32>();
        let scores: Vec<_> = Mark::all().enumerate().filter(|(_, mark)| possible.contains(mark)).collect();
        let &(class, mark) = scores.iter().max_by(|a, b| score(a.0).total_cmp(&score(b.0)))?;
        let is_sure = score(class) > SURE_SHARE * scores.iter().map(|it| score(it.0)).sum::<f32>();
        (is_sure && views.iter().any(|view| view[class] > LEAST_CHANCE)).then_some((slot, mark))
    };
    let mut marks: Vec<_> = slots.iter().filter_map(mark_of).collect();
    // A set that counts past nine has no symbols, and each number once. One that is read twice may have lost a digit.
    if 2 * marks.iter().filter(|(_, mark)| matches!(mark, Mark::Number(10..))).count() > marks.len() {
        let read = marks.clone();
        marks
            .retain(|&(_, mark)| matches!(mark, Mark::Number(_)) && read.iter().filter(|it| it.1 == mark).count() == 1);
    }
    if (marks.len() as f32) < LEAST_MARKED * slots.len() as f32 { Vec::new() } else { marks }
}

fn chances(end: &[Colour]) -> DVector<f32> {
    let mean = end.iter().sum::<Colour>() / end.len() as f32;
    let spread = (end.iter().map(|pixel| (pixel - mean).norm_squared()).sum::<f32>() / (3 * end.len()) as f32).sqrt();
    let level = |channel: usize, pixel: usize| (end[pixel] - mean)[channel] / (spread + 255.0 * LEAST_SPREAD);
    let upright = scores(DMatrix::from_fn(3, end.len(), level));
    let inverted = scores(DMatrix::from_fn(3, end.len(), |channel, pixel| level(channel, end.len() - 1 - pixel)));
    let highest = upright.max().max(inverted.max());
    let odds = upright.zip_map(&inverted, |a, b| (a - highest).exp() + (b - highest).exp());
    &odds / odds.sum()
}

fn scores(values: DMatrix<f32>) -> DVector<f32> {
    let (mut found, stages) = (Features { width: WIDTH, values }, &*NETWORK);
    for (index, stage) in stages.iter().enumerate() {
        if index == STRIDES.len() {
            found = Features {
                width: 1,
                values: DMatrix::from_column_slice(found.values.len(), 1, found.values.as_slice()),
            };
        }
        found = stage.apply(&found, STRIDES.get(index).copied().unwrap_or(1));
        found = if index + 1 < stages.len() { found.rectified() } else { found };
    }
    // Ten scores for the tens, ten for the units, and one for each other class.
    let parts = found.values;
    DVector::from_fn(
        CLASSES,
        |class, _| if class < 100 { parts[class / 10] + parts[10 + class % 10] } else { parts[class - 80] },
    )
}
