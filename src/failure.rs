//! Why a command failed, and the exit status that says so.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

/// Each message says what happened, the likely cause and what to do.
#[derive(Debug)]
pub enum Failure {
    /// The input was sound but the job could not be done: status 1.
    NotDone(String),
    /// Bad arguments or files: status 2.
    BadInput(String),
}

impl Failure {
    pub fn not_done(message: impl Display) -> Self {
        Self::NotDone(message.to_string())
    }

    pub fn bad_input(message: impl Display) -> Self {
        Self::BadInput(message.to_string())
    }

    /// Adds to the message.
    pub fn with(mut self, more: &str) -> Self {
        let (Self::NotDone(message) | Self::BadInput(message)) = &mut self;
        message.push_str(more);
        self
    }

    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::NotDone(message) => (message, 1),
            Self::BadInput(message) => (message, 2),
        };
        let _ = writeln!(std::io::stderr(), "jenga: {message}");
        ExitCode::from(status)
    }
}
