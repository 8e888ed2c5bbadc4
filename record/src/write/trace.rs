//! Copies the program's tracing events into the log.

use std::fmt::{Debug, Write};
use std::sync::{Arc, OnceLock};

use tracing::Subscriber;
use tracing::field::Field;
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

use super::queue::{Event, Queue};
use super::recorder::Recorder;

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
        queue.push(Event::Trace { source: event.metadata(), text });
    }
}
