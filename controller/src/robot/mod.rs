//! The robot's parts. Only they reach into the control loop: a skill is given the ones that it uses.

mod approach;
mod belief;
mod clearance;
mod context;
mod eyes;
mod feeler;
pub mod home;
mod motion;
mod parts;
mod power;
mod tilt;
mod touch;
mod travel;

pub use approach::{ApproachAxis, PosedAxis};
pub use belief::{Belief, Effort, Grasp, Grip};
pub use context::{Context, Step};
pub use eyes::{Eyes, Tracker};
pub use feeler::{Feeler, Felt};
pub use motion::{Motion, TAKE_UP_PACE};
pub use parts::Robot;
pub use tilt::Tilt;
pub use touch::{Level, Touch};
pub use travel::NEAR_PACE;
