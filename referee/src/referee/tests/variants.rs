use tower::Colour::{Blue, Green, Red};
use tower::{Bet, Colour, Mark, Stake, Variant};

use super::*;

/// Every block is a blue 1, but for the centres of the lowest layers.
fn game(
    variant: Variant,
    players: &[Seat],
    centres: &[(Colour, Mark)],
    die_seed: Option<u64>,
) -> (Fixture, Vec<String>) {
    let block = |slot: Slot| {
        let (colour, mark) =
            centres.get(slot.layer).filter(|_| slot.is_centre()).copied().unwrap_or((Blue, Mark::Number(1)));
        (slot, Identity { colour: Some(colour), mark: Some(mark) })
    };
    let blocks = Layout::full(LAYERS).slots().map(block).collect();
    let terms = Terms { players: players.into(), variant, blocks, die_seed, ..Terms::default() };
    let mut table =
        table_at(terms, Rules { restack: variant != Variant::Dice, ..Rules::PRINTED }, Layout::full(LAYERS));
    let opening = table.wait(1);
    (table, opening)
}

/// What is ruled from the reach for a layer's centre until the next turn has begun, without the move's own announcement.
fn take(table: &mut Fixture, layer: usize, seconds: u32) -> Vec<String> {
    let (mut rulings, rules) = (table.reach_in(2), table.referee.rules);
    let to = rules.legal_places(table.layout()).first().copied();
    *table.layout() = Play { from: slot(layer, 1), to }.after(table.layout());
    rulings.extend(table.wait(seconds));
    rulings.into_iter().filter(|ruling| !ruling.contains(&format!(" layer {} centre", layer + 1))).collect()
}

#[test]
fn uno_turns_follow_the_symbols_and_a_block_that_does_not_match_is_a_foul() {
    let centres = [(Red, Mark::Reverse), (Red, Mark::DrawTwo), (Green, Mark::Wild), (Green, Mark::Number(3))];
    let (mut table, opening) = game(Variant::Uno, &[Human; 3], &centres, None);
    assert_eq!(opening, ["turn 0", "take any block"]);
    assert_eq!(take(&mut table, 0, 14), ["turn 2", "take red or reverse"]);
    assert_eq!(take(&mut table, 1, 14), ["turn 1", "take red or draw-two"]);
    assert_eq!(take(&mut table, 2, 14)[..2], ["turn 1", "Which colour does Player 2 name? green|blue"]);
    table.referee.answer(table.now, 0);
    assert_eq!(table.wait(1), ["answered", "1: the colour is green", "take green"]);
    assert_eq!(take(&mut table, 4, 6), ["1: the block is blue 1, and should be green. Put it right, or it stands"]);
}

#[test]
fn a_die_shows_only_colours_that_can_be_taken_and_people_may_roll_their_own() {
    let centres = [(Red, Mark::Number(1)), (Green, Mark::Number(1))];
    let rolls: Vec<_> =
        (0..12).map(|seed| game(Variant::Dice, &[Human; 2], &centres, Some(seed)).1.remove(1)).collect();
    assert!(["take red", "take green"].iter().all(|roll| rolls.iter().any(|it| it == roll)));
    assert!(!rolls.iter().any(|roll| roll == "take yellow"));

    let (mut table, opening) = game(Variant::Dice, &[Robot, Human], &centres, None);
    assert!(opening[1].ends_with("Which is it? red|green") && !table.referee.robot_may_start());
    table.referee.answer(table.now, 1);
    assert!(table.wait(1) == ["answered", "take green"] && table.referee.robot_may_start());
}

#[test]
fn the_bank_pays_for_the_block_that_was_taken_and_a_task_follows_it() {
    let (mut table, _) = game(Variant::Casino, &[Human; 2], &[(Red, Mark::Number(7))], None);
    table.referee.stake(Stake { player: 1, on: Bet::Red, chips: 5 });
    table.referee.stake(Stake { player: 1, on: Bet::Odd, chips: 16 });
    assert_eq!(table.wait(1), ["1: a stake is from 1 chip to the 15 in hand", "chips [20, 15]"]);
    assert_eq!(take(&mut table, 0, 4).last().unwrap(), "chips [20, 25]");

    let (mut table, _) = game(Variant::TruthOrDare, &[Human; 2], &[(Red, Mark::Number(10))], None);
    assert_eq!(take(&mut table, 0, 4), ["0: Tell a joke."]);
}

#[test]
fn a_reading_from_the_other_side_turns_what_is_known_and_otherwise_only_fills_it_in() {
    let (mut table, _) = game(Variant::Dice, &[Human; 2], &[], Some(1));
    let red = Identity { colour: Some(Red), mark: None };
    (0..4).for_each(|layer| table.referee.correct_block(slot(layer, 0), red));
    let known = table.referee.extras.blocks.clone();
    table.referee.see_blocks(&[(slot(7, 1), red)].into_iter().collect());
    assert_eq!(table.referee.extras.blocks, known);
    table.referee.see_blocks(&known.half_turned());
    assert_eq!(table.referee.extras.blocks, known.half_turned());
}

#[test]
fn a_fall_while_the_robots_block_is_taken_from_it_is_the_robots() {
    let (mut table, _) = game(Variant::Dice, &[Robot, Human], &[(Red, Mark::Number(1))], Some(1));
    let play = Play { from: slot(0, 1), to: None };
    table.referee.robot_played(table.now, play, play.after(&Layout::full(LAYERS)));
    table.shown.seen = Seen::Collapsed;
    let rulings = [table.reach_in(2), table.wait(5)].concat();
    assert_eq!(rulings.last().unwrap(), "0 lost", "{rulings:?}");
}
