//! `jenga sim serve`: the simulated rig as a process of its own.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use rig::Rig;
use sim::lockstep::calibrated_world;
use sim::serve::{ServeError, Server};
use sim::{EXAMPLE_LEROBOT, Errors, Mistake, Setup, World};
use tower::files;

use crate::failure::Failure;
use crate::output::say;

const LARGEST_LEROBOT_BYTES: u64 = 1_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// The folder in which rig.toml appears once the rig is ready; it is made if missing
    #[arg(long)]
    dir: PathBuf,
    /// The built-in rig to simulate: starter, wx250s, so101 or ar4
    #[arg(long, default_value = "wx250s", conflicts_with = "rig")]
    preset: String,
    /// Simulate this rig instead; none of its devices is opened
    #[arg(long, value_name = "FILE")]
    rig: Option<PathBuf>,
    /// Draws the simulated blocks and errors
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// What the simulated rig gets wrong: none, typical, harsh, or only its joints, tool, camera, light or signals
    #[arg(long, default_value = "typical")]
    errors: Errors,
    /// Put in the rig file only what a ruler and the parts' boxes tell, so that it needs `jenga calibrate`
    #[arg(long)]
    uncalibrated: bool,
    /// Build an SO-101 whose servos hold this LeRobot calibration [default: an example]
    #[arg(long, value_name = "FILE", requires = "uncalibrated")]
    lerobot: Option<PathBuf>,
    /// Build it wrongly: reversed-joint, wrong-id, small-board, small-print, loose-camera, backwards-cell or rolled-tool. May be given again
    #[arg(long = "mistake", value_name = "KIND", requires = "uncalibrated")]
    mistakes: Vec<Mistake>,
}

/// Standard output holds only the result, as JSON, with or without `--json`.
pub fn run(args: Args, _json: bool) -> Result<(), Failure> {
    let mut rig = match &args.rig {
        Some(path) => Rig::load(path).map_err(Failure::bad_input)?,
        None => Rig::preset(&args.preset).map_err(Failure::bad_input)?,
    };
    let lerobot = match &args.lerobot {
        Some(path) => Some(files::read_text(path, LARGEST_LEROBOT_BYTES).map_err(Failure::bad_input)?),
        None => (args.uncalibrated && rig.lacks_lerobot()).then(|| EXAMPLE_LEROBOT.to_owned()),
    };
    if let Some(json) = &lerobot {
        rig.measured = None;
        rig.import_lerobot(json).map_err(|error| Failure::bad_input(format!("--lerobot, as {error}")))?;
    }
    let setup = Setup { seed: args.seed, errors: args.errors, ..Setup::default() };
    let world = if args.uncalibrated {
        World::as_assembled(&rig, setup, &args.mistakes)
    } else {
        calibrated_world(&rig, setup)
    };
    let world = world.map_err(Failure::bad_input)?;
    let server = Server::start(world, &args.dir, lerobot.as_deref()).map_err(failure)?;
    note(format_args!(
        "Serving a simulated rig, seed {}, errors {}. Ctrl-C ends it and prints the true score.\n  \
         {} --rig {}\n  Watch: {}",
        args.seed,
        args.errors,
        if args.uncalibrated { "Begin: jenga doctor" } else { "Play:  jenga play" },
        server.rig_path().display(),
        server.camera_url()
    ));
    let summary = server.run(|shortfall| note(format_args!("jenga: {shortfall}"))).map_err(failure)?;
    say(serde_json::to_string(&summary).map_err(Failure::not_done)?);
    Ok(())
}

fn failure(error: ServeError) -> Failure {
    if matches!(error, ServeError::System { .. }) { Failure::not_done(error) } else { Failure::bad_input(error) }
}

/// A closed standard error must not end the rig under its player.
fn note(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}
