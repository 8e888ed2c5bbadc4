//! From pictures to block poses, the tool's pose and hands.

pub mod calibrate;
pub mod camera;
pub mod capture;
mod convolution;
mod find;
mod fit;
pub mod frame;
pub mod framing;
mod identify;
pub mod input;
mod job;
mod jpeg;
pub mod live;
mod marker;
mod plane;
mod raster;
/// Public only for the program that draws its training pictures.
#[doc(hidden)]
pub mod reader;
pub mod see;
#[cfg(test)]
mod sketch;
pub mod survey;

pub use camera::{Camera, Intrinsics};
pub use frame::{Frame, Region};
