//! `jenga print`

use std::path::PathBuf;

use calibration::sheet_pdf;
use serde_json::json;
use tower::files::Destination;

use crate::failure::Failure;
use crate::output::say;

#[derive(clap::Args)]
pub struct Args {
    /// The PDF to write
    #[arg(default_value = "jenga-markers.pdf", value_name = "FILE")]
    out: PathBuf,
}

pub fn run(Args { out }: Args, json: bool) -> Result<(), Failure> {
    let (sheet, name) = (sheet_pdf(&rig::Rig::preset("wx250s").unwrap()), out.display().to_string());
    let destination = Destination::new(&out, |earlier| earlier == sheet).map_err(Failure::bad_input)?;
    destination.write(&sheet).map_err(Failure::bad_input)?;
    if json {
        say(json!({ "file": name }));
    } else {
        say(format!("Wrote {name}. Print it at 100% on matt A4 or Letter paper, and check its ruler."));
    }
    Ok(())
}
