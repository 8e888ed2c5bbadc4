//! `jenga bench referee`: games against the simulated person, with the player's rulings scored on the truth.

mod audit;

use std::fmt;

use controller::event::Game;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rig::{Rig, RigError};
use serde::{Deserialize, Serialize};
use sim::lockstep::{DryRun, calibrated_world};
use sim::{Errors, Setup};
use tower::geometry::table_from_platter;
use tower::{GameEnd, Layout, Move, Seat, Slot, Summary, Tower};

use crate::robot::games::GamesError;
use crate::stats::{self, Estimate};
use crate::{Runner, Seeds, cpu_timed};
use audit::{RulingAudit, Tally};

/// Keeps the mid-game tower's draw apart from other uses of the seed.
const START_STREAM: u64 = 302;

#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    pub rig: Rig,
    pub errors: Errors,
    pub players: Vec<Seat>,
    pub opponent: sim::Opponent,
    /// Moves made before the game begins.
    pub moved: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub seed: u64,
    #[serde(flatten)]
    pub played: Summary,
    #[serde(flatten)]
    pub tally: Tally,
    pub cpu_s: f64,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub players: Vec<Seat>,
    pub games: usize,
    pub people_moves: usize,
    /// Announced with the right player, block and place, before any question or correction.
    pub read_correctly: usize,
    pub read_interval: Option<[f64; 2]>,
    pub false_moves: usize,
    pub questions: usize,
    pub fouls: usize,
    pub fouls_called: usize,
    pub false_fouls: usize,
    pub wrong_blocks: usize,
    pub wrong_blocks_called: usize,
    pub robot_fouls: usize,
    /// Games that had a loser or were given one.
    pub decided: usize,
    pub losers_named_correctly: usize,
    pub collapses: usize,
    pub motions: usize,
    pub motions_begun_with_hand_in_view: usize,
    /// Games that a person lost, in a game with a robot.
    pub robot_wins: Option<usize>,
    pub win_interval: Option<[f64; 2]>,
    pub seeds: Vec<Row>,
}

pub fn run(runner: &Runner, settings: &Settings, seeds: Seeds) -> Result<Report, GamesError> {
    DryRun::check(&settings.rig, &settings.players)?;
    let rows = runner.run("referee", settings, seeds, |seed| settings.play(seed))?;
    let total = |of: fn(&Tally) -> usize| rows.iter().map(|row| of(&row.tally)).sum::<usize>();
    let count = |is: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| is(row)).count();
    let interval = |hits, trials| stats::share(hits, trials).as_ref().map(Estimate::interval);
    let (people_moves, read_correctly) = (total(|tally| tally.people_moves), total(|tally| tally.read_correctly));
    let is_persons_loss = |row: &Row| row.played.loser.is_some_and(|loser| settings.players[loser] == Seat::Human);
    let robot_wins = settings.players.contains(&Seat::Robot).then(|| count(&is_persons_loss));
    Ok(Report {
        players: settings.players.clone(),
        games: rows.len(),
        people_moves,
        read_correctly,
        read_interval: interval(read_correctly, people_moves),
        false_moves: total(|tally| tally.false_moves),
        questions: total(|tally| tally.questions),
        fouls: total(|tally| tally.fouls),
        fouls_called: total(|tally| tally.fouls_called),
        false_fouls: total(|tally| tally.false_fouls),
        wrong_blocks: total(|tally| tally.wrong_blocks),
        wrong_blocks_called: total(|tally| tally.wrong_blocks_called),
        robot_fouls: total(|tally| tally.robot_fouls),
        decided: count(&|row| row.played.loser.or(row.tally.named_loser).is_some()),
        losers_named_correctly: count(&|row| row.played.loser.is_some() && row.played.loser == row.tally.named_loser),
        collapses: count(&|row| row.played.end == GameEnd::Collapse),
        motions: total(|tally| tally.motions),
        motions_begun_with_hand_in_view: total(|tally| tally.motions_begun_with_hand_in_view),
        robot_wins,
        win_interval: robot_wins.and_then(|wins| interval(wins, rows.len())),
        seeds: rows,
    })
}

impl Settings {
    fn dry_run(&self, seed: u64) -> Result<DryRun, RigError> {
        let (players, first_player) = (self.players.clone(), (seed % self.players.len() as u64) as usize);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(START_STREAM);
        let start = (self.moved > 0).then(|| self.mid_game(&mut random));
        let ends_after_s =
            self.rig.play.clock_s.map(|[earliest_s, latest_s]| random.random_range(earliest_s..=latest_s));
        let game = Game {
            players: players.clone(),
            first_player,
            ends_after_s,
            die_seed: (!self.rig.play.own_die).then_some(seed),
            ..Game::default()
        };
        let setup = Setup { seed, errors: self.errors, players, start, opponent: self.opponent, ..Setup::default() };
        DryRun::new(calibrated_world(&self.rig, setup.for_game(&self.rig, &game))?, game)
    }

    /// A tower at any yaw, after legal moves that each leave their layer standing.
    fn mid_game(&self, random: &mut ChaCha8Rng) -> Tower {
        let (set, rules) = (self.rig.blocks(), self.rig.play.rules());
        let mut layout = Layout::full(set.layers());
        for _ in 0..self.moved {
            let takes: Vec<_> = rules.viable_takes(&layout).collect();
            let Some(&from) = takes.choose(random) else { break };
            let played = match rules.legal_places(&layout).into_iter().max_by_key(Slot::is_centre) {
                Some(to) => rules.play(&mut layout, Move { from, to }),
                None => rules.lay_aside(&mut layout, from),
            };
            debug_assert!(played.is_ok());
        }
        Tower::ideal(set.size, &layout, &table_from_platter(random.random_range(0.0..std::f64::consts::TAU)))
    }

    fn play(&self, seed: u64) -> Row {
        let (mut game, mut audit) = match self.dry_run(seed) {
            Ok(game) => (game, RulingAudit::new(self.players.clone())),
            Err(cause) => {
                return Row { seed, played: Summary::never_begun(&cause), tally: Tally::default(), cpu_s: 0.0 };
            }
        };
        let (played, cpu_s) = cpu_timed(|| game.play(&mut audit));
        Row { seed, played, tally: audit.sum_up(&game.world), cpu_s }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who =
            |player: Option<usize>| player.map_or("nobody".into(), |at| format!("{:?} {}", self.players[at], at + 1));
        let percent = |interval: Option<[f64; 2]>| {
            interval.map(|[low, high]| format!(" ({:.1}–{:.1}%)", low * 100.0, high * 100.0)).unwrap_or_default()
        };
        writeln!(
            out,
            "Simulated games against simulated people\n\n seed  robot  read   asked  end         loser    named"
        )?;
        for Row { seed, played, tally, .. } in &self.seeds {
            let (read, end) = (format!("{}/{}", tally.read_correctly, tally.people_moves), format!("{:?}", played.end));
            let (moves, asked, loser, named) =
                (played.robot_moves, tally.questions, who(played.loser), who(tally.named_loser));
            writeln!(out, "{seed:>5}  {moves:>5}  {read:<5}  {asked:>5}  {end:<10}  {loser:<7}  {named}")?;
            tally.mistakes.iter().chain(&played.fault).try_for_each(|mistake| writeln!(out, "         {mistake}"))?;
        }
        let Self { read_correctly, people_moves, false_moves, questions, fouls, fouls_called, false_fouls, .. } = self;
        writeln!(
            out,
            "\nPeople's moves read by the camera alone: {read_correctly} of {people_moves}{}",
            percent(self.read_interval)
        )?;
        writeln!(out, "Moves that nobody made: {false_moves}. Questions: {questions}.")?;
        writeln!(out, "Fouls called: {fouls_called} of {fouls}, and {false_fouls} that were none")?;
        if self.wrong_blocks > 0 {
            writeln!(
                out,
                "Of those, blocks of the wrong colour or mark: {} of {}",
                self.wrong_blocks_called, self.wrong_blocks
            )?;
        }
        let Self {
            losers_named_correctly, decided, collapses, motions, motions_begun_with_hand_in_view, games, ..
        } = self;
        write!(out, "Losers named correctly: {losers_named_correctly} of {decided}, with {collapses} by a fall")?;
        if let Some(wins) = self.robot_wins {
            writeln!(out, "\nMotions begun with a hand in view: {motions_begun_with_hand_in_view} of {motions}")?;
            writeln!(out, "The robot's own fouls: {}", self.robot_fouls)?;
            write!(out, "The robot won {wins} of {games}{}", percent(self.win_interval))?;
        }
        Ok(())
    }
}
