//! Draws frames on a thread of its own, while someone is watching.

use std::io;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use perception::{Intrinsics, Region};
use rig::TICK;

use super::network::Screen;
use crate::render::{Exposure, Renderer};

const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 30);
/// While the world is behind, drawing leaves it the processor.
const SPARING_FRAME_PERIOD: Duration = Duration::from_millis(100);
/// A shorter look gives no fair rate.
const MIN_WATCHED: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub frames: u32,
    pub watched: Duration,
}

impl Tally {
    pub fn since(self, earlier: Self) -> Self {
        Self { frames: self.frames - earlier.frames, watched: self.watched - earlier.watched }
    }

    pub fn rate_hz(self) -> Option<f64> {
        (self.watched >= MIN_WATCHED).then(|| f64::from(self.frames) / self.watched.as_secs_f64())
    }
}

/// A thread that is still inside OpenCV when the process exits crashes it.
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        let _ = self.0.take().map(JoinHandle::join);
    }
}

pub(super) struct Webcam {
    /// Holds nothing, so a scene is taken only when it can be drawn at once, and never grows old in a queue.
    scenes: SyncSender<Exposure>,
    /// Dropped after `scenes`, whose end stops it.
    _drawing: Joined,
    screen: Screen,
    next_frame: Duration,
    tally: Tally,
}

impl Webcam {
    pub fn start(mut renderer: Renderer, intrinsics: &Intrinsics, screen: Screen) -> io::Result<Self> {
        let (scenes, to_draw) = mpsc::sync_channel(0);
        let (whole, shown) = (Region::whole(intrinsics), screen.clone());
        let draw = move || to_draw.iter().for_each(|scene| shown.show(renderer.capture(&scene, whole).jpeg));
        let drawing = Joined(Some(thread::Builder::new().name("draw".into()).spawn(draw)?));
        Ok(Self { scenes, _drawing: drawing, screen, next_frame: Duration::ZERO, tally: Tally::default() })
    }

    /// Call it after each step. It never waits.
    pub fn offer(&mut self, now: Duration, world_is_behind: bool, scene: impl FnOnce() -> Exposure) {
        if !self.screen.is_watched() {
            return;
        }
        self.tally.watched += TICK;
        let spared = if world_is_behind { SPARING_FRAME_PERIOD - FRAME_PERIOD } else { Duration::ZERO };
        if now >= self.next_frame + spared && self.scenes.try_send(scene()).is_ok() {
            self.next_frame = (self.next_frame + FRAME_PERIOD).max(now + TICK);
            self.tally.frames += 1;
        }
    }

    pub fn tally(&self) -> Tally {
        self.tally
    }
}
