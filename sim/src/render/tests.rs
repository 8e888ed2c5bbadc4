use nalgebra::{Point3, Vector3};
use tower::{BlockSize, Cuboid, Layout, Tower};

use super::*;

fn camera() -> Camera {
    let intrinsics = Intrinsics {
        width_px: 240,
        height_px: 320,
        focal_px: [950.0; 2],
        centre_px: [120.0, 160.0],
        distortion: [-0.1, 0.0, 0.0, 0.0, 0.0],
    };
    let (eye, target) = (Point3::new(-0.39, -0.35, 0.1), Point3::new(0.0, 0.0, 0.04));
    Camera { intrinsics, table_from_camera: Pose::face_towards(&eye, &target, &-Vector3::z()) }
}

fn renderer(seed: u64, noise: f64) -> Renderer {
    Renderer::new(
        camera(),
        Look {
            seed,
            noise,
            light: noise,
            baseboard_z_m: -0.13,
            block_size: BlockSize::CLASSIC,
            variant: Default::default(),
            block_count: 54,
        },
    )
}

fn scene() -> Scene {
    let tower = Tower::ideal(BlockSize::CLASSIC, &Layout::full(5), &Pose::identity());
    Scene {
        slants_m: Vec::new(),
        blocks: tower.blocks.iter().map(|block| tower.cuboid(block)).collect(),
        platter: Some(Disc { pose: Pose::identity(), radius_m: 0.06, thickness_m: 0.008 }),
        parts: vec![Part {
            cuboid: Cuboid::between([-0.08, -0.06, 0.07], [-0.04, -0.04, 0.09]),
            material: Material::Metal,
        }],
        markers: Vec::new(),
    }
}

fn whole() -> Region {
    Region::whole(&camera().intrinsics)
}

#[test]
fn a_seed_gives_the_same_frames_but_never_one_twice() {
    let frames = |seed, noise| {
        let mut renderer = renderer(seed, noise);
        [(); 2].map(|()| renderer.frame(&scene(), whole()))
    };
    assert_eq!(frames(1, 1.0), frames(1, 1.0));
    assert_ne!(frames(1, 1.0), frames(2, 1.0));
    let [first, second] = frames(1, 0.0);
    assert_ne!(first, second);
}

#[test]
fn what_was_drawn_before_leaves_no_trace() {
    let mut after = scene();
    after.parts[0].cuboid.pose.translation.z -= 0.03;
    after.blocks[4].pose.translation.y -= 0.02;
    after.blocks.pop();
    let corner = Region { x_px: 50, y_px: 70, width_px: 60, height_px: 90, shrink: 1 };
    for seed in 1..4 {
        // Both take as many frames of each size, and so have the same noise.
        let last_frame = |before: &Scene| {
            let mut renderer = renderer(seed, 1.0);
            renderer.frame(before, whole());
            renderer.frame(&after, corner);
            renderer.frame(&after, whole())
        };
        assert!(last_frame(&scene()) == last_frame(&after), "seed {seed}");
    }
}

#[test]
fn an_edge_falls_where_the_camera_projects_it() {
    let (camera, mut renderer) = (camera(), renderer(1, 0.0));
    let slab = |low: [f64; 3], high, material| Part {
        cuboid: Cuboid::between(low, high).moved(&camera.table_from_camera),
        material,
    };
    for step in 0..7 {
        let edge_m = 0.01 + 0.00005 * f64::from(step);
        // The white sheet lies too close on the dark one to cast a shadow.
        let dark = slab([-0.1, -0.1, 0.30001], [0.1, 0.1, 0.31], Material::Plastic);
        let parts = vec![dark, slab([edge_m, -0.1, 0.3], [0.1, 0.1, 0.30001], Material::Paper)];
        renderer.frame(
            &Scene { parts, ..scene() },
            Region { x_px: 144, y_px: 120, width_px: 16, height_px: 80, shrink: 1 },
        );
        let light = |x: usize| -> f64 {
            let tones = renderer.picture.chunks(3 * 16).map(|row| f64::from(row[3 * x + 1]) / 255.0);
            tones.map(|tone| ((tone + 0.055) / 1.055).powf(2.4)).sum()
        };
        let (black, white) = ((light(3) + light(4)) / 2.0, (light(11) + light(12)) / 2.0);
        let seen_px = 144.0 + 4.5 + (5..11).map(|x| (white - light(x)) / (white - black)).sum::<f64>();
        let true_px = camera.intrinsics.project(&Point3::new(edge_m, 0.0, 0.3)).unwrap().x;
        assert!((seen_px - true_px).abs() < 0.06, "{seen_px} for {true_px}");
    }
}

#[test]
fn a_region_is_cut_to_the_picture_and_a_broken_scene_still_draws() {
    let (mut renderer, mut scene) = (renderer(1, 2.0), scene());
    scene.blocks[0].pose.translation.x = f64::NAN;
    scene.blocks[1].half_extents_m = Vector3::zeros();
    let asked = Region { x_px: 201, y_px: u32::MAX, width_px: u32::MAX, height_px: 0, shrink: 4 };
    let frame = renderer.frame(&scene, asked);
    assert_eq!(frame.region, Region { x_px: 201, y_px: 316, width_px: 36, height_px: 4, shrink: 4 });
    assert!(frame.jpeg.starts_with(&[0xff, 0xd8]));
    assert_eq!(renderer.frame(&scene, Region { shrink: 0, ..whole() }).region, whole());
}

#[test]
fn a_rolling_shutter_shows_each_side_of_the_picture_at_another_time_and_fast_things_are_blurred() {
    let camera = camera();
    let whole = Region::whole(&camera.intrinsics);
    let scene_at = |step: i32| {
        let at = |x_px: f64, y_px: f64| {
            let place_m =
                camera.table_from_camera * nalgebra::Point3::from(camera.intrinsics.ray(&[x_px, y_px].into()) * 0.5);
            Cuboid {
                pose: Pose::translation(place_m.x, place_m.y, place_m.z + 0.004 * f64::from(step)),
                ..scene().blocks[0]
            }
        };
        let [width_px, height_px] = [whole.width_px, whole.height_px].map(f64::from);
        Arc::new(Scene {
            blocks: vec![at(0.2 * width_px, 0.2 * height_px), at(0.8 * width_px, 0.8 * height_px)],
            ..scene()
        })
    };
    let exposure = |open_s| Exposure {
        time_s: 0.0,
        table_from_camera: camera.table_from_camera,
        open_s,
        scenes: (-3..=3).map(scene_at).collect(),
    };
    let [sharp] = &exposure(0.001).samples(&camera, &whole)[..] else { panic!("a short exposure is one picture") };
    let risen_m =
        [0, 1].map(|block| sharp.blocks[block].pose.translation.z - scene_at(0).blocks[block].pose.translation.z);
    // At 0.4 m/s, and 9 ms before and after the middle row.
    assert!((risen_m[0] + 0.0036).abs() < 1e-4 && (risen_m[1] - 0.0036).abs() < 1e-4, "{risen_m:?}");
    assert_eq!(exposure(0.03).samples(&camera, &whole).len(), 3);
}
