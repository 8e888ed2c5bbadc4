//! A log as CSV files and JPEG frames.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tower::files::FileError;

use crate::format::{items, joint_name, to_json, variant};
use crate::{Entry, Extent, Header, Reader, Received, Tick};

const RIG_FILE: &str = "rig.toml";
const FRAME_FOLDER: &str = "frames";
const SERVOS_AFTER_JOINTS: [&str; 2] = ["jaws", "turntable"];

#[derive(Clone, Copy)]
enum CsvFile {
    Sensors,
    Joints,
    Servos,
    Pushes,
    Decisions,
    Candidates,
    Moves,
    Blocks,
    Serial,
    Events,
    Frames,
}

/// In the order of [`CsvFile`]: each file's name, and its columns after `time_s`.
const CSV_FILES: [(&str, &str); 11] = [
    ("sensors.csv", "force_n,table_angle_rad"),
    ("joints.csv", "joint,angle_rad,goal_rad"),
    ("servos.csv", "servo,temperature_c,voltage_v"),
    ("pushes.csv", "attempt,layer,slot,advance_mm,force_n,tower_shift_mm,verdict"),
    ("decisions.csv", "take_layer,take_slot,place_layer,place_slot,expected_force_n,force_limit_n,reason"),
    ("candidates.csv", "layer,slot,p_loose,p_collapse"),
    ("moves.csv", "player,from_layer,from_slot,to_layer,to_slot,colour,mark"),
    ("blocks.csv", "layer,slot,x_m,y_m,z_m,qx,qy,qz,qw"),
    ("serial.csv", "link,direction,bytes"),
    ("events.csv", "kind,text"),
    ("frames.csv", "file,kind,x_px,y_px,width_px,height_px,shrink"),
];

/// Writes as much of the log as is readable into `folder`, and replaces no file there.
pub fn export(header: &Header, log: Reader, folder: &Path) -> Result<Extent, FileError> {
    let names = CSV_FILES.iter().map(|(name, _)| *name).chain([RIG_FILE, FRAME_FOLDER]);
    if let Some(taken) = names.map(|name| folder.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(FileError::Exists(taken));
    }
    let write = || -> io::Result<Extent> {
        let mut export = Export::create(folder, header.joint_names())?;
        fs::write(folder.join(RIG_FILE), &header.rig)?;
        let mut extent = Extent::Whole;
        for entry in log {
            match entry {
                Ok(entry) => export.entry(&entry)?,
                Err(error) => {
                    extent = Extent::ReadablePart;
                    export.row(CsvFile::Events, json!(["unreadable", error.to_string()]))?;
                }
            }
        }
        export.tables.iter_mut().try_for_each(csv::Writer::flush).map(|()| extent)
    };
    write().map_err(|cause| FileError::Write { path: folder.to_owned(), cause })
}

struct Export {
    folder: PathBuf,
    tables: Vec<csv::Writer<File>>,
    joints: Vec<String>,
    time: Duration,
    pushes: u32,
    frames: u32,
}

impl Export {
    fn create(folder: &Path, joints: Vec<String>) -> io::Result<Self> {
        fs::create_dir_all(folder.join(FRAME_FOLDER))?;
        let mut tables = Vec::new();
        for (name, columns) in CSV_FILES {
            let mut table = csv::Writer::from_writer(File::create_new(folder.join(name))?);
            table.write_record(["time_s"].into_iter().chain(columns.split(',')))?;
            tables.push(table);
        }
        Ok(Self { folder: folder.to_owned(), tables, joints, time: Duration::ZERO, pushes: 0, frames: 0 })
    }

    fn entry(&mut self, entry: &Entry) -> io::Result<()> {
        match entry {
            Entry::Tick(tick) => self.tick(tick),
            Entry::LastSeconds { taken, jpeg } => {
                self.at(*taken, |export| export.frame("last_seconds", &Value::Null, jpeg))
            }
            Entry::Trace { level, text, .. } => self.row(CsvFile::Events, json!([level.to_lowercase(), text])),
            Entry::Result(result) => self.row(CsvFile::Events, json!(["result", result])),
        }
    }

    /// For rows that happened before the log told of them.
    fn at(&mut self, time: Duration, write: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        let now = std::mem::replace(&mut self.time, time);
        write(self).map(|()| self.time = now)
    }

    fn tick(&mut self, tick: &Tick) -> io::Result<()> {
        self.time = tick.time();
        for input in &tick.inputs {
            match input {
                Received::Bytes { link, hex } => self.serial(&to_json(link), "in", &hex::encode(hex))?,
                Received::LinkLost { cause, .. } => self.row(CsvFile::Events, json!(["link_lost", cause]))?,
                Received::Frame { region, jpeg, .. } => self.frame("asked_for", &to_json(region), jpeg)?,
                Received::Command(command) => self.row(CsvFile::Events, json!(["command", command]))?,
                Received::Vision { .. } | Received::Plan { .. } => {}
            }
        }
        for output in &tick.outputs {
            match variant(output) {
                ("bytes", sent) => self.serial(&sent["link"], "out", sent["hex"].as_str().unwrap_or_default())?,
                ("report", report) => self.report(variant(report))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn report(&mut self, (kind, report): (&str, &Value)) -> io::Result<()> {
        match kind {
            "state" => self.state(report),
            "saw" => items(&report["blocks"]).try_for_each(|block| {
                let (slot, at, turn) = (&block["slot"], &block["pose"]["translation"], &block["pose"]["rotation"]);
                let row = json!([layer(slot), slot["slot"], at[0], at[1], at[2], turn[0], turn[1], turn[2], turn[3]]);
                self.row(CsvFile::Blocks, row)
            }),
            "decided" => self.decision(report),
            "probed" => self.push(report),
            "moved" => {
                let (from, to) = (&report["made"]["from"], &report["made"]["to"]);
                let (player, colour, mark) = (&report["player"], &report["block"]["colour"], &report["block"]["mark"]);
                self.row(
                    CsvFile::Moves,
                    json!([player, layer(from), from["slot"], layer(to), to["slot"], colour, mark]),
                )
            }
            _ => self.row(CsvFile::Events, json!([kind, report])),
        }
    }

    fn state(&mut self, state: &Value) -> io::Result<()> {
        self.row(CsvFile::Sensors, json!([state["force_n"], state["table_angle_rad"]]))?;
        for (joint, angle_rad) in items(&state["joints_rad"]).enumerate() {
            self.row(CsvFile::Joints, json!([joint_name(&self.joints, joint), angle_rad, state["goals_rad"][joint]]))?;
        }
        let joints = items(&state["joints_rad"]).count();
        items(&state["temperatures_c"]).enumerate().try_for_each(|(servo, temperature_c)| {
            let other = servo.checked_sub(joints).and_then(|index| SERVOS_AFTER_JOINTS.get(index));
            let name = other.map_or_else(|| joint_name(&self.joints, servo), ToString::to_string);
            self.row(CsvFile::Servos, json!([name, temperature_c, state["voltages_v"][servo]]))
        })
    }

    fn decision(&mut self, decision: &Value) -> io::Result<()> {
        let attempt = &decision["attempt"];
        let (take, place) = (&attempt["take"], &attempt["place"]);
        let (expected, limit, reason) = (&attempt["expected_force_n"], &attempt["force_limit_n"], &decision["reason"]);
        let row = json!([layer(take), take["slot"], layer(place), place["slot"], expected, limit, reason]);
        self.row(CsvFile::Decisions, row)?;
        items(&decision["candidates"]).try_for_each(|candidate| {
            let slot = &candidate["slot"];
            let row = json!([layer(slot), slot["slot"], candidate["p_loose"], candidate["p_collapse"]]);
            self.row(CsvFile::Candidates, row)
        })
    }

    fn push(&mut self, report: &Value) -> io::Result<()> {
        self.pushes += 1;
        let (slot, verdict) = (&report["probed"]["slot"], &report["probed"]["verdict"]);
        let in_mm = |metres: &Value| metres.as_f64().map(|metres| metres * 1000.0);
        items(&report["samples"]).try_for_each(|sample| {
            let (advance, shift) = (in_mm(&sample["advance_m"]), in_mm(&sample["layers_above_moved_m"]));
            let row = json!([self.pushes, layer(slot), slot["slot"], advance, sample["force_n"], shift, verdict]);
            let time = sample["time_s"].as_f64().and_then(|time_s| Duration::try_from_secs_f64(time_s).ok());
            self.at(time.unwrap_or(self.time), |export| export.row(CsvFile::Pushes, row))
        })
    }

    fn serial(&mut self, link: &Value, direction: &str, hex: &str) -> io::Result<()> {
        // Without the prefix a spreadsheet would take bytes such as 1e10 for a number.
        self.row(CsvFile::Serial, json!([link, direction, format!("0x{hex}")]))
    }

    fn frame(&mut self, kind: &str, region: &Value, jpeg: &[u8]) -> io::Result<()> {
        self.frames += 1;
        let name = format!("{FRAME_FOLDER}/{:06}.jpg", self.frames);
        fs::write(self.folder.join(&name), jpeg)?;
        let [x, y, width, height, shrink] = ["x_px", "y_px", "width_px", "height_px", "shrink"].map(|key| &region[key]);
        self.row(CsvFile::Frames, json!([name, kind, x, y, width, height, shrink]))
    }

    fn row(&mut self, table: CsvFile, cells: Value) -> io::Result<()> {
        let time_s = format!("{:.3}", self.time.as_secs_f64());
        Ok(self.tables[table as usize].write_record([time_s].into_iter().chain(items(&cells).map(cell)))?)
    }
}

/// A slot's layer, counted from 1 as in all text for people.
fn layer(slot: &Value) -> Option<u64> {
    slot["layer"].as_u64()?.checked_add(1)
}

/// Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text.
fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::Number(number) => return number.to_string(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    // Where lists are separated by semicolons, a spreadsheet starts a new cell after each of them.
    let is_formula = |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    let mark = |part: &str| format!("{}{part}", if is_formula(part) { "'" } else { "" });
    text.replace(char::is_control, " ").split(';').map(mark).collect::<Vec<_>>().join(";")
}
