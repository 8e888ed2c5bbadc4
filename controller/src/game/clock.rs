//! What the referee keeps track of at every tick, whatever step the game is waiting on.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use crate::event::Command;
use crate::robot::{Context, Eyes};

/// All times are of play, which stands still during a fault.
#[derive(Default)]
pub struct GameClock {
    pub now: Cell<Duration>,
    pub hand_at: Cell<Option<Duration>>,
    /// When the tower was last seen to move, or to have something pass in front of it.
    pub stirred_at: Cell<Duration>,
    /// At this time the robot is asked to give up its turn, which it does before it tries another block.
    pub interrupt_at: Cell<Option<Duration>>,
}

impl GameClock {
    pub async fn run_during<T>(&self, cx: Context, eyes: Eyes, game: impl Future<Output = T>) -> T {
        let (mut game, mut last_tick) = (pin!(game), cx.now());
        poll_fn(|context| {
            self.tick(&cx, &eyes, &mut last_tick);
            game.as_mut().poll(context)
        })
        .await
    }

    fn tick(&self, cx: &Context, eyes: &Eyes, last_tick: &mut Duration) {
        let passed = cx.now().saturating_sub(std::mem::replace(last_tick, cx.now()));
        let now = self.now.get() + if cx.halt().is_some() { Duration::ZERO } else { passed };
        self.now.set(now);
        if eyes.scene().intruder {
            self.hand_at.set(Some(now));
        }
        if !eyes.scene().at_rest {
            self.stirred_at.set(now);
        }
        if self.interrupt_at.get().is_some_and(|at| now >= at) {
            self.interrupt_at.set(None);
            cx.requests().push_back(Command::Resign);
        }
    }
}
