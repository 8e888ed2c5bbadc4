//! The parts of a tool that can be aimed.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use nalgebra::Vector3;
use tower::Pose;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolEnd {
    Probe,
    Jaws,
    /// A finger's, by the way that each points.
    LeftRod,
    RightRod,
}

impl ToolEnd {
    /// The frame at the tool's origin that has x forward and z up while this end works.
    pub(crate) fn tool_from_hub(self) -> Pose {
        match self {
            Self::Jaws => Pose::identity(),
            _ => Pose::rotation(Vector3::new(FRAC_1_SQRT_2, 0.0, -FRAC_1_SQRT_2) * PI),
        }
    }

    /// Of a finger's rod: 1 for the left, and -1 for the right.
    pub fn side(self) -> Option<f64> {
        match self {
            Self::LeftRod => Some(1.0),
            Self::RightRod => Some(-1.0),
            Self::Probe | Self::Jaws => None,
        }
    }
}
