//! Watches small frames of the whole scene for hands, fallen blocks and camera trouble.

mod backdrop;
mod landmarks;
mod mask;
mod things;

use std::sync::Arc;

use nalgebra::{Point2, Point3, Vector3};
use tower::geometry::table_from_platter;
use tower::{Cuboid, Tower};

use super::jpeg::decode_bgr;
use super::plane::{Plane, Window, grown};
use super::{CameraTrouble, SceneState, View};
use crate::{Camera, Region};
use backdrop::Backdrop;
use landmarks::{Landmarks, is_blank};
use mask::Mask;
use things::Things;

/// Covers the error of the arm's boxes, and the lens's bending of their edges.
const ARM_MARGIN_M: f64 = 0.014;
/// Covers the error of the table's angle while it turns.
const TOWER_MARGIN_M: f64 = 0.006;
/// An intruder this near the tower's outline counts.
const NEAR_M: f64 = 0.05;
/// Less change of the encoder's angle than this is only its last digit.
const TURNED_RAD: f64 = 0.006;
/// A sensor's noise never lets a frame repeat, though a stream may deliver one twice.
const FROZEN_REPEATS: u32 = 4;
/// A bump or a cover must last this many frames, so that a flash or a shudder is not reported.
const TROUBLE_FRAMES: u32 = 3;
/// The tower is at rest while less than this share of it changes between frames.
const RESTLESS_SHARE: f64 = 0.004;
/// In block lengths: how far the platter reaches behind the axis, and how far a block is pushed out.
const PLATTER_LENGTHS: f64 = 0.9;
const PUSHED_LENGTHS: f64 = 0.7;

/// What each pixel should show.
struct Zones {
    arm: Mask,
    /// Perhaps tower, and surely tower.
    tower: Mask,
    core: Mask,
    near: Mask,
    /// Where a block that is lined up with the arm may stick out.
    pushed: Mask,
    /// The platter and what lies below it.
    ground: Mask,
    /// Well below the horizon, where shadows fall and no spectator's head is.
    desk: Mask,
    /// At the tower.
    px_per_m: f64,
    thickness_m: f64,
}

impl Zones {
    fn px(&self, size_m: f64) -> usize {
        ((size_m * self.px_per_m).round() as usize).min(self.arm.width)
    }

    fn new(window: &Window, view: &View, tower: &Tower, arm: Mask) -> Self {
        let platter = table_from_platter(view.table_angle_rad);
        let blocks = || tower.blocks.iter().map(|block| tower.cuboid(block).moved(&platter));
        let stretched = |block: Cuboid| Cuboid {
            half_extents_m: block.half_extents_m + Vector3::x() * PUSHED_LENGTHS * tower.size.length_m,
            ..block
        };
        let lined_up = blocks().filter(|block| (block.pose * Vector3::x()).x.abs() > 0.99);
        let low = lined_up.filter(|block| block.pose.translation.z < 4.0 * tower.size.thickness_m);
        let px_per_m = window.scale_at(&Point3::new(0.0, 0.0, tower.top_m() / 2.0));
        let px = |size_m: f64| ((size_m * px_per_m).round() as usize).min(window.width);
        let outline = Mask::of_boxes(window, blocks());
        let distance_m = window.eye().coords.xy().norm();
        Self {
            arm,
            tower: outline.clone().grown(px(TOWER_MARGIN_M)),
            near: outline.clone().grown(px(NEAR_M)),
            core: outline.worn(1),
            pushed: Mask::of_boxes(window, low.map(|block| grown(&stretched(block), TOWER_MARGIN_M / 2.0))),
            ground: below(window, distance_m + PLATTER_LENGTHS * tower.size.length_m),
            desk: below(window, 1.4 * distance_m),
            px_per_m,
            thickness_m: tower.size.thickness_m,
        }
    }
}

/// The pixels whose rays sink to the platter's level within `reach_m` of the camera, toward the tower.
fn below(window: &Window, reach_m: f64) -> Mask {
    const STEP: usize = 32;
    let eye = window.eye();
    let ahead = -eye.coords.xy().normalize();
    let height_at = |x: usize, y: usize| {
        let ray = window.ray(&Point2::new(x, y).cast());
        eye.z * ray.xy().dot(&ahead) + ray.z * reach_m
    };
    let mut mask = Mask::empty(window);
    for (top, left) in
        (0..window.height).step_by(STEP).flat_map(|y| (0..window.width).step_by(STEP).map(move |x| (y, x)))
    {
        let height = height_at(left, top);
        let [right, down] =
            [height_at(left + STEP, top), height_at(left, top + STEP)].map(|far| (far - height) / STEP as f64);
        for y in top..window.height.min(top + STEP) {
            for (x, bit) in mask.bits[y * window.width..][left..window.width.min(left + STEP)].iter_mut().enumerate() {
                *bit = height + down * (y - top) as f64 + right * (x as f64) < 0.0;
            }
        }
    }
    mask
}

pub struct Watcher {
    region: Region,
    backdrop: Backdrop,
    things: Things,
    /// Chosen in the first frame that shows anything.
    landmarks: Option<Landmarks>,
    last_jpeg: Arc<[u8]>,
    repeats: u32,
    troubled_frames: u32,
    last_arm: Mask,
    /// The table's angle and the tower's outline when the backdrop last learned the tower's look.
    learned: Option<(f64, Mask)>,
}

impl Watcher {
    fn new(window: &Window, region: Region) -> Self {
        Self {
            region,
            backdrop: Backdrop::new(window),
            things: Things::new(Mask::empty(window)),
            landmarks: None,
            last_jpeg: Arc::default(),
            repeats: 0,
            troubled_frames: 0,
            last_arm: Mask::empty(window),
            learned: None,
        }
    }

    /// Starts afresh if there is no watcher yet, or if the frame shows another region than the last.
    pub fn watch(
        watcher: &mut Option<Self>,
        camera: &Camera,
        view: &View,
        tower: &Tower,
    ) -> Result<SceneState, String> {
        let (bgr, region) = (decode_bgr(&view.frame)?, view.frame.region);
        let window = Window::new(camera, &region);
        watcher.take_if(|watcher| watcher.region != region);
        Ok(watcher.get_or_insert_with(|| Self::new(&window, region)).judge(&window, bgr.as_chunks().0, view, tower))
    }

    fn judge(&mut self, window: &Window, bgr: &[[u8; 3]], view: &View, tower: &Tower) -> SceneState {
        let repeated = std::mem::replace(&mut self.last_jpeg, view.frame.jpeg.clone()) == view.frame.jpeg;
        self.repeats = if repeated { self.repeats.saturating_add(1) } else { 0 };
        // The frame is a little old, so the arm may also be where it was.
        let arm = Mask::of_boxes(window, view.occluders.iter().map(|part| grown(part, ARM_MARGIN_M)));
        let arm = std::mem::replace(&mut self.last_arm, arm).with(&self.last_arm, |before, now| before | now);
        let zones = Zones::new(window, view, tower, arm);

        if let Some(trouble) = self.trouble(window, bgr, &zones) {
            self.troubled_frames = self.troubled_frames.saturating_add(1);
            // Until it is clear what is wrong, something may well be in the way.
            let lasting = self.troubled_frames >= TROUBLE_FRAMES;
            let intruder = !lasting && self.things.saw_intruder();
            return SceneState { trouble: lasting.then_some(trouble), intruder, ..SceneState::default() };
        }
        self.troubled_frames = 0;

        let turned = self.learned.take_if(|(angle_rad, _)| (*angle_rad - view.table_angle_rad).abs() > TURNED_RAD);
        if let Some((_, before)) = turned {
            self.backdrop.forget(&before.with(&zones.tower, |before, now| before | now));
        }
        self.learned.get_or_insert_with(|| (view.table_angle_rad, zones.tower.clone()));
        let difference = self.backdrop.compare(bgr, &zones.arm);
        let verdict = self.things.judge(&zones, &mut self.backdrop, &difference);

        let shown = zones.core.with(&zones.arm, |core, arm| core & !arm);
        let restless = shown.bits.iter().zip(&self.backdrop.still).filter(|&(&shown, &still)| shown & (still == 0));
        let frozen = self.repeats >= FROZEN_REPEATS;
        SceneState {
            intruder: verdict.intruder,
            at_rest: !frozen && restless.count() as f64 <= RESTLESS_SHARE * shown.count() as f64,
            fallen_block: verdict.fallen_block,
            trouble: frozen.then_some(CameraTrouble::Frozen),
        }
    }

    fn trouble(&mut self, window: &Window, bgr: &[[u8; 3]], zones: &Zones) -> Option<CameraTrouble> {
        let grey =
            |&[blue, green, red]: &[u8; 3]| 0.114 * f32::from(blue) + 0.587 * f32::from(green) + 0.299 * f32::from(red);
        let picture = Plane { width: window.width, height: window.height, values: bgr.iter().map(grey).collect() };
        if is_blank(&picture) {
            return Some(CameraTrouble::Covered);
        }
        let picture = picture.smoothed();
        let busy =
            zones.arm.clone().with(&zones.tower.clone().grown(zones.px(zones.thickness_m)), |arm, tower| arm | tower);
        let landmarks = self.landmarks.get_or_insert_with(|| Landmarks::choose(&picture, &busy));
        landmarks.trouble(&picture, &busy, self.region.shrink)
    }
}
