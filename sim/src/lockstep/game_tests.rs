//! Whole moves and turns on a small tower, with what the player announces held against the truth.

use std::time::Duration;

use controller::event::{Game, Input, Output, Report};
use rig::Rig;
use tower::{GameEnd, Seat, Slot, Summary};

use super::{DryRun, Onlooker};
use crate::{Errors, Setup, World};

const BLOCKS: usize = 18;

/// Who moved which block where.
#[derive(Default)]
struct Announced(Vec<(usize, Slot, Option<Slot>)>);

impl Onlooker for Announced {
    fn exchange(&mut self, _now: Duration, _inputs: Vec<Input>, outputs: &[Output]) {
        self.0.extend(outputs.iter().filter_map(|output| match output {
            Output::Report(Report::Moved { player, made, .. }) => Some((*player, made.from, Some(made.to))),
            _ => None,
        }));
    }
}

/// Plays until the robot has made its moves, and returns who made each move. The rig needs no calibration.
fn play(preset: &str, players: &[Seat], robot_moves: u32) -> Vec<usize> {
    play_on(Rig::preset(preset).unwrap(), players, robot_moves)
}

fn play_on(mut rig: Rig, players: &[Seat], robot_moves: u32) -> Vec<usize> {
    (rig.blocks.count, rig.measured) = (BLOCKS, Some(rig.as_built()));
    let setup = Setup { seed: 1, errors: Errors::None, players: players.into(), ..Setup::default() };
    let game = Game { players: players.into(), max_moves: Some(robot_moves), ..Game::default() };
    let (mut run, mut announced) = (DryRun::new(World::new(&rig, setup).unwrap(), game).unwrap(), Announced::default());

    let Summary { robot_moves: stood, layers, end, loser, fault, .. } = run.play(&mut announced);
    assert_eq!((end, fault, loser), (GameEnd::MaxMoves, None, None));
    assert_eq!((stood, layers), (robot_moves, BLOCKS / 3 + 1));
    let truth: Vec<_> = run.world.true_moves().map(|made| (made.player, made.from, made.to)).collect();
    assert_eq!(announced.0, truth);
    truth.into_iter().map(|(player, ..)| player).collect()
}

#[test]
fn the_wx250s_makes_a_second_move() {
    assert_eq!(play("wx250s", &[Seat::Robot], 2), [0, 0]);
}

#[test]
fn the_so101_makes_a_move() {
    assert_eq!(play("so101", &[Seat::Robot], 1), [0]);
}

#[test]
fn the_ar4_makes_a_move() {
    assert_eq!(play("ar4", &[Seat::Robot], 1), [0]);
}

#[test]
fn the_robot_moves_then_reads_a_persons_move_and_answers_it() {
    assert_eq!(play("wx250s", &[Seat::Robot, Seat::Human], 2), [0, 1, 0]);
}

#[test]
fn the_starter_has_its_blocks_lifted_and_reads_a_persons_move_from_one_side() {
    assert_eq!(play("starter", &[Seat::Robot, Seat::Human], 2), [0, 1, 0]);
}

#[test]
fn a_finger_works_with_a_turntable_and_the_full_tool_without_its_jaws() {
    let so101 = Rig::preset("so101").unwrap();
    assert_eq!(
        play_on(Rig { turntable: so101.turntable.clone(), ..Rig::preset("starter").unwrap() }, &[Seat::Robot], 2),
        [0, 0]
    );
    assert_eq!(play_on(Rig { jaws: None, ..so101 }, &[Seat::Robot], 1), [0]);
}
