//! Requests to the camera and the worker threads, and their answers until they are collected.

use std::collections::BTreeMap;
use std::time::Duration;

use perception::{Frame, Region, live};

use crate::event::{Output, Report, Ticket};

#[derive(Default)]
pub struct Mailbox {
    pub outputs: Vec<Output>,
    pub frames: BTreeMap<Ticket, Frame>,
    pub answers: BTreeMap<Ticket, live::Answer>,
    pub decisions: BTreeMap<Ticket, planner::Decision>,
    /// When each frame still awaited was asked for.
    frames_asked_at: BTreeMap<Ticket, Duration>,
    issued: u64,
}

impl Mailbox {
    pub fn ask_frame(&mut self, now: Duration, region: Region) -> Ticket {
        let ticket = self.post(|ticket| Output::Frame { ticket, region });
        self.frames_asked_at.insert(ticket, now);
        ticket
    }

    pub fn ask_vision(&mut self, job: live::Job) -> Ticket {
        self.post(|ticket| Output::Vision { ticket, job })
    }

    pub fn ask_planner(&mut self, job: planner::Job) -> Ticket {
        self.post(|ticket| Output::Plan { ticket, job })
    }

    pub fn report(&mut self, report: Report) {
        self.outputs.push(Output::Report(report));
    }

    pub fn deliver_frame(&mut self, ticket: Ticket, frame: Frame) {
        if self.frames_asked_at.remove(&ticket).is_some() {
            self.frames.insert(ticket, frame);
        }
    }

    /// How long the oldest unanswered request for a frame has waited.
    pub fn camera_silence(&self, now: Duration) -> Duration {
        self.frames_asked_at.values().next().map_or(Duration::ZERO, |&asked_at| now.saturating_sub(asked_at))
    }

    /// Gives up on all that is awaited. An answer that still comes is never collected.
    pub fn forget_requests(&mut self) {
        *self = Self { outputs: std::mem::take(&mut self.outputs), issued: self.issued, ..Self::default() };
    }

    fn post(&mut self, output: impl FnOnce(Ticket) -> Output) -> Ticket {
        self.issued += 1;
        self.outputs.push(output(Ticket(self.issued)));
        Ticket(self.issued)
    }
}
