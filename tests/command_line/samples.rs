//! Files as each format version wrote them. Every later release must open them, so they are never changed.

use std::fs;
use std::path::Path;

use crate::common::Folder;

fn folder_with(sample: &str) -> Folder {
    let folder = Folder::new();
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(sample), folder.file(sample)).unwrap();
    folder
}

#[test]
fn a_version_1_rig_with_its_calibration_opens() {
    let folder = folder_with("rig-v1.toml");
    let rig = controller::Rig::load(&folder.file("rig-v1.toml")).unwrap();
    assert_eq!((rig.arm.joints.len(), rig.blocks().count, rig.camera.intrinsics.height_px), (6, 54, 1280));
    assert!(rig.camera.intrinsics.distortion[0] != 0.0);
}

/// Today's player need not decide as that one did, but it must be able to try.
#[test]
fn a_version_1_log_replays() {
    let folder = folder_with("fault-v1.mcap");
    let run = folder.run("replay fault-v1.mcap --report game.html --json").expect(0, &[]);
    assert!(run.result()["identical"].is_boolean() && !run.stderr.contains("cut short"), "{}", run.stderr);
    let page = fs::read_to_string(folder.file("game.html")).unwrap();
    assert!(page.contains("<td>fault") && page.contains("The last seconds") && page.contains("data:image/jpeg"));
}

/// This one is a whole move with most ticks left out, to keep it small.
#[test]
fn every_kind_of_event_in_a_version_1_log_is_understood() {
    let folder = folder_with("move-v1.mcap");
    folder.run("replay move-v1.mcap --report game.html --export out").expect(0, &[]);
    let page = fs::read_to_string(folder.file("game.html")).unwrap();
    for part in ["Simulated: seed 1", "Chose layer", "<b class=loose>", "The robot took layer", "data:image/jpeg"] {
        assert!(page.contains(part), "{part}");
    }
    for table in ["sensors", "joints", "servos", "pushes", "decisions", "candidates", "moves", "blocks", "serial"] {
        let text = fs::read_to_string(folder.file(&format!("out/{table}.csv"))).unwrap();
        assert!(text.lines().count() > 1 && !text.contains(",,") && !text.contains(",\n"), "{table}");
    }
    let (_, log) = record::Reader::open(&folder.file("move-v1.mcap")).unwrap();
    assert_eq!(record::tower_before_move(log, Some(1)).unwrap().1.layout(), tower::Layout::full(18));
}
