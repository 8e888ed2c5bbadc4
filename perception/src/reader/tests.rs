use std::path::Path;

use nalgebra::Vector3;
use tower::geometry::upright;
use tower::{Pose, Slot};

use super::*;
use crate::input::Picture;
use crate::sketch;

fn readings(turn: &Pose, is_clear: bool) -> Vec<Reading> {
    let (camera, tower) = (sketch::camera(), sketch::tower());
    let picture = Picture::decode(&sketch::jpeg(&camera, &tower, turn), Path::new("sketch.jpg")).unwrap();
    let poses: Vec<_> = (0..10).map(|layer| turn * tower.layer_pose(layer).unwrap()).collect();
    read(&Unfolded::new(&Raster::from_bgr(&picture.bgr).unwrap(), &camera, &tower.size, &poses, |_| is_clear))
}

#[test]
fn slots_are_read_toward_every_corner() {
    let tower = sketch::tower();
    for quarter in 0..4 {
        let turn = upright(Vector3::zeros(), f64::from(quarter) * std::f64::consts::FRAC_PI_2);
        for (layer, reading) in readings(&turn, true).iter().enumerate() {
            for slot in (0..SLOTS_PER_LAYER).map(|index| Slot::new(layer, index)) {
                let chance = reading.chance_of_block(slot.index);
                assert_eq!(chance > 0.5, tower.block(slot).is_some(), "{slot} at quarter {quarter}: {chance}");
            }
        }
    }
}

#[test]
fn a_hidden_layer_is_known_not_to_show() {
    assert!(readings(&Pose::identity(), false).iter().all(|reading| reading.shown == [0.0; 2]));
}
