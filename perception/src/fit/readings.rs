//! What the slot reader makes of a model's layers in every picture, joined into one opinion.

use nalgebra::{Point3, Vector2};
use tower::Slot;

use super::model::{Block, Model, SlotSet, bit};
use super::scene::Scene;
use super::shot::Shot;
use crate::Camera;
use crate::reader::unfold::Unfolded;
use crate::reader::{PATTERNS, Reading, read};

/// No one picture makes a pattern less likely than this, since the world holds more than the reader has seen.
const LEAST_CHANCE: f64 = 1e-4;
/// A layer says nothing until this much of one of its faces shows, and counts fully from the second share.
const SHOWN: [f64; 2] = [0.15, 0.6];
/// A block this deep in its slot looks like a gap, and one this far out is beyond the reader's sight.
const SUNK_M: f64 = 0.014;
const DRAWN_M: f64 = 0.04;
/// A block is elsewhere if it is read this far off, and by this many times the reading's error.
const ELSEWHERE_M: f64 = 0.002;
const ELSEWHERE_ERRORS: f64 = 2.0;

/// By picture, and then by layer.
#[derive(Default)]
pub(crate) struct Readings(Vec<Vec<Reading>>);

impl Readings {
    pub fn take(model: &Model, shots: &[Shot]) -> Self {
        let poses: Vec<_> = model.layers.iter().enumerate().map(|(index, layer)| layer.pose(index)).collect();
        let of_picture = |picture: usize| {
            let scene = Scene::new(model, shots, picture);
            let camera = Camera { table_from_camera: model.camera_from_platter(picture).inverse(), ..model.camera };
            let is_clear = |point_m: &Point3<f64>| scene.clear_pixel(point_m).is_some();
            read(&Unfolded::new(&scene.shot.raster, &camera, &model.size, &poses, is_clear))
        };
        Self((0..shots.len()).map(of_picture).collect())
    }

    fn of_layer(&self, layer: usize) -> impl Iterator<Item = &Reading> {
        self.0.iter().filter_map(move |layers| layers.get(layer))
    }

    /// Lets a block that is known to lie far along its slot pass for a gap, from the side where it would.
    pub fn excuse(&mut self, known: &Model) {
        for slot in known.filled_slots() {
            let is_unreadable = |reading: &&mut Reading| {
                !(-SUNK_M..DRAWN_M).contains(&(known.block(slot).along_m * reading.nearward.x))
            };
            for reading in self.0.iter_mut().filter_map(|layers| layers.get_mut(slot.layer)).filter(is_unreadable) {
                for with in (0..PATTERNS).filter(|pattern| pattern >> slot.index & 1 == 1) {
                    reading.chances[with] += reading.chances[with ^ 1 << slot.index];
                }
            }
        }
    }

    /// The log odds of each pattern of a layer against its being empty.
    pub fn evidence(&self, layer: usize) -> [f64; PATTERNS] {
        let of = |reading: &Reading, pattern: usize| {
            weight(reading) * ((reading.chances[pattern] + LEAST_CHANCE) / (reading.chances[0] + LEAST_CHANCE)).ln()
        };
        std::array::from_fn(|pattern| self.of_layer(layer).map(|reading| of(reading, pattern)).sum())
    }

    /// The log odds that a slot is filled, in a layer that is not empty.
    pub fn odds(&self, slot: Slot) -> f64 {
        let evidence = self.evidence(slot.layer);
        let total = |has: usize| {
            (1..PATTERNS)
                .filter(|pattern| pattern >> slot.index & 1 == has)
                .map(|pattern| evidence[pattern].exp())
                .sum::<f64>()
        };
        (total(1) / total(0)).ln()
    }

    /// Where a slot's block is read to lie, if that is clearly not where the model has it.
    pub fn elsewhere(&self, model: &Model, slot: Slot) -> Option<Block> {
        let (mut total, mut weights, mut chance) = (Vector2::zeros(), Vector2::repeat(1e-9), 0.0_f64);
        for reading in self.of_layer(slot.layer) {
            let (place, there) = (reading.places[slot.index], weight(reading) * reading.chance_of_block(slot.index));
            let sureness = place.error_m.map(|error_m| there / error_m.powi(2));
            total += place.shift_m.component_mul(&sureness);
            weights += sureness;
            chance = chance.max(there);
        }
        let block = model.block(slot);
        let is_off = |axis: usize, now_m: f64| {
            let (read_m, error_m) = (total[axis] / weights[axis], weights[axis].sqrt().recip());
            ((read_m - now_m).abs() > ELSEWHERE_M + ELSEWHERE_ERRORS * error_m).then_some(read_m)
        };
        let (along_m, across_m) = (is_off(0, block.along_m), is_off(1, block.across_m));
        (chance > 0.5 && along_m.or(across_m).is_some()).then(|| Block {
            along_m: along_m.unwrap_or(block.along_m),
            across_m: across_m.unwrap_or(block.across_m),
            ..*block
        })
    }

    /// Moves the blocks of `slots`, present or not, that are read to lie elsewhere.
    pub fn place(&self, model: &mut Model, slots: SlotSet) {
        for slot in model.slots().filter(|&slot| slots & bit(slot) != 0) {
            if let Some(block) = self.elsewhere(model, slot) {
                tracing::trace!("{slot} is read to lie at {block:.4?}");
                *model.block_mut(slot) = block;
            }
        }
    }
}

fn weight(reading: &Reading) -> f64 {
    ((reading.shown[0].max(reading.shown[1]) - SHOWN[0]) / (SHOWN[1] - SHOWN[0])).clamp(0.0, 1.0)
}
