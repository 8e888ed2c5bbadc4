//! The figures of a run of games.

use std::collections::BTreeMap;
use std::fmt;

use physics::statics::{Stack, WarmStart};
use physics::{Variation, draw_set};
use serde::Serialize;
use tower::{BlockSet, Layout, Pose, Tower};

use super::game::{Ending, Game};
use super::{Match, Policy};
use crate::stats::{self, Estimate};
use crate::{Seeds, cpu_timed};

const FIFTHS: usize = 5;
const TIMED_SOLVES: u64 = 255;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub played: Match,
    pub seeds: Seeds,
    pub games: usize,
    /// Seed by seed.
    pub moves: Vec<u32>,
    pub median_moves: Option<f64>,
    pub probes_per_move: Option<f64>,
    /// None for a policy that plays alone.
    pub win_rate: Option<f64>,
    /// How many games ended in each way: those that the policy lost or played alone, and those that it won.
    pub own_endings: BTreeMap<Ending, usize>,
    pub opponent_endings: BTreeMap<Ending, usize>,
    pub decision_ms_p95: Option<f64>,
    pub decision_ms_max: Option<f64>,
    /// The mean time to solve a full tower again after one block is taken out.
    pub warm_solve_ms: f64,
    /// Of the three figures that vary with the seeds, at 95%.
    pub intervals: BTreeMap<&'static str, Estimate>,
    /// `p_loose` of the blocks that were pushed, and of all that were listed.
    pub p_loose_pushed: Option<Calibration>,
    pub p_loose_listed: Option<Calibration>,
    pub compared: Option<Comparison>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Calibration {
    /// Those that have a forecast in them.
    pub fifths: Vec<Fifth>,
    pub brier: f64,
    /// That of always forecasting the share that was loose.
    pub base_rate_brier: f64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Fifth {
    pub forecasts: usize,
    pub forecast: f64,
    pub observed: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub policy: Policy,
    /// Seed for seed, on average.
    pub more_moves: Option<Estimate>,
    /// Probes a move, over the other's.
    pub probes_ratio: Option<Estimate>,
}

impl Report {
    pub(super) fn new(played: Match, seeds: Seeds, games: &[Game], others: Option<(Policy, Vec<Game>)>) -> Self {
        let moves: Vec<_> = games.iter().map(|game| game.moves).collect();
        let median = stats::median(&moves.iter().map(|&moves| f64::from(moves)).collect::<Vec<_>>());
        let probes = stats::bootstrap(games, |games| probes_per_move(games.iter().copied()));
        let wins = stats::share(games.iter().filter(|game| game.won == Some(true)).count(), games.len());
        let wins = wins.filter(|_| played.against.is_some());
        let decision_ms = |share| stats::quantile(games.iter().flat_map(|game| &game.decisions_ms).copied(), share);
        let named = [("median_moves", median), ("probes_per_move", probes), ("win_rate", wins)];
        let endings = |won: bool| {
            let mut counts = BTreeMap::new();
            for game in games.iter().filter(|game| game.won.unwrap_or(false) == won) {
                *counts.entry(game.ending).or_default() += 1;
            }
            counts
        };
        Self {
            played,
            seeds,
            games: games.len(),
            moves,
            median_moves: median.map(|median| median.value),
            probes_per_move: probes.map(|probes| probes.value),
            win_rate: wins.map(|wins| wins.value),
            own_endings: endings(false),
            opponent_endings: endings(true),
            decision_ms_p95: decision_ms(0.95),
            decision_ms_max: decision_ms(1.0),
            warm_solve_ms: warm_solve_ms(),
            intervals: named.into_iter().filter_map(|(name, estimate)| Some((name, estimate?))).collect(),
            p_loose_pushed: Calibration::of(games.iter().flat_map(|game| &game.pushed).copied().collect()),
            p_loose_listed: Calibration::of(games.iter().flat_map(|game| &game.listed).copied().collect()),
            compared: others.map(|(policy, others)| Comparison::of(policy, games, &others)),
        }
    }
}

fn probes_per_move<'a>(games: impl Iterator<Item = &'a Game>) -> Option<f64> {
    let (probes, moves) = games.fold((0, 0), |(probes, moves), game| (probes + game.probes, moves + game.moves));
    (moves > 0).then(|| f64::from(probes) / f64::from(moves))
}

impl Comparison {
    fn of(policy: Policy, games: &[Game], others: &[Game]) -> Self {
        let pairs: Vec<_> = games.iter().zip(others).collect();
        let more: Vec<_> = pairs.iter().map(|(ours, theirs)| f64::from(ours.moves) - f64::from(theirs.moves)).collect();
        let probes_ratio = stats::bootstrap(&pairs, |pairs| {
            let theirs = probes_per_move(pairs.iter().map(|pair| pair.1)).filter(|&theirs| theirs > 0.0)?;
            Some(probes_per_move(pairs.iter().map(|pair| pair.0))? / theirs)
        });
        Self { policy, more_moves: stats::mean(&more), probes_ratio }
    }
}

impl Calibration {
    fn of(forecasts: Vec<(f64, bool)>) -> Option<Self> {
        let summary = |of: &[(f64, bool)]| {
            let mean = |value: fn(&(f64, bool)) -> f64| of.iter().map(value).sum::<f64>() / of.len() as f64;
            let fifth = Fifth { forecasts: of.len(), forecast: mean(|it| it.0), observed: mean(|it| f64::from(it.1)) };
            (!of.is_empty()).then(|| (fifth, mean(|it| (it.0 - f64::from(it.1)).powi(2))))
        };
        let (all, brier) = summary(&forecasts)?;
        let fifth = |fifth| {
            let inside = |it: &&(f64, bool)| ((it.0 * FIFTHS as f64) as usize).min(FIFTHS - 1) == fifth;
            Some(summary(&forecasts.iter().filter(inside).copied().collect::<Vec<_>>())?.0)
        };
        let base_rate_brier = all.observed * (1.0 - all.observed);
        Some(Self { fifths: (0..FIFTHS).filter_map(fifth).collect(), brier, base_rate_brier })
    }
}

/// Over many sets, and over every block that may be taken, loose or not.
fn warm_solve_ms() -> f64 {
    let set = BlockSet::CLASSIC;
    let whole = Tower::ideal(set.size, &Layout::full(set.layers()), &Pose::identity());
    let time_s = |seed: u64| {
        let (mut tower, mut warm_start) = (whole.clone(), WarmStart::default());
        let mut blocks = draw_set(set, Variation::draw(set.size, seed), seed);
        Stack::new(&tower).solve(&blocks, &mut warm_start);
        let taken = seed as usize % (set.count - tower::SLOTS_PER_LAYER);
        tower.blocks.remove(taken);
        blocks.remove(taken);
        let stack = Stack::new(&tower);
        cpu_timed(|| std::hint::black_box(stack.solve(&blocks, &mut warm_start))).1
    };
    1e3 * (0..TIMED_SOLVES).map(time_s).sum::<f64>() / TIMED_SOLVES as f64
}

fn listed(endings: &BTreeMap<Ending, usize>) -> Option<String> {
    let words = |ending: &Ending| match ending {
        Ending::Resigned => "resigned",
        Ending::FellInAPush => "fell in a push",
        Ending::FellAfterACleanSlide => "fell after a clean slide",
        Ending::FellInAGamble => "fell in a gamble",
    };
    let counts: Vec<_> = endings.iter().map(|(ending, count)| format!("{count} {}", words(ending))).collect();
    (!counts.is_empty()).then(|| counts.join(", "))
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Match { policy, against, statics, .. } = self.played;
        let company = against.map_or("alone".into(), |against| format!("against {against}"));
        let world = if statics { "the static tower, which is for tuning" } else { "the tower of rigid bodies" };
        writeln!(
            out,
            "{policy} {company} in {world}: {} games, seeds {}. Brackets hold 95% intervals.",
            self.games, self.seeds
        )?;
        let mut row =
            |name: &str, figure: Option<String>| figure.map_or(Ok(()), |figure| writeln!(out, "  {name:<34}{figure}"));
        let interval = |name| self.intervals.get(name);
        row("Blocks moved, median", interval("median_moves").map(|moves| format!("{moves:.1}")))?;
        row("Probes a move", interval("probes_per_move").map(|probes| format!("{probes:.2}")))?;
        row("Wins, %", interval("win_rate").map(|wins| format!("{:.0}", wins.times(100.0))))?;
        row("Its own endings", listed(&self.own_endings))?;
        row("The opponent's", listed(&self.opponent_endings))?;
        if let Some(Comparison { policy, more_moves, probes_ratio }) = &self.compared {
            row(&format!("Blocks more than {policy}, mean"), more_moves.map(|more| format!("{more:.1}")))?;
            row(
                &format!("Probes a move, % of {policy}'s"),
                probes_ratio.map(|ratio| format!("{:.0}", ratio.times(100.0))),
            )?;
        }
        for (name, calibration) in [("pushed", &self.p_loose_pushed), ("listed", &self.p_loose_listed)] {
            let Some(Calibration { fifths, brier, base_rate_brier }) = calibration else { continue };
            row(
                &format!("p_loose of blocks {name}"),
                Some(format!("Brier {brier:.3}; the base rate's is {base_rate_brier:.3}")),
            )?;
            for Fifth { forecasts, forecast, observed } in fifths {
                row(
                    "",
                    Some(format!("{:3.0}% said, {:3.0}% loose, of {forecasts}", 100.0 * forecast, 100.0 * observed)),
                )?;
            }
        }
        let times = self.decision_ms_p95.zip(self.decision_ms_max);
        row("Deciding, one core", times.map(|(most, all)| format!("95% in {most:.0} ms, all in {all:.0} ms")))?;
        write!(out, "  {:<34}{:.3} ms", "A warm static solve", self.warm_solve_ms)
    }
}
