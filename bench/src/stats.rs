//! Figures with 95% confidence intervals. Each is `None` where there is nothing to work it out from.

use std::fmt;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

/// 95% of a normal distribution lies within this many standard deviations.
const Z_95: f64 = 1.959_964;
const RESAMPLES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// In another unit.
    pub fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, low: self.low * factor, high: self.high * factor }
    }

    pub fn interval(&self) -> [f64; 2] {
        [self.low, self.high]
    }
}

impl fmt::Display for Estimate {
    /// As `12.0 (10.5–13.1)`, to the precision asked for.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = out.precision().unwrap_or(1);
        write!(out, "{:.digits$} ({:.digits$}–{:.digits$})", self.value, self.low, self.high)
    }
}

/// The value that `share` of the values lie below, interpolated.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let place = share.clamp(0.0, 1.0) * values.len().checked_sub(1)? as f64;
    let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
    Some(below + place.fract() * (above - below))
}

/// The share of independent trials that hit, with Wilson's interval.
pub fn share(hits: usize, trials: usize) -> Option<Estimate> {
    let (value, spread) = (hits as f64 / trials as f64, Z_95 * Z_95 / trials as f64);
    let centre = (value + spread / 2.0) / (1.0 + spread);
    let half = (spread * value * (1.0 - value) + spread * spread / 4.0).sqrt() / (1.0 + spread);
    (trials > 0).then(|| Estimate { value, low: (centre - half).max(0.0), high: (centre + half).min(1.0) })
}

pub fn mean(values: &[f64]) -> Option<Estimate> {
    bootstrap(values, |values| Some(values.iter().copied().sum::<f64>() / values.len() as f64))
}

pub fn median(values: &[f64]) -> Option<Estimate> {
    bootstrap(values, |values| quantile(values.iter().map(|&&value| value), 0.5))
}

/// Any figure of independent cases, such as seeds, with the interval from drawing the cases again.
/// With fewer than about ten cases the interval is too narrow.
pub fn bootstrap<T>(cases: &[T], figure: impl Fn(&[&T]) -> Option<f64>) -> Option<Estimate> {
    cases.first()?;
    let value = figure(&cases.iter().collect::<Vec<_>>())?;
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut redraw = || -> Vec<&T> { cases.iter().map(|_| &cases[random.random_range(0..cases.len())]).collect() };
    let figures: Vec<f64> = (0..RESAMPLES).filter_map(|_| figure(&redraw())).collect();
    Some(Estimate { value, low: quantile(figures.iter().copied(), 0.025)?, high: quantile(figures, 0.975)? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_their_formulas() {
        assert_eq!(format!("{:.3}", share(8, 10).unwrap()), "0.800 (0.490–0.943)");
        assert_eq!(format!("{:.3}", share(0, 20).unwrap()), "0.000 (0.000–0.161)");
        let values: Vec<f64> = (0..100).map(f64::from).collect();
        let Estimate { value, low, high } = mean(&values).unwrap();
        assert!(value == 49.5 && ((high - low) / 2.0 - Z_95 * 2.887).abs() < 0.4);
        assert_eq!(median(&[9.0, 1.0, 2.0, 4.0]).unwrap().value, 3.0);
    }

    #[test]
    fn nothing_gives_no_figure() {
        assert_eq!((share(0, 0), mean(&[]), median(&[]), quantile([], 0.5)), (None, None, None, None));
    }
}
