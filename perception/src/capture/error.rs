//! Why a camera gives no frames.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the camera or video {name}: {problem}")]
pub struct CaptureError {
    name: String,
    problem: Problem,
}

impl CaptureError {
    pub(super) fn new(name: impl ToString, problem: Problem) -> Self {
        Self { name: name.to_string(), problem }
    }

    pub(super) fn problem(&self) -> &Problem {
        &self.problem
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Problem {
    #[error(
        "it does not exist. Plug the camera in or correct the name; webcams are listed in /dev/v4l/by-id and by-path."
    )]
    Missing,
    #[error("permission denied. For a webcam, run `sudo usermod -aG video $USER`, then log in again.")]
    Permission,
    #[error("it is not a webcam that gives pictures, or it is in use. Close other programs, and try its index0 entry.")]
    NotWebcam,
    #[error("it is damaged, or not a video. Check that another program can play it.")]
    NotVideo,
    #[error("no stream came from that address. Check that its server is running and that a browser shows it.")]
    NoStream,
    #[error("it sends no pictures. Check its cable or its server, and close other programs that use it.")]
    NoPictures,
    #[error("the video has ended. Use a longer one, or a live camera.")]
    Ended,
    #[error("its pictures arrive damaged. Check its cable, and give it a USB port of its own.")]
    Damaged,
    #[error("its pictures are over {0} megapixels. Use a smaller size.")]
    TooLarge(u64),
    #[error(
        "its pictures are {} x {}, but the calibration is for {} x {}. {}", found[0], found[1], calibrated[0],
        calibrated[1], size_remedy(*found, *calibrated)
    )]
    WrongSize { found: [u32; 2], calibrated: [u32; 2] },
    #[error("the rotation must be 0, 90, 180 or 270, in degrees clockwise.")]
    Rotation,
    #[error("the focus must be a whole number, such as #focus=20.")]
    Focus,
    #[error(
        "its focus cannot be set, so it is not the camera that was set up. Remove #focus from its source, and calibrate again."
    )]
    NoFocus,
    #[error("{0}. Check the camera, and start again.")]
    Other(String),
}

fn size_remedy([width, height]: [u32; 2], calibrated: [u32; 2]) -> &'static str {
    if [height, width] == calibrated {
        "If the camera lies on its side, end its source with #rotate=90 or #rotate=270, whichever stands the tower up."
    } else {
        "Set the camera to that size, or calibrate it at this one."
    }
}

impl From<opencv::Error> for Problem {
    fn from(error: opencv::Error) -> Self {
        Self::Other(error.message.trim().to_owned())
    }
}
