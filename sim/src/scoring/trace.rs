//! Says which blocks truly moved, for whoever is finding out why a game ended: `JENGA_LOG=sim=debug`.

use std::time::Duration;

use tower::geometry::yaw_rad;
use tower::{PlacedBlock, Pose};

use super::placed::tilt_deg;
use super::state::Scorer;

const PERIOD: Duration = Duration::from_millis(500);
/// A tower rocks less than these.
const MOVED_M: f64 = 0.001;
const MOVED_RAD: f64 = 0.02;
/// Those above usually go with them.
const LOWEST_NAMED: usize = 3;

impl Scorer {
    pub(super) fn trace_motion(&mut self, poses: &[Pose]) {
        if !tracing::enabled!(tracing::Level::DEBUG) || !self.now.as_millis().is_multiple_of(PERIOD.as_millis()) {
            return;
        }
        if self.traced.len() != poses.len() {
            self.traced = poses.to_vec();
        }
        let mut moved: Vec<_> = self
            .standing()
            .map(|(block, home)| (home.slot, block, self.traced[block].inv_mul(&poses[block])))
            .collect();
        moved.retain(|(.., step)| step.translation.vector.norm() > MOVED_M || step.rotation.angle() > MOVED_RAD);
        moved.sort_by_key(|&(slot, ..)| slot);
        moved.iter().for_each(|&(_, block, _)| self.traced[block] = poses[block]);
        let named: Vec<_> =
            moved.iter().take(LOWEST_NAMED).map(|(slot, _, step)| format!("{slot} {}", described(step))).collect();
        if !named.is_empty() {
            tracing::debug!("{:.2} s: {} truly moved: {}", self.now.as_secs_f64(), moved.len(), named.join("; "));
        }
    }

    pub(super) fn trace_fall(&self, home: &PlacedBlock, pose: &Pose) {
        let (now_s, step) = (self.now.as_secs_f64(), described(&home.pose.inv_mul(pose)));
        tracing::debug!("{now_s:.2} s: {} has fallen {step}, and tilts {:.0}°", home.slot, tilt_deg(pose));
    }
}

/// Along the block, across it, up, and turned.
pub(super) fn described(step: &Pose) -> String {
    let [x, y, z] = (step.translation.vector * 1e3).into();
    format!("({x:.1}, {y:.1}, {z:.1}) mm {:.1}°", yaw_rad(step).to_degrees())
}
