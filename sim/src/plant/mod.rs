//! The mechanics: the moving parts of the rig, and the tower. The electronics reach them only as `Motors`.

mod carrier;
mod engine;
mod gearmotor;
mod grade;
mod hand_bodies;
mod joint;
mod machine;
mod mujoco;
#[cfg(test)]
mod tests;
mod tool_bodies;
mod true_arm;
mod true_tool;
mod turntable;

pub use carrier::Carrier;
pub use engine::{Hand, TowerPhysics};
pub use hand_bodies::HandBodies;
pub use machine::Machine;
pub use mujoco::{Engine, Mujoco};
pub use tool_bodies::ToolBodies;
pub use true_tool::TrueTool;
pub use turntable::Turntable;
