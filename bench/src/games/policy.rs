//! The players: the planner, and the baselines that it is measured against.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use physics::statics::Stack;
use planner::{Attempt, Candidate, Job, News, Planner, Probed, Settings, Verdict, risk};
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tower::{BlockSet, Move, PlacedBlock, Slot, Tower};

use super::environment::Environment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// The planner.
    Best,
    /// Any block that its layer can stand without, with no probing.
    Random,
    /// Probes in random order, takes what slides below a fixed force, and the lowest force seen when nothing does.
    Threshold,
    /// Knows the true loads, and takes the loosest block.
    Oracle,
}

const NAMES: [(Policy, &str); 4] =
    [(Policy::Best, "best"), (Policy::Random, "random"), (Policy::Threshold, "threshold"), (Policy::Oracle, "oracle")];

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text)).map(|&(policy, _)| policy);
        named.ok_or_else(|| format!("there is no policy \"{text}\": use best, random, threshold or oracle"))
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(NAMES[*self as usize].1)
    }
}

// The threshold policy's forces, which gave it the most moves in the static tower on seeds from 1000.
// It pushes on past its limit, so that it has a lowest force to fall back on.
const PASSES_BELOW_N: f64 = 0.2;
const GIVES_UP_AT_N: f64 = 1.0;
const FREE_BLOCK_N: f64 = 0.05;

pub(super) enum Action {
    /// With what the player expects of each block, if it says.
    Push(Attempt, Vec<Candidate>),
    Take(Move),
    Resign,
}

pub(super) enum Player {
    Best { planner: Box<Planner>, news: Vec<News>, slid: Option<Move>, flicks: bool },
    Random,
    Threshold { felt: BTreeMap<Slot, Probed> },
    Oracle,
}

impl Player {
    pub fn new(policy: Policy, settings: Settings) -> Self {
        match policy {
            Policy::Best => {
                let planner = Planner::new(BlockSet::CLASSIC, settings).into();
                Self::Best { planner, news: vec![], slid: None, flicks: settings.skill == planner::Skill::Precise }
            }
            Policy::Random => Self::Random,
            Policy::Threshold => Self::Threshold { felt: BTreeMap::new() },
            Policy::Oracle => Self::Oracle,
        }
    }

    /// Every move is heard by all, and a push by the player who made it.
    pub fn hear(&mut self, item: News) {
        match (self, item) {
            (Self::Best { news, slid, .. }, _) => {
                news.push(item);
                slid.take_if(|_| !matches!(item, News::Probed(Probed { verdict: Verdict::Loose, .. })));
            }
            (Self::Threshold { felt }, News::Probed(probed)) => drop(felt.insert(probed.slot, probed)),
            // A layer that has lost a block bears its load anew.
            (Self::Threshold { felt }, News::Moved(made)) => felt.retain(|slot, _| slot.layer != made.from.layer),
            _ => {}
        }
    }

    /// Whether it flicks loaded blocks out, where others draw them slowly.
    pub fn flicks(&self) -> bool {
        matches!(self, Self::Best { flicks: true, .. })
    }

    /// The move that follows from the last push without further thought.
    pub fn committed(&mut self) -> Option<Move> {
        if let Self::Best { slid, .. } = self { slid.take() } else { None }
    }

    pub fn act(&mut self, seen: Tower, truth: &dyn Environment, random: &mut ChaCha8Rng) -> Action {
        let layout = seen.layout();
        let takes: Vec<_> = tower::Rules::PRINTED.viable_takes(&layout).collect();
        let chosen = match self {
            Self::Best { planner, news, slid, .. } => {
                let decision = planner.decide(&Job {
                    news: std::mem::take(news),
                    tower: seen,
                    out_of_reach: vec![],
                    matching: None,
                });
                let meant = decision.attempt.filter(|_| !planner.is_only_feeling());
                *slid = meant.map(|attempt| Move { from: attempt.take, to: attempt.place });
                if let Some(made) = slid.take_if(|_| planner.is_flicking()) {
                    return Action::Take(made);
                }
                return decision.attempt.map_or(Action::Resign, |attempt| Action::Push(attempt, decision.candidates));
            }
            Self::Random => takes.choose(random).copied(),
            Self::Oracle => {
                takes.iter().copied().min_by(|&a, &b| truth.load_weights(a).total_cmp(&truth.load_weights(b)))
            }
            Self::Threshold { felt } => {
                let force_n = |slot: &Slot| {
                    felt.get(slot).filter(|probed| probed.verdict == Verdict::Loose).map(|probed| probed.force_n)
                };
                let passed =
                    takes.iter().copied().find(|slot| force_n(slot).is_some_and(|force_n| force_n < PASSES_BELOW_N));
                let unfelt: Vec<_> = takes.iter().filter(|slot| !felt.contains_key(slot)).collect();
                if let Some(&&take) = unfelt.choose(random).filter(|_| passed.is_none()) {
                    let shift_limit_m = risk::ROCKING_WIDTHS * seen.size.width_m;
                    let attempt = Attempt {
                        take,
                        place: take,
                        expected_force_n: FREE_BLOCK_N,
                        force_limit_n: GIVES_UP_AT_N,
                        shift_limit_m,
                    };
                    return Action::Push(attempt, vec![]);
                }
                // Among blocks that never slid, the best guess is a side block, and a low one, which cannot tip the tower.
                let rank = |slot: &Slot| (force_n(slot).unwrap_or(f64::MAX), slot.is_centre());
                passed.or_else(|| {
                    takes.iter().copied().min_by(|a, b| rank(a).0.total_cmp(&rank(b).0).then(rank(a).1.cmp(&rank(b).1)))
                })
            }
        };
        chosen
            .and_then(|from| Some(Move { from, to: steadiest_place(&seen, from)? }))
            .map_or(Action::Resign, Action::Take)
    }
}

/// The baselines put a block where it leaves the tower best balanced.
fn steadiest_place(tower: &Tower, from: Slot) -> Option<Slot> {
    let margin_m = |&slot: &Slot| {
        let mut tower = tower.clone();
        tower.take(from);
        tower.put(PlacedBlock { slot, pose: tower.pose_on_layer_below(slot)? });
        Some((slot, Stack::new(&tower).margins_m().take(slot.layer).fold(f64::INFINITY, f64::min)))
    };
    tower.layout().legal_places().iter().filter_map(margin_m).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(slot, _)| slot)
}
