//! Watches the whole scene for hands and for trouble with the camera, and says whether anything may move.

use std::time::Duration;

use perception::Frame;
use perception::live::{Answer, CameraTrouble, Job, SceneState, View, Watched};
use rig::Rig;

use crate::control::feed::{Feed, watch_region};
use crate::control::mailbox::Mailbox;
use crate::event::{Activity, Fault, Report};

const PERIOD: Duration = Duration::from_millis(66);
/// A frame that is older than this says nothing about now.
const BLIND_AFTER: Duration = Duration::from_millis(500);
/// An arm or a person passing close to the lens looks like trouble for a moment.
const TROUBLE_AFTER: Duration = Duration::from_secs(3);
/// A hand that has just left often comes back.
const HAND_GONE_AFTER: Duration = Duration::from_secs(1);
/// Nothing moves until the scene has been at rest this long, at first and after every hand: one that is no longer seen
/// may only have been lost against the background, but then it stirs the tower.
const AT_REST_FOR: Duration = Duration::from_secs(2);
/// What has passed for a hand this long, and is still there when a person says that all is clear, is part of the room.
const FURNITURE_AFTER: Duration = Duration::from_secs(50);

pub struct SceneMonitor {
    pub scene: SceneState,
    /// A person has confirmed a bump, and the next survey will measure it.
    pub expects_bump: bool,
    feed: Feed,
    /// Whether vision must forget how the scene looked.
    afresh: bool,
    /// When the hand now in view was first and last seen.
    hand: Option<(Duration, Duration)>,
    /// When the frame that is being judged arrived, and the last one that showed the scene.
    arrived_at: Duration,
    saw_at: Option<Duration>,
    /// When a frame last showed no trouble.
    fine_at: Duration,
    /// Since when the scene has been at rest. None once that has lasted long enough.
    at_rest_since: Option<Duration>,
}

impl SceneMonitor {
    pub fn new(rig: &Rig, now: Duration) -> Self {
        Self {
            scene: SceneState::default(),
            expects_bump: false,
            feed: Feed::new(watch_region(&rig.camera.model()), PERIOD),
            afresh: true,
            hand: None,
            arrived_at: now,
            saw_at: None,
            fine_at: now,
            at_rest_since: Some(now),
        }
    }

    /// Call every tick. Returns lasting trouble with the camera.
    pub fn poll(
        &mut self,
        now: Duration,
        mail: &mut Mailbox,
        describe: impl FnOnce(Frame) -> (View, Watched),
    ) -> Option<Fault> {
        let judged_frame_at = self.arrived_at;
        let job_for = |frame| {
            let (view, watched) = describe(frame);
            self.arrived_at = now;
            Job::Watch { view, watched, afresh: std::mem::take(&mut self.afresh) }
        };
        let Answer::Scene(scene) = self.feed.poll(now, mail, job_for)? else { return None };
        if scene.intruder && self.hand.is_none() {
            mail.report(Report::doing(Activity::WaitingForHand));
        }
        self.take_in(scene, judged_frame_at, now);
        let trouble = scene.trouble.filter(|_| now.saturating_sub(self.fine_at) >= TROUBLE_AFTER)?;
        Some(match trouble {
            CameraTrouble::Bumped => Fault::CameraBumped,
            CameraTrouble::Covered => Fault::CameraCovered,
            CameraTrouble::Frozen => Fault::CameraFrozen,
        })
    }

    /// The answer may have waited behind a long job, so what counts is when its frame arrived.
    fn take_in(&mut self, scene: SceneState, frame_at: Duration, now: Duration) {
        let follows_on = self.saw_at.is_some_and(|saw_at| frame_at.saturating_sub(saw_at) <= BLIND_AFTER);
        let is_quiet = follows_on && scene.at_rest && !scene.intruder && scene.trouble.is_none();
        self.at_rest_since = match self.at_rest_since {
            since if scene.intruder || (since.is_some() && !is_quiet) => Some(frame_at),
            since => since.filter(|&since| frame_at < since + AT_REST_FOR),
        };
        self.scene = scene;
        self.hand = match self.hand {
            hand if scene.intruder => Some((hand.map_or(now, |(first, _)| first), now)),
            // A frame that shows nothing does not show that it has gone.
            hand if scene.trouble.is_some() => hand,
            hand => hand.filter(|&(_, last)| frame_at.saturating_sub(last) < HAND_GONE_AFTER),
        };
        if scene.trouble.is_none() {
            (self.saw_at, self.fine_at) = (Some(frame_at), now);
        }
    }

    pub fn hand_seen_for(&self, now: Duration) -> Option<Duration> {
        self.hand.map(|(first, _)| now.saturating_sub(first))
    }

    /// Whether the camera has a fresh view of a scene that it knows, with no hand in it. Nothing moves otherwise.
    pub fn vouches(&self, now: Duration) -> bool {
        let is_fresh = self.saw_at.is_some_and(|saw_at| now.saturating_sub(saw_at) <= BLIND_AFTER);
        is_fresh && self.scene.trouble.is_none() && self.at_rest_since.is_none()
    }

    /// Forgets the frames that were on their way. A person has been at the rig, so all must be still again before it moves.
    pub fn restart(&mut self, rig: &Rig, now: Duration) {
        let is_bumped = self.scene.trouble == Some(CameraTrouble::Bumped);
        let afresh = self.afresh || is_bumped || self.hand_seen_for(now) > Some(FURNITURE_AFTER);
        *self = Self { expects_bump: self.expects_bump || is_bumped, afresh, ..Self::new(rig, now) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAR: SceneState = SceneState { intruder: false, at_rest: true, fallen_block: false, trouble: None };

    struct Bench(SceneMonitor, Duration);

    impl Bench {
        fn new() -> Self {
            Self(SceneMonitor::new(&Rig::preset("wx250s").unwrap(), Duration::ZERO), Duration::ZERO)
        }

        /// Whether it vouches after this many tenths of a second of one scene.
        fn after(&mut self, tenths: u32, scene: SceneState) -> bool {
            for _ in 0..tenths {
                self.1 += Duration::from_millis(100);
                self.0.take_in(scene, self.1, self.1);
            }
            self.0.vouches(self.1)
        }
    }

    #[test]
    fn nothing_may_move_until_the_scene_has_been_at_rest_for_two_seconds() {
        let mut bench = Bench::new();
        assert!(!bench.after(0, CLEAR) && !bench.after(15, CLEAR));
        assert!(!bench.after(1, SceneState { at_rest: false, ..CLEAR }) && !bench.after(19, CLEAR));
        assert!(bench.after(1, CLEAR));
        assert!(bench.after(20, SceneState { at_rest: false, ..CLEAR }), "the robot itself stirs the tower");

        bench.0.restart(&Rig::preset("wx250s").unwrap(), bench.1);
        assert!(!bench.after(19, CLEAR) && bench.after(2, CLEAR));
    }

    #[test]
    fn a_camera_in_any_trouble_vouches_for_nothing() {
        for trouble in [CameraTrouble::Bumped, CameraTrouble::Covered, CameraTrouble::Frozen] {
            let mut bench = Bench::new();
            assert!(bench.after(40, CLEAR));
            assert!(!bench.after(1, SceneState { trouble: Some(trouble), ..CLEAR }), "{trouble:?}");
            assert!(!bench.after(1, SceneState { intruder: true, ..CLEAR }));
            bench.after(20, SceneState { trouble: Some(trouble), ..CLEAR });
            assert!(bench.0.hand.is_some() && !bench.after(19, CLEAR) && bench.after(2, CLEAR));
        }
    }

    /// A spectator walking behind can hide a hand from the detector while it works on a block.
    #[test]
    fn a_hand_that_is_lost_from_sight_is_not_taken_to_have_gone_while_the_tower_stirs() {
        let (mut bench, stirring) = (Bench::new(), SceneState { at_rest: false, ..CLEAR });
        assert!(bench.after(40, CLEAR) && !bench.after(25, SceneState { intruder: true, ..stirring }));
        for _ in 0..10 {
            assert!(!bench.after(4, stirring) && !bench.after(15, CLEAR));
        }
        assert!(bench.after(5, CLEAR));
    }

    #[test]
    fn an_answer_that_waited_behind_a_long_job_vouches_for_nothing() {
        let mut bench = Bench::new();
        assert!(bench.after(40, CLEAR));
        let late = bench.1 + Duration::from_secs(2);
        bench.0.take_in(CLEAR, bench.1, late);
        assert!(!bench.0.vouches(late));
        bench.0.take_in(CLEAR, late, late);
        assert!(bench.0.vouches(late));
    }
}
