//! `jenga learn`

use std::path::PathBuf;

use controller::event::Game;
use planner::Experience;
use record::{Learner, Reader};
use rig::Rig;
use serde::Deserialize;
use serde_json::json;

use super::play::learnt::Learnt;
use super::rig_args::{SetArgs, USUAL_RIG_FILE};
use crate::failure::Failure;
use crate::output::say;

#[derive(clap::Args)]
pub struct Args {
    /// The logs of the rig's games, oldest first
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// The rig that played them
    #[arg(long, value_name = "FILE", default_value = USUAL_RIG_FILE)]
    rig: PathBuf,
    #[command(flatten)]
    set: SetArgs,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    let rig = args.set.apply(Rig::load(&args.rig).map_err(Failure::bad_input)?, false);
    let learnt = Learnt::beside(&args.rig, &rig);
    learnt.load().map_err(Failure::bad_input)?;
    let (mut experience, mut games) = (Experience::default(), 0);
    for path in &args.logs {
        let (header, log) = Reader::open(path).map_err(Failure::bad_input)?;
        let game = Game::deserialize(&header.game).ok().filter(|game| game.routine.is_none());
        let has_same_blocks = Rig::from_toml(&header.rig).is_ok_and(|its| its.blocks().size == rig.blocks().size);
        let flaw = match game {
            None => "it is not a game",
            _ if !header.simulation.is_null() => "it is simulated",
            _ if !has_same_blocks => "its blocks are of another size",
            Some(game) => {
                let (taught, trouble) = Learner::new(experience, &game.players).read(log);
                trouble.iter().for_each(|trouble| tracing::warn!("{trouble} That much is used."));
                (experience, games) = (taught, games + 1);
                continue;
            }
        };
        tracing::warn!("{} is left out, since {flaw}.", path.display());
    }
    if experience.slides_n.is_empty() {
        return Err(Failure::not_done(
            "no real block slid in these logs, so nothing was changed. Give the logs of games that this rig has played.",
        ));
    }
    learnt.save(&experience).map_err(Failure::not_done)?;
    let (file, free_n, loaded) = (learnt.path.display().to_string(), experience.free_force_n(), experience.loaded);
    if json {
        say(json!({ "file": file, "games": games, "free_force_n": free_n, "loaded": loaded }));
    } else {
        let free = free_n.map(|free_n| format!(" A free block slides at {free_n:.3} N.")).unwrap_or_default();
        let (stood, fell) = (loaded.stood, loaded.fell);
        say(format!(
            "Wrote {file}. Games: {games}.{free} Loaded blocks: the tower stood after {stood}, and fell after {fell}."
        ));
    }
    Ok(())
}
