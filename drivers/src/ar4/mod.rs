//! The hosts of an AR4's two boards. Their lines have no checksum, so no single line is believed.

mod arm;
mod gripper;
mod homing;
mod lead;
mod nudge;
mod start;

use firmware_proto::ar4::Command;

use crate::Ar4Fault;
pub use arm::Ar4ArmDriver;
pub use gripper::Ar4GripperDriver;

/// A second without an answer is no passing loss.
const SILENT_TICKS: u32 = 100;
/// Opening the port resets an Arduino, which is then deaf for up to 2 s.
const HANDSHAKE_TICKS: u32 = 300;
const RETRY_TICKS: u32 = 10;

/// What a part of the start sends in this tick, or `None` once it is done.
type Progress = Result<Option<Vec<Command>>, Ar4Fault>;

/// Three ticks in five make 60 Hz. A report of the positions takes 6 ms of the line, so every tick would crowd it.
fn is_sending_tick(tick: u32) -> bool {
    (tick % 5).is_multiple_of(2)
}

/// The middle one of the last `N` values, which fewer than half of them cannot move far.
#[derive(Clone, Copy, Debug)]
struct Median<const N: usize> {
    recent: [i32; N],
    count: usize,
}

impl<const N: usize> Default for Median<N> {
    fn default() -> Self {
        Self { recent: [0; N], count: 0 }
    }
}

impl<const N: usize> Median<N> {
    fn push(&mut self, value: i32) -> Option<i32> {
        self.recent.rotate_right(1);
        self.recent[0] = value;
        self.count = N.min(self.count + 1);
        let mut sorted = self.recent;
        sorted.sort_unstable();
        (self.count == N).then_some(sorted[N / 2])
    }
}
