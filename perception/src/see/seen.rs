//! What a picture showed, or why it showed no tower.

use nalgebra::Vector3;
use tower::{Identity, Pose, Slot, Tower};

use crate::Camera;
use crate::fit::Model;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeenBlock {
    pub slot: Slot,
    /// In the table frame if the camera's pose was known, and otherwise in the camera's.
    pub pose: Pose,
    /// Standard deviations of the position, along the same frame's axes.
    pub sigma_m: Vector3<f64>,
    pub identity: Identity,
}

#[derive(Clone, Debug)]
pub struct Seen {
    /// Bottom first: `#` for a block, `.` for a gap, and `?` where the picture does not tell.
    pub layers: Vec<String>,
    /// One for each `#`.
    pub blocks: Vec<SeenBlock>,
    /// The likeliest tower, with a guess for each `?`, in a frame with z = 0 under it. Blocks are taken to be 75 mm long.
    pub tower: Tower,
    /// The camera in the frame of `tower`, with the focal length as given or estimated.
    pub camera: Camera,
    /// Every slot's place, filled or not.
    pub(super) model: Model,
    /// The clockwise quarter turns that bring the picture to `camera`'s.
    pub(super) picture_turns: usize,
}

impl Seen {
    /// The slots marked `?`.
    pub fn unknown_slots(&self) -> impl Iterator<Item = Slot> + '_ {
        self.model.slots().filter(|&slot| self.mark(slot) == b'?')
    }

    pub(super) fn mark(&self, slot: Slot) -> u8 {
        self.layers[slot.layer].as_bytes()[slot.index]
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SeeError {
    #[error(
        "the picture is {} x {} pixels but its calibration is for {} x {}. Use the calibration made at this size, or leave it out.",
        picture_px[0], picture_px[1], calibration_px[0], calibration_px[1]
    )]
    SizeMismatch { picture_px: [u32; 2], calibration_px: [u32; 2] },
    #[error("no tower was found in the picture. Show all of it, sharp and at least four layers high, from the side.")]
    NoTower,
    #[error("the picture is too dark to find a tower in. Add light, or lengthen the exposure.")]
    TooDark,
    #[error("the tower is cut off at the picture's {0}. Move the camera back, so that there is room all round it.")]
    CutOff(&'static str),
    #[error("the tower is too small in the picture for its layers to be told apart. Take it from nearer.")]
    TooSmall,
    #[error(
        "the layers cannot be counted at the tower's {0}. Clear hands and spare blocks away from it, and take it from nearer, in even light."
    )]
    Uncounted(&'static str),
    #[error("this picture is not of the same tower, since {0}. Take all of them in one turn.")]
    OtherTower(String),
    #[error(
        "by the camera's pose, the tower does not stand upright on z = 0. The pose is the camera's in the table frame, \
         in metres, with the camera's z forward, x right and y down."
    )]
    PoseMismatch,
    #[error("OpenCV could not process the picture: {0}")]
    OpenCv(#[from] opencv::Error),
}

impl SeeError {
    /// Whether the files and arguments are at fault, rather than what the picture shows.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::SizeMismatch { .. })
    }
}
