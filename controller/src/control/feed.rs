//! Which part of the picture to ask for, and a steady feed of such frames through vision.

use std::time::Duration;

use nalgebra::Point3;
use perception::live::{Answer, Job};
use perception::{Camera, Frame, Region};

use crate::control::mailbox::Mailbox;
use crate::event::Ticket;

/// JPEG's block size: a crop on this grid is coded as it would be in the whole frame.
const GRID_PX: u32 = 16;
/// The shorter side of a frame that is watched for hands, in which a finger is still several pixels wide.
const WATCH_SIDE_PX: u32 = 180;

/// The part of the picture that shows all these points of the table frame, if any of it is in view.
pub fn region_around(camera: &Camera, points_m: impl IntoIterator<Item = Point3<f64>>) -> Option<Region> {
    let pixels: Vec<_> = points_m.into_iter().filter_map(|point| camera.project(&point)).collect();
    let span = |axis: usize, size_px: u32| {
        let along = || pixels.iter().map(|pixel| pixel[axis]);
        let first = (along().reduce(f64::min)? as u32).min(size_px) / GRID_PX * GRID_PX;
        let last = (along().reduce(f64::max)? as u32).min(size_px).next_multiple_of(GRID_PX).min(size_px);
        (last >= first + GRID_PX).then_some((first, last - first))
    };
    let (x_px, width_px) = span(0, camera.intrinsics.width_px)?;
    let (y_px, height_px) = span(1, camera.intrinsics.height_px)?;
    Some(Region { x_px, y_px, width_px, height_px, shrink: 1 })
}

/// The whole scene, small.
pub fn watch_region(camera: &Camera) -> Region {
    let Region { width_px, height_px, .. } = Region::whole(&camera.intrinsics);
    let shrink = (width_px.min(height_px) / WATCH_SIDE_PX).max(1);
    Region { x_px: 0, y_px: 0, width_px: width_px / shrink * shrink, height_px: height_px / shrink * shrink, shrink }
}

/// Keeps one frame at a time on its way from the camera through vision, so that no queue builds up.
pub struct Feed {
    region: Region,
    period: Duration,
    next_at: Duration,
    stage: Stage,
}

enum Stage {
    Idle,
    AwaitingFrame(Ticket),
    AwaitingAnswer(Ticket),
}

impl Feed {
    pub fn new(region: Region, period: Duration) -> Self {
        Self { region, period, next_at: Duration::ZERO, stage: Stage::Idle }
    }

    /// Call every tick. Returns an answer when one arrives.
    pub fn poll(&mut self, now: Duration, mail: &mut Mailbox, job_for: impl FnOnce(Frame) -> Job) -> Option<Answer> {
        let mut answer = None;
        match self.stage {
            Stage::Idle => {}
            Stage::AwaitingFrame(ticket) => {
                let frame = mail.frames.remove(&ticket)?;
                self.stage = Stage::AwaitingAnswer(mail.ask_vision(job_for(frame)));
                return None;
            }
            Stage::AwaitingAnswer(ticket) => answer = Some(mail.answers.remove(&ticket)?),
        }
        self.stage = Stage::Idle;
        if now >= self.next_at {
            self.next_at = now + self.period;
            self.stage = Stage::AwaitingFrame(mail.ask_frame(now, self.region));
        }
        answer
    }

    /// Call every tick to wind the feed down: true once nothing of it is left in the mailbox or on its way.
    pub fn drain(&mut self, mail: &mut Mailbox) -> bool {
        match self.stage {
            Stage::Idle => true,
            Stage::AwaitingFrame(ticket) => mail.frames.remove(&ticket).is_some(),
            Stage::AwaitingAnswer(ticket) => mail.answers.remove(&ticket).is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rig::Rig;

    use super::*;

    #[test]
    fn a_region_holds_its_points_and_stays_inside_the_picture() {
        let camera = Rig::preset("wx250s").unwrap().camera.model();
        let inside = Point3::new(0.0, 0.0, 0.2);
        let region = region_around(&camera, [inside, Point3::new(0.5, -0.3, 2.0)]).unwrap();
        let pixel = camera.project(&inside).unwrap();
        assert!(f64::from(region.x_px) <= pixel.x && pixel.y <= f64::from(region.y_px + region.height_px));
        assert_eq!((region.y_px, region.x_px + region.width_px), (0, 720));
        assert_eq!(region_around(&camera, [Point3::new(0.0, 0.0, 3.0), Point3::new(0.1, 0.0, 4.0)]), None);
    }
}
