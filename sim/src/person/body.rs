//! A person's hand and arm, in the table frame.

use std::f64::consts::PI;

use nalgebra::{UnitQuaternion, Vector3};
use physics::{End, STEP_S};
use tower::geometry::{upright, wrap, yaw_rad};
use tower::{BlockSize, Cuboid, Pose};

use crate::render::{Material, Part};

/// Beyond the tower's reach, and below the table's top.
const LAP_RADIUS_M: f64 = 0.6;
const LAP_HEIGHT_M: f64 = -0.35;
/// They touch only ends that point within a quarter turn of this.
const CLEAR_SIDE_RAD: f64 = 25.0_f64.to_radians();
const SPEED_M_S: f64 = 0.5;
const SHORTEST_REACH_S: f64 = 0.4;
/// A hand swings this far out on its way, to pass a classic tower's corners.
const SWING_M: f64 = 0.03;

/// Opposite corners, from the fingertips, with x toward the wrist: finger, thumb, curled fingers, palm.
const HAND_M: [([f64; 3], [f64; 3]); 4] = [
    ([0.0, 0.001, -0.007], [0.075, 0.017, 0.009]),
    ([0.004, -0.021, -0.011], [0.07, -0.003, 0.006]),
    ([0.045, 0.018, -0.025], [0.08, 0.058, 0.012]),
    ([0.07, -0.024, -0.016], [0.155, 0.058, 0.014]),
];
/// Fingertips are soft, and act through their grip. The rest of the hand knocks what it meets.
const FINGERTIP_M: f64 = 0.012;
const WRIST_M: [f64; 3] = [0.145, 0.017, 0.0];
/// From the wrist, with x toward the elbow.
const FOREARM_M: ([f64; 3], [f64; 3]) = ([0.0, -0.029, -0.02], [0.07, 0.029, 0.02]);
const SLEEVE_M: ([f64; 3], [f64; 3]) = ([0.06, -0.042, -0.037], [0.5, 0.042, 0.037]);
const FOREARM_DROP_RAD: f64 = 0.3;

/// Where the fingertips are, about the turntable's axis.
#[derive(Clone, Copy, PartialEq)]
struct Spot {
    bearing_rad: f64,
    radius_m: f64,
    height_m: f64,
    /// From the fingertips to the wrist.
    heading_rad: f64,
}

impl Spot {
    fn of(fingertip: &Pose) -> Self {
        let at = fingertip.translation.vector;
        Self {
            bearing_rad: at.y.atan2(at.x),
            radius_m: at.xy().norm(),
            height_m: at.z,
            heading_rad: yaw_rad(fingertip),
        }
    }

    fn pose(&self) -> Pose {
        let (sin, cos) = self.bearing_rad.sin_cos();
        upright(Vector3::new(self.radius_m * cos, self.radius_m * sin, self.height_m), self.heading_rad)
    }
}

/// A move of the empty hand.
pub(super) struct Reach {
    from: Spot,
    to: Spot,
    seconds: f64,
    elapsed_s: f64,
}

pub(super) struct Body {
    lap: Spot,
    hand: Spot,
    swing_m: f64,
}

impl Body {
    pub fn seated_at(bearing_rad: f64, size: BlockSize) -> Self {
        let (swing_m, room_m) =
            (SWING_M * size.scale().max(1.0), (size.length_m - BlockSize::CLASSIC.length_m).max(0.0));
        let lap =
            Spot { bearing_rad, radius_m: LAP_RADIUS_M + room_m, height_m: LAP_HEIGHT_M, heading_rad: bearing_rad };
        Self { lap, hand: lap, swing_m }
    }

    pub fn is_in_lap(&self) -> bool {
        self.hand == self.lap
    }

    /// The end of a block that they can reach without crossing the robot's path.
    pub fn nearer_end(block: &Pose) -> End {
        if (yaw_rad(block) - CLEAR_SIDE_RAD).cos() >= 0.0 { End::Plus } else { End::Minus }
    }

    pub fn put_fingertip(&mut self, fingertip: &Pose) {
        self.hand = Spot::of(fingertip);
    }

    pub fn reach_for(&self, fingertip: &Pose) -> Reach {
        self.reach(Spot::of(fingertip))
    }

    /// To hover by a tower of this height.
    pub fn reach_beside(&self, top_m: f64, size: BlockSize) -> Reach {
        self.reach(Spot { radius_m: size.length_m + self.swing_m, height_m: 0.7 * top_m, ..self.lap })
    }

    pub fn reach_lap(&self) -> Reach {
        self.reach(self.lap)
    }

    fn reach(&self, to: Spot) -> Reach {
        let distance_m = (to.pose().translation.vector - self.hand.pose().translation.vector).norm();
        Reach { from: self.hand, to, seconds: SHORTEST_REACH_S + distance_m / SPEED_M_S, elapsed_s: 0.0 }
    }

    /// Moves the hand for one tick. False once it has arrived.
    pub fn follow(&mut self, reach: &mut Reach) -> bool {
        reach.elapsed_s += STEP_S;
        let (from, to, time) = (reach.from, reach.to, reach.elapsed_s / reach.seconds);
        if time >= 1.0 {
            self.hand = to;
            return false;
        }
        let share = time * time * (3.0 - 2.0 * time);
        // The hand rises early and sinks late, so that it clears the table's edge.
        let rise = if to.height_m > from.height_m { 1.0 - (1.0 - share).powi(3) } else { share.powi(3) };
        self.hand = Spot {
            bearing_rad: from.bearing_rad + share * wrap(to.bearing_rad - from.bearing_rad),
            radius_m: from.radius_m + share * (to.radius_m - from.radius_m) + self.swing_m * (PI * share).sin(),
            height_m: from.height_m + rise * (to.height_m - from.height_m),
            heading_rad: from.heading_rad + share * wrap(to.heading_rad - from.heading_rad),
        };
        true
    }

    /// What the camera may see.
    pub fn parts(&self) -> Vec<Part> {
        if self.is_in_lap() { Vec::new() } else { self.parts_from(0.0) }
    }

    pub fn hard_parts(&self) -> Vec<Cuboid> {
        self.parts_from(FINGERTIP_M).into_iter().map(|part| part.cuboid).collect()
    }

    /// From this far behind the fingertips.
    fn parts_from(&self, behind_m: f64) -> Vec<Part> {
        let hand = self.hand.pose();
        // The wrist bends half of the way back toward where they sit.
        let bend_rad = wrap(self.lap.bearing_rad - self.hand.heading_rad) / 2.0;
        let forearm =
            hand * Pose::from_parts(WRIST_M.into(), UnitQuaternion::from_euler_angles(0.0, FOREARM_DROP_RAD, bend_rad));
        let part = |(low, high), frame, material| Part { cuboid: Cuboid::between(low, high).moved(frame), material };
        let arm = [part(FOREARM_M, &forearm, Material::Skin), part(SLEEVE_M, &forearm, Material::Sleeve)];
        let cut = HAND_M.into_iter().map(|([x_m, y_m, z_m], high_m)| ([x_m.max(behind_m), y_m, z_m], high_m));
        cut.map(|corners| part(corners, &hand, Material::Skin)).chain(arm).collect()
    }
}
