//! The rig file: all that the player is told about its hardware. `docs/rig.md` explains each key.

mod bus;
mod check;
mod check_buses;
mod edit;
mod file;
mod force;
mod health;
mod lerobot;
mod link;
pub mod markers;
mod measured;
mod play;
mod rest;
mod workspace;

use std::f64::consts::TAU;

use arm::{Arm, Joints, Mount, Tool};
use nalgebra::{Quaternion, UnitQuaternion};
use perception::live::Vision;
use perception::{Camera, Intrinsics};
use planner::Planner;
use serde::{Deserialize, Serialize};
use tower::geometry::upright;
use tower::{BlockSet, BlockSize, Pose};

pub use bus::{Ar4Section, Bus, BusSection, Homing, PortSpec, Protocol};
pub use file::RigError;
pub use force::*;
pub use health::{Check, Health};
pub use link::{Link, TICK};
pub use measured::MeasuredSection;
pub use play::*;
pub use workspace::{BASEBOARD_Z_M, outside_workspace_m};

/// One step of a bus servo's encoder.
pub const COUNT_RAD: f64 = TAU / 4096.0;
/// Paths keep this far from a servo's own limits, which are its stops: a loaded joint droops past its goal.
const INSIDE_STOPS_RAD: f64 = 0.03;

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArmSection {
    pub port: String,
    pub baud: u32,
    #[serde(default)]
    pub protocol: Protocol,
    pub ar4: Option<Ar4Section>,
    /// The path of a LeRobot calibration, which loading applies to the servos and then forgets.
    pub calibration: Option<String>,
    /// A preset's name or the URDF itself. In a file it may also be a path, which loading replaces with the text.
    pub urdf: String,
    pub flange_link: String,
    #[serde(default)]
    pub tool_offset_m: f64,
    #[serde(default)]
    pub tool_roll_rad: f64,
    pub base_position_m: [f64; 3],
    pub base_yaw_rad: f64,
    pub held_joint: Option<String>,
    /// What every joint can do. Paths are planned well inside both.
    #[serde(default = "servo_speed_rad_s")]
    pub max_speed_rad_s: f64,
    #[serde(default = "servo_acceleration_rad_s2")]
    pub max_acceleration_rad_s2: f64,
    /// How long after a command a steadily moving joint is there.
    #[serde(default = "servo_lag_s")]
    pub lag_s: f64,
    pub joints: Vec<JointSection>,
}

impl ArmSection {
    /// A servo can be stopped dead. An AR4's firmware brakes at its own pace, and then goes back to a goal that it overshot.
    pub fn stopping_rad_s2(&self) -> f64 {
        if self.protocol == Protocol::Ar4 { self.max_acceleration_rad_s2 } else { f64::INFINITY }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JointSection {
    pub name: String,
    pub servo: Servo,
    pub park_rad: f64,
    pub rest_rad: Option<f64>,
    #[serde(default)]
    pub droop_rad_per_nm: f64,
    #[serde(default)]
    pub take_up_rad: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Servo {
    pub id: u8,
    pub twin_id: Option<u8>,
    /// 0 on a port whose servos have no model number.
    #[serde(default)]
    pub model: u16,
    pub p_gain: Option<u16>,
    #[serde(default = "encoder_counts")]
    pub counts_per_turn: u32,
    #[serde(default = "mid_travel_counts")]
    pub zero_counts: i32,
    #[serde(default)]
    pub reversed: bool,
    /// What the servo's own drive mode must say. Only checked: counts are as the servo reports them.
    #[serde(default)]
    pub clockwise: bool,
    /// What a Feetech servo's own offset must be. Only checked.
    pub homing_offset: Option<i16>,
    /// The limits that a Feetech servo holds. Paths stay inside them, unless it turns freely.
    pub limits_counts: Option<[i32; 2]>,
    /// A Feetech servo that has no stops and bears no weight, so that the driver may move its seam and limits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub turns_freely: bool,
    #[serde(default = "one_count")]
    pub dead_band_counts: u8,
}

/// Below what an unloaded XM430 or XL430 can do at 12 V.
fn servo_speed_rad_s() -> f64 {
    3.0
}

fn servo_acceleration_rad_s2() -> f64 {
    12.0
}

fn servo_lag_s() -> f64 {
    0.05
}

fn encoder_counts() -> u32 {
    4096
}

fn mid_travel_counts() -> i32 {
    2048
}

fn one_count() -> u8 {
    1
}

impl Servo {
    pub fn counts(&self, angle_rad: f64) -> f64 {
        f64::from(self.zero_counts) + angle_rad / self.count_rad()
    }

    pub fn angle_rad(&self, counts: f64) -> f64 {
        (counts - f64::from(self.zero_counts)) * self.count_rad()
    }

    fn count_rad(&self) -> f64 {
        (if self.reversed { -TAU } else { TAU }) / f64::from(self.counts_per_turn)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JawsSection {
    /// `None` on the arm's bus.
    pub bus: Option<BusSection>,
    pub servo: Servo,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TurntableSection {
    /// `None` on the arm's bus.
    pub bus: Option<BusSection>,
    pub servo: Servo,
    pub travel_rad: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraSection {
    pub source: String,
    pub latency_s: f64,
    pub position_m: [f64; 3],
    /// x, y, z, w.
    pub orientation: [f64; 4],
    pub intrinsics: Intrinsics,
}

impl CameraSection {
    pub fn model(&self) -> Camera {
        let rotation = UnitQuaternion::new_normalize(Quaternion::from(self.orientation));
        Camera { intrinsics: self.intrinsics, table_from_camera: Pose::from_parts(self.position_m.into(), rotation) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlocksSection {
    pub count: usize,
    pub length_m: f64,
    pub width_m: f64,
    pub thickness_m: f64,
}

/// What a servo does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Counted from the base outward.
    Joint(usize),
    Jaws,
    Turntable,
}

impl Rig {
    pub fn blocks(&self) -> BlockSet {
        let BlocksSection { count, length_m, width_m, thickness_m } = self.blocks;
        BlockSet { count, size: BlockSize { length_m, width_m, thickness_m } }
    }

    pub fn tool(&self) -> Tool {
        Tool::DRAWN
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

    /// What the vision thread runs.
    pub fn vision(&self) -> Vision {
        let markers = markers::on_tool(self.as_built().print_scale).collect();
        let mut vision = Vision::new(self.camera.model(), self.blocks(), markers);
        if self.measured.is_some() {
            vision.trust_camera();
        }
        vision
    }

    /// What the planning thread runs in a game of this many players.
    pub fn planner(&self, players: usize) -> Planner {
        Planner::new(self.blocks(), self.play.planner_settings(players))
    }
}
