//! The MCAP file itself: its channels, and the messages that a replay reads.

use crate::format::Received;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::time::Duration;

use controller::event::{Input, Output};
use foxglove::Encode;
use foxglove::messages::{CompressedImage, Log, Timestamp, log};
use mcap::records::MessageHeader;
use mcap::{McapResult, WriteOptions, Writer};
use nix::sys::statvfs::{Statvfs, fstatvfs};
use perception::{Frame, Intrinsics, Region};
use serde::Serialize;
use serde_json::Value;
use tracing::{Level, Metadata};

use super::file::LogFile;
use super::schemas::{self, Schema};
use crate::format::{LIBRARY, PROGRAM_VERSION, topic};
use crate::{Header, Tick};

pub(super) const CAMERA_FRAME: &str = "camera";
/// Most of a log is JPEG, on which harder compression is wasted.
const ZSTD_LEVEL: u32 = 1;
const CHUNK_BYTES: u64 = 1 << 20;
/// A log leaves this much of its disk for its own end, the score, and whatever else the computer must write.
const SPARED_BYTES: u128 = 32 << 20;

struct Channel {
    id: u16,
    messages: u32,
}

pub(crate) struct Sink {
    writer: Writer<BufWriter<File>>,
    file: File,
    channels: BTreeMap<&'static str, Channel>,
    intrinsics: Intrinsics,
    /// The time of the latest tick.
    pub now: Duration,
}

impl Sink {
    pub fn open(log: &LogFile, header: &Header, intrinsics: Intrinsics) -> McapResult<Self> {
        let writer = WriteOptions::new()
            .library(format!("{LIBRARY} {PROGRAM_VERSION}"))
            .chunk_size(Some(CHUNK_BYTES))
            .compression_level(ZSTD_LEVEL)
            .compression_threads(0)
            // The file only ever grows, so whatever a crash leaves is the start of a sound log.
            .disable_seeking(true)
            .create(BufWriter::new(log.file.try_clone()?))?;
        let file = log.file.try_clone()?;
        let mut sink = Self { writer, file, channels: BTreeMap::new(), intrinsics, now: Duration::ZERO };
        sink.json(topic::HEADER, schemas::HEADER, header)?;
        Ok(sink)
    }

    pub fn tick(&mut self, now: Duration, inputs: &[Input], outputs: &[Output]) -> McapResult<()> {
        self.now = now;
        for input in inputs {
            if let Input::Frame { frame, .. } = input {
                self.frame(frame)?;
            }
        }
        self.json(topic::TICK, schemas::TICK, &Tick::new(now, inputs, outputs))
    }

    /// A tick that was read from another log.
    pub fn copy_tick(&mut self, tick: &Tick) -> McapResult<()> {
        self.now = tick.time();
        for input in &tick.inputs {
            if let Received::Frame { region, jpeg, .. } = input {
                self.frame(&Frame { region: *region, jpeg: jpeg.clone() })?;
            }
        }
        self.json(topic::TICK, schemas::TICK, tick)
    }

    pub fn last_seconds(&mut self, taken: Duration, frame: &Frame) -> McapResult<()> {
        self.picture(topic::LAST_SECONDS, taken, frame)
    }

    pub fn result(&mut self, result: &Value) -> McapResult<()> {
        self.json(topic::RESULT, schemas::RESULT, result)
    }

    pub fn trace(&mut self, source: &Metadata<'_>, text: String) -> McapResult<()> {
        let level = match *source.level() {
            Level::ERROR => log::Level::Error,
            Level::WARN => log::Level::Warning,
            Level::INFO => log::Level::Info,
            _ => log::Level::Debug,
        };
        let line = Log {
            timestamp: timestamp(self.now),
            level: level.into(),
            message: text,
            name: source.target().into(),
            file: source.file().unwrap_or_default().into(),
            line: source.line().unwrap_or_default(),
        };
        self.standard(topic::TRACE, self.now, &line)
    }

    pub fn sync(&mut self) -> McapResult<()> {
        self.writer.flush()?;
        Ok(self.file.sync_data()?)
    }

    /// Fails once the disk is nearly full. One that will not say how full it is passes.
    pub fn check_room(&self) -> io::Result<()> {
        let free_bytes = |disk: Statvfs| u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
        match fstatvfs(&self.file).ok().filter(|disk| disk.blocks() > 0).map(free_bytes) {
            Some(..SPARED_BYTES) => Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is nearly full")),
            _ => Ok(()),
        }
    }

    pub fn close(mut self) -> McapResult<()> {
        self.writer.finish()?;
        io::Write::flush(&mut self.writer.into_inner())?;
        Ok(self.file.sync_all()?)
    }

    fn frame(&mut self, frame: &Frame) -> McapResult<()> {
        let topic = match frame.region {
            region if region == Region::whole(&self.intrinsics) => topic::WHOLE_FRAME,
            Region { shrink: 1, .. } => topic::CROPPED_FRAME,
            _ => topic::SMALL_FRAME,
        };
        self.picture(topic, self.now, frame)
    }

    fn picture(&mut self, topic: &'static str, time: Duration, frame: &Frame) -> McapResult<()> {
        let picture = CompressedImage {
            timestamp: timestamp(time),
            frame_id: CAMERA_FRAME.into(),
            data: frame.jpeg.to_vec().into(),
            format: "jpeg".into(),
        };
        self.standard(topic, time, &picture)
    }

    /// Writes a message in one of Foxglove's schemas.
    pub fn standard<M: Encode>(&mut self, topic: &'static str, time: Duration, message: &M) -> McapResult<()> {
        let mut data = Vec::new();
        message.encode(&mut data).map_err(|error| io::Error::other(error.to_string()))?;
        self.write(topic, time, &data, |writer| {
            let schema = M::get_schema().map(|schema| writer.add_schema(&schema.name, &schema.encoding, &schema.data));
            writer.add_channel(schema.unwrap_or(Ok(0))?, topic, &M::get_message_encoding(), &BTreeMap::new())
        })
    }

    pub(super) fn json(&mut self, topic: &'static str, schema: Schema, value: &impl Serialize) -> McapResult<()> {
        let data = serde_json::to_vec(value).map_err(io::Error::other)?;
        self.write(topic, self.now, &data, |writer| {
            let schema = writer.add_schema(schema.name, "jsonschema", schema.json().to_string().as_bytes())?;
            writer.add_channel(schema, topic, "json", &BTreeMap::new())
        })
    }

    fn write(
        &mut self,
        topic: &'static str,
        time: Duration,
        data: &[u8],
        add_channel: impl FnOnce(&mut Writer<BufWriter<File>>) -> McapResult<u16>,
    ) -> McapResult<()> {
        use std::collections::btree_map::Entry;
        let channel = match self.channels.entry(topic) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Channel { id: add_channel(&mut self.writer)?, messages: 0 }),
        };
        let time_ns = time.as_nanos() as u64;
        let header = MessageHeader {
            channel_id: channel.id,
            sequence: channel.messages,
            log_time: time_ns,
            publish_time: time_ns,
        };
        channel.messages = channel.messages.wrapping_add(1);
        self.writer.write_to_known_channel(&header, data)
    }
}

pub(super) fn timestamp(time: Duration) -> Option<Timestamp> {
    Timestamp::new_checked(u32::try_from(time.as_secs()).ok()?, time.subsec_nanos())
}
