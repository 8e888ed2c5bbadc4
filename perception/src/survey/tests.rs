use std::f64::consts::FRAC_PI_2;

use nalgebra::Vector3;
use tower::{Cuboid, PlacedBlock};

use super::*;
use crate::{Frame, sketch};

fn view(tower: &Tower, angle_rad: f64, play_rad: f64) -> View {
    let camera = sketch::camera();
    let jpeg = sketch::jpeg(&camera, tower, &table_from_platter(angle_rad)).into();
    let frame = Frame { region: Region::whole(&camera.intrinsics), jpeg };
    View { frame, table_angle_rad: angle_rad + play_rad, occluders: Vec::new() }
}

fn surveyor(camera: Camera) -> Surveyor {
    Surveyor::new(camera, BlockSet { count: sketch::tower().blocks.len(), ..BlockSet::CLASSIC })
}

fn look(truth: &Tower, unsure: &[Slot]) -> Sighting {
    surveyor(sketch::camera()).look(&[view(truth, 0.0, 0.004)], &sketch::tower(), unsure).unwrap()
}

fn error_m(seen: &Tower, truth: &Tower, slot: Slot) -> f64 {
    (seen.block(slot).unwrap().pose.translation.vector - truth.block(slot).unwrap().pose.translation.vector).norm()
}

#[test]
fn a_survey_finds_the_tower_and_corrects_the_camera() {
    let (truth, camera) = (sketch::tower(), sketch::camera());
    let error = Pose::new(Vector3::new(0.002, -0.002, 0.0), Vector3::new(0.012, 0.008, -0.006));
    let mut surveyor = surveyor(Camera { table_from_camera: camera.table_from_camera * error, ..camera });
    let views = [0.0, 1.0, 2.0, 3.0].map(|quarter| view(&truth, quarter * FRAC_PI_2, 0.002 * (quarter - 1.5)));
    let sighting = surveyor.survey(&views).unwrap();
    assert_eq!(sighting.tower.layout(), truth.layout());
    assert!(truth.blocks.iter().all(|block| error_m(&sighting.tower, &truth, block.slot) < 0.0015));
    let foot = nalgebra::Point3::origin();
    assert!((surveyor.camera().project(&foot).unwrap() - camera.project(&foot).unwrap()).norm() < 1.0);
}

#[test]
fn a_camera_that_was_knocked_far_is_found_again() {
    let (truth, camera) = (sketch::tower(), sketch::camera());
    let mut surveyor = surveyor(camera);
    surveyor.survey(&[view(&truth, 0.0, 0.0)]).unwrap();
    let knock = Pose::new(Vector3::new(0.03, 0.01, -0.02), Vector3::new(0.06, -0.2, 0.1));
    let knocked = Camera { table_from_camera: camera.table_from_camera * knock, ..camera };
    let mut after = view(&truth, 0.0, 0.0);
    after.frame.jpeg = sketch::jpeg(&knocked, &truth, &Pose::identity()).into();
    let sighting = surveyor.survey(&[after]).unwrap();
    assert_eq!(sighting.tower.layout(), truth.layout());
    assert!(truth.blocks.iter().all(|block| error_m(&sighting.tower, &truth, block.slot) < 0.003));
}

#[test]
fn a_look_measures_a_pushed_block_and_shifted_layers() {
    let (mut truth, pushed, above) = (sketch::tower(), Slot::new(2, 0), Slot::new(8, 0));
    for block in &mut truth.blocks {
        if block.slot == pushed {
            block.pose *= Pose::translation(-0.022, 0.0, 0.0);
        } else if block.slot.layer > 5 {
            block.pose = Pose::translation(0.002, -0.002, 0.0) * block.pose;
        }
    }
    let sighting = look(&truth, &[pushed]);
    assert_eq!(sighting.change, Change::None);
    assert!(error_m(&sighting.tower, &truth, pushed) < 0.0015);
    let off_m = error_m(&sighting.tower, &truth, above);
    assert!(off_m < 0.0015, "{off_m} with {:?} moved", sighting.moved);
}

#[test]
fn a_tower_whose_top_has_been_knocked_aside_still_stands() {
    let above = Slot::new(8, 0);
    for knock in [Pose::translation(0.0, 0.012, 0.0), Pose::rotation(Vector3::z() * 0.25)] {
        let mut truth = sketch::tower();
        truth.blocks.iter_mut().filter(|block| block.slot.layer > 3).for_each(|block| block.pose = knock * block.pose);
        let sighting = look(&truth, &[]);
        assert_eq!(sighting.change, Change::None);
        assert!(error_m(&sighting.tower, &truth, above) < 0.002);
    }
}

#[test]
fn a_look_reports_a_move_and_a_collapse() {
    let (mut truth, from, to) = (sketch::tower(), Slot::new(4, 1), Slot::new(9, 0));
    truth.take(from);
    truth.put(PlacedBlock { slot: to, pose: truth.pose_on_layer_below(to).unwrap() });
    assert_eq!(look(&truth, &[]).change, Change::Blocks { emptied: vec![from], filled: vec![to] });
    truth.blocks.retain(|block| block.slot.layer < 5);
    assert_eq!(look(&truth, &[]).change, Change::Collapsed);
}

#[test]
fn what_cannot_be_measured_is_refused() {
    let (truth, mut surveyor) = (sketch::tower(), surveyor(sketch::camera()));
    let empty = Tower { blocks: Vec::new(), ..truth.clone() };
    let mut views = [view(&empty, 0.0, 0.0)];
    assert_eq!(surveyor.survey(&[]), Err(SurveyError::Views(0)));
    assert_eq!(surveyor.survey(&views), Err(SurveyError::NoTower));
    assert_eq!(surveyor.look(&views, &empty, &[]), Err(SurveyError::Expected));
    views[0].occluders.push(Cuboid::between([-0.2, -0.2, -0.1], [-0.1, 0.0, 0.4]));
    assert_eq!(surveyor.look(&views, &truth, &[]), Err(SurveyError::Hidden));
    views[0].frame.jpeg = views[0].frame.jpeg[..20].into();
    assert_eq!(surveyor.look(&views, &truth, &[]), Err(SurveyError::Frame));
}
