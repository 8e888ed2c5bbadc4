//! A game, and the robot's turn in it.

use std::future::poll_fn;
use std::task::Poll;

use planner::{Attempt, Job, News};
use tower::{Layout, Move};

use super::{Robot, Step};
use crate::body::Halt;
use crate::event::{End, Game, Outcome, Report, Routine, Seat};

impl Robot {
    pub async fn play(mut self, game: Game) -> Outcome {
        let mut player = 0;
        let played = match &game.routine {
            None => self.play_and_park(&game, &mut player).await,
            Some(routine) => self.perform(routine).await.map(|()| End::Done),
        };
        let end = played.unwrap_or_else(|halt| match halt {
            Halt::Fault(cause) => {
                self.body().fault(cause.clone());
                self.report(Report::Fault(cause));
                End::Fault
            }
            Halt::Abandoned => End::Fault,
            Halt::Stopped => End::Stopped,
            Halt::Collapse => End::Collapse,
        });
        // After a halt the arm stays where it is, since without torque it would fall, and the turntable runs down.
        poll_fn(|_| if self.body().is_braking() { Poll::Pending } else { Poll::Ready(()) }).await;
        let lost = end == End::Collapse || (end == End::NoSafeMove && game.players.len() > 1);
        let layers = self.tower().layout().height();
        Outcome { end, robot_moves: self.moves, layers, probes: self.probes, loser: lost.then_some(player) }
    }

    async fn perform(&mut self, routine: &Routine) -> Step {
        match routine {
            Routine::Park => {
                self.wake().await?;
                self.park().await
            }
            Routine::Release => self.release().await,
        }
    }

    async fn play_and_park(&mut self, game: &Game, player: &mut usize) -> Step<End> {
        let end = match self.take_turns(game, player).await {
            Err(Halt::Collapse) => End::Collapse,
            played => played?,
        };
        self.despite_faults(Self::park).await?;
        Ok(end)
    }

    /// Plays to the end, keeping `player` at whoever's turn it is.
    async fn take_turns(&mut self, game: &Game, player: &mut usize) -> Step<End> {
        self.despite_faults(Self::wake).await?;
        self.despite_faults(Self::survey).await?;
        for (index, seat) in game.players.iter().enumerate().cycle() {
            if game.max_moves.is_some_and(|limit| self.moves >= limit) {
                break;
            }
            *player = index;
            self.report(Report::Turn { player: index });
            let made = match seat {
                Seat::Robot => self.take_turn().await?,
                Seat::Human => Some(self.despite_faults(Self::watch_turn).await?),
            };
            let Some(made) = made else { return Ok(End::NoSafeMove) };
            self.news.push(News::Moved(made));
            let layout: Layout = self.tower().layout();
            self.report(Report::Moved { player: index, made, layout });
        }
        Ok(End::MaxMoves)
    }

    /// One whole move, or None if no block can be taken safely. Each step can be begun again after a fault.
    async fn take_turn(&mut self) -> Step<Option<Move>> {
        loop {
            self.despite_faults(Self::tidy).await?;
            let Some(attempt) = self.despite_faults(Self::choose).await? else { return Ok(None) };
            let Some(pushed) = self.despite_faults(async |robot| robot.probe(&attempt).await).await? else { continue };
            let Some(grip) = self.despite_faults(async |robot| robot.pull_out(pushed).await).await? else { continue };
            let place = self.find_place(attempt.place, grip)?;
            self.despite_faults(async |robot| robot.set_on_top(&place).await).await?;
            let to = self.despite_faults(async |robot| robot.nudge_home(&place).await).await?;
            self.despite_faults(Self::tidy).await?;
            return Ok(Some(Move { from: attempt.take, to }));
        }
    }

    async fn choose(&mut self) -> Step<Option<Attempt>> {
        let job = Job { news: std::mem::take(&mut self.news), tower: self.tower(), out_of_reach: self.out_of_reach() };
        let ticket = self.body().mail.ask_planner(job);
        let decision = self.until(|body| body.mail.decisions.remove(&ticket)).await?;
        let attempt = decision.attempt;
        self.report(Report::Decided(decision));
        Ok(attempt)
    }
}
