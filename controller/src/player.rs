//! The player as the outside sees it: inputs in, outputs out, once a tick.
//!
//! The game is an `async` function so that a turn reads from top to bottom. There is no runtime
//! behind it: each tick polls it once, between reading the sensors and commanding the servos.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use rig::{Rig, RigError};
use tower::{Seat, Variant};

use crate::control::control_loop::ControlLoop;
use crate::event::{Game, Input, Outcome, Output, Report};
use crate::game::play;
use crate::robot::Robot;
use crate::routine::Routine;

/// Hexadecimal digits: enough to tell any two games apart, few enough to compare by eye.
const DIGEST_LENGTH: usize = 16;

pub struct Player {
    control: Rc<RefCell<ControlLoop>>,
    game: Option<Pin<Box<dyn Future<Output = Outcome>>>>,
    digest: blake3::Hasher,
}

impl Player {
    /// Refuses a game that this rig cannot play.
    pub fn check(rig: &Rig, game: &Game) -> Result<(), RigError> {
        rig.check()?;
        if game.devices().servos && !matches!(game.routine, Some(Routine::Park | Routine::Release)) {
            rig.check_playable()?;
            rig.require_needed_parts()?;
        }
        if rig.play.variant == Variant::Pass && game.players.contains(&Seat::Robot) {
            return Err(RigError::key(
                "play.variant",
                "a robot cannot play `pass`. Seat only people, as in --players human,human.",
            ));
        }
        Ok(())
    }

    pub fn new(rig: &Rig, game: Game) -> Result<Self, RigError> {
        Self::check(rig, &game)?;
        let control = Rc::new(RefCell::new(ControlLoop::new(rig, rig.kinematics()?, game.devices())));
        control.borrow_mut().slow_to(game.speed.unwrap_or(1.0));
        // The other routines may be run because the camera has been moved.
        let is_at_tower = matches!(game.routine, None | Some(Routine::Aim { .. } | Routine::Probe { .. }));
        control.borrow_mut().trusts_camera = is_at_tower && rig.measured.is_some();
        let robot = Robot::new(rig, Rc::clone(&control), game.step);
        Ok(Self { control, game: Some(Box::pin(play(robot, game))), digest: blake3::Hasher::new() })
    }

    /// Call every [`TICK`](rig::TICK), with the time since the ports were opened, until
    /// the outputs hold [`Report::Ended`].
    pub fn tick(&mut self, now: Duration, inputs: Vec<Input>) -> Vec<Output> {
        let Some(game) = &mut self.game else { return Vec::new() };
        self.control.borrow_mut().receive(now, inputs);
        let progress = game.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let mut control = self.control.borrow_mut();
        control.actuate();
        if let Poll::Ready(outcome) = progress {
            control.mail.report(Report::Ended(outcome));
            self.game = None;
        }
        let outputs = std::mem::take(&mut control.mail.outputs);
        for output in outputs.iter().filter(|output| is_decision_or_command(output)) {
            let bytes = postcard::to_stdvec(&(now, output)).expect("outputs hold only plain data");
            self.digest.update(&bytes);
        }
        outputs
    }

    /// A fingerprint of every decision and command so far, and of when each was made.
    pub fn digest(&self) -> String {
        self.digest.finalize().to_hex()[..DIGEST_LENGTH].to_owned()
    }
}

fn is_decision_or_command(output: &Output) -> bool {
    matches!(
        output,
        Output::Bytes { .. }
            | Output::Frame { .. }
            | Output::Report(Report::Decided(_) | Report::Probed { .. } | Report::Moved { .. } | Report::Ended(_))
    )
}
