use std::sync::Arc;

use nalgebra::Vector3;
use perception::live::{Answer, Job, View, Watched};
use perception::{Frame, Region};
use tower::{Cuboid, Pose, Slot, Tower};

use super::eye::Eye;
use super::studio::Studio;
use super::{drags, events, glances, looks, moves, pushes, riders, tools};

fn set_up(seed: u64) -> (Studio, Eye, Tower) {
    let studio = Studio::new(seed);
    let (eye, tower) = (Eye::new(studio.camera), studio.tower.clone());
    (studio, eye, tower)
}

fn is_unable(answer: &Answer, cause: &str) -> bool {
    matches!(answer, Answer::Unable(text) if text.contains(cause))
}

#[test]
fn the_tip_is_found_to_a_millimetre_even_behind_a_cable() {
    let (mut studio, mut eye, _) = set_up(1);
    for partly_hidden in [false, true, false, true] {
        let error_m = tools::trial(&mut studio, &mut eye, partly_hidden).error_m.unwrap();
        assert!(error_m < 0.001, "{error_m}");
    }
}

#[test]
fn the_other_end_of_the_tool_is_not_taken_for_the_expected_one() {
    let (mut studio, mut eye, _) = set_up(2);
    let frame = studio.view(studio.whole()).frame;
    assert!(matches!(eye.ask(&Job::FindTool { frame: frame.clone(), expected: studio.tool() }), Answer::Tool(_)));
    studio.end = arm::ToolEnd::Jaws;
    assert!(is_unable(&eye.ask(&Job::FindTool { frame, expected: studio.tool() }), "markers are not where"));
}

#[test]
fn a_small_shift_is_seen_and_a_push_alone_is_not() {
    let (mut studio, mut eye, tower) = set_up(2);
    for _ in 0..2 {
        let probe = pushes::probe(&mut studio, &mut eye, &tower);
        assert!(probe.shift_seen() && !probe.false_alarm(), "{probe:?}");
    }
}

#[test]
fn most_riders_are_named_on_a_push_and_a_pull_and_a_clean_stroke_has_none() {
    let (mut studio, mut eye, tower) = set_up(2);
    for pulled in [false, true] {
        assert!(!riders::stroke(&mut studio, &mut eye, &tower, pulled, false).false_alarm);
        let rides = (0..20).filter_map(|_| riders::stroke(&mut studio, &mut eye, &tower, pulled, true).ride);
        let on_top: Vec<_> = rides.filter(|ride| !ride.beside).take(4).collect();
        assert!(on_top.iter().filter(|ride| ride.seen).count() >= 3, "{on_top:?}");
    }
}

#[test]
fn after_a_survey_looks_find_a_dragged_block_and_read_a_turn() {
    let (mut studio, mut eye, _) = set_up(3);
    let believed = looks::survey(&mut studio, &mut eye, &mut looks::SurveyScores::default()).unwrap();
    assert!(drags::drag(&mut studio, &mut eye, &believed).found[1]);
    assert!(moves::reading(&mut studio, &mut eye, &believed).four.right);
}

#[test]
fn one_frame_shows_the_tower_and_a_move_that_went_otherwise_than_believed() {
    let (mut studio, mut eye, _) = set_up(4);
    let believed = looks::survey(&mut studio, &mut eye, &mut looks::SurveyScores::default()).unwrap();
    let glance = glances::glance(&mut studio, &mut eye, &believed);
    let grades = [glance.from_nothing, glance.turn, glance.left_behind, glance.taken_along];
    assert!(grades.iter().all(|grade| grade.right), "{glance:?}");
}

#[test]
fn a_block_is_seen_to_fall_on_a_baseboard_of_its_own_colour() {
    let (mut studio, mut eye, tower) = set_up(101);
    let seen = events::trial(&mut studio, &mut eye, &tower, 2, 4);
    assert!(seen.fallen_block_seen && seen.false_fallen_blocks == 0, "{seen:?}");
}

#[test]
fn layers_that_jump_are_found_again() {
    let (mut studio, mut eye, tower) = set_up(3);
    let pushed = tower.blocks[12].slot;
    eye.ask(&Job::StartTracking { view: studio.view(studio.whole()), tower, pushed, heading_rad: 0.0 });
    let above = studio.tower.blocks.iter_mut().filter(|block| block.slot.layer > pushed.layer);
    above.for_each(|block| block.pose.translation.x += 0.005);
    let Answer::Motion(motion) = eye.ask(&Job::Track { view: studio.view(studio.whole()) }) else { panic!("lost") };
    assert!((motion.layers_above_m - 0.005).abs() < 0.0005, "{motion:?}");
}

#[test]
fn each_event_is_reported_and_the_robot_is_not() {
    let (mut studio, mut eye, tower) = set_up(5);
    let seen = events::trial(&mut studio, &mut eye, &tower, 1, 1);
    assert_eq!((seen.false_intruders, seen.false_fallen_blocks, seen.false_troubles), (0, 0, 0));
    assert!(seen.hands.iter().all(|hand| hand.seen && hand.held && hand.cleared), "{seen:?}");
    assert!(seen.rest_read && seen.fallen_block_seen, "{seen:?}");
    assert!(seen.bumped_seen && seen.covered_seen && seen.frozen_seen, "{seen:?}");
}

#[test]
fn a_block_that_begins_a_layer_is_no_reaching_arm() {
    for seed in 1..=6 {
        let (mut studio, mut eye, mut tower) = set_up(seed);
        let top = Slot::new(tower.layout().first_protected_layer() + 1, 1);
        tower.blocks.retain(|block| block.slot.layer < top.layer);
        studio.tower = tower.clone();
        let mut sees_intruder = |studio: &mut Studio| {
            let view = studio.view(Region { shrink: 4, ..studio.whole() });
            matches!(eye.ask(&Job::Watch { view, watched: Watched::Tower(tower.clone()), afresh: false }), Answer::Scene(scene) if scene.intruder)
        };
        sees_intruder(&mut studio);
        studio.tower.put(tower::PlacedBlock { slot: top, pose: tower.pose_on_layer_below(top).unwrap() });
        assert!((0..4).any(|_| !sees_intruder(&mut studio)), "seed {seed}");
    }
}

#[test]
fn a_wandering_spectator_is_no_intruder_unless_only_their_head_shows_on_top_of_the_tower() {
    for (seed, is_behind_tower) in [(2, false), (4, false), (3, true)] {
        let (mut studio, mut eye, tower) = set_up(seed);
        let seen = events::trial(&mut studio, &mut eye, &tower, 3, 0);
        assert!(seen.spectator && (seen.false_intruders > 0) == is_behind_tower, "seed {seed}: {seen:?}");
    }
}

#[test]
fn a_bad_frame_or_job_is_refused_with_its_cause() {
    let (mut studio, mut eye, tower) = set_up(1);
    let view = studio.view(Region { shrink: 4, ..studio.whole() });
    let mut watch = |frame| {
        eye.ask(&Job::Watch {
            view: View { frame, ..view.clone() },
            watched: Watched::Tower(tower.clone()),
            afresh: false,
        })
    };
    let region = view.frame.region;
    assert!(is_unable(&watch(Frame { region, jpeg: Arc::from(&view.frame.jpeg[..30]) }), "damaged"));
    for shrink in [0, 2] {
        assert!(is_unable(&watch(Frame { region: Region { shrink, ..region }, ..view.frame.clone() }), "180 x 320"));
    }
    assert!(is_unable(&eye.ask(&Job::Track { view: view.clone() }), "start tracking"));
    assert!(is_unable(
        &eye.ask(&Job::StartTracking { view, tower, pushed: Slot::new(99, 0), heading_rad: 0.0 }),
        "no block"
    ));
}

#[test]
fn odd_regions_and_poses_do_no_harm() {
    let (mut studio, mut eye, tower) = set_up(1);
    let (whole, pushed) = (studio.whole(), tower.blocks[0].slot);
    let narrow =
        [(1, 1), (1, 40), (40, 1), (3, 3)].map(|(width_px, height_px)| Region { width_px, height_px, ..whole });
    for region in narrow.into_iter().chain([Region { shrink: 8, ..whole }]) {
        for odd in [0.0, -0.4, 1e30, f64::NAN, f64::INFINITY] {
            let (mut view, mut tower, pose) = (studio.view(region), tower.clone(), Pose::translation(odd, odd, 0.25));
            view.occluders.push(Cuboid { pose, half_extents_m: Vector3::repeat(odd.abs()) });
            tower.blocks[9].pose = pose;
            assert!(matches!(eye.ask(&Job::FindTool { frame: view.frame.clone(), expected: pose }), Answer::Unable(_)));
            eye.ask(&Job::StartTracking { view: view.clone(), tower: tower.clone(), pushed, heading_rad: 0.0 });
            eye.ask(&Job::Track { view: view.clone() });
            assert!(matches!(
                eye.ask(&Job::Watch { view, watched: Watched::Tower(tower), afresh: false }),
                Answer::Scene(_)
            ));
        }
    }
}

#[test]
fn an_uno_set_is_read_and_a_numbered_one_of_bare_wood_gets_no_colours() {
    let [uno, numbered] =
        [tower::Variant::Uno, tower::Variant::TruthOrDare].map(|set| super::identities::trial(1, set));
    for count in uno.colours.iter().chain(&uno.marks).chain(&numbered.marks) {
        assert!(count.right >= 50 && count.wrong == 0, "{uno:?} {numbered:?}");
    }
    assert!(numbered.colours.iter().all(|count| count.wrong == 0), "{numbered:?}");
}
