//! `jenga setup` and `jenga restore`

mod questions;

use std::path::{Path, PathBuf};

use calibration::Coverage;
use drivers::ports;
use drivers::setup::{self, Backup, Device, LeRobotFile, SerialWires, SetupOptions};
use firmware_proto::ar4::{Fork, Model};
use perception::capture;
use rig::Rig;
use serde_json::json;
use tower::files;

use crate::failure::Failure;
use crate::output::{say, tell};
use crate::terminal::{confirm, is_attended};
use questions::{choose, numbered};

/// Each takes a few seconds to ask.
const MOST_PORTS: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// The rig file to write, which must be new
    #[arg(long, value_name = "FILE", default_value = crate::commands::rig_args::USUAL_RIG_FILE)]
    rig: PathBuf,
    /// The kind of rig: starter, wx250s, so101 or ar4 [default: the one that answers]
    #[arg(long)]
    preset: Option<String>,
    /// Ask only this serial port. May be given again [default: every one in --serial-dir]
    #[arg(long = "port", value_name = "PATH")]
    ports: Vec<PathBuf>,
    /// Where the serial ports' stable names are
    #[arg(long, value_name = "FOLDER", default_value = "/dev/serial/by-id")]
    serial_dir: PathBuf,
    /// The camera's source, as in the rig file [default: the one in --camera-dir, on its side]
    #[arg(long, value_name = "SOURCE")]
    camera: Option<String>,
    /// Where the cameras' stable names are
    #[arg(long, value_name = "FOLDER", default_value = "/dev/v4l/by-id")]
    camera_dir: PathBuf,
    /// How many blocks to play with [default: the preset's]
    #[arg(long, value_name = "N")]
    blocks: Option<usize>,
    /// The file that `lerobot-calibrate` wrote for an SO-101 [default: asked for]
    #[arg(long, value_name = "FILE")]
    lerobot: Option<PathBuf>,
    /// Which AR4 it is: mk1 to mk5 [default: asked for]
    #[arg(long, value_name = "MODEL", value_parser = |name: &str| Model::named(name).ok_or("give mk1, mk2, mk3, mk4 or mk5"))]
    ar4_model: Option<Model>,
    /// Whose firmware an AR4 runs [default: asked for]
    #[arg(long, value_parser = ["ycheng517", "annin"])]
    ar4_fork: Option<String>,
    /// Only back up and prepare the servos of a rig file that exists, which is left as it is
    #[arg(long, conflicts_with_all = ["preset", "ports", "camera", "blocks", "lerobot", "ar4_fork", "ar4_model"])]
    servos_only: bool,
    /// Ask nothing
    #[arg(long)]
    yes: bool,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// The rig file that `jenga setup` wrote
    #[arg(long, value_name = "FILE")]
    rig: PathBuf,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    if args.servos_only {
        return prepare_only(&args, json);
    }
    let name = args.rig.display().to_string();
    if args.rig.symlink_metadata().is_ok() {
        return Err(Failure::bad_input(format!(
            "{name} exists already, and would be lost. Move it, or give --rig another name; or add --servos-only to prepare its servos."
        )));
    }
    args.preset.as_deref().map(Rig::preset).transpose().map_err(Failure::bad_input)?;
    args.lerobot.as_deref().map(LeRobotFile::read).transpose().map_err(Failure::bad_input)?;
    let (ports, camera) = (args.ports()?, args.camera()?);
    let mut backup = Backup::beside(&args.rig).map_err(Failure::bad_input)?;
    if !args.yes {
        confirm(&format!(
            "Setup is about to send questions to these ports, and may change what the servos remember:\n  {}\nLay the arm on its \
             rest, switch it on, and unplug any device that is not the rig's. Stand the tower in its place, for the camera to \
             focus on. Only an AR4's jaws will move.",
            ports.join("\n  ")
        ))?;
    }
    if args.ports.is_empty() && ports.iter().any(|port| port.contains("/by-path/")) {
        tell("Two boards go by one name, so each port is named by its USB socket. Keep every plug where it is.", true);
    }
    let wires = &mut SerialWires::default();
    let identify = |path: String| {
        let device = setup::identify(wires, &path);
        tell(device.as_ref().map_or_else(ToString::to_string, |device| format!("{path}: {device}")), true);
        (path, device.unwrap_or(Device::Unknown))
    };
    let found: Vec<_> = ports.into_iter().map(identify).collect();
    if let Some(line) = setup::number_lone_servo(wires, &found, &mut backup).map_err(Failure::not_done)? {
        say(if json { json!({ "rig": null, "changes": [line] }).to_string() } else { line });
        return Ok(());
    }

    let (_, preset) = setup::find_arm(&found, args.preset.as_deref()).map_err(not_found)?;
    let may_ask = args.may_ask();
    let lerobot =
        args.lerobot.or_else(|| (matches!(preset, "so101" | "starter") && may_ask).then(questions::lerobot_file)?);
    let lerobot = lerobot.map(|path| LeRobotFile::read(&path)).transpose().map_err(Failure::bad_input)?;
    let asks_about_ar4 = preset == "ar4" && may_ask;
    let ar4_model = args.ar4_model.or_else(|| asks_about_ar4.then(questions::ar4_model)?);
    let ar4_fork = args.ar4_fork.map(|name| if name == "annin" { Fork::Annin } else { Fork::Ycheng517 });
    let ar4_fork = ar4_fork.or_else(|| asks_about_ar4.then(questions::ar4_fork)?);
    let camera = capture::with_focus(&camera).unwrap_or_else(|error| {
        tell(format!("The camera's focus is not set: {error}"), true);
        camera
    });
    let options = SetupOptions { preset: args.preset, camera, blocks: args.blocks, ar4_model, ar4_fork, lerobot };
    let (rig, text) = setup::describe(&found, &options).map_err(not_found)?;
    if let Some(ar4) = rig.arm.ar4.filter(|_| may_ask) {
        setup::prove_ar4_stop(wires, &rig.arm.port, ar4.model, |request| tell(request, true))
            .map_err(Failure::not_done)?;
    }
    let changes = setup::prepare_servos(wires, &rig, &mut backup).map_err(Failure::not_done)?;
    let coverage = Coverage::of(&rig).map_err(Failure::bad_input)?;
    files::Destination::unused(&args.rig).and_then(|file| file.write(text.as_bytes())).map_err(Failure::bad_input)?;
    let backup = backup.path().display().to_string();
    if json {
        say(
            json!({ "rig": name, "arm": rig.arm.urdf, "preset": preset, "backup": backup, "changes": changes, "coverage": coverage }),
        );
    } else {
        changes.iter().for_each(say);
        say(format!(
            "{coverage}\nWrote {name}, and the servos' earlier settings to {backup}.\nIf the arm or the camera stands over 10 mm or 5° \
             from where docs/rig.md puts it, correct the file. Next: `jenga doctor --rig {name}`."
        ));
    }
    Ok(())
}

fn prepare_only(args: &Args, json: bool) -> Result<(), Failure> {
    let rig = Rig::load(&args.rig).map_err(Failure::bad_input)?;
    let mut backup = Backup::beside(&args.rig).map_err(Failure::bad_input)?;
    if !args.yes {
        confirm(
            "Setup is about to back up and change what the servos remember. Lay the arm on its rest, and switch it on.",
        )?;
    }
    let changes = setup::prepare_servos(&mut SerialWires::default(), &rig, &mut backup).map_err(Failure::not_done)?;
    let backup = backup.path().display().to_string();
    if json {
        say(json!({ "rig": args.rig.display().to_string(), "backup": backup, "changes": changes }));
    } else {
        changes.iter().for_each(say);
        say(format!("The servos are ready, and their earlier settings are in {backup}."));
    }
    Ok(())
}

impl Args {
    fn may_ask(&self) -> bool {
        !self.yes && is_attended()
    }

    fn ports(&self) -> Result<Vec<String>, Failure> {
        let ports = if self.ports.is_empty() {
            ports::stable_names(&self.serial_dir)
        } else {
            self.ports.iter().map(|port| absolute(port)).collect()
        };
        match ports.len() {
            0 => Err(not_found(format!(
                "no serial device is listed in {}. Plug in the arm and any load cell, or name their ports with --port.",
                self.serial_dir.display()
            ))),
            1..=MOST_PORTS => Ok(ports),
            count => Err(Failure::bad_input(format!(
                "there are {count} ports, and at most {MOST_PORTS} are asked. Name the rig's with --port."
            ))),
        }
    }

    fn camera(&self) -> Result<String, Failure> {
        if let Some(source) = &self.camera {
            return Ok(source.clone());
        }
        // A webcam's other names are for its metadata.
        let cameras: Vec<_> =
            ports::stable_names(&self.camera_dir).into_iter().filter(|name| name.ends_with("index0")).collect();
        let listed = numbered(&cameras);
        let chosen = match cameras.len() {
            0 | 1 => cameras.first(),
            _ if !self.may_ask() => None,
            _ => choose("Which camera watches the tower?", &cameras).map(|place| &cameras[place]),
        };
        chosen.map(|name| format!("{name}#rotate=90")).ok_or_else(|| {
            let (count, folder) = (cameras.len(), self.camera_dir.display());
            Failure::not_done(format!(
                "{count} cameras are listed in {folder}. Plug in one, or name it with --camera.{listed}"
            ))
        })
    }
}

/// A board may be missing because it has no port.
fn not_found(cause: impl std::fmt::Display) -> Failure {
    Failure::not_done(format!("{cause}{}", ports::taken_port_advice()))
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

pub fn restore(RestoreArgs { rig, yes }: RestoreArgs, json: bool) -> Result<(), Failure> {
    let backup = Backup::beside(&rig).map_err(Failure::bad_input)?;
    let name = backup.path().display();
    if backup.is_empty() {
        return Err(Failure::bad_input(format!(
            "there is no backup at {name}. Give --rig the file that `jenga setup` wrote."
        )));
    }
    if !yes {
        confirm(&format!(
            "The servos are about to get the settings in {name}. Lay the arm on its rest, and switch it on."
        ))?;
    }
    let changes = backup.restore(&mut SerialWires::default()).map_err(Failure::not_done)?;
    if json {
        say(json!({ "changes": changes }));
    } else {
        changes.iter().for_each(say);
        say("Restored. Switch the arm off and on, which also clears the gains that a game sets.");
    }
    Ok(())
}

/// A sentence to add to the news that a servo is silent.
pub fn stray_servos(rig: &Rig) -> Option<String> {
    tell("Looking for servos with other ids.", true);
    let ids: Vec<_> = setup::stray_servos(&mut SerialWires::default(), rig).ok()?.iter().map(u8::to_string).collect();
    (!ids.is_empty()).then(|| {
        format!(" A servo answers to id {}, which the rig file does not name: a wrong id is likely. Correct it in the file.", ids.join(" and "))
    })
}
