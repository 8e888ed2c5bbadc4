//! How wrong the rig is. Each seed draws its own values, and the player is never told them.

use std::fmt;
use std::str::FromStr;

use nalgebra::{UnitQuaternion, Vector3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{StandardNormal, UnitSphere};
use serde::{Deserialize, Serialize};
use tower::Pose;

/// How far the camera and the arm's base are from where the rig file says.
const POSE_ERROR_M: f64 = 0.002;
const POSE_ERROR_DEG: f64 = 0.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Errors {
    /// For debugging. Blocks still differ, and servos still lag and count in steps.
    None,
    #[default]
    Typical,
    /// Twice the typical errors.
    Harsh,
    /// The typical errors of one part, and none of any other.
    #[serde(untagged)]
    Only(Part),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Of the arm and the turntable.
    Joints,
    Tool,
    Camera,
    Light,
    /// The load cell and the serial lines.
    Signals,
}

impl Errors {
    const NAMES: [(Self, &str); 8] = [
        (Self::None, "none"),
        (Self::Typical, "typical"),
        (Self::Harsh, "harsh"),
        (Self::Only(Part::Joints), "joints"),
        (Self::Only(Part::Tool), "tool"),
        (Self::Only(Part::Camera), "camera"),
        (Self::Only(Part::Light), "light"),
        (Self::Only(Part::Signals), "signals"),
    ];

    pub(crate) fn scale(self, part: Part) -> f64 {
        match self {
            Self::None => 0.0,
            Self::Typical => 1.0,
            Self::Harsh => 2.0,
            Self::Only(only) => f64::from(only == part),
        }
    }
}

impl FromStr for Errors {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = Self::NAMES.iter().find(|(_, name)| *name == text);
        named
            .map(|&(errors, _)| errors)
            .ok_or_else(|| format!("choose one of {}", Self::NAMES.map(|(_, name)| name).join(", ")))
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(Self::NAMES.iter().find(|(errors, _)| errors == self).map_or("", |(_, name)| name))
    }
}

/// The parts that draw from a seed, each from its own stream so that changing one leaves the others alone.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Arm = 1,
    Turntable,
    Camera,
    Assembly,
    Board,
    Zeros,
    Hands,
    Tool,
    Shutter,
    Outline,
}

impl Source {
    fn part(self) -> Part {
        match self {
            Self::Arm | Self::Turntable | Self::Assembly | Self::Zeros | Self::Hands | Self::Outline => Part::Joints,
            Self::Camera | Self::Shutter | Self::Board => Part::Camera,
            Self::Tool => Part::Tool,
        }
    }
}

/// Draws errors at the chosen scale.
pub(crate) struct Dice {
    random: ChaCha8Rng,
    pub scale: f64,
}

impl Dice {
    pub fn new(seed: u64, errors: Errors, source: Source) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(source as u64);
        Self { random, scale: errors.scale(source.part()) }
    }

    /// Not an error, so not scaled.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.random.random_range(low..high)
    }

    pub fn normal(&mut self, sd: f64) -> f64 {
        self.scale * sd * self.random.sample::<f64, _>(StandardNormal)
    }

    /// Within a quarter of a typical value, either way.
    pub fn about(&mut self, typical: f64) -> f64 {
        self.scale * typical * self.between(0.75, 1.25)
    }

    pub fn normals(&mut self, sds: [f64; 3]) -> Vector3<f64> {
        sds.map(|sd| self.normal(sd)).into()
    }

    pub fn direction(&mut self) -> Vector3<f64> {
        self.random.sample::<[f64; 3], _>(UnitSphere).into()
    }

    /// The pose, shifted and turned by the whole pose error in random directions.
    pub fn misplace(&mut self, pose: &Pose) -> Pose {
        let mut vector = |length: f64| self.direction() * length * self.scale;
        let position_m = pose.translation.vector + vector(POSE_ERROR_M);
        Pose::from_parts(position_m.into(), UnitQuaternion::new(vector(POSE_ERROR_DEG.to_radians())) * pose.rotation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_setting_has_its_name_and_its_pose_error() {
        for (name, error_m) in [("none", 0.0), ("typical", 0.002), ("harsh", 0.004)] {
            let errors: Errors = name.parse().unwrap();
            assert_eq!(errors.to_string(), name);
            let pose = Dice::new(3, errors, Source::Camera).misplace(&Pose::identity());
            assert!((pose.translation.vector.norm() - error_m).abs() < 1e-12);
            assert!((pose.rotation.angle().to_degrees() - error_m * 250.0).abs() < 1e-6);
        }
    }
}
