//! The ratios, over all the seeds together.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

/// Times are in seconds of processor time, on all threads together.
#[derive(Serialize)]
pub(super) struct Run {
    pub seed: u64,
    pub robot_moves: u32,
    pub game_time_s: f64,
    pub play_s: f64,
    pub calibration_s: f64,
    pub first_motion_s: f64,
    pub replay_s: f64,
    pub see_s: Option<f64>,
    pub pushing_real_time_factor: Option<f64>,
    pub parts_s: BTreeMap<String, f64>,
}

#[derive(Serialize)]
pub struct Report {
    play_real_time_factor: f64,
    with_calibration_real_time_factor: f64,
    first_motion_s: Option<f64>,
    pushing_real_time_factor: Option<f64>,
    replay_real_time_factor: f64,
    see_s: Option<f64>,
    /// For each second of the game.
    parts_ms: BTreeMap<String, f64>,
    runs: Vec<Run>,
}

impl Report {
    pub(super) fn new(runs: Vec<Run>) -> Self {
        let sum = |of: fn(&Run) -> f64| runs.iter().map(of).sum::<f64>();
        let mean = |of: fn(&Run) -> Option<f64>| {
            let values: Vec<f64> = runs.iter().filter_map(of).collect();
            (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
        };
        let (game_time_s, mut parts_ms) = (sum(|run| run.game_time_s), BTreeMap::new());
        for (part, time_s) in runs.iter().flat_map(|run| &run.parts_s) {
            *parts_ms.entry(part.clone()).or_default() += 1e3 * time_s / game_time_s;
        }
        Self {
            play_real_time_factor: game_time_s / sum(|run| run.play_s),
            with_calibration_real_time_factor: game_time_s / sum(|run| run.play_s + run.calibration_s),
            first_motion_s: mean(|run| Some(run.first_motion_s)),
            pushing_real_time_factor: mean(|run| run.pushing_real_time_factor),
            replay_real_time_factor: game_time_s / sum(|run| run.replay_s),
            see_s: mean(|run| run.see_s),
            parts_ms,
            runs,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moves: u32 = self.runs.iter().map(|run| run.robot_moves).sum();
        writeln!(out, "Simulated games: {}, with {moves} moves. Times are those of one core.\n", self.runs.len())?;
        for (measure, value) in [
            ("A dry run with its log, times real time", Some(self.play_real_time_factor)),
            ("The same with its calibration", Some(self.with_calibration_real_time_factor)),
            ("To the game's first motion, with nothing kept, s", self.first_motion_s),
            ("The tower during a push, times real time", self.pushing_real_time_factor),
            ("replay --check, times real time", Some(self.replay_real_time_factor)),
            ("see on a calibrated frame, s", self.see_s),
        ] {
            writeln!(out, "{measure:<52}{:>7}", value.map_or("none".into(), |value| format!("{value:.2}")))?;
        }
        write!(out, "\nMilliseconds for each second of a game")?;
        let mut parts = Vec::from_iter(&self.parts_ms);
        parts.sort_by(|a, b| b.1.total_cmp(a.1));
        parts.iter().try_for_each(|(part, time_ms)| write!(out, "\n{part:<52}{time_ms:>7.1}"))
    }
}
