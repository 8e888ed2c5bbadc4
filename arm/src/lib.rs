//! The arm's kinematics and the shape of its tool.

mod chain;
mod level;
mod mount;
pub mod tool;
mod urdf;

pub use chain::{Arm, Axis, Joints, MAX_AXES, Stance};
pub use level::solve_level;
pub use mount::Mount;
pub use urdf::{UrdfError, built_in_urdf};
