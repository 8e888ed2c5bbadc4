//! All that a page shows of one moment, kept up from what the player is given and what it reports.

use std::collections::VecDeque;

use controller::event::Report;
use perception::{Frame, Region};
use serde::Serialize;
use tower::Pose;
use tower::geometry::wrap;

use crate::story::{Event, Question, Setting, Story};
use crate::view::Shot;

/// Fifteen seconds of the player's readings, which holds a whole push.
const TRAIL_LENGTH: usize = 150;

/// The little of a tick that the page needs.
pub(crate) enum Happening {
    Report(Report),
    Frame(Frame),
    Hold,
    /// Vision has measured where the camera and the table really stand.
    Sighted {
        table_from_camera: Pose,
        table_angle_rad: f64,
    },
}

#[derive(Clone, Copy)]
struct Reading {
    time_s: f64,
    force_n: f64,
    table_angle_rad: f64,
}

/// The part of the page that changes all the time.
#[derive(Serialize)]
pub(crate) struct Now {
    time_s: f64,
    /// Each reading's age in milliseconds and its force in millinewtons, oldest first.
    forces: Vec<[i32; 2]>,
}

pub(crate) struct Board {
    setting: Setting,
    story: Story,
    /// Grows with every change to the setting or the story.
    story_id: u64,
    time_s: f64,
    trail: VecDeque<Reading>,
    /// What the turntable's encoder is off by.
    table_error_rad: f64,
    /// The latest whole frame, crop and small frame.
    shots: [Option<Shot>; 3],
    frames: u64,
}

impl Board {
    pub fn new(setting: Setting) -> Self {
        Self {
            setting,
            story: Story::default(),
            story_id: 1,
            time_s: 0.0,
            trail: VecDeque::new(),
            table_error_rad: 0.0,
            shots: Default::default(),
            frames: 0,
        }
    }

    /// The score and the picture carry over.
    pub fn begin_game(&mut self, setting: Setting) {
        let old = std::mem::replace(self, Self::new(setting));
        (self.story_id, self.frames, self.shots) = (old.story_id, old.frames, old.shots);
        self.change_story().scoreboard = old.story.scoreboard;
    }

    /// Returns the move, call or fault that this was, if it was one.
    pub fn take_in(&mut self, time_s: f64, happening: Happening) -> Option<&Event> {
        self.time_s = time_s;
        match happening {
            Happening::Report(Report::State(state)) => {
                if self.trail.len() == TRAIL_LENGTH {
                    self.trail.pop_front();
                }
                self.trail.push_back(Reading {
                    time_s,
                    force_n: state.force_n,
                    table_angle_rad: state.table_angle_rad,
                });
            }
            Happening::Report(report) => {
                self.story_id += 1;
                return self.story.hear(&self.setting, self.story_id, time_s, report);
            }
            Happening::Hold => self.change_story().hold(),
            Happening::Frame(frame) => self.keep(frame),
            Happening::Sighted { table_from_camera, table_angle_rad } => {
                self.story_id += 1;
                self.setting.camera.table_from_camera = table_from_camera;
                self.table_error_rad = wrap(table_angle_rad - self.table_angle_rad(time_s));
            }
        }
        None
    }

    pub fn story(&self) -> &Story {
        &self.story
    }

    pub fn change_story(&mut self) -> &mut Story {
        self.story_id += 1;
        &mut self.story
    }

    pub fn ask(&mut self, question: impl FnOnce(u64) -> Question) {
        let id = self.story_id + 1;
        self.change_story().ask(question(id));
    }

    pub fn story_id(&self) -> u64 {
        self.story_id
    }

    pub fn players(&self) -> usize {
        self.setting.players.len()
    }

    pub fn told(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Told<'a> {
            #[serde(flatten)]
            setting: &'a Setting,
            #[serde(flatten)]
            story: &'a Story,
        }
        Told { setting: &self.setting, story: &self.story }
    }

    pub fn now(&self) -> Now {
        let point =
            |reading: &Reading| [self.time_s - reading.time_s, reading.force_n].map(|x| (x * 1e3).round() as i32);
        Now { time_s: self.time_s, forces: self.trail.iter().map(point).collect() }
    }

    pub fn shots(&self) -> impl Iterator<Item = &Shot> {
        self.shots.iter().flatten()
    }

    fn keep(&mut self, Frame { region, jpeg }: Frame) {
        let is_whole = region == Region::whole(&self.setting.camera.intrinsics);
        let kind = if region.shrink > 1 { 2 } else { usize::from(!is_whole) };
        let table_angle_rad = self.table_angle_rad(self.time_s - self.setting.camera_latency_s) + self.table_error_rad;
        self.frames += 1;
        self.shots[kind] = Some(Shot { id: self.frames, region, table_angle_rad, jpeg });
    }

    /// By the encoder, between the readings on either side of a recent time.
    fn table_angle_rad(&self, time_s: f64) -> f64 {
        let next = self.trail.partition_point(|reading| reading.time_s <= time_s);
        match (next.checked_sub(1).map(|last| self.trail[last]), self.trail.get(next).copied()) {
            (Some(before), Some(after)) => {
                let share = (time_s - before.time_s) / (after.time_s - before.time_s);
                before.table_angle_rad + share * (after.table_angle_rad - before.table_angle_rad)
            }
            (before, after) => before.or(after).map_or(0.0, |reading| reading.table_angle_rad),
        }
    }
}
