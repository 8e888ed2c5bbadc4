//! What the robot believes of the tower, and of what it has done to it.

use std::cell::RefMut;

use arm::{Tool, ToolEnd};
use nalgebra::{Translation3, Vector3};
use perception::live::Sighting;
use planner::{Decision, Job, Matching, News};
use rig::Rig;
use tower::geometry::{table_from_platter, wrap};
use tower::{BlockSize, Colour, Cuboid, Identities, PlacedBlock, Pose, Slot, Tower, TurnOrder};

use super::{ApproachAxis, Context, PosedAxis, Step};
use crate::event::Report;

pub struct Belief {
    cx: Context,
    /// How far the platter stood from its command at the last look.
    pub table_error_rad: f64,
    /// The level direction from the camera to the tower.
    line_of_sight: Vector3<f64>,
    depth: DepthError,
    /// How far to the left of its aim the jaws set a block down, since their pads were glued and their float leans.
    pub placing_error_m: f64,
    /// And how far anticlockwise.
    pub placing_error_rad: f64,
    /// What the planner has yet to be told.
    pub news: Vec<News>,
    /// Blocks that the arm failed on, which it leaves alone.
    pub given_up: Vec<Slot>,
    /// Blocks that it failed on once, with how many moves it had made by then.
    postponed: Vec<(Slot, u32)>,
    /// What the last probe took.
    pub effort: Effort,
    /// Blocks that may have been moved since they were last seen.
    pub touched: Vec<Slot>,
    /// Where blocks that the robot has disturbed belong.
    pub to_restore: Vec<PlacedBlock>,
    /// The block in the jaws.
    pub grasp: Option<Grasp>,
    /// How many blocks people have agreed that the tower has.
    pub blocks_in_play: usize,
    /// In a game that says which blocks may be taken: what the referee last announced of them, and of the turn.
    pub blocks: Identities,
    pub order: Option<TurnOrder>,
    /// The colour that the planner would name for the block that it last chose.
    pub names: Option<Colour>,
    pub moves: u32,
    pub probes: u32,
}

/// Two more layers then hold down whatever a block dragged.
const POSTPONED_MOVES: u32 = 6;

#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub force_n: f64,
    /// How far the layers above moved.
    pub rocking_m: f64,
    pub is_forced: bool,
}

/// How a block lies in the jaws while they carry none of its weight.
#[derive(Clone, Copy, Debug)]
pub struct Grip {
    /// The block's centre, from the point between the pads.
    pub ahead_m: f64,
    pub above_m: f64,
}

/// A block that the jaws have closed on.
#[derive(Clone, Copy, Debug)]
pub struct Grasp {
    pub axis: ApproachAxis,
    /// Where it lay.
    pub block: PlacedBlock,
    pub grip: Grip,
    /// It has been drawn clear of the tower.
    pub is_out: bool,
}

impl Grip {
    /// The block, in the tool frame.
    pub fn held(self, tool: &Tool, size: BlockSize) -> Cuboid {
        let pose = tool.tool_from_tip(ToolEnd::Jaws) * Pose::translation(self.ahead_m, 0.0, self.above_m);
        Cuboid { pose, half_extents_m: size.half_extents_m() }
    }
}

impl Belief {
    pub(super) fn new(cx: Context, rig: &Rig) -> Self {
        Self {
            cx,
            table_error_rad: 0.0,
            line_of_sight: line_of_sight(&rig.camera.model().table_from_camera),
            depth: DepthError::default(),
            placing_error_m: 0.0,
            placing_error_rad: 0.0,
            news: Vec::new(),
            given_up: Vec::new(),
            postponed: Vec::new(),
            effort: Effort::default(),
            touched: Vec::new(),
            to_restore: Vec::new(),
            grasp: None,
            blocks_in_play: rig.blocks.count,
            blocks: Identities::default(),
            order: None,
            names: None,
            moves: 0,
            probes: 0,
        }
    }

    /// Leaves a block for later, or for good if it has been left before.
    pub fn postpone(&mut self, slot: Slot) {
        if self.postponed.iter().any(|&(old, _)| old == slot) {
            self.given_up.push(slot);
        } else {
            self.postponed.push((slot, self.moves));
        }
    }

    /// The blocks that it is too soon to try again, unless there is nothing else.
    pub fn postponed(&self) -> impl Iterator<Item = Slot> {
        self.postponed.iter().filter(|&&(_, moves)| self.moves < moves + POSTPONED_MOVES).map(|&(slot, _)| slot)
    }

    /// A copy, in the platter frame.
    pub fn tower(&self) -> Tower {
        self.cx.control().obstacles.tower.clone()
    }

    /// The control loop keeps it, since it must keep clear of it in every tick.
    pub fn tower_mut(&mut self) -> RefMut<'_, Tower> {
        RefMut::map(self.cx.control_mut(), |control| &mut control.obstacles.tower)
    }

    pub fn note_platter_bare(&mut self) {
        self.cx.control_mut().obstacles.is_platter_bare = true;
    }

    pub fn adopt(&mut self, sighting: Sighting) {
        self.table_error_rad = wrap(sighting.table_angle_rad - self.cx.control().table.at.x);
        self.line_of_sight = line_of_sight(&sighting.table_from_camera);
        self.replace_tower(sighting.tower);
    }

    pub fn replace_tower(&mut self, tower: Tower) {
        *self.tower_mut() = tower.clone();
        self.cx.report(Report::Saw(tower));
    }

    /// Moves a block along its axis.
    pub fn slide(&mut self, axis: ApproachAxis, along_m: f64) {
        let shift_m = axis.pose.rotation * Vector3::x() * along_m;
        for block in self.tower_mut().blocks.iter_mut().filter(|block| block.slot == axis.slot) {
            block.pose.translation.vector += shift_m;
        }
    }

    /// The probe met a block this much farther along its run than believed.
    pub fn note_contact(&mut self, run: &PosedAxis, surprise_m: f64) {
        let share = self.line_of_sight.dot(&(run.table_from_axis * Vector3::x()));
        if share > DepthError::LEAST_SHARE {
            self.depth.add(surprise_m / share);
        }
    }

    /// An axis as it lies with the table at this angle.
    pub fn posed_at(&self, axis: &ApproachAxis, table_rad: f64) -> PosedAxis {
        let farther = Translation3::from(self.line_of_sight * self.depth.mean_m());
        PosedAxis { table_from_axis: farther * table_from_platter(table_rad + self.table_error_rad) * axis.pose }
    }

    /// An axis as it lies now.
    pub fn posed(&self, axis: &ApproachAxis) -> PosedAxis {
        self.posed_at(axis, self.cx.control().table.at.x)
    }

    /// Tells the planner the news, and asks what it makes of the tower.
    pub async fn plan(&mut self, out_of_reach: Vec<Slot>) -> Step<Decision> {
        let matching = self.order.map(|order| Matching { order, blocks: self.blocks.clone() });
        let job = Job { news: std::mem::take(&mut self.news), tower: self.tower(), out_of_reach, matching };
        let ticket = self.cx.control_mut().mail.ask_planner(job);
        self.cx.until(|| self.cx.control_mut().mail.decisions.remove(&ticket)).await
    }

    pub fn announce(&mut self, decision: &Decision) {
        self.names = decision.names;
        self.cx.report(Report::Decided(decision.clone()));
    }
}

fn line_of_sight(table_from_camera: &Pose) -> Vector3<f64> {
    -table_from_camera.translation.vector.xy().try_normalize(0.0).unwrap_or_default().push(0.0)
}

/// A camera knows distance only from apparent size, so it sees the whole tower up to 2 mm too near or
/// too far. Each first contact of the probe measures that, along with the error of its own block.
#[derive(Default)]
struct DepthError {
    sum_m: f64,
    contacts: f64,
}

impl DepthError {
    /// Starts from zero as if from this many contacts, since one block's own error is the larger.
    const PRIOR_CONTACTS: f64 = 2.0;
    /// A contact farther off than this says more about its block than about the camera.
    const LARGEST_M: f64 = 0.004;
    /// A push that goes less than this much along the line of sight says little of it.
    const LEAST_SHARE: f64 = 0.2;

    fn mean_m(&self) -> f64 {
        self.sum_m / (self.contacts + Self::PRIOR_CONTACTS)
    }

    /// `surprise_m` is what was left over with the present mean allowed for.
    fn add(&mut self, surprise_m: f64) {
        self.sum_m += (self.mean_m() + surprise_m).clamp(-Self::LARGEST_M, Self::LARGEST_M);
        self.contacts += 1.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contacts_lead_the_depth_error_to_the_truth_and_a_stray_block_hardly_moves_it() {
        let mut depth = DepthError::default();
        for _ in 0..18 {
            depth.add(0.002 - depth.mean_m());
        }
        assert!((depth.mean_m() - 0.0018).abs() < 1e-9);
        depth.add(0.02);
        assert!(depth.mean_m() < 0.002);
    }
}
