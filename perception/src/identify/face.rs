//! What a picture shows of each block's faces.

use nalgebra::{Point3, Vector3};
use tower::{Cuboid, Slot};

use crate::plane::{Screens, Window};
use crate::raster::{self, Raster};
use crate::{Camera, Region};

/// Of a squared end. These follow `train_marks.py`.
pub(super) const WIDTH: usize = 40;
pub(super) const HEIGHT: usize = 24;
/// An end that is narrower than this in the picture, or lower, shows no strokes.
const LEGIBLE_PX: [f64; 2] = [11.0, 12.0];
/// Colour is taken from this share of a face's width and height, clear of its seams.
const MIDDLE: f64 = 0.7;
/// Samples to each side of a face's middle.
const STEPS: i32 = 3;
/// Samples float this share of a block's thickness off it, so that neither it nor a flush neighbour hides them.
const LIFT: f64 = 0.1;

/// A picture, with its camera, the blocks and whatever may hide them all in one frame.
pub(crate) struct Sight<'a> {
    pub raster: &'a Raster,
    pub camera: Camera,
    pub blocks: Vec<(Slot, Cuboid)>,
    pub occluders: &'a [Cuboid],
}

pub(super) struct Faces<'a> {
    pub sight: &'a Sight<'a>,
    eye: Point3<f64>,
    screens: Screens,
}

/// The middle of a face that can be seen, from -1 to 1 to the viewer's right and downward.
struct Face {
    centre: Point3<f64>,
    right: Vector3<f64>,
    down: Vector3<f64>,
    lift: Vector3<f64>,
}

impl<'a> Faces<'a> {
    pub fn new(sight: &'a Sight<'a>) -> Self {
        let window = Window::new(&sight.camera, &Region::whole(&sight.camera.intrinsics));
        let boxes: Vec<_> =
            sight.blocks.iter().map(|&(_, block)| block).chain(sight.occluders.iter().copied()).collect();
        Self { sight, eye: window.eye(), screens: Screens::new(&window, &boxes, 0.0) }
    }

    /// The colours of the nearer end (`axis` 0) or side (1), if most of it shows, and its width in pixels.
    pub fn samples(&self, block: &Cuboid, axis: usize) -> Option<(Vec<raster::Colour>, f64)> {
        let face = self.nearer(block, axis)?;
        let shown: Vec<_> = self.shown(&face).filter_map(|place| self.sample(&place)).collect();
        (2 * shown.len() > grid().count()).then_some((shown, self.size_px(&face)?[0]))
    }

    /// The nearer end as it would look from straight ahead, row by row, if all of it shows.
    pub fn squared_end(&self, block: &Cuboid) -> Option<Vec<raster::Colour>> {
        let face = self.nearer(block, 0)?;
        let is_legible = self.size_px(&face)?.into_iter().zip(LEGIBLE_PX).all(|(size, least)| size >= least);
        if !is_legible || self.shown(&face).count() < grid().count() - 2 * STEPS as usize - 1 {
            return None;
        }
        let share = |at: usize, count: usize| 2.0 * at as f64 / (count - 1) as f64 - 1.0;
        let place = |at| face.centre + face.right * share(at % WIDTH, WIDTH) + face.down * share(at / WIDTH, HEIGHT);
        (0..WIDTH * HEIGHT).map(|at| self.sample(&place(at))).collect()
    }

    fn nearer(&self, block: &Cuboid, axis: usize) -> Option<Face> {
        let (half_m, eye) = (block.half_extents_m, block.pose.inverse_transform_point(&self.eye));
        let out = Vector3::ith(axis, eye[axis].signum());
        (eye[axis].abs() > half_m[axis]).then(|| Face {
            centre: block.pose * Point3::from(out * half_m[axis]),
            right: block.pose * Vector3::z().cross(&out) * half_m[1 - axis],
            down: block.pose * -Vector3::z() * half_m.z,
            lift: block.pose * out * 2.0 * LIFT * half_m.z,
        })
    }

    fn shown(&self, face: &Face) -> impl Iterator<Item = Point3<f64>> {
        let places = grid().map(|[x, y]| face.centre + face.right * x + face.down * y);
        places.filter(|place| !self.screens.hide(&(place + face.lift)))
    }

    fn size_px(&self, face: &Face) -> Option<[f64; 2]> {
        let camera = &self.sight.camera;
        let span =
            |half: Vector3<f64>| Some(camera.project(&(face.centre + half))? - camera.project(&(face.centre - half))?);
        let (across, down) = (span(face.right)?, span(face.down)?);
        Some([across.perp(&down).abs() / down.norm(), down.norm()])
    }

    fn sample(&self, place: &Point3<f64>) -> Option<raster::Colour> {
        let pixel = self.sight.camera.project(place).filter(|pixel| self.sight.raster.contains(pixel))?;
        Some(self.sight.raster.sample(pixel.x as f32, pixel.y as f32))
    }
}

fn grid() -> impl Iterator<Item = [f64; 2]> {
    let places = (-STEPS..=STEPS).flat_map(|x| (-STEPS..=STEPS).map(move |y| [x, y]));
    places.map(|steps| steps.map(|step| MIDDLE * f64::from(step) / f64::from(STEPS)))
}
