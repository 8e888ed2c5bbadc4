use std::path::Path;

use tower::Tower;

use super::*;
use crate::sketch;

fn picture(camera: &Camera, tower: &Tower) -> Picture {
    Picture::decode(&sketch::jpeg(camera, tower, &Pose::identity()), Path::new("sketch.jpg")).unwrap()
}

#[test]
fn a_known_camera_on_its_side_gives_every_block_in_the_table_frame() {
    let (camera, truth) = (sketch::camera().turned(1), sketch::tower());
    let known = Known { intrinsics: Some(camera.intrinsics), table_from_camera: Some(camera.table_from_camera) };
    let picture = picture(&camera, &truth);
    let seen = see(&picture, &known).unwrap();
    assert_eq!(seen.blocks.len(), truth.blocks.len(), "{:?}", seen.layers);
    for block in &truth.blocks {
        let error_m = |seen: &SeenBlock| (seen.pose.translation.vector - block.pose.translation.vector).norm();
        assert!(seen.blocks.iter().any(|seen| error_m(seen) < 0.003), "{}", block.slot);
    }
    let overlay = Picture::decode(
        &seen.overlay(&picture, Advised { take: Some(Slot::new(2, 1)), place: Some(Slot::new(10, 1)) }).unwrap(),
        Path::new("overlay.png"),
    );
    let [width_px, height_px] = overlay.unwrap().size_px();
    assert!(width_px >= 480 && height_px < width_px);
}

#[test]
fn an_unknown_camera_gives_the_layers() {
    let truth = sketch::tower();
    let seen = see(&picture(&sketch::camera(), &truth), &Known::default()).unwrap();
    // Which end of a layer is slot 0 is a matter of choice.
    let either_way = |row: &String| row.clone().min(row.chars().rev().collect());
    assert!(seen.layers.iter().map(either_way).eq(truth.layout().rows().iter().map(either_way)), "{:?}", seen.layers);
}

#[test]
fn the_bottom_layers_slots_count_from_the_left_at_every_corner() {
    let (camera, tower) = (sketch::camera(), sketch::tower());
    for quarter in 0..4 {
        let turn = Pose::rotation(Vector3::z() * f64::from(quarter) * std::f64::consts::FRAC_PI_2);
        let picture = Picture::decode(&sketch::jpeg(&camera, &tower, &turn), Path::new("sketch.jpg")).unwrap();
        let seen = see(&picture, &Known::default()).unwrap();
        let bottom: Vec<_> = seen.blocks.iter().filter(|block| block.slot.layer == 0).collect();
        assert!(bottom.len() > 1 && bottom.is_sorted_by_key(|block| block.pose.translation.x), "{quarter}: {bottom:?}");
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let (camera, tower) = (sketch::camera(), sketch::tower());
    let mut empty = picture(&camera, &Tower { blocks: Vec::new(), ..tower.clone() });
    assert!(matches!(see(&empty, &Known::default()), Err(SeeError::NoTower)));
    let other_size = Known { intrinsics: Some(camera.intrinsics.resized(720, 960)), table_from_camera: None };
    assert!(matches!(see(&empty, &other_size), Err(SeeError::SizeMismatch { .. })));
    std::mem::take(&mut empty.bgr).convert_to(&mut empty.bgr, -1, 0.1, 0.0).unwrap();
    assert!(matches!(see(&empty, &Known::default()), Err(SeeError::TooDark)));
    let short = Camera { intrinsics: Intrinsics { height_px: 350, ..camera.intrinsics }, ..camera };
    let seen = see(&picture(&short, &tower), &Known { intrinsics: Some(short.intrinsics), table_from_camera: None });
    assert!(matches!(seen, Err(SeeError::CutOff("bottom"))), "{:?}", seen.map(|seen| seen.layers));
}
