//! Force tables, pictures and videos that jenga did not make.

use std::fs;

use perception::Region;
use rig::Rig;
use serde_json::json;
use sim::{Errors, Setup, World};
use tower::{Slot, Tower};

use crate::common::Folder;

#[test]
fn a_spreadsheet_of_forces_gets_a_verdict_for_each_push() {
    let folder = Folder::new();
    let table =
        "\u{FEFF}Bench test;;\r\n\r\nAttempt;Force_N\r\n1;0\r\n1;0,06\r\n1;0,05\r\n;\r\n2;0\r\n2;0,2\r\n2;0,45\r\n";
    fs::write(folder.file("pushes.CSV"), table).unwrap();
    assert_eq!(folder.run("replay pushes.CSV --json").expect(0, &[]).result()["verdicts"], json!(["loose", "stuck"]));
}

#[test]
fn forces_with_thousands_a_unit_column_or_few_samples_are_read_rightly() {
    let folder = Folder::new();
    for (table, peak) in [
        (include_str!("../cases/force-thousands.csv"), "2.400"),
        (include_str!("../cases/force-unit-column.csv"), "0.824"),
        (include_str!("../cases/force-short-continuous.csv"), "1.600"),
    ] {
        fs::write(folder.file("pushes.csv"), table).unwrap();
        let said = folder.run("replay pushes.csv").expect(0, &[]).stdout;
        assert!(said.contains("Push 1: loose") && said.contains(&format!("Push 2: stuck (peak {peak} N)")), "{said}");
    }
}

#[test]
fn an_overlay_replaces_only_an_untouched_overlay() {
    let world =
        World::new(&Rig::preset("wx250s").unwrap(), Setup { seed: 3, errors: Errors::None, ..Setup::default() })
            .unwrap();
    let photo = world.renderer().frame(&world.scene(), Region::whole(&world.rig().camera.intrinsics)).jpeg;
    let folder = Folder::new();
    fs::write(folder.file("photo"), &photo).unwrap();
    folder.run("see photo --overlay fit.png").expect(0, &[]);
    let seen = fs::read(folder.file("fit.png")).unwrap();
    folder.run("advise photo --overlay fit.png").expect(0, &[]);
    assert_ne!(fs::read(folder.file("fit.png")).unwrap(), seen);

    folder.run("see fit.png --overlay fit.png").expect(2, &["fit.png exists"]);
    fs::write(folder.file("fit.png"), [&seen[..], b"edited"].concat()).unwrap();
    folder.run("see photo --overlay fit.png").expect(2, &["fit.png exists"]);
}

#[test]
fn the_moves_in_a_video_are_listed() {
    let moves = [(Slot::new(4, 1), Slot::new(18, 1)), (Slot::new(9, 1), Slot::new(18, 0))];
    let world =
        World::new(&Rig::preset("wx250s").unwrap(), Setup { seed: 3, errors: Errors::None, ..Setup::default() })
            .unwrap();
    let (mut renderer, mut scene) = (world.renderer(), world.scene());
    let (size, whole) = (world.rig().blocks().size, Region::whole(&world.rig().camera.intrinsics));
    let mut layout = tower::Layout::full(18);
    // Frames one after another make an MJPEG file, of 25 frames a second.
    let mut video = Vec::new();
    for made in [None, Some(moves[0]), Some(moves[1])] {
        if let Some((from, to)) = made {
            tower::Rules::PRINTED.play(&mut layout, tower::Move { from, to }).unwrap();
        }
        let tower = Tower::ideal(size, &layout, &tower::Pose::identity());
        scene.blocks = tower.blocks.iter().map(|block| tower.cuboid(block)).collect();
        video.extend(renderer.frame(&scene, whole).jpeg.repeat(25));
    }
    scene.blocks.truncate(4);
    video.extend(renderer.frame(&scene, whole).jpeg.repeat(15));
    let folder = Folder::new();
    fs::write(folder.file("game.mjpeg"), video).unwrap();

    let result = folder.run("replay game.mjpeg --report game.html --json").expect(0, &[]).result();
    let seen = result["moves"].as_array().unwrap();
    let layers = |end: &str| seen.iter().map(|made| made[end]["layer"].as_u64()).collect::<Vec<_>>();
    assert_eq!((layers("from"), layers("to")), (vec![Some(4), Some(9)], vec![Some(18); 2]), "{result}");
    assert!(
        (1..).zip(seen).all(|(second, made)| made["time_s"].as_f64().unwrap().floor() == f64::from(second)),
        "{result}"
    );

    assert_eq!(result["fell_at_s"].as_f64().map(f64::floor), Some(3.0));
    let report = fs::read_to_string(folder.file("game.html")).unwrap();
    assert_eq!((report.matches("<img").count(), report.contains("From layer 5 centre to layer 19 centre")), (3, true));

    fs::write(folder.file("notes.mp4"), "not a video").unwrap();
    folder.run("replay notes.mp4").expect(2, &["notes.mp4", "not a video"]);
}
