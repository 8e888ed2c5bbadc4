//! `jenga share`

use std::path::PathBuf;

use serde_json::json;

use crate::failure::Failure;
use crate::output::say;

#[derive(clap::Args)]
pub struct Args {
    /// The log of a game, or of `doctor`, `calibrate` or `probe`
    log: PathBuf,
    /// The new ZIP file to write [default: the log's name, ending in .zip]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(Args { log, out }: Args, json: bool) -> Result<(), Failure> {
    let out = out.unwrap_or_else(|| log.with_extension("zip"));
    let shared = record::share(&log, &out).map_err(Failure::bad_input)?;
    if let Some(trouble) = &shared.trouble {
        tracing::warn!("{trouble} That much is packed.");
    }
    let (name, bytes) = (out.display().to_string(), out.metadata().map_or(0, |file| file.len()));
    if json {
        say(json!({ "file": name, "bytes": bytes, "pictures": shared.pictures, "complete": shared.trouble.is_none() }));
    } else {
        say(format!(
            "Wrote {name} ({:.1} MB), with no names, and {} pictures that show only the tower, the tool and what is right behind them. \
             Nothing was sent: attach it to your report.",
            bytes as f64 / 1e6,
            shared.pictures
        ));
    }
    Ok(())
}
