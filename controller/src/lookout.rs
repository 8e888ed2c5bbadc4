//! Watches the whole scene for hands and for trouble with the camera.

use std::time::Duration;

use perception::Frame;
use perception::live::{Answer, CameraTrouble, Job, SceneState};

use crate::Rig;
use crate::event::Report;
use crate::mailbox::Mailbox;
use crate::sight::{Feed, watch_region};

const PERIOD: Duration = Duration::from_millis(66);
/// Motion pauses when nothing has been seen for this long.
const BLIND_AFTER: Duration = Duration::from_millis(500);
/// An arm or a person passing close to the lens looks like trouble for a moment.
const TROUBLE_AFTER: Duration = Duration::from_secs(3);
/// A hand that has just left often comes back.
const HAND_GONE_AFTER: Duration = Duration::from_secs(1);

pub struct Lookout {
    pub scene: SceneState,
    /// A person has confirmed a bump, and the next survey will measure it.
    pub expects_bump: bool,
    feed: Feed,
    /// When the hand now in view was first and last seen.
    hand: Option<(Duration, Duration)>,
    /// When a live frame was last judged, and when one last showed nothing wrong.
    saw_at: Duration,
    fine_at: Duration,
}

impl Lookout {
    pub fn new(rig: &Rig, now: Duration) -> Self {
        Self {
            scene: SceneState::default(),
            expects_bump: false,
            feed: Feed::new(watch_region(&rig.camera.model()), PERIOD),
            hand: None,
            saw_at: now,
            fine_at: now,
        }
    }

    /// Call every tick in which there is no tower to watch.
    pub fn idle(&mut self, now: Duration) {
        (self.saw_at, self.fine_at) = (now, now);
    }

    /// Call every tick. Returns lasting trouble with the camera, and its remedy.
    pub fn poll(
        &mut self,
        now: Duration,
        mail: &mut Mailbox,
        job_for: impl FnOnce(Frame) -> Job,
    ) -> Option<&'static str> {
        let Answer::Scene(scene) = self.feed.poll(now, mail, job_for)? else { return None };
        self.scene = scene;
        self.hand = match self.hand {
            None if scene.intruder => {
                mail.report(Report::Doing("keeping still while a hand is near".into()));
                Some((now, now))
            }
            Some((first, _)) if scene.intruder => Some((first, now)),
            hand => hand.filter(|&(_, last)| now.saturating_sub(last) < HAND_GONE_AFTER),
        };
        if scene.trouble != Some(CameraTrouble::Frozen) {
            self.saw_at = now;
        }
        let Some(trouble) = scene.trouble.filter(|&trouble| trouble != CameraTrouble::Bumped || !self.expects_bump)
        else {
            self.fine_at = now;
            return None;
        };
        (now.saturating_sub(self.fine_at) >= TROUBLE_AFTER).then_some(match trouble {
            CameraTrouble::Bumped => {
                "the camera has been moved. Put it back as well as you can, and tighten its mount."
            }
            CameraTrouble::Covered => "the camera is covered, or the light is off. Clear its view.",
            CameraTrouble::Frozen => "the camera repeats one frame. Unplug it and plug it in again.",
        })
    }

    pub fn hand_seen_for(&self, now: Duration) -> Option<Duration> {
        self.hand.map(|(first, _)| now.saturating_sub(first))
    }

    /// Whether a hand could be there unseen.
    pub fn is_blind(&self, now: Duration) -> bool {
        now.saturating_sub(self.saw_at) > BLIND_AFTER
    }

    /// Forgets the frames that were on their way, and keeps the arm still until a new one has been judged.
    pub fn restart(&mut self, rig: &Rig, now: Duration) {
        let expects_bump = self.expects_bump || self.scene.trouble == Some(CameraTrouble::Bumped);
        *self =
            Self { expects_bump, hand: self.hand.map(|_| (now, now)), saw_at: Duration::ZERO, ..Self::new(rig, now) };
    }
}
