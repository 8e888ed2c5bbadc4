//! Copies the program's tracing events into the log.

use std::fmt::{Debug, Write};
use std::sync::{Arc, OnceLock};

use foxglove::messages::{Log, log};
use mcap::McapResult;
use tracing::field::Field;
use tracing::{Level, Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

use super::sink::{Sink, timestamp};
use super::{Event, Queue, Recorder};
use crate::format::topic;

/// A tracing layer that does nothing until it is connected to a recorder.
#[derive(Clone, Default)]
pub struct TraceTap(Arc<OnceLock<Queue>>);

impl TraceTap {
    /// Only the first call has an effect: a run of the program has one log.
    pub fn connect(&self, recorder: &Recorder) {
        self.0.get_or_init(|| recorder.queue.clone());
    }
}

impl<S: Subscriber> Layer<S> for TraceTap {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let Some(queue) = self.0.get() else { return };
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        queue.push(Event::Trace(Line { source: event.metadata(), text }));
    }
}

pub(super) struct Line {
    source: &'static Metadata<'static>,
    text: String,
}

impl Line {
    pub fn write(self, sink: &mut Sink) -> McapResult<()> {
        let level = match *self.source.level() {
            Level::ERROR => log::Level::Error,
            Level::WARN => log::Level::Warning,
            Level::INFO => log::Level::Info,
            _ => log::Level::Debug,
        };
        let line = Log {
            timestamp: timestamp(sink.now),
            level: level.into(),
            message: self.text,
            name: self.source.target().into(),
            file: self.source.file().unwrap_or_default().into(),
            line: self.source.line().unwrap_or_default(),
        };
        sink.standard(topic::TRACE, sink.now, &line)
    }
}
