//! The Nano's real firmware under simavr, heard by the real driver. `.ci/check-firmware` builds and runs it.

use std::process::Command;
use std::time::Duration;

use drivers::LoadCell;
use firmware_proto::force_frame::{BAUD, Decoder, Frame, HEARTBEAT_MS, STOP_HOLD_MS};
use rig::{ForceBoardKind, ForceSection};

const BUILT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/firmware");
const NEWTONS_PER_COUNT: f64 = 1e-6;
const PERIOD_US: u64 = 12_500;
const FIRST_CONVERSION_US: u64 = 4 * PERIOD_US;

/// Microseconds, and a name and value from the usage in `hardware/firmware/bench.c`.
type Event = (u64, &'static str, i32);

/// A frame, and the driver's state once it had arrived.
#[derive(Debug)]
struct Heard {
    at_us: u64,
    frame: Frame,
    force_n: Option<f64>,
    stop: bool,
    problem: Option<String>,
}

/// Also holds every frame's bytes to those of the Rust codec.
fn run(mut events: Vec<Event>, end_us: u64) -> Vec<Heard> {
    events.retain(|&(at_us, ..)| at_us < end_us);
    events.push((end_us, "end", 1));
    events.sort_by_key(|&(at_us, ..)| at_us);
    let bench = Command::new(format!("{BUILT}/bench"))
        .arg(format!("{BUILT}/load_cell.elf"))
        .args(events.iter().map(|(at_us, name, value)| format!("{at_us}:{name}={value}")))
        .output()
        .expect("`make -C hardware/firmware bench` should have been run");
    assert!(bench.status.success(), "{}", String::from_utf8_lossy(&bench.stderr));

    let board = ForceBoardKind::Nano;
    let section = ForceSection { board, port: String::new(), baud: BAUD, newtons_per_unit: NEWTONS_PER_COUNT };
    let (mut cell, mut decoder, mut bytes) = (LoadCell::for_section(&section), Decoder::default(), Vec::new());
    let printed = String::from_utf8(bench.stdout).unwrap();
    let heard = printed.lines().filter_map(|line| {
        let (at_us, byte) = line.strip_prefix("byte ")?.split_once(' ')?;
        let (at_us, byte) = (at_us.parse().unwrap(), byte.parse().unwrap());
        let now = Duration::from_micros(at_us);
        cell.receive(now, &[byte]);
        bytes.push(byte);
        let frame = decoder.push(byte)?.unwrap();
        assert_eq!(std::mem::take(&mut bytes), frame.encode());
        let force_n = cell.latest().map(|reading| reading.force_n);
        Some(Heard {
            at_us,
            frame,
            force_n,
            stop: cell.stop_pressed(),
            problem: cell.problem(now).map(|fault| fault.to_string()),
        })
    });
    heard.collect()
}

/// One value for each conversion, from the first.
fn conversions(counts: impl IntoIterator<Item = i32>) -> Vec<Event> {
    let before_each_us = (0..).map(|index| FIRST_CONVERSION_US + index * PERIOD_US - PERIOD_US / 2);
    before_each_us.zip(counts).map(|(at_us, counts)| (at_us, "counts", counts)).collect()
}

fn noise_and(events: &[Event]) -> Vec<Event> {
    [&conversions((0..400).map(|index| 20_000 + index * 7919 % 1000)), events].concat()
}

fn first_problem(heard: &[Heard]) -> (u64, &str) {
    heard.iter().find_map(|heard| Some((heard.at_us, heard.problem.as_deref()?))).expect("a problem")
}

#[test]
#[ignore = "needs simavr"]
fn every_conversion_arrives_with_its_value_sign_and_time() {
    let one_bit = (0..23).flat_map(|bit| [1 << bit, -(1 << bit)]);
    let counts: Vec<i32> = [0, 0x7F_FFFE, -0x7F_FFFF, 0x55_5555, -0x55_5556].into_iter().chain(one_bit).collect();
    let heard = run(conversions(counts.clone()), FIRST_CONVERSION_US + counts.len() as u64 * PERIOD_US - 1000);
    let samples: Vec<_> = heard.iter().filter(|heard| heard.frame.counts.is_some()).collect();
    assert_eq!(samples.len(), counts.len());
    let mut latest_us = 0;
    for ((sample, counts), index) in samples.iter().zip(counts).zip(0..) {
        assert_eq!(sample.force_n, Some(f64::from(counts) * NEWTONS_PER_COUNT));
        assert_eq!((sample.stop, &sample.problem), (false, &None));
        let stamped_us = u64::from(sample.frame.stamp_ms - samples[0].frame.stamp_ms) * 1000;
        assert!(stamped_us.abs_diff(index * PERIOD_US) <= 1000, "{sample:?}");
        latest_us = latest_us.max(sample.at_us - FIRST_CONVERSION_US - index * PERIOD_US);
    }
    println!("A conversion reached the host within {latest_us} µs.");
    assert!(latest_us < 3000);
}

#[test]
#[ignore = "needs simavr"]
fn either_end_of_scale_is_saturation_and_no_force() {
    for beyond in [9_000_000, -9_000_000] {
        let heard = run(conversions([100, 200, 300, beyond]), 150_000);
        assert!(first_problem(&heard).1.contains("saturated"));
        assert_eq!(heard.last().unwrap().force_n, Some(300.0 * NEWTONS_PER_COUNT));
    }
}

#[test]
#[ignore = "needs simavr"]
fn a_stop_is_sent_at_once_and_held_however_short_and_whenever_it_comes() {
    // Each press comes a little later after a conversion: during its reading, during its frame, and between frames.
    let after_conversion_us = (0..16).map(|step| step * 100).chain([6000, PERIOD_US - 300, PERIOD_US - 20]);
    let presses_us: Vec<u64> = after_conversion_us.zip(1..).map(|(us, count)| count * 16 * PERIOD_US + us).collect();
    let events: Vec<Event> = presses_us.iter().flat_map(|&us| [(us, "closed", 0), (us + 10, "closed", 1)]).collect();
    let heard = run(noise_and(&events), presses_us.last().unwrap() + 180_000);
    assert!(heard.iter().all(|heard| heard.problem.is_none()));
    let mut latest_us = 0;
    for press_us in presses_us {
        let mut since = heard.iter().skip_while(|heard| heard.at_us < press_us - 20_000);
        let stopped_us = since.find(|heard| heard.stop).unwrap().at_us - press_us;
        let cleared_us = since.find(|heard| !heard.frame.stop).unwrap().at_us - press_us;
        assert!(cleared_us.abs_diff(u64::from(STOP_HOLD_MS) * 1000 + PERIOD_US / 2) < 9000, "{cleared_us}");
        latest_us = latest_us.max(stopped_us);
    }
    println!("A stop reached the host within {latest_us} µs.");
    assert!(latest_us < 3000);
}

#[test]
#[ignore = "needs simavr"]
fn a_broken_stop_wire_stops_from_the_first_frame_for_as_long_as_it_is_broken() {
    let heard = run(noise_and(&[(0, "closed", 0), (500_000, "closed", 1)]), 700_000);
    assert!(heard.iter().take_while(|heard| heard.at_us < 590_000).all(|heard| heard.stop));
    assert!(!heard.last().unwrap().stop && heard.last().unwrap().force_n.is_some());
}

#[test]
#[ignore = "needs simavr"]
fn a_missing_or_shorted_hx711_is_named_and_the_stop_still_works() {
    for (from_us, wire, named_by_us) in [(0, 1, 650_000), (0, 2, 650_000), (505_000, 1, 810_000), (505_000, 2, 810_000)]
    {
        let heard = run(noise_and(&[(from_us, "data", wire), (850_000, "closed", 0)]), 853_000);
        let (at_us, problem) = first_problem(&heard);
        assert!(at_us < named_by_us && problem.contains("no HX711"), "{at_us}: {problem}");
        assert!(heard.iter().all(|heard| heard.at_us < from_us || heard.frame.counts.is_none()));
        assert!(heard.windows(2).all(|pair| pair[1].frame.stamp_ms - pair[0].frame.stamp_ms <= HEARTBEAT_MS));
        assert!(heard.last().unwrap().stop);
    }
}

#[test]
#[ignore = "needs simavr"]
fn an_hx711_left_at_ten_samples_a_second_is_named() {
    assert!(first_problem(&run(noise_and(&[(0, "period", 100_000)]), 1_000_000)).1.contains("too slow"));
}

#[test]
#[ignore = "needs simavr"]
fn a_restart_is_named() {
    let heard = run(noise_and(&[(4_205_000, "reset", 1)]), 4_400_000);
    let (at_us, problem) = first_problem(&heard);
    assert!(at_us > 4_205_000 && problem.contains("restarted"), "{at_us}: {problem}");
}
