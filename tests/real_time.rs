//! The player and the simulated rig as two processes that meet only through ptys and an MJPEG stream.
//!
//! It runs on the clock, so it is a test program of its own, with one test: cargo runs nothing beside it.

mod common;

use nix::sys::signal::Signal;

use common::Folder;

/// The frames of the first seconds, in which nothing moves, come to less than this.
const UNDER_WAY_BYTES: u64 = 2_500_000;

#[test]
fn a_move_over_ports_and_a_stream_stands_and_replays_exactly() {
    let folder = Folder::new();
    let mut rig = folder.start("sim serve --dir rig --seed 1");
    rig.wait_until(|| folder.file("rig/rig.toml").exists());

    folder.run("play --rig rig/rig.toml --log unasked.mcap").expect(1, &["was not moved", "--yes"]);
    assert!(!folder.file("unasked.mcap").exists());

    let played = folder
        .run("play --rig rig/rig.toml --yes --max-moves 1 --log game.mcap --json")
        .expect(0, &["half speed"])
        .result();
    assert_eq!((&played["robot_moves"], &played["end"]), (&1.into(), &"max_moves".into()));

    // The terminal closes while the table turns, and nobody is left to say that the arm may park.
    let mut game = folder.start("play --rig rig/rig.toml --yes --no-page --log closed.mcap --json");
    game.wait_until(|| std::fs::metadata(folder.file("closed.mcap")).is_ok_and(|log| log.len() > UNDER_WAY_BYTES));
    let closed = game.end_with(Signal::SIGHUP).expect(0, &["The arm is holding still"]);
    assert!(closed.result()["end"] == "stopped" && !closed.stderr.contains("half speed"), "{}", closed.stderr);
    assert_eq!(folder.run("replay closed.mcap --check --json").expect(0, &[]).result()["complete"], true);

    for command in ["park", "release"] {
        let done = folder.run(&format!("{command} --rig rig/rig.toml --yes --json")).expect(0, &[]).result();
        assert_eq!(done["torque"], false);
    }

    let truth = rig.end_with(Signal::SIGTERM).expect(0, &[]).result();
    assert_eq!((&truth["robot_moves"], &truth["layers"], &truth["standing"]), (&1.into(), &19.into(), &true.into()));

    let replayed = folder.run("replay game.mcap --check --json").expect(0, &[]).result();
    assert_eq!((&replayed["identical"], &replayed["complete"]), (&true.into(), &true.into()));
    assert_eq!(replayed["digest"], played["digest"]);
}
