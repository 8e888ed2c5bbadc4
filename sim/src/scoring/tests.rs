use std::f64::consts::PI;

use nalgebra::Vector3;
use tower::geometry::upright;
use tower::{BlockSize, Layout};

use super::*;

const SIZE: BlockSize = BlockSize::CLASSIC;

/// The scorer and the poses at 2 s, after the first player has carried a block to `pose` and let go.
fn after_carrying(block: usize, pose: Pose) -> (Scorer, Vec<Pose>) {
    carried_in(&[Seat::Robot, Seat::Human], Rules::PRINTED, block, pose)
}

fn carried_in(players: &[Seat], house: Rules, block: usize, pose: Pose) -> (Scorer, Vec<Pose>) {
    let tower = Tower::ideal(SIZE, &Layout::full(6), &Pose::identity());
    let mut poses: Vec<_> = tower.blocks.iter().map(|block| block.pose).collect();
    let mut scorer = Scorer::new(SIZE, players.into(), tower.blocks);
    scorer.agree(house, scorer.order());
    poses[block] *= Pose::translation(0.08, 0.0, 0.0);
    scorer.watch(Duration::from_secs(1), &poses, true);
    poses[block] = pose;
    scorer.watch(Duration::from_secs(2), &poses, false);
    (scorer, poses)
}

fn on_top() -> Pose {
    Tower::ideal_pose(SIZE, Slot::new(6, 0)) * upright(Vector3::zeros(), PI)
}

#[test]
fn a_move_counts_after_ten_seconds() {
    let (mut scorer, poses) = after_carrying(4, on_top());
    scorer.watch(Duration::from_millis(11_900), &poses, false);
    assert_eq!((scorer.score().robot_moves, scorer.next_up()), (0, None));
    scorer.watch(Duration::from_secs(12), &poses, false);
    assert_eq!(scorer.score(), Score { robot_moves: 1, layers: 7, standing: true, loser: None });
    assert_eq!(scorer.next_up(), Some(Seat::Human));
}

#[test]
fn a_fall_within_ten_seconds_voids_the_move_and_is_the_last_toucher_s_loss() {
    for (touched, loser) in [(false, 0), (true, 1)] {
        let (mut scorer, mut poses) = after_carrying(4, on_top());
        poses[10].translation.z -= 0.012;
        scorer.note_person(touched);
        scorer.watch(Duration::from_secs(8), &poses, touched);
        scorer.watch(Duration::from_secs(30), &poses, false);
        assert_eq!(scorer.score(), Score { robot_moves: 0, layers: 7, standing: false, loser: Some(loser) });
    }
}

#[test]
fn a_block_that_a_person_tips_up_has_fallen_only_if_it_stays_so() {
    for (by_person, drops_back, loser) in [(true, true, None), (true, false, Some(1)), (false, true, Some(0))] {
        let (mut scorer, level) = after_carrying(4, on_top());
        let mut tipped = level.clone();
        tipped[16] *= Pose::rotation(Vector3::y() * 0.3);
        scorer.note_person(by_person);
        scorer.watch(Duration::from_secs(20), &tipped, true);
        scorer.note_person(false);
        scorer.watch(Duration::from_secs(22), if drops_back { &level } else { &tipped }, false);
        assert_eq!(scorer.score().loser, loser);
    }
}

#[test]
fn overhanging_protected_and_dropped_blocks_do_not_count() {
    let overhanging = on_top() * Pose::translation(0.02, 0.0, 0.0);
    for (block, pose, standing) in
        [(4, overhanging, true), (16, on_top(), true), (4, Pose::translation(0.1, 0.0, -0.12), false)]
    {
        let (mut scorer, poses) = after_carrying(block, pose);
        scorer.watch(Duration::from_secs(30), &poses, false);
        assert_eq!((scorer.score().robot_moves, scorer.score().standing), (0, standing));
    }
}

#[test]
fn the_robot_loses_by_its_own_last_touches_and_once_a_persons_turn_is_over() {
    for (players, touched, at_s) in [([Seat::Robot, Seat::Human], true, 20), ([Seat::Human, Seat::Robot], false, 13)] {
        let (mut scorer, mut poses) = carried_in(&players, Rules::PRINTED, 4, on_top());
        poses[10].translation.z -= 0.012;
        scorer.watch(Duration::from_secs(at_s), &poses, touched);
        assert_eq!(scorer.score().loser.map(|loser| players[loser]), Some(Seat::Robot));
    }
}

#[test]
fn a_foul_stands_for_a_person_and_never_counts_for_the_robot() {
    let three = Rules { protected_layers: 3, ..Rules::PRINTED };
    let (robots, _) = carried_in(&[Seat::Robot], three, 10, on_top());
    assert!(robots.moves().is_empty());
    let (persons, _) = carried_in(&[Seat::Human], three, 10, on_top());
    let foul =
        TrueMove { player: 0, from: Slot::new(3, 1), to: Some(Slot::new(6, 0)), is_foul: true, is_wrong_block: false };
    assert_eq!(persons.moves(), [foul]);
}

#[test]
fn a_block_that_a_person_takes_from_the_robot_counts_only_where_none_go_back() {
    for (restack, robot_moves) in [(true, 0), (false, 1)] {
        let house = Rules { restack, ..Rules::PRINTED };
        let (mut scorer, mut poses) = carried_in(&[Seat::Robot], house, 4, Pose::translation(-0.2, 0.0, 0.1));
        scorer.note_person(true);
        scorer.watch(Duration::from_secs(3), &poses, true);
        if restack {
            poses[4] = on_top()
        } else {
            scorer.lay_aside(4)
        }
        scorer.note_person(false);
        [4, 30].into_iter().for_each(|at_s| scorer.watch(Duration::from_secs(at_s), &poses, false));
        assert_eq!((scorer.moves().len(), scorer.score().robot_moves), (1, robot_moves));
    }
}

#[test]
fn forgiven_blocks_leave_the_game_and_the_next_one_ends_it() {
    let house = Rules { may_fall: 1, ..Rules::PRINTED };
    let (mut scorer, mut poses) = carried_in(&[Seat::Human, Seat::Human], house, 4, Pose::translation(0.1, 0.0, -0.12));
    [5, 20].into_iter().for_each(|at_s| scorer.watch(Duration::from_secs(at_s), &poses, false));
    assert_eq!((scorer.clear_fallen(), scorer.slots().len(), scorer.player()), (vec![4], 17, 1));
    poses[15].translation.z = -0.12;
    scorer.watch(Duration::from_secs(40), &poses, false);
    assert_eq!(scorer.score().loser, Some(1));
}
