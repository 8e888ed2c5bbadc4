//! Simulated games and their logs. Most tests share one recorded move.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::common::{Folder, PROGRAM, Running};

const ONE_MOVE: &str = "play --sim --seed 1 --errors none --max-moves 1 --no-page";
/// A log this long has whole frames in it, so its game is under way.
const UNDER_WAY_BYTES: u64 = 300_000;

struct Recorded {
    log: Vec<u8>,
    result: Value,
    told: String,
}

static GAME: LazyLock<Recorded> = LazyLock::new(|| {
    let folder = Folder::new();
    let run = folder.run(&format!("{ONE_MOVE} --json")).expect(0, &[]);
    let result = run.result();
    Recorded { log: fs::read(folder.file(result["log"].as_str().unwrap())).unwrap(), result, told: run.stderr }
});

fn folder_with(log: &[u8]) -> Folder {
    let folder = Folder::new();
    fs::write(folder.file("game.mcap"), log).unwrap();
    folder
}

fn game_under_way(folder: &Folder) -> Running {
    let mut game = folder.start("play --sim --errors none --log game.mcap --json");
    game.wait_until(|| fs::metadata(folder.file("game.mcap")).is_ok_and(|log| log.len() > UNDER_WAY_BYTES));
    game
}

#[test]
fn the_robot_moves_a_block_and_says_what_it_does() {
    let Recorded { result, told, .. } = &*GAME;
    assert_eq!((&result["robot_moves"], &result["layers"]), (&1.into(), &19.into()), "{told}");
    assert_eq!((&result["end"], &result["loser"]), (&"max_moves".into(), &Value::Null));
    assert_eq!(result["probes"], told.matches("Probe layer").count());
    for part in ["loose, slides at", "Move 1: the robot took", "Why: ", "<- placed"] {
        assert!(told.contains(part), "no `{part}` in: {told}");
    }
}

#[test]
fn one_seed_gives_one_game_even_when_the_disk_fills() {
    let folder = Folder::new();
    let limited = format!("ulimit -f 2000 && exec \"$0\" {ONE_MOVE} --log game.mcap --json");
    let run = Running::start(Command::new("sh").args(["-c", &limited, PROGRAM]), &folder.file("")).finish();
    assert_eq!(run.expect(0, &["recording to game.mcap has stopped"]).result()["digest"], GAME.result["digest"]);

    let replayed = folder.run("replay game.mcap --check --json").expect(0, &["cut short"]).result();
    assert_eq!((&replayed["identical"], &replayed["complete"]), (&true.into(), &false.into()));
}

#[test]
fn a_replay_makes_the_same_decisions_and_writes_its_report_and_tables() {
    let folder = folder_with(&GAME.log);
    let replayed =
        folder.run("replay game.mcap --check --report game.html --export out --json").expect(0, &[]).result();
    assert_eq!((&replayed["identical"], &replayed["complete"]), (&true.into(), &true.into()));
    assert_eq!((&replayed["digest"], &replayed["robot_moves"]), (&GAME.result["digest"], &1.into()));
    assert_eq!(replayed["differences"], serde_json::json!({}));

    let page = fs::read_to_string(folder.file("game.html")).unwrap();
    assert_eq!(GAME.result["probes"], page.matches("<polyline").count());
    assert!(page.contains("The robot took") && page.contains("data:image/jpeg"));
    assert!(fs::read(folder.file("out/frames/000001.jpg")).unwrap().starts_with(b"\xFF\xD8"));
    assert_eq!(fs::read_to_string(folder.file("out/moves.csv")).unwrap().lines().count(), 2);
}

#[test]
fn a_check_fails_at_the_first_difference_and_shows_both_sides() {
    let folder = folder_with(&GAME.log);
    let run = folder.run("replay game.mcap --check --set turntable.servo.zero_counts=2000 --json");
    let result = run.expect(1, &["command differs", "recorded: {\"bytes\"", "replayed: {\"bytes\""]).result();
    assert_eq!((&result["identical"], &result["complete"]), (&false.into(), &false.into()));
    assert_eq!(result["game_time_s"], result["first_difference"]["time_s"]);
}

#[test]
fn other_settings_show_the_estimates_and_verdicts_that_change() {
    let folder = folder_with(&GAME.log);
    let settings = "--set force.newtons_per_unit=9e-5 --set camera.intrinsics.centre_px.0=361";
    let run = folder.run(&format!("replay game.mcap {settings} --json")).expect(0, &[]);
    let result = run.result();
    assert_eq!((&result["identical"], &result["complete"]), (&false.into(), &true.into()));
    assert_eq!(result["differences"]["survey"], 1);
    let is_verdict = |line: &Value| line["difference"]["what"] == "verdict";
    let changed = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).rfind(is_verdict).unwrap();
    assert_eq!(changed["difference"]["recorded"]["verdict"], "loose");
    assert_eq!(changed["difference"]["replayed"]["verdict"], "stuck");

    folder.run("replay game.mcap --set force.newtons=1").expect(2, &["`newtons`", "newtons_per_unit"]);
    folder.run("replay game.mcap --set force.baud=fast").expect(2, &["force.baud", "fast"]);
}

#[test]
fn a_replay_stops_when_asked() {
    let result = folder_with(&GAME.log).run("replay game.mcap --until 2.5s --json").expect(0, &[]).result();
    assert_eq!((&result["game_time_s"], &result["robot_moves"]), (&2.5.into(), &0.into()));
    assert_eq!((&result["identical"], &result["complete"]), (&true.into(), &false.into()));
}

#[test]
fn the_simulator_plays_on_from_a_logged_tower() {
    let folder = folder_with(&GAME.log);
    let run = folder.run("play --sim --from game.mcap --move 2 --max-moves 0 --no-log --json");
    let result = run.expect(0, &["before move 2", "Found 54 blocks in 19 layers"]).result();
    assert_eq!((&result["robot_moves"], &result["layers"]), (&0.into(), &19.into()));
    folder.run("play --sim --from game.mcap --move 3").expect(2, &["move 3", "from 1 to 2"]);
}

#[test]
fn a_damaged_log_is_replayed_only_up_to_the_damage() {
    let mut log = GAME.log.clone();
    let middle = log.len() / 8;
    // Longer than the index between two chunks.
    log[middle..middle + 8000].iter_mut().for_each(|byte| *byte ^= 0x55);
    let result = folder_with(&log).run("replay game.mcap --json").expect(2, &["is damaged", "were readable"]).result();
    assert_eq!((&result["identical"], &result["complete"]), (&true.into(), &false.into()));
    assert!(result["game_time_s"].as_f64() < GAME.result["game_time_s"].as_f64());
}

#[test]
fn a_killed_game_replays_as_far_as_it_got() {
    let folder = Folder::new();
    assert_eq!(game_under_way(&folder).end_with(Signal::SIGKILL).status, None);
    let result = folder.run("replay game.mcap --check --json").expect(0, &["cut short", "were readable"]).result();
    assert_eq!((&result["identical"], &result["complete"]), (&true.into(), &false.into()));
    assert!(result["game_time_s"].as_f64() > Some(0.0));
}

#[test]
fn ctrl_c_stops_the_game_and_its_log_is_whole() {
    let folder = Folder::new();
    let played = game_under_way(&folder).end_with(Signal::SIGINT).expect(0, &[]).result();
    assert_eq!(played["end"], "stopped");
    let replayed = folder.run("replay game.mcap --check --json").expect(0, &[]).result();
    assert_eq!((&replayed["complete"], &replayed["digest"]), (&true.into(), &played["digest"]));
}

#[test]
fn a_fault_ends_with_status_1_and_keeps_the_last_seconds() {
    let folder = Folder::new();
    // The simulated person gives up at the fourth in a row.
    let faults = "--fault unplug@2 --fault unplug@6.5 --fault unplug@11 --fault unplug@15.5";
    let played =
        folder.run(&format!("{ONE_MOVE} {faults} --log game.mcap --json")).expect(1, &["a fault ended"]).result();
    assert_eq!(played["end"], "fault");
    folder.run("replay game.mcap --check --export out").expect(0, &[]);
    assert!(fs::read_to_string(folder.file("out/frames.csv")).unwrap().contains("last_seconds"));
}

#[test]
fn a_game_is_like_its_twin() {
    let compared = folder_with(&GAME.log).run("replay game.mcap --against-sim --json").expect(0, &[]).result();
    assert_eq!(compared["partings"], serde_json::json!([]), "{compared}");
    let [lag_ms, twin_lag_ms] = [0, 1].map(|side| compared["joints"][1]["lag_ms"][side].as_f64().unwrap());
    assert!((20.0..60.0).contains(&lag_ms) && (lag_ms - twin_lag_ms).abs() < 5.0, "{compared}");
    assert!(compared["tool_apart_mm"]["count"].as_u64() > Some(3), "{compared}");
    assert!(compared["contact_later_mm"]["rms"].as_f64().is_some_and(|rms_mm| rms_mm < 2.5), "{compared}");
}
