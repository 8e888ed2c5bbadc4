//! How far a servo's goal must lead its joint, learned from its own encoder by a Kalman filter.
//!
//! A servo's torque is in proportion to its error. So a joint droops with its load, trails a moving goal, and stops short
//! by its friction, which grows with the load too: geared hobby servos lose up to half of their torque to it.

use nalgebra::{Matrix4, Vector4};
use rig::{COUNT_RAD, Rig};

/// The doubt about droop, friction, friction under load and lag, before anything has been measured.
const UNKNOWN_SDS: [f64; 4] = [0.03, 0.004, 0.015, 0.02];
/// What calibration leaves of that. Friction changes with warmth and wear, so the doubt never falls far below it.
const MEASURED_SD_SHARE: f64 = 0.1;
const SAMPLES_REMEMBERED: f64 = 1000.0;
/// Far more than a reading's own error, since neighbouring samples err together.
const SAMPLE_SD_RAD: f64 = 0.005;
/// A joint that is farther than this from what the model says has met something.
const LARGEST_SURPRISE_RAD: f64 = 0.03;
const MOST_RAD_PER_NM: f64 = 0.2;
const MOST_FRICTION_RAD: f64 = 0.05;

#[derive(Clone, Copy, Debug)]
pub struct ServoModel {
    terms: Vector4<f64>,
    covariance: Matrix4<f64>,
}

impl ServoModel {
    pub fn for_joint(rig: &Rig, joint: usize) -> Self {
        let (section, measured) = (&rig.arm.joints[joint], rig.as_built());
        let (friction_rad, sd_share) = match measured.friction_rad[joint] {
            0.0 => (f64::from(section.servo.dead_band_counts) * COUNT_RAD, 1.0),
            friction_rad => (friction_rad, MEASURED_SD_SHARE),
        };
        Self {
            terms: Vector4::new(
                section.droop_rad_per_nm,
                friction_rad,
                measured.friction_rad_per_nm[joint],
                rig.arm.lag_s / 2.0,
            ),
            covariance: variances(sd_share),
        }
    }

    pub fn droop_rad_per_nm(&self) -> f64 {
        self.terms[0].clamp(0.0, MOST_RAD_PER_NM)
    }

    pub fn friction_rad(&self, load_nm: f64) -> f64 {
        self.terms[1].clamp(COUNT_RAD / 10.0, MOST_FRICTION_RAD)
            + self.terms[2].clamp(0.0, MOST_RAD_PER_NM) * load_nm.abs()
    }

    /// Takes in by how much the goal led the joint while that moved slowly and steadily, one way or the other.
    pub fn learn(&mut self, lead_rad: f64, load_nm: f64, direction: f64, speed_rad_s: f64) {
        self.covariance += variances(MEASURED_SD_SHARE) / SAMPLES_REMEMBERED;
        let slopes = Vector4::new(-load_nm, direction, direction * load_nm.abs(), speed_rad_s);
        let (shared, surprise_rad) = (self.covariance * slopes, lead_rad - slopes.dot(&self.terms));
        let gain = shared / (slopes.dot(&shared) + SAMPLE_SD_RAD.powi(2));
        self.terms += gain * surprise_rad.clamp(-LARGEST_SURPRISE_RAD, LARGEST_SURPRISE_RAD);
        self.covariance -= gain * shared.transpose();
    }
}

fn variances(sd_share: f64) -> Matrix4<f64> {
    Matrix4::from_diagonal(&Vector4::from(UNKNOWN_SDS.map(|sd| (sd * sd_share).powi(2))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn droop_and_friction_are_told_apart_by_moving_both_ways() {
        let mut model = ServoModel::for_joint(&Rig::preset("wx250s").unwrap(), 1);
        for sample in 0..400 {
            let (load_nm, direction) =
                (0.5 + f64::from(sample % 7) / 4.0, if sample / 20 % 2 == 0 { 1.0 } else { -1.0 });
            let speed_rad_s = direction * f64::from(sample % 5) * 0.02;
            let lead_rad = -0.02 * load_nm + direction * (0.003 + 0.008 * load_nm) + 0.04 * speed_rad_s;
            model.learn(lead_rad, load_nm, direction, speed_rad_s);
        }
        assert!((model.droop_rad_per_nm() - 0.02).abs() < 3e-4, "{model:?}");
        assert!((model.friction_rad(1.5) - 0.015).abs() < 5e-4, "{model:?}");
    }
}
