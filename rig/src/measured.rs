//! The rig file's `[measured]` section: what only `jenga calibrate` can know.

use arm::{Arm, MAX_AXES, Tool};
use nalgebra::{UnitQuaternion, Vector3};
use serde::{Deserialize, Serialize};

use super::RigError;
use super::error::within;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MeasuredSection {
    /// About the table frame's x and y.
    pub base_tilt_rad: [f64; 2],
    /// What each joint's true angle is when its encoder says zero.
    pub zeros_rad: [f64; MAX_AXES],
    /// How far each link sags beyond what its encoder sees.
    pub bends_rad_per_nm: [f64; MAX_AXES],
    /// How much longer than in the URDF each link is, from the base to the tool.
    pub stretches_m: [f64; MAX_AXES + 1],
    /// How far each servo's goal must lead for its joint to move: a fixed part, and one that grows with its load.
    pub friction_rad: [f64; MAX_AXES],
    pub friction_rad_per_nm: [f64; MAX_AXES],
    /// How far each of the tool's markers is from its place in the drawing, along and about its own axes.
    pub marker_shifts_m: [[f64; 3]; 8],
    pub marker_turns_rad: [[f64; 3]; 8],
    /// How a finger sits on the gripper, against the drawing, along and about the tool's axes.
    pub mount_shift_m: [f64; 3],
    pub mount_turn_rad: [f64; 3],
    /// The printed markers' size over their true size.
    pub print_scale: f64,
    pub probe_reach_m: f64,
    pub probe_spring_n_per_m: f64,
    /// How far the tool stood from where these numbers put it, in poses that were not used to find them.
    pub error_m: f64,
}

impl Default for MeasuredSection {
    /// What a key means that a file leaves out. It belongs to the format, and stays if the drawings change.
    fn default() -> Self {
        Self {
            base_tilt_rad: [0.0; 2],
            zeros_rad: [0.0; MAX_AXES],
            bends_rad_per_nm: [0.0; MAX_AXES],
            stretches_m: [0.0; MAX_AXES + 1],
            friction_rad: [0.0; MAX_AXES],
            friction_rad_per_nm: [0.0; MAX_AXES],
            marker_shifts_m: [[0.0; 3]; 8],
            marker_turns_rad: [[0.0; 3]; 8],
            mount_shift_m: [0.0; 3],
            mount_turn_rad: [0.0; 3],
            print_scale: 1.0,
            probe_reach_m: 0.095,
            probe_spring_n_per_m: 100.0,
            error_m: 0.0,
        }
    }
}

impl MeasuredSection {
    pub fn as_drawn(tool: &Tool) -> Self {
        Self { probe_reach_m: tool.probe.reach_m, probe_spring_n_per_m: tool.probe.spring_n_per_m, ..Self::default() }
    }

    /// The arm as it was built, without its sag.
    pub fn corrected(&self, mut arm: Arm) -> Arm {
        let [about_x, about_y] = self.base_tilt_rad;
        arm.table_from_base.append_rotation_wrt_center_mut(&UnitQuaternion::new(Vector3::new(about_x, about_y, 0.0)));
        for (axis, &zero_rad) in arm.axes.iter_mut().zip(&self.zeros_rad) {
            axis.parent_from_link *= UnitQuaternion::from_axis_angle(&axis.direction, zero_rad);
        }
        let spans = arm.axes.iter_mut().map(|axis| &mut axis.parent_from_link).chain([&mut arm.last_link_from_tool]);
        for (span, stretch_m) in spans.zip(self.stretches_m) {
            let along = span.translation.vector.try_normalize(0.0).unwrap_or_default();
            span.translation.vector += along * stretch_m;
        }
        arm.last_link_from_tool *= tower::Pose::new(self.mount_shift_m.into(), self.mount_turn_rad.into());
        arm
    }

    pub(super) fn check(&self, Tool { probe, .. }: &Tool) -> Result<(), RigError> {
        within("measured.base_tilt_rad", self.base_tilt_rad, -0.2..=0.2)?;
        within("measured.zeros_rad", self.zeros_rad, -0.3..=0.3)?;
        within("measured.bends_rad_per_nm", self.bends_rad_per_nm, -0.2..=0.2)?;
        within("measured.stretches_m", self.stretches_m, -0.02..=0.02)?;
        within("measured.friction_rad", self.friction_rad, 0.0..=0.1)?;
        within("measured.friction_rad_per_nm", self.friction_rad_per_nm, 0.0..=0.5)?;
        for (shift_m, turn_rad) in self.marker_shifts_m.into_iter().zip(self.marker_turns_rad) {
            within("measured.marker_shifts_m", shift_m, -0.01..=0.01)?;
            within("measured.marker_turns_rad", turn_rad, -0.2..=0.2)?;
        }
        within("measured.mount_shift_m", self.mount_shift_m, -0.02..=0.02)?;
        within("measured.mount_turn_rad", self.mount_turn_rad, -0.3..=0.3)?;
        within("measured.print_scale", [self.print_scale], 0.85..=1.15)?;
        within("measured.probe_reach_m", [self.probe_reach_m], probe.reach_m - 0.010_001..=probe.reach_m + 0.010_001)?;
        within(
            "measured.probe_spring_n_per_m",
            [self.probe_spring_n_per_m],
            0.3 * probe.spring_n_per_m..=3.0 * probe.spring_n_per_m,
        )?;
        within("measured.error_m", [self.error_m], 0.0..=0.05)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_are_left_out_mean_the_tool_as_drawn() {
        assert_eq!(toml::from_str::<MeasuredSection>("").unwrap(), MeasuredSection::as_drawn(&Tool::DRAWN));
    }
}
