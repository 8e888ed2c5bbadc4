//! A game that is being played. The control thread only ever touches atomics and channels; a thread of the page's
//! own folds what it sends into the board.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use controller::event::{Command, Input, Output};
use perception::live::Answer;
use serde_json::{Value, json};

use crate::board::{Board, Happening};
use crate::orders::{self, Inbox, Order, Outbox, Refusal};
use crate::seat::{SeatView, Wish};
use crate::server::{Doors, Server};
use crate::story::{Ending, Question, Scoreboard, Setting};
use crate::view::{Role, Source, View, Wanted};

/// A page in a background tab asks once a second, and a reload takes a moment.
const OPEN_WITHIN: Duration = Duration::from_secs(4);

type Change = Box<dyn FnOnce(&mut Shown) + Send>;

struct Shown {
    board: Board,
    seat_view: Option<SeatView>,
}

struct Shared {
    shown: Mutex<Shown>,
    outbox: Outbox,
    wishes: SyncSender<Wish>,
    /// None on a real rig.
    hurry: Option<AtomicBool>,
    awaits_operator: AtomicBool,
    started: Instant,
    /// Milliseconds from `started` until which the operator's page, and any page, counts as open.
    attended_until_ms: AtomicU64,
    watched_until_ms: AtomicU64,
}

/// The game's end of its page. No method waits.
pub struct Live {
    shared: Arc<Shared>,
    changes: Sender<Change>,
    inbox: Inbox,
    wishes: Receiver<Wish>,
    answer: Option<Receiver<usize>>,
}

impl Live {
    /// `hurry` is given for a simulated game, and says whether it starts at full speed.
    pub fn serve(setting: Setting, hurry: Option<bool>, doors: Doors) -> io::Result<(Self, Server)> {
        let ((outbox, inbox), (wish, wishes)) = (orders::channel(), mpsc::sync_channel(1));
        let shared = Arc::new(Shared {
            shown: Mutex::new(Shown { board: Board::new(setting), seat_view: None }),
            outbox,
            wishes: wish,
            hurry: hurry.map(AtomicBool::new),
            awaits_operator: AtomicBool::new(false),
            started: Instant::now(),
            attended_until_ms: AtomicU64::new(0),
            watched_until_ms: AtomicU64::new(0),
        });
        let server = Server::open(shared.clone(), doors)?;
        let ((changes, queued), keeper) = (mpsc::channel::<Change>(), shared.clone());
        std::thread::Builder::new().name("page board".into()).spawn(move || {
            for change in queued {
                let mut shown = keeper.shown();
                change(&mut shown);
                keeper.awaits_operator.store(shown.board.story().awaits_operator(), Ordering::Relaxed);
            }
        })?;
        Ok((Self { shared, changes, inbox, wishes, answer: None }, server))
    }

    /// Both sides of one tick.
    pub fn exchange(&self, now: Duration, inputs: &[Input], outputs: &[Output]) {
        let given = inputs.iter().filter_map(|input| match input {
            Input::Frame { frame, .. } => Some(Happening::Frame(frame.clone())),
            Input::Command(Command::Hold) => Some(Happening::Hold),
            Input::Vision { answer: Answer::Tower(seen), .. } => Some(Happening::Sighted {
                table_from_camera: seen.table_from_camera,
                table_angle_rad: seen.table_angle_rad,
            }),
            _ => None,
        });
        let reported = outputs.iter().filter_map(|output| match output {
            Output::Report(report) => Some(Happening::Report(report.clone())),
            _ => None,
        });
        let happenings: Vec<_> = given.chain(reported).collect();
        if !happenings.is_empty() {
            self.change(move |shown| {
                for happening in happenings {
                    shown.board.take_in(now.as_secs_f64(), happening);
                }
            });
        }
    }

    pub fn commands(&self) -> Vec<Command> {
        self.inbox.take()
    }

    /// Whether the operator's page is open.
    pub fn is_attended(&self) -> bool {
        self.shared.elapsed_ms() < self.shared.attended_until_ms.load(Ordering::Relaxed)
    }

    /// Whether any page is open.
    pub fn is_watched(&self) -> bool {
        self.shared.elapsed_ms() < self.shared.watched_until_ms.load(Ordering::Relaxed)
    }

    /// Whether a stop, a fault or a question is showing.
    pub fn awaits_operator(&self) -> bool {
        self.shared.awaits_operator.load(Ordering::Relaxed)
    }

    pub fn is_hurried(&self) -> bool {
        self.shared.hurry() == Some(true)
    }

    pub fn wish(&self) -> Option<Wish> {
        self.wishes.try_recv().ok()
    }

    pub fn show_seat(&self, seat_view: SeatView) {
        self.change(|shown| shown.seat_view = Some(seat_view));
    }

    /// Overrules the player's own opinion of how the game ended.
    pub fn show_ending(&self, ending: Ending, fault: Option<String>) {
        self.change(|shown| {
            let story = shown.board.change_story();
            story.fault = fault;
            story.end(ending);
        });
    }

    /// Clears the last game away, with any orders that were meant for it. The scoreboard stays.
    pub fn begin_game(&mut self, setting: Setting) {
        if self.inbox.take().contains(&Command::Hold) {
            // A stop is never lost, and never refused.
            let _ = self.shared.stop();
        }
        self.answer = None;
        self.change(|shown| {
            shown.board.begin_game(setting);
            shown.seat_view = None;
        });
    }

    pub fn show_scoreboard(&self, scoreboard: Scoreboard) {
        self.change(|shown| shown.board.change_story().scoreboard = Some(scoreboard));
    }

    /// Opens a question that is not the player's, in place of the last such. [`Self::answer`] tells the choice.
    pub fn ask(&mut self, text: String, options: Vec<String>) {
        let (asker, answer) = mpsc::channel();
        self.answer = Some(answer);
        self.change(|shown| shown.board.ask(|id| Question { id, text, options, asker: Some(asker) }));
    }

    /// An index into the options, once.
    pub fn answer(&self) -> Option<usize> {
        self.answer.as_ref()?.try_recv().ok()
    }

    pub fn withdraw_question(&mut self) {
        self.answer = None;
        self.change(|shown| shown.board.change_story().withdraw(true));
    }

    fn change(&self, change: impl FnOnce(&mut Shown) + Send + 'static) {
        // If the page's thread has died, the game goes on without it.
        let _ = self.changes.send(Box::new(change));
    }
}

impl Shared {
    fn shown(&self) -> MutexGuard<'_, Shown> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn elapsed_ms(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    fn hurry(&self) -> Option<bool> {
        self.hurry.as_ref().map(|hurry| hurry.load(Ordering::Relaxed))
    }

    /// Closes the question, so that a second click answers nothing.
    fn answer(&self, id: u64, option: usize) -> Result<(), Refusal> {
        let board = &mut self.shown().board;
        let open = board.story().questions.iter().find(|open| open.id == id && option < open.options.len());
        let asker = open.ok_or(Refusal::NoSuchAnswer)?.asker.clone();
        match &asker {
            Some(asker) => asker.send(option).map_err(|_| Refusal::NoSuchAnswer)?,
            None => self.outbox.send(Command::Answer(option))?,
        }
        board.change_story().withdraw(asker.is_some());
        Ok(())
    }
}

impl Source for Shared {
    fn view(&self, wanted: &Wanted, role: Role) -> io::Result<View> {
        let until_ms = self.elapsed_ms() + OPEN_WITHIN.as_millis() as u64;
        self.watched_until_ms.store(until_ms, Ordering::Relaxed);
        if role == Role::Operator {
            self.attended_until_ms.store(until_ms, Ordering::Relaxed);
        }
        let shown = self.shown();
        let (story_id, shots) = (shown.board.story_id(), shown.board.shots().cloned().collect::<Vec<_>>());
        let story = if wanted.story == story_id { Value::Null } else { json!(shown.board.told()) };
        let (now, seat) = (json!(shown.board.now()), json!(shown.seat_view));
        drop(shown);
        let shots = shots.iter().map(|shot| shot.sent(wanted)).collect();
        Ok(View { story_id, story, now, shots, seat, hurry: self.hurry(), timeline: Value::Null })
    }

    fn stop(&self) -> Result<(), Refusal> {
        self.outbox.send(Command::Hold)
    }

    fn order(&self, order: Order) -> Result<(), Refusal> {
        self.outbox.send(match order {
            Order::Resume => Command::Resume,
            Order::Resign => Command::Resign,
            Order::EndGame => Command::Stop,
            Order::TurnTable => Command::TurnTable,
            Order::Hint => Command::Hint,
            Order::CorrectTower(layers) => Command::CorrectTower(orders::layout(&layers)?),
            Order::CorrectTurn(player) if player < self.shown().board.players() => Command::CorrectTurn(player),
            Order::CorrectBlock(slot, block) => Command::CorrectBlock(slot, block),
            Order::Stake(stake) if stake.player < self.shown().board.players() => Command::Stake(stake),
            Order::CorrectTurn(_) | Order::Stake(_) => return Err(Refusal::NoSuchPlayer),
            Order::Answer { question, option } => return self.answer(question, option),
            Order::Hurry(on) => {
                self.hurry.as_ref().ok_or(Refusal::NotSimulated)?.store(on, Ordering::Relaxed);
                return Ok(());
            }
            Order::Wish(_) if self.shown().seat_view.is_none() => return Err(Refusal::NoSeat),
            Order::Wish(wish) => return self.wishes.try_send(wish).map_err(|_| Refusal::Busy),
        })
    }
}
