//! Vision during a game. [`Vision`] answers [`Job`]s in order; the same jobs always give the same answers.

mod classic;
mod patch;
mod tool;
mod track;
mod watch;

use tower::{BlockSet, BlockSize, Variant};

use crate::Camera;
pub use crate::job::{
    Answer, CameraTrouble, Change, Job, LAYERS_MOVED_M, Marker, Motion, RIDING_M, Rider, SceneState, Sighting,
    ToolSighting, View, Watched,
};
pub use crate::jpeg::{decode_bgr, decode_grey, encode_jpeg};
pub use crate::marker::{MARKER_CELLS, marker_cells};
use crate::survey::Surveyor;
use classic::Scaled;
use tool::ToolFinder;
use track::Tracker;
use watch::Watcher;

pub struct Vision {
    surveyor: Surveyor,
    tool: ToolFinder,
    tracker: Option<Tracker>,
    watcher: Option<Watcher>,
    block_size: BlockSize,
    follows_tower: bool,
}

impl Vision {
    pub fn new(camera: Camera, set: BlockSet, markers: Vec<Marker>) -> Self {
        let shrink = set.size.scale().recip();
        let (surveyor, tool) = (Surveyor::new(camera.scaled(shrink), set.scaled(shrink)), ToolFinder::new(&markers));
        Self { surveyor, tool, tracker: None, watcher: None, block_size: set.size, follows_tower: false }
    }

    /// See [`Surveyor::trust_camera`].
    pub fn trust_camera(&mut self) {
        self.surveyor.trust_camera();
    }

    /// A tower that people hold is found afresh in each look, and nothing is watched for, since all of it moves. So that is
    /// only done with no arm in use.
    pub fn expect(&mut self, variant: Variant, has_arm: bool) {
        self.follows_tower = variant == Variant::Pass && !has_arm;
        if variant == Variant::Casino {
            self.surveyor.expect_pale_print();
        }
    }

    pub fn run(&mut self, job: &Job) -> Answer {
        self.answer(job).unwrap_or_else(Answer::Unable)
    }

    fn answer(&mut self, job: &Job) -> Result<Answer, String> {
        let (scale, shrink) = (self.block_size.scale(), self.block_size.scale().recip());
        let camera = self.surveyor.camera().scaled(scale);
        match job {
            Job::Survey { views } => {
                let sighting = self.surveyor.survey(&views.scaled(shrink)).map_err(|error| error.to_string())?;
                self.tracker = None;
                // A new watcher would take a hand that came during the survey for part of the room.
                self.watcher = self.watcher.take().and_then(Watcher::after_survey);
                Ok(Answer::Tower(sighting.scaled(scale)))
            }
            Job::Identify { views, tower, variant } => {
                let read = self.surveyor.identify(&views.scaled(shrink), &tower.scaled(shrink), *variant);
                read.map(Answer::Blocks).map_err(|error| error.to_string())
            }
            Job::Watch { .. } if self.follows_tower => Ok(Answer::Scene(SceneState::default())),
            Job::Look { views, expected, unsure } => {
                let look = if self.follows_tower { Surveyor::follow } else { Surveyor::look };
                let seen = look(&mut self.surveyor, &views.scaled(shrink), &expected.scaled(shrink), unsure);
                seen.map(|seen| Answer::Tower(seen.scaled(scale))).map_err(|error| error.to_string())
            }
            Job::LookAfresh { views, expected } => {
                let seen = self.surveyor.look_afresh(&views.scaled(shrink), &expected.scaled(shrink));
                seen.map(|seen| Answer::Tower(seen.scaled(scale))).map_err(|error| error.to_string())
            }
            Job::FindTool { frame, expected } => self.tool.find(&camera, frame, expected).map(Answer::Tool),
            Job::FindMarkers { frame } => crate::calibrate::find_markers(frame).map(Answer::Markers),
            Job::StartTracking { view, tower, pushed, heading_rad } => {
                self.tracker = None;
                self.tracker = Some(Tracker::start(&camera, view, tower, *pushed, *heading_rad)?);
                Ok(Answer::Motion(Motion::default()))
            }
            Job::Track { view } => {
                let tracker =
                    self.tracker.as_mut().ok_or("there is no reference to compare with; start tracking first")?;
                tracker.track(view).map(Answer::Motion)
            }
            Job::Watch { view, watched, afresh } => {
                self.watcher.take_if(|_| *afresh);
                let scene = Watcher::watch(&mut self.watcher, &camera, view, watched, self.block_size)?;
                if let Some(nudge) = self.watcher.as_mut().and_then(|watcher| watcher.nudge.take()) {
                    self.surveyor.turn_camera(nudge);
                }
                Ok(Answer::Scene(scene))
            }
        }
    }
}
