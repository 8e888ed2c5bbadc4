//! What no device can tell, and its owner is asked.

use std::env;
use std::path::PathBuf;

use firmware_proto::ar4::{Fork, Model};

use crate::terminal::ask;

/// Where LeRobot keeps a follower's calibration: today, and in its earlier releases.
const FOLLOWER_FOLDERS: [&str; 2] = ["robots/so_follower", "robots/so101_follower"];

/// The place of the chosen one. `None` if the answer is none of their numbers.
pub fn choose(question: &str, choices: &[impl AsRef<str>]) -> Option<usize> {
    let answer = ask(&format!("{question} Type a number.{}", numbered(choices)))?;
    answer.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < choices.len())
}

pub fn numbered(choices: &[impl AsRef<str>]) -> String {
    (1..).zip(choices).map(|(number, choice)| format!("\n  {number}: {}", choice.as_ref())).collect()
}

pub fn ar4_model() -> Option<Model> {
    let names = Model::ALL.map(|model| model.name().to_uppercase());
    choose("Which AR4 is it? Its firmware cannot tell.", &names).map(|place| Model::ALL[place])
}

pub fn ar4_fork() -> Option<Fork> {
    let repositories = ["ycheng517/ar4_ros_driver", "Annin-Robotics/ar4_ros_driver"];
    choose("Where did its sketch, AR4_teensy, come from?", &repositories)
        .map(|place| [Fork::Ycheng517, Fork::Annin][place])
}

/// Even a lone file is asked about, since it may be another arm's.
pub fn lerobot_file() -> Option<PathBuf> {
    let mut files = lerobot_files();
    if files.is_empty() {
        let answer = ask("Where is the file that `lerobot-calibrate` wrote for this arm? Type its path.")?;
        return Some(answer.trim().trim_matches(['\'', '"'])).filter(|path| !path.is_empty()).map(PathBuf::from);
    }
    let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    choose("Which of LeRobot's calibrations is this arm's?", &names).map(|place| files.swap_remove(place))
}

fn lerobot_files() -> Vec<PathBuf> {
    let named = |variable: &str, below: &str| env::var_os(variable).map(|folder| PathBuf::from(folder).join(below));
    let root = named("HF_LEROBOT_CALIBRATION", "")
        .or_else(|| named("HF_LEROBOT_HOME", "calibration"))
        .or_else(|| named("HF_HOME", "lerobot/calibration"))
        .or_else(|| named("HOME", ".cache/huggingface/lerobot/calibration"));
    let folders = root.iter().flat_map(|root| FOLLOWER_FOLDERS.map(|folder| root.join(folder)));
    let files = folders.flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = files.filter(|file| file.extension().is_some_and(|ending| ending == "json")).collect();
    files.sort();
    files
}
