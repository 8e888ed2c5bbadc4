//! Judges a recorded push again, once today's player has left the recorded course and cannot do so itself.

use std::time::Duration;

use perception::live::Answer;
use planner::{Attempt, Decision, Probed, PushJudge, PushSample, Verdict};
use rig::Rig;
use serde_json::json;

use super::difference::Difference;

pub(super) struct SecondOpinion {
    /// Today's force for each recorded newton.
    force_ratio: f64,
    spring_n_per_m: f64,
    /// The recorded attempt, and today's if it is on the same block.
    attempts: Option<[Attempt; 2]>,
    /// Each shift of the layers above in this push, as recorded and as today's vision sees it.
    shifts_m: Vec<[f64; 2]>,
}

impl SecondOpinion {
    pub fn new(recorded: &Rig, today: &Rig) -> Self {
        let force_ratio = today
            .force
            .as_ref()
            .zip(recorded.force.as_ref())
            .map_or(1.0, |(today, recorded)| today.newtons_per_unit / recorded.newtons_per_unit);
        Self { force_ratio, spring_n_per_m: today.tool().probe.spring_n_per_m, attempts: None, shifts_m: Vec::new() }
    }

    pub fn planned(&mut self, recorded: &Decision, today: &Decision) {
        let pair =
            |recorded: Attempt| [recorded, today.attempt.filter(|new| new.take == recorded.take).unwrap_or(recorded)];
        self.attempts = recorded.attempt.map(pair);
        self.shifts_m.clear();
    }

    pub fn saw(&mut self, recorded: &Answer, today: &Answer) {
        if let (Answer::Motion(recorded), Answer::Motion(today)) = (recorded, today) {
            self.shifts_m.push([recorded.layers_above_m, today.layers_above_m]);
        }
    }

    pub fn judge(&self, now: Duration, probed: &Probed, samples: &[PushSample]) -> Option<Difference> {
        let [recorded_attempt, todays_attempt] = self.attempts?;
        let as_today = |sample: &PushSample| {
            let shift_m = self.shifts_m.iter().find(|[recorded, _]| *recorded == sample.layers_above_moved_m);
            PushSample {
                force_n: sample.force_n * self.force_ratio,
                layers_above_moved_m: shift_m.map_or(sample.layers_above_moved_m, |[_, today]| *today),
                ..*sample
            }
        };
        let today = self.verdict(&todays_attempt, samples.iter().map(as_today));
        // The player also has reasons of its own to end a push. Only what the change does to the judge is reported.
        if today == Some(probed.verdict) || today == self.verdict(&recorded_attempt, samples.iter().copied()) {
            return None;
        }
        let told = |verdict| json!({ "block": probed.slot.to_string(), "verdict": verdict });
        let today = today.map_or(json!("undecided where the recorded push ended"), |verdict| json!(verdict));
        Some(Difference::whole(now, "verdict", told(json!(probed.verdict)), told(today)))
    }

    fn verdict(&self, attempt: &Attempt, mut samples: impl Iterator<Item = PushSample>) -> Option<Verdict> {
        let mut judge = PushJudge::new(attempt, self.spring_n_per_m);
        samples.find_map(|sample| judge.add(sample)).map(|probed| probed.verdict)
    }
}
