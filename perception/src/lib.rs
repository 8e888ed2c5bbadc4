//! From pictures to block poses, the tool's pose and hands.

pub mod camera;
pub mod capture;
pub mod frame;
pub mod live;

pub use camera::{Camera, Intrinsics};
pub use frame::{Frame, Region};
