//! The simulated webcam.

mod scene;

pub use scene::{Disc, Look, Material, Part, PlacedMarker, Scene};
