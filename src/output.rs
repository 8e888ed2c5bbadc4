//! Standard output, which a reader such as `head` may close at any time.

use std::fmt::Display;
use std::io::Write;

/// Prints a line. Unlike `println!` it does not panic on a closed pipe, which must never stop a game.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
