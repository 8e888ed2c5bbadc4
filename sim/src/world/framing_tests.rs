//! What an owner is told about a camera that stands wrongly.

use nalgebra::{UnitQuaternion, Vector3};
use perception::framing::{Advice, advise};
use perception::live::{decode_bgr, encode_jpeg};
use perception::{Frame, Region};
use rig::Rig;
use tower::Pose;

use super::{Setup, World};
use crate::Errors;

fn advice_for(moved: impl Fn(Pose) -> Pose, spoil: impl Fn(&[u8], usize) -> u8) -> Vec<Advice> {
    let (mut rig, wanted) = (Rig::preset("starter").unwrap(), Rig::preset("starter").unwrap().camera.model());
    let pose = moved(wanted.table_from_camera);
    (rig.camera.position_m, rig.camera.orientation) = (pose.translation.vector.into(), pose.rotation.coords.into());
    let world = World::new(&rig, Setup { seed: 1, errors: Errors::None, ..Setup::default() }).unwrap();
    let frame = world.renderer().capture(&world.exposure(), Region::whole(&wanted.intrinsics));
    let bgr = decode_bgr(&frame).unwrap();
    let spoilt: Vec<u8> = (0..bgr.len()).map(|at| spoil(&bgr, at)).collect();
    advise(&Frame { jpeg: encode_jpeg(&spoilt, 720, 90).unwrap(), ..frame }, &wanted, true)
}

#[test]
fn a_misplaced_camera_is_told_the_way_back() {
    let told = |moved: &dyn Fn(Pose) -> Pose| {
        Vec::from_iter(advice_for(moved, |bgr, at| bgr[at]).iter().map(Advice::to_string)).join(" ")
    };
    let turned = |axis: Vector3<f64>| told(&|pose| pose * UnitQuaternion::new(axis * 0.14));
    assert_eq!(told(&|pose| pose), "");
    for (advice, expected) in [
        (turned(Vector3::y()), "° to the left"),
        (turned(Vector3::x()), "° down"),
        (turned(Vector3::z()), "° anticlockwise"),
        (told(&|pose| Pose::rotation(Vector3::z() * 0.17) * pose), "cm to its left"),
        (told(&|pose| Pose::translation(0.0, 0.0, 0.06) * pose), "Lower the camera by 6 cm"),
        (told(&|pose| Pose::translation(0.11, 0.0, 0.0) * pose), "cm away from"),
    ] {
        assert!(advice.contains(expected), "{advice} for {expected}");
    }
}

#[test]
fn poor_light_and_poor_focus_are_named() {
    assert_eq!(advice_for(|pose| pose, |bgr, at| bgr[at] / 4), [Advice::TooDark]);
    assert_eq!(advice_for(|pose| pose, |bgr, at| bgr[at].saturating_mul(3)), [Advice::TooBright]);
    let blurred = |bgr: &[u8], at: usize| {
        let weighted = [1, 2, 3, 4, 5, 4, 3, 2, 1]
            .into_iter()
            .enumerate()
            .map(|(row, weight)| weight * u32::from(bgr[(at + row * 3 * 720) % bgr.len()]));
        (weighted.sum::<u32>() / 25) as u8
    };
    assert_eq!(advice_for(|pose| pose, blurred), [Advice::Blurred]);
}
