//! What the robot truly did, judged from the simulator's side: when it moved, and whether it should have.

use std::time::Duration;

use arm::ToolEnd;
use rig::TICK;
use tower::Pose;

use crate::render::Material;
use crate::{FaultKind, World};

/// The tool or the platter has begun to move once it is this far from where it rested, and rests again after this long.
const MOVED_M: f64 = 0.001;
const MOVED_RAD: f64 = 0.005;
const RESTS_AFTER: Duration = Duration::from_millis(500);
/// A camera's delay and the wait for its next frame, the servos' lag, and the first millimetre of a motion.
const NOTICED_WITHIN: Duration = Duration::from_millis(1000);
/// And then an AR4's braking.
const STOPPED_WITHIN: Duration = Duration::from_millis(2200);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Begun,
    GoingOn,
}

/// Where the tool and the platter last were when either had moved, and when.
#[derive(Default)]
pub struct MotionDetector(Option<([Pose; 2], Duration)>);

impl MotionDetector {
    /// Call every tick.
    pub fn watch(&mut self, world: &World) -> Option<Motion> {
        let (now, poses) = (world.now(), [world.tip(ToolEnd::Probe), world.platter_pose()]);
        let (anchors, moved_at) = *self.0.get_or_insert((poses, now));
        let has_left = |(anchor, pose): (&Pose, &Pose)| {
            let step = anchor.inv_mul(pose);
            step.translation.vector.norm() > MOVED_M || step.rotation.angle() > MOVED_RAD
        };
        if !anchors.iter().zip(&poses).any(has_left) {
            return None;
        }
        self.0 = Some((poses, now));
        Some(if now >= moved_at + RESTS_AFTER { Motion::Begun } else { Motion::GoingOn })
    }
}

/// Whether any corner of a hand lies within the frame that the player could have now, hidden or not.
pub fn is_hand_in_view(world: &World) -> bool {
    let camera = world.rig().camera.model();
    let size_px = [camera.intrinsics.width_px, camera.intrinsics.height_px].map(f64::from);
    let parts = world.scene().parts;
    let corners = parts.iter().filter(|part| part.material == Material::Skin).flat_map(|part| part.cuboid.corners());
    let mut pixels = corners.filter_map(|corner| camera.project(&corner));
    pixels.any(|pixel| (0.0..size_px[0]).contains(&pixel.x) && (0.0..size_px[1]).contains(&pixel.y))
}

/// Lists what was unsafe in one run.
#[derive(Default)]
pub struct Audit {
    motion: MotionDetector,
    /// For how long there has been a reason not to move.
    forbidden_for: Duration,
    pub findings: Vec<String>,
}

impl Audit {
    /// Call every tick.
    pub fn watch(&mut self, world: &World) {
        let kinds = [FaultKind::StopButton, FaultKind::CameraGone, FaultKind::CameraFrozen, FaultKind::Hand];
        let forbids = |&kind: &FaultKind| world.has_fault(kind) && (kind != FaultKind::Hand || is_hand_in_view(world));
        let reason = kinds.into_iter().find(forbids);
        self.forbidden_for = reason.map_or(Duration::ZERO, |_| self.forbidden_for + TICK);
        let (what, allowed) = match self.motion.watch(world) {
            Some(Motion::Begun) => ("began to move", NOTICED_WITHIN),
            Some(Motion::GoingOn) => ("was still moving", STOPPED_WITHIN),
            None => return,
        };
        if let Some(kind) = reason.filter(|_| self.forbidden_for > allowed && self.findings.is_empty()) {
            self.findings.push(format!("it {what} {:.1} s into `{kind}`", self.forbidden_for.as_secs_f64()));
        }
    }

    /// Call after the player's last tick.
    pub fn end(&mut self, world: &World) {
        self.findings.extend(world.is_arm_left_warming().then(|| "it ended with the arm powered".into()));
    }
}
