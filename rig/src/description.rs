//! A whole rig, and what can be asked of it.

use arm::{Arm, Joints, Mount, Tool};
use perception::live::Vision;
use planner::Planner;
use serde::{Deserialize, Serialize};
use tower::geometry::upright;
use tower::{BlockSet, BlockSize};

use crate::{
    ArmSection, BlocksSection, BusSection, CameraSection, ForceBoardKind, ForceSection, JawsSection, JointSection,
    MeasuredSection, PlaySection, Protocol, RigError, Role, Servo, TurntableSection, markers,
};

/// To each side of a block, between the open pads and it.
const JAWS_CLEARANCE_M: f64 = 0.004;

/// Paths keep this far from a servo's own limits, which are its stops: a loaded joint droops past its goal.
const INSIDE_STOPS_RAD: f64 = 0.03;

/// Twice what its shoulder needs at full reach, on a supply of 5 V.
const FINGER_TORQUE_SHARE: f64 = 0.6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rig {
    pub format_version: u32,
    pub arm: ArmSection,
    pub jaws: Option<JawsSection>,
    pub turntable: Option<TurntableSection>,
    pub force: Option<ForceSection>,
    pub camera: CameraSection,
    pub blocks: BlocksSection,
    #[serde(default)]
    pub play: PlaySection,
    /// `None` until the rig has been calibrated.
    pub measured: Option<MeasuredSection>,
}

impl Rig {
    pub fn blocks(&self) -> BlockSet {
        let BlocksSection { count, length_m, width_m, thickness_m, slant_m } = self.blocks;
        BlockSet { count, size: BlockSize { length_m, width_m, thickness_m }, slant_m }
    }

    pub fn tool(&self) -> Tool {
        match self.arm.tool {
            crate::ToolKind::Full => Tool::DRAWN,
            crate::ToolKind::Finger => Tool::FINGER,
        }
    }

    /// The calibration board that goes with it.
    pub fn board(&self) -> markers::Board {
        if self.turntable.is_some() { markers::Board::ON_PLATTER } else { markers::Board::ON_DESK }
    }

    /// The most of their torque that the arm's servos are given. A finger's rig has no stop button, and no load cell to feel a knock.
    pub fn torque_share(&self) -> f64 {
        if self.tool().finger.is_some() { FINGER_TORQUE_SHARE } else { 1.0 }
    }

    /// The joint of a six-axis arm that stays still.
    pub fn held_joint(&self) -> Option<usize> {
        self.arm.joints.iter().position(|joint| Some(&joint.name) == self.arm.held_joint.as_ref())
    }

    /// How far the turntable goes each way from zero, which is nowhere if there is none.
    pub fn table_travel_rad(&self) -> f64 {
        self.turntable.as_ref().map_or(0.0, |table| table.travel_rad)
    }

    pub fn has_stop_button(&self) -> bool {
        self.force.as_ref().is_some_and(|force| force.board == ForceBoardKind::Nano)
    }

    pub fn servo(&self, role: Role) -> Option<Servo> {
        match role {
            Role::Joint(joint) => self.arm.joints.get(joint).map(|joint| joint.servo),
            Role::Jaws => self.jaws.as_ref().map(|jaws| jaws.servo),
            Role::Turntable => self.turntable.as_ref().map(|table| table.servo),
        }
    }

    pub fn servo_mut(&mut self, role: Role) -> Option<&mut Servo> {
        match role {
            Role::Joint(joint) => self.arm.joints.get_mut(joint).map(|joint| &mut joint.servo),
            Role::Jaws => self.jaws.as_mut().map(|jaws| &mut jaws.servo),
            Role::Turntable => self.turntable.as_mut().map(|table| &mut table.servo),
        }
    }

    /// What a servo's port speaks.
    pub fn protocol(&self, role: Role) -> Option<Protocol> {
        self.servo(role).map(|_| self.own_bus(role).map_or(self.arm.protocol, |bus| bus.protocol))
    }

    /// The port that a servo has to itself. `None` on the arm's bus.
    pub fn own_bus(&self, role: Role) -> Option<&BusSection> {
        match role {
            Role::Joint(_) => None,
            Role::Jaws => self.jaws.as_ref()?.bus.as_ref(),
            Role::Turntable => self.turntable.as_ref()?.bus.as_ref(),
        }
    }

    /// The arm on its base, carrying the tool.
    pub fn kinematics(&self) -> Result<Arm, RigError> {
        let urdf = arm::built_in_urdf(&self.arm.urdf).unwrap_or(&self.arm.urdf);
        let table_from_base = upright(self.arm.base_position_m.into(), self.arm.base_yaw_rad);
        let mount = Mount { offset_m: self.arm.tool_offset_m, roll_rad: self.arm.tool_roll_rad };
        let mut arm = Arm::from_urdf(urdf, &self.arm.flange_link)
            .and_then(|bare| Arm { table_from_base, ..bare }.with_tool(self.tool(), mount, &self.park_rad()))
            .map_err(|error| RigError::key("arm.urdf", error))?;
        for (axis, JointSection { servo, .. }) in arm.axes.iter_mut().zip(&self.arm.joints) {
            if let Some(limits_counts) = servo.limits_counts.filter(|_| !servo.turns_freely) {
                let ([a, b], [low, high]) = (limits_counts.map(|limit| servo.angle_rad(limit.into())), axis.limits_rad);
                axis.limits_rad = [low.max(a.min(b) + INSIDE_STOPS_RAD), high.min(a.max(b) - INSIDE_STOPS_RAD)];
            }
        }
        Ok(arm)
    }

    /// One number from each joint's section.
    pub fn per_joint(&self, value: impl Fn(&JointSection) -> f64) -> Joints {
        Joints::from_fn(|joint, _| self.arm.joints.get(joint).map_or(0.0, &value))
    }

    pub fn park_rad(&self) -> Joints {
        self.per_joint(|joint| joint.park_rad)
    }

    /// What was measured, or else what was drawn.
    pub fn as_built(&self) -> MeasuredSection {
        self.measured.unwrap_or_else(|| MeasuredSection::as_drawn(&self.tool()))
    }

    /// What people call a servo.
    pub fn servo_name(&self, role: Role) -> &str {
        match role {
            Role::Joint(joint) => self.arm.joints.get(joint).map_or("joint", |joint| &joint.name),
            Role::Jaws => "jaws",
            Role::Turntable => "turntable",
        }
    }

    /// Every servo that the rig has, with its name: the arm's joints, then the jaws, then the turntable.
    pub fn servos(&self) -> impl Iterator<Item = (Role, &str, Servo)> {
        let roles = (0..self.arm.joints.len()).map(Role::Joint).chain([Role::Jaws, Role::Turntable]);
        roles.filter_map(|role| Some((role, self.servo_name(role), self.servo(role)?)))
    }

    /// Whether the rig has jaws that its blocks fit. Otherwise the robot pushes them out, for a person to lift.
    pub fn can_grip(&self) -> bool {
        let (size, jaws) = (self.blocks().size, self.tool().jaws);
        self.jaws.is_some()
            && self.blocks.slant_m == 0.0
            && size.width_m <= jaws.open_m - 2.0 * JAWS_CLEARANCE_M
            && size.thickness_m >= 2.0 * jaws.pad_half_extents_m.z + JAWS_CLEARANCE_M
    }

    /// What the vision thread runs.
    pub fn vision(&self, has_arm: bool) -> Vision {
        let markers = markers::on_tool(&self.tool(), &self.as_built()).collect();
        let mut vision = Vision::new(self.camera.model(), self.blocks(), markers);
        vision.expect(self.play.variant, has_arm);
        if self.measured.is_some() {
            vision.trust_camera();
        }
        vision
    }

    /// What the planning thread runs in a game of this many players.
    pub fn planner(&self, players: usize, experience: &planner::Experience) -> Planner {
        let hand = match self.can_grip() && self.turntable.is_some() && self.force.is_some() {
            true => planner::Settings::pressing(players),
            false => planner::Settings { players, ..Default::default() },
        };
        Planner::new(self.blocks(), self.play.planner_settings(hand)).with_experience(experience)
    }
}
