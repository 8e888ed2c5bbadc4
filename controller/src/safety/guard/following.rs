//! Whether each servo goes where it is sent.

use std::collections::VecDeque;

use rig::{COUNT_RAD, Protocol, Rig, Role, TICK};

/// Far more than the error of any droop's estimate, or than the jaws give when they squeeze.
const ASTRAY_RAD: f64 = 0.1;
/// A reading may lag this much more than its servo does: replies come late, and some are lost.
const LATE_S: f64 = 0.1;
/// A joint that stands still while its goal moves this far is jammed. It is 2 mm at the tool, and each
/// servo adds what its dead band and a change in its load can hide.
const STALLED_RAD: f64 = 0.006;
const STALLED_DEAD_BANDS: f64 = 3.0;
const STALLED_LOAD_NM: f64 = 0.3;
/// Assumed of a servo whose droop is neither given nor measured: that of the softest, an SO-101's.
const UNKNOWN_DROOP_RAD_PER_NM: f64 = 0.04;
/// The same of friction, which a joint under a heavy load must overcome twice over when it turns back.
const UNKNOWN_FRICTION_RAD: f64 = 0.05;
/// Twice the longest wait seen in simulated games.
const AR4_WAITS_RAD: f64 = 0.02;
/// An encoder's last digit flickers.
const FLICKER_RAD: f64 = 1.5 * COUNT_RAD;

pub struct Follower {
    /// Where the servo was expected to come to rest, newest first. Only changes count, so a pause forgets nothing.
    expected_rad: VecDeque<f64>,
    window: usize,
    astray_rad: f64,
    stalled_rad: f64,
    /// The reading and the expectation when the servo was last seen to move.
    moved_rad: (f64, f64),
}

impl Follower {
    /// For a servo that stands at this angle.
    pub fn new(rig: &Rig, role: Role, angle_rad: f64) -> Self {
        let stalled_rad = |dead_band_counts: u8, given_rad_per_nm: f64| {
            let unknown = given_rad_per_nm == 0.0 && rig.measured.is_none() && rig.arm.protocol != Protocol::Ar4;
            let droop_rad_per_nm = if unknown { UNKNOWN_DROOP_RAD_PER_NM } else { given_rad_per_nm };
            STALLED_RAD
                + STALLED_DEAD_BANDS * f64::from(dead_band_counts) * COUNT_RAD
                + STALLED_LOAD_NM * droop_rad_per_nm
        };
        // An AR4 cannot stop dead: it runs on past a hold or a damaged goal, and then waits for the path or comes back.
        let braking_rad = rig.arm.max_speed_rad_s.powi(2) / (2.0 * rig.arm.max_acceleration_rad_s2);
        let (run_on_rad, wait_rad) =
            if rig.arm.protocol == Protocol::Ar4 { (braking_rad, AR4_WAITS_RAD) } else { (0.0, 0.0) };
        let (astray_rad, stalled_rad) = match role {
            Role::Joint(joint) => {
                let is_unknown = rig.as_built().friction_rad[joint] == 0.0 && rig.arm.protocol != Protocol::Ar4;
                let (joint, wait_rad) =
                    (&rig.arm.joints[joint], if is_unknown { UNKNOWN_FRICTION_RAD } else { wait_rad });
                (ASTRAY_RAD + run_on_rad, stalled_rad(joint.servo.dead_band_counts, joint.droop_rad_per_nm) + wait_rad)
            }
            // The jaws stall on purpose, and the turntable hits nothing by stalling.
            Role::Jaws | Role::Turntable => (ASTRAY_RAD, f64::INFINITY),
        };
        Self {
            expected_rad: VecDeque::from([angle_rad]),
            window: ((rig.arm.lag_s + LATE_S) / TICK.as_secs_f64()).round() as usize,
            astray_rad,
            stalled_rad,
            moved_rad: (angle_rad, angle_rad),
        }
    }

    /// Takes the next command. While the servo is `heard`, time alone also ages the earlier ones.
    pub fn expect(&mut self, angle_rad: f64, heard: bool) {
        if heard || self.expected_rad[0] != angle_rad {
            self.expected_rad.push_front(angle_rad);
            self.expected_rad.truncate(self.window);
        }
    }

    pub fn follows(&mut self, measured_rad: f64) -> bool {
        if (measured_rad - self.moved_rad.0).abs() > FLICKER_RAD {
            self.moved_rad = (measured_rad, self.expected_rad[0]);
        }
        let any_within = |of_rad: f64, rad: f64| self.expected_rad.iter().any(|angle| (angle - of_rad).abs() <= rad);
        any_within(measured_rad, self.astray_rad) && any_within(self.moved_rad.1, self.stalled_rad)
    }
}
