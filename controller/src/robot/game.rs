//! A game, and the robot's turn in it.

use std::future::poll_fn;
use std::task::Poll;

use planner::News;
use tower::Layout;

use super::{Robot, Step};
use crate::body::Halt;
use crate::event::{End, Game, Outcome, Report, Seat};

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
}
