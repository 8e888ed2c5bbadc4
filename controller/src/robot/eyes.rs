//! The camera, and the vision that reads its frames.

use std::time::Duration;

use perception::live::{self, Answer, Job, SceneState, View};
use perception::{Camera, Frame, Region};
use rig::Rig;

use super::{Context, Step};
use crate::control::feed::Feed;
use crate::safety::scene_monitor::SceneMonitor;

#[derive(Clone)]
pub struct Eyes {
    pub(super) cx: Context,
    /// As the last survey or calibration corrected it.
    pub camera: Camera,
}

/// A feed of the layers above a block that is being pushed or pulled. It gives nothing if the camera cannot follow them.
pub struct Tracker {
    cx: Context,
    feed: Option<Feed>,
}

impl Eyes {
    pub fn whole(&self) -> Region {
        Region::whole(&self.camera.intrinsics)
    }

    pub async fn frame(&self, region: Region) -> Step<Frame> {
        let now = self.cx.now();
        let ticket = self.cx.control_mut().mail.ask_frame(now, region);
        self.cx.until(|| self.cx.control_mut().mail.frames.remove(&ticket)).await
    }

    /// A frame, with the robot as it was when the frame was taken.
    pub async fn view(&self, region: Region) -> Step<View> {
        let frame = self.frame(region).await?;
        Ok(self.cx.control().viewer()(frame))
    }

    pub async fn ask(&self, job: Job) -> Step<Answer> {
        let ticket = self.cx.control_mut().mail.ask_vision(job);
        self.cx.until(|| self.cx.control_mut().mail.answers.remove(&ticket)).await
    }

    pub fn tracker(&self, region: Option<Region>) -> Tracker {
        Tracker { cx: self.cx.clone(), feed: region.map(|region| Feed::new(region, Duration::ZERO)) }
    }

    /// What the last small frame of the whole scene showed.
    pub fn scene(&self) -> SceneState {
        self.cx.control().monitor.scene
    }

    pub fn sees_hand(&self) -> bool {
        self.cx.control().sees_hand()
    }

    /// Whether the camera vouches that no hand is near.
    pub fn is_clear(&self) -> bool {
        self.cx.control().is_clear()
    }

    /// Whether a person has confirmed a bump that no survey has measured yet.
    pub fn was_bumped(&self) -> bool {
        self.cx.control().monitor.expects_bump
    }

    pub fn forget_bump(&self) {
        self.cx.control_mut().monitor.expects_bump = false;
    }

    /// What a person has brought or turned would otherwise pass for a hand that never leaves.
    pub fn learn_room_afresh(&self, rig: &Rig) {
        let monitor = SceneMonitor::new(rig, self.cx.now());
        self.cx.control_mut().monitor = monitor;
    }
}

impl Tracker {
    /// Call every tick.
    pub fn poll(&mut self) -> Option<live::Motion> {
        let control = &mut *self.cx.control_mut();
        let view = control.viewer();
        match self.feed.as_mut()?.poll(control.now, &mut control.mail, |frame| Job::Track { view: view(frame) })? {
            Answer::Motion(motion) => Some(motion),
            _ => None,
        }
    }

    /// Waits until nothing of it is on its way.
    pub async fn finish(self) -> Step {
        let Self { cx, feed: Some(mut feed) } = self else { return Ok(()) };
        cx.until(|| feed.drain(&mut cx.control_mut().mail).then_some(())).await
    }
}
