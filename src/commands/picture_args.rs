//! What `see` and `advise` share: finding the tower in a picture, and drawing it there.

use std::path::{Path, PathBuf};

use perception::input::{Picture, load_calibration};
use perception::see::{Known, SeeError, Seen, is_overlay, see};
use tower::files::Destination;
use tower::{Pose, Slot};

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct PictureArgs {
    /// The camera's calibration, from ROS, OpenCV or Kalibr [default: from EXIF, or estimated]
    #[arg(long, value_name = "INFO.yaml")]
    camera: Option<PathBuf>,
    /// Write the picture with the blocks, and any advised move, drawn over it. It replaces only an earlier overlay
    #[arg(long, value_name = "OUT.png")]
    overlay: Option<PathBuf>,
}

pub struct Photo<'a> {
    pub seen: Seen,
    path: &'a Path,
    picture: Picture,
    overlay: Option<Destination<'a>>,
}

impl PictureArgs {
    pub fn are_given(&self) -> bool {
        self.camera.is_some() || self.overlay.is_some()
    }

    pub fn look<'a>(
        &'a self,
        path: &'a Path,
        picture: Picture,
        table_from_camera: Option<Pose>,
    ) -> Result<Photo<'a>, Failure> {
        let destination = |out: &'a Path| {
            let is_input = out.canonicalize().is_ok_and(|out| path.canonicalize().is_ok_and(|input| input == out));
            Destination::new(out, move |earlier| !is_input && is_overlay(earlier))
        };
        let overlay = self.overlay.as_deref().map(destination).transpose().map_err(Failure::bad_input)?;
        let intrinsics = self.camera.as_deref().map(load_calibration).transpose().map_err(Failure::bad_input)?;
        let seen = see(&picture, &Known { intrinsics, table_from_camera }).map_err(|error| unseen(path, error))?;
        Ok(Photo { seen, path, picture, overlay })
    }
}

impl Photo<'_> {
    /// Does nothing unless one was asked for.
    pub fn write_overlay(&self, marked: Option<Slot>) -> Result<(), Failure> {
        let Some(overlay) = &self.overlay else { return Ok(()) };
        let png = self.seen.overlay(&self.picture, marked).map_err(|error| unseen(self.path, error))?;
        overlay.write(&png).map_err(Failure::bad_input)
    }
}

fn unseen(path: &Path, error: SeeError) -> Failure {
    let message = format!("{}: {error}", path.display());
    if error.is_bad_input() { Failure::bad_input(message) } else { Failure::not_done(message) }
}
