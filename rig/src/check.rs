//! Refuses a rig whose numbers cannot be right, before anything is built from them.

use crate::Protocol;
use std::f64::consts::PI;

use arm::MAX_AXES;
use nalgebra::Vector4;
use tower::SLOTS_PER_LAYER;

use super::error::within;
use super::{ForceSection, Rig, RigError, Role};

/// A finger then moves at under 0.4 m/s, which leaves time to reach the supply's switch.
const FINGER_SPEED_RAD_S: f64 = 1.2;
/// A finger's rods reach the two outer blocks of no wider a tower.
const FINGER_LONGEST_BLOCK_M: f64 = 0.09;
/// The corners of a tower of longer blocks would overhang the platter.
const PLATTER_LONGEST_BLOCK_M: f64 = 0.085;
/// A thinner block leaves the tip's errors no room between the layers above and below.
const FINGER_THINNEST_BLOCK_M: f64 = 0.013;
const PROBE_THINNEST_BLOCK_M: f64 = 0.01;

impl Rig {
    pub fn check(&self) -> Result<(), RigError> {
        self.check_arm()?;
        self.check_buses()?;
        self.check_travel()?;
        self.check_camera()?;
        self.check_blocks()?;
        within("turntable.travel_rad", self.turntable.as_ref().map(|table| table.travel_rad), 3.0..=PI)?;
        self.play.check()?;
        self.as_built().check(&self.tool())?;
        self.tool().finger.map_or(Ok(()), |_| self.check_finger())?;
        self.force.as_ref().map_or(Ok(()), ForceSection::check)
    }

    /// Refuses a rig that lacks a part which its tool cannot work without.
    pub fn require_needed_parts(&self) -> Result<(), RigError> {
        let parts =
            [("turntable", "turntable", self.turntable.is_some()), ("force", "load cell", self.force.is_some())];
        let missing = parts.iter().filter(|(.., is_fitted)| !is_fitted && self.tool().finger.is_none());
        let missing: Vec<_> = missing.map(|(section, part, _)| format!("no {part} (`[{section}]`)")).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(RigError(format!(
            "the rig file describes {}, and the full tool needs a turntable and a load cell. Fit what is missing, and add its \
             section as docs/rig.md shows; or use the finger, which needs neither.",
            missing.join(" and ")
        )))
    }

    fn check_finger(&self) -> Result<(), RigError> {
        if self.arm.protocol != Protocol::Feetech || self.jaws.is_some() || self.force.is_some() {
            let problem = "the finger fits an SO-101's own gripper, and goes with neither `[jaws]` nor `[force]`. Leave those out.";
            return Err(RigError::key("arm.tool", problem));
        }
        within("arm.max_speed_rad_s (with no stop button)", [self.arm.max_speed_rad_s], 0.2..=FINGER_SPEED_RAD_S)
    }

    /// Refuses blocks that the robot cannot even push.
    pub fn check_playable(&self) -> Result<(), RigError> {
        let (size, has_finger) = (self.blocks().size, self.tool().finger.is_some());
        let (tool, longest_m, thinnest_m) = match has_finger {
            true => ("the finger plays", FINGER_LONGEST_BLOCK_M, FINGER_THINNEST_BLOCK_M),
            false => ("the probe and the platter take", PLATTER_LONGEST_BLOCK_M, PROBE_THINNEST_BLOCK_M),
        };
        if size.length_m <= longest_m && size.thickness_m >= thinnest_m {
            return Ok(());
        }
        let [longest_mm, thinnest_mm] = [longest_m, thinnest_m].map(|size_m| size_m * 1e3);
        let problem = format!(
            "{tool} blocks up to {longest_mm:.0} mm long and at least {thinnest_mm:.0} mm thick. Give the robot an ordinary \
             set, or have it only referee, with --players human,human."
        );
        Err(RigError::key("blocks", problem))
    }

    fn check_arm(&self) -> Result<(), RigError> {
        within("arm.tool_offset_m", [self.arm.tool_offset_m], 0.0..=0.15)?;
        within("arm.tool_roll_rad", [self.arm.tool_roll_rad], -0.8..=0.8)?;
        within("arm.base_position_m", self.arm.base_position_m, -2.0..=2.0)?;
        within("arm.base_yaw_rad", [self.arm.base_yaw_rad], -PI..=PI)?;
        within("arm.max_speed_rad_s", [self.arm.max_speed_rad_s], 0.2..=6.0)?;
        within("arm.max_acceleration_rad_s2", [self.arm.max_acceleration_rad_s2], 0.2..=50.0)?;
        within("arm.lag_s", [self.arm.lag_s], 0.0..=0.5)?;
        let axes = self.kinematics()?.axes;
        let names: Vec<_> = axes.iter().map(|axis| axis.name.as_str()).collect();
        if !self.arm.joints.iter().map(|joint| &joint.name).eq(&names) {
            return Err(RigError::key("arm.joints", format!("list the URDF's joints in order: {}.", names.join(", "))));
        }
        let held_is_right = match &self.arm.held_joint {
            Some(held) => names.len() == MAX_AXES && names[1..MAX_AXES - 1].contains(&held.as_str()),
            None => names.len() < MAX_AXES,
        };
        if !held_is_right {
            let problem = "on a 6-axis arm, name the joint that rolls the forearm; on a 5-axis arm, leave it out.";
            return Err(RigError::key("arm.held_joint", problem));
        }
        for (joint, axis) in self.arm.joints.iter().zip(&axes) {
            let key = |key| format!("{key} of {}", joint.name);
            within(&key("park_rad"), [joint.park_rad], axis.limits_rad[0]..=axis.limits_rad[1])?;
            within(&key("rest_rad"), joint.rest_rad, axis.limits_rad[0]..=axis.limits_rad[1])?;
            within(&key("droop_rad_per_nm"), [joint.droop_rad_per_nm], 0.0..=0.5)?;
            within(&key("take_up_rad"), [joint.take_up_rad], 0.0..=0.05)?;
        }
        Ok(())
    }

    fn check_travel(&self) -> Result<(), RigError> {
        let roll = Role::Joint(self.arm.joints.len() - 1);
        for (role, name, servo) in self.servos() {
            within(&format!("servo.limits_counts of {name}"), servo.limits_counts.into_iter().flatten(), 0.0..=4095.0)?;
            if servo.turns_freely && ![roll, Role::Jaws].contains(&role) {
                let key = format!("servo.turns_freely of {name}");
                return Err(RigError::key(&key, "only the last joint and the jaws can. Leave it out."));
            }
        }
        Ok(())
    }

    fn check_camera(&self) -> Result<(), RigError> {
        let (camera, lens) = (&self.camera, &self.camera.intrinsics);
        within("camera.latency_s", [camera.latency_s], 0.0..=1.0)?;
        within("camera.position_m", camera.position_m, -5.0..=5.0)?;
        within("the length of camera.orientation", [Vector4::from(camera.orientation).norm()], 0.99..=1.01)?;
        within("camera.intrinsics.width_px", [lens.width_px], 240.0..=4096.0)?;
        within("camera.intrinsics.height_px", [lens.height_px], 240.0..=4096.0)?;
        within("camera.intrinsics.focal_px", lens.focal_px, 200.0..=20_000.0)?;
        within("camera.intrinsics.centre_px", lens.centre_px, 0.0..=f64::from(lens.width_px.max(lens.height_px)))?;
        within("camera.intrinsics.distortion", lens.distortion, -5.0..=5.0)
    }

    fn check_blocks(&self) -> Result<(), RigError> {
        let blocks = &self.blocks;
        within("blocks.count", [blocks.count as f64], 9.0..=108.0)?;
        if !blocks.count.is_multiple_of(SLOTS_PER_LAYER) {
            return Err(RigError::key("blocks.count", "a tower is built of whole layers. Give a multiple of 3."));
        }
        within("blocks.length_m", [blocks.length_m], 0.04..=0.46)?;
        within("blocks.width_m", [blocks.width_m], blocks.length_m / 4.0..=blocks.length_m / 2.8)?;
        within("blocks.slant_m", [blocks.slant_m], 0.0..=blocks.width_m / 5.0)?;
        within("blocks.thickness_m", [blocks.thickness_m], blocks.width_m / 3.0..=blocks.width_m)
    }
}
