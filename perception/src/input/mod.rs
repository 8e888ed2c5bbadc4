//! Pictures and calibrations from files.

mod calibration;
mod document;
mod picture;

pub use calibration::{CalibrationError, load_calibration};
pub use picture::{Picture, PictureError};
