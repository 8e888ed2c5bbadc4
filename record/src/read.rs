//! Reads a log from start to end, one checked chunk at a time.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use foxglove::Decode;
use foxglove::messages::{CompressedImage, Log};
use mcap::McapError;
use mcap::records::{Record, op};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use serde::Deserialize;
use serde_json::Value;

use crate::format::{LIBRARY, topic};
use crate::{FORMAT_VERSION, Header, Received, Tick, Until};

/// The most that one chunk, or the pictures of one tick, may take. Logs are written in chunks of about 1 MB.
const MAX_CHUNK_BYTES: usize = 64 << 20;
/// JSON takes up to thirty times its length once parsed. A tick with a whole tower in it is 30 kB.
const MAX_JSON_BYTES: usize = 4 << 20;
/// The MCAP header, which names the program that wrote the file, follows the magic bytes.
const LIBRARY_WITHIN_BYTES: usize = 32;
const MAX_PICTURE_PIXELS: usize = 50_000_000;
const MAX_PICTURES_A_TICK: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Tick(Tick),
    /// A whole frame from before a fall or fault.
    LastSeconds {
        taken: Duration,
        jpeg: Arc<[u8]>,
    },
    /// A tracing event.
    Trace {
        time: Duration,
        level: &'static str,
        text: String,
    },
    /// What `jenga play` printed at the end.
    Result(Value),
}

/// How much of its log a report or an export holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// The log is cut or damaged.
    ReadablePart,
}

/// How much of a log was sound.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Readable {
    pub game_time: Duration,
    pub bytes: u64,
    pub file_bytes: u64,
}

impl fmt::Display for Readable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { game_time, bytes, file_bytes } = self;
        write!(out, "{:.2} s of the game were readable ({bytes} of {file_bytes} bytes)", game_time.as_secs_f64())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("cannot read {}: {cause}. Check the file's name and its permissions.", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is not a jenga log: {what}, so none of it was readable. Give a file that `jenga play` wrote.", path.display())]
    Foreign { path: PathBuf, what: &'static str },
    #[error(
        "{} is from a newer version: jenga {program} wrote it in log format {format}, and this one reads up to \
         format {FORMAT_VERSION}, so only its header was readable. Update jenga.",
        path.display()
    )]
    Newer { path: PathBuf, format: u64, program: String },
    #[error("{} is cut short, as by a crash, a full disk or an unfinished copy: {readable}.", path.display())]
    Cut { path: PathBuf, readable: Readable },
    #[error(
        "{} is damaged: {what}. Before that, {readable}; nothing after it was used. Copy it again from the original, \
         if there is one.",
        path.display()
    )]
    Damaged { path: PathBuf, what: String, readable: Readable },
}

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Header,
    Tick,
    Result,
    Frame,
    LastSeconds,
    Trace,
    Other,
}

impl Topic {
    fn named(name: &str) -> Self {
        match name {
            topic::HEADER => Self::Header,
            topic::TICK => Self::Tick,
            topic::RESULT => Self::Result,
            topic::WHOLE_FRAME | topic::CROPPED_FRAME | topic::SMALL_FRAME => Self::Frame,
            topic::LAST_SECONDS => Self::LastSeconds,
            topic::TRACE => Self::Trace,
            _ => Self::Other,
        }
    }
}

struct Message {
    topic: Topic,
    sequence: u32,
    time: Duration,
    data: Vec<u8>,
}

/// A log's entries in order. The first error is the last item; all before it have passed their checksum.
pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    records: LinearReader,
    topics: BTreeMap<u16, Topic>,
    /// The pictures of the tick that comes next.
    pictures: VecDeque<Arc<[u8]>>,
    ticks: u32,
    moves: u32,
    until: Option<Until>,
    bytes_read: u64,
    readable: Readable,
    in_summary: bool,
    finished: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<(Header, Self), LogError> {
        let unreadable = |cause| LogError::Unreadable { path: path.to_owned(), cause };
        let file = File::open(path).map_err(unreadable)?;
        let file_bytes = file.metadata().map_err(unreadable)?.len();
        let options = LinearReaderOptions::default()
            .with_prevalidate_chunk_crcs(true)
            .with_validate_data_section_crc(true)
            .with_validate_summary_section_crc(true)
            .with_record_length_limit(MAX_CHUNK_BYTES);
        let mut reader = Self {
            path: path.to_owned(),
            file: BufReader::new(file),
            records: LinearReader::new_with_options(options),
            topics: BTreeMap::new(),
            pictures: VecDeque::new(),
            ticks: 0,
            moves: 0,
            until: None,
            bytes_read: 0,
            readable: Readable { file_bytes, ..Readable::default() },
            in_summary: false,
            finished: false,
        };
        Ok((reader.header()?, reader))
    }

    /// Ends the entries early.
    pub fn until(self, until: Option<Until>) -> Self {
        Self { until, ..self }
    }

    fn header(&mut self) -> Result<Header, LogError> {
        let start = self.file.fill_buf().map_err(|cause| LogError::Unreadable { path: self.path.clone(), cause })?;
        if start.is_empty() {
            return Err(self.foreign("it is empty"));
        }
        if start.iter().zip(mcap::MAGIC).any(|(found, expected)| found != expected) {
            return Err(self.foreign("it is not an MCAP file"));
        }
        let names_jenga =
            start.windows(LIBRARY.len()).take(LIBRARY_WITHIN_BYTES).any(|name| name == LIBRARY.as_bytes());
        let data = match self.next_message()? {
            Some(Message { topic: Topic::Header, data, .. }) => data,
            _ if names_jenga => return Err(self.damaged("its header is missing")),
            _ => return Err(self.foreign("it is an MCAP file from another program")),
        };
        // The version is read by itself, since a newer header may have any shape.
        let header: Value = self.json(&data)?;
        match header["format_version"].as_u64() {
            Some(format) if format > FORMAT_VERSION.into() => {
                let program = header["program_version"].as_str().unwrap_or("?").escape_debug().take(40).collect();
                Err(LogError::Newer { path: self.path.clone(), format, program })
            }
            _ => self.json(&data),
        }
    }

    fn next_entry(&mut self) -> Result<Option<Entry>, LogError> {
        while let Some(Message { topic, sequence, time, data }) = self.next_message()? {
            return Ok(Some(match topic {
                Topic::Tick if self.is_past_the_end(time) => break,
                Topic::Tick => Entry::Tick(self.tick(sequence, &data)?),
                Topic::Result => Entry::Result(self.json(&data)?),
                Topic::LastSeconds => Entry::LastSeconds { taken: time, jpeg: self.picture(&data)? },
                Topic::Trace => {
                    let line = Log::decode(&data[..]).map_err(|_| self.damaged("a tracing event cannot be decoded"))?;
                    Entry::Trace { time, level: line.level().as_str_name(), text: line.message }
                }
                Topic::Frame => {
                    self.pictures.push_back(self.picture(&data)?);
                    let held_bytes: usize = self.pictures.iter().map(|jpeg| jpeg.len()).sum();
                    if held_bytes > MAX_CHUNK_BYTES || self.pictures.len() > MAX_PICTURES_A_TICK {
                        return Err(self.damaged("it has pictures that belong to no tick"));
                    }
                    continue;
                }
                Topic::Header | Topic::Other => continue,
            }));
        }
        Ok(None)
    }

    fn is_past_the_end(&self, time: Duration) -> bool {
        match self.until {
            Some(Until::Time(end)) => time > end,
            Some(Until::Move(last)) => self.moves >= last,
            None => false,
        }
    }

    fn tick(&mut self, sequence: u32, data: &[u8]) -> Result<Tick, LogError> {
        let mut tick: Tick = self.json(data)?;
        // A chunk whose opcode is damaged would otherwise be skipped as a record of an unknown kind.
        if sequence != self.ticks || tick.time() < self.readable.game_time {
            return Err(self.damaged("ticks are missing or out of order"));
        }
        for input in &mut tick.inputs {
            if let Received::Frame { jpeg, .. } = input {
                *jpeg = self.pictures.pop_front().ok_or_else(|| self.damaged("a frame's picture is missing"))?;
            }
        }
        if !self.pictures.is_empty() {
            return Err(self.damaged("it has pictures that belong to no tick"));
        }
        self.ticks = self.ticks.wrapping_add(1);
        self.moves += tick.reports().filter(|(kind, _)| ["moved", "laid_aside"].contains(kind)).count() as u32;
        self.readable.game_time = tick.time();
        Ok(tick)
    }

    fn picture(&self, data: &[u8]) -> Result<Arc<[u8]>, LogError> {
        let picture = CompressedImage::decode(data).map_err(|_| self.damaged("a picture cannot be decoded"))?;
        match imagesize::blob_size(&picture.data) {
            Ok(size) if size.width.saturating_mul(size.height) > MAX_PICTURE_PIXELS => {
                Err(self.damaged("a picture claims to be over 50 megapixels"))
            }
            _ => Ok(picture.data[..].into()),
        }
    }

    fn json<'a, T: Deserialize<'a>>(&self, data: &'a [u8]) -> Result<T, LogError> {
        if data.len() > MAX_JSON_BYTES {
            return Err(self.damaged("a message is over the limit of 4 MB"));
        }
        serde_json::from_slice(data)
            .map_err(|error| self.damaged(format!("a message makes no sense ({})", error.to_string().escape_debug())))
    }

    fn next_message(&mut self) -> Result<Option<Message>, LogError> {
        loop {
            let record = match self.records.next_event() {
                None => return Ok(None),
                Some(Err(error)) => return Err(self.explain(error)),
                Some(Ok(LinearReadEvent::ReadRequest(wanted))) => {
                    self.read(wanted)?;
                    continue;
                }
                Some(Ok(LinearReadEvent::Record { opcode, data })) => match opcode {
                    op::CHANNEL | op::MESSAGE if !self.in_summary => mcap::parse_record(opcode, data),
                    // No record has this opcode.
                    0 => return Err(self.damaged_unless_blank_to_the_end("a part of it is blank")),
                    _ => {
                        self.in_summary |= opcode == op::DATA_END;
                        continue;
                    }
                },
            };
            match record {
                Ok(Record::Channel(channel)) => drop(self.topics.insert(channel.id, Topic::named(&channel.topic))),
                Ok(Record::Message { header, data }) => {
                    let topic = self.topics.get(&header.channel_id).copied().unwrap_or(Topic::Other);
                    let (sequence, time) = (header.sequence, Duration::from_nanos(header.log_time));
                    let data = if topic == Topic::Other { Vec::new() } else { data.into_owned() };
                    self.readable.bytes = self.bytes_read;
                    return Ok(Some(Message { topic, sequence, time, data }));
                }
                _ => return Err(self.damaged("a record cannot be decoded")),
            }
        }
    }

    fn read(&mut self, wanted: usize) -> Result<(), LogError> {
        let count = loop {
            match self.file.read(self.records.insert(wanted.min(MAX_CHUNK_BYTES))) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                read => break read.map_err(|cause| LogError::Unreadable { path: self.path.clone(), cause })?,
            }
        };
        self.records.notify_read(count);
        self.bytes_read += count as u64;
        Ok(())
    }

    fn explain(&mut self, error: McapError) -> LogError {
        let what = match error {
            McapError::UnexpectedEof if self.has_its_end() => "a record's length is wrong",
            McapError::UnexpectedEof => return self.cut(),
            McapError::BadChunkCrc { .. } => "a chunk fails its checksum",
            McapError::BadDataCrc { .. } | McapError::BadSummaryCrc { .. } => "its index fails its checksum",
            McapError::RecordTooLarge { .. } | McapError::ChunkTooLarge(_) => "a record claims to be over 64 MB",
            McapError::DecompressionError(_) | McapError::Io(_) => "a chunk is corrupt and cannot be unpacked",
            _ => "its records are malformed",
        };
        self.damaged_unless_blank_to_the_end(what)
    }

    fn has_its_end(&self) -> bool {
        let mut end = [0; mcap::MAGIC.len()];
        let at = self.readable.file_bytes.saturating_sub(end.len() as u64);
        at > 0 && self.file.get_ref().read_exact_at(&mut end, at).is_ok() && end == mcap::MAGIC
    }

    /// After a power cut a file may have its full length, with zeros where the last data should be.
    fn damaged_unless_blank_to_the_end(&mut self, what: &str) -> LogError {
        let mut rest = BufReader::new(self.file.by_ref().take(MAX_CHUNK_BYTES as u64)).bytes().peekable();
        let blank = rest.peek().is_some() && rest.all(|byte| matches!(byte, Ok(0)));
        if blank && !self.has_its_end() { self.cut() } else { self.damaged(what) }
    }

    fn cut(&self) -> LogError {
        LogError::Cut { path: self.path.clone(), readable: self.readable }
    }

    fn damaged(&self, what: impl Into<String>) -> LogError {
        LogError::Damaged { path: self.path.clone(), what: what.into(), readable: self.readable }
    }

    fn foreign(&self, what: &'static str) -> LogError {
        LogError::Foreign { path: self.path.clone(), what }
    }
}

impl Iterator for Reader {
    type Item = Result<Entry, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.finished {
            return None;
        }
        let item = self.next_entry().transpose();
        self.finished = !matches!(item, Some(Ok(_)));
        item
    }
}
