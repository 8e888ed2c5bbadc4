//! What a camera's source names.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use opencv::core::{ROTATE_90_CLOCKWISE, ROTATE_90_COUNTERCLOCKWISE, ROTATE_180};

use super::error::Problem;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Webcam(PathBuf),
    Stream(String),
    File(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Source {
    pub place: Place,
    /// One of OpenCV's `ROTATE_*`.
    pub rotation: Option<i32>,
    /// In the webcam's own units.
    pub focus: Option<i32>,
}

impl Source {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (mut name, mut degrees, mut focus) = (text, "0", None);
        while let Some((rest, suffix)) = name.rsplit_once('#') {
            match suffix.split_once('=') {
                Some(("rotate", value)) => degrees = value,
                Some(("focus", value)) => focus = Some(value.parse::<u16>().map_err(|_| Problem::Focus)?.into()),
                _ => break,
            }
            name = rest;
        }
        let rotation = match degrees {
            "0" => None,
            "90" => Some(ROTATE_90_CLOCKWISE),
            "180" => Some(ROTATE_180),
            "270" => Some(ROTATE_90_COUNTERCLOCKWISE),
            _ => return Err(Problem::Rotation),
        };
        let place = match name.parse::<u8>() {
            Ok(number) => Place::of_path(Path::new(&format!("/dev/video{number}")))?,
            Err(_) if name.contains("://") => Place::Stream(name.into()),
            Err(_) => Place::of_path(Path::new(name))?,
        };
        Ok(Self { place, rotation, focus })
    }

    pub fn is_live(&self) -> bool {
        !matches!(self.place, Place::File(_))
    }

    /// A size before the rotation from one after it, or the reverse.
    pub fn turned(&self, [width, height]: [u32; 2]) -> [u32; 2] {
        if self.rotation.is_some_and(|rotation| rotation != ROTATE_180) { [height, width] } else { [width, height] }
    }
}

impl Place {
    /// OpenCV fails alike for every cause, so the usual ones are told apart here.
    pub fn of_path(path: &Path) -> Result<Self, Problem> {
        let explain = |error: io::Error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Problem::Missing,
            ErrorKind::PermissionDenied => Problem::Permission,
            _ => Problem::Other(error.to_string()),
        };
        let kind = fs::metadata(path).map_err(explain)?.file_type();
        // FFmpeg would take a relative name with a colon in it for a protocol.
        let path = std::path::absolute(path).map_err(explain)?;
        if kind.is_file() {
            File::open(&path).map_err(explain)?;
            Ok(Self::File(path))
        } else if !kind.is_char_device() {
            Err(Problem::NotVideo)
        } else if fs::canonicalize(&path).map_err(explain)?.to_string_lossy().starts_with("/dev/video") {
            File::open(&path).map_err(explain)?;
            Ok(Self::Webcam(path))
        } else {
            // Merely opening a serial port named by mistake would reset the board on it.
            Err(Problem::NotWebcam)
        }
    }
}
