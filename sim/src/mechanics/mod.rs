//! The moving parts of the rig, between the emulated servos and the tower.

mod joint;
mod machine;
mod tool_bodies;
mod true_arm;
mod turntable;

pub use joint::Joint;
pub use machine::{Machine, describe_as_perfect};
pub use tool_bodies::ToolBodies;
pub use true_arm::{ArmPose, TrueArm};
pub use turntable::Turntable;
