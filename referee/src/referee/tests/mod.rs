use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tower::Seat::{Human, Robot};

use super::*;
use crate::Resumed;

mod variants;

const LAYERS: usize = 8;
const SECOND: Duration = Duration::from_secs(1);

/// A referee, and a camera that sees `shown` once a second and from all round when asked.
struct Fixture {
    referee: Referee,
    now: Duration,
    shown: Look,
    /// What four views show, where that is not what one does.
    truth: Option<Layout>,
    all_rounds: usize,
    said: Vec<String>,
}

fn slot(layer: usize, index: usize) -> Slot {
    Slot::new(layer, index)
}

fn table(players: &[Seat]) -> Fixture {
    table_with(Terms { players: players.into(), ..Terms::default() }, Rules::default())
}

fn house(house: Rules) -> Fixture {
    table_with(Terms { players: vec![Human, Human], ..Terms::default() }, house)
}

fn table_with(terms: Terms, house: Rules) -> Fixture {
    let mut table = table_at(terms, house, Layout::full(LAYERS));
    assert_eq!(table.wait(1).len(), 1);
    table
}

fn table_at(terms: Terms, house: Rules, layout: Layout) -> Fixture {
    let seen = Seen::Tower(layout.clone());
    let shown = Look {
        seen,
        doubtful: vec![],
        block_on_table: false,
        with_hand: false,
        stirred_at: Duration::ZERO,
        all_round: false,
    };
    let referee = Referee::new(&terms, house, layout, Duration::ZERO);
    Fixture { referee, now: Duration::ZERO, shown, truth: None, all_rounds: 0, said: vec![] }
}

impl Fixture {
    /// The rulings since the last wait.
    fn wait(&mut self, seconds: u32) -> Vec<String> {
        for _ in 0..seconds {
            if self.referee.result().is_some() {
                break;
            }
            self.now += SECOND;
            if self.shown.with_hand {
                self.referee.see_hand(self.now);
            }
            self.referee.tick(self.now);
            let mut look = Look { all_round: self.referee.wants_all_round(self.now), ..self.shown.clone() };
            if let Some(truth) = self.truth.take_if(|_| look.all_round) {
                (look.seen, look.doubtful) = (Seen::Tower(truth), vec![]);
                self.shown.seen = look.seen.clone();
            }
            self.all_rounds += usize::from(look.all_round);
            if !self.referee.robot_may_start() {
                self.referee.see(self.now, look);
            }
        }
        let word = |ruling| match ruling {
            Ruling::Turn { player } => Some(format!("turn {player}")),
            Ruling::Moved { player, made, .. } => Some(format!("{player} moved {} to {}", made.from, made.to)),
            Ruling::LaidAside { player, from, .. } => Some(format!("{player} laid aside {from}")),
            Ruling::Corrected { fallen, .. } => Some(format!("corrected, {fallen} fallen")),
            Ruling::Called { player, call } => Some(format!("{player}: {call}")),
            Ruling::Lost { player } => Some(format!("{player} lost")),
            Ruling::Asked { question, options } => {
                Some(format!("{question} {}", options.iter().map(ToString::to_string).collect::<Vec<_>>().join("|")))
            }
            Ruling::Answered => Some("answered".into()),
            Ruling::Status(status) => {
                self.said.push(status.to_string());
                None
            }
            Ruling::Order(order) => Some(format!("take {}", order.demand)),
            Ruling::Bank(bank) => Some(format!("chips {:?}", bank.chips)),
            Ruling::Standing { .. } | Ruling::Identified(_) => None,
        };
        self.referee.take_rulings().into_iter().filter_map(word).collect()
    }

    fn reach_in(&mut self, seconds: u32) -> Vec<String> {
        self.shown.with_hand = true;
        let rulings = self.wait(seconds);
        self.shown.with_hand = false;
        rulings
    }

    /// For a change that a hand makes, seen or not.
    fn layout(&mut self) -> &mut Layout {
        self.shown.stirred_at = self.now;
        self.glimpsed()
    }

    /// For one that the camera imagines.
    fn glimpsed(&mut self) -> &mut Layout {
        let Seen::Tower(layout) = &mut self.shown.seen else { panic!("no tower") };
        layout
    }

    fn shift(&mut self, from: Slot, to: Slot) {
        self.layout().set(from, false);
        self.layout().set(to, true);
    }

    fn choose(&mut self, words: &str) {
        let options = &self.referee.question.as_ref().expect("a question").options;
        let option = options.iter().position(|(option, _)| option.to_string().contains(words)).expect(words);
        self.referee.answer(self.now, option);
    }

    fn robot_moves(&mut self, from: Slot, to: Option<Slot>) {
        assert!(self.referee.robot_may_start());
        let play = Play { from, to };
        *self.layout() = play.after(self.layout());
        let believed = self.layout().clone();
        self.referee.robot_played(self.now, play, believed);
    }

    fn result(&self) -> Option<(GameEnd, Option<usize>)> {
        self.referee.result().map(|result| (result.end, result.loser))
    }
}

const FIRST_MOVE: &str = "0 moved layer 3 centre to layer 9 centre";

fn first_move(table: &mut Fixture) {
    table.reach_in(3);
    table.shift(slot(2, 1), slot(8, 1));
}

#[test]
fn a_turn_ends_ten_seconds_after_placing() {
    let mut table = table(&[Human, Human]);
    first_move(&mut table);
    assert!(table.said.contains(&"Player 1 has begun".into()));
    assert_eq!(table.wait(2), [FIRST_MOVE]);
    assert!(table.wait(8).is_empty());
    assert_eq!(table.wait(1), ["turn 1"]);
    assert_eq!(table.all_rounds, 0);
}

#[test]
fn the_next_persons_touch_ends_the_turn_even_if_their_hand_goes_unseen() {
    for sees_hand in [true, false] {
        let mut table = table(&[Human, Human, Human]);
        first_move(&mut table);
        table.wait(3);
        table.layout().set(slot(4, 0), false);
        assert_eq!(if sees_hand { table.reach_in(1) } else { table.wait(2) }, ["turn 1"]);
        table.layout().set(slot(8, 0), true);
        assert_eq!(table.wait(2), ["1 moved layer 5 left to layer 9 left"]);
    }
}

#[test]
fn moves_are_told_apart_by_their_order_when_one_hand_follows_another() {
    let mut table = table(&[Human, Human, Human]);
    first_move(&mut table);
    assert!(table.reach_in(4).is_empty());
    table.layout().set(slot(4, 0), false);
    assert_eq!(table.reach_in(2), [FIRST_MOVE, "turn 1"]);
    table.layout().set(slot(8, 0), true);
    assert!(table.reach_in(10).is_empty());
    assert_eq!(table.reach_in(1), ["1 moved layer 5 left to layer 9 left", "turn 2"]);
    table.shown.seen = Seen::Collapsed;
    table.wait(5);
    assert_eq!(table.result(), Some((GameEnd::Collapse, Some(2))));
}

#[test]
fn one_frame_or_a_few_looks_past_a_hand_prove_nothing() {
    let mut table = table(&[Human, Human]);
    let whole = table.shown.seen.clone();
    table.shift(slot(2, 1), slot(8, 1));
    assert!(table.wait(1).is_empty() && table.reach_in(8).is_empty());
    table.shown.seen = Seen::Collapsed;
    assert!(table.wait(2).is_empty());
    table.shown.seen = whole;
    assert!(table.wait(60).is_empty());
}

#[test]
fn the_robot_waits_for_hands_to_stay_away_and_checks_the_move_from_all_round() {
    let mut table = table(&[Human, Robot]);
    first_move(&mut table);
    assert!(table.wait(8).is_empty() && table.reach_in(20).is_empty() && table.wait(9).is_empty());
    assert!(!table.referee.robot_may_start() && table.all_rounds == 0);
    assert_eq!(table.wait(1), [FIRST_MOVE, "turn 1"]);
    assert!(table.referee.robot_may_start() && table.all_rounds == 1);
}

#[test]
fn a_long_pause_is_checked_from_all_round_once_and_a_dropped_block_is_found_out() {
    let mut table = table(&[Human, Robot]);
    assert!(table.wait(100).is_empty() && table.all_rounds == 0);
    assert!(table.reach_in(3).is_empty() && table.wait(100).is_empty() && table.all_rounds == 1);
    table.truth = Some(Play { from: slot(2, 1), to: None }.after(table.layout()));
    table.reach_in(3);
    assert!(table.wait(35).iter().any(|ruling| ruling.starts_with("Where is the block from layer 3 centre?")));
    table.choose("It fell");
    assert_eq!(table.referee.result(), Some(GameResult { end: GameEnd::Collapse, loser: Some(0) }));
}

#[test]
fn four_views_put_right_what_one_misread_before_it_is_announced() {
    let mut table = table(&[Human, Robot]);
    table.truth = Some(Play { from: slot(2, 1), to: Some(slot(8, 1)) }.after(table.layout()));
    table.shift(slot(5, 0), slot(8, 1));
    assert_eq!(table.wait(30), [FIRST_MOVE, "turn 1"]);
}

#[test]
fn a_gap_that_four_views_found_outweighs_one_view_that_misses_it() {
    let mut table = table(&[Human, Robot]);
    table.truth = Some(Play { from: slot(7, 1), to: Some(slot(8, 1)) }.after(table.layout()));
    table.reach_in(3);
    table.layout().set(slot(8, 1), true);
    assert!(table.wait(11)[0].contains("protected layer"));
    table.layout().set(slot(7, 1), true);
    assert_eq!(table.wait(15), ["0 moved layer 8 centre to layer 9 centre"]);
}

#[test]
fn a_view_that_wavers_neither_delays_the_look_from_all_round_nor_undoes_it() {
    let mut table = table(&[Human, Robot]);
    table.reach_in(3);
    table.truth = Some(Play { from: slot(7, 1), to: Some(slot(8, 1)) }.after(table.layout()));
    table.layout().set(slot(8, 1), true);
    let mut rulings = Vec::new();
    for second in 0..28 {
        table.glimpsed().set(slot(7, 1), second % 2 == 0);
        table.glimpsed().set(slot(8, 1), second < 14 || second % 3 == 0);
        rulings.extend(table.wait(1));
    }
    assert!(rulings[0].contains("protected layer"), "{rulings:?}");
    assert_eq!(rulings[1], "0 moved layer 8 centre to layer 9 centre");
}

#[test]
fn a_corrected_slot_stays_corrected_though_one_view_agrees_now_and_then() {
    let mut table = table(&[Human, Robot]);
    first_move(&mut table);
    let truth = table.layout().clone();
    table.layout().set(slot(5, 1), false);
    assert!(table.wait(25)[0].starts_with("This is not one move."));
    table.referee.correct_tower(table.now, truth);
    table.layout().set(slot(5, 1), true);
    assert_eq!(table.wait(2), ["answered", FIRST_MOVE]);
    table.layout().set(slot(5, 1), false);
    assert_eq!(table.wait(15), ["turn 1"]);
}

#[test]
fn a_tower_that_rocks_has_not_fallen() {
    let mut table = table(&[Human, Robot]);
    let whole = std::mem::replace(&mut table.shown.seen, Seen::Collapsed);
    for _ in 0..8 {
        table.shown.stirred_at = table.now + SECOND;
        assert!(table.wait(1).is_empty());
    }
    table.shown.seen = whole;
    assert!(table.wait(60).is_empty());
}

#[test]
fn robots_follow_each_other_at_once_and_a_person_after_ten_seconds() {
    let mut table = table(&[Robot, Robot, Human]);
    table.robot_moves(slot(2, 1), Some(slot(8, 1)));
    assert_eq!(table.wait(1), [FIRST_MOVE, "turn 1"]);
    table.robot_moves(slot(3, 1), Some(slot(8, 0)));
    assert_eq!(table.wait(9).len(), 1);
    assert_eq!(table.wait(1), ["turn 2"]);
}

#[test]
fn a_block_that_the_robot_hands_over_is_its_move_once_it_is_on_top() {
    let mut table = table(&[Robot, Human]);
    table.robot_moves(slot(2, 1), None);
    assert!(table.reach_in(5).is_empty() && table.referee.is_move_open());
    table.layout().set(slot(8, 1), true);
    assert_eq!(table.wait(12), [FIRST_MOVE, "turn 1"]);
}

#[test]
fn each_foul_is_called_once_and_stands_unless_it_is_put_right() {
    let three = Rules { protected_layers: 3, ..Rules::default() };
    let aside = Rules { restack: false, ..Rules::default() };
    for (rules, from, to, words) in [
        (three, slot(5, 1), slot(8, 1), "layer 6 centre is in a protected layer"),
        (Rules::default(), slot(7, 0), slot(8, 1), "protected layer"),
        (aside, slot(2, 1), slot(8, 1), "laid aside"),
    ] {
        let mut table = house(rules);
        table.shift(from, to);
        let called = table.wait(18);
        assert!(matches!(&called[..], [call] if call.starts_with("0: ") && call.contains(words)), "{called:?}");
        assert_eq!(table.wait(2), [format!("0 moved {from} to {to}"), "turn 1".into()]);
    }
}

#[test]
fn a_layer_begun_early_can_be_put_right() {
    let mut table = table(&[Human, Human]);
    first_move(&mut table);
    table.wait(12);
    table.shift(slot(4, 1), slot(9, 1));
    assert!(table.wait(5)[0].starts_with("1: layer 10 centre begins a new layer"));
    table.shift(slot(9, 1), slot(8, 0));
    assert_eq!(table.wait(2), ["1 moved layer 5 centre to layer 9 left"]);
}

#[test]
fn a_block_that_stays_away_is_called_and_asked_about_until_it_turns_up() {
    let mut table = table(&[Human, Human]);
    table.layout().set(slot(2, 1), false);
    assert!(table.wait(20).is_empty());
    let rulings = table.wait(30);
    assert_eq!((rulings.len(), &*rulings[0]), (2, "0: the block from layer 3 centre was not put on top"));
    assert!(rulings[1].starts_with("Where is the block from layer 3 centre?"));
    table.layout().set(slot(8, 1), true);
    assert_eq!(table.wait(2), ["answered", FIRST_MOVE]);
}

#[test]
fn each_answer_about_a_missing_block_is_obeyed_and_not_asked_again() {
    for (words, rulings) in [
        ("layer 9 centre", &["answered", FIRST_MOVE, "turn 1"][..]),
        ("It fell", &["answered", "0: a block fell, and the game is lost", "0 lost"]),
        ("without it", &["answered", "corrected, 0 fallen", "turn 1"]),
        ("never taken", &["answered"]),
        ("in hand", &["answered"]),
    ] {
        let mut table = table(&[Human, Human]);
        table.layout().set(slot(2, 1), false);
        table.wait(25);
        table.referee.answer(table.now, 99);
        table.choose(words);
        assert_eq!(table.wait(90), rulings);
    }
}

#[test]
fn a_doubtful_source_is_looked_at_from_all_round_or_else_asked_about() {
    for players in [&[Human, Human][..], &[Human, Human, Robot]] {
        let mut table = table(players);
        table.truth = Some(Play { from: slot(2, 1), to: Some(slot(8, 1)) }.after(table.layout()));
        table.shift(slot(3, 2), slot(8, 1));
        table.shown.doubtful = vec![slot(2, 1), slot(3, 2)];
        let mut rulings = table.wait(11);
        if players.len() == 2 {
            assert!(rulings[0].ends_with("layer 4 right|layer 3 centre|None yet"), "{rulings:?}");
            table.choose("layer 3 centre");
            rulings = table.wait(0).split_off(1);
        }
        assert_eq!(rulings, [FIRST_MOVE]);
        assert_eq!(table.wait(60), ["turn 1"]);
    }
}

#[test]
fn a_new_block_on_top_is_traced_to_the_one_slot_in_lasting_doubt_or_else_asked_about() {
    for (doubtful, begins) in [
        (vec![slot(2, 1)], FIRST_MOVE),
        (vec![slot(2, 1), slot(4, 1)], "Which block did Player 1 take?"),
        (vec![], "Which block did Player 1 take?"),
    ] {
        let mut table = table(&[Human, Human]);
        table.layout().set(slot(8, 1), true);
        table.shown.doubtful = vec![slot(5, 1)];
        table.wait(2);
        table.shown.doubtful = doubtful;
        let rulings = table.wait(8);
        assert!(matches!(&rulings[..], [ruling] if ruling.starts_with(begins)), "{rulings:?}");
    }
}

#[test]
fn two_moves_at_once_are_asked_about() {
    let mut table = table(&[Human, Human, Human]);
    table.shift(slot(2, 1), slot(8, 1));
    table.shift(slot(4, 1), slot(8, 0));
    assert!(table.wait(25)[0].starts_with("This is not one move."));
    table.choose("both");
    assert_eq!(table.wait(12), ["answered", "corrected, 0 fallen", "turn 1", "turn 2"]);
}

#[test]
fn a_block_that_slides_along_the_top_is_no_move() {
    let mut table = table(&[Human, Human]);
    first_move(&mut table);
    table.wait(12);
    table.shift(slot(8, 1), slot(8, 2));
    assert!(table.wait(60).is_empty());
}

#[test]
fn whoevers_turn_it_is_when_the_tower_falls_loses() {
    // Seconds after placing, whether a hand came back, and who loses.
    for (players, stood_s, touched, loser) in [
        ([Human, Human], 2, false, 0),
        ([Human, Human], 4, true, 1),
        ([Human, Human], 12, false, 1),
        ([Human, Robot], 8, false, 0),
        ([Human, Robot], 8, true, 0),
        ([Human, Robot], 10, false, 1),
    ] {
        let mut table = table(&players);
        first_move(&mut table);
        let mut rulings = table.wait(stood_s);
        table.reach_in(u32::from(touched));
        table.shown.seen = Seen::Collapsed;
        rulings.extend(table.wait(5));
        assert_eq!(table.result(), Some((GameEnd::Collapse, Some(loser))), "{players:?} {stood_s}");
        assert_eq!(rulings[0], FIRST_MOVE);
    }
}

#[test]
fn a_fall_that_either_of_two_people_may_have_caused_is_asked_about() {
    let mut table = table(&[Human, Human]);
    first_move(&mut table);
    table.wait(6);
    table.shown.seen = Seen::Collapsed;
    assert_eq!(table.wait(30).len(), 1);
    table.choose("Yes");
    assert_eq!(table.result(), Some((GameEnd::Collapse, Some(1))));
}

#[test]
fn a_heap_that_passes_for_a_hand_is_a_collapse_and_a_hidden_tower_is_a_question() {
    let mut heap = table(&[Human, Robot]);
    heap.shown.seen = Seen::Collapsed;
    assert!(heap.reach_in(9).is_empty());
    assert_eq!(heap.reach_in(2).last().unwrap(), "0 lost");

    let mut hidden = table(&[Human, Robot]);
    hidden.shown.seen = Seen::Hidden;
    assert!(hidden.wait(25)[0].contains("Has it fallen?"));
    hidden.shown.seen = Seen::Tower(Layout::full(LAYERS));
    assert_eq!(hidden.wait(1), ["answered"]);
}

#[test]
fn a_fallen_block_loses_once_the_house_has_forgiven_its_share() {
    let mut table = house(Rules { may_fall: 1, ..Rules::default() });
    let drop_block = |table: &mut Fixture, from| {
        table.layout().set(from, false);
        table.shown.block_on_table = true;
        let rulings = table.wait(5);
        table.shown.block_on_table = false;
        rulings
    };
    let forgiven = drop_block(&mut table, slot(2, 1));
    assert!(forgiven[0].starts_with("0: a block fell") && forgiven[1] == "corrected, 1 fallen", "{forgiven:?}");
    assert_eq!(table.wait(10), ["turn 1"]);
    assert_eq!(drop_block(&mut table, slot(3, 1)), ["1: a block fell, and the game is lost", "1 lost"]);
}

#[test]
fn a_block_beside_a_tower_that_looks_whole_is_asked_about_once() {
    for (words, result) in [("It fell", Some((GameEnd::Collapse, Some(0)))), ("No", None)] {
        let mut table = table(&[Human, Robot]);
        table.shown.block_on_table = true;
        assert!(table.wait(10).is_empty());
        assert!(table.wait(1)[0].contains("Is it a fallen block?"));
        table.choose(words);
        assert!(table.wait(60).iter().all(|ruling| !ruling.contains('?')));
        assert_eq!(table.result(), result);
    }
}

#[test]
fn without_restacking_a_block_that_stays_out_is_the_move() {
    let mut table = house(Rules { restack: false, ..Rules::default() });
    table.layout().set(slot(2, 1), false);
    table.shown.block_on_table = true;
    assert!(table.wait(3).is_empty());
    assert_eq!(table.wait(9), ["0 laid aside layer 3 centre", "turn 1"]);
}

#[test]
fn the_clock_beats_whoever_is_to_move() {
    let terms = Terms { players: vec![Human, Human], ends_after_s: Some(30.0), ..Terms::default() };
    let mut table = table_with(terms, Rules::default());
    first_move(&mut table);
    table.wait(25);
    assert_eq!(table.result(), None);
    table.wait(1);
    assert_eq!(table.result(), Some((GameEnd::Time, Some(1))));
}

#[test]
fn a_turn_limit_warns_and_lets_a_busy_hand_finish() {
    let limited = || house(Rules { turn_limit_s: Some(60.0), ..Rules::default() });
    let mut idle = limited();
    assert_eq!(idle.wait(58), ["0: 20 seconds are left"]);
    assert_eq!(idle.wait(1), ["0: ran out of time, and the game is lost", "0 lost"]);

    let mut busy = limited();
    busy.reach_in(80);
    busy.shift(slot(2, 1), slot(8, 1));
    assert_eq!(busy.wait(12), [FIRST_MOVE, "turn 1"]);
    busy.reach_in(95);
    assert_eq!(busy.result(), Some((GameEnd::Time, Some(1))));
}

#[test]
fn corrections_outweigh_a_camera_that_keeps_to_its_view() {
    let mut table = table(&[Human, Human]);
    table.shift(slot(5, 0), slot(8, 1));
    table.wait(12);
    let truth = Play { from: slot(2, 1), to: Some(slot(8, 1)) }.after(&Layout::full(LAYERS));
    table.referee.correct_tower(table.now, truth.clone());
    assert_eq!(table.wait(60), ["corrected, 0 fallen"]);

    table.referee.correct_tower(table.now, Play { from: slot(0, 1), to: Some(slot(8, 0)) }.after(&truth));
    assert_eq!(table.wait(60), ["1 moved layer 1 centre to layer 9 left", "turn 0"]);

    table.referee.correct_tower(table.now, Layout::full(1));
    table.referee.correct_turn(table.now, 7);
    table.referee.correct_turn(table.now, 1);
    table.referee.resign();
    assert_eq!(table.wait(1), ["turn 1", "1: gave up, and the game is lost", "1 lost"]);
}

#[test]
fn a_resumed_game_counts_the_move_made_meanwhile_even_from_the_other_side() {
    let plays = [(slot(0, 0), slot(8, 1)), (slot(1, 0), slot(8, 0)), (slot(2, 0), slot(8, 2))];
    let after = |moves: usize| {
        plays[..moves]
            .iter()
            .fold(Layout::full(LAYERS), |layout, &(from, to)| Play { from, to: Some(to) }.after(&layout))
    };
    let resumed = Some(Resumed { layout: after(2), fallen: 0, order: None, bank: None });
    let terms = Terms { players: vec![Robot, Human], first_player: 1, resumed, ..Terms::default() };
    let mut table = table_at(terms, Rules::default(), half_turned(&after(3)));
    assert_eq!(table.wait(15), ["turn 1", "1 moved layer 3 right to layer 9 left", "turn 0"]);
    assert!(table.referee.robot_may_start());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn legal_play_in_any_company_is_followed_without_a_call_or_a_question(
        robots in prop::collection::vec(any::<bool>(), 1..=4),
        turns in prop::collection::vec((0..99_usize, 0..3_usize, 0..9_u32), 1..10),
    ) {
        let players: Vec<_> = robots.iter().map(|&robot| if robot { Robot } else { Human }).collect();
        let mut table = table(&players);
        for (turn, (take, place, reach_s)) in turns.into_iter().enumerate() {
            let layout = table.layout().clone();
            let takes: Vec<_> = Rules::PRINTED.viable_takes(&layout).collect();
            prop_assume!(!takes.is_empty());
            let (from, places) = (takes[take % takes.len()], layout.legal_places());
            let (to, player) = (places[place % places.len()], turn % players.len());
            if players[player] == Robot {
                table.robot_moves(from, Some(to));
            } else {
                prop_assert!(table.reach_in(reach_s).is_empty() && !table.referee.robot_may_start());
                table.shift(from, to);
            }
            let expected = [format!("{player} moved {from} to {to}"), format!("turn {}", (player + 1) % players.len())];
            prop_assert_eq!(table.wait(12), expected);
        }
    }

    #[test]
    fn whatever_is_seen_or_said_the_robot_never_starts_on_a_touched_tower(
        steps in prop::collection::vec((0..7_u8, 0..11_usize, 0..3_usize, 0..25_u32), 0..40),
    ) {
        let mut table = table(&[Human, Robot, Human]);
        for (kind, layer, index, seconds) in steps {
            let mut layout = table.referee.layout().clone();
            layout.set(slot(layer, index), !layout.has(slot(layer, index)));
            match kind {
                0 | 1 => table.shown.seen = Seen::Tower(layout),
                2 => table.shown.seen = Seen::Hidden,
                3 => table.referee.answer(table.now, layer),
                4 => table.referee.correct_tower(table.now, layout),
                5 => table.referee.correct_turn(table.now, index),
                _ => {
                    table.referee.see_hand(table.now);
                    table.wait(2);
                    prop_assert!(!table.referee.robot_may_start());
                }
            }
            table.wait(seconds);
        }
    }
}
