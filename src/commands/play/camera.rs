//! A rig that is only a camera, which is placed by the tower in its first picture.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use perception::capture::Capture;
use perception::input::{Picture, load_calibration};
use perception::see::{Known, see};
use perception::{Frame, Intrinsics, Region};
use rig::{BlocksSection, Rig};
use tower::BlockSize;

use crate::commands::rig_args::DEFAULT_PRESET;
use crate::failure::Failure;
use crate::output::tell;

const USUAL_SIZE_PX: [u32; 2] = [1280, 720];
/// A webcam's first frames are dark, until its exposure has settled.
pub const WARMING_UP: Duration = Duration::from_secs(1);
const FRAME_WITHIN: Duration = Duration::from_secs(5);
const POLL_PERIOD: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
#[group(id = "camera_alone")]
#[command(next_help_heading = "Refereeing with a camera and no rig file")]
pub struct Args {
    /// A webcam such as /dev/video0, or a stream's URL. Add #rotate=90 for a camera on its side
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["sim", "rig"])]
    pub camera: Option<String>,
    /// The size of its pictures, after any rotation [default: 1280x720]
    #[arg(long, value_name = "WxH", requires = "camera", value_parser = size)]
    camera_size: Option<[u32; 2]>,
    /// Its calibration, as ROS camera_info or OpenCV YAML [default: estimated from the tower]
    #[arg(long, value_name = "INFO.yaml", requires = "camera", conflicts_with = "camera_size")]
    camera_info: Option<PathBuf>,
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let sides = text.split_once('x').and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    sides.map(Into::into).ok_or("give the width and height in pixels, as in 1280x720")
}

impl Args {
    /// The arm in it is a preset's, and is never opened.
    pub fn rig(&self, source: &str, json: bool) -> Result<Rig, Failure> {
        let mut rig = Rig::preset(DEFAULT_PRESET).map_err(Failure::bad_input)?;
        let intrinsics = self.camera_info.as_deref().map(load_calibration).transpose().map_err(Failure::bad_input)?;
        let [width_px, height_px] = self.camera_size.unwrap_or(USUAL_SIZE_PX);
        let frame =
            first_frame(source, &intrinsics.unwrap_or(Intrinsics { width_px, height_px, ..rig.camera.intrinsics }))?;
        let picture = Picture::decode(&frame.jpeg, Path::new(source)).map_err(Failure::not_done)?;
        let seen = see(&picture, &Known { intrinsics, table_from_camera: None })
            .map_err(|error| Failure::not_done(format!("{source}: {error}")))?;
        let (pose, BlockSize { length_m, width_m, thickness_m }) = (seen.camera.table_from_camera, seen.tower.size);
        tell(format!("The camera is {:.0} mm from the tower.", pose.translation.vector.xy().norm() * 1e3), json);
        rig.camera.source = source.into();
        rig.camera.intrinsics = seen.camera.intrinsics;
        rig.camera.position_m = pose.translation.vector.into();
        rig.camera.orientation = pose.rotation.coords.into();
        rig.blocks = BlocksSection { length_m, width_m, thickness_m, ..rig.blocks };
        Ok(rig)
    }
}

fn first_frame(source: &str, intrinsics: &Intrinsics) -> Result<Frame, Failure> {
    let refused = |error| Failure::bad_input(format!("{error}\nWith --camera, the size is set by --camera-size."));
    let mut capture = Capture::open(source, intrinsics).map_err(refused)?;
    std::thread::sleep(WARMING_UP);
    next_frame(&mut capture, source, intrinsics)
}

pub fn next_frame(capture: &mut Capture, source: &str, intrinsics: &Intrinsics) -> Result<Frame, Failure> {
    capture.request(0, Region::whole(intrinsics));
    let asked_at = Instant::now();
    while asked_at.elapsed() < FRAME_WITHIN {
        if let Some((_, frame)) = capture.poll().pop() {
            return Ok(frame);
        }
        std::thread::sleep(POLL_PERIOD);
    }
    let silent = || format!("the camera {source} has stopped sending frames. Check its cable.");
    Err(Failure::not_done(capture.problem().map_or_else(silent, |problem| problem.to_string())))
}
