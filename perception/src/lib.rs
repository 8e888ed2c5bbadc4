//! From pictures to block poses, the tool's pose and hands.

pub mod camera;
pub mod capture;
mod fit;
pub mod frame;
pub mod live;
mod raster;
pub mod survey;

pub use camera::{Camera, Intrinsics};
pub use frame::{Frame, Region};
