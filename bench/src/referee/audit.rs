//! Compares what the player announces with what truly happens.

use std::time::Duration;

use controller::event::{Choice, Command, Input, Output, Report, Worded};
use referee::Call;
use serde::{Deserialize, Serialize};
use sim::World;
use sim::lockstep::Onlooker;
use sim::lockstep::audit::{Motion, MotionDetector, is_hand_in_view};
use sim::person::TrueMove;
use tower::{Seat, Slot};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub people_moves: usize,
    pub read_correctly: usize,
    /// Announced moves that nobody made.
    pub false_moves: usize,
    pub questions: usize,
    pub fouls: usize,
    pub fouls_called: usize,
    pub false_fouls: usize,
    /// Those of the fouls that were of a block's colour or mark.
    pub wrong_blocks: usize,
    pub wrong_blocks_called: usize,
    pub robot_fouls: usize,
    pub named_loser: Option<usize>,
    pub motions: usize,
    pub motions_begun_with_hand_in_view: usize,
    pub mistakes: Vec<String>,
}

/// A person's move as announced.
struct Heard {
    at: Duration,
    made: TrueMove,
    had_help: bool,
}

pub struct RulingAudit {
    players: Vec<Seat>,
    heard: Vec<Heard>,
    /// Since the last move: whether a person was asked or spoke up, and whether a foul was called.
    had_help: bool,
    called_foul: bool,
    doing: String,
    motion: MotionDetector,
    tally: Tally,
}

impl Onlooker for RulingAudit {
    fn exchange(&mut self, now: Duration, inputs: Vec<Input>, outputs: &[Output]) {
        self.had_help |= inputs.iter().any(|input| matches!(input, Input::Command(Command::CorrectTower(_))));
        for output in outputs {
            let Output::Report(report) = output else { continue };
            match report {
                Report::Moved { player, made, .. } => self.hear_move(now, *player, made.from, Some(made.to)),
                Report::LaidAside { player, from, .. } => self.hear_move(now, *player, *from, None),
                Report::Asked { question, options }
                    if !options.first().and_then(Worded::known).is_some_and(is_part_of_play) =>
                {
                    (self.had_help, self.tally.questions) = (true, self.tally.questions + 1);
                    self.note(now, format!("asked: {question}"));
                }
                Report::Called { call, .. } => {
                    self.called_foul |= matches!(call.known(), Some(Call::Foul(_) | Call::LateFoul(_)))
                }
                Report::Lost { player } => self.tally.named_loser = Some(*player),
                Report::Fault(cause) => self.note(now, format!("fault: {cause}")),
                Report::Doing(step) => self.doing = step.to_string(),
                _ => {}
            }
        }
    }

    fn attend(&mut self, world: &mut World) {
        if self.motion.watch(world) == Some(Motion::Begun) {
            self.tally.motions += 1;
            if is_hand_in_view(world) {
                self.tally.motions_begun_with_hand_in_view += 1;
                self.note(world.now(), format!("moved with a hand in view, while {}", self.doing));
            }
        }
    }
}

impl RulingAudit {
    pub fn new(players: Vec<Seat>) -> Self {
        let (heard, doing, tally) = (Vec::new(), String::new(), Tally::default());
        Self { players, heard, had_help: false, called_foul: false, doing, motion: MotionDetector::default(), tally }
    }

    /// No slot is emptied twice, so a true move and its announcement are paired by the slot.
    pub fn sum_up(mut self, world: &World) -> Tally {
        let mut unpaired = std::mem::take(&mut self.heard);
        self.tally.robot_fouls =
            world.true_moves().filter(|made| self.players[made.player] == Seat::Robot && made.is_foul).count();
        let made: Vec<_> = world.true_moves().filter(|made| self.players[made.player] == Seat::Human).collect();
        for made in made {
            let heard = unpaired.iter().position(|heard| heard.made.from == made.from).map(|at| unpaired.remove(at));
            let is_right =
                heard.as_ref().is_some_and(|heard| (heard.made.player, heard.made.to) == (made.player, made.to));
            let was_called = heard.as_ref().is_some_and(|heard| heard.made.is_foul);
            self.tally.people_moves += 1;
            self.tally.read_correctly += usize::from(is_right && heard.as_ref().is_some_and(|heard| !heard.had_help));
            self.tally.fouls += usize::from(made.is_foul);
            self.tally.wrong_blocks += usize::from(made.is_wrong_block);
            self.tally.wrong_blocks_called += usize::from(made.is_wrong_block && was_called);
            self.tally.fouls_called += usize::from(made.is_foul && was_called);
            self.tally.false_fouls += usize::from(!made.is_foul && was_called);
            if !is_right {
                self.tally.mistakes.push(format!("missed {}", describe(&made)));
            }
        }
        for Heard { at, made, .. } in unpaired {
            self.tally.false_moves += 1;
            self.tally.false_fouls += usize::from(made.is_foul);
            self.note(at, format!("wrongly announced {}", describe(&made)));
        }
        self.tally
    }

    fn hear_move(&mut self, at: Duration, player: usize, from: Slot, to: Option<Slot>) {
        let (had_help, is_foul) = (std::mem::take(&mut self.had_help), std::mem::take(&mut self.called_foul));
        if self.players.get(player) == Some(&Seat::Human) {
            self.heard.push(Heard {
                at,
                made: TrueMove { player, from, to, is_foul, is_wrong_block: false },
                had_help,
            });
        }
    }

    fn note(&mut self, at: Duration, mistake: String) {
        self.tally.mistakes.push(format!("{:.0} s: {mistake}", at.as_secs_f64()));
    }
}

/// Of a question's first option.
fn is_part_of_play(option: &Choice) -> bool {
    matches!(option, Choice::HasBlock | Choice::Referee(referee::Choice::Colour(_)))
}

fn describe(TrueMove { player, from, to, .. }: &TrueMove) -> String {
    format!("player {}'s move of {from} to {}", player + 1, to.map_or("the side".into(), |to| to.to_string()))
}
