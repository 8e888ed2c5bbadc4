//! Splitting a stream into lines.

/// The stock sketch's position report, which is the longest line known, has under 200.
const MAX_LINE_BYTES: usize = 256;

#[derive(Clone, Debug)]
pub struct Lines {
    line: [u8; MAX_LINE_BYTES],
    /// Goes on counting past the end of `line`.
    length: usize,
}

impl Default for Lines {
    fn default() -> Self {
        Self { line: [0; MAX_LINE_BYTES], length: 0 }
    }
}

impl Lines {
    /// Takes the next byte, and returns the line that it ends, without the LF. One that is too long, or is not
    /// ASCII, is dropped.
    pub fn push(&mut self, byte: u8) -> Option<&str> {
        if byte == b'\n' {
            let line = self.line.get(..core::mem::take(&mut self.length)).filter(|line| line.is_ascii())?;
            return core::str::from_utf8(line).ok();
        }
        if let Some(place) = self.line.get_mut(self.length) {
            *place = byte;
        }
        self.length = self.length.saturating_add(1);
        None
    }
}
