//! Turns a [`Scene`] into solids, with this seed's wood, plastic and skin.

use nalgebra::Vector3;
use perception::live::MARKER_CELLS;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tower::{BlockSize, Cuboid, Pose};

use super::mesh::Vec3;
use super::paint::{Paint, Wood};
use super::print::Print;
use super::scene::{Look, Material, Scene};
use super::solid::{Form, Shadows, Solid};

/// Pine, birch, alder and a stained hardwood.
const WOODS: [[f32; 3]; 4] = [[0.72, 0.58, 0.34], [0.7, 0.56, 0.4], [0.66, 0.38, 0.18], [0.42, 0.25, 0.13]];
const PAPER: f32 = 0.8;

pub struct Palette {
    rng: ChaCha8Rng,
    size: BlockSize,
    wood: Vec3,
    /// How much one block's shade differs from the next's.
    variety: f32,
    ring_depth: f32,
    branded: bool,
    bevel_m: f32,
    /// Drawn as they are first needed.
    blocks: Vec<Wood>,
    finishes: Vec<(Option<Vec3>, Option<Print>)>,
    platter: Vec3,
    plastic: Vec3,
    skin: Vec3,
    sleeve: Vec3,
}

/// Any colour that cloth or a box might have: mostly dull, sometimes strong.
pub fn any_colour(rng: &mut impl Rng) -> Vec3 {
    let (brightness, strength) = (rng.random_range(0.15..0.9_f32).powi(2), rng.random_range(0.0..1.0_f32));
    Vec3::from_fn(|_, _| brightness * (1.0 - strength * rng.random_range(0.0..1.0)))
}

/// From dark to pale, where it is much the colour of the blocks.
pub fn any_skin(rng: &mut impl Rng) -> Vec3 {
    Vec3::new(0.13, 0.065, 0.04).lerp(&Vec3::new(0.68, 0.44, 0.33), rng.random_range(0.0..1.0))
}

impl Palette {
    pub fn new(rng: &mut ChaCha8Rng, look: &Look) -> Self {
        let size = look.block_size;
        let [a, b] = [(); 2].map(|()| Vec3::from(WOODS[rng.random_range(0..WOODS.len())]));
        Self {
            size,
            wood: a.lerp(&b, rng.random_range(0.0..0.4)),
            variety: rng.random_range(0.05..0.18),
            ring_depth: rng.random_range(0.06..0.25),
            branded: rng.random_bool(0.35),
            bevel_m: rng.random_range(0.015..0.05) * size.thickness_m as f32,
            blocks: Vec::new(),
            finishes: look.finishes(),
            platter: any_colour(rng) * 0.6,
            plastic: any_colour(rng) * 0.08 + Vec3::repeat(0.02),
            skin: any_skin(rng),
            sleeve: any_colour(rng),
            rng: ChaCha8Rng::from_rng(rng),
        }
    }

    fn next_block(&mut self) -> Wood {
        let rng = &mut self.rng;
        let (pith_m, (sin, cos)) = (rng.random_range(0.012..0.09), rng.random_range(0.0..6.3_f32).sin_cos());
        let shade = self.variety * rng.random_range(-1.0..1.0);
        let way_up = if rng.random_bool(0.5) { 1.0 } else { -1.0 };
        Wood {
            colour: self.wood.component_mul(&Vec3::new(1.0 + 0.8 * shade, 1.0 + shade, 1.0 + 1.3 * shade)),
            pith_m: [pith_m * cos, pith_m * sin],
            slant: [(); 2].map(|()| rng.random_range(-0.06..0.06)),
            rings_per_m: rng.random_range(170.0..520.0),
            ring_depth: self.ring_depth * rng.random_range(0.5..1.4),
            end_shade: 0.82 + 1.5 * self.variety * rng.random_range(-1.0..0.6),
            brand_dot_m: self.branded.then_some(way_up * self.size.thickness_m as f32 / 11.0),
            seam_m: 0.0,
            print: None,
        }
    }

    pub fn solids(&mut self, scene: &Scene) -> Vec<Solid> {
        while self.blocks.len() < scene.blocks.len() {
            let block = self.next_block();
            let (paint, print) = self.finishes.get(self.blocks.len()).copied().unwrap_or_default();
            // Paint all but hides the grain.
            let painted = |colour| Wood { colour, ring_depth: 0.02, end_shade: 0.95, brand_dot_m: None, ..block };
            self.blocks.push(Wood { print, ..paint.map_or(block, painted) });
        }
        let mut solids = Vec::from_iter(scene.platter.map(|disc| Solid {
            bounds: Cuboid {
                pose: disc.pose * Pose::translation(0.0, 0.0, -disc.thickness_m / 2.0),
                half_extents_m: Vector3::new(disc.radius_m, disc.radius_m, disc.thickness_m / 2.0),
            },
            form: Form::Disc,
            paint: Paint::mottled(self.platter, 0.08, [300.0; 2]),
            shadows: Shadows::TakesAndCasts { spacing_m: disc.radius_m as f32 / 20.0 },
        }));
        solids.extend(scene.markers.iter().map(|marker| {
            let half_m = marker.side_m / 2.0 * (MARKER_CELLS + 2) as f64 / MARKER_CELLS as f64;
            Solid {
                bounds: Cuboid { pose: marker.table_from_marker, half_extents_m: Vector3::new(half_m, half_m, 0.0) },
                form: Form::Marker { id: marker.id },
                paint: Paint::mottled(Vec3::repeat(PAPER), 0.02, [200.0; 2]),
                shadows: Shadows::Takes { spacing_m: 0.003 },
            }
        }));
        solids.extend(scene.blocks.iter().zip(&self.blocks).enumerate().map(|(block, (&bounds, &wood))| Solid {
            bounds,
            form: Form::Box { bevel_m: self.bevel_m, slant_m: scene.slants_m.get(block).map_or(0.0, |&it| it as f32) },
            paint: Paint::Wood(wood),
            shadows: Shadows::TakesAndCasts { spacing_m: self.size.thickness_m as f32 / 6.0 },
        }));
        solids.extend(scene.parts.iter().map(|part| {
            let soft_m = 0.55 * part.cuboid.half_extents_m.min() as f32;
            let (paint, bevel_m) = match part.material {
                Material::Plastic => (Paint::mottled(self.plastic, 0.15, [40.0, 700.0]), 0.0),
                Material::Metal => (Paint::mottled(Vec3::new(0.42, 0.43, 0.46), 0.25, [12.0, 150.0]), 0.0),
                Material::Paper => (Paint::mottled(Vec3::repeat(PAPER), 0.02, [200.0; 2]), 0.0),
                Material::Skin => (Paint::mottled(self.skin, 0.1, [90.0; 2]), soft_m),
                Material::Sleeve => (Paint::mottled(self.sleeve, 0.25, [50.0; 2]), soft_m),
            };
            let shadows = Shadows::TakesAndCasts { spacing_m: 0.005 };
            Solid { bounds: part.cuboid, form: Form::Box { bevel_m, slant_m: 0.0 }, paint, shadows }
        }));
        solids
    }
}
