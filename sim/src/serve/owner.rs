//! The rig's simulated owner, who does chores when asked over a pty that no real rig has.
//!
//! A request is a chore as a line of JSON, and the only answer is `done`.

use std::io;
use std::time::Duration;

use super::pty::Pty;
use crate::World;

/// The pty's name, beside those of the rig's ports.
pub const OWNER_PORT: &str = "sim-owner";
const LONGEST_LINE_BYTES: usize = 200;

pub(super) struct Owner {
    pub pty: Pty,
    line: Vec<u8>,
}

impl Owner {
    pub fn new(pty: Pty) -> Self {
        Self { pty, line: Vec::new() }
    }

    /// Lines that name no chore are ignored.
    pub fn attend(&mut self, world: &mut World) -> io::Result<()> {
        for byte in self.pty.receive(Duration::ZERO)? {
            if byte != b'\n' {
                self.line.truncate(LONGEST_LINE_BYTES);
                self.line.push(byte);
            } else if let Ok(chore) = serde_json::from_slice(&std::mem::take(&mut self.line)) {
                world.do_chore(chore);
                self.pty.send(b"done\n")?;
            }
        }
        Ok(())
    }
}
