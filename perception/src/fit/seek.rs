//! Finds a block that has been dragged or turned, by trying it everywhere in its layer that there is room.
//!
//! The picture is read once at each of a coarse grid of places, and those readings score a fine grid around it.
//! The best few are then judged with all that they hide and bare.

use nalgebra::{Point3, Vector3};
use tower::{Cuboid, SLOTS_PER_LAYER, Slot};

use super::model::{Block, Model, SlotSet, bit, ordinal};
use super::piece::twins;
use super::scene::Scene;
use super::shot::{EVIDENCE_REACH_M, Shot, tolerance_px};
use super::slide::evidence;
use super::templates::AppearanceTemplates;

/// A change of a block's place: along and across in metres, and yaw in radians.
pub(crate) type Shift = Vector3<f64>;

const FINE_STEP: Shift = Shift::new(0.001, 0.001, 0.022);
/// Fine steps to either side of a coarse place.
const FINE_REACH: [i32; 3] = [3, 3, 2];
const FINE_SIDES: [usize; 3] = [7, 7, 5];
const TOLERANCE_M: f64 = 0.0007;
/// Evidence is tabulated at this many offsets to a pixel.
const BINS_PER_PX: f64 = 2.0;
/// A level edge mostly lies on a seam wherever its block is, so finding one says little, though missing one does.
const LEVEL_FOUND: f64 = 0.25;
const SHORTLIST: usize = 8;
/// A block hides parts of layers up to this many above and below it.
const NEIGHBOURS: usize = 2;
/// How far a block may seem to go into its neighbour, whose place is no better known.
const OVERLAP_M: f64 = 0.0015;
/// Shifts beyond these sizes cost about the same whatever their size, so a drag one way beats a mixture of ways.
const USUAL: Shift = Shift::new(0.0015, 0.001, 0.015);
const SHIFT_COST: f64 = 0.6;
const SUSPECT_TOLERANCE_M: f64 = 0.0006;
/// Blocks whose missing edges weigh less than this are left alone.
const SUSPECT: f64 = 1.5;
/// The most that an end in its place excuses, since a block can turn about it.
const KNOWN_END: f64 = 1.0;

fn shifted(block: &Block, by: &Shift) -> Block {
    Block { along_m: block.along_m + by.x, across_m: block.across_m + by.y, yaw_rad: block.yaw_rad + by.z, ..*block }
}

fn cost(shift: &Shift) -> f64 {
    SHIFT_COST * shift.component_div(&USUAL).map(|size| 1.0 + size * size).product().ln()
}

fn grid(reach: [i32; 3]) -> impl Iterator<Item = Vector3<f64>> + Clone {
    let steps = move |axis: usize| (-reach[axis]..=reach[axis]).map(f64::from);
    steps(0).flat_map(move |x| steps(1).flat_map(move |y| steps(2).map(move |z| Vector3::new(x, y, z))))
}

/// The best place for a slot's block within `reach` of where the model has it, and the evidence that it
/// gains there: over staying, and over being absent.
pub(crate) fn seek(
    model: &Model,
    shots: &[Shot],
    templates: &AppearanceTemplates,
    slot: Slot,
    reach: &Shift,
) -> Option<(Block, [f64; 2])> {
    let (mut near, first) = model.neighbourhood(slot.layer, NEIGHBOURS);
    let (slot, start) = (Slot::new(slot.layer - first, slot.index), Block { present: true, ..*model.block(slot) });
    let coarse_step = FINE_STEP.component_mul(&Vector3::from(FINE_SIDES).cast());
    let mut places = Vec::new();
    for coarse in grid(std::array::from_fn(|axis| (reach[axis] / coarse_step[axis]).round() as i32)) {
        let anchor = coarse.component_mul(&coarse_step);
        *near.block_mut(slot) = shifted(&start, &anchor);
        if overlap_m(&near, slot) > OVERLAP_M + coarse_step.y {
            continue;
        }
        let shifts = grid(FINE_REACH).map(|fine| anchor + fine.component_mul(&FINE_STEP));
        let mut ranked: Vec<_> = shifts.zip(votes(&near, shots, slot)).filter(|place| place.1 > 0.0).collect();
        ranked.iter_mut().for_each(|(shift, votes)| *votes -= cost(shift));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        places.extend(ranked.into_iter().find(|(shift, _)| {
            *near.block_mut(slot) = shifted(&start, shift);
            overlap_m(&near, slot) < OVERLAP_M
        }));
    }
    places.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut shortlist: Vec<_> = places.iter().take(SHORTLIST).map(|place| place.0).collect();

    // Where edges are faint, the grain of its end may still be found along a straight drag.
    let steps = |axis: usize| (reach[axis] / FINE_STEP[axis]) as i32;
    let straight = grid([steps(0), 0, 0]).chain(grid([0, steps(1), 0])).map(|steps| steps.component_mul(&FINE_STEP));
    let mut known = Vec::new();
    for shift in straight {
        *near.block_mut(slot) = shifted(&start, &shift);
        if overlap_m(&near, slot) < OVERLAP_M {
            known.push((shift, templates.evidence_of(&near, shots, slot, first)));
        }
    }
    known.sort_by(|a, b| b.1.total_cmp(&a.1));
    shortlist.extend(known.iter().take(SHORTLIST).filter(|place| place.1 > 0.0).map(|place| place.0));

    let mut judge = |block: Block| {
        *near.block_mut(slot) = block;
        let by_grain = if block.present { templates.evidence_of(&near, shots, slot, first) } else { 0.0 };
        evidence(&near, shots, SlotSet::MAX, |_| true) + by_grain
    };
    let others = [start, Block::default()].map(&mut judge);
    let judged = shortlist.iter().map(|shift| (shift, judge(shifted(&start, shift)) - cost(shift)));
    let (shift, score) = judged.max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some((shifted(&start, shift), others.map(|other| score - other)))
}

/// How deep a block goes into the others of its layer.
fn overlap_m(model: &Model, slot: Slot) -> f64 {
    let cuboid = |slot| Cuboid { pose: model.block_pose(slot), half_extents_m: model.size.half_extents_m() };
    let others = (0..SLOTS_PER_LAYER).map(|index| Slot::new(slot.layer, index));
    let present = others.filter(|&other| other != slot && model.block(other).present);
    present.map(|other| -cuboid(slot).gap_m(&cuboid(other))).fold(0.0, f64::max)
}

/// The evidence of a block's own edges at each place of the fine grid around it.
fn votes(model: &Model, shots: &[Shot], slot: Slot) -> Vec<f64> {
    let mut votes = vec![0.0; FINE_SIDES.iter().product()];
    let (pose, block) = (model.block_pose(slot), model.block(slot));
    let layer_turn = pose.rotation * nalgebra::UnitQuaternion::new(Vector3::z() * -block.yaw_rad);
    let reach = Vector3::from(FINE_REACH).cast::<f64>();
    for picture in 0..shots.len() {
        let scene = Scene::new(model, shots, picture);
        for piece in scene.pieces(bit(slot), model.filled(), 0) {
            let point_m: Point3<f64> = pose * piece.point_m(model);
            let lever_m = point_m.coords - pose.translation.vector;
            let ways = [layer_turn * Vector3::x(), layer_turn * Vector3::y(), Vector3::z().cross(&lever_m)];
            let bins_per_step = Vector3::from_fn(|axis, _| {
                let pixel = scene.project(&(point_m + ways[axis] * FINE_STEP[axis]));
                pixel.map_or(0.0, |pixel| (pixel - piece.pixel).dot(&piece.normal()) * BINS_PER_PX)
            });
            let (middle, sd_px) = (bins_per_step.abs().dot(&reach).ceil(), tolerance_px(TOLERANCE_M, &piece));
            let reach_px = (middle / BINS_PER_PX + sd_px).max(EVIDENCE_REACH_M * piece.px_per_m);
            let profile = scene.shot.profile(&piece, reach_px);
            let worth = |bin: usize| {
                let worth = Shot::worth(&piece, profile.odds((bin as f64 - middle) / BINS_PER_PX, sd_px))[1];
                if piece.axis == 2 { worth } else { worth.min(LEVEL_FOUND * worth) }
            };
            let worths: Vec<f64> = (0..=2 * middle as usize).map(worth).collect();
            let first = middle + 0.5 - bins_per_step.dot(&reach);
            for (row, votes) in votes.chunks_exact_mut(FINE_SIDES[2]).enumerate() {
                let (along, across) = ((row / FINE_SIDES[1]) as f64, (row % FINE_SIDES[1]) as f64);
                let start = first + bins_per_step.x * along + bins_per_step.y * across;
                for (turn, vote) in votes.iter_mut().enumerate() {
                    *vote += worths.get((start + bins_per_step.z * turn as f64) as usize).unwrap_or(&0.0);
                }
            }
        }
    }
    votes
}

/// The blocks some of whose edges or ends are missing from the pictures, the worst first.
pub(crate) fn suspects(model: &Model, shots: &[Shot], templates: &AppearanceTemplates) -> Vec<Slot> {
    let mut missing: Vec<_> = templates.evidence(model, shots);
    missing.iter_mut().for_each(|(_, grain)| *grain = -grain.min(KNOWN_END));
    for picture in 0..shots.len() {
        let pieces = Scene::new(model, shots, picture).pieces(model.filled(), model.filled(), 0);
        for (piece, twins) in pieces.iter().zip(twins(&pieces)) {
            let evidence = shots[picture].evidence(piece, SUSPECT_TOLERANCE_M)[usize::from(twins.is_empty())];
            let share = if piece.axis == 0 { 0.5 } else { 1.0 };
            missing[ordinal(piece.slot)].1 -= share * evidence.min(0.0);
        }
    }
    missing.retain(|slot| slot.1 > SUSPECT && model.block(slot.0).present);
    missing.sort_by(|a, b| b.1.total_cmp(&a.1));
    missing.into_iter().map(|slot| slot.0).collect()
}
