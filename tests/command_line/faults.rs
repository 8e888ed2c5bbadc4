//! A few of `jenga bench faults`' runs.

use crate::common::Folder;

const ONE_MOVE: &str = "play --sim --seed 1 --max-moves 1 --no-page --json";

#[test]
fn the_robot_names_each_fault_waits_for_a_person_finishes_its_move_and_replays() {
    let folder = Folder::new();
    let faults = "--fault force-frozen@18 --fault unplug@37 --fault bad-packets@49";
    let run = folder.run(&format!("{ONE_MOVE} {faults} --log game.mcap"));
    let played = run.expect(0, &["load cell is frozen", "Plug it in again", "Going on."]).result();
    assert_eq!((&played["robot_moves"], &played["end"]), (&1.into(), &"max_moves".into()));
    assert_eq!(folder.run("replay game.mcap --check --json").expect(0, &[]).result()["digest"], played["digest"]);
}

#[test]
fn the_arm_parks_before_a_servo_overheats() {
    let run = Folder::new().run(&format!("{ONE_MOVE} --fault overheat@13 --no-log"));
    assert_eq!(run.expect(0, &["getting too hot, so the arm has parked"]).result()["robot_moves"], 1);
}

#[test]
fn a_fault_that_cannot_be_injected_is_refused() {
    let folder = Folder::new();
    folder.run("play --sim --fault gremlins@3").expect(2, &["gremlins", "camera-frozen"]);
    std::fs::write(folder.file("rig.toml"), include_str!("../samples/rig-v1.toml")).unwrap();
    folder.run("play --sim --rig rig.toml --fault stop-button@3").expect(2, &["no stop button", "force.board"]);
}

#[test]
fn nothing_touches_a_tower_with_a_real_rig_that_has_not_been_calibrated() {
    let folder = Folder::new();
    let rig = include_str!("../../rig/presets/wx250s.toml").replace("/dev/", "absent/");
    std::fs::write(folder.file("rig.toml"), rig).unwrap();
    for command in
        ["play --yes", "play --yes --players human,robot", "event", "probe 3 left --yes", "probe 3 left --air"]
    {
        folder.run(&format!("{command} --rig rig.toml")).expect(1, &["`jenga calibrate"]);
    }
}
