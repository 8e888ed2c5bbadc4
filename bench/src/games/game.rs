//! One game, played until the tower falls.

use planner::risk::ROCKING_WIDTHS;
use planner::{Level, News, Settings, Verdict};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tower::{BlockSize, Move, Slot};

use super::Policy;
use super::environment::{Environment, RigidEnvironment, StaticEnvironment, look};
use super::policy::{Action, Player};
use crate::cpu_timed;

/// A block is loose if it bears less than this share of its own weight.
const LOOSE_BELOW_WEIGHTS: f64 = 0.5;
/// More pushes than this in one turn is a player that will never move.
const MOST_PUSHES_A_TURN: usize = 200;

/// What to play.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub policy: Policy,
    /// The opponent, who starts on odd seeds.
    pub against: Option<Policy>,
    /// Plays in the load solver instead of with rigid bodies, and does not rehearse.
    pub statics: bool,
    /// The planner plays as it does for a hobby arm.
    pub careful: bool,
    pub level: Level,
    /// How many possible towers it keeps.
    pub towers: usize,
}

/// How one game went for the match's `policy`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Game {
    /// Those that stood.
    pub moves: u32,
    pub probes: u32,
    pub won: Option<bool>,
    /// For whoever lost.
    pub ending: Ending,
    /// Processor time for each decision.
    pub decisions_ms: Vec<f64>,
    /// For each block that was pushed: `p_loose`, and whether it was.
    pub pushed: Vec<(f64, bool)>,
    /// The same for every candidate of every tenth decision.
    pub listed: Vec<(f64, bool)>,
    /// The blocks that slid cleanly when this player last pushed them.
    #[serde(skip)]
    slid: Vec<Slot>,
}

/// How a player lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Resigned,
    /// One that was ready to give up.
    FellInAPush,
    /// The block had slid with the layers above within a push's usual limit.
    FellAfterACleanSlide,
    /// It had not.
    FellInAGamble,
}

const LISTED_EVERY: usize = 10;

impl Match {
    pub fn play(&self, seed: u64) -> Game {
        let players = 1 + usize::from(self.against.is_some());
        let settings = if self.careful { Settings::pressing(players) } else { Settings::ideal_hand(players) };
        let settings = Settings { level: self.level, towers: self.towers, ..settings };
        if self.statics {
            self.play_on(&mut StaticEnvironment::build(seed), Settings { rehearsals: 0, ..settings }, seed)
        } else {
            self.play_on(&mut RigidEnvironment::build(seed), settings, seed)
        }
    }

    fn play_on(&self, environment: &mut dyn Environment, settings: Settings, seed: u64) -> Game {
        let policies = [Some(self.policy), self.against].into_iter().flatten();
        let mut players: Vec<_> = policies.map(|policy| Player::new(policy, settings)).collect();
        let mut games = vec![Game::default(); players.len()];
        let mut random = ChaCha8Rng::seed_from_u64(!seed);
        let mut turn = (seed % players.len() as u64) as usize;
        let ending = loop {
            let made = match take_turn(&mut players[turn], environment, &mut games[turn], &mut random) {
                Ok(made) => made,
                Err(ending) => break ending,
            };
            games[turn].moves += 1;
            players.iter_mut().for_each(|player| player.hear(News::Moved(made)));
            turn = tower::next_player(turn, players.len());
        };
        Game { won: self.against.map(|_| turn != 0), ending, ..games.swap_remove(0) }
    }
}

/// The move that was made, or how the player lost.
fn take_turn(
    player: &mut Player,
    environment: &mut dyn Environment,
    game: &mut Game,
    random: &mut ChaCha8Rng,
) -> Result<Move, Ending> {
    for _ in 0..MOST_PUSHES_A_TURN {
        if let Some(made) = player.committed() {
            return make(made, player, environment, game);
        }
        let seen = look(environment, random);
        let (action, took_s) = cpu_timed(|| player.act(seen, environment, random));
        game.decisions_ms.push(1e3 * took_s);
        match action {
            Action::Resign => break,
            Action::Take(made) => return make(made, player, environment, game),
            Action::Push(attempt, candidates) => {
                let forecasts =
                    candidates.iter().map(|it| (it.p_loose, environment.load_weights(it.slot) < LOOSE_BELOW_WEIGHTS));
                game.pushed.extend(forecasts.clone().next());
                if game.decisions_ms.len().is_multiple_of(LISTED_EVERY) {
                    game.listed.extend(forecasts);
                }
                game.probes += 1;
                let is_forced = attempt.is_forced(BlockSize::CLASSIC);
                let probed = environment.push(&attempt).ok_or(if is_forced {
                    Ending::FellInAGamble
                } else {
                    Ending::FellInAPush
                })?;
                game.slid.retain(|&slot| slot != probed.slot);
                let is_clean = probed.layers_above_moved_m < ROCKING_WIDTHS * BlockSize::CLASSIC.width_m;
                game.slid.extend((probed.verdict == Verdict::Loose && is_clean).then_some(probed.slot));
                player.hear(News::Probed(probed));
            }
        }
    }
    Err(Ending::Resigned)
}

fn make(made: Move, player: &Player, environment: &mut dyn Environment, game: &Game) -> Result<Move, Ending> {
    let ending = if game.slid.contains(&made.from) { Ending::FellAfterACleanSlide } else { Ending::FellInAGamble };
    environment.make(made, player.flicks()).then_some(made).ok_or(ending)
}
