//! The electronics on one port, whichever protocol they speak.

use std::time::Duration;

use super::{Motors, ServoTrouble};

pub trait Board: Motors + Send {
    /// Takes the host's bytes, split anywhere.
    fn write(&mut self, now: Duration, bytes: &[u8]);
    /// The bytes that have reached the host by `now`.
    fn read(&mut self, now: Duration) -> Vec<u8>;
    /// Runs the firmware up to `now`.
    fn step(&mut self, now: Duration);
    /// Starts a trouble of one motor, or with `None` removes its cause.
    fn set_trouble(&mut self, id: u8, trouble: Option<ServoTrouble>);
}
