//! Pictures and calibrations from files.

mod calibration;
mod picture;

pub use calibration::{CalibrationError, load_calibration};
pub use picture::{Picture, PictureError};
