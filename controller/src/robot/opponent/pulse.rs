//! What the referee keeps track of at every tick, whatever step the game is waiting on.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use crate::body::Body;
use crate::event::Command;

/// All times are of play, which stands still during a fault.
#[derive(Default)]
pub struct Pulse {
    pub now: Cell<Duration>,
    pub hand_at: Cell<Option<Duration>>,
    /// When the tower was last seen to move, or to have something pass in front of it.
    pub stirred_at: Cell<Duration>,
    /// At this time the robot is asked to give up its turn, which it does before it tries another block.
    pub interrupt_at: Cell<Option<Duration>>,
}

impl Pulse {
    pub async fn beat_during<T>(&self, body: &RefCell<Body>, game: impl Future<Output = T>) -> T {
        let (mut game, mut last_tick) = (pin!(game), body.borrow().now);
        poll_fn(|context| {
            self.beat(&mut body.borrow_mut(), &mut last_tick);
            game.as_mut().poll(context)
        })
        .await
    }

    fn beat(&self, body: &mut Body, last_tick: &mut Duration) {
        let passed = body.now.saturating_sub(std::mem::replace(last_tick, body.now));
        let now = self.now.get() + if body.halt().is_some() { Duration::ZERO } else { passed };
        self.now.set(now);
        if body.lookout.scene.intruder {
            self.hand_at.set(Some(now));
        }
        if !body.lookout.scene.at_rest {
            self.stirred_at.set(now);
        }
        if self.interrupt_at.get().is_some_and(|at| now >= at) {
            self.interrupt_at.set(None);
            body.requests.push_back(Command::Resign);
        }
    }
}
