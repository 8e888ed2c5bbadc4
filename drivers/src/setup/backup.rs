//! What each servo remembered before jenga first met it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firmware_proto::dynamixel::registers::BAUD_RATES;
use rig::Protocol;
use serde::{Deserialize, Serialize};
use tower::files;

use super::client::{RegisterClient, Setting};
use super::{Result, SetupError, Wires};

const LARGEST_BYTES: u64 = 200_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ServoRecord {
    pub port: String,
    pub protocol: Protocol,
    /// Where setup left it.
    pub id: u8,
    pub baud: u32,
    pub was: BTreeMap<Setting, i32>,
}

pub struct Backup {
    path: PathBuf,
    servos: Vec<ServoRecord>,
}

impl Backup {
    /// The one that lies beside a rig file, which is empty if there is none yet.
    pub fn beside(rig_path: &Path) -> Result<Self> {
        let path = rig_path.with_extension("servos.json");
        if !path.exists() {
            return Ok(Self { path, servos: Vec::new() });
        }
        let bytes = files::read_bytes(&path, LARGEST_BYTES).map_err(|error| SetupError(error.to_string()))?;
        let damaged =
            |cause: String| SetupError(format!("{} is damaged: {cause}. Correct it, or move it away.", path.display()));
        let servos: Vec<ServoRecord> = serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
        let is_sound = |record: &ServoRecord| record.was.keys().eq(Setting::lasting(record.protocol));
        if let Some(record) = servos.iter().find(|record| !is_sound(record)) {
            return Err(damaged(format!("servo {} has other settings than setup keeps", record.id)));
        }
        Ok(Self { path, servos })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_empty(&self) -> bool {
        self.servos.is_empty()
    }

    /// Reads the servo that now answers to `found_id`, and has it on disk before returning. The first record of a servo stays.
    pub(super) fn keep(&mut self, client: &mut RegisterClient, found_id: u8, mut record: ServoRecord) -> Result {
        if self.servos.iter().any(|other| (&other.port, other.id) == (&record.port, record.id)) {
            return Ok(());
        }
        for &setting in Setting::lasting(record.protocol) {
            record.was.insert(setting, client.read(found_id, setting)?);
        }
        self.servos.push(record);
        let bytes = serde_json::to_vec_pretty(&self.servos).map_err(|error| SetupError(error.to_string()))?;
        files::write_atomically(&self.path, &bytes).map_err(|error| SetupError(error.to_string()))
    }

    /// Writes everything back, and says what was done. It may be run again after a failure.
    pub fn restore(&self, wires: &mut dyn Wires) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for record in &self.servos {
            let mut client = RegisterClient::open(wires, &record.port, record.protocol, record.baud)?;
            let old_id = record.was.get(&Setting::Id).map_or(record.id, |&id| id as u8);
            let old_baud = record
                .was
                .get(&Setting::Baud)
                .and_then(|&code| BAUD_RATES.get(code as usize))
                .map_or(record.baud, |&baud| baud);
            let is_moved = (old_id, old_baud) != (record.id, record.baud);
            if is_moved && !client.has(record.id)? {
                lines.push(format!("No servo has id {} now, so it is taken to have been restored.", record.id));
                continue;
            }
            let mut changed = 0;
            for (&setting, &value) in record.was.iter().filter(|(setting, _)| **setting < Setting::Id) {
                changed += usize::from(client.read(record.id, setting)? != value);
                client.write(record.id, setting, value)?;
            }
            if changed > 0 {
                lines.push(format!("Servo {}: {changed} of its settings restored.", record.id));
            }
            if is_moved {
                // The baud rate first: at this one, its old id may be one of the arm's.
                record.was.get(&Setting::Baud).map(|&code| client.write(record.id, Setting::Baud, code)).transpose()?;
                if old_id != record.id && client.has(old_id)? {
                    lines.push(format!("Servo {} keeps its id, since another on its bus has id {old_id}.", record.id));
                } else {
                    client.write(record.id, Setting::Id, old_id.into())?;
                    lines.push(format!("Servo {} is id {old_id} at {old_baud} baud again.", record.id));
                }
            }
        }
        Ok(lines)
    }
}
