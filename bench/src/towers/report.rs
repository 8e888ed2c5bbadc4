//! The figures of a run, for programs and for people.

use std::fmt;

use serde::Serialize;
use tower::{BlockSet, SLOTS_PER_LAYER};

use super::patterns::{Patterns, loose_share, pattern_share};
use super::trial::Stand;
use super::{Measured, Trial};
use crate::Seeds;
use crate::stats::{self, Estimate};

type Layers = [[bool; SLOTS_PER_LAYER]];

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    seeds: Seeds,
    set: BlockSet,
    #[serde(flatten)]
    values: Figures<Option<f64>>,
    /// The worst of all the stands, like `layer_force_error`.
    drift_mm: f64,
    layer_force_error: f64,
    stands: Vec<Stands>,
    /// At 95%, from drawing the seeds again: layers of one tower are not independent.
    intervals: Figures<Option<Estimate>>,
    real: Option<Measured>,
}

/// Forces and speeds are medians.
#[derive(Clone, Debug, Serialize)]
struct Figures<T> {
    loose_share: T,
    layer_patterns: Patterns<T>,
    loose_force_n: T,
    real_time_factor: T,
    pushing_real_time_factor: T,
    resting_step_us: T,
}

/// The worst of several towers that stood alike.
#[derive(Clone, Debug, Serialize)]
struct Stands {
    towers: usize,
    layers: usize,
    seconds: f64,
    drift_mm: f64,
    layer_force_error: f64,
    deepest_overlap_mm: f64,
}

impl Stands {
    fn of(stands: &[Stand]) -> Option<Self> {
        let Stand { layers, seconds, .. } = *stands.first()?;
        let worst = |figure: fn(&Stand) -> f64| stands.iter().map(figure).fold(0.0, f64::max);
        Some(Self {
            towers: stands.len(),
            layers,
            seconds,
            drift_mm: worst(|stand| stand.drift_m * 1e3),
            layer_force_error: worst(|stand| stand.layer_force_error),
            deepest_overlap_mm: worst(|stand| stand.deepest_overlap_m * 1e3),
        })
    }
}

impl Report {
    pub(super) fn new(
        set: BlockSet,
        seeds: Seeds,
        trials: &[Trial],
        long: &[Vec<Stand>],
        real: Option<Measured>,
    ) -> Self {
        // Every tower has as many layers, so the mean of their shares is the share of all.
        let share =
            |of: &dyn Fn(&Layers) -> f64| stats::mean(&trials.iter().map(|trial| of(&trial.loose)).collect::<Vec<_>>());
        let median = |of: fn(&Trial) -> Option<f64>| stats::median(&trials.iter().filter_map(of).collect::<Vec<_>>());
        let intervals = Figures {
            loose_share: share(&loose_share),
            layer_patterns: Patterns::from_fn(|pattern| share(&|layers| pattern_share(layers, pattern))),
            loose_force_n: stats::bootstrap(trials, |trials| {
                stats::quantile(trials.iter().flat_map(|trial| &trial.loose_forces_n).copied(), 0.5)
            }),
            real_time_factor: median(|trial| Some(trial.stand.real_time_factor)),
            pushing_real_time_factor: median(|trial| trial.pushing_real_time_factor),
            resting_step_us: median(|trial| Some(trial.resting_step_s? * 1e6)),
        };
        let value = |estimate: Option<Estimate>| Some(estimate?.value);
        let values = Figures {
            loose_share: value(intervals.loose_share),
            layer_patterns: intervals.layer_patterns.map(value),
            loose_force_n: value(intervals.loose_force_n),
            real_time_factor: value(intervals.real_time_factor),
            pushing_real_time_factor: value(intervals.pushing_real_time_factor),
            resting_step_us: value(intervals.resting_step_us),
        };
        let short: Vec<Stand> = trials.iter().map(|trial| trial.stand).collect();
        let stands: Vec<Stands> = [&short].into_iter().chain(long).filter_map(|stands| Stands::of(stands)).collect();
        let drift_mm = stands.iter().map(|stands| stands.drift_mm).fold(0.0, f64::max);
        let layer_force_error = stands.iter().map(|stands| stands.layer_force_error).fold(0.0, f64::max);
        Self { seeds, set, values, drift_mm, layer_force_error, stands, intervals, real }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [length, width, thickness] = <[f64; 3]>::from(self.set.size.half_extents_m() * 2e3);
        writeln!(
            out,
            "Seeds {}: {} blocks of {length:.0} × {width:.0} × {thickness:.0} mm\n",
            self.seeds, self.set.count
        )?;

        let row = |name: &str, simulated: Option<Estimate>, real: Option<f64>, unit: f64, digits: usize| {
            let simulated = simulated.map_or("-".to_owned(), |estimate| format!("{:.digits$}", estimate.times(unit)));
            let real = real.map_or(String::new(), |real| format!("{:.digits$}", real * unit));
            format!("{name:<36}{simulated:<28}{real}").trim_end().to_owned()
        };
        let (figures, real) = (&self.intervals, self.real);
        let (patterns, real_patterns) = (figures.layer_patterns, real.map(|real| real.layer_patterns));
        let real_heading = real.map_or(String::new(), |real| format!("Real ({} layers)", real.layers));
        let lines = [
            format!("{:<36}{:<28}{real_heading}", "", "Simulated (95% interval)").trim_end().to_owned(),
            row("Loose blocks, %", figures.loose_share, real.map(|real| real.loose_share), 100.0, 1),
            row("Centre loose, % of layers", patterns.centre, real_patterns.map(|real| real.centre), 100.0, 1),
            row("Both sides loose", patterns.both_sides, real_patterns.map(|real| real.both_sides), 100.0, 1),
            row("One side loose", patterns.one_side, real_patterns.map(|real| real.one_side), 100.0, 1),
            row("None loose", patterns.none, real_patterns.map(|real| real.none), 100.0, 1),
            row("Force on a loose block, N", figures.loose_force_n, real.and_then(|real| real.loose_force_n), 1.0, 3),
            row("Awake, times real time", figures.real_time_factor, None, 1.0, 1),
            row("Pushing a block, times real time", figures.pushing_real_time_factor, None, 1.0, 1),
            row("A step at rest, µs", figures.resting_step_us, None, 1.0, 1),
        ];
        write!(out, "{}\n\nStanding awake, the worst of each group", lines.join("\n"))?;
        for Stands { towers, layers, seconds, drift_mm, layer_force_error, deepest_overlap_mm } in &self.stands {
            let (group, error) = (format!("{towers} × {layers} layers for {seconds} s"), layer_force_error * 100.0);
            write!(out, "\n{group:<36}drift {drift_mm:.4} mm, layer forces off by {error:.3}%, ")?;
            write!(out, "overlap {deepest_overlap_mm:.3} mm")?;
        }
        Ok(())
    }
}
