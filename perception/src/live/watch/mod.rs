//! Watches small frames of the whole scene for hands, fallen blocks and camera trouble.

mod backdrop;
mod fallen;
mod landmarks;
mod mask;
mod reach;
mod stillness;
mod things;
mod zones;

use std::sync::Arc;

use tower::BlockSize;

use crate::job::{CameraTrouble, SceneState, View, Watched};
use crate::jpeg::decode_bgr;
use crate::plane::{Plane, Window, inflated};
use crate::{Camera, Region};
use backdrop::Backdrop;
use landmarks::{Landmarks, is_blank};
use mask::Mask;
use stillness::{Settling, is_at_rest};
use things::Things;
use zones::Zones;

/// Covers the error of the arm's boxes, and the lens's bending of their edges.
const ARM_MARGIN_M: f64 = 0.014;
/// Less change of the encoder's angle than this is only its last digit.
const TURNED_RAD: f64 = 0.006;
/// A sensor's noise never lets a frame repeat, though a stream may deliver one twice.
const FROZEN_REPEATS: u32 = 4;
/// A bump or a cover must last this many frames, so that a flash or a shudder is not reported.
const TROUBLE_FRAMES: u32 = 3;

/// Nudges that add up to more than this are those of a loose camera.
const MOST_NUDGED_RAD: f64 = 0.026;

pub struct Watcher {
    /// How the camera has just been found to have turned, in its own frame, until it is taken.
    pub nudge: Option<nalgebra::UnitQuaternion<f64>>,
    nudged_rad: f64,
    region: Region,
    backdrop: Backdrop,
    things: Things,
    /// Chosen in the first frame that shows anything.
    landmarks: Option<Landmarks>,
    last_jpeg: Arc<[u8]>,
    repeats: u32,
    troubled_frames: u32,
    last_arm: Mask,
    last_picture: Option<Plane>,
    settling: Settling,
    /// With the table's angle and the tower that they were worked out for.
    zones: Option<(f64, Watched, Zones)>,
    /// The table's angle and the tower's outline when the backdrop last learned the tower's look.
    learned: Option<(f64, Mask)>,
}

impl Watcher {
    fn new(window: &Window, region: Region) -> Self {
        Self {
            nudge: None,
            nudged_rad: 0.0,
            region,
            backdrop: Backdrop::new(window),
            things: Things::new(Mask::empty(window)),
            landmarks: None,
            last_jpeg: Arc::default(),
            repeats: 0,
            troubled_frames: 0,
            last_arm: Mask::empty(window),
            last_picture: None,
            settling: Settling::default(),
            zones: None,
            learned: None,
        }
    }

    /// Starts afresh if there is no watcher yet, or if the frame shows another region than the last.
    pub fn watch(
        watcher: &mut Option<Self>,
        camera: &Camera,
        view: &View,
        watched: &Watched,
        block_size: BlockSize,
    ) -> Result<SceneState, String> {
        let (bgr, region) = (decode_bgr(&view.frame)?, view.frame.region);
        let window = Window::new(camera, &region);
        watcher.take_if(|watcher| watcher.region != region);
        let watcher = watcher.get_or_insert_with(|| Self::new(&window, region));
        let angle_rad = view.table_angle_rad;
        let zones = match watcher.zones.take() {
            Some(kept) if kept.0 == angle_rad && kept.1 == *watched => kept,
            old => {
                let before = old.map(|old| old.2);
                let zones = match watched {
                    Watched::Tower(tower) => Zones::of_tower(&window, angle_rad, tower, before),
                    Watched::Space(space) => Zones::of_space(&window, space, block_size, before),
                };
                (angle_rad, watched.clone(), zones)
            }
        };
        let state = watcher.judge(&window, bgr.as_chunks().0, view, &zones.2, matches!(watched, Watched::Tower(_)));
        watcher.zones = Some(zones);
        Ok(state)
    }

    /// A survey corrects the camera's pose, and with it the zones. A camera that was bumped has a new room to learn.
    pub fn after_survey(self) -> Option<Self> {
        (self.troubled_frames == 0).then_some(Self { zones: None, ..self })
    }

    fn judge(&mut self, window: &Window, bgr: &[[u8; 3]], view: &View, zones: &Zones, is_found: bool) -> SceneState {
        let repeated = std::mem::replace(&mut self.last_jpeg, view.frame.jpeg.clone()) == view.frame.jpeg;
        self.repeats = if repeated { self.repeats.saturating_add(1) } else { 0 };
        // The frame is a little old, so the arm may also be where it was.
        let arm = Mask::of_boxes(window, view.occluders.iter().map(|part| inflated(part, ARM_MARGIN_M)));
        let arm = std::mem::replace(&mut self.last_arm, arm).with(&self.last_arm, |before, now| before | now);
        let grey = |&[blue, green, red]: &[u8; 3]| {
            f32::from(u16::from(blue) + 5 * u16::from(green) + 2 * u16::from(red)) / 8.0
        };
        let picture =
            Plane { width: window.width, height: window.height, values: bgr.iter().map(grey).collect() }.smoothed();

        let trouble = self.trouble(&picture, &arm, zones);
        if let Some(trouble) = trouble.filter(|_| !(is_found && self.follows_nudge(window, &picture, &arm, zones))) {
            self.troubled_frames = self.troubled_frames.saturating_add(1);
            // Until it is clear what is wrong, an intruder is taken to be there still.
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
        let difference = self.backdrop.compare(bgr, &arm);
        let detections = self.things.judge(zones, &arm, &mut self.backdrop, &difference);

        if detections.intruder {
            self.settling = Settling::default();
        }
        let zone = if is_found { &zones.core } else { &zones.near };
        let shown = arm.with(zone, |arm, zone| zone & !arm);
        let at_rest = match &self.last_picture {
            Some(before) if is_found => is_at_rest(before, &picture, &shown),
            Some(before) => self.settling.add(before, &picture, &shown),
            None => false,
        };
        self.last_picture = Some(picture);
        let frozen = self.repeats >= FROZEN_REPEATS;
        SceneState {
            intruder: detections.intruder,
            at_rest: at_rest && !frozen,
            fallen_block: detections.fallen_block,
            trouble: frozen.then_some(CameraTrouble::Frozen),
        }
    }

    /// Takes trouble that is about to be reported for a nudge, if that explains it.
    fn follows_nudge(&mut self, window: &Window, picture: &Plane, arm: &Mask, zones: &Zones) -> bool {
        let busy = zones.busy.clone().with(arm, |tower, arm| tower | arm);
        let landmarks = self.landmarks.as_ref().filter(|_| self.troubled_frames + 1 >= TROUBLE_FRAMES);
        let nudge = landmarks.and_then(|landmarks| landmarks.nudge(window, picture, &busy));
        self.nudge = nudge.filter(|nudge| self.nudged_rad + nudge.angle() < MOST_NUDGED_RAD);
        if let Some(nudge) = self.nudge {
            tracing::info!("the camera has been nudged by {:.2}°, which is allowed for", nudge.angle().to_degrees());
            (self.nudged_rad, self.landmarks) =
                (self.nudged_rad + nudge.angle(), Some(Landmarks::choose(picture, &busy)));
        }
        self.nudge.is_some()
    }

    fn trouble(&mut self, picture: &Plane, arm: &Mask, zones: &Zones) -> Option<CameraTrouble> {
        if is_blank(picture) {
            return Some(CameraTrouble::Covered);
        }
        let busy = zones.busy.clone().with(arm, |tower, arm| tower | arm);
        let landmarks = self.landmarks.get_or_insert_with(|| Landmarks::choose(picture, &busy));
        landmarks.trouble(picture, &busy, self.region.shrink)
    }
}
