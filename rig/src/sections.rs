//! The rig file's sections for the arm, the jaws, the turntable, the camera and the blocks.

use nalgebra::{Quaternion, UnitQuaternion};
use perception::{Camera, Intrinsics};
use serde::{Deserialize, Serialize};
use tower::Pose;

use crate::{Ar4Section, BusSection, Protocol, Servo};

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
    #[serde(default, skip_serializing_if = "ToolKind::is_full")]
    pub tool: ToolKind,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    /// A probe on a load cell, with or without jaws, in place of the arm's gripper.
    #[default]
    Full,
    /// On an SO-101's own gripper.
    Finger,
}

impl ToolKind {
    fn is_full(&self) -> bool {
        *self == Self::Full
    }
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
    /// As in [`tower::BlockSet`].
    #[serde(default, skip_serializing_if = "is_zero")]
    pub slant_m: f64,
}

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}
