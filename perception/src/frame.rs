//! A piece of one camera frame, as the player receives it and the log keeps it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A rectangle of the camera's picture, shrunk by a whole factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    pub x_px: u32,
    pub y_px: u32,
    pub width_px: u32,
    pub height_px: u32,
    /// Each pixel of the frame averages a square of this many camera pixels a side; it divides the width and height.
    pub shrink: u32,
}

impl Region {
    pub fn whole(intrinsics: &crate::Intrinsics) -> Self {
        Self { x_px: 0, y_px: 0, width_px: intrinsics.width_px, height_px: intrinsics.height_px, shrink: 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub region: Region,
    pub jpeg: Arc<[u8]>,
}
