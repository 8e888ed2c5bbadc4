//! Why a log cannot be played again.

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("this version cannot play the game in the log: {0}\n--report and --export still work on it.")]
    Header(String),
    #[error("cannot set {settings}: {cause}")]
    Setting { settings: String, cause: String },
}
