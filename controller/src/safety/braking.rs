//! How fast an arm that cannot stop dead may move, for the room that it has.

use arm::{Arm, Joints, MAX_AXES};
use rig::{BASEBOARD_Z_M, Rig};
use tower::Cuboid;

use crate::control::trajectory::Segment;

/// At the tower there is no clearance at all. The open jaws leave this much, and the probe's spring far more.
const AT_WORK_M: f64 = 0.004;
/// Paths use this share of the room, since they are checked only at some of their points.
const PLANNED_SHARE: f64 = 0.8;
/// The joints stop at different times, so the tool leaves its path. It is followed at this many moments.
const MOMENTS: u32 = 3;
const SLOWING_STEP: f64 = 0.93;
const SLOWEST_RATE: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub struct Brakes {
    lag_s: f64,
    deceleration_rad_s2: f64,
}

impl Brakes {
    /// None for an arm that stops dead.
    pub fn of(rig: &Rig) -> Option<Self> {
        let deceleration_rad_s2 = rig.arm.stopping_rad_s2();
        deceleration_rad_s2.is_finite().then_some(Self { lag_s: rig.arm.lag_s, deceleration_rad_s2 })
    }

    /// The farthest that any part of the tool goes on if each joint now brakes by itself, as on a fault or with a dead host.
    pub fn stopping_distance_m(&self, arm: &Arm, joints_rad: &Joints, speeds_rad_s: &Joints) -> f64 {
        let start = arm.link_poses(joints_rad).table_from_tool;
        let longest_s = speeds_rad_s.amax() / self.deceleration_rad_s2;
        let distance_after_m = |moment: u32| {
            let travel_rad = speeds_rad_s.map(|speed| {
                let stop_s = speed.abs() / self.deceleration_rad_s2;
                let time_s = stop_s.min(longest_s * f64::from(moment) / f64::from(MOMENTS));
                speed * (self.lag_s + time_s) - (self.deceleration_rad_s2 * time_s * time_s / 2.0).copysign(speed)
            });
            let then = arm.link_poses(&(joints_rad + travel_rad)).table_from_tool;
            let tips = [arm::ToolEnd::Probe, arm::ToolEnd::Jaws]
                .map(|end| arm.tool.tool_from_tip(end).translation.vector.into());
            let points = tips.into_iter().chain([nalgebra::Point3::origin()]);
            points.map(|point| (then * point - start * point).norm()).fold(0.0, f64::max)
        };
        (1..=MOMENTS).map(distance_after_m).fold(0.0, f64::max)
    }

    /// The highest share of its planned speed at which the arm could stop in time anywhere on a path.
    pub fn safe_rate(&self, arm: &Arm, path: &Segment<MAX_AXES>, clearance_m: impl Fn(&Joints) -> f64) -> f64 {
        let mut rate = 1.0;
        for (joints_rad, speeds_rad_s) in path.samples() {
            let room_m = PLANNED_SHARE * clearance_m(&joints_rad);
            while rate > SLOWEST_RATE && self.stopping_distance_m(arm, &joints_rad, &(speeds_rad_s * rate)) > room_m {
                rate *= SLOWING_STEP;
            }
        }
        rate
    }
}

/// From the arm's `parts` to the baseboard, or to the box around whatever is on the platter.
pub fn clearance_m(parts: &[Cuboid], on_platter: &Cuboid) -> f64 {
    let gap_m = |part: &Cuboid| {
        let lowest_m = part.corners().iter().map(|corner| corner.z).fold(f64::INFINITY, f64::min);
        part.gap_m(on_platter).min(lowest_m - BASEBOARD_Z_M)
    };
    parts.iter().map(gap_m).fold(f64::INFINITY, f64::min).max(AT_WORK_M)
}

#[cfg(test)]
mod tests {
    use arm::Tool;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::control::trajectory::{Pace, Trajectory};

    #[test]
    fn a_turning_waist_runs_on_by_its_braking_angle_at_the_tool_s_radius() {
        assert!(Brakes::of(&Rig::preset("wx250s").unwrap()).is_none());
        let rig = Rig::preset("ar4").unwrap();
        let (brakes, arm) = (Brakes::of(&rig).unwrap(), rig.kinematics().unwrap());
        // 0.4 rad/s brakes over 0.154 rad and lags by 0.008, with the probe's tip 460 mm out.
        let distance_m = brakes.stopping_distance_m(&arm, &rig.park_rad(), &(Joints::x() * 0.4));
        assert!((distance_m - 0.162 * 0.46).abs() < 0.001, "{distance_m}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, ..Default::default() })]

        #[test]
        fn at_its_safe_rate_an_ar4_can_stop_within_its_clearance_at_every_tick(way in prop::array::uniform6(-0.5..0.5_f64)) {
            let rig = Rig::preset("ar4").unwrap();
            let (brakes, arm) = (Brakes::of(&rig).unwrap(), rig.kinematics().unwrap());
            let tower = Cuboid::between([-0.06, -0.06, 0.0], [0.06, 0.06, 0.4]);
            let room_m = |joints_rad: &Joints| {
                clearance_m(&Tool::DRAWN.envelope().map(|part| part.moved(&arm.link_poses(joints_rad).table_from_tool)), &tower)
            };
            let mut trajectory = Trajectory::new(1.0);
            trajectory.at = rig.park_rad();
            trajectory.go_to(rig.park_rad() + Joints::from(way), Pace { speed: 0.4, acceleration: 0.35 });
            trajectory.rate_limit = brakes.safe_rate(&arm, trajectory.upcoming().unwrap(), room_m);
            let mut most_used: f64 = 0.0;
            while !trajectory.is_idle() {
                let before_rad = trajectory.at;
                trajectory.advance(false);
                let distance_m = brakes.stopping_distance_m(&arm, &trajectory.at, &((trajectory.at - before_rad) / 0.01));
                most_used = most_used.max(distance_m / room_m(&trajectory.at));
            }
            prop_assert!(most_used <= 1.0 && (most_used > 0.6 || trajectory.rate_limit == 1.0), "{most_used}");
        }
    }
}
