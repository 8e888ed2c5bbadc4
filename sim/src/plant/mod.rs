//! The mechanics: the moving parts of the rig, and the tower. The electronics reach them only as `Motors`.

mod engine;
mod grade;
mod joint;
mod machine;
#[cfg(test)]
mod tests;
mod tool_bodies;
mod true_arm;
mod turntable;

pub use engine::{Hand, TowerPhysics};
pub use machine::{Machine, describe_as_perfect};
pub use tool_bodies::{ToolBodies, TrueProbe};
pub use turntable::Turntable;
