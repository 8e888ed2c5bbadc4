//! What the robot does in place of a game.

use super::{Robot, Step};
use crate::routine::Routine;

impl Robot {
    pub(super) async fn perform(&mut self, routine: &Routine) -> Step {
        match routine {
            Routine::Park => {
                self.wake().await?;
                self.park().await
            }
            Routine::Release => self.release().await,
        }
    }
}
