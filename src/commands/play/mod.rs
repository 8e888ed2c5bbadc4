//! `jenga play`: one game, on a real rig or a simulated one.

pub mod camera;
mod earlier;
pub mod first_game;
pub mod house;
pub mod learnt;
pub mod options;
pub mod players;
pub mod session;

use std::path::PathBuf;

use record::{CreateError, TraceTap};
use tower::GameEnd;

use crate::failure::Failure;
use crate::game::Log;
use crate::game::page::LivePage;
use earlier::Earlier;

#[derive(clap::Args)]
#[group(id = "play")]
pub struct Args {
    /// Play on from the tower as the player of this log believed it to be, by default with the log's rig, seed and errors
    #[arg(long, value_name = "LOG", requires = "sim")]
    from: Option<PathBuf>,
    /// With --from: begin where this move began, counting all players' moves from 1 [default: the last]
    #[arg(long = "move", value_name = "N", requires = "from")]
    from_move: Option<u32>,
    /// Go on with the interrupted game of this log: its players, rules and turn, and the tower as it now stands
    #[arg(long, value_name = "LOG", conflicts_with_all = ["from", "players", "house", "preset", "camera", "demo"])]
    resume: Option<PathBuf>,
    #[command(flatten)]
    log: Log,
    /// Do not ask before the arm first moves
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    options: options::Args,
}

pub fn run(args: Args, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    // Said before a person is asked to stand clear; creating the file is what makes sure of it.
    if let Some(path) = args.log.log.as_ref().filter(|path| path.exists()) {
        return Err(Failure::bad_input(CreateError::Exists(path.clone())));
    }
    let earlier = match (&args.from, &args.resume) {
        (Some(log), _) => Some(Earlier::before_move(log, args.from_move, json)?),
        (_, Some(log)) => Some(Earlier::interrupted(log, json)?),
        (None, None) => None,
    };
    let session = session::Session { lists_moves: true, ..args.options.session(earlier, json)? };
    let mut page = LivePage::start(&args.options.page, &session.rig, &session.game, session.setup.is_some(), json)?;
    let played = session.play(&args.log, !args.yes, &mut page, json, trace)?;
    played.print(&session.game, json);
    page.close();
    match played.summary.end {
        GameEnd::Fault => {
            let cause = played.summary.fault.as_deref().unwrap_or("the player named no cause.");
            Err(Failure::not_done(format!("a fault ended the game: {cause}")))
        }
        _ => Ok(()),
    }
}
