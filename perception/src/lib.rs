//! From pictures to block poses, the tool's pose and hands.

pub mod calibrate;
pub mod camera;
pub mod capture;
mod find;
mod fit;
pub mod frame;
pub mod input;
pub mod live;
mod raster;
pub mod see;
#[cfg(test)]
mod sketch;
pub mod survey;

pub use camera::{Camera, Intrinsics};
pub use frame::{Frame, Region};
