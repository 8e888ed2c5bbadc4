//! Whole strokes: the probe pushes a block out or the jaws draw it, and on half of them another block rides along.

use arm::ToolEnd;
use nalgebra::Vector3;
use perception::live::{Answer, Job, LAYERS_MOVED_M, Motion, RIDING_M};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tower::geometry::{table_from_platter, upright};
use tower::{Pose, Slot, Tower};

use super::eye::Eye;
use super::studio::Studio;

/// The length of a stroke and of its step between frames, for the probe and for the jaws.
const PUSH_M: (f64, f64) = (0.024, 0.0012);
const PULL_M: (f64, f64) = (-0.09, -0.0023);
/// A block is gripped this far from its end, when it sticks out this far.
const GRIP_M: f64 = 0.008;
const STICK_OUT_M: f64 = 0.021;
/// A rider must be reported by the time that it has gone this far, and is followed until it would tip off.
const NOTICE_M: f64 = 0.005;
const EARLY_M: f64 = 0.002;
const LONGEST_RIDE_M: f64 = 0.012;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stroke {
    pub pulled: bool,
    /// While only the tool and its block moved, a rider or a shift was reported, or there was no answer.
    pub false_alarm: bool,
    pub false_ride_m: f64,
    pub ride: Option<Ride>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ride {
    /// The rider lay beside the block, not on it.
    pub beside: bool,
    /// The right slot was reported in time.
    pub seen: bool,
    pub seen_early: bool,
    pub errors_m: Vec<f64>,
}

/// A block that is free to go the way of the stroke: on the leading side of the layer above, or a neighbour.
fn any_rider(studio: &mut Studio, taken: Slot, way: f64) -> Option<Slot> {
    let (platter, beside) = (table_from_platter(studio.table_angle_rad), studio.rng.random_bool(0.25));
    let lead_m = |pose: &Pose| way * (platter * pose).translation.x;
    let on_top =
        studio.tower.layer(taken.layer + 1).filter(|block| !block.slot.is_centre() && lead_m(&block.pose) > 0.0);
    let next_to = studio.tower.layer(taken.layer).filter(|block| block.slot.index.abs_diff(taken.index) == 1);
    let free: Vec<_> = if beside { next_to.collect() } else { on_top.collect() };
    free.get(studio.rng.random_range(0..free.len().max(1))).map(|block| block.slot)
}

/// The tower is put back afterwards.
pub fn stroke(studio: &mut Studio, eye: &mut Eye, believed: &Tower, pulled: bool, ridden: bool) -> Stroke {
    let (before, taken, mut believed) = (studio.tower.clone(), studio.any_take(), believed.clone());
    let (length_m, step_m) = if pulled { PULL_M } else { PUSH_M };
    if pulled {
        for block in studio.tower.blocks.iter_mut().chain(&mut believed.blocks).filter(|block| block.slot == taken) {
            block.pose *= Pose::translation(-STICK_OUT_M, 0.0, 0.0);
        }
    }
    let end = studio.line_up(taken);
    studio.end = if pulled { ToolEnd::Jaws } else { ToolEnd::Probe };
    studio.tip = Pose::from(end.coords + Vector3::x() * if pulled { GRIP_M } else { 0.0 });
    studio.gripping = pulled;
    let rider = ridden.then(|| any_rider(studio, taken, step_m.signum())).flatten();
    let ride = rider.map(|rider| Ride { beside: rider.layer == taken.layer, ..Ride::default() });
    // A rider starts late, slips, and turns as it goes.
    let (first_frame, share) = (studio.rng.random_range(0..8), studio.rng.random_range(0.5..1.0));
    let turn_rad_per_m = if rider.is_some_and(|rider| rider.layer > taken.layer) { 8.0 } else { 0.0 };
    let turn = upright(Vector3::zeros(), share * step_m * turn_rad_per_m * studio.rng.random_range(-1.0..1.0));
    let (region, platter) = (studio.tracking_region(end.z), table_from_platter(studio.table_angle_rad));
    let mut stroke = Stroke { pulled, ride, ..Stroke::default() };
    eye.ask(&Job::StartTracking { view: studio.view(region), tower: believed, pushed: taken, heading_rad: 0.0 });

    let mut ride_m: f64 = 0.0;
    for frame in 0..(length_m / step_m) as usize {
        studio.tip.translation.x += step_m;
        for block in &mut studio.tower.blocks {
            let moved = |by_m: f64| platter.inverse() * Pose::translation(by_m, 0.0, 0.0) * platter * block.pose;
            if block.slot == taken {
                block.pose = moved(step_m);
            } else if Some(block.slot) == rider && frame >= first_frame {
                block.pose = moved(share * step_m) * turn;
                ride_m += share * step_m;
            }
        }
        if ride_m.abs() > LONGEST_RIDE_M {
            break;
        }
        let motion = match eye.ask(&Job::Track { view: studio.view(region) }) {
            Answer::Motion(motion) => motion,
            _ => Motion { layers_above_m: f64::INFINITY, ..Motion::default() },
        };
        let riding = motion.rider.filter(|rider| rider.travel_m.abs() > RIDING_M);
        if let Some(ride) = stroke.ride.as_mut().filter(|_| ride_m != 0.0) {
            let right = riding.filter(|riding| Some(riding.slot) == rider);
            ride.seen |= right.is_some() && ride_m.abs() <= NOTICE_M;
            ride.seen_early |= right.is_some() && ride_m.abs() <= EARLY_M;
            ride.errors_m.extend(right.map(|right| (right.travel_m - ride_m).abs()));
        } else {
            stroke.false_alarm |= riding.is_some() || motion.layers_above_m > LAYERS_MOVED_M;
            stroke.false_ride_m = stroke.false_ride_m.max(motion.rider.map_or(0.0, |rider| rider.travel_m.abs()));
        }
    }
    (studio.tower, studio.gripping) = (before, false);
    stroke
}
