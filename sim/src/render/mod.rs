//! The simulated webcam.
//!
//! A [`Scene`] becomes convex solids, which are drawn tile by tile onto a canvas that is kept between
//! frames. A tile is drawn again only if it is asked for and something in it has moved or been shaded.

mod body;
mod canvas;
mod daylight;
mod exposure;
mod lanes;
mod light;
mod lightmap;
mod mesh;
mod optics;
mod outline;
mod paint;
mod palette;
mod print;
mod raster;
mod rays;
mod room;
mod scene;
mod shading;
mod solid;
mod stage;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use nalgebra::Point3;
use perception::live::encode_jpeg;
use perception::{Camera, Frame, Intrinsics, Region};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tower::Pose;

use canvas::{Canvas, Grid};
use daylight::Daylight;
pub use exposure::{Exposure, READOUT_S};
use light::Lamp;
use optics::{Lens, Sensor};
use paint::Textures;
use palette::Palette;
use raster::Raster;
use room::Room;
pub use scene::{Disc, Look, Material, Part, PlacedMarker, Scene};
use stage::Stage;

/// A game uses two or three scales.
const MOST_CANVASES: usize = 6;
/// Keeps the picture's random numbers apart from others drawn from the same seed.
const RANDOM_STREAM: u64 = 0x6361_6d65_7261;

/// How far apart in time still pictures are taken to be.
const STILLS_APART_S: f64 = 1.0 / 15.0;

pub struct Renderer {
    camera: Camera,
    lens: Lens,
    sensor: Sensor,
    palette: Palette,
    room: Room,
    lamp: Lamp,
    textures: Arc<Textures>,
    raster: Box<Raster>,
    /// One for each scale, the latest first.
    canvases: Vec<(Canvas, Stage)>,
    daylight: Daylight,
    picture: Vec<u8>,
    frames: u64,
}

impl Renderer {
    /// `camera` is the true one.
    pub fn new(camera: Camera, look: Look) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(look.seed);
        rng.set_stream(RANDOM_STREAM);
        let camera_m = Point3::from(camera.table_from_camera.translation.vector);
        Self {
            camera,
            lens: Lens::new(rng, camera.intrinsics, look.noise),
            sensor: Sensor::new(rng, camera.intrinsics.width_px, look.noise),
            palette: Palette::new(rng, &look),
            room: Room::new(rng, &look, &camera_m),
            lamp: Lamp::new(rng, &camera_m),
            textures: Arc::new(Textures::new(rng, &look.identities())),
            daylight: Daylight::new(rng, look.light),
            raster: Raster::new(),
            canvases: Vec::new(),
            picture: Vec::new(),
            frames: 0,
        }
    }

    /// Whether someone wanders about in the background on this seed.
    pub fn has_spectator(&self) -> bool {
        self.room.spectator.is_some()
    }

    /// Moves the camera, as a knock would.
    pub fn move_camera(&mut self, table_from_camera: Pose) {
        self.camera.table_from_camera = table_from_camera;
        self.canvases.clear();
    }

    /// A picture of a scene that stands still.
    pub fn frame(&mut self, scene: &Scene, region: Region) -> Frame {
        self.mean_of(std::slice::from_ref(scene), self.frames as f64 * STILLS_APART_S, self.fitted(region))
    }

    /// The same calls in the same order give the same frames. A region that leaves the picture is cut to fit it.
    pub fn capture(&mut self, exposure: &Exposure, region: Region) -> Frame {
        if exposure.table_from_camera != self.camera.table_from_camera {
            self.move_camera(exposure.table_from_camera);
        }
        let region = self.fitted(region);
        self.mean_of(&exposure.samples(&self.camera, &region), exposure.time_s, region)
    }

    fn mean_of(&mut self, scenes: &[Scene], time_s: f64, region: Region) -> Frame {
        let spectator = self.room.spectator.as_ref().map(|spectator| spectator.solids(time_s));
        self.frames += 1;
        let grid = Grid::of(&region);
        let kept = self.canvases.iter().position(|(canvas, _)| canvas.grid == grid);
        let (mut canvas, mut stage) = kept.map(|at| self.canvases.remove(at)).unwrap_or_else(|| {
            let stage =
                Stage::new(self.camera.table_from_camera, self.lamp.clone(), self.textures.clone(), region.shrink);
            (Canvas::new(grid, &self.camera.intrinsics), stage)
        });
        self.picture.clear();
        for (earlier, scene) in (0..).zip(scenes) {
            let solids = self.palette.solids(scene);
            stage.show(self.room.fixed.iter().chain(spectator.iter().flatten()).chain(&solids));
            optics::blend(canvas.rows(&region, &mut stage, &self.lens, &mut self.raster), earlier, &mut self.picture);
        }
        self.sensor.expose(&mut self.picture, &region, &self.camera.intrinsics, &self.daylight.at(time_s));
        self.canvases.insert(0, (canvas, stage));
        self.canvases.truncate(MOST_CANVASES);

        let jpeg = encode_jpeg(&self.picture, (region.width_px / region.shrink) as usize, self.sensor.jpeg_quality);
        Frame { region, jpeg: jpeg.unwrap_or_default() }
    }

    fn fitted(&self, region: Region) -> Region {
        let Intrinsics { width_px, height_px, .. } = self.camera.intrinsics;
        let shrink = region.shrink.min(width_px).min(height_px).max(1);
        let fit = |start: u32, length: u32, whole: u32| {
            let start = start.min(whole.saturating_sub(shrink));
            (start, (length.min(whole - start) / shrink).max(1) * shrink)
        };
        let (x_px, width_px) = fit(region.x_px, region.width_px, width_px);
        let (y_px, height_px) = fit(region.y_px, region.height_px, height_px);
        Region { x_px, y_px, width_px, height_px, shrink }
    }
}
