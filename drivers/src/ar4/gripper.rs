//! The host of the gripper board. Counts are degrees.
//!
//! Its servo has no encoder, so the reading is the goal that the board says it has. A goal is sent only while that
//! differs: every goal sent is a chance for a damaged one to open the jaws.

use std::time::Duration;

use firmware_proto::ar4::Lines;
use firmware_proto::ar4::gripper::{Command, MAX_DEG, Reply, VERSION};

use super::{HANDSHAKE_TICKS, Median, RETRY_TICKS, SILENT_TICKS};
use crate::{Ar4Fault, BusState, Driver, ServoReading};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Greeting,
    Locating,
    Idle,
    Driving,
}

#[derive(Clone, Debug, Default)]
pub struct Ar4GripperDriver {
    lines: Lines,
    phase: Phase,
    failure: Option<Ar4Fault>,
    other_version: Option<String>,
    /// A reply is little but its number, so most damage spoils that, and in a long game two in a row are spoilt.
    median: Median<5>,
    reading: ServoReading,
    goal_counts: i32,
    /// The goal that the board was last given or last reported.
    has_counts: i32,
    silent_ticks: u32,
}

impl Driver for Ar4GripperDriver {
    fn state(&self) -> BusState {
        match (&self.failure, self.phase) {
            (Some(failure), _) => BusState::Failed(failure.clone().into()),
            (None, Phase::Greeting | Phase::Locating) => BusState::Starting,
            (None, Phase::Idle) => BusState::Ready,
            (None, Phase::Driving) => BusState::Holding,
        }
    }

    fn readings(&self) -> &[ServoReading] {
        std::slice::from_ref(&self.reading)
    }

    fn engage(&mut self) {
        if self.failure.is_none() && self.phase == Phase::Idle {
            (self.phase, self.goal_counts) = (Phase::Driving, self.reading.position_counts);
        }
    }

    fn goals_counts(&self) -> Vec<i32> {
        vec![self.goal_counts]
    }

    fn set_goals(&mut self, goals_counts: &[i32]) {
        match goals_counts {
            _ if self.failure.is_some() || self.phase != Phase::Driving => {}
            &[goal] if (0..=MAX_DEG.into()).contains(&goal) => self.goal_counts = goal,
            _ => self.failure = Some(Ar4Fault::GripperPastLimit),
        }
    }

    /// The board cannot switch its servo off.
    fn release(&mut self) {
        if self.phase == Phase::Driving {
            self.phase = Phase::Idle;
        }
    }

    fn recover(&mut self) {
        *self = Self { reading: self.reading, ..Self::default() };
    }

    fn receive(&mut self, now: Duration, bytes: &[u8]) {
        for &byte in bytes {
            match (self.lines.push(byte).and_then(Reply::parse), self.phase) {
                (Some(Reply::Version(VERSION)), Phase::Greeting) => {
                    (self.phase, self.other_version, self.silent_ticks) = (Phase::Locating, None, 0);
                }
                (Some(Reply::Version(other)), Phase::Greeting) => self.other_version = Some(other.to_owned()),
                (Some(Reply::Goal(angle_deg)), Phase::Locating | Phase::Idle | Phase::Driving) => {
                    (self.has_counts, self.silent_ticks) = (angle_deg.into(), 0);
                    let Some(position_counts) = self.median.push(angle_deg.into()) else { continue };
                    let limits_counts = [0, MAX_DEG.into()];
                    self.reading = ServoReading { position_counts, at: now, limits_counts, ..Default::default() };
                    if self.phase == Phase::Locating {
                        self.phase = Phase::Idle;
                    }
                }
                _ => {}
            }
        }
    }

    fn poll(&mut self, _now: Duration) -> Vec<u8> {
        self.silent_ticks = self.silent_ticks.saturating_add(1);
        let patience = if self.phase == Phase::Greeting { HANDSHAKE_TICKS } else { SILENT_TICKS };
        if self.silent_ticks > patience && self.failure.is_none() {
            let other_version = self.other_version.clone().map(|version| Ar4Fault::GripperVersion { version });
            self.failure = other_version.or(Some(Ar4Fault::GripperSilent));
        }
        let text = match self.phase {
            Phase::Greeting if self.silent_ticks % RETRY_TICKS == 1 => Command::Version.to_string(),
            Phase::Greeting => String::new(),
            Phase::Driving if self.has_counts != self.goal_counts => {
                self.has_counts = self.goal_counts;
                format!("{}{}", Command::MoveTo(self.goal_counts as u8), Command::Goal)
            }
            _ => Command::Goal.to_string(),
        };
        text.into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_damaged_replies_in_a_row_are_not_believed_and_a_lasting_change_is() {
        let mut gripper = Ar4GripperDriver::default();
        let mut hear = |text: &str| {
            gripper.receive(Duration::ZERO, text.as_bytes());
            gripper.reading.position_counts
        };
        hear("0.1.0\r\n");
        assert_eq!(hear(&"68\r\n".repeat(5)), 68);
        assert_eq!(["28\r\n", "Done\r\n6\r\n", "68\r\n", "68\r\n", "68\r\n"].map(&mut hear), [68; 5]);
        assert_eq!(hear(&"30\r\n".repeat(3)), 30);
    }
}
