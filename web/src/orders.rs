//! What the operator asks for, on its way to the control thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};

use controller::event::Command;
use serde::Deserialize;
use tower::{Identity, Layout, SLOTS_PER_LAYER, Slot, Stake};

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
    CorrectBlock(Slot, Identity),
    Stake(Stake),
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
    /// Each queued command carries this count, which tells whether a stop came after it.
    stops: AtomicU64,
}

pub(crate) struct Outbox {
    urgent: Arc<Urgent>,
    queue: SyncSender<(Command, u64)>,
}

pub(crate) struct Inbox {
    urgent: Arc<Urgent>,
    queue: Receiver<(Command, u64)>,
}

pub(crate) fn channel() -> (Outbox, Inbox) {
    let (urgent, (sender, receiver)) = (Arc::<Urgent>::default(), mpsc::sync_channel(QUEUE_LENGTH));
    (Outbox { urgent: urgent.clone(), queue: sender }, Inbox { urgent, queue: receiver })
}

impl Outbox {
    pub fn send(&self, command: Command) -> Result<(), Refusal> {
        let flag = match command {
            Command::Hold => &self.urgent.hold,
            Command::Stop => &self.urgent.end,
            other => {
                return self
                    .queue
                    .try_send((other, self.urgent.stops.load(Ordering::SeqCst)))
                    .map_err(|_| Refusal::Busy);
            }
        };
        self.urgent.stops.fetch_add(1, Ordering::SeqCst);
        flag.store(true, Ordering::SeqCst);
        Ok(())
    }
}

impl Inbox {
    /// A stop comes first, and cancels whatever was sent before it to set something moving.
    pub fn take(&self) -> Vec<Command> {
        let queued: Vec<_> = self.queue.try_iter().take(QUEUE_LENGTH).collect();
        let raised = |(flag, command): (&AtomicBool, Command)| flag.swap(false, Ordering::SeqCst).then_some(command);
        let flags = [(&self.urgent.hold, Command::Hold), (&self.urgent.end, Command::Stop)];
        let mut commands: Vec<_> = flags.into_iter().filter_map(raised).collect();
        let stops = self.urgent.stops.load(Ordering::SeqCst);
        let stands = |(command, stops_before): &(Command, u64)| {
            *stops_before == stops || !matches!(command, Command::Resume | Command::TurnTable)
        };
        commands.extend(queued.into_iter().filter(stands).map(|(command, _)| command));
        commands
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Command::{Hint, Hold, Resume, TurnTable};

    #[test]
    fn within_one_tick_the_later_of_a_stop_and_a_resume_counts() {
        let (outbox, inbox) = channel();
        for (sent, taken) in [
            (vec![Hold, Resume], vec![Hold, Resume]),
            (vec![Resume, TurnTable, Hint, Hold], vec![Hold, Hint]),
            (vec![Hold, Resume, Hold], vec![Hold]),
            (vec![Resume], vec![Resume]),
        ] {
            sent.into_iter().for_each(|command| outbox.send(command).unwrap());
            assert_eq!(inbox.take(), taken);
        }
    }
}
