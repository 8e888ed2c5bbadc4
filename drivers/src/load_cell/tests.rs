use firmware_proto::force_frame::{Frame, seal};

use super::lines::MAX_UNCONFIRMED_STEP_N;
use super::*;

const GRAVITY: f64 = 9.80665;

/// The force believed after each line.
fn feed(cell: &mut LoadCell, gap_ms: u64, lines: &[&[u8]]) -> Vec<Option<f64>> {
    let believed = lines.iter().zip(1..).map(|(line, count)| {
        cell.receive(Duration::from_millis(gap_ms * count), line);
        cell.latest().map(|reading| reading.force_n)
    });
    believed.collect()
}

#[test]
fn no_single_damage_to_a_line_passes_as_a_force() {
    for (line, kg) in [(&b"51250,-0.0312,kg,\r\n"[..], -0.0312), (b"0.0312\n", 0.0312)] {
        for place in 0..line.len() {
            let (before, after) = (&line[..place], &line[place + 1..]);
            let flipped = (0..8).map(|bit| [before, &[line[place] ^ 1 << bit], after].concat());
            for damaged in flipped.chain([[before, after].concat(), before.to_vec(), after.to_vec()]) {
                for good_before in [0, 3] {
                    let lines = [vec![line; good_before], vec![&damaged], vec![line; 4]].concat();
                    let forces = feed(&mut LoadCell::new(GRAVITY), 12, &lines);
                    let sound = |force_n: &f64| (force_n - kg * GRAVITY).abs() <= MAX_UNCONFIRMED_STEP_N;
                    assert!(forces.iter().flatten().all(sound), "{:?}", String::from_utf8_lossy(&damaged));
                    assert_eq!(forces.last(), Some(&Some(kg * GRAVITY)));
                }
            }
        }
    }
}

#[test]
fn small_steps_show_at_once_and_large_ones_a_sample_late() {
    let lines: [&[u8]; 7] = [b"0\n", b"0\n", b"0.02\n", b"1\n", b"2\n", b"3\n", b"3\n"];
    let expected = [None, Some(0.0), Some(0.02), Some(0.02), Some(1.0), Some(2.0), Some(3.0)];
    assert_eq!(feed(&mut LoadCell::new(1.0), 12, &lines), expected);
}

#[test]
fn a_useless_board_is_named() {
    let cases: [(&[u8], u64, &str); 4] = [
        (b"0.00,lbs,22.50,\r\n", 400, "factory"),
        (b"0.0012,kg,\r\n", 100, "too slow"),
        (b"\x80\0\x80\x80\0\xF8\x80\0", 400, "9600 baud"),
        (b"", 400, "silent"),
    ];
    for (line, gap_ms, complaint) in cases {
        let mut cell = LoadCell::new(GRAVITY);
        assert_eq!(cell.problem(Duration::from_secs(3)), None);
        feed(&mut cell, gap_ms, &[line; 12]);
        assert!(cell.problem(Duration::from_secs(5)).unwrap().to_string().contains(complaint), "{complaint}");
    }
}

fn nano() -> LoadCell {
    LoadCell::of_kind(ForceBoardKind::Nano, 1e-5)
}

/// The first problem, and the number of the message that brought it, at 80 messages a second.
fn first_problem(cell: &mut LoadCell, count: u32, message: impl Fn(u32) -> Vec<u8>) -> Option<(u32, String)> {
    (0..count).find_map(|index| {
        let now = Duration::from_micros(12_500) * index;
        cell.receive(now, &message(index));
        cell.problem(now).map(|problem| (index, problem.to_string()))
    })
}

fn frame(stamp_ms: u32, counts: Option<i32>, stop: bool) -> Vec<u8> {
    Frame { stamp_ms, counts, stop }.encode().to_vec()
}

/// From -11 to 11, in steps of every size.
fn jitter(index: u32) -> i32 {
    (index * index % 23) as i32 - 11
}

#[test]
fn a_stop_shows_from_its_first_frame_until_the_board_takes_it_back() {
    let mut cell = nano();
    cell.receive(Duration::ZERO, &[frame(1, None, true), frame(200, Some(5), false)].concat());
    assert!(cell.stop_pressed(), "its end came in the same read");
    cell.recover(Duration::from_secs(1));
    assert!(cell.stop_pressed());
    cell.receive(Duration::from_secs(2), &frame(2000, Some(-700), false));
    assert!(!cell.stop_pressed());
    assert_eq!(cell.latest().unwrap().force_n, -700.0 * 1e-5);
}

#[test]
fn each_failing_of_a_nano_is_named_within_a_third_of_a_second() {
    type Message = fn(u32) -> Vec<u8>;
    let cases: [(Message, &str); 6] = [
        (|index| frame(index * 25 / 2, Some(17), false), "frozen"),
        (|index| frame(index * 25 / 2, Some(-0x80_0000), false), "saturated"),
        (|index| frame((index - 400) * 25 / 2, Some(jitter(index)), false), "restarted"),
        (|index| frame(index * 25 / 2, None, false), "no HX711"),
        (|index| frame(index * 100, Some(jitter(index)), false), "too slow"),
        (|_| seal([7; 9]).to_vec(), "version 7"),
    ];
    for (failing, named) in cases {
        let healthy = |index| frame(index * 25 / 2, Some(jitter(index)), false);
        let message = |index| if index < 400 { healthy(index) } else { failing(index) };
        let (index, problem) = first_problem(&mut nano(), 500, message).expect(named);
        assert!((400..427).contains(&index) && problem.contains(named), "{named}: {index}, {problem}");
    }
}

#[test]
fn a_restart_on_opening_the_port_and_a_clock_that_wraps_are_no_faults() {
    let leftovers_then_boot = |index: u32| match index {
        0..8 => frame(90_000 + index * 12, Some(jitter(index)), false),
        8..170 => Vec::new(),
        _ => frame((index - 170) * 12, Some(jitter(index)), false),
    };
    assert_eq!(first_problem(&mut nano(), 800, leftovers_then_boot), None);
    let wrapping = |index: u32| frame((index * 12).wrapping_sub(6000), Some(jitter(index)), false);
    assert_eq!(first_problem(&mut nano(), 800, wrapping), None);
}

#[test]
fn a_line_board_that_restarts_or_saturates_is_named() {
    let line = |stamp_ms: u32, kg: f64| format!("{stamp_ms},{kg:.4},kg,\r\n").into_bytes();
    let noise_kg = |index| f64::from(jitter(index)) * 1e-4;
    let named = |newtons_per_unit: f64, message: &dyn Fn(u32) -> Vec<u8>, by: u32, word: &str| {
        let (index, problem) = first_problem(&mut LoadCell::new(newtons_per_unit), 500, message).expect(word);
        assert!(index <= by && problem.contains(word), "{word}: {index}, {problem}");
    };
    named(GRAVITY, &|index| line(index % 400 * 12, noise_kg(index)), 405, "restarted");
    named(GRAVITY, &|index| line(index * 12, if index < 400 { noise_kg(index) } else { -3.9 }), 401, "saturated");
    named(GRAVITY, &|index| line(index * 12, 3.9), 26, "saturated");
    named(1e-6, &|_| b"8388607\n".to_vec(), 2, "saturated");
}

#[test]
fn a_board_whose_noise_hides_under_its_last_digit_is_not_called_frozen() {
    // It flickers between two numbers, is shaken, and then rests on one for two minutes.
    let steps = |index: u32| match index {
        0..200 => index as i32 % 2,
        200..400 => 3 * jitter(index),
        _ => 1,
    };
    let kilograms = |index| format!("{:.4},kg,\n", f64::from(steps(index)) * 1e-4).into_bytes();
    assert_eq!(first_problem(&mut LoadCell::new(GRAVITY), 10_000, kilograms), None);
    assert_eq!(first_problem(&mut LoadCell::new(4.448), 10_000, |_| b"0.012,lbs,\n".to_vec()), None);
}

#[test]
fn a_rig_without_a_load_cell_never_reads_one_and_never_complains() {
    let mut cell = LoadCell::for_rig(&Rig { force: None, ..Rig::preset("wx250s").unwrap() });
    for second in 0..20 {
        let now = Duration::from_secs(second);
        cell.receive(now, b"0.0123,kg,\n");
        assert_eq!((cell.latest(), cell.problem(now), cell.stop_pressed()), (None, None, false));
        if second == 10 {
            cell.recover(now);
        }
    }
}
