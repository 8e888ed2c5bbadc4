//! A platform that people hold, and hand from one to the next. Its sizes are guesses, for careful hands.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use physics::STEP_S;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tower::{GRAVITY_M_S2, Pose};

/// Keeps these random numbers apart from other uses of the seed.
const STREAM: u64 = 403;
/// Each player holds it up to this far from where it stood, and turned up to this far.
const PLACES_M: [f64; 3] = [0.05, 0.05, 0.05];
const TURNED_RAD: f64 = 0.2;
const HANDING_S: f64 = 3.0;
/// Each of the waves by which a hand strays, along each axis and about it.
const STRAY_M: f64 = 0.0015;
const STRAY_RAD: f64 = 0.006;
const STRAY_HZ: std::ops::Range<f64> = 0.05..0.35;

pub struct Carrier {
    places: Vec<Pose>,
    /// Frequency and phase, twice for each of the six axes.
    waves: [[(f64, f64); 2]; 6],
    from: Pose,
    holder: Option<usize>,
    handed_s: f64,
    held_s: f64,
    /// The latest first.
    poses: [Pose; 3],
}

impl Carrier {
    pub fn new(seed: u64, players: usize) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(STREAM);
        let mut place = || {
            let [x_m, y_m, z_m] = PLACES_M.map(|most_m| rng.random_range(-most_m..most_m));
            Pose::new(Vector3::new(x_m, y_m, z_m.abs()), Vector3::z() * rng.random_range(-TURNED_RAD..TURNED_RAD))
        };
        let places = (0..players).map(|_| place()).collect();
        let waves = [[(); 2]; 6].map(|axis| axis.map(|()| (rng.random_range(STRAY_HZ), rng.random_range(0.0..TAU))));
        let from = Pose::identity();
        Self { places, waves, from, holder: None, handed_s: 0.0, held_s: 0.0, poses: [from; 3] }
    }

    /// It stands on the table until it is first handed to someone.
    pub fn hand_to(&mut self, player: usize) {
        if self.holder != Some(player) && !self.is_being_handed() {
            (self.from, self.holder, self.handed_s) = (self.aim(), Some(player), 0.0);
        }
    }

    pub fn is_held_by(&self, player: usize) -> bool {
        self.holder == Some(player) && !self.is_being_handed()
    }

    /// Lets one step pass. Returns the way down as the platform feels it, in its own frame.
    pub fn step(&mut self) -> Vector3<f64> {
        if self.holder.is_some() {
            (self.handed_s, self.held_s) = (self.handed_s + STEP_S, self.held_s + STEP_S);
        }
        let stray = |axis: usize| {
            let waves = self.waves[axis].iter().map(|(hz, phase_rad)| (TAU * hz * self.held_s + phase_rad).sin());
            waves.sum::<f64>() * eased(self.held_s / HANDING_S)
        };
        let strayed = Pose::new(
            Vector3::from_fn(|axis, _| STRAY_M * stray(axis)),
            Vector3::from_fn(|axis, _| STRAY_RAD * stray(axis + 3)),
        );
        self.poses = [self.aim() * strayed, self.poses[0], self.poses[1]];
        let [now, last, before] = self.poses.map(|pose| pose.translation.vector);
        let acceleration_m_s2 = (now - 2.0 * last + before) / STEP_S.powi(2);
        self.pose().inverse_transform_vector(&(-Vector3::z() - acceleration_m_s2 / GRAVITY_M_S2))
    }

    /// Where it is, from where it stood.
    pub fn pose(&self) -> Pose {
        self.poses[0]
    }

    fn is_being_handed(&self) -> bool {
        self.holder.is_some() && self.handed_s < HANDING_S
    }

    fn aim(&self) -> Pose {
        self.holder
            .map_or(self.from, |holder| self.from.lerp_slerp(&self.places[holder], eased(self.handed_s / HANDING_S)))
    }
}

/// From 0 to 1 with the least jerk, as hands move.
fn eased(time: f64) -> f64 {
    let time = time.min(1.0);
    time.powi(3) * (10.0 - 15.0 * time + 6.0 * time * time)
}
