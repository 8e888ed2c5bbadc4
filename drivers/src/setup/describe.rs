//! From the devices that were found to a rig file.

use std::path::Path;

use firmware_proto::ar4::{Fork, Model};
use rig::{ForceBoardKind, Link, Protocol, Rig};
use tower::files;

use super::{Device, Result, SetupError};

/// A calibration takes under a kilobyte.
const LARGEST_LEROBOT_BYTES: u64 = 1_000_000;

/// Of an SO-101, with its gripper.
const STOCK_SERVOS: usize = 6;

/// What cannot be found by asking the devices.
#[derive(Clone, Debug, Default)]
pub struct SetupOptions {
    /// `None` to go by what answers.
    pub preset: Option<String>,
    pub camera: String,
    pub blocks: Option<usize>,
    pub ar4_model: Option<Model>,
    pub ar4_fork: Option<Fork>,
    pub lerobot: Option<LeRobotFile>,
}

/// A calibration by LeRobot that an SO-101 can take.
#[derive(Clone, Debug)]
pub struct LeRobotFile {
    /// Absolute, since the rig file's paths count from its own folder.
    path: String,
    text: String,
}

impl LeRobotFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, LARGEST_LEROBOT_BYTES).map_err(|error| SetupError(error.to_string()))?;
        let refused = |cause: &dyn std::fmt::Display| SetupError(format!("{}: {cause}", path.display()));
        Rig::preset("so101").and_then(|mut rig| rig.import_lerobot(&text)).map_err(|error| refused(&error))?;
        let absolute = std::path::absolute(path).map_err(|error| refused(&error))?;
        let path = absolute.to_str().ok_or_else(|| refused(&"a rig file cannot hold this name. Rename the file."))?;
        Ok(Self { path: path.into(), text })
    }
}

/// The arm's port, and its preset's name. An SO-101 with nothing added to it is the starter rig.
pub fn find_arm<'a>(found: &'a [(String, Device)], wished: Option<&str>) -> Result<(&'a String, &'static str)> {
    let has_cell = found.iter().any(|(_, device)| matches!(device, Device::LoadCell { .. }));
    let is_starter = |device: &Device| match (wished, device) {
        (None, Device::Servos(_, servos)) => !has_cell && servos.len() <= STOCK_SERVOS,
        _ => wished == Some("starter"),
    };
    let arms = found.iter().filter_map(|(path, device)| match preset_for(device)? {
        "so101" if is_starter(device) => Some((path, "starter")),
        name => Some((path, name)),
    });
    let chosen = arms.filter(|(_, name)| wished.is_none_or(|wished| wished == *name));
    only(chosen, "arm", "Check its power and its cable. For an arm that is not a preset, see docs/arms.md.")
}

/// A preset with these ports, as its file will load, and that file with the preset's comments.
pub fn describe(found: &[(String, Device)], options: &SetupOptions) -> Result<(Rig, String)> {
    let invalid = |error: rig::RigError| SetupError(error.to_string());
    let (arm_path, name) = find_arm(found, options.preset.as_deref())?;
    let (preset, text) = (Rig::preset(name).map_err(invalid)?, Rig::preset_text(name).map_err(invalid)?);
    let mut rig = preset.clone();
    rig.arm.port.clone_from(arm_path);

    if let Some(force) = &mut rig.force {
        force.port.clone_from(find_stop(found)?);
    }

    for bus in preset.buses().into_iter().filter(|bus| bus.link != Link::Arm) {
        let fits = |(path, device): &&(String, Device)| match device {
            Device::Servos(protocol, _) => *protocol == bus.protocol && path != arm_path,
            device => *device == Device::Ar4Gripper && bus.protocol == Protocol::Ar4Gripper,
        };
        let (path, _) = only(found.iter().filter(fits), bus.link.device(), "Check its power and its cable.")?;
        rig.port_mut(bus.link).into_iter().for_each(|port| port.clone_from(path));
    }
    if let Some(ar4) = &mut rig.arm.ar4 {
        ar4.model = options.ar4_model.ok_or_else(|| {
            SetupError(
                "an AR4's firmware cannot tell which model it drives, and the models differ in their steps, travel and \
                 directions. Say which yours is, with --ar4-model mk1 to mk5."
                    .into(),
            )
        })?;
        ar4.fork = options.ar4_fork.ok_or_else(|| {
            SetupError(
                "the AR4's two firmwares answer alike, but take the same angles 40° to 180° apart. Say which it runs, with \
                 --ar4-fork ycheng517 or --ar4-fork annin: see docs/arms.md."
                    .into(),
            )
        })?;
    }
    rig.camera.source.clone_from(&options.camera);
    rig.blocks.count = options.blocks.unwrap_or(rig.blocks.count);
    if rig.arm.protocol == Protocol::Feetech && options.lerobot.is_none() {
        return Err(SetupError(
            "an SO-101's joints have no zeros until LeRobot has calibrated it. Run `lerobot-calibrate \
             --robot.type=so101_follower --robot.port=PORT --robot.id=NAME` if you have not, and then `jenga setup \
             --lerobot ~/.cache/huggingface/lerobot/calibration/robots/so_follower/NAME.json`."
                .into(),
        ));
    }
    rig.arm.calibration = options.lerobot.as_ref().map(|file| file.path.clone());
    let text = rig.written_over(text, &preset).map_err(invalid)?;
    options.lerobot.iter().try_for_each(|file| rig.import_lerobot(&file.text)).map_err(invalid)?;
    Ok((rig, text))
}

/// The port of the load cell's board, which every preset also takes its stop button from.
fn find_stop(found: &[(String, Device)]) -> Result<&String> {
    let cells = found.iter().filter(|(_, device)| matches!(device, Device::LoadCell { .. }));
    match only(cells, "load cell", "Flash its board as docs/load-cell.md says, and check its cable.")? {
        (path, Device::LoadCell { board: ForceBoardKind::Lines, .. }) => Err(SetupError(format!(
            "the load cell's board on {path} has no stop input, and a rig needs one. A Nano, an Uno or an OpenScale gets \
             one from `make -C hardware/firmware flash PORT={path}`. Then wire the stop button as docs/load-cell.md says, \
             and run setup again."
        ))),
        (_, Device::LoadCell { is_stopped: true, .. }) => Err(SetupError(
            "the stop circuit is open. Wire a stop button's normally closed contact between D4 and GND of the load \
             cell's board, or release the one that is there, and run setup again."
                .into(),
        )),
        (path, _) => Ok(path),
    }
}

/// One servo by itself is a turntable's.
fn preset_for(device: &Device) -> Option<&'static str> {
    match device {
        Device::Servos(Protocol::Dynamixel, servos) if servos.len() > 1 => Some("wx250s"),
        Device::Servos(Protocol::Feetech, servos) if servos.len() > 1 => Some("so101"),
        Device::Ar4 => Some("ar4"),
        _ => None,
    }
}

fn only<T>(mut candidates: impl Iterator<Item = T>, what: &str, remedy: &str) -> Result<T> {
    match (candidates.next(), candidates.next()) {
        (Some(one), None) => Ok(one),
        (None, _) => Err(SetupError(format!("no {what} was found. {remedy}"))),
        _ => Err(SetupError(format!(
            "more than one {what} was found. Unplug the others, or name this rig's ports with --port."
        ))),
    }
}
