//! Standard output, which a reader such as `head` may close at any time.

use std::fmt::Display;
use std::io::Write;

use serde::Serialize;

use crate::failure::Failure;

/// Prints a line. Unlike `println!` it does not panic on a closed pipe, which must never stop a game.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Prints a result as JSON, or in words.
pub fn say_report(report: &(impl Serialize + Display), json: bool) -> Result<(), Failure> {
    say(if json { serde_json::to_string(report).map_err(Failure::not_done)? } else { report.to_string() });
    Ok(())
}

/// Prints a line for a person: on standard error when standard output is kept for JSON.
pub fn tell(line: impl Display, json: bool) {
    if json {
        let _ = writeln!(std::io::stderr(), "{line}");
    } else {
        say(line);
    }
}
