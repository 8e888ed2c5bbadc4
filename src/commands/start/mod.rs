//! `jenga start`: the other commands in an owner's order, from where it stopped last time.

mod placing;
mod progress;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use record::TraceTap;
use rig::Rig;
use tower::files::folder_of;

use super::rig_args::USUAL_RIG_FILE;
use crate::failure::Failure;
use crate::output::tell;
use crate::terminal::confirm;
use progress::{Progress, Step};

#[derive(clap::Args)]
pub struct Args {
    /// The rig file, which is written if it is not there
    #[arg(long, value_name = "FILE", default_value = USUAL_RIG_FILE)]
    rig: PathBuf,
    /// The kind of rig: starter, wx250s, so101 or ar4 [default: the one that answers]
    #[arg(long)]
    preset: Option<String>,
    /// Ask only this serial port. May be given again [default: every one]
    #[arg(long = "port", value_name = "PATH")]
    ports: Vec<PathBuf>,
    /// The camera's source, as in the rig file [default: the webcam, on its side]
    #[arg(long, value_name = "SOURCE")]
    camera: Option<String>,
    /// The file that `lerobot-calibrate` wrote for an SO-101 [default: asked for]
    #[arg(long, value_name = "FILE")]
    lerobot: Option<PathBuf>,
    /// Who plays the game at the end, in order
    #[arg(long, default_value = "robot,human")]
    players: String,
    /// End that game after this many of the robot's moves; 0 plays none
    #[arg(long, value_name = "N")]
    max_moves: Option<u32>,
    /// Ask nothing that can be left unasked, and open no browser
    #[arg(long)]
    yes: bool,
}

/// What a step runs.
#[derive(Parser)]
enum Command {
    Play(Box<super::play::Args>),
    #[command(flatten)]
    Rig(Box<super::rig::Command>),
}

pub fn run(args: Args, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    let mut progress = Progress::beside(&args.rig)?;
    let perform = |step| {
        let words = [OsString::from("jenga")].into_iter().chain(args.command_for(step)?);
        match Command::try_parse_from(words).map_err(Failure::bad_input)? {
            Command::Play(play) => super::play::run(*play, json, trace),
            Command::Rig(command) => super::rig::run(*command, json, trace),
        }
    };
    for (number, step) in (1..).zip(Step::ALL) {
        let is_done = progress.has(step, args.rig.exists().then(|| args.load()).transpose()?.as_ref());
        tell(
            format!("\nStep {number} of {}: {step}{}", Step::ALL.len(), if is_done { " That is done." } else { "" }),
            json,
        );
        let done = match step {
            _ if is_done => continue,
            Step::Play if args.max_moves == Some(0) => Ok(()),
            Step::Place => placing::guide(&args.load()?, !args.yes, json),
            Step::Print if !args.yes => perform(step)
                .and_then(|()| confirm("Print both, fit the tool, and lay out the rig as the manual shows.")),
            _ => perform(step),
        };
        done.map_err(|failure| failure.with("\nRun `jenga start` again, to go on from this step."))?;
        progress.note(step)?;
    }
    Ok(())
}

impl Args {
    fn load(&self) -> Result<Rig, Failure> {
        Rig::load(&self.rig).map_err(Failure::bad_input)
    }

    fn command_for(&self, step: Step) -> Result<Vec<OsString>, Failure> {
        let option = |name: &str, value: &dyn AsRef<std::ffi::OsStr>| {
            OsString::from_iter([format!("--{name}=").into(), value.as_ref().to_owned()])
        };
        let mut words: Vec<OsString> = match step {
            Step::Setup => {
                let texts = [("preset", &self.preset), ("camera", &self.camera)];
                let texts = texts.into_iter().filter_map(|(name, value)| Some(option(name, value.as_ref()?)));
                let paths = self
                    .ports
                    .iter()
                    .map(|port| option("port", port))
                    .chain(self.lerobot.iter().map(|file| option("lerobot", file)));
                ["setup".into()].into_iter().chain(texts).chain(paths).collect()
            }
            Step::Print => {
                return Ok(vec![
                    "print".into(),
                    option("rig", &self.rig),
                    folder_of(&self.rig).join("jenga-markers.pdf").into(),
                ]);
            }
            Step::Place => Vec::new(),
            Step::Check => vec!["doctor".into()],
            Step::Calibrate => vec!["calibrate".into()],
            Step::Push => {
                vec!["probe".into(), (self.load()?.blocks().layers() / 2).to_string().into(), "centre".into()]
            }
            Step::Play => {
                let limit = self.max_moves.map(|moves| option("max-moves", &moves.to_string()));
                let open = (!self.yes).then(|| "--open".into());
                ["play".into(), option("players", &self.players)].into_iter().chain(limit).chain(open).collect()
            }
        };
        words.push(option("rig", &self.rig));
        words.extend(self.yes.then(|| "--yes".into()));
        Ok(words)
    }
}
