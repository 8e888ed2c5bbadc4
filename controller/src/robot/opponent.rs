//! Waiting out a person's turn, and reading their move from the tower.

use std::time::Duration;

use perception::live::Change;
use tower::Move;

use super::{Robot, Step};
use crate::body::Halt;

const BETWEEN_LOOKS: Duration = Duration::from_millis(1500);
/// Inspections that may fail to show one block moved before the robot gives up.
const TRIES: usize = 3;

impl Robot {
    pub(super) async fn watch_turn(&mut self) -> Step<Move> {
        self.doing("waiting for a person's move");
        self.stand_back().await?;
        for _ in 0..TRIES {
            self.turn_corner_to_camera();
            self.wait_for_block_on_top().await?;
            // People leave the blocks that they tapped sticking out, on any side.
            self.doing("looking at what the person did");
            let sighting = self.inspect().await?;
            match &sighting.change {
                Change::Collapsed => return Err(Halt::Collapse),
                Change::Blocks { emptied, filled } => {
                    if let (&[from], &[to]) = (emptied.as_slice(), filled.as_slice()) {
                        self.believe(sighting);
                        return Ok(Move { from, to });
                    }
                }
                Change::None => {}
            }
        }
        let cause = "cannot tell which block the person moved. Check that just one was, and light the tower from the camera's side.";
        Err(Halt::Fault(cause.into()))
    }

    /// The table stays still meanwhile, since the person may be about to reach in.
    async fn wait_for_block_on_top(&self) -> Step {
        let mut last_change = Change::None;
        loop {
            self.wait(BETWEEN_LOOKS).await?;
            let change = self.glance(&[]).await?.change;
            // A change counts once it has lasted from one look to the next.
            if change != std::mem::replace(&mut last_change, change.clone()) {
                continue;
            }
            match change {
                Change::Blocks { filled, .. } if !filled.is_empty() => return Ok(()),
                Change::Blocks { .. } if self.body().lookout.scene.fallen_block => return Err(Halt::Collapse),
                Change::Collapsed => return Err(Halt::Collapse),
                Change::Blocks { .. } | Change::None => {}
            }
        }
    }
}
