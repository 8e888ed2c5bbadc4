//! Each emulated board, paired with the real driver.

use drivers::LoadCell;
use firmware_proto::force_line::Unit;

use super::*;

const TICK: Duration = Duration::from_millis(10);
const KINDS: [ForceBoardKind; 2] = [ForceBoardKind::Lines, ForceBoardKind::Nano];

struct Pair {
    board: ForceBoard,
    cell: LoadCell,
    now: Duration,
    force_n: f64,
}

fn section(board: ForceBoardKind, sign: f64) -> ForceSection {
    ForceSection { board, port: String::new(), baud: 115_200, newtons_per_unit: sign * board.usual_newtons_per_unit() }
}

impl Pair {
    /// Five seconds after it was plugged in.
    fn new(force: &ForceSection, errors: Errors, seed: u64) -> Self {
        let (board, cell) = (ForceBoard::new(force, errors, seed), LoadCell::for_section(force));
        let mut pair = Self { board, cell, now: Duration::ZERO, force_n: 0.0 };
        assert_eq!(pair.run(500), None);
        pair
    }

    /// Stops at the first problem.
    fn run(&mut self, ticks: u32) -> Option<String> {
        (0..ticks).find_map(|_| {
            self.now += TICK;
            self.board.sense(self.now, self.force_n);
            self.cell.receive(self.now, &self.board.read(self.now));
            self.cell.problem(self.now).map(|fault| fault.to_string())
        })
    }

    fn reading_n(&self) -> f64 {
        self.cell.latest().unwrap().force_n
    }
}

#[test]
fn either_board_weighs_a_push_whichever_way_it_is_wired() {
    for (kind, sign) in KINDS.into_iter().flat_map(|kind| [(kind, 1.0), (kind, -1.0)]) {
        let mut pair = Pair::new(&section(kind, sign), Errors::Typical, 1);
        let zero_n = pair.reading_n();
        pair.force_n = 0.8;
        assert_eq!(pair.run(9), None);
        assert!((pair.reading_n() - zero_n - 0.8).abs() < 0.015, "{kind:?}");
    }
}

#[test]
fn a_healthy_board_has_no_problem_in_an_hour_even_on_a_bad_wire() {
    for (kind, seed) in KINDS.into_iter().zip(1..) {
        for errors in [Errors::None, Errors::Typical, Errors::Harsh] {
            let mut pair = Pair::new(&section(kind, 1.0), errors, seed);
            assert_eq!(pair.run(360_000), None, "{kind:?}, {errors}");
            assert!(!pair.cell.stop_pressed());
        }
        let force = section(kind, 1.0);
        let (flaws, quality) = (Flaws { noise: 1.0, drift: 1.0 }, LinkQuality { baud: force.baud, loss: 0.1 });
        let board = ForceBoard(match kind {
            ForceBoardKind::Lines => Board::Lines(OpenScale::new(1.0, quality, seed)),
            ForceBoardKind::Nano => Board::Nano(Nano::new(force.newtons_per_unit, flaws, quality, seed)),
        });
        let mut pair = Pair { board, cell: LoadCell::for_section(&force), now: Duration::ZERO, force_n: 0.0 };
        assert_eq!(pair.run(360_000), None, "{kind:?}");
    }
}

#[test]
fn a_frozen_or_saturated_cell_is_named_in_time_and_again_until_it_is_mended() {
    let troubles = [(ForceTrouble::Frozen, "frozen", 35), (ForceTrouble::Saturated, "saturated", 4)];
    for (kind, errors) in KINDS.into_iter().flat_map(|kind| [(kind, Errors::None), (kind, Errors::Typical)]) {
        for ((trouble, named, ticks), seed) in troubles.into_iter().cycle().zip(0..20) {
            let mut pair = Pair::new(&section(kind, 1.0), errors, seed);
            pair.board.set_trouble(Some(trouble));
            // Noise that is hardly more than the last digit makes long repeats likelier.
            let faint = (kind, errors, trouble) == (ForceBoardKind::Lines, Errors::None, ForceTrouble::Frozen);
            let ticks = if faint { 50 } else { ticks };
            let problem = pair.run(ticks).unwrap_or_default();
            assert!(problem.contains(named), "{kind:?}, {errors}, seed {seed}: {problem}");
            pair.cell.recover(pair.now);
            assert!(pair.run(ticks.max(30) + 5).unwrap_or_default().contains(named), "{kind:?}, {errors}, seed {seed}");
            pair.board.set_trouble(None);
            pair.board.read(pair.now + 2 * TICK);
            pair.now += 2 * TICK;
            pair.cell.recover(pair.now);
            assert_eq!(pair.run(600), None);
        }
    }
}

#[test]
fn a_drifting_zero_stays_where_it_got_to() {
    for kind in KINDS {
        let mut pair = Pair::new(&section(kind, 1.0), Errors::None, 2);
        let zero_n = pair.reading_n();
        pair.board.set_trouble(Some(ForceTrouble::Drifting));
        assert_eq!(pair.run(1000), None);
        pair.board.set_trouble(None);
        assert_eq!(pair.run(1000), None);
        assert!(((pair.reading_n() - zero_n).abs() - 0.2).abs() < 0.01);
    }
}

#[test]
fn the_stop_button_is_heard_by_the_next_tick_wherever_it_falls_between_samples() {
    let mut pair = Pair::new(&section(ForceBoardKind::Nano, 1.0), Errors::None, 3);
    for _ in 0..5 {
        pair.board.set_trouble(Some(ForceTrouble::StopPressed));
        assert_eq!((pair.run(1), pair.cell.stop_pressed()), (None, true));
        pair.board.set_trouble(None);
        assert_eq!((pair.run(9), pair.cell.stop_pressed()), (None, true));
        assert_eq!((pair.run(11), pair.cell.stop_pressed()), (None, false));
    }
}

#[test]
fn every_preset_has_a_stop_and_a_press_that_a_hung_host_missed_is_the_first_thing_that_it_hears() {
    for preset in ["wx250s", "so101", "ar4"] {
        let mut pair = Pair::new(&rig::Rig::preset(preset).unwrap().force.unwrap(), Errors::Typical, 5);
        for trouble in [Some(ForceTrouble::StopPressed), None] {
            pair.board.set_trouble(trouble);
            pair.now += 100 * TICK;
            pair.board.sense(pair.now, 0.0);
        }
        assert_eq!((pair.run(1), pair.cell.stop_pressed()), (None, true), "{preset}");
    }
}

#[test]
fn an_open_scale_that_is_not_calibrated_in_kilograms_is_named() {
    let counts_per_n = 1.0 / ForceBoardKind::Nano.usual_newtons_per_unit();
    for (counts_per_unit, unit, words) in [
        (0.0, Unit::Kilograms, Some("not calibrated")),
        (2204.0, Unit::Kilograms, Some("not calibrated")),
        (1000.0, Unit::Pounds, Some("prints pounds")),
        (4.448 * counts_per_n, Unit::Pounds, Some("prints pounds")),
        (9.807 * counts_per_n, Unit::Kilograms, None),
    ] {
        let scale = OpenScale::new(1.0, LinkQuality { baud: 115_200, loss: 0.0 }, 6).with_factor(counts_per_unit, unit);
        let (board, cell) =
            (ForceBoard(Board::Lines(scale)), LoadCell::for_section(&section(ForceBoardKind::Lines, 1.0)));
        let problem = Pair { board, cell, now: Duration::ZERO, force_n: 0.0 }.run(50);
        assert_eq!(problem.is_some(), words.is_some(), "{counts_per_unit}: {problem:?}");
        assert!(problem.zip(words).is_none_or(|(problem, words)| problem.contains(words) && problem.contains("tare")));
    }
}

#[test]
fn the_wrong_kind_of_board_in_the_rig_file_is_named() {
    for [real, named] in [KINDS, [KINDS[1], KINDS[0]]] {
        let board = ForceBoard::new(&section(real, 1.0), Errors::Typical, 4);
        let mut pair =
            Pair { board, cell: LoadCell::for_section(&section(named, 1.0)), now: Duration::ZERO, force_n: 0.0 };
        assert!(pair.run(500).unwrap().contains("`board`"));
    }
}
