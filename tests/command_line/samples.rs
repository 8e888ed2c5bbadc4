//! Files as each format version wrote them. Every later release must open them, so they are never changed.

use std::fs;
use std::path::Path;

use crate::common::{Folder, Run};

fn folder_with(sample: &str) -> Folder {
    let folder = Folder::new();
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(sample), folder.file(sample)).unwrap();
    folder
}

fn assert_read_whole(run: &Run, robot_moves: u32, game_time_s: f64) {
    let result = run.result();
    assert!(result["complete"] == true && result["robot_moves"] == robot_moves, "{result}");
    assert!((result["game_time_s"].as_f64().unwrap() - game_time_s).abs() < 1e-9, "{result}");
}

#[test]
fn a_version_1_rig_with_its_calibration_opens() {
    let folder = folder_with("rig-v1.toml");
    let rig = rig::Rig::load(&folder.file("rig-v1.toml")).unwrap();
    assert_eq!((rig.arm.joints.len(), rig.blocks().count, rig.camera.intrinsics.height_px), (6, 54, 1280));
    assert!(rig.camera.intrinsics.distortion[0] != 0.0);
}

/// That player spoke to the servos first, where today's looks first. The replay must say so, and go on.
#[test]
fn a_version_1_log_replays() {
    let folder = folder_with("fault-v1.mcap");
    let run = folder.run("replay fault-v1.mcap --report game.html --json").expect(0, &[]);
    assert!(run.result()["identical"] == false && !run.stderr.contains("cut short"), "{}", run.stderr);
    assert_read_whole(&run, 0, 0.11);
    assert!(run.stderr.contains("Fault: the load cell prints too few decimals"), "{}", run.stderr);
    let page = fs::read_to_string(folder.file("game.html")).unwrap();
    assert!(page.contains("<td>fault") && page.contains("The last seconds") && page.contains("data:image/jpeg"));
}

/// This one is a whole move with most ticks left out, to keep it small.
#[test]
fn every_kind_of_event_in_a_version_1_log_is_understood() {
    let folder = folder_with("move-v1.mcap");
    let told = [
        "Found 54 blocks in 18 layers",
        "Move 1: the robot took layer 10 centre to layer 19 centre",
        "told as it was recorded",
    ];
    assert_read_whole(
        &folder.run("replay move-v1.mcap --report game.html --export out --json").expect(0, &told),
        1,
        40.54,
    );
    let page = fs::read_to_string(folder.file("game.html")).unwrap();
    for part in ["Simulated: seed 1", "Chose layer", "<b class=loose>", "The robot took layer", "data:image/jpeg"] {
        assert!(page.contains(part), "{part}");
    }
    for table in ["sensors", "servos", "pushes", "decisions", "candidates", "moves", "blocks", "serial"] {
        let text = fs::read_to_string(folder.file(&format!("out/{table}.csv"))).unwrap();
        // Its blocks have no colour or mark.
        let text = if table == "moves" { text.replace(",,\n", "\n") } else { text };
        assert!(text.lines().count() > 1 && !text.contains(",,") && !text.contains(",\n"), "{table}");
    }
    let table = |name: &str| fs::read_to_string(folder.file(&format!("out/{name}.csv"))).unwrap();
    let cells = |text: String| text.lines().nth(1).unwrap().split(',').map(String::from).collect::<Vec<_>>();
    // A log of this version has no goals.
    assert!(
        matches!(&cells(table("joints"))[..], [_, joint, angle, goal] if joint == "waist" && !angle.is_empty() && goal.is_empty())
    );
    let take_layer = &cells(table("decisions"))[1];
    assert!(page.contains(&format!("Chose layer {take_layer} ")), "{take_layer}");
    let (_, log) = record::Reader::open(&folder.file("move-v1.mcap")).unwrap();
    assert_eq!(record::tower_before_move(log, Some(1)).unwrap().1.layout(), tower::Layout::full(18));
}
