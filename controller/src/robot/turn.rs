//! The robot's turn.

use arm::{Tool, ToolEnd};
use nalgebra::Vector3;
use planner::{Attempt, Job};
use tower::Slot;

use super::lane::Lane;
use super::streak::Streak;
use super::{Robot, Step};
use crate::body::Halt;
use crate::event::{Command, HAS_BLOCK, Report};

/// Farther from the tower than the end of a pull, to leave room for fingers.
const HELD_OUT_M: f64 = 0.02;

/// A block that slips this often is left.
const GRIPS: usize = 2;
const DROPPED: &str = "the block fell from the jaws. Lay it on top of the tower, and check the pads for wear and dust.";

/// A block that the robot has taken.
pub struct Taken {
    pub from: Slot,
    /// None if it was handed to a person, or is for the referee to find.
    pub to: Option<Slot>,
}

impl Robot {
    /// One whole move, or None if no block can be taken safely. Each step can be begun again after a fault.
    /// `has_helper` says that a person is there to take a block which the robot cannot place.
    pub(super) async fn play_turn(&mut self, has_helper: bool) -> Step<Option<Taken>> {
        let mut streak = Streak::default();
        if self.rig.play.restack && self.reaches_top() {
            self.despite_faults(Self::make_room_on_top).await?;
        }
        loop {
            self.despite_faults(Self::tidy).await?;
            if self.body().requests.iter().any(Command::interrupts_robot) {
                return Ok(None);
            }
            let Some((attempt, p_loose)) = self.despite_faults(async |robot| robot.choose(has_helper).await).await?
            else {
                return Ok(None);
            };
            let Some(pushed) = self.despite_faults(async |robot| robot.probe(&attempt).await).await? else {
                if let Some(cause) = streak.add_stuck(p_loose) {
                    self.hold_for(cause).await?;
                }
                continue;
            };
            streak = Streak::default();
            if let Some(taken) = self.take(&attempt, pushed, has_helper).await? {
                self.despite_faults(Self::tidy).await?;
                return Ok(Some(taken));
            }
        }
    }

    /// Moves a block that sticks out to the top, or to a person. None if it stays in the tower.
    async fn take(&mut self, attempt: &Attempt, pushed: Lane, has_helper: bool) -> Step<Option<Taken>> {
        let (from, may_place) = (attempt.take, attempt.destination().is_some() && self.reaches_top());
        for _ in 0..GRIPS {
            let Some(grasp) = self.despite_faults(async |robot| robot.pull_out(pushed).await).await? else {
                return Ok(None);
            };
            if !may_place {
                self.despite_faults(Self::hand_over).await?;
                return Ok(Some(Taken { from, to: None }));
            }
            let place = self.find_place(attempt.place, grasp.grip)?;
            self.despite_faults(async |robot| robot.set_on_top(&place).await).await?;
            self.despite_faults(async |robot| robot.nudge_home(&place).await).await?;
            let find = async |robot: &mut Self| match robot.find_on_top(&place).await? {
                Some(to) => Ok(Some(Taken { from, to: Some(to) })),
                None if robot.has_slipped(&grasp.block).await? => Ok(None),
                // Among people a dropped block is no fault, but a matter for the rules.
                None if has_helper => Ok(Some(Taken { from, to: None })),
                None => Err(Halt::Fault(DROPPED.into())),
            };
            if let Some(taken) = self.despite_faults(find).await? {
                self.moves += u32::from(taken.to.is_some());
                return Ok(Some(taken));
            }
        }
        self.given_up.push(from);
        Ok(None)
    }

    /// Holds the block out, still, for a person to pull from the jaws. They do not open while a hand is near.
    async fn hand_over(&mut self) -> Step {
        if self.grasp.is_some() {
            let tip_m = self.tip().translation.vector;
            self.travel(ToolEnd::Jaws, tip_m - Vector3::x() * HELD_OUT_M, None).await?;
            self.ask_person("Please pull the block from the robot's jaws.".into(), vec![HAS_BLOCK.into()]).await?;
            self.grasp = None;
            self.body().held = None;
            self.moves += 1;
        }
        self.set_jaws(Tool::DRAWN.jaws.open_m);
        self.finish_moving().await
    }

    /// The block to try, and its chance of being loose.
    async fn choose(&mut self, has_helper: bool) -> Step<Option<(Attempt, f64)>> {
        let out_of_reach = self.out_of_reach(has_helper);
        let job = Job { news: std::mem::take(&mut self.news), tower: self.tower(), out_of_reach };
        let ticket = self.body().mail.ask_planner(job);
        let decision = self.until(|body| body.mail.decisions.remove(&ticket)).await?;
        let p_loose = |slot| decision.candidates.iter().find(|it| it.slot == slot).map_or(0.0, |it| it.p_loose);
        let attempt = decision.attempt.map(|attempt| (attempt, p_loose(attempt.take)));
        self.report(Report::Decided(decision));
        Ok(attempt)
    }
}
