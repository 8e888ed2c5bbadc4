//! The simulated tower beside real ones.

pub mod marginal;
mod measured;
mod patterns;
mod report;
mod trial;

use tower::BlockSet;

use crate::{RunError, Runner, Seeds};
pub use measured::{Measured, MeasuredError};
pub use report::Report;
pub use trial::{Trial, pushing_real_time_factor};

/// A game's tower can grow to twice its first height.
const TALL_FACTOR: usize = 2;
const LONG_STAND_S: f64 = 60.0;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub set: BlockSet,
    /// How long each seed's tower stands awake.
    pub stand_s: f64,
    /// How many of the seeds also stand for a minute, at the set's height and at twice that.
    pub long_stands: u64,
}

/// Builds, pushes and stands each seed's tower.
pub fn run(
    runner: &Runner,
    settings: Settings,
    seeds: Seeds,
    real: Option<Measured>,
) -> Result<(Report, Vec<Trial>), RunError> {
    let Settings { set, stand_s, long_stands } = settings;
    let trials = runner.run("tower", &(set, stand_s), seeds, |seed| Trial::run(set, stand_s, seed))?;
    let mut stands = Vec::new();
    if let Some(seeds) = seeds.take(long_stands) {
        for set in [set, BlockSet { count: TALL_FACTOR * set.count, ..set }] {
            let name = format!("{} layers for {LONG_STAND_S} s", set.layers());
            stands.push(runner.run(&name, &set, seeds, |seed| trial::long_stand(set, LONG_STAND_S, seed))?);
        }
    }
    Ok((Report::new(set, seeds, &trials, &stands, real), trials))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_run_reports_loose_blocks_that_slide_on_their_own_weight() {
        let settings = Settings { set: BlockSet { count: 18, ..BlockSet::CLASSIC }, stand_s: 0.2, long_stands: 0 };
        let (report, _) = run(&Runner::default(), settings, Seeds::up_to(3), None).unwrap();
        let json = serde_json::to_value(&report).unwrap();
        let figure = |name: &str| json[name].as_f64().unwrap();
        assert!((0.2..0.6).contains(&figure("loose_share")) && (0.02..0.11).contains(&figure("loose_force_n")));
        assert!(figure("drift_mm") < 0.02 && figure("layer_force_error") < 0.005 && figure("real_time_factor") > 0.0);
        let shares = json["layer_patterns"].as_object().unwrap().values().map(|share| share.as_f64().unwrap());
        assert!((shares.sum::<f64>() - 1.0).abs() < 1e-9);
        assert!(report.to_string().contains("Both sides"));
    }
}
