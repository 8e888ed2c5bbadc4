//! The stretch of time that one frame shows: its rows are read one after another, and each gathers light for a while.

use std::sync::Arc;

use perception::{Camera, Intrinsics, Region};
use physics::STEP_S;
use tower::Pose;

use super::scene::{Material, Scene};

/// From the sensor's first row to its last, which is nearly a frame's period on a cheap webcam.
pub const READOUT_S: f64 = 0.03;
/// A blur is drawn as one more picture for each so many pixels of its length, up to the most.
const BLUR_STEP_PX: f64 = 2.5;
const MOST_PICTURES: usize = 3;

#[derive(Clone, Debug)]
pub struct Exposure {
    pub time_s: f64,
    pub table_from_camera: Pose,
    /// For how long each row gathers light.
    pub open_s: f64,
    /// A step apart, oldest first, and with the middle of the frame's time in the middle. A flawless camera needs only one.
    pub scenes: Vec<Arc<Scene>>,
}

/// Whether the sensor's rows are the picture's columns, as when the camera lies on its side.
pub(super) fn is_on_its_side(intrinsics: &Intrinsics) -> bool {
    intrinsics.height_px > intrinsics.width_px
}

impl Exposure {
    /// The scenes whose mean is this part of the frame.
    pub(super) fn samples(&self, camera: &Camera, region: &Region) -> Vec<Scene> {
        let pictures = ((self.blur_px(camera, region) / BLUR_STEP_PX) as usize + 1).min(MOST_PICTURES);
        let late_s = |picture: usize| self.open_s * ((picture as f64 + 0.5) / pictures as f64 - 0.5);
        (0..pictures).map(|picture| self.rolled(camera, late_s(picture))).collect()
    }

    fn middle(&self) -> &Scene {
        &self.scenes[self.scenes.len() / 2]
    }

    /// The farthest that the middle of anything in the region goes while a row is open, in the region's pixels.
    fn blur_px(&self, camera: &Camera, region: &Region) -> f64 {
        let Some(next) = self.scenes.get(self.scenes.len() / 2 + 1) else { return 0.0 };
        let centres = |scene: &Scene| -> Vec<_> {
            let cuboids = scene.blocks.iter().chain(scene.parts.iter().map(|part| &part.cuboid));
            cuboids.map(|cuboid| cuboid.pose.translation.vector).collect()
        };
        let is_within =
            |at_px: f64, start_px: u32, size_px: u32| (0.0..size_px.into()).contains(&(at_px - f64::from(start_px)));
        let moved = centres(self.middle()).into_iter().zip(centres(next)).filter(|(now, then)| now != then);
        let steps_px = moved.filter_map(|(now_m, then_m)| {
            let (now, then) = (camera.project(&now_m.into())?, camera.project(&then_m.into())?);
            let shows =
                is_within(now.x, region.x_px, region.width_px) && is_within(now.y, region.y_px, region.height_px);
            shows.then(|| (then - now).norm())
        });
        steps_px.fold(0.0, f64::max) * self.open_s / STEP_S / f64::from(region.shrink)
    }

    /// Each thing as it stood when the row through its middle was read. It is not sheared within itself.
    fn rolled(&self, camera: &Camera, late_s: f64) -> Scene {
        let Intrinsics { width_px, height_px, .. } = camera.intrinsics;
        let (axis, rows) = if is_on_its_side(&camera.intrinsics) { (0, width_px) } else { (1, height_px) };
        let last = self.scenes.len() - 1;
        let posed = |pose: &mut Pose, read_with: Pose, of: &dyn Fn(&Scene) -> Option<Pose>| {
            if of(&self.scenes[0]) == of(&self.scenes[last]) {
                return;
            }
            let down =
                camera.project(&read_with.translation.vector.into()).map_or(0.5, |pixel| pixel[axis] / f64::from(rows));
            let steps = last as f64 / 2.0 + (late_s + READOUT_S * (down.clamp(0.0, 1.0) - 0.5)) / STEP_S;
            let before = (steps as usize).min(last - 1);
            if let Some((from, to)) = of(&self.scenes[before]).zip(of(&self.scenes[before + 1])) {
                *pose = from.try_lerp_slerp(&to, (steps - before as f64).clamp(0.0, 1.0), 1e-9).unwrap_or(from);
            }
        };
        let (middle, mut scene) = (self.middle(), self.middle().clone());
        // Parts and markers come and go, and are known by their place only while their number stays the same.
        let is_alike =
            |other: &&Scene| (other.parts.len(), other.markers.len()) == (middle.parts.len(), middle.markers.len());
        for (index, block) in scene.blocks.iter_mut().enumerate() {
            posed(&mut block.pose, middle.blocks[index].pose, &|other| Some(other.blocks.get(index)?.pose));
        }
        for (index, part) in scene.parts.iter_mut().enumerate() {
            let own = part.cuboid.pose;
            posed(&mut part.cuboid.pose, own, &|other| Some(Some(other).filter(is_alike)?.parts[index].cuboid.pose));
        }
        for (index, marker) in scene.markers.iter_mut().enumerate() {
            // A marker is read with the paper that it lies on, or it would sink into it.
            let own = marker.table_from_marker;
            let papers =
                middle.parts.iter().filter(|part| part.material == Material::Paper).map(|part| part.cuboid.pose);
            let away_m = |paper: &Pose| (paper.translation.vector - own.translation.vector).norm();
            let paper = papers.min_by(|a, b| away_m(a).total_cmp(&away_m(b))).unwrap_or(own);
            posed(&mut marker.table_from_marker, paper, &|other| {
                Some(Some(other).filter(is_alike)?.markers[index].table_from_marker)
            });
        }
        scene
    }
}
