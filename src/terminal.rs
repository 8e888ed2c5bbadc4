//! The person at the keyboard.

use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, OnceLock, PoisonError};

use rig::Rig;

use crate::failure::Failure;
use crate::output::tell;

/// One thread reads standard input for the whole program, so that no line is lost between two askers.
fn lines() -> &'static Mutex<Receiver<String>> {
    static LINES: OnceLock<Mutex<Receiver<String>>> = OnceLock::new();
    LINES.get_or_init(|| {
        let (sender, lines) = mpsc::sync_channel(1);
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Mutex::new(lines)
    })
}

/// Whether a person could type an answer. A job in the background would be stopped for reading its terminal.
pub fn is_attended() -> bool {
    let input = std::io::stdin();
    input.is_terminal() && nix::unistd::tcgetpgrp(&input) == Ok(nix::unistd::getpgrp())
}

/// A line that has been typed, if any. It never waits.
pub fn typed() -> Option<String> {
    lines().try_lock().ok()?.try_recv().ok()
}

/// Waits for a line. None at the end of the input.
pub fn ask(question: &str) -> Option<String> {
    tell(question, true);
    lines().lock().unwrap_or_else(PoisonError::into_inner).recv().ok()
}

pub fn confirm(warning: &str) -> Result<(), Failure> {
    tell(warning, true);
    match ask("Go on? [y/N]").map(|answer| answer.trim().to_lowercase()).as_deref() {
        Some("y" | "yes") => Ok(()),
        None if !std::io::stdin().is_terminal() => Err(Failure::not_done(
            "nobody was there to confirm, so the arm was not moved. Run this in a terminal, or add --yes.",
        )),
        _ => Err(Failure::not_done("not confirmed, so the arm was not moved. Answer y to go on, or add --yes.")),
    }
}

pub fn confirm_motion(rig: &Rig) -> Result<(), Failure> {
    let port = &rig.arm.port;
    confirm(&format!("The arm on {port} is about to move. Clear its reach and keep its power switch at hand."))
}
