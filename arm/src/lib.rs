//! The arm's kinematics and the shape of its tool.

mod chain;
mod finger;
mod level;
mod mount;
mod tool;
mod tool_end;
mod urdf;

pub use chain::{Arm, Axis, Joints, LinkPoses, MAX_AXES};
pub use finger::Finger;
pub use level::solve_level;
pub use mount::Mount;
pub use tool::{Jaws, Probe, Tool};
pub use tool_end::ToolEnd;
pub use urdf::{UrdfError, built_in_urdf};
