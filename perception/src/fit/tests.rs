use nalgebra::{Point2, Point3, Vector2, Vector3};
use opencv::core::{CV_8UC3, Mat, Scalar};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tower::{BlockSize, Pose, Slot};

use super::piece::{Piece, twins};
use super::slopes::{Frames, rigid_slopes};
use super::unknowns::Unknowns;
use super::*;
use crate::raster::Raster;
use crate::sketch;

const LAYERS: usize = 6;
const SEEDS: std::ops::Range<u64> = 0..8;

fn straight(yaw_rad: f64) -> Model {
    Model::straight(sketch::camera(), BlockSize::CLASSIC, Vector2::zeros(), yaw_rad, LAYERS)
}

/// Level, but with every layer and block out of place.
fn crooked(seed: u64) -> Model {
    let (mut rng, mut model) = (StdRng::seed_from_u64(seed), straight(0.15));
    let mut within = |most: f64| rng.random_range(-most..most);
    for layer in &mut model.layers {
        layer.centre_m += Vector3::new(within(0.001), within(0.001), 0.0);
        layer.yaw_rad += within(0.02);
        for block in &mut layer.blocks {
            *block = Block { present: true, along_m: within(0.002), across_m: within(0.0005), yaw_rad: within(0.01) };
        }
    }
    model
}

fn centres_m(model: &Model) -> Vec<Point3<f64>> {
    model.filled_slots().map(|slot| model.block_pose(slot) * Point3::origin()).collect()
}

fn assert_same_places(found_m: &[Point3<f64>], expected_m: &[Point3<f64>]) {
    assert_eq!(found_m.len(), expected_m.len());
    for centre_m in expected_m {
        assert!(found_m.iter().any(|found_m| (found_m - centre_m).norm() < 1e-9), "no block at {centre_m}");
    }
}

#[test]
fn renumbering_layers_or_slots_moves_no_block() {
    for before in SEEDS.map(crooked) {
        for count in -3..=3_isize {
            let mut model = before.clone();
            model.add_below(count);
            assert_same_places(&centres_m(&model), &centres_m(&before)[3 * (-count).max(0) as usize..]);
        }
        let mut model = before.clone();
        model.reverse_slots();
        assert_same_places(&centres_m(&model), &centres_m(&before));
    }
}

#[test]
fn a_model_is_recovered_from_its_tower() {
    for model in SEEDS.map(crooked) {
        let recovered = Model::of_tower(model.camera, &model.tower(&Pose::identity()), &[]);
        assert_same_places(&centres_m(&recovered), &centres_m(&model));
    }
}

#[test]
fn standing_a_tower_at_the_origin_keeps_its_picture() {
    for before in SEEDS.map(crooked) {
        let mut model = before.clone();
        model.stand_at_origin();
        assert!(model.layers[0].centre_m.xy().norm() < 1e-9 && model.layers[0].yaw_rad.abs() < 1e-9);
        for (now_m, then_m) in centres_m(&model).iter().zip(&centres_m(&before)) {
            assert!((model.camera.project(now_m).unwrap() - before.camera.project(then_m).unwrap()).norm() < 1e-6);
        }
    }
}

#[test]
fn the_jacobian_agrees_with_a_small_step_of_every_unknown() {
    const STEP: f64 = 1e-7;
    let model = Model { platter_poses: vec![PlatterPose::at(0.4)], ..straight(0.15) };
    let uncertainty = Uncertainty { camera_m: FREE, ..Uncertainty::NONE };
    let prior = Prior { centre: model.clone(), uncertainty, slack: Slack::PLAYED, touched: Vec::new() };
    let (unknowns, within_m, across) = (Unknowns::of(&model), Point3::new(0.03, -0.01, 0.005), Vector2::new(0.6, 0.8));
    let count = unknowns.platter_pose(1);
    for slot in [Slot::new(0, 0), Slot::new(3, 2), Slot::new(4, 1)] {
        let pixel = |model: &Model| {
            model
                .camera
                .intrinsics
                .project(&(model.camera_from_platter(0) * model.block_pose(slot) * within_m))
                .unwrap()
        };
        let mut row = Vec::new();
        rigid_slopes(&mut row, &unknowns, &model, &prior, &Frames::of(&model, 0, slot), &within_m, across);
        for unknown in 0..count {
            let (mut step, mut moved) = (vec![0.0; count], model.clone());
            step[unknown] = STEP;
            unknowns.apply(&step, &mut moved);
            let measured = (pixel(&moved) - pixel(&model)).dot(&across) / STEP;
            let slope: f64 = row.iter().filter(|entry| entry.0 == unknown).map(|entry| entry.1).sum();
            assert!((measured - slope).abs() < 0.01, "{slot}, unknown {unknown}: {slope} against {measured}");
        }
    }
}

#[test]
fn a_ray_across_a_layer_enters_the_side_of_each_of_its_blocks() {
    let (model, blank) = (straight(0.0), Mat::new_rows_cols_with_default(2, 2, CV_8UC3, Scalar::default()).unwrap());
    let shots = [Shot::new(Raster::from_bgr(&blank).unwrap(), Vec::new())];
    let (from_m, direction) = (Point3::new(0.0, -0.06, model.layers[2].centre_m.z), Vector3::new(0.001, 1.0, 0.001));
    let solid = model.filled() & !bit(Slot::new(2, 1));
    let hits: Vec<_> = Scene::new(&model, &shots, 0).hits(from_m, direction, solid).collect();
    assert_eq!(hits.iter().map(|hit| (hit.slot, hit.axis)).collect::<Vec<_>>(), [0, 2].map(|at| (Slot::new(2, at), 1)));
    for hit in hits {
        let face_m = 0.06 + model.block_pose(hit.slot).translation.y - model.size.width_m / 2.0;
        assert!((hit.distance_m - face_m).abs() < 0.0003, "{hit:?}");
    }
}

#[test]
fn pieces_on_one_edge_are_twins_by_the_length_that_they_share() {
    let level = |x_px: f64, y_px: f64| Piece {
        slot: Slot::new(0, 0),
        axis: 0,
        at: Vector3::zeros(),
        inset: Vector3::zeros(),
        is_contour: false,
        pixel: Point2::new(x_px, y_px),
        direction: Vector2::x(),
        length_px: 20.0,
        px_per_m: 1000.0,
        hidden_by: 0,
    };
    let crossing = Piece { direction: Vector2::y(), ..level(50.0, 100.5) };
    let found: Vec<Vec<_>> = twins(&[level(50.0, 100.0), level(55.0, 101.0), level(50.0, 110.0), crossing])
        .iter()
        .map(|twins| twins.iter().map(|twin| (twin.piece, twin.overlap, twin.offset_px)).collect())
        .collect();
    assert_eq!(found, [vec![(1, 0.75, 1.0)], vec![(0, 0.75, -1.0)], vec![], vec![]]);
}
