//! The gripper board: an Arduino Nano with a hobby servo, which has no encoder. `Display` writes a whole line.

use core::fmt::{self, Display, Formatter};

pub const VERSION: &str = "0.1.0";
/// The servo jumps here at every reset, and opening the port resets the board.
pub const RESET_DEG: u8 = 30;
pub const MAX_DEG: u8 = 180;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Version,
    MoveTo(u8),
    /// Asks for the angle that the servo was last given.
    Goal,
}

impl Command {
    /// As forgiving as the board, which reads a number as far as it makes sense.
    pub fn parse(line: &str) -> Option<Self> {
        match line.split_at_checked(2)? {
            ("ST", _) => Some(Self::Version),
            ("SP", servo) if leading_number(servo) == 0 => Some(Self::Goal),
            ("SV", rest) => {
                let (servo, angle) = rest.split_once('P').unwrap_or((rest, ""));
                (leading_number(servo) == 0).then(|| Self::MoveTo(leading_number(angle).min(MAX_DEG)))
            }
            _ => None,
        }
    }
}

fn leading_number(text: &str) -> u8 {
    let digits = text.bytes().take_while(u8::is_ascii_digit);
    digits.fold(0, |number: u8, digit| number.saturating_mul(10).saturating_add(digit - b'0'))
}

impl Display for Command {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Version => writeln!(out, "ST"),
            Self::MoveTo(angle_deg) => writeln!(out, "SV0P{angle_deg}"),
            Self::Goal => writeln!(out, "SP0"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply<'a> {
    Version(&'a str),
    Done,
    Goal(u8),
}

impl<'a> Reply<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.strip_suffix('\r')?;
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        match line.split('.').count() {
            _ if line == "Done" => Some(Self::Done),
            _ if !line.split('.').all(is_number) => None,
            1 => line.parse().ok().map(Self::Goal),
            3 => Some(Self::Version(line)),
            _ => None,
        }
    }
}

impl Display for Reply<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Version(version) => write!(out, "{version}\r\n"),
            Self::Done => out.write_str("Done\r\n"),
            Self::Goal(angle_deg) => write!(out, "{angle_deg}\r\n"),
        }
    }
}
