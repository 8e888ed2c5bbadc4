//! What the operator asks for, on its way to the control thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};

use controller::event::Command;
use serde::Deserialize;
use tower::{Layout, SLOTS_PER_LAYER, Slot};

use crate::seat::Wish;

/// The control thread empties the queue a hundred times a second, so it fills only when no game runs.
const QUEUE_LENGTH: usize = 16;
/// Twice the height of any tower that has stood.
const MOST_LAYERS: usize = 100;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Order {
    Resume,
    Resign,
    EndGame,
    TurnTable,
    Hint,
    Answer {
        question: u64,
        option: usize,
    },
    /// Bottom layer first.
    CorrectTower(Vec<[bool; SLOTS_PER_LAYER]>),
    CorrectTurn(usize),
    Hurry(bool),
    Wish(Wish),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("This is a replay, so there is nothing to control.")]
    Replay,
    #[error("The game is not taking orders. Wait for it to begin, then try again.")]
    Busy,
    #[error("That question is closed, or has no such answer.")]
    NoSuchAnswer,
    #[error("The game has no such player.")]
    NoSuchPlayer,
    #[error("A tower needs at least one block, and has {MOST_LAYERS} layers at most.")]
    NoSuchTower,
    #[error("Nobody plays from this page. Start the game with --sim --take-seat.")]
    NoSeat,
    #[error("Only a simulated game can be hurried.")]
    NotSimulated,
}

pub(crate) fn layout(layers: &[[bool; SLOTS_PER_LAYER]]) -> Result<Layout, Refusal> {
    if layers.len() > MOST_LAYERS || !layers.as_flattened().contains(&true) {
        return Err(Refusal::NoSuchTower);
    }
    let slots = (0..layers.len()).flat_map(|layer| (0..SLOTS_PER_LAYER).map(move |index| Slot::new(layer, index)));
    Ok(slots.filter(|slot| layers[slot.layer][slot.index]).collect())
}

/// Both ways of stopping are flags, which no queue can hold up.
#[derive(Default)]
struct Urgent {
    hold: AtomicBool,
    end: AtomicBool,
}

pub(crate) struct Outbox {
    urgent: Arc<Urgent>,
    queue: SyncSender<Command>,
}

pub(crate) struct Inbox {
    urgent: Arc<Urgent>,
    queue: Receiver<Command>,
}

pub(crate) fn channel() -> (Outbox, Inbox) {
    let (urgent, (sender, receiver)) = (Arc::<Urgent>::default(), mpsc::sync_channel(QUEUE_LENGTH));
    (Outbox { urgent: urgent.clone(), queue: sender }, Inbox { urgent, queue: receiver })
}

impl Outbox {
    pub fn send(&self, command: Command) -> Result<(), Refusal> {
        match command {
            Command::Hold => self.urgent.hold.store(true, Ordering::SeqCst),
            Command::Stop => self.urgent.end.store(true, Ordering::SeqCst),
            other => self.queue.try_send(other).map_err(|_| Refusal::Busy)?,
        }
        Ok(())
    }
}

impl Inbox {
    /// A stop comes first, and cancels whatever was waiting to set something moving.
    pub fn take(&self) -> Vec<Command> {
        let queued: Vec<_> = self.queue.try_iter().take(QUEUE_LENGTH).collect();
        let raised = |(flag, command): (&AtomicBool, Command)| flag.swap(false, Ordering::SeqCst).then_some(command);
        let flags = [(&self.urgent.hold, Command::Hold), (&self.urgent.end, Command::Stop)];
        let mut commands: Vec<_> = flags.into_iter().filter_map(raised).collect();
        let stopped = !commands.is_empty();
        let moves_something = |command: &Command| matches!(command, Command::Resume | Command::TurnTable);
        commands.extend(queued.into_iter().filter(|command| !(stopped && moves_something(command))));
        commands
    }
}
