//! The sums behind `jenga calibrate`, `doctor` and `print`. Nothing here moves anything.

mod coverage;
mod estimator;
mod fit;
mod servo_model;
mod sheet;
mod shot;
mod unknowns;

use std::fmt;

use arm::MAX_AXES;
use nalgebra::Vector3;
use perception::Camera;
use rig::{MeasuredSection, Protocol, Rig, Role};
use serde::{Deserialize, Serialize};
use tower::Pose;
use tower::geometry::wrap;

pub use coverage::Coverage;
pub use coverage::markers_shown;
pub use estimator::ArmEstimator;
pub use fit::Fit;
pub use servo_model::ServoModel;
pub use sheet::sheet_pdf;
pub use shot::{Shot, Subject, median_shift_px, printed};
pub use unknowns::Scope;

/// Every number of a rig file that calibration finds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub camera: Camera,
    pub base_position_m: [f64; 3],
    pub base_yaw_rad: f64,
    pub droop_rad_per_nm: [f64; MAX_AXES],
    /// It means nothing on a rig without a load cell.
    pub newtons_per_unit: f64,
    /// Of the last joint's servo and the jaws', on an arm where they are set by hand.
    #[serde(default)]
    pub tool_zeros_counts: Option<[i32; 2]>,
    pub measured: MeasuredSection,
    /// How far the markers' corners lay from where the fit put them.
    pub residual_px: f64,
}

impl Calibration {
    /// What a rig file says now.
    pub fn of(rig: &Rig) -> Self {
        Self {
            camera: rig.camera.model(),
            base_position_m: rig.arm.base_position_m,
            base_yaw_rad: rig.arm.base_yaw_rad,
            droop_rad_per_nm: rig.per_joint(|joint| joint.droop_rad_per_nm).into(),
            newtons_per_unit: rig.force.as_ref().map_or(1.0, |force| force.newtons_per_unit),
            tool_zeros_counts: (rig.arm.joints.last().filter(|_| rig.arm.protocol == Protocol::Feetech))
                .map(|roll| [roll.servo.zero_counts, rig.servo(Role::Jaws).map_or(0, |jaws| jaws.zero_counts)]),
            measured: rig.as_built(),
            residual_px: 0.0,
        }
    }

    /// With what each joint's servo has been found to need, from the base outward.
    pub fn with_servos(mut self, models: &[ServoModel]) -> Self {
        for (joint, model) in models.iter().enumerate() {
            self.droop_rad_per_nm[joint] = model.droop_rad_per_nm();
            self.measured.friction_rad[joint] = model.friction_rad(0.0);
            self.measured.friction_rad_per_nm[joint] = model.friction_rad(1.0) - model.friction_rad(0.0);
        }
        self
    }

    /// The same layout with the arm's base on the x axis. Nothing else says which way the table frame faces.
    fn squared_up(mut self) -> Self {
        let [x_m, y_m, z_m] = self.base_position_m;
        let turn_rad = -(-y_m).atan2(-x_m);
        self.camera.table_from_camera = Pose::rotation(Vector3::z() * turn_rad) * self.camera.table_from_camera;
        Self { base_position_m: [-x_m.hypot(y_m), 0.0, z_m], base_yaw_rad: wrap(self.base_yaw_rad + turn_rad), ..self }
    }

    /// The same arm, with the error of a roll that was set by eye taken into its servo's zero. The tool then parks level.
    pub fn with_true_roll(mut self, rig: &Rig) -> Self {
        let roll = rig.arm.joints.len() - 1;
        if let Some([zero_counts, _]) = &mut self.tool_zeros_counts {
            let (servo, error_rad) = (rig.arm.joints[roll].servo, &mut self.measured.zeros_rad[roll]);
            let true_counts = servo.counts(-*error_rad).round();
            *error_rad += servo.angle_rad(true_counts);
            *zero_counts = (true_counts as i32).rem_euclid(servo.counts_per_turn as i32);
        }
        self
    }

    /// The rig with these numbers, rounded to a micrometre or so for the sake of its file's readers.
    pub fn applied_to(&self, rig: &Rig) -> Rig {
        let (mut rig, pose, measured) = (rig.clone(), self.camera.table_from_camera, self.measured);
        rig.camera.position_m = rounded(pose.translation.vector.into());
        rig.camera.orientation = rounded(pose.rotation.coords.into());
        let (lens, found) = (&mut rig.camera.intrinsics, self.camera.intrinsics);
        (lens.focal_px, lens.centre_px) = (rounded(found.focal_px), rounded(found.centre_px));
        lens.distortion = rounded(found.distortion);
        (rig.arm.base_position_m, rig.arm.base_yaw_rad) = (rounded(self.base_position_m), round(self.base_yaw_rad));
        for (joint, droop_rad_per_nm) in rig.arm.joints.iter_mut().zip(rounded(self.droop_rad_per_nm)) {
            joint.droop_rad_per_nm = droop_rad_per_nm;
        }
        if let Some(force) = &mut rig.force {
            force.newtons_per_unit = format!("{:.5e}", self.newtons_per_unit).parse().unwrap_or(self.newtons_per_unit);
        }
        if let (Some([roll_counts, jaws_counts]), Some(roll)) = (self.tool_zeros_counts, rig.arm.joints.last_mut()) {
            roll.servo.zero_counts = roll_counts;
            if let Some(jaws) = &mut rig.jaws {
                jaws.servo.zero_counts = jaws_counts;
            }
        }
        rig.measured = Some(MeasuredSection {
            base_tilt_rad: rounded(measured.base_tilt_rad),
            zeros_rad: rounded(measured.zeros_rad),
            bends_rad_per_nm: rounded(measured.bends_rad_per_nm),
            stretches_m: rounded(measured.stretches_m),
            friction_rad: rounded(measured.friction_rad),
            friction_rad_per_nm: rounded(measured.friction_rad_per_nm),
            marker_shifts_m: measured.marker_shifts_m.map(rounded),
            marker_turns_rad: measured.marker_turns_rad.map(rounded),
            mount_shift_m: rounded(measured.mount_shift_m),
            mount_turn_rad: rounded(measured.mount_turn_rad),
            print_scale: round(measured.print_scale),
            probe_reach_m: round(measured.probe_reach_m),
            probe_spring_n_per_m: round(measured.probe_spring_n_per_m),
            error_m: round(measured.error_m),
        });
        rig
    }

    /// How it differs from what a rig file says, for people.
    pub fn changes_from<'a>(&'a self, rig: &'a Rig) -> impl fmt::Display + 'a {
        fmt::from_fn(move |out| self.write_changes(rig, out))
    }

    fn write_changes(&self, rig: &Rig, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let old = Self::of(rig);
        let moved = old.camera.table_from_camera.inv_mul(&self.camera.table_from_camera);
        let (moved_mm, turned_deg) = (moved.translation.vector.norm() * 1e3, moved.rotation.angle().to_degrees());
        writeln!(out, "Camera     {moved_mm:.1} mm and {turned_deg:.2}° from where the file had it")?;
        let (lens, measured) = (self.camera.intrinsics, self.measured);
        if lens != old.camera.intrinsics {
            let ([focal_px, _], [k1, ..]) = (lens.focal_px, lens.distortion);
            writeln!(out, "Lens       focal length {focal_px:.1} px, distortion {k1:+.3}")?;
            let moved_mm = (Vector3::from(self.base_position_m) - Vector3::from(old.base_position_m)).norm() * 1e3;
            let turned_deg = wrap(self.base_yaw_rad - old.base_yaw_rad).abs().to_degrees();
            writeln!(out, "Arm        {moved_mm:.1} mm and {turned_deg:.2}° from where the file had it")?;
            let zeros: Vec<_> = measured.zeros_rad.iter().map(|zero| format!("{:+.2}°", zero.to_degrees())).collect();
            writeln!(out, "Zeros      {}", zeros.join(" "))?;
            let friction = measured.friction_rad.map(|friction| format!("{:.2}°", friction.to_degrees()));
            writeln!(out, "Friction   {} with no load", friction.join(" "))?;
            let off_m =
                measured.marker_shifts_m.iter().map(|&shift_m| Vector3::from(shift_m).norm()).fold(0.0, f64::max);
            writeln!(out, "Markers    up to {:.1} mm from their places on the tool", off_m * 1e3)?;
            writeln!(out, "Print      {:.1}% of true size", measured.print_scale * 100.0)?;
            let (reach_mm, spring) = (measured.probe_reach_m * 1e3, measured.probe_spring_n_per_m / 1e3);
            writeln!(out, "Probe      reaches {reach_mm:.1} mm, on a spring of {spring:.3} N/mm")?;
            let share = self.newtons_per_unit / old.newtons_per_unit;
            let sign = if share < 0.0 { ", and its sign reversed: it is wired backwards" } else { "" };
            if rig.force.is_some() {
                writeln!(out, "Load cell  its scale times {:.3}{sign}", share.abs())?;
            }
        }
        let (residual_px, error_mm) = (self.residual_px, measured.error_m * 1e3);
        write!(
            out,
            "Left over  {residual_px:.2} px in the pictures; {error_mm:.1} mm at the tool before the camera corrects it"
        )
    }
}

fn round(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

fn rounded<const N: usize>(values: [f64; N]) -> [f64; N] {
    values.map(round)
}
