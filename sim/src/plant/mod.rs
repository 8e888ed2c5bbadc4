//! The moving parts of the rig, between the emulated servos and the tower.

mod grade;
mod joint;
mod machine;
#[cfg(test)]
mod tests;
mod tool_bodies;
mod true_arm;
mod turntable;

pub use joint::Joint;
pub use machine::{Machine, describe_as_perfect};
pub use tool_bodies::{ToolBodies, TrueProbe};
pub use true_arm::{ArmPose, TrueArm};
pub use turntable::Turntable;
