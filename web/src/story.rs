//! The game as people would tell it: the part of the page that changes only now and then.

use std::collections::VecDeque;
use std::sync::mpsc::Sender;

use controller::event::{Game, Report};
use perception::Camera;
use planner::{Decision, Probed};
use rig::Rig;
use serde::Serialize;
use tower::{Bank, BlockSize, Colour, GameEnd, Identities, Identity, Mark, PlacedBlock, Seat, Variant};

/// Several times the moves of the longest game.
const MOST_EVENTS: usize = 300;
/// More than a chart has room for.
const MOST_PUSH_POINTS: usize = 200;

/// What is known before a game begins.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    pub(crate) players: Vec<Player>,
    simulated: bool,
    pub(crate) camera: Camera,
    #[serde(skip)]
    pub(crate) camera_latency_s: f64,
    size: BlockSize,
    variant: Variant,
    /// Those that a block may be corrected to.
    colours: &'static [Colour],
    marks: Vec<Mark>,
    /// The latest that the hidden clock can ring, from the first turn.
    fuse_s: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Player {
    name: String,
    robot: bool,
}

impl Setting {
    pub fn new(rig: &Rig, game: &Game, simulated: bool) -> Self {
        let player = |(index, seat): (usize, &Seat)| Player { name: game.name(index), robot: *seat == Seat::Robot };
        Self {
            players: game.players.iter().enumerate().map(player).collect(),
            simulated,
            camera: rig.camera.model(),
            camera_latency_s: rig.camera.latency_s,
            size: rig.blocks().size,
            variant: rig.play.variant,
            colours: rig.play.variant.colours(),
            marks: rig.play.variant.marks(rig.blocks.count),
            fuse_s: rig.play.clock_s.map(|[_, latest_s]| latest_s),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Ending {
    pub end: GameEnd,
    pub loser: Option<usize>,
}

/// The score over several games.
#[derive(Clone, Debug, Serialize)]
pub struct Scoreboard {
    pub wins: Vec<(String, u32)>,
    pub line: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Question {
    /// An answer names this, so that a late one cannot be taken for the next question's.
    pub id: u64,
    pub text: String,
    pub options: Vec<String>,
    /// Where the answer goes, if not to the player.
    #[serde(skip)]
    pub asker: Option<Sender<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Move,
    Call,
    Fault,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Event {
    time_s: f64,
    kind: Kind,
    /// A move's, from 1.
    number: Option<u32>,
    title: String,
    text: String,
    /// The robot's reason for a move of its own.
    why: Option<String>,
}

#[derive(Debug, Serialize)]
struct Push {
    #[serde(flatten)]
    probed: Probed,
    /// Advance in metres and force in newtons.
    curve: Vec<[f32; 2]>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Story {
    /// In the platter frame.
    blocks: Vec<PlacedBlock>,
    identities: Identities,
    /// What the move's block must be, in words, and its colour.
    demand: Option<(String, Option<Colour>)>,
    bank: Option<Bank>,
    /// When the first turn began, and when the count of ten ends.
    began_s: Option<f64>,
    stands_until_s: Option<f64>,
    turn: Option<usize>,
    /// Counts the turns begun, since a player alone follows itself.
    turns: u32,
    doing: String,
    decision: Option<Decision>,
    /// Whether `decision` was made in this turn.
    decided_now: bool,
    push: Option<Push>,
    /// The referee's latest call, until the next move.
    call: Option<String>,
    events: VecDeque<Event>,
    held: bool,
    pub fault: Option<String>,
    pub questions: Vec<Question>,
    /// Known before the ending, while the arm parks.
    loser: Option<usize>,
    pub ending: Option<Ending>,
    pub scoreboard: Option<Scoreboard>,
    #[serde(skip)]
    moves: u32,
    /// Older logs announce no turns, which are then taken to follow the moves.
    #[serde(skip)]
    turns_are_announced: bool,
}

impl Story {
    /// `id` is used for nothing else. Returns the event that the report added, if any.
    pub fn hear(&mut self, setting: &Setting, id: u64, time_s: f64, report: Report) -> Option<&Event> {
        let name = |index: usize| setting.players.get(index).map_or("Someone", |player| &player.name);
        let event = |kind, title, text| Event { time_s, kind, number: None, title, text, why: None };
        let named = |block: Identity| if block.is_blank() { String::new() } else { format!(" ({block})") };
        match report {
            Report::Saw(tower) => {
                self.blocks = tower.blocks;
                if self.turn.is_none() {
                    self.begin_turn(0);
                }
            }
            Report::Doing(step) => self.doing = step.to_string(),
            Report::Decided(decision) => (self.decision, self.decided_now) = (Some(decision), true),
            Report::Probed { probed, samples } => {
                let kept = samples.iter().step_by(samples.len().div_ceil(MOST_PUSH_POINTS).max(1));
                let curve = kept.map(|sample| [sample.advance_m as f32, sample.force_n as f32]).collect();
                self.push = Some(Push { probed, curve });
            }
            Report::Turn { player } => {
                // The first turn may have been guessed already.
                if self.turns_are_announced || self.turn != Some(player) {
                    self.begin_turn(player);
                }
                self.turns_are_announced = true;
                (self.demand, self.stands_until_s, self.began_s) = (None, None, self.began_s.or(Some(time_s)));
            }
            Report::Moved { player, made, block, .. } => {
                let moved =
                    event(Kind::Move, name(player).into(), format!("{}{} to {}", made.from, named(block), made.to));
                return self.add_move(setting, player, moved);
            }
            Report::LaidAside { player, from, block, .. } => {
                let moved = event(Kind::Move, name(player).into(), format!("{from}{}, laid aside", named(block)));
                return self.add_move(setting, player, moved);
            }
            Report::Standing { seconds } => (self.stands_until_s, self.demand) = (Some(time_s + seconds), None),
            Report::Identified(blocks) => self.identities = blocks,
            Report::Order(order) => self.demand = Some((record::instruction(&order), order.demand.colour())),
            Report::Bank(bank) => self.bank = Some(bank),
            Report::Lost { player } => self.loser = Some(player),
            Report::Called { player, call } => {
                self.call = Some(format!("{}: {call}", name(player)));
                return self.add(event(Kind::Call, format!("Call: {}", name(player)), call.to_string()));
            }
            Report::Asked { question, options } => {
                let options = options.iter().map(ToString::to_string).collect();
                self.ask(Question { id, text: question.to_string(), options, asker: None });
            }
            Report::Answered => self.withdraw(false),
            Report::Fault(cause) => {
                self.fault = Some(cause.to_string());
                return self.add(event(
                    Kind::Fault,
                    if self.held { "Stopped" } else { "Fault" }.into(),
                    cause.to_string(),
                ));
            }
            Report::Resumed | Report::Ending => (self.fault, self.held) = (None, false),
            Report::Ended(outcome) => self.end(Ending { end: outcome.end, loser: outcome.loser }),
            _ => {}
        }
        None
    }

    /// A person's stop has reached the player, which will report it as a fault.
    pub fn hold(&mut self) {
        self.held |= self.ending.is_none() && self.fault.is_none();
    }

    pub fn end(&mut self, ending: Ending) {
        self.withdraw(false);
        self.fault.take_if(|_| ending.end != GameEnd::Fault);
        (self.ending, self.held, self.decided_now) = (Some(ending), false, false);
    }

    /// The player and the program around it each have one question open at most.
    pub fn ask(&mut self, question: Question) {
        self.withdraw(question.asker.is_some());
        self.questions.push(question);
    }

    pub fn withdraw(&mut self, the_programs: bool) {
        self.questions.retain(|question| question.asker.is_some() != the_programs);
    }

    pub fn awaits_operator(&self) -> bool {
        self.held || self.fault.is_some() || !self.questions.is_empty()
    }

    fn begin_turn(&mut self, player: usize) {
        (self.turn, self.turns, self.decided_now) = (Some(player), self.turns.wrapping_add(1), false);
    }

    fn add_move(&mut self, setting: &Setting, player: usize, moved: Event) -> Option<&Event> {
        (self.moves, self.call) = (self.moves + 1, None);
        let by_robot = setting.players.get(player).is_some_and(|player| player.robot);
        let why = self.decision.as_ref().filter(|_| by_robot).map(|decision| decision.reason.clone());
        if !self.turns_are_announced {
            self.begin_turn(tower::next_player(player, setting.players.len().max(1)));
        }
        self.add(Event { title: format!("{}. {}", self.moves, moved.title), number: Some(self.moves), why, ..moved })
    }

    fn add(&mut self, event: Event) -> Option<&Event> {
        if self.events.len() == MOST_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
        self.events.back()
    }
}
