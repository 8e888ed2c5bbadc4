//! Games with simulated people. They use small towers and no arm, to be quick.

use std::fs;

use serde_json::{Value, json};

use crate::common::Folder;

const PEOPLE: &str = "--sim --seed 3 --players human:Ann,human:Bo --blocks 24 --no-page --json";

#[test]
fn people_are_refereed_until_the_clock_rings_and_the_log_replays() {
    let folder = Folder::new();
    let run = folder.run(&format!("play {PEOPLE} --clock 50..60 --log game.mcap"));
    let played = run.expect(0, &["Move 1: Ann took", "Bo's turn", "the clock rang"]).result();
    assert_eq!((&played["end"], &played["layers"]), (&json!("time"), &json!(9)));
    assert!(played["loser"].is_u64());

    let replayed = folder.run("replay game.mcap --check --report game.html --json").expect(0, &[]).result();
    assert_eq!(replayed["digest"], played["digest"]);
    assert!(fs::read_to_string(folder.file("game.html")).unwrap().contains("Ann took layer"));
    folder.run("play --resume game.mcap").expect(2, &["that game is over"]);

    // As if the program had crashed before the clock rang.
    let log = fs::read(folder.file("game.mcap")).unwrap();
    fs::write(folder.file("cut.mcap"), &log[..log.len() * 3 / 4]).unwrap();
    let resumed = folder.run("play --resume cut.mcap --no-page --no-log --json");
    let resumed = resumed.expect(0, &["is to move", "Found 24 blocks in 9 layers", "the clock rang"]).result();
    assert!(resumed["game_time_s"].as_f64() < Some(40.0));
}

#[test]
fn an_evening_keeps_a_log_for_each_game_and_goes_on_with_its_score() {
    let folder = Folder::new();
    let evening = format!("event {PEOPLE} --clock 1 --games 1");
    folder.run(&evening).expect(0, &["The tower is ready. Ann begins"]);
    let score = folder.run(&evening).expect(0, &["Bo begins"]).result();
    assert_eq!((&score["wins"], &score["games"][1]["log"]), (&json!([1, 1]), &json!("game-002.mcap")));
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(folder.file("event/score.json")).unwrap()).unwrap(), score);
    assert!(folder.file("event/game-001.mcap").exists());
    folder.run("event --sim --no-page").expect(2, &["the score of Ann, Bo", "--dir"]);
}

#[test]
fn rules_and_players_that_make_no_game_are_refused() {
    let folder = Folder::new();
    for (arguments, parts) in [
        ("--sim --players human:Ann,robot:Ann", &["two players are called Ann"][..]),
        ("--sim --blocks 50", &["multiple of 3"]),
        ("--sim --blocks 9 --protected-layers 3", &["all 3 layers are protected"]),
        ("--sim --clock 90..30", &["clock_s", "earliest"]),
        ("--sim --clock soon", &["300..900"]),
        ("--sim --turn-limit nan", &["turn_limit_s"]),
        ("--camera no-camera --players human,robot", &["a camera alone cannot play"]),
        ("--camera no-camera", &["no-camera"]),
        ("--resume gone.mcap", &["gone.mcap"]),
        ("--resume gone.mcap --no-restack", &["--resume", "--no-restack"]),
    ] {
        folder.run(&format!("play {arguments}")).expect(2, parts);
    }
}

#[test]
fn a_shared_log_is_small_names_nobody_and_replays() {
    let folder = Folder::new();
    let game =
        "play --sim --preset starter --blocks 18 --errors none --players human:Zelda,robot --max-moves 1 --no-page";
    folder.run(&format!("{game} --log game.mcap")).expect(0, &[]);
    let bytes = folder.run("share game.mcap --json").expect(0, &[]).result()["bytes"].as_u64().unwrap();
    assert!(4 * bytes < folder.file("game.mcap").metadata().unwrap().len());
    folder.run("share game.mcap").expect(2, &["exists already"]);
    zip::ZipArchive::new(std::fs::File::open(folder.file("game.zip")).unwrap())
        .unwrap()
        .extract(folder.file("shared"))
        .unwrap();
    assert_eq!(folder.run("replay shared/game.mcap --check --json").expect(0, &[]).result()["robot_moves"], 1);
    let (header, entries) = record::Reader::open(&folder.file("shared/game.mcap")).unwrap();
    let all = format!(
        "{header:?} {:?} {}",
        Vec::from_iter(entries),
        std::fs::read_to_string(folder.file("shared/messages.txt")).unwrap()
    );
    assert!(all.contains("waiting for Player 1") && !all.contains("Zelda") && !all.contains("/dev/"));
}

#[test]
fn a_game_of_uno_lists_its_blocks_replays_and_keeps_its_demand_when_resumed() {
    let folder = Folder::new();
    let run = folder
        .run(&format!("play {PEOPLE} --variant uno --clock 50..60 --log game.mcap"))
        .expect(0, &["Take any block"]);
    let first: Value = serde_json::from_str(run.stdout.lines().next().unwrap()).unwrap();
    let (colour, mark) = (first["colour"].as_str().unwrap(), first["mark"].as_str().unwrap());
    assert!(
        run.stderr.contains(&format!("Take {colour} or {mark}")) && run.result()["variant"] == "uno",
        "{}",
        run.stderr
    );

    folder.run("replay game.mcap --check --report game.html").expect(0, &[]);
    assert!(fs::read_to_string(folder.file("game.html")).unwrap().contains(&format!("({colour} {mark})")));
    let log = fs::read(folder.file("game.mcap")).unwrap();
    fs::write(folder.file("cut.mcap"), &log[..log.len() * 3 / 4]).unwrap();
    let resumed = folder.run("play --resume cut.mcap --no-page --no-log --json").expect(0, &[" or "]);
    assert!(resumed.result()["variant"] == "uno" && !resumed.stderr.contains("Take any block"), "{}", resumed.stderr);
}

#[test]
fn a_giant_set_is_refereed_and_what_a_robot_cannot_play_is_refused() {
    let folder = Folder::new();
    folder
        .run(&format!("play {PEOPLE} --set giant --clock 45 --no-log"))
        .expect(0, &["Found 24 blocks", "Move 1: Ann took"]);
    folder.run("play --sim --set giant").expect(2, &["up to 85 mm long", "only referee"]);
    folder.run("play --sim --variant pass").expect(2, &["a robot cannot play `pass`"]);
    folder.run("play --sim --tasks list.txt").expect(2, &["Add --variant truth-or-dare"]);
    folder.run("doctor --preset wx250s --set mini --json").expect(0, &["a person lifts"]);
}

#[test]
fn experts_play_until_the_hours_of_an_evening_are_up_and_its_log_teaches_no_real_rig() {
    let folder = Folder::new();
    let run = folder.run(&format!("event {PEOPLE} --opponent expert --clock 80 --hours 0.01"));
    assert_eq!(run.expect(0, &["Move 1: Ann took"]).result()["games"].as_array().unwrap().len(), 1);
    fs::write(folder.file("rig.toml"), rig::Rig::preset("wx250s").unwrap().to_toml()).unwrap();
    folder.run("learn event/game-001.mcap").expect(1, &["it is simulated", "nothing was changed"]);
    assert!(!folder.file("rig.learnt.json").exists());
}
