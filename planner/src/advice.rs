//! Advice for a person, on a tower that was photographed or drawn.

use tower::{BlockSet, BlockSize, Pose, Slot, Tower};

use crate::{Decision, Drawing, Job, Planner, Settings};

/// There is one decision to make, so its chances can be steadier than in play: within about 2 points.
const TOWERS: usize = 2048;

pub struct Advice {
    pub decision: Decision,
    /// Blocks that are not offered, because their safety rests on an unknown slot.
    pub withheld: Vec<Slot>,
}

#[derive(Debug, thiserror::Error)]
#[error("the tower as read could not stand on layer {}, so the picture was probably misread. Take another toward a corner.", .0 + 1)]
pub struct CannotStand(usize);

/// `measured` has the drawing's blocks as they lie. Without it, or if they could not stand so, they are stacked neatly.
pub fn advise(drawing: &Drawing, measured: Option<&Tower>, settings: Settings) -> Result<Advice, CannotStand> {
    let measured = measured.filter(|tower| Drawing::failing_layer(tower).is_none()).cloned();
    let tower = measured.unwrap_or_else(|| Tower::ideal(BlockSize::CLASSIC, &drawing.layout, &Pose::identity()));
    if let Some(layer) = Drawing::failing_layer(&tower) {
        return Err(CannotStand(layer));
    }
    let (set, withheld) = (BlockSet { count: tower.blocks.len(), size: tower.size, slant_m: 0.0 }, drawing.doubtful());
    let mut planner = Planner::new(set, Settings { max_risk: 1.0, towers: TOWERS, ..settings });
    let mut decision = planner.decide(&Job { news: vec![], tower, out_of_reach: withheld.clone(), matching: None });
    if decision.candidates.is_empty() && !withheld.is_empty() {
        decision.reason = "Every move depends on a slot marked ?. A view toward a corner shows every slot.".into();
    }
    Ok(Advice { decision, withheld })
}

impl Advice {
    pub fn take(&self) -> Option<Slot> {
        self.decision.candidates.first().map(|candidate| candidate.slot)
    }

    pub fn place(&self) -> Option<Slot> {
        self.decision.attempt.map(|attempt| attempt.place)
    }
}
