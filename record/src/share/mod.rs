//! A log as a small ZIP file for a bug report, with no names in it and none of the room.

mod names;
mod pictures;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use rig::{Rig, RigError};
use serde_json::json;
use tower::files::{Destination, FileError};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::format::{Header, PROGRAM_VERSION, platform};
use crate::read::{Entry, LogError, Reader};
use crate::write::{LogFile, Sink};
use names::Names;
use pictures::Cropper;

#[derive(Debug, thiserror::Error)]
pub enum ShareError {
    #[error(transparent)]
    Log(#[from] LogError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the log's rig file cannot be read, so its pictures cannot be cropped: {0}")]
    Rig(#[from] RigError),
}

pub struct Shared {
    pub pictures: usize,
    /// Why only the start of the log is in it.
    pub trouble: Option<LogError>,
}

/// Writes `game.mcap`, `rig.toml`, `messages.txt` and `versions.json` into a new ZIP file.
pub fn share(log: &Path, out: &Path) -> Result<Shared, ShareError> {
    let (destination, (header, entries)) = (Destination::unused(out)?, Reader::open(log)?);
    let mut rig = Rig::from_toml(&header.rig)?;
    let names = Names::take_from(&mut rig, &header.game);
    let mut header = Header { rig: rig.to_toml(), started_unix_s: 0, is_shared: true, ..header };
    names.scrub(&mut header.game);
    let mut shared = Shared { pictures: 0, trouble: None };
    destination.write_with(|file| {
        let (mut copy, mut messages) = (LogFile { path: out.into(), file: tempfile::tempfile()? }, String::new());
        let mut sink = Sink::open(&copy, &header, rig.camera.intrinsics).map_err(io::Error::other)?;
        let mut cropper = Cropper::new(&rig);
        for entry in entries {
            let copied = match entry {
                Ok(Entry::Tick(mut tick)) => {
                    cropper.crop_tick(&mut tick);
                    names.scrub_tick(&mut tick);
                    sink.copy_tick(&tick)
                }
                Ok(Entry::LastSeconds { taken, jpeg }) => {
                    cropper.crop_whole(jpeg).map_or(Ok(()), |frame| sink.last_seconds(taken, &frame))
                }
                Ok(Entry::Result(mut result)) => {
                    names.scrub(&mut result);
                    sink.result(&result)
                }
                Ok(Entry::Trace { time, level, text }) => {
                    messages += &format!("{:.2} {level} {}\n", time.as_secs_f64(), names.scrubbed(&text));
                    Ok(())
                }
                Err(error) => {
                    shared.trouble = Some(error);
                    Ok(())
                }
            };
            copied.map_err(io::Error::other)?;
        }
        sink.close().map_err(io::Error::other)?;
        shared.pictures = cropper.kept;
        pack(file, &mut copy.file, &header, &messages)
    })?;
    Ok(shared)
}

fn pack(out: &mut File, log: &mut File, header: &Header, messages: &str) -> io::Result<()> {
    let versions = json!({
        "recorded_by": { "jenga": header.program_version, "platform": header.platform, "format_version": header.format_version },
        "packed_by": { "jenga": PROGRAM_VERSION, "platform": platform() },
    });
    let mut zip = ZipWriter::new(out);
    for (name, text) in
        [("rig.toml", header.rig.as_str()), ("messages.txt", messages), ("versions.json", &format!("{versions:#}\n"))]
    {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(text.as_bytes())?;
    }
    zip.start_file("game.mcap", SimpleFileOptions::default())?;
    log.rewind()?;
    io::copy(log, &mut zip)?;
    Ok(zip.finish().map(drop)?)
}
