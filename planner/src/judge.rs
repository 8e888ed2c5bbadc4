//! Loose or stuck, as the samples of a push arrive.

use tower::BlockSize;

use crate::belief::Sliding;
use crate::{Attempt, Probed, PushSample, Verdict};

/// The least movement of the layers above that the camera can tell from its noise.
pub(crate) const SEEN_SHIFT_M: f64 = 0.3e-3;
/// Advance that the spring cannot account for proves sliding only beyond this: a cheap arm has 1.5 mm
/// of play and 0.6 mm steps, and the load cell is 0.4 mm late.
const PROVEN_SLIP_M: f64 = 2.8e-3;
/// Where the layers above are allowed to move, the block must be seen to leave them behind.
const SLIP_PER_SHIFT: f64 = 2.0;
const LONGEST_SLIP_M: f64 = 8e-3;
/// The probe touches once the smoothed force passes this share of a free block's, and the noise.
const CONTACT_SHARE: f64 = 0.2;
const CONTACT_N: [f64; 2] = [0.008, 0.03];
/// The weight of a new sample in the smoothed force, which halves the noise and lags by two samples.
const SMOOTHING: f64 = 0.35;

/// Samples that come slowly are not averaged over more than about this long.
const SMOOTHING_S: f64 = 0.05;
/// A real tower rocks with the force and comes back. These cover what the measured ones did behind free blocks: so far for
/// each newton from this layer up, and no farther than this.
const ROCKING_M_PER_N: f64 = 6e-3;
const ROCKING_LAYER: f64 = 10.0;
const MOST_ROCKING_M: f64 = 2.5e-3;
/// Above the height of the real ones, both the lever of the push and the sway for a given tilt go on growing.
const MEASURED_LAYERS: f64 = 18.0;
/// Smoothed noise seldom passes this many of the raw readings' standard deviations.
const NOISE_SDS: f64 = 2.0;

/// Reads one push. It needs the force tared, and no more than a few operations a sample.
#[derive(Clone, Debug)]
pub struct PushJudge {
    attempt: Attempt,
    spring_n_per_m: f64,
    noise_n: f64,
    smooth_n: f64,
    peak_n: f64,
    shift_m: f64,
    /// How far the layers above have gone, rocking included. That much of the slip is not the block's own.
    moved_m: f64,
    last_advance_m: Option<f64>,
    last_time_s: Option<f64>,
    /// Advance made in contact since the force last set a peak that explains all of it.
    slip_m: f64,
    /// The sum and the count of the forces read late in that slip, when the play has been taken up.
    slip_forces: (f64, f64),
    verdict: Option<Probed>,
}

impl PushJudge {
    pub fn new(attempt: &Attempt, spring_n_per_m: f64) -> Self {
        Self {
            attempt: *attempt,
            spring_n_per_m,
            noise_n: 0.0,
            smooth_n: 0.0,
            peak_n: 0.0,
            shift_m: 0.0,
            moved_m: 0.0,
            last_advance_m: None,
            last_time_s: None,
            slip_m: 0.0,
            slip_forces: (0.0, 0.0),
            verdict: None,
        }
    }

    /// For readings that scatter by this standard deviation with nothing touching.
    pub fn with_noise(self, noise_n: f64) -> Self {
        Self { noise_n, ..self }
    }

    /// How much of a shift of the layers above is more than rocking.
    pub fn dragged_m(&self, shift_m: f64) -> f64 {
        let layers = (self.attempt.take.layer + 1) as f64;
        let rocking_m = ROCKING_M_PER_N * self.peak_n * (layers / MEASURED_LAYERS).max(1.0).powi(2);
        (shift_m.abs() - rocking_m.min(MOST_ROCKING_M) * (layers / ROCKING_LAYER).min(1.0)).max(0.0)
    }

    /// Answers as soon as the push is clear, and the same from then on. A sample that is not finite is skipped.
    pub fn add(&mut self, sample: PushSample) -> Option<Probed> {
        let PushSample { advance_m, force_n, layers_above_moved_m, .. } = sample;
        if self.verdict.is_some() || ![advance_m, force_n, layers_above_moved_m].iter().all(|value| value.is_finite()) {
            return self.verdict;
        }
        let farthest_m = self.last_advance_m.unwrap_or(advance_m);
        let step_m = (advance_m - farthest_m).max(0.0);
        self.last_advance_m = Some(farthest_m + step_m);
        let since_s = sample
            .time_s
            .zip(std::mem::replace(&mut self.last_time_s, sample.time_s))
            .map_or(0.0, |(now_s, last_s)| now_s - last_s);
        self.smooth_n += SMOOTHING.max(1.0 - (-since_s / SMOOTHING_S).exp()) * (force_n - self.smooth_n);
        let rise_n = (self.smooth_n - self.peak_n).max(0.0);
        self.peak_n += rise_n;
        let contact_n = (CONTACT_SHARE * self.attempt.expected_force_n).clamp(CONTACT_N[0], CONTACT_N[1]);
        let contact_n = contact_n.max(NOISE_SDS * self.noise_n);
        if self.smooth_n > contact_n {
            self.slip_m = (self.slip_m + step_m - rise_n / self.spring_n_per_m).max(0.0);
            let (sum_n, count) = if self.slip_m > 0.8 * PROVEN_SLIP_M { self.slip_forces } else { (0.0, 0.0) };
            self.slip_forces = (sum_n + force_n, count + 1.0);
        }
        // Before the first touch, whatever the camera sees is not this push's doing.
        if self.peak_n > contact_n {
            self.moved_m = layers_above_moved_m.abs();
            self.shift_m = self.shift_m.max(self.dragged_m(layers_above_moved_m));
        }
        let found =
            |verdict, force_n| Probed { slot: self.attempt.take, verdict, force_n, layers_above_moved_m: self.shift_m };
        if self.smooth_n > self.attempt.force_limit_n || self.shift_m >= self.attempt.shift_limit_m {
            self.verdict = Some(found(Verdict::Stuck, self.peak_n));
        } else if self.slip_m - self.moved_m > (SLIP_PER_SHIFT * self.shift_m).clamp(PROVEN_SLIP_M, LONGEST_SLIP_M) {
            self.verdict = Some(found(Verdict::Loose, self.slip_forces.0 / self.slip_forces.1));
        }
        self.verdict
    }
}

/// One settled sample of a push that another rig recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RecordedSample {
    pub force_n: f64,
    pub block_travel_m: Option<f64>,
    pub tower_shift_m: Option<f64>,
}

/// How many samples of a recorded push are read, the one before contact included.
pub const RECORDED_SAMPLES: usize = 4;

/// Judges a recorded push on a classic set of which nothing is known, from its first four samples at most.
/// None if it has no finite force.
///
/// The block is stuck if the force passes what any free block takes, or if it fails to leave a moving
/// tower behind. Where the samples end says nothing: a block that has done neither so far is loose.
pub fn judge_recorded(samples: &[RecordedSample]) -> Option<Verdict> {
    let limit_n = Sliding::new(BlockSize::CLASSIC).gentle_limit_n();
    let drags = |sample: &RecordedSample| {
        let shift_m = sample.tower_shift_m.map_or(0.0, f64::abs);
        shift_m >= SEEN_SHIFT_M && sample.block_travel_m.map_or(PROVEN_SLIP_M, f64::abs) < SLIP_PER_SHIFT * shift_m
    };
    let mut read = samples.iter().take(RECORDED_SAMPLES).filter(|sample| sample.force_n.is_finite()).peekable();
    read.peek()?;
    let stuck = read.any(|sample| sample.force_n.abs() > limit_n || drags(sample));
    Some(if stuck { Verdict::Stuck } else { Verdict::Loose })
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;
    use tower::Slot;

    use super::*;

    const SPRING_N_PER_M: f64 = 100.0;
    const ATTEMPT: Attempt = Attempt {
        take: Slot::new(3, 1),
        place: Slot::new(18, 1),
        expected_force_n: 0.05,
        force_limit_n: 0.11,
        shift_limit_m: SEEN_SHIFT_M,
    };

    /// A cheap arm, whose play opens once it touches, pushes what slides at `slides_n`.
    /// Gives the verdict, and how far that slid.
    fn push(seed: u64, slides_n: f64, drags: bool) -> (Probed, f64) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (speed_m_s, start_m) = (random.random_range(0.005..0.008), random.random_range(0.002..0.008));
        let (play_m, play_from_m) = (random.random_range(0.0..0.0015), random.random_range(0.0..0.0006));
        let mut judge = PushJudge::new(&ATTEMPT, SPRING_N_PER_M);
        let state = |seconds: f64| {
            let past_m = (speed_m_s * seconds / 0.0006).floor() * 0.0006 - start_m;
            let past_m = (past_m - (past_m - play_from_m).clamp(0.0, play_m)).max(0.0);
            let force_n = (past_m * SPRING_N_PER_M).min(slides_n);
            (force_n, past_m - force_n / SPRING_N_PER_M)
        };
        for tick in 0..400 {
            let seconds = f64::from(tick) / 80.0;
            let sample = PushSample {
                time_s: Some(seconds),
                advance_m: speed_m_s * seconds,
                force_n: state(seconds - 0.05).0 + 0.003 * random.sample::<f64, _>(StandardNormal),
                layers_above_moved_m: if drags { state(seconds - 0.1).1 } else { 0.0001 * random.random::<f64>() },
            };
            if let Some(probed) = judge.add(sample) {
                return (probed, state(seconds).1);
            }
        }
        panic!("no verdict with seed {seed}");
    }

    #[test]
    fn a_coarse_arm_tells_loose_from_stuck() {
        for seed in 0..300 {
            for slides_n in [0.022, 0.05, 0.09] {
                let (probed, slid_m) = push(seed, slides_n, false);
                assert_eq!(probed.verdict, Verdict::Loose, "seed {seed}");
                assert!((probed.force_n - slides_n).abs() < 0.015 && slid_m < 0.0045, "seed {seed}: {probed:?}");
            }
            assert_eq!(push(seed, 1.0, false).0.verdict, Verdict::Stuck, "seed {seed}");
        }
    }

    #[test]
    fn a_light_top_that_slides_with_the_block_is_not_mistaken_for_it() {
        for seed in 0..100 {
            let (probed, slid_m) = push(seed, 0.07, true);
            assert!(probed.verdict == Verdict::Stuck && slid_m < 0.002, "seed {seed}: {probed:?} after {slid_m}");
        }
    }

    #[test]
    fn a_loaded_block_that_takes_the_tower_along_is_never_loose_however_far_that_may_rock() {
        let attempt = Attempt { take: Slot::new(15, 1), force_limit_n: 0.9, shift_limit_m: 0.001, ..ATTEMPT };
        let verdict = |drags: bool| {
            let mut judge = PushJudge::new(&attempt, SPRING_N_PER_M);
            (0..200).find_map(|step| {
                let advance_m = f64::from(step) * 1e-4;
                let force_n = (advance_m * SPRING_N_PER_M).min(0.5);
                let layers_above_moved_m = f64::from(drags) * (advance_m - force_n / SPRING_N_PER_M);
                judge.add(PushSample { time_s: None, advance_m, force_n, layers_above_moved_m }).map(|it| it.verdict)
            })
        };
        assert_eq!([verdict(true), verdict(false)], [Some(Verdict::Stuck), Some(Verdict::Loose)]);
    }

    #[test]
    fn a_recorded_push_needs_only_forces_and_its_end_is_no_evidence() {
        let judged = |forces_n: &[f64]| {
            let samples = forces_n.iter().map(|&force_n| RecordedSample { force_n, ..Default::default() });
            judge_recorded(&samples.collect::<Vec<_>>())
        };
        assert_eq!(judged(&[0.0, 0.06]), Some(Verdict::Loose));
        assert_eq!(judged(&[0.0, 0.06, 0.07, 0.06, 0.9]), Some(Verdict::Loose));
        assert_eq!(judged(&[0.0, 0.14, 0.29]), Some(Verdict::Stuck));
        assert_eq!(judged(&[f64::NAN]), None);
    }

    #[test]
    fn a_recorded_tower_may_rock_but_not_keep_up_with_the_block() {
        let judged = |travel_m, shift_m| {
            judge_recorded(&[RecordedSample { force_n: 0.06, block_travel_m: travel_m, tower_shift_m: Some(shift_m) }])
        };
        assert_eq!([judged(Some(0.005), 0.0005), judged(None, 0.0005)], [Some(Verdict::Loose); 2]);
        assert_eq!([judged(Some(0.002), 0.0018), judged(None, 0.0018)], [Some(Verdict::Stuck); 2]);
    }
}
