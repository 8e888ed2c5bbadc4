//! What the people at the table hear from the referee, and what they say to it. They tell the truth.

use std::time::Duration;

use controller::event::{Choice, Command, Game, Question, Report, Worded};
use referee::Choice as Ruling;
use tower::{Bank, Bet, Identities, Layout, Seat, Slot, Stake};

const ANSWERS_AFTER: Duration = Duration::from_secs(3);
/// They speak up once the referee has overlooked a move for this long, which is after it would have asked.
const OBJECTS_AFTER: Duration = Duration::from_secs(60);

/// What anyone at the table can see.
pub struct Facts {
    /// Numbered as the referee numbers it.
    pub layout: Layout,
    pub blocks: Identities,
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
    /// The block that the robot has asked someone to lift, until they set about it.
    pub to_lift: Option<tower::Slot>,
    /// Whether the referee numbers the slots from the other side.
    pub is_mirrored: bool,
    fallen: usize,
    options: Option<Vec<Choice>>,
    /// The block that the open question is about.
    asked_about: Option<Slot>,
    /// The casino's, and the move in which they last staked.
    bank: Option<Bank>,
    staked_in: Option<usize>,
    /// When the open question was asked, or they last spoke.
    quiet_since: Duration,
}

impl Ears {
    pub fn hear(&mut self, now: Duration, report: &Report) {
        match report {
            Report::Turn { player } => self.turn = Some(*player),
            Report::Bank(bank) => self.bank = Some(bank.clone()),
            Report::Asked { question, options } => {
                self.asked_about = match question.known() {
                    Some(Question::WhichColour(slot) | Question::WhichMark(slot, _)) => Some(*slot),
                    _ => None,
                };
                self.options = Some(options.iter().filter_map(Worded::known).cloned().collect());
                self.quiet_since = now;
            }
            Report::Called { call: Worded::Known(referee::Call::LiftBlock { from, .. }), .. } => {
                self.to_lift = Some(*from)
            }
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
        self.options.as_ref().is_some_and(|options| options == &[Choice::HasBlock])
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
            None => self.stakes(facts.to_move),
        }
    }

    /// Once a move, each person who is not to make it stakes a chip or two, on one thing after another.
    fn stakes(&mut self, mover: usize) -> Vec<Command> {
        let Some(bank) = self.bank.as_ref().filter(|bank| self.staked_in.replace(bank.moves) != Some(bank.moves))
        else {
            return Vec::new();
        };
        let bets = [Bet::Red, Bet::Odd, Bet::Number(7), Bet::Black, Bet::Even];
        let stake = |player: usize| {
            let on = if bank.moves < 2 { Bet::Fells(mover) } else { bets[(bank.moves + player) % bets.len()] };
            Stake { player, on, chips: bank.chips[player].min(2) }
        };
        let people = (0..bank.chips.len())
            .filter(|&player| player != mover && self.game.players.get(player) == Some(&Seat::Human));
        people.map(stake).filter(|stake| stake.chips > 0).map(Command::Stake).collect()
    }

    /// None if it is simpler to show the referee the tower.
    fn choose(&self, options: &[Choice], facts: &Facts) -> Option<usize> {
        let ruling = |is_it: &dyn Fn(&Ruling) -> bool| {
            options.iter().position(|option| matches!(option, Choice::Referee(ruling) if is_it(ruling)))
        };
        let fell = ruling(&|it| matches!(it, Ruling::Fell | Ruling::BlocksFell));
        let block = self.asked_about.map(|slot| facts.blocks.of(slot)).unwrap_or_default();
        let is_told = |option: &Choice| match *option {
            Choice::Colour(colour) => block.colour == Some(colour),
            Choice::Mark(mark) => block.mark == Some(mark),
            _ => matches!(option, Choice::AskEach | Choice::Another),
        };
        match facts.loser {
            _ if options.iter().any(is_told) => options.iter().position(is_told),
            // Neither a die nor a whim follows any rule.
            _ if ruling(&|it| matches!(it, Ruling::Colour(_))).is_some() => {
                Some(self.quiet_since.as_millis() as usize / 10 % 97 % options.len())
            }
            _ if options.len() == 1 => Some(0),
            Some(loser) => ruling(&|it| matches!(it, Ruling::Loses { player, .. } if *player == loser))
                .or(fell)
                .or(options.len().checked_sub(1)),
            None => {
                (options.iter().position(|it| matches!(it, Choice::Start | Choice::StartAnyway | Choice::PlayAnyway)))
                    .or(ruling(&|it| matches!(it, Ruling::Stands | Ruling::StandsWhole)))
                    .or(fell.filter(|_| facts.fallen > self.fallen))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(options: &[Ruling], loser: Option<usize>, since_move_s: u64) -> Vec<Command> {
        let mut ears = Ears::default();
        ears.hear(Duration::ZERO, &Report::Turn { player: 0 });
        if !options.is_empty() {
            let options = options.iter().map(|it| Worded::Known(Choice::Referee(it.clone()))).collect();
            ears.hear(Duration::ZERO, &Report::Asked { question: "".into(), options });
        }
        let (layout, since_persons_move) = (Layout::full(3), Some(Duration::from_secs(since_move_s)));
        ears.speak(ANSWERS_AFTER, || Facts {
            layout,
            blocks: Identities::default(),
            to_move: 1,
            loser,
            has_block_out: false,
            fallen: 0,
            since_persons_move,
        })
    }

    #[test]
    fn they_answer_truthfully_and_object_to_an_overlooked_move() {
        let loses = [0, 1].map(|player| Ruling::Loses { player, name: String::new(), had_touched: player == 1 });
        assert_eq!(said(&loses, Some(1), 0), [Command::Answer(1)]);
        assert_eq!(said(&[Ruling::Fell, Ruling::Stands], Some(1), 0), [Command::Answer(0)]);
        assert_eq!(said(&[Ruling::Fell, Ruling::Stands], None, 0), [Command::Answer(1)]);
        assert_eq!(said(&[Ruling::Fell, Ruling::StillInHand], None, 0), [Command::CorrectTower(Layout::full(3))]);
        assert_eq!(said(&[], None, 30), []);
        assert_eq!(said(&[], None, 90), [Command::CorrectTower(Layout::full(3)), Command::CorrectTurn(1)]);
    }
}
