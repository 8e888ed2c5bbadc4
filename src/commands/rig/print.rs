//! `jenga print`

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use calibration::sheet_pdf;
use rig::{Protocol, Rig};
use serde_json::json;
use tower::files::{Destination, folder_of};
use zip::ZipArchive;

use crate::commands::rig_args::{DEFAULT_PRESET, USUAL_RIG_FILE};
use crate::failure::Failure;
use crate::output::say;

/// Made by `scripts/pack-parts`. Each file is named ARM/DRAWING/PART.stl.
const PARTS: &[u8] = include_bytes!("../../../hardware/parts.zip");
const PARTS_FOLDER: &str = "jenga-parts";

#[derive(clap::Args)]
pub struct Args {
    /// The PDF to write. The STL files go beside it, in jenga-parts
    #[arg(default_value = "jenga-markers.pdf", value_name = "FILE")]
    out: PathBuf,
    /// The rig to print for [default: rig.toml, if it is there]
    #[arg(long, value_name = "FILE")]
    rig: Option<PathBuf>,
    /// The built-in rig to print for: starter, wx250s, so101 or ar4
    #[arg(long, conflicts_with = "rig")]
    preset: Option<String>,
}

pub fn run(Args { out, rig, preset }: Args, json: bool) -> Result<(), Failure> {
    let path = rig.or_else(|| Some(USUAL_RIG_FILE.into()).filter(|path: &PathBuf| path.exists()));
    let rig = preset.map(|name| Rig::preset(&name)).or_else(|| path.map(|path| Rig::load(&path)));
    let rig = rig.transpose().map_err(Failure::bad_input)?;
    let sheet = sheet_pdf(&rig.clone().map_or_else(|| Rig::preset(DEFAULT_PRESET), Ok).map_err(Failure::bad_input)?);
    let folder = folder_of(&out).join(PARTS_FOLDER);
    let parts = rig.as_ref().map_or(Ok(Vec::new()), |rig| parts_of(rig, &folder)).map_err(Failure::not_done)?;
    let files: Vec<_> = [(&out, &sheet)].into_iter().chain(parts.iter().map(|(path, stl)| (path, stl))).collect();
    let mut destinations = Vec::new();
    for (path, content) in files {
        destinations
            .push((Destination::new(path, move |earlier| earlier == content).map_err(Failure::bad_input)?, content));
    }
    for (index, (destination, content)) in destinations.iter().enumerate() {
        if index == 1 {
            // If this fails, so does the writing, which says why.
            let _ = std::fs::create_dir(&folder);
        }
        destination.write(content).map_err(Failure::bad_input)?;
    }

    let (name, names) =
        (out.display().to_string(), Vec::from_iter(parts.iter().map(|(path, _)| path.display().to_string())));
    if json {
        say(json!({ "file": name, "parts": names }));
        return Ok(());
    }
    say(format!("Wrote {name}. Print it at 100% on matt A4 or Letter paper, and check its ruler."));
    say(match &names[..] {
        [] => "That is the full tool's sheet. For the starter rig's, or for STL files, give --preset or --rig.".into(),
        [finger] => format!("Wrote {finger}. Print it in PLA as it lies, with no supports, as docs/starter.md says."),
        _ => format!(
            "Wrote {} STL files in {}. docs/build-a-rig.md says how to print them.",
            names.len(),
            folder.display()
        ),
    });
    Ok(())
}

/// Each file's place and content.
fn parts_of(rig: &Rig, folder: &Path) -> zip::result::ZipResult<Vec<(PathBuf, Vec<u8>)>> {
    let arm = match rig.arm.protocol {
        Protocol::Feetech => "so101",
        Protocol::Dynamixel => "wx250s",
        Protocol::Ar4 | Protocol::Ar4Gripper => "ar4",
    };
    let is_needed = |drawing: &str| match drawing {
        "finger" => rig.tool().finger.is_some(),
        "tool" => rig.tool().finger.is_none(),
        "rest" => rig.kinematics().is_ok_and(|kinematics| rig.rest_shape(&kinematics).is_some()),
        _ => rig.turntable.is_some(),
    };
    let (mut archive, mut parts) = (ZipArchive::new(Cursor::new(PARTS))?, Vec::new());
    for index in 0..archive.len() {
        let (mut file, mut stl) = (archive.by_index(index)?, Vec::new());
        let name = file.name().to_owned();
        if let [own_arm, drawing, part] = name.split('/').collect::<Vec<_>>()[..]
            && own_arm == arm
            && is_needed(drawing)
        {
            file.read_to_end(&mut stl)?;
            parts.push((folder.join(part), stl));
        }
    }
    Ok(parts)
}
