//! Keeping few of a log's pictures, and of those only the tower and the tool.

use std::sync::Arc;
use std::time::Duration;

use controller::event::Report;
use nalgebra::{Point2, Vector3};
use perception::live::{decode_bgr, encode_jpeg};
use perception::{Camera, Frame, Region};
use rig::Rig;
use tower::Cuboid;

use crate::format::{Received, Tick};

/// Of the frames that are not whole, one is kept in each such time.
const PERIOD: Duration = Duration::from_secs(1);
/// Around what is kept, for a camera that is a little off and a block that is on its way to the top.
const MARGIN_M: f64 = 0.025;
const GREY: u8 = 128;
const QUALITY: u8 = 80;

pub(super) struct Cropper {
    camera: Camera,
    tower: Cuboid,
    tool: Vec<Cuboid>,
    tool_parts: usize,
    due_at: Duration,
    pub kept: usize,
}

impl Cropper {
    pub fn new(rig: &Rig) -> Self {
        let set = rig.blocks();
        let tower = around_tower(set.size.length_m / 2.0, set.layers() as f64 * set.size.thickness_m);
        let tool_parts = rig.tool().envelope().len();
        Self { camera: rig.camera.model(), tower, tool: Vec::new(), tool_parts, due_at: Duration::ZERO, kept: 0 }
    }

    /// A picture that is not kept is left empty.
    pub fn crop_tick(&mut self, tick: &mut Tick) {
        let now = tick.time();
        for report in tick.known_reports() {
            match report {
                Report::State(state) => self.tool = state.arm.into_iter().rev().take(self.tool_parts).collect(),
                Report::Saw(tower) => self.tower = around_tower(tower.size.length_m / 2.0, tower.top_m()),
                _ => {}
            }
        }
        for input in &mut tick.inputs {
            let Received::Frame { region, jpeg, .. } = input else { continue };
            let is_kept = *region == Region::whole(&self.camera.intrinsics) || now >= self.due_at;
            self.due_at = if is_kept { now + PERIOD } else { self.due_at };
            *jpeg = is_kept
                .then(|| self.crop(&Frame { region: *region, jpeg: jpeg.clone() }))
                .flatten()
                .unwrap_or_default();
        }
    }

    pub fn crop_whole(&mut self, jpeg: Arc<[u8]>) -> Option<Frame> {
        let region = Region::whole(&self.camera.intrinsics);
        Some(Frame { region, jpeg: self.crop(&Frame { region, jpeg })? })
    }

    /// The rest is painted grey, so that the picture keeps its size and its calibration.
    fn crop(&mut self, frame: &Frame) -> Option<Arc<[u8]>> {
        let (mut bgr, Region { x_px, y_px, width_px, shrink, .. }) = (decode_bgr(frame).ok()?, frame.region);
        let bounds_px = |part: &Cuboid| {
            let wide = Cuboid { half_extents_m: part.half_extents_m + Vector3::repeat(MARGIN_M), ..*part };
            let pixels: Vec<_> =
                wide.corners().iter().map(|corner| self.camera.project(corner)).collect::<Option<_>>()?;
            Some(pixels.iter().fold([pixels[0]; 2], |[low, high], pixel| [low.inf(pixel), high.sup(pixel)]))
        };
        let kept_px: Vec<_> = self.tool.iter().chain([&self.tower]).filter_map(bounds_px).collect();
        let width = width_px.checked_div(shrink).filter(|&width| width > 0)?;
        for (index, colour) in (0..).zip(bgr.chunks_exact_mut(3)) {
            let [column, row] = [index % width, index / width].map(|px| f64::from(px * shrink));
            let pixel = Point2::new(f64::from(x_px) + column, f64::from(y_px) + row);
            if !kept_px.iter().any(|[low, high]| *low <= pixel && pixel <= *high) {
                colour.fill(GREY);
            }
        }
        self.kept += 1;
        encode_jpeg(&bgr, width as usize, QUALITY)
    }
}

fn around_tower(half_m: f64, top_m: f64) -> Cuboid {
    Cuboid::between([-half_m, -half_m, 0.0], [half_m, half_m, top_m])
}
