//! Why a tower could not be measured.

use crate::fit::MAX_LAYERS;

/// More views than this add nothing but time.
pub(super) const MOST_VIEWS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SurveyError {
    #[error("the tower is measured from 1 to {MOST_VIEWS} views, not {0}")]
    Views(usize),
    #[error(
        "a frame is damaged, or is not the camera's whole picture. Check the camera's cable, and its size in the rig file."
    )]
    Frame,
    #[error(
        "no tower was found on the turntable. Centre it, light it well, and check the camera's pose in the rig file."
    )]
    NoTower,
    #[error("the tower cannot be seen. Clear the camera's view, and check the light.")]
    Hidden,
    #[error("the expected tower must have 1 to {MAX_LAYERS} layers of three slots, and finite poses")]
    Expected,
}
