//! A game, and the robot's turn in it.

use std::future::poll_fn;
use std::task::Poll;

use planner::{Attempt, Job, News};
use tower::{Layout, Move};

use super::{Robot, Step};
use crate::body::Halt;
use crate::event::{End, Game, Outcome, Report, Seat};

impl Robot {
    pub async fn play(mut self, game: Game) -> Outcome {
        let mut player = 0;
        let played = match self.take_turns(&game, &mut player).await {
            Err(Halt::Collapse) => Ok(End::Collapse),
            played => played,
        };
        let end = match played {
            Ok(end) => match self.park().await {
                Ok(()) => end,
                Err(halt) => self.hold(halt).await,
            },
            Err(halt) => self.hold(halt).await,
        };
        let lost = end == End::Collapse || (end == End::NoSafeMove && game.players.len() > 1);
        let layers = self.tower().layout().height();
        Outcome { end, robot_moves: self.moves, layers, probes: self.probes, loser: lost.then_some(player) }
    }

    /// Plays to the end, keeping `player` at whoever's turn it is.
    async fn take_turns(&mut self, game: &Game, player: &mut usize) -> Step<End> {
        self.wake().await?;
        self.survey().await?;
        for (index, seat) in game.players.iter().enumerate().cycle() {
            if game.max_moves.is_some_and(|limit| self.moves >= limit) {
                break;
            }
            *player = index;
            let made = match seat {
                Seat::Robot => self.take_turn().await?,
                Seat::Human => Some(self.watch_turn().await?),
            };
            let Some(made) = made else { return Ok(End::NoSafeMove) };
            self.moves += u32::from(*seat == Seat::Robot);
            self.news.push(News::Moved(made));
            let layout: Layout = self.tower().layout();
            self.report(Report::Moved { player: index, made, layout });
        }
        Ok(End::MaxMoves)
    }

    /// One whole move, or None if no block can be taken safely.
    async fn take_turn(&mut self) -> Step<Option<Move>> {
        while let Some(attempt) = self.choose().await? {
            let Some(pushed) = self.probe(&attempt).await? else { continue };
            let Some(grip) = self.pull_out(pushed).await? else { continue };
            let (placed, overhang_m) = self.set_on_top(attempt.place, grip).await?;
            self.nudge_home(placed, overhang_m).await?;
            return Ok(Some(Move { from: attempt.take, to: placed.slot }));
        }
        Ok(None)
    }

    async fn choose(&mut self) -> Step<Option<Attempt>> {
        let job = Job { news: std::mem::take(&mut self.news), tower: self.tower(), out_of_reach: self.out_of_reach() };
        let ticket = self.body().mail.ask_planner(job);
        let decision = self.until(|body| body.mail.decisions.remove(&ticket)).await?;
        let attempt = decision.attempt;
        self.report(Report::Decided(decision));
        Ok(attempt)
    }

    /// Holds the arm where it is, since without torque it would fall, and lets the turntable run down.
    async fn hold(&self, halt: Halt) -> End {
        let end = match halt {
            Halt::Fault(cause) => {
                self.body().fault(cause.clone());
                self.report(Report::Fault(cause));
                End::Fault
            }
            Halt::Stopped => End::Stopped,
            Halt::Collapse => End::Collapse,
        };
        poll_fn(|_| if self.body().is_braking() { Poll::Pending } else { Poll::Ready(end) }).await
    }
}
