//! A true tower with an ideal hand over it, and the noisy senses through which players know it.

mod rigid;
mod statics;

use nalgebra::Vector3;
use planner::{Attempt, Probed};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use tower::geometry::upright;
use tower::{Move, Pose, Slot, Tower};

pub use self::statics::StaticEnvironment;
pub use rigid::RigidEnvironment;

const FORCE_SD_N: f64 = 0.003;
const LOOK_SD_M: f64 = 0.3e-3;
const LOOK_SD_RAD: f64 = 0.005;
/// The hand leaves this much between neighbours, so that it never rubs one.
const SIDE_GAP_M: f64 = 0.7e-3;
/// It lays each new layer up to this far back toward the middle of the tower.
const STRAIGHTENING_M: f64 = 0.002;

pub trait Environment {
    /// The true poses, in slot order.
    fn tower(&self) -> Tower;
    /// What truly presses on a block, in its own weights. Only the oracle and the scorer ask.
    fn load_weights(&self, slot: Slot) -> f64;
    /// Pushes until the judge answers. None if the tower fell.
    fn push(&mut self, attempt: &Attempt) -> Option<Probed>;
    /// Pulls a block out whatever happens, puts it on top, and says whether the tower stands.
    fn make(&mut self, made: Move, flicks: bool) -> bool;
}

/// The tower as a camera would give it.
pub fn look(environment: &dyn Environment, random: &mut ChaCha8Rng) -> Tower {
    let mut tower = environment.tower();
    for block in &mut tower.blocks {
        let error_m = Vector3::from_fn(|_, _| LOOK_SD_M * normal(random));
        block.pose *= upright(error_m, LOOK_SD_RAD * normal(random));
    }
    tower
}

/// Square on the layer below but set back against any lean, or in line with the blocks that its layer already has.
fn pose_on_top(tower: &Tower, slot: Slot) -> Option<Pose> {
    let pitch_m = tower.size.slot_pitch_m() + SIDE_GAP_M;
    let (centre, side) = match tower.layer(slot.layer).min_by_key(|block| block.slot.index.abs_diff(slot.index)) {
        Some(nearest) => (nearest.pose, slot.side() - nearest.slot.side()),
        None => {
            let square = tower.pose_on_layer_below(Slot::new(slot.layer, 1))?;
            let lean_m = (square.translation.vector - tower.layer_pose(0)?.translation.vector).xy();
            (Pose::from(-lean_m.cap_magnitude(STRAIGHTENING_M).push(0.0)) * square, slot.side())
        }
    };
    Some(centre * Pose::translation(0.0, side * pitch_m, 0.0))
}

fn normal(random: &mut ChaCha8Rng) -> f64 {
    random.sample(StandardNormal)
}
