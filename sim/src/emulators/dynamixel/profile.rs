//! How a servo moves its setpoint to a new goal.

use firmware_proto::dynamixel::registers::{self as reg, Table, drive_mode};

const COUNTS_PER_TURN: f64 = reg::COUNTS_PER_TURN as f64;
pub(super) const COUNTS_S_PER_UNIT: f64 = reg::RPM_PER_UNIT * COUNTS_PER_TURN / 60.0;
/// The register counts 214.577 turns a minute squared.
const COUNTS_S2_PER_UNIT: f64 = 214.577 * COUNTS_PER_TURN / 3600.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Profile {
    pub setpoint_counts: f64,
    goal_counts: f64,
    velocity_counts_s: f64,
    top_speed_counts_s: f64,
    acceleration_counts_s2: f64,
}

impl Profile {
    pub fn at_rest(counts: f64) -> Self {
        Self {
            setpoint_counts: counts,
            goal_counts: counts,
            velocity_counts_s: 0.0,
            top_speed_counts_s: 0.0,
            acceleration_counts_s2: f64::INFINITY,
        }
    }

    /// Sets out for the table's goal, under the table's profile.
    pub fn aim(&mut self, table: &Table) {
        self.goal_counts = table.get(reg::GOAL_POSITION).into();
        let velocity = f64::from(table.get(reg::PROFILE_VELOCITY));
        let acceleration = f64::from(table.get(reg::PROFILE_ACCELERATION));
        let distance = (self.goal_counts - self.setpoint_counts).abs();
        if velocity == 0.0 || distance == 0.0 {
            *self = Self::at_rest(self.goal_counts);
        } else if table.get(reg::DRIVE_MODE) & drive_mode::TIME_BASED != 0 {
            let (whole_s, ramp_s) = (velocity / 1000.0, acceleration.min(velocity / 2.0) / 1000.0);
            self.top_speed_counts_s = distance / (whole_s - ramp_s);
            self.acceleration_counts_s2 = self.top_speed_counts_s / ramp_s;
        } else {
            self.top_speed_counts_s = velocity * COUNTS_S_PER_UNIT;
            self.acceleration_counts_s2 =
                if acceleration == 0.0 { f64::INFINITY } else { acceleration * COUNTS_S2_PER_UNIT };
        }
    }

    pub fn step(&mut self, elapsed_s: f64) {
        let to_go = self.goal_counts - self.setpoint_counts;
        if to_go == 0.0 || elapsed_s == 0.0 {
            return;
        }
        let stoppable_speed = (2.0 * self.acceleration_counts_s2 * to_go.abs()).sqrt();
        let wanted = self.top_speed_counts_s.min(stoppable_speed).copysign(to_go);
        let most_change = self.acceleration_counts_s2 * elapsed_s;
        self.velocity_counts_s += (wanted - self.velocity_counts_s).clamp(-most_change, most_change);
        self.setpoint_counts += self.velocity_counts_s * elapsed_s;
        if (self.goal_counts - self.setpoint_counts) * to_go <= 0.0 {
            *self = Self::at_rest(self.goal_counts);
        }
    }
}
