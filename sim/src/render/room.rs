//! What surrounds the rig: baseboard, desk, clutter, walls and sometimes a spectator.

use std::f64::consts::TAU;

use nalgebra::{Point3, Vector3};
use rand::Rng;
use tower::geometry::upright;
use tower::{BlockSize, Cuboid, Pose};

use super::mesh::Vec3;
use super::paint::Paint;
use super::palette::{any_colour, any_skin};
use super::scene::Look;
use super::solid::{Form, Shadows, Solid};

/// The baseboard and desk are tiled with squares this wide, so that a moving shadow redraws only a few.
const PATCH_M: f64 = 0.1;
const DESK_HEIGHT_M: f64 = 0.74;
/// The spectator moves this often, and is drawn again only then.
const STEP_S: f64 = 0.4;

pub struct Room {
    pub fixed: Vec<Solid>,
    pub spectator: Option<Spectator>,
}

fn far_box(pose: Pose, half_m: [f64; 3], paint: Paint) -> Solid {
    let bounds = Cuboid { pose, half_extents_m: half_m.into() };
    Solid { bounds, form: Form::Box { bevel_m: 0.0, slant_m: 0.0 }, paint, shadows: Shadows::None }
}

fn any_paint(rng: &mut impl Rng) -> Paint {
    let spots_per_m = [rng.random_range(8.0..70.0), rng.random_range(8.0..70.0)];
    match rng.random_range(0..5) {
        0 | 1 => Paint::Printed { colours: [any_colour(rng), any_colour(rng)], spots_per_m },
        // Cardboard or wood, to be mistaken for the tower.
        2 => Paint::mottled(Vec3::new(0.6, 0.42, 0.24) * rng.random_range(0.5..1.1), 0.2, [10.0, 150.0]),
        _ => Paint::mottled(any_colour(rng), 0.1, spots_per_m),
    }
}

impl Room {
    pub fn new(rng: &mut impl Rng, look: &Look, camera_m: &Point3<f64>) -> Self {
        // A giant set gets a room to match.
        let scale = (look.block_size.length_m / BlockSize::CLASSIC.length_m).max(1.0);
        // On the baseboard under the tower, with x away from the camera.
        let stage = upright(Vector3::z() * look.baseboard_z_m, (-camera_m.y).atan2(-camera_m.x));
        let mut fixed = desk(rng, look.baseboard_z_m, scale);
        for _ in 0..rng.random_range(4..12) {
            let half_m = [0.015..0.06, 0.02..0.1, 0.015..0.17].map(|range| rng.random_range(range) * scale);
            let place =
                Vector3::new(rng.random_range(0.38..0.6) * scale, rng.random_range(-0.5..0.5) * scale, half_m[2]);
            let thing = far_box(stage * upright(place, rng.random_range(0.0..TAU)), half_m, any_paint(rng));
            fixed.push(Solid { shadows: Shadows::TakesAndCasts { spacing_m: 0.012 * scale as f32 }, ..thing });
        }
        let wall_m = rng.random_range(1.9..2.8) * scale;
        let wall = stage * upright(Vector3::x() * wall_m, rng.random_range(-0.3..0.3));
        let plaster = any_colour(rng).lerp(&Vec3::repeat(0.8), rng.random_range(0.2..0.9));
        fixed.push(far_box(wall, [0.01, 9.0 * scale, 9.0 * scale], Paint::mottled(plaster, 0.12, [1.2; 2])));
        let floor = stage * Pose::translation(0.0, 0.0, -DESK_HEIGHT_M);
        fixed.push(far_box(floor, [9.0 * scale, 9.0 * scale, 0.01], Paint::mottled(any_colour(rng), 0.2, [9.0; 2])));
        for thing in 0..rng.random_range(5..14) {
            let half_m = [0.01..0.15, 0.02..0.4, 0.02..0.45].map(|range| rng.random_range(range) * scale);
            let place = wall * Pose::translation(0.0, rng.random_range(-1.4..1.4), rng.random_range(-0.5..2.1));
            let window = thing == 0 && rng.random_bool(0.4);
            let paint = if window { Paint::mottled(Vec3::new(2.2, 2.5, 3.0), 0.4, [5.0; 2]) } else { any_paint(rng) };
            fixed.push(far_box(place, half_m, paint));
        }
        let spectator = Spectator {
            home: floor * Pose::translation(rng.random_range(1.0..1.5) * scale, rng.random_range(-0.5..0.5), 0.0),
            phases_rad: [(); 2].map(|()| rng.random_range(0.0..TAU)),
            skin: any_skin(rng),
            shirt: any_paint(rng),
            trousers: any_colour(rng) * 0.4,
        };
        Self { fixed, spectator: rng.random_bool(0.4).then_some(spectator) }
    }
}

fn desk(rng: &mut impl Rng, z_m: f64, scale: f64) -> Vec<Solid> {
    let plywood = Vec3::new(0.62, 0.47, 0.28) * rng.random_range(0.5..1.1);
    let board = if rng.random_bool(0.5) { (plywood, 0.2, [9.0, 120.0]) } else { (any_colour(rng), 0.06, [60.0; 2]) };
    let desk = (any_colour(rng), rng.random_range(0.03..0.25), [rng.random_range(5.0..80.0), 80.0]);
    let side_m = PATCH_M * scale;
    let patch = |(column, row): (i32, i32)| {
        let on_board = (-5..2).contains(&column) && (-5..2).contains(&row);
        let (colour, depth, spots_per_m) = if on_board { board } else { desk };
        let [x, y] = [column, row].map(|count| f64::from(count) * side_m);
        // Patches overlap by a hair, so that rounding leaves no crack between them.
        let bounds = Cuboid::between([x - 1e-5, y - 1e-5, z_m], [x + side_m, y + side_m, z_m]);
        let paint = Paint::Mottled { colour, depth, spots_per_m, start_m: [x as f32, y as f32] };
        Solid { bounds, form: Form::Sheet, paint, shadows: Shadows::Takes { spacing_m: side_m as f32 / 14.0 } }
    };
    (-6..6).flat_map(|column| (-6..6).map(move |row| (column, row))).map(patch).collect()
}

/// Someone who wanders about behind the desk, and gestures.
pub struct Spectator {
    home: Pose,
    phases_rad: [f64; 2],
    skin: Vec3,
    shirt: Paint,
    trousers: Vec3,
}

impl Spectator {
    pub fn solids(&self, time_s: f64) -> Vec<Solid> {
        let step = (time_s / STEP_S).floor();
        // Clipping the waves makes them stand still for about half of the time.
        let wave = |rate: f64, phase: f64| (1.5 * (step * rate + phase).sin()).clamp(-1.0, 1.0);
        let feet = self.home * Pose::translation(0.0, 0.45 * wave(0.09, self.phases_rad[0]), 0.0);
        let limb = |pose: Pose, half_m: [f64; 3], paint| Solid {
            form: Form::Box { bevel_m: 0.04, slant_m: 0.0 },
            ..far_box(feet * pose, half_m, paint)
        };
        let skin = Paint::mottled(self.skin, 0.1, [30.0; 2]);
        let mut solids = vec![
            limb(Pose::translation(0.0, 0.0, 0.45), [0.1, 0.17, 0.45], Paint::mottled(self.trousers, 0.2, [20.0; 2])),
            limb(Pose::translation(0.0, 0.0, 1.17), [0.11, 0.19, 0.3], self.shirt),
            limb(Pose::translation(0.0, 0.0, 1.59), [0.09, 0.08, 0.12], skin),
        ];
        for side in [-1.0, 1.0] {
            let raised_rad = 0.1 + 0.45 * wave(0.23, self.phases_rad[1] + side).max(0.0);
            let shoulder = Pose::new(Vector3::new(0.0, side * 0.22, 1.42), Vector3::x() * side * raised_rad);
            solids.push(limb(shoulder * Pose::translation(0.0, 0.0, -0.16), [0.045, 0.045, 0.17], self.shirt));
            solids.push(limb(shoulder * Pose::translation(0.0, 0.0, -0.5), [0.035, 0.035, 0.19], skin));
        }
        solids
    }
}
