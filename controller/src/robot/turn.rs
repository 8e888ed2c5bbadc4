//! The robot's turn.

use planner::{Attempt, Job};
use tower::Move;

use super::{Robot, Step};
use crate::event::Report;

impl Robot {
    /// One whole move, or None if no block can be taken safely. Each step can be begun again after a fault.
    pub(super) async fn take_turn(&mut self) -> Step<Option<Move>> {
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

    pub(super) async fn choose(&mut self) -> Step<Option<Attempt>> {
        let job = Job { news: std::mem::take(&mut self.news), tower: self.tower(), out_of_reach: self.out_of_reach() };
        let ticket = self.body().mail.ask_planner(job);
        let decision = self.until(|body| body.mail.decisions.remove(&ticket)).await?;
        let attempt = decision.attempt;
        self.report(Report::Decided(decision));
        Ok(attempt)
    }
}
