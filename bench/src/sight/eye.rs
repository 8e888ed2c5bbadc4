//! Vision with a stopwatch.

use std::collections::BTreeMap;

use perception::Camera;
use perception::live::{Answer, Job, Vision};
use tower::{BlockSet, Variant};

use super::studio::markers;
use crate::cpu_timed;

/// Processor seconds of each piece of work, by its kind.
pub type Times = BTreeMap<String, Vec<f64>>;

pub fn timed<T>(times: &mut Times, kind: &str, work: impl FnOnce() -> T) -> T {
    let (result, seconds) = cpu_timed(work);
    times.entry(kind.to_owned()).or_default().push(seconds);
    result
}

pub struct Eye {
    vision: Vision,
    pub times: Times,
}

impl Eye {
    pub fn new(camera: Camera) -> Self {
        Self { vision: Vision::new(camera, BlockSet::CLASSIC, markers()), times: Times::new() }
    }

    pub fn expecting(mut self, variant: Variant) -> Self {
        self.vision.expect(variant, true);
        self
    }

    pub fn ask(&mut self, job: &Job) -> Answer {
        timed(&mut self.times, job.name(), || self.vision.run(job))
    }
}
