//! Setting the block on top. The jaws would hit its neighbours, so it goes down overhanging and is nudged home.

use std::f64::consts::PI;

use arm::{Tool, ToolEnd};
use nalgebra::{Translation3, Vector3};
use tower::geometry::{wrap_to, yaw_rad};
use tower::{PlacedBlock, Pose, Slot, Tower};

use super::grasp::let_go;
use super::line_up::{angle_for_heading, nearer_end, radial_angle_rad};
use super::look::{align, believe, inspect, look_twice, see_tool};
use crate::control::trajectory::Pace;
use crate::event::{Activity, Halt};
use crate::robot::{ApproachAxis, Belief, Eyes, Grip, Motion, NEAR_PACE, PosedAxis, Robot, Step};

/// The held block hangs up to 7 mm low on the flexure, and must pass over the top layer's blocks.
const HOVER_OVER_NEIGHBOURS_M: f64 = 0.012;
/// Left between neighbours.
const SIDE_GAP_M: f64 = 0.001;
/// A block comes down this much farther from a lone neighbour, or with the camera and the jaws each 2 mm off it would land on its edge.
/// It then closes in, and the flexure forgives going too far.
const BERTH_M: f64 = 0.005;
/// Where it closes in: beside its neighbour, and clear of the layer below even if it hangs at the float's stop.
/// The float is too soft sideways to slide a block that rests.
const CLOSING_HEIGHT_M: f64 = 0.009;
/// Between the pads and the neighbours' ends. More would leave the block short of its far support, to catch on it
/// when nudged and push it off the tower.
const END_CLEARANCE_M: f64 = 0.003;
/// With no neighbour in the way, a short nudge still squares the block.
const LEAST_OVERHANG_M: f64 = 0.008;
const AIM_TOLERANCE_M: f64 = 0.0005;
/// The flexure then carries a little of the block, rather than pressing on the tower.
const RELEASE_HEIGHT_M: f64 = 0.0005;
const LOWER_PACE: Pace = Pace { speed: 0.035, acceleration: 0.12 };
const NUDGE_PACE: Pace = Pace { speed: 0.025, acceleration: 0.15 };
/// Between the block's end and the pads while they shut.
const NUDGE_RUN_UP_M: f64 = 0.005;
/// Soft leaves let the jaws hang up to 3 mm low, where they would push the layer below.
const NUDGE_HEIGHT_M: f64 = 0.002;
/// Beyond its overhang: no block that was set down lies farther than this from its place.
const ASTRAY_M: f64 = 0.005;
/// This share of each block's miss, sideways and in heading, is taken for the jaws' own, and the rest for chance.
const PLACING_GAIN: f64 = 0.35;
const MOST_PLACING_ERROR_M: f64 = 0.004;
const MOST_PLACING_ERROR_RAD: f64 = 0.05;
/// Each new layer goes this share of the way back to the middle of the tower, so that errors do not add up to a lean.
const CENTRING_SHARE: f64 = 0.4;
/// But no farther than this from the layer below.
const MAX_CENTRING_M: f64 = 0.0015;

/// Where a block is to go, and how it is to be set down.
pub struct Place {
    /// About the block's final pose.
    axis: ApproachAxis,
    block: PlacedBlock,
    grip: Grip,
    /// How far short of that it is let go.
    overhang_m: f64,
    /// The slots in which a person might lay it, if it is dropped.
    free: Vec<Slot>,
}

pub fn find_place(motion: &Motion, belief: &Belief, wished: Slot, grip: Grip) -> Step<Place> {
    let tower = belief.tower();
    let (slot, pose) = place_for(&tower, wished).ok_or(Halt::Collapse)?;
    let axis = nearer_end(motion, belief, ApproachAxis::new(slot, &pose));
    Ok(Place {
        axis,
        block: PlacedBlock { slot, pose },
        grip,
        overhang_m: overhang_m(&motion.tool(), &tower, &axis, grip),
        free: tower.layout().legal_places(),
    })
}

pub async fn set_on_top(robot: &mut Robot, &Place { axis, block, grip, overhang_m, .. }: &Place) -> Step {
    if robot.belief.grasp.is_none() {
        return Ok(());
    }
    robot.cx.begin(Activity::Placing(axis.slot)).await?;
    let tower = robot.belief.tower();
    let hover_m = tower.size.thickness_m + HOVER_OVER_NEIGHBOURS_M - grip.above_m;
    let along_m = -grip.ahead_m - overhang_m;

    // The block points where the tool does, so the table turns to match that, not the waist.
    let over_slot_m =
        robot.belief.posed_at(&axis, radial_angle_rad(&robot.motion, &robot.belief, &axis)).at(along_m, hover_m);
    let now_rad = robot.motion.joints_rad();
    let there_rad = robot.motion.solve(ToolEnd::Jaws, &now_rad, &over_slot_m).unwrap_or(now_rad);
    let heading_rad = yaw_rad(&robot.motion.estimator().table_from_tool(&there_rad)) + robot.belief.placing_error_rad;
    let table_rad = angle_for_heading(&robot.motion, &robot.belief, &axis, heading_rad);
    let aim = Pose::translation(0.0, -robot.belief.placing_error_m, 0.0);
    let run = PosedAxis { table_from_axis: robot.belief.posed_at(&axis, table_rad).table_from_axis * aim };
    // A fault may have stopped the block on its way down.
    let tip_m = robot.motion.planned_tip().translation.vector;
    if tip_m.x > robot.motion.clear_x_m(ToolEnd::Jaws) + LEAST_OVERHANG_M
        && tip_m.z > tower.top_m() - tower.size.thickness_m
    {
        robot.motion.stroke(tip_m.xy().push(over_slot_m.z), LOWER_PACE).await?;
    }
    robot
        .motion
        .travel(ToolEnd::Jaws, run.at_x(robot.motion.clear_x_m(ToolEnd::Jaws), hover_m), Some(table_rad))
        .await?;
    see_tool(&robot.motion, &robot.eyes).await?;

    let outward = away_from_neighbour(&tower, &axis);
    let berth_m = run.table_from_axis * (Vector3::y() * BERTH_M * outward.unwrap_or(0.0));
    robot.motion.stroke(run.at(along_m, hover_m) + berth_m, NEAR_PACE).await?;
    align(&robot.motion, &robot.eyes, run.at(along_m, hover_m) + berth_m, AIM_TOLERANCE_M).await?;
    if outward.is_some() {
        let beside_m = run.at(along_m, CLOSING_HEIGHT_M - grip.above_m);
        robot.motion.stroke(beside_m + berth_m, LOWER_PACE).await?;
        robot.motion.shift(beside_m, LOWER_PACE).await?;
    }
    robot.motion.stroke(run.at(along_m, RELEASE_HEIGHT_M - grip.above_m), LOWER_PACE).await?;
    let short_m = axis.pose.rotation * Vector3::x() * -overhang_m;
    let_go(
        &robot.cx,
        &robot.motion,
        &mut robot.belief,
        PlacedBlock { pose: Translation3::from(short_m) * block.pose, ..block },
    )
    .await
}

/// Pushes the overhanging block flush with the shut jaws, withdraws, and looks.
pub async fn nudge_home(robot: &mut Robot, &Place { axis, block, overhang_m, .. }: &Place) -> Step {
    let run = robot.belief.posed(&axis);
    let home_m = -robot.belief.tower().size.length_m / 2.0 - robot.motion.tool().overhang_m(ToolEnd::Jaws);
    // After a fault the jaws have left the block, and tidying sees to it instead.
    if robot.motion.end == ToolEnd::Jaws
        && robot.belief.touched.contains(&axis.slot)
        && run.local_m(&robot.motion.tip()).x > home_m - overhang_m
    {
        robot.cx.begin(Activity::Nudging).await?;
        robot.motion.stroke(run.at(home_m - overhang_m - NUDGE_RUN_UP_M, NUDGE_HEIGHT_M), NEAR_PACE).await?;
        robot.motion.shut_jaws();
        see_tool(&robot.motion, &robot.eyes).await?;
        robot.motion.stroke(run.at(home_m, NUDGE_HEIGHT_M), NUDGE_PACE).await?;
        robot.belief.slide(axis, overhang_m);
        robot.motion.settle().await?;
        robot.motion.back_clear().await?;
        robot.motion.open_jaws();
        look_twice(robot).await?;
        learn_placing_error(&mut robot.belief, &axis);
    }
    // A look may fit a block that it expects to something else, so one that is far off must be found again unexpected.
    let is_astray =
        |seen: &PlacedBlock| block.pose.inv_mul(&seen.pose).translation.vector.norm() > overhang_m + ASTRAY_M;
    if robot.belief.tower().block(block.slot).is_some_and(is_astray) {
        robot.belief.tower_mut().take(block.slot);
    }
    Ok(())
}

fn learn_placing_error(belief: &mut Belief, axis: &ApproachAxis) {
    let aside_m = belief.tower().block(axis.slot).map(|block| axis.local_m(&block.pose.translation.vector).y);
    if let Some(aside_m) = aside_m.filter(|aside_m| aside_m.abs() < 2.0 * MOST_PLACING_ERROR_M) {
        let error_m = belief.placing_error_m + PLACING_GAIN * aside_m;
        belief.placing_error_m = error_m.clamp(-MOST_PLACING_ERROR_M, MOST_PLACING_ERROR_M);
    }
    let turn_rad = belief.tower().block(axis.slot).map(|block| wrap_to(yaw_rad(&block.pose) - yaw_rad(&axis.pose), PI));
    if let Some(turn_rad) = turn_rad.filter(|turn_rad| turn_rad.abs() < 2.0 * MOST_PLACING_ERROR_RAD) {
        let error_rad = belief.placing_error_rad + PLACING_GAIN * turn_rad;
        belief.placing_error_rad = error_rad.clamp(-MOST_PLACING_ERROR_RAD, MOST_PLACING_ERROR_RAD);
    }
}

/// The slot in which the block has come to lie, if it is on top at all.
pub async fn find_on_top(
    motion: &Motion,
    eyes: &mut Eyes,
    belief: &mut Belief,
    Place { block, free, .. }: &Place,
) -> Step<Option<Slot>> {
    let filled = |tower: &Tower| free.iter().copied().find(|&slot| tower.block(slot).is_some());
    if filled(&belief.tower()).is_none() {
        let sighting = inspect(motion, eyes, belief).await?;
        believe(eyes, belief, sighting);
    }
    let slot = filled(&belief.tower());
    belief.to_restore.extend((slot == Some(block.slot)).then_some(block));
    Ok(slot)
}

/// Which way across an axis leads away from its neighbour, if it has just one.
fn away_from_neighbour(tower: &Tower, axis: &ApproachAxis) -> Option<f64> {
    let mut beside = tower.layer(axis.slot.layer).filter(|block| block.slot.index.abs_diff(axis.slot.index) == 1);
    let (Some(neighbour), None) = (beside.next(), beside.next()) else { return None };
    Some(-axis.local_m(&neighbour.pose.translation.vector).y.signum())
}

/// The least overhang that keeps the pads clear of the layer's other blocks.
fn overhang_m(tool: &Tool, tower: &Tower, axis: &ApproachAxis, grip: Grip) -> f64 {
    let corners = tower.layer(axis.slot.layer).flat_map(|block| tower.cuboid(block).corners());
    let pads_front_m = tool.overhang_m(ToolEnd::Jaws) - grip.ahead_m;
    corners
        .map(|corner| pads_front_m + END_CLEARANCE_M - axis.local_m(&corner.coords).x)
        .fold(LEAST_OVERHANG_M, f64::max)
}

/// The slot to fill and the block's pose in it. The centre goes first: between two sides it would have no room for error.
fn place_for(tower: &Tower, wished: Slot) -> Option<(Slot, Pose)> {
    let free = tower.layout().legal_places();
    let slot = *free.iter().min_by_key(|slot| (!slot.is_centre(), **slot != wished))?;
    let mut pose = tower.pose_on_layer_below(slot)?;

    let on_centre = tower.layer_pose(slot.layer - 1)?.translation.vector;
    let middles: Vec<_> = (0..slot.layer).filter_map(|layer| tower.layer_pose(layer)).collect();
    let middle = middles.iter().map(|layer| layer.translation.vector).sum::<Vector3<f64>>() / middles.len() as f64;
    pose.translation.vector += ((middle - on_centre).xy() * CENTRING_SHARE).cap_magnitude(MAX_CENTRING_M).push(0.0);

    // A side is turned halfway to its centre, so that neither their gap nor their ends stand out.
    if let Some(centre) = tower.block(Slot::new(slot.layer, 1)) {
        let turn_rad = wrap_to(yaw_rad(&centre.pose) - yaw_rad(&pose), PI) / 2.0;
        pose.append_rotation_wrt_center_mut(&nalgebra::UnitQuaternion::new(Vector3::z() * turn_rad));
    }

    let across_m = |index: usize| {
        let neighbour = tower.block(Slot::new(slot.layer, index))?;
        let corners = tower.cuboid(neighbour).corners().map(|corner| pose.inverse_transform_point(&corner).y);
        corners.into_iter().reduce(if index < slot.index { f64::max } else { f64::min })
    };
    let room_m = tower.size.width_m / 2.0 + SIDE_GAP_M;
    let shift_m = match (slot.index.checked_sub(1).and_then(across_m), across_m(slot.index + 1)) {
        (Some(low), Some(high)) => (low + high) / 2.0,
        (Some(low), None) => low + room_m,
        (None, Some(high)) => high - room_m,
        (None, None) => 0.0,
    };
    Some((slot, pose * Pose::translation(0.0, shift_m, 0.0)))
}

#[cfg(test)]
mod tests {
    use tower::{BlockSize, Layout};

    use super::*;

    #[test]
    fn the_centre_goes_first_and_a_side_keeps_its_gap_from_it() {
        let mut tower = Tower::ideal(BlockSize::CLASSIC, &Layout::full(4), &Pose::identity());
        let (slot, pose) = place_for(&tower, Slot::new(4, 2)).unwrap();
        assert_eq!(slot, Slot::new(4, 1));
        assert!((pose.translation.vector - Vector3::new(0.0, 0.0, 0.0675)).norm() < 1e-9);

        tower.put(PlacedBlock { slot, pose: pose * Pose::translation(0.0, 0.002, 0.0) });
        let (slot, pose) = place_for(&tower, Slot::new(4, 2)).unwrap();
        assert_eq!(slot, Slot::new(4, 2));
        assert!((pose.translation.y - (0.027 + SIDE_GAP_M)).abs() < 1e-9);

        // The far support begins 12.5 mm past the middle, and the block must land well on it.
        let overhang_m =
            overhang_m(&Tool::DRAWN, &tower, &ApproachAxis::new(slot, &pose), Grip { ahead_m: 0.0295, above_m: 0.0 });
        assert!((0.0375 - overhang_m - 0.0125 - 0.008).abs() < 1e-9);
    }
}
