use physics::{Block, Variation, draw_set};
use tower::{BlockSet, BlockSize, Layout, Move, Pose, Rules, Slot, Tower};

use crate::belief::{Belief, after};
use crate::rehearsal::{ForwardModel, Rehearsed};
use crate::*;

const SIZE: BlockSize = BlockSize::CLASSIC;

fn drawn(text: &str) -> Tower {
    Tower::ideal(SIZE, &text.replace(' ', "\n").parse::<Drawing>().unwrap().layout, &Pose::identity())
}

fn full(layers: usize) -> Tower {
    Tower::ideal(SIZE, &Layout::full(layers), &Pose::identity())
}

fn planner(settings: Settings) -> Planner {
    Planner::new(BlockSet::CLASSIC, Settings { rehearsals: 0, ..settings })
}

fn job(tower: &Tower, news: &[News]) -> Job {
    Job { news: news.to_vec(), tower: tower.clone(), out_of_reach: vec![], matching: None }
}

fn probed(slot: Slot, verdict: Verdict, force_n: f64) -> News {
    News::Probed(Probed { slot, verdict, force_n, layers_above_moved_m: 0.0 })
}

fn candidate(decision: &Decision, layer: usize, index: usize) -> Candidate {
    *decision.candidates.iter().find(|candidate| candidate.slot == Slot::new(layer, index)).unwrap()
}

#[test]
fn a_stuck_centre_speaks_for_its_sides_and_no_others() {
    let (mut planner, tower) = (planner(Settings::default()), full(10));
    let before = planner.decide(&job(&tower, &[]));
    let decision = planner.decide(&job(&tower, &[probed(Slot::new(4, 1), Verdict::Stuck, 0.16)]));
    assert!((0.25..0.5).contains(&candidate(&before, 4, 0).p_loose));
    assert!(candidate(&decision, 4, 0).p_loose > 0.6 && candidate(&decision, 4, 1).p_loose < 0.08);
    assert!((candidate(&decision, 1, 0).p_loose - candidate(&before, 1, 0).p_loose).abs() < 0.03);
    let decision = planner.decide(&job(&tower, &[probed(Slot::new(4, 0), Verdict::Stuck, 0.16)]));
    assert!(candidate(&decision, 4, 2).p_loose > 0.5 && candidate(&decision, 4, 0).p_loose < 0.08);
}

#[test]
fn a_gap_or_an_opponents_move_hints_that_the_other_side_is_loose() {
    let (tower, made) = (full(8), Move { from: Slot::new(3, 0), to: Slot::new(8, 1) });
    let later = after(&tower, made);
    let met_later = planner(Settings::default()).decide(&job(&later, &[]));
    let [told, not_told] = [&[News::Moved(made)][..], &[]].map(|news| {
        let mut planner = planner(Settings::default());
        planner.decide(&job(&tower, &[]));
        planner.decide(&job(&later, news))
    });
    assert_eq!(told, not_told);
    assert!(candidate(&told, 3, 2).p_loose > 0.48 && candidate(&met_later, 3, 2).p_loose > 0.48);
}

#[test]
fn what_is_known_of_a_block_goes_with_it_to_the_top() {
    let (from, to) = (Slot::new(2, 1), Slot::new(6, 0));
    let mut belief = Belief::new(&full(6), SIZE, 512);
    belief.hear(&probed(from, Verdict::Loose, 0.05));
    belief.hear(&News::Moved(Move { from, to }));
    assert!(belief.thickness_score(to) < -0.45 && belief.thickness_score(Slot::new(2, 0)) > 0.15);
}

#[test]
fn a_tower_in_which_nothing_slides_is_given_up_standing() {
    let (mut planner, tower) = (planner(Settings { towers: 32, ..Settings::default() }), full(6));
    let mut news = vec![];
    for _ in 0..60 {
        let Some(attempt) = planner.decide(&job(&tower, &news)).attempt else { return };
        news = vec![probed(attempt.take, Verdict::Stuck, attempt.force_limit_n)];
    }
    panic!("it never stopped pushing");
}

#[test]
fn it_offers_only_legal_moves_within_reach_and_the_same_each_time() {
    let tower = drawn("#.. ### ### .#. ##. #.# ###");
    let job = Job { out_of_reach: vec![Slot::new(0, 1)], ..job(&tower, &[]) };
    let decision = planner(Settings::default()).decide(&job);
    let mut slots: Vec<_> = decision.candidates.iter().map(|it| (it.slot.layer, it.slot.index)).collect();
    slots.sort();
    assert_eq!(slots, [(0, 0), (0, 2), (2, 0), (4, 0), (4, 1), (4, 2)]);
    // A coarse hand cannot fill the centre last.
    assert_eq!(decision.attempt.unwrap().place, Slot::new(6, 1));
    assert_eq!(planner(Settings::default()).decide(&job), decision);
}

#[test]
fn a_precise_hand_places_a_side_block_so_as_to_unload_the_other() {
    let job = Job { out_of_reach: vec![Slot::new(0, 1), Slot::new(0, 2)], ..job(&full(2), &[]) };
    let attempt = planner(Settings::ideal_hand(1)).decide(&job).attempt.unwrap();
    assert_eq!((attempt.take, attempt.place), (Slot::new(0, 0), Slot::new(2, 0)));
}

#[test]
fn the_level_decides_who_gets_the_last_safe_move() {
    // Taking the centre leaves the opponent nothing. Taking a side may leave the other.
    let tower = drawn("### ### #.# #.#");
    let news = [probed(Slot::new(2, 1), Verdict::Loose, 0.05)];
    let take =
        |level, hand| planner(Settings { level, players: 2, ..hand }).decide(&job(&tower, &news)).attempt.unwrap().take;
    assert!(
        take(Level::Hard, Settings::default()).is_centre() && !take(Level::Easy, Settings::ideal_hand(2)).is_centre()
    );
    assert_eq!("Easy".parse(), Ok(Level::Easy));
    assert!("best".parse::<Level>().is_err());
}

#[test]
fn nonsense_from_the_rig_is_survived() {
    let mut planner = planner(Settings { towers: 0, players: 3, ..Settings::default() });
    let nowhere = Slot::new(90, 7);
    let news = [
        probed(nowhere, Verdict::Loose, 0.1),
        probed(Slot::new(0, 1), Verdict::Loose, f64::NAN),
        News::Moved(Move { from: nowhere, to: Slot::new(0, 0) }),
        News::Moved(Move { from: Slot::new(1, 1), to: nowhere }),
    ];
    assert!(planner.decide(&job(&full(5), &news)).attempt.is_some());
    let mut hollow = full(5);
    hollow.blocks.retain(|block| block.slot.layer != 2);
    for tower in [hollow, full(0), full(1)] {
        assert_eq!(planner.decide(&job(&tower, &[])).attempt, None);
    }
    assert!(planner.decide(&job(&full(7), &[])).attempt.is_some());
}

#[test]
fn a_giant_set_is_pushed_in_proportion_to_its_weight() {
    let size = BlockSize { length_m: 0.45, width_m: 0.15, thickness_m: 0.09 };
    let tower = Tower::ideal(size, &Layout::full(9), &Pose::identity());
    let attempt = Planner::new(BlockSet { count: 27, size, slant_m: 0.0 }, Settings::default())
        .decide(&job(&tower, &[]))
        .attempt
        .unwrap();
    assert!((0.3..0.6).contains(&(attempt.expected_force_n / Block::nominal(size).weight_n())), "{attempt:?}");
}

#[test]
fn rehearsal_tells_a_free_block_from_the_one_that_bears_the_tower() {
    let mut blocks = draw_set(BlockSet { count: 12, ..BlockSet::CLASSIC }, Variation::typical(SIZE), 1);
    blocks[4].size.thickness_m += 0.8e-3;
    let mut model = ForwardModel::new(&full(4), blocks).unwrap();
    assert_eq!(model.pull(Slot::new(1, 0), 0.0015, false), Some(Rehearsed::Stood));
    assert_eq!(model.pull(Slot::new(1, 1), 0.0015, false), Some(Rehearsed::Dragged));
    assert_eq!(model.pull(Slot::new(1, 1), 1.0, false), Some(Rehearsed::Fell));
}

#[test]
fn house_rules_decide_what_is_offered_and_where_it_goes() {
    let decide = |rules| planner(Settings { rules, players: 2, ..Settings::default() }).decide(&job(&full(6), &[]));
    let guarded = decide(Rules { protected_layers: 3, ..Rules::default() });
    assert_eq!(guarded.candidates.iter().map(|it| it.slot.layer).max(), Some(2));
    assert_eq!(guarded.attempt.unwrap().destination(), Some(Slot::new(6, 1)));
    let aside = decide(Rules { restack: false, ..Rules::default() });
    assert!(aside.attempt.unwrap().destination().is_none() && aside.reason.contains("laid aside"), "{aside:?}");
}

#[test]
fn a_block_laid_aside_or_a_correction_loses_nothing_of_other_layers() {
    let mut changed = full(8);
    changed.take(Slot::new(1, 0));
    let [aside, corrected] = [News::LaidAside(Slot::new(1, 0)), News::Corrected].map(|news| {
        let mut planner = planner(Settings { towers: 1024, ..Settings::default() });
        planner.decide(&job(&full(8), &[probed(Slot::new(4, 1), Verdict::Stuck, 0.16)]));
        planner.decide(&job(&changed, &[news]))
    });
    for decision in [&aside, &corrected] {
        assert!(candidate(decision, 4, 1).p_loose < 0.08 && candidate(decision, 4, 0).p_loose > 0.6);
    }
    // Only a block that was taken in play speaks for its neighbours.
    assert!(candidate(&aside, 1, 2).p_loose > candidate(&corrected, 1, 2).p_loose + 0.05);
}

#[test]
fn the_best_risk_is_taken_only_if_asked_for_and_not_for_ever() {
    let tower = drawn("### ### ##. ###");
    let reasons = |when_no_safe_move| {
        let mut planner = planner(Settings { towers: 32, when_no_safe_move, ..Settings::default() });
        let (mut news, mut reasons) = (vec![], vec![]);
        loop {
            let decision = planner.decide(&job(&tower, &news));
            let Some(attempt) = decision.attempt else { return reasons };
            // This arm gives up early.
            news = vec![probed(attempt.take, Verdict::Stuck, attempt.force_limit_n.min(0.5))];
            reasons.push(decision.reason);
            assert!(reasons.len() < 100, "it never stopped pushing");
        }
    };
    let (resigning, risking) = (reasons(NoSafeMove::Resign), reasons(NoSafeMove::BestRisk));
    assert!(risking.starts_with(&resigning) && risking[resigning.len()].contains("best risk"), "{risking:?}");
    assert!(resigning.iter().all(|reason| !reason.contains("best risk")));
}

#[test]
fn a_coarse_hand_fears_a_loose_side_block_above() {
    let risk = |above: Verdict, force_n| {
        let news = [(2, 1, Verdict::Loose, 0.05), (3, 0, above, force_n), (3, 2, above, force_n)]
            .map(|(layer, index, verdict, force_n)| probed(Slot::new(layer, index), verdict, force_n));
        let decision = planner(Settings { towers: 1024, ..Settings::default() }).decide(&job(&full(12), &news));
        candidate(&decision, 2, 1).p_collapse
    };
    assert!(risk(Verdict::Loose, 0.05) > risk(Verdict::Stuck, 0.16) + 0.015);
}

#[test]
fn in_an_ending_a_precise_hand_feels_first_and_then_leaves_the_last_side_loaded() {
    // Only the third layer can spare a block. Its left one is loose, and its right one is not.
    let tower = drawn("### ### #.# #.#");
    let mut planner = planner(Settings::ideal_hand(2));
    assert!(planner.decide(&job(&tower, &[])).attempt.is_some() && planner.is_only_feeling());
    let news = [(0, Verdict::Loose, 0.05), (1, Verdict::Stuck, 0.16), (2, Verdict::Stuck, 0.16)]
        .map(|(index, verdict, force_n)| probed(Slot::new(2, index), verdict, force_n));
    let decision = planner.decide(&Job { out_of_reach: vec![Slot::new(2, 1)], ..job(&tower, &news) });
    let attempt = decision.attempt.unwrap();
    assert_eq!((attempt.take, attempt.place), (Slot::new(2, 0), Slot::new(4, 2)), "{}", decision.reason);
    assert!(!planner.is_only_feeling());
}

#[test]
fn an_arm_that_gives_up_every_push_early_is_not_sent_back_for_ever() {
    let (mut planner, tower) = (planner(Settings { towers: 32, ..Settings::default() }), full(6));
    let mut news = vec![];
    for _ in 0..60 {
        let Some(attempt) = planner.decide(&job(&tower, &news)).attempt else { return };
        news = vec![probed(attempt.take, Verdict::Stuck, 0.01)];
    }
    panic!("15 blocks were pushed 60 times");
}

#[test]
fn in_uno_it_takes_only_what_matches_prefers_a_draw_two_to_a_skip_and_names_the_scarcest_colour() {
    use tower::{Colour, Demand, Identity, Mark, TurnOrder, Variant};
    let tower = Tower::ideal(tower::BlockSize::CLASSIC, &Layout::full(12), &tower::Pose::identity());
    let decide = |special: [(Colour, Mark); 2]| {
        let block = |slot: Slot| {
            let (colour, mark) = match (slot.layer, slot.index) {
                (4 | 5, 1) => special[slot.layer - 4],
                (2, 1) => (Colour::Green, Mark::Number(2)),
                (layer, _) => ([Colour::Blue, Colour::Yellow][layer % 2], Mark::Number(2)),
            };
            (slot, Identity { colour: Some(colour), mark: Some(mark) })
        };
        let order =
            TurnOrder { demand: Demand::Either(Colour::Red, Mark::Number(1)), ..TurnOrder::new(Variant::Uno, 3, 0) };
        let matching = Some(crate::Matching { order, blocks: tower.layout().slots().map(block).collect() });
        let mut planner = Planner::new(tower::BlockSet::CLASSIC, Settings { players: 3, ..Settings::default() });
        planner.decide(&Job { news: vec![], tower: tower.clone(), out_of_reach: vec![], matching })
    };
    for (marks, layer) in [([Mark::Skip, Mark::DrawTwo], 5), ([Mark::DrawTwo, Mark::Skip], 4)] {
        let decision = decide(marks.map(|mark| (Colour::Red, mark)));
        assert_eq!((decision.attempt.unwrap().take, decision.candidates.len()), (Slot::new(layer, 1), 2));
    }
    assert_eq!(decide([(Colour::Purple, Mark::Wild), (Colour::Blue, Mark::Skip)]).names, Some(Colour::Green));
}

#[test]
fn a_pressing_hand_goes_for_a_last_side_once_the_load_has_shifted_off_it() {
    let attempt = |top: &str| {
        let decision = planner(Settings::pressing(1)).decide(&job(&drawn(&format!("{top} ### .## #.# #.#")), &[]));
        (decision.attempt, candidate(&decision, 2, 2).p_collapse)
    };
    let [(pressed, lightened), (_, burdened)] = ["##.", ".##"].map(attempt);
    assert!(lightened < burdened / 2.0, "{lightened} and {burdened}");
    assert!(pressed.is_some_and(|it| it.take == Slot::new(2, 2) && it.force_limit_n > 0.2), "{pressed:?}");
}

#[test]
fn a_hand_whose_loaded_blocks_have_felled_towers_thinks_them_riskier() {
    let risk = |fell| {
        let experience = Experience { loaded: Tally { stood: 10, fell }, ..Experience::default() };
        let mut planner = planner(Settings::pressing(1)).with_experience(&experience);
        let news = [probed(Slot::new(2, 2), Verdict::Loose, 0.17)];
        candidate(&planner.decide(&job(&drawn("##. ### .## #.# #.#"), &news)), 2, 2).p_collapse
    };
    assert!(risk(10) > risk(0) + 0.1, "{} and {}", risk(10), risk(0));
}

#[test]
fn an_easy_player_gives_up_after_a_few_stuck_blocks_but_not_in_its_first_moves() {
    let tries = |level, moves| {
        let (mut planner, mut tower) = (planner(Settings { level, towers: 32, ..Settings::pressing(2) }), full(18));
        let mut news = vec![];
        planner.decide(&job(&tower, &news));
        for layer in 0..moves {
            let made = Move { from: Slot::new(layer, 1), to: tower.layout().legal_places()[0] };
            news.extend([probed(made.from, Verdict::Loose, 0.05), News::Moved(made)]);
            tower = after(&tower, made);
        }
        let mut try_one = || {
            let attempt = planner.decide(&job(&tower, &news)).attempt?;
            news = vec![probed(attempt.take, Verdict::Stuck, attempt.force_limit_n)];
            Some(())
        };
        (0..6).map_while(|_| try_one()).count()
    };
    assert_eq!(
        [tries(Level::Easy, 2), tries(Level::Easy, 4), tries(Level::Easy, 7), tries(Level::Hard, 7)],
        [6, 3, 2, 6]
    );
}
