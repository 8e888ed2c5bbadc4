//! What `see` and `advise` share: finding the tower in a picture, and drawing it there.

use std::path::{Path, PathBuf};

use perception::input::{Picture, load_calibration};
use perception::see::{Advised, Known, SeeError, Seen, is_overlay, see};
use tower::Pose;
use tower::files::Destination;

use super::rig_args::SetArgs;
use crate::failure::Failure;

const MOST_MORE: usize = 15;

#[derive(clap::Args)]
pub struct PictureArgs {
    /// More pictures of the same tower, from other sides, which decide the slots that the first does not
    #[arg(value_name = "MORE", num_args = 0..=MOST_MORE)]
    more: Vec<PathBuf>,
    /// The camera's calibration, from ROS, OpenCV or Kalibr [default: from EXIF, or estimated]
    #[arg(long, value_name = "INFO.yaml")]
    camera: Option<PathBuf>,
    /// Write the picture with the blocks, and any advised move, drawn over it. It replaces only an earlier overlay
    #[arg(long, value_name = "OUT.png")]
    overlay: Option<PathBuf>,
    #[command(flatten)]
    set: SetArgs,
}

pub struct Photo<'a> {
    pub seen: Seen,
    /// The first picture that could be read.
    path: &'a Path,
    picture: Picture,
    overlay: Option<Destination<'a>>,
}

impl PictureArgs {
    pub fn are_given(&self) -> bool {
        self.camera.is_some() || self.overlay.is_some() || !self.more.is_empty()
    }

    pub fn look<'a>(
        &'a self,
        path: &'a Path,
        picture: Picture,
        table_from_camera: Option<Pose>,
    ) -> Result<Photo<'a>, Failure> {
        let destination = |out: &'a Path| {
            let is_input = out.canonicalize().is_ok_and(|out| {
                self.more
                    .iter()
                    .map(PathBuf::as_path)
                    .chain([path])
                    .any(|input| input.canonicalize().is_ok_and(|input| input == out))
            });
            Destination::new(out, move |earlier| !is_input && is_overlay(earlier))
        };
        let overlay = self.overlay.as_deref().map(destination).transpose().map_err(Failure::bad_input)?;
        let intrinsics = self.camera.as_deref().map(load_calibration).transpose().map_err(Failure::bad_input)?;
        // A picture is read as if its blocks were classic ones.
        let scale = self.set.scale();
        let table_from_camera =
            table_from_camera.map(|pose| Pose::from_parts((pose.translation.vector / scale).into(), pose.rotation));
        let more = self.more.iter().map(|path| (path.as_path(), Picture::load(path)));
        let (mut best, mut refusals): (Option<(Seen, &Path, Picture)>, _) = (None, Vec::new());
        for (rank, (path, picture)) in [(path, Ok(picture))].into_iter().chain(more).enumerate() {
            let picture = picture.map_err(Failure::bad_input)?;
            // The pose is that of the first picture alone.
            match (
                see(&picture, &Known { intrinsics, table_from_camera: table_from_camera.filter(|_| rank == 0) }),
                &mut best,
            ) {
                (Ok(seen), None) => best = Some((seen, path, picture)),
                (Ok(other), Some((seen, ..))) => seen.merge(&other).map_err(|error| unseen(path, error))?,
                (Err(error), _) if error.is_bad_input() || (rank == 0 && table_from_camera.is_some()) => {
                    return Err(unseen(path, error));
                }
                (Err(error), _) => refusals.push(format!("{}: {error}", path.display())),
            }
        }
        let (mut seen, path, picture) = best.ok_or_else(|| Failure::not_done(refusals.join("\n")))?;
        for block in &mut seen.blocks {
            block.pose.translation.vector *= scale;
            block.sigma_m *= scale;
        }
        refusals.iter().for_each(|refusal| tracing::warn!("{refusal} That picture is left out."));
        Ok(Photo { seen, path, picture, overlay })
    }
}

impl Photo<'_> {
    /// Does nothing unless one was asked for.
    pub fn write_overlay(&self, advised: Advised) -> Result<(), Failure> {
        let Some(overlay) = &self.overlay else { return Ok(()) };
        let png = self.seen.overlay(&self.picture, advised).map_err(|error| unseen(self.path, error))?;
        overlay.write(&png).map_err(Failure::bad_input)
    }
}

fn unseen(path: &Path, error: SeeError) -> Failure {
    let message = format!("{}: {error}", path.display());
    if error.is_bad_input() { Failure::bad_input(message) } else { Failure::not_done(message) }
}
