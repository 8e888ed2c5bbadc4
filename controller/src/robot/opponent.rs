//! Waiting out a person's turn, and reading their move from the tower.

use std::f64::consts::PI;
use std::time::Duration;

use perception::live::Change;
use tower::{Move, Slot};

use super::{Robot, Step};
use crate::body::Halt;

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

impl Robot {
    pub(super) async fn watch_turn(&mut self) -> Step<Move> {
        self.doing("waiting for a person's move");
        self.stand_back().await?;
        let mut last_change = Change::None;
        let made = loop {
            self.wait(BETWEEN_LOOKS).await?;
            let sighting = self.glance(&[]).await?;
            // A change counts once it has lasted from one look to the next.
            if sighting.change != std::mem::replace(&mut last_change, sighting.change.clone()) {
                continue;
            }
            match &sighting.change {
                Change::Collapsed => return Err(Halt::Collapse),
                Change::Blocks { emptied, filled }
                    if filled.len() < emptied.len() && self.body().scene.fallen_block =>
                {
                    return Err(Halt::Collapse);
                }
                Change::Blocks { emptied, filled } => {
                    if let (&[from], &[to]) = (emptied.as_slice(), filled.as_slice()) {
                        self.believe(sighting);
                        break Move { from, to };
                    }
                }
                Change::None => {}
            }
        };
        self.look_from_behind(made.to).await?;
        Ok(made)
    }

    /// People leave the blocks that they tapped sticking out, on either side.
    async fn look_from_behind(&mut self, placed: Slot) -> Step {
        let now_rad = self.body().table.at.x;
        self.turn_table(now_rad - PI.copysign(now_rad));
        self.look(&[placed]).await
    }
}
