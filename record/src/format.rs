//! What a log stores, which every later release must be able to read.
//!
//! Only what the sensors gave has a fixed type here. What the program worked out is plain JSON, so that it can
//! be compared and shown after the types that produced it have changed.

use std::sync::Arc;
use std::time::Duration;

use controller::event::State;
use controller::event::{Command, Game, Input, Output, Report};
use perception::Region;
use rig::Link;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Raised when an older release would misread a log. New topics and new fields do not raise it.
pub const FORMAT_VERSION: u32 = 1;
pub(crate) const LIBRARY: &str = "jenga";
pub(crate) const PROGRAM_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The topics that are read back. All others are only for viewers.
pub(crate) mod topic {
    pub const HEADER: &str = "/jenga/header";
    pub const TICK: &str = "/jenga/tick";
    pub const RESULT: &str = "/jenga/result";
    pub const WHOLE_FRAME: &str = "/camera/whole";
    pub const CROPPED_FRAME: &str = "/camera/crop";
    pub const SMALL_FRAME: &str = "/camera/small";
    pub const LAST_SECONDS: &str = "/camera/last_seconds";
    pub const TRACE: &str = "/log";
}

/// A log's first message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format_version: u32,
    pub program_version: String,
    /// The processor and system, on which the last bits of a result may depend.
    pub platform: String,
    pub started_unix_s: u64,
    /// The text of the rig file, with its calibration.
    pub rig: String,
    pub game: Value,
    /// The simulator's seed and errors; null on a real rig.
    pub simulation: Value,
    /// Whether `jenga share` has cropped its pictures and left most out, so that vision cannot be run on them again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
}

impl Header {
    /// For a game that starts now.
    pub fn new(rig: String, game: &Game, simulation: Value) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            program_version: PROGRAM_VERSION.into(),
            platform: platform(),
            started_unix_s: jiff::Timestamp::now().as_second().try_into().unwrap_or(0),
            rig,
            game: to_json(game),
            simulation,
            is_shared: false,
        }
    }

    /// From the base outward. The rig file is read as plain TOML, so that it need not pass today's checks.
    pub(crate) fn joint_names(&self) -> Vec<String> {
        let rig = toml::from_str::<Value>(&self.rig).unwrap_or_default();
        items(&rig["arm"]["joints"]).map_while(|joint| joint["name"].as_str()).map(String::from).collect()
    }
}

/// A joint that the log's rig file does not name goes by its number.
pub(crate) fn joint_name(names: &[String], index: usize) -> String {
    names.get(index).cloned().unwrap_or_else(|| format!("joint_{}", index + 1))
}

pub(crate) fn platform() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

/// One control period: what the player was given and what it returned, each in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tick<O = Value> {
    pub time_ns: u64,
    pub inputs: Vec<Received>,
    pub outputs: Vec<O>,
}

/// The stored form of an [`Input`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Received {
    Bytes {
        link: Link,
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
    LinkLost {
        link: Link,
        cause: String,
    },
    Frame {
        ticket: u64,
        region: Region,
        /// Stored once, as a picture message before the tick's own.
        #[serde(skip)]
        jpeg: Arc<[u8]>,
    },
    Vision {
        ticket: u64,
        answer: Value,
    },
    Plan {
        ticket: u64,
        decision: Value,
    },
    Command(Command),
}

impl<'a> Tick<Sent<'a>> {
    pub(crate) fn new(now: Duration, inputs: &[Input], outputs: &'a [Output]) -> Self {
        Self {
            time_ns: now.as_nanos() as u64,
            inputs: inputs.iter().map(Received::from).collect(),
            outputs: outputs.iter().map(Sent::from).collect(),
        }
    }
}

impl Tick {
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.time_ns)
    }

    /// Each report's kind, such as `probed`, and its content.
    pub fn reports(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.outputs.iter().filter_map(|output| output.get("report")).map(variant)
    }

    /// What was written to each port.
    pub fn sent_bytes(&self) -> impl Iterator<Item = (Link, Vec<u8>)> {
        let sent = self.outputs.iter().filter_map(|output| output.get("bytes"));
        sent.filter_map(|bytes| {
            Some((Link::deserialize(&bytes["link"]).ok()?, hex::decode(bytes["hex"].as_str()?).ok()?))
        })
    }

    /// The reports that this version can read. Another version's log may hold others.
    pub fn known_reports(&self) -> impl Iterator<Item = Report> {
        self.outputs.iter().filter_map(|output| Report::deserialize(output.get("report")?).ok())
    }
}

impl From<&Input> for Received {
    fn from(input: &Input) -> Self {
        match input {
            Input::Bytes { link, bytes } => Self::Bytes { link: *link, hex: bytes.clone() },
            Input::LinkLost { link, cause } => Self::LinkLost { link: *link, cause: cause.clone() },
            Input::Frame { ticket, frame } => {
                Self::Frame { ticket: ticket.0, region: frame.region, jpeg: frame.jpeg.clone() }
            }
            Input::Vision { ticket, answer } => Self::Vision { ticket: ticket.0, answer: to_json(answer) },
            Input::Plan { ticket, decision } => Self::Plan { ticket: ticket.0, decision: to_json(decision) },
            Input::Command(command) => Self::Command(command.clone()),
        }
    }
}

/// The stored form of an [`Output`]. A job is stored by name only: its frames are already in the log, and a replay
/// makes the rest again.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sent<'a> {
    Bytes {
        link: Link,
        hex: String,
    },
    Frame {
        ticket: u64,
        region: Region,
    },
    Vision {
        ticket: u64,
        job: &'static str,
    },
    Plan {
        ticket: u64,
    },
    Report(Value),
    /// By far the commonest report, which is written with no detour.
    #[serde(rename = "report")]
    State {
        state: &'a State,
    },
}

impl<'a> From<&'a Output> for Sent<'a> {
    fn from(output: &'a Output) -> Self {
        match output {
            Output::Bytes { link, bytes } => Self::Bytes { link: *link, hex: hex::encode(bytes) },
            Output::Frame { ticket, region } => Self::Frame { ticket: ticket.0, region: *region },
            Output::Vision { ticket, job } => Self::Vision { ticket: ticket.0, job: job.name() },
            Output::Plan { ticket, .. } => Self::Plan { ticket: ticket.0 },
            Output::Report(Report::State(state)) => Self::State { state },
            Output::Report(report) => Self::Report(to_json(report)),
        }
    }
}

pub(crate) fn stored_output(output: &Output) -> Value {
    to_json(&Sent::from(output))
}

/// A value that JSON cannot hold is stored as the reason, which loses one report and not the log.
pub(crate) fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_else(|error| json!({ "not_stored": error.to_string() }))
}

/// The name and content of an enum's variant, as serde writes it.
pub(crate) fn variant(value: &Value) -> (&str, &Value) {
    match value.as_object().and_then(|fields| fields.iter().next()) {
        Some((name, content)) => (name, content),
        None => (value.as_str().unwrap_or_default(), &Value::Null),
    }
}

/// The items of a JSON array; anything else has none.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
