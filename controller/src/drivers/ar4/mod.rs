//! The hosts of an AR4's two boards. Their lines have no checksum, so no single line is believed.

mod arm;
mod gripper;
mod lead;
mod start;

pub use arm::Ar4Arm;
pub use gripper::Ar4Gripper;

/// A second without an answer is no passing loss.
const SILENT_TICKS: u32 = 100;
/// Opening the port resets an Arduino, which is then deaf for up to 2 s.
const HANDSHAKE_TICKS: u32 = 300;
const RETRY_TICKS: u32 = 10;

/// The middle one of the last three values, which one damaged line cannot move far.
#[derive(Clone, Copy, Debug, Default)]
struct Median {
    recent: [i32; 3],
    count: u8,
}

impl Median {
    fn push(&mut self, value: i32) -> Option<i32> {
        self.recent = [self.recent[1], self.recent[2], value];
        self.count = self.count.saturating_add(1);
        let mut sorted = self.recent;
        sorted.sort_unstable();
        (self.count >= 3).then_some(sorted[1])
    }
}
