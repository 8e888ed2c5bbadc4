//! Records a dry run as `play` does, and adds up the time of each part of it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use controller::event::{Input, Output};
use cpu_time::{ProcessTime, ThreadTime};
use record::Recorder;
use sim::World;
use sim::lockstep::audit::{Motion, MotionDetector};
use sim::lockstep::{Onlooker, Work, is_truth_due};
use tower::Summary;

pub struct Stopwatch {
    log: Recorder,
    began: (ProcessTime, ThreadTime),
    lap: Instant,
    laps: BTreeMap<(&'static str, &'static str), Duration>,
    motion: MotionDetector,
    first_motion: Option<Duration>,
}

/// In seconds of processor time.
pub struct Times {
    pub whole_s: f64,
    pub first_motion_s: f64,
    pub parts_s: BTreeMap<String, f64>,
}

impl Stopwatch {
    pub fn start(log: Recorder) -> Self {
        let (began, lap) = ((ProcessTime::now(), ThreadTime::now()), Instant::now());
        Self { log, began, lap, laps: BTreeMap::new(), motion: MotionDetector::default(), first_motion: None }
    }

    pub fn stop(self, summary: &Summary) -> Times {
        self.log.finish(serde_json::json!(summary));
        let (whole_s, own_s) = (self.began.0.elapsed().as_secs_f64(), self.began.1.elapsed().as_secs_f64());
        // The laps go by the wall clock, which is quicker to read, and which also counts what other programs took.
        let scale = own_s / self.laps.values().sum::<Duration>().as_secs_f64();
        let parts = self.laps.iter().map(|((part, kind), time)| (format!("{part}{kind}"), scale * time.as_secs_f64()));
        Times {
            whole_s,
            first_motion_s: self.first_motion.map_or(whole_s, |time| time.as_secs_f64()),
            parts_s: parts.chain([("log: writing".into(), whole_s - own_s)]).collect(),
        }
    }
}

impl Onlooker for Stopwatch {
    fn exchange(&mut self, now: Duration, inputs: Vec<Input>, outputs: &[Output]) {
        self.log.tick(now, inputs, outputs.to_vec());
    }

    fn attend(&mut self, world: &mut World) {
        if is_truth_due(world) {
            self.log.truth(world.now(), world.blocks());
        }
        if self.first_motion.is_none() && self.motion.watch(world) == Some(Motion::Begun) {
            self.first_motion = Some(self.began.0.elapsed());
        }
    }

    fn did(&mut self, work: Work) {
        let name = match work {
            Work::World => ("physics and devices", ""),
            Work::Drawing(region) if region.shrink > 1 => ("drawing: ", "small frames"),
            Work::Drawing(region) if [region.x_px, region.y_px] == [0; 2] => ("drawing: ", "whole frames"),
            Work::Drawing(_) => ("drawing: ", "crops"),
            Work::Player => ("player", ""),
            Work::Onlooking => ("log: collecting", ""),
            Work::Vision(job) => ("vision: ", job),
            Work::Planning => ("planner", ""),
        };
        let now = Instant::now();
        *self.laps.entry(name).or_default() += now - std::mem::replace(&mut self.lap, now);
    }
}
