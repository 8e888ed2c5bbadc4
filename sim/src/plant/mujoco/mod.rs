//! A second world, to judge the first by: MuJoCo moves the arm, the tool and the blocks, as one mechanism.
//!
//! The bodies and joints still hold the state, so everything that reads them is the same in both worlds.

mod drive;
mod process;

use std::fmt;
use std::str::FromStr;

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower::Pose;

use self::process::Process;
use super::{Machine, ToolBodies, TowerPhysics};
use crate::emulators::Motors;

/// Of a joint, and of a body, in a step's answer.
const JOINT_NUMBERS: usize = 4;
const POSE_NUMBERS: usize = 7;

/// What moves a world's bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    #[default]
    Own,
    Mujoco,
}

impl FromStr for Engine {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Own, Self::Mujoco].into_iter().find(|it| it.to_string() == text).ok_or("choose own or mujoco")
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Self::Own { "own" } else { "mujoco" })
    }
}

pub struct Mujoco {
    process: Process,
    /// As MuJoCo left each body, in the platter's frame. Empty until it has a model.
    poses: Vec<Pose>,
    /// And each motor. Whatever differs from these has been moved by hand.
    motors_rad: Vec<f64>,
    pub is_tool_touching: bool,
    /// Once it has failed, nothing moves any more.
    pub failure: Option<String>,
}

impl Mujoco {
    /// The machine loses the flaws that are formulas rather than mechanisms.
    pub fn start(machine: &mut Machine) -> Result<Self, String> {
        machine.arm.far_sag_m = Vector3::zeros();
        machine.turntable.make_rigid();
        let process = Process::start()?;
        Ok(Self { process, poses: Vec::new(), motors_rad: Vec::new(), is_tool_touching: false, failure: None })
    }

    /// For when the bodies have been replaced.
    pub fn forget_model(&mut self) {
        self.poses.clear();
    }

    /// Lets one step pass for the arm and the bodies. The turntable and the jaws' servo have made theirs.
    pub fn step(
        &mut self,
        machine: &mut Machine,
        motors: &mut dyn Motors,
        tower: &mut TowerPhysics,
        tool: &ToolBodies,
    ) {
        if self.failure.is_none() {
            self.failure = self.try_step(machine, motors, tower, tool).err();
        }
    }

    fn try_step(
        &mut self,
        machine: &mut Machine,
        motors: &mut dyn Motors,
        tower: &mut TowerPhysics,
        tool: &ToolBodies,
    ) -> Result<(), String> {
        let frame = machine.turntable.pose();
        let model = self.poses.is_empty().then(|| model(machine, tower, tool));
        let goals: Vec<_> = tower.0.bodies.goals().collect();
        if model.is_some() {
            self.poses.clone_from(&goals);
            self.motors_rad = machine.arm.joints.iter().map(|joint| joint.motor_rad).collect();
        }
        let moved = goals.iter().enumerate().filter(|&(body, goal)| self.poses.get(body) != Some(goal));
        let loads = machine.arm.loads(&Vector3::zeros(), &Vector3::zeros());
        let joints = machine.arm.joints.iter_mut().zip(loads).zip(&self.motors_rad);
        let request = json!({
            "model": model,
            "drives": Vec::from_iter(joints.map(|((joint, load), &left_rad)| joint.drive(motors, load, left_rad))),
            "platter_rad": machine.turntable.angle_rad(),
            "moved": Vec::from_iter(moved.map(|(body, goal)| (body, frame * goal))),
            "springs": Vec::from_iter(tower.0.bodies.springs()),
        });
        let answer = self.process.ask(&request)?;
        let Some((&[touching, x, y, z], rest)) = answer.split_first_chunk() else {
            return Err("MuJoCo gave no answer.".into());
        };
        let (joints, poses) = rest.split_at(rest.len().min(JOINT_NUMBERS * self.motors_rad.len()));
        for ((joint, state), left_rad) in
            machine.arm.joints.iter_mut().zip(joints.as_chunks().0).zip(&mut self.motors_rad)
        {
            joint.adopt(motors, *state);
            *left_rad = joint.motor_rad;
        }
        machine.arm.forget_pose();
        let pose = |&[x, y, z, w, i, j, k]: &[f64; POSE_NUMBERS]| {
            frame.inv_mul(&Pose::from_parts(
                [x, y, z].into(),
                UnitQuaternion::new_normalize(Quaternion::new(w, i, j, k)),
            ))
        };
        tool.carry(tower, &frame.inverse(), machine.arm.pose());
        tower.0.bodies.adopt(&Vec::from_iter(poses.as_chunks().0.iter().map(pose)), [x, y, z]);
        self.poses = tower.0.bodies.goals().take(poses.len() / POSE_NUMBERS).collect();
        self.is_tool_touching = touching > 0.0;
        Ok(())
    }
}

/// All that `world.py` builds its model from, in the table frame.
fn model(machine: &Machine, tower: &TowerPhysics, tool: &ToolBodies) -> Value {
    let arm = &machine.arm;
    let axes = arm.arm.axes.iter().zip(&arm.joints).zip(&arm.zero_errors_rad).map(|((axis, joint), zero_rad)| {
        json!({
            "pose": axis.parent_from_link * UnitQuaternion::from_axis_angle(&axis.direction, *zero_rad),
            "direction": axis.direction,
            "mass_kg": axis.mass_kg,
            "centre_m": axis.centre_of_mass_m,
            "gears": joint.described(),
        })
    });
    json!({
        "base": arm.arm.table_from_base,
        "axes": Vec::from_iter(axes),
        "tool_kg": arm.arm.tool.mass_kg,
        "carried": Vec::from_iter(tool.carried().map(|body| body.index())),
        "bodies": tower.0.bodies.describe(&machine.turntable.pose()),
    })
}
