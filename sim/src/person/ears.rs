//! What the people at the table hear from the referee, and what they say to it. They tell the truth.

use std::time::Duration;

use controller::event::{Command, Game, HAS_BLOCK, Report};
use tower::Layout;

const ANSWERS_AFTER: Duration = Duration::from_secs(3);
/// They speak up once the referee has overlooked a move for this long, which is after it would have asked.
const OBJECTS_AFTER: Duration = Duration::from_secs(60);

/// What anyone at the table can see.
pub struct Facts {
    /// Numbered as the referee numbers it.
    pub layout: Layout,
    pub to_move: usize,
    pub loser: Option<usize>,
    pub has_block_out: bool,
    /// Blocks that have fallen without ending the game.
    pub fallen: usize,
    pub since_persons_move: Option<Duration>,
}

#[derive(Default)]
pub struct Ears {
    pub game: Game,
    /// Whose turn was last announced.
    pub turn: Option<usize>,
    pub is_over: bool,
    /// Whether the referee numbers the slots from the other side.
    pub is_mirrored: bool,
    fallen: usize,
    options: Option<Vec<String>>,
    /// When the open question was asked, or they last spoke.
    quiet_since: Duration,
}

impl Ears {
    pub fn hear(&mut self, now: Duration, report: &Report) {
        match report {
            Report::Turn { player } => self.turn = Some(*player),
            Report::Asked { options, .. } => (self.options, self.quiet_since) = (Some(options.clone()), now),
            Report::Answered => self.options = None,
            Report::Corrected { fallen, .. } => self.fallen = *fallen,
            Report::Lost { .. } | Report::Ended(_) => self.is_over = true,
            _ => {}
        }
    }

    pub fn is_asked(&self) -> bool {
        self.options.is_some()
    }

    pub fn is_offered_a_block(&self) -> bool {
        self.options.as_ref().is_some_and(|options| options == &[HAS_BLOCK])
    }

    pub fn speak(&mut self, now: Duration, facts: impl FnOnce() -> Facts) -> Vec<Command> {
        if self.is_over || now < self.quiet_since + ANSWERS_AFTER {
            return Vec::new();
        }
        self.quiet_since = now;
        let facts = facts();
        let is_overlooked = self.turn != Some(facts.to_move) && facts.since_persons_move > Some(OBJECTS_AFTER);
        match self.options.as_deref().map(|options| self.choose(options, &facts)) {
            Some(_) if self.is_offered_a_block() && facts.has_block_out && facts.loser.is_none() => Vec::new(),
            Some(Some(option)) => vec![Command::Answer(option)],
            _ if facts.loser.is_some() => Vec::new(),
            Some(None) => vec![Command::CorrectTower(facts.layout)],
            None if is_overlooked => vec![Command::CorrectTower(facts.layout), Command::CorrectTurn(facts.to_move)],
            None => Vec::new(),
        }
    }

    /// None if it is simpler to show the referee the tower.
    fn choose(&self, options: &[String], facts: &Facts) -> Option<usize> {
        let with = |words: &str| options.iter().position(|option| option.contains(words));
        match facts.loser {
            _ if options.len() == 1 => Some(0),
            Some(loser) => {
                with(&format!(": {} loses", self.game.name(loser))).or(with("fell")).or(options.len().checked_sub(1))
            }
            None => with("Start")
                .or(with("anyway"))
                .or(with("stands"))
                .or(with("fell").filter(|_| facts.fallen > self.fallen)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(options: &[&str], loser: Option<usize>, since_move_s: u64) -> Vec<Command> {
        let mut ears = Ears::default();
        ears.hear(Duration::ZERO, &Report::Turn { player: 0 });
        if !options.is_empty() {
            let options = options.iter().map(ToString::to_string).collect();
            ears.hear(Duration::ZERO, &Report::Asked { question: String::new(), options });
        }
        let (layout, since_persons_move) = (Layout::full(3), Some(Duration::from_secs(since_move_s)));
        ears.speak(ANSWERS_AFTER, || Facts {
            layout,
            to_move: 1,
            loser,
            has_block_out: false,
            fallen: 0,
            since_persons_move,
        })
    }

    #[test]
    fn they_answer_truthfully_and_object_to_an_overlooked_move() {
        assert_eq!(said(&["No: Player 1 loses", "Yes: Player 2 loses"], Some(1), 0), [Command::Answer(1)]);
        assert_eq!(said(&["It fell", "It stands"], Some(1), 0), [Command::Answer(0)]);
        assert_eq!(said(&["It fell", "It stands"], None, 0), [Command::Answer(1)]);
        assert_eq!(said(&["It fell", "Still in hand"], None, 0), [Command::CorrectTower(Layout::full(3))]);
        assert_eq!(said(&[], None, 30), []);
        assert_eq!(said(&[], None, 90), [Command::CorrectTower(Layout::full(3)), Command::CorrectTurn(1)]);
    }
}
