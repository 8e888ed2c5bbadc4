//! A game told for the terminal: each probe, each move with its reason, and the tower.

use std::time::Duration;

use controller::event::{Game, Report};
use planner::{Probed, PushSample, Verdict};
use tower::{Identity, Layout, Move, SLOTS_PER_LAYER, Seat, Slot};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const CURVE_COLUMNS: usize = 16;
/// A curve is drawn to its own peak, but to no less than this, so that sensor noise stays flat.
const LEAST_FULL_SCALE_N: f64 = 0.2;

pub struct Narrator {
    game: Game,
    /// Whether a decision now is a hint, and not the robot's own.
    is_persons_turn: bool,
    moves: u32,
    reason: String,
    tower_shown: bool,
    /// As last told.
    chips: String,
}

impl Narrator {
    pub fn new(players: Vec<Seat>) -> Self {
        let game = Game { players, ..Game::default() };
        Self { game, is_persons_turn: false, moves: 0, reason: String::new(), tower_shown: false, chips: String::new() }
    }

    pub fn with_names(mut self, names: Vec<String>) -> Self {
        self.game.names = names;
        self
    }

    /// What to print for a report, if anything.
    pub fn tell(&mut self, now: Duration, report: &Report) -> Option<String> {
        let text = match report {
            Report::Saw(tower) if !self.tower_shown => {
                self.tower_shown = true;
                let layout = tower.layout();
                format!(
                    "Found {} blocks in {} layers.\n{}",
                    tower.blocks.len(),
                    layout.height(),
                    draw(&layout, None, None)
                )
            }
            Report::Turn { player } => {
                self.is_persons_turn = self.game.players.get(*player) == Some(&Seat::Human);
                (self.game.players.len() > 1).then(|| format!("{}'s turn.", self.game.name(*player)))?
            }
            Report::Decided(decision) if self.is_persons_turn => format!("Hint: {}", decision.reason),
            Report::Decided(decision) if decision.attempt.is_none() => format!("No move: {}", decision.reason),
            Report::Decided(decision) => {
                self.reason.clone_from(&decision.reason);
                return None;
            }
            Report::Probed { probed, samples } => probe(probed, samples),
            Report::Moved { player, made: Move { from, to }, layout, block } => {
                self.moved(*player, *from, Some(*to), layout, *block)
            }
            Report::LaidAside { player, from, layout, block } => self.moved(*player, *from, None, layout, *block),
            Report::Order(order) if !order.demand.is_pending() => format!("{}.", instruction(order)),
            Report::Bank(bank) => {
                let worth = |player| format!("{} {}", self.game.name(player), bank.worth(player));
                let chips = (0..bank.chips.len()).map(worth).collect::<Vec<_>>().join(", ");
                (std::mem::replace(&mut self.chips, chips) != self.chips).then(|| format!("Chips: {}.", self.chips))?
            }
            Report::Called { player, call } if call.to_string().ends_with(['.', '?', '!', '”']) => {
                format!("{}: {call}", self.game.name(*player))
            }
            Report::Corrected { layout, .. } => format!("The tower is now:\n{}", draw(layout, None, None)),
            Report::Called { player, call } => format!("{}: {call}.", self.game.name(*player)),
            Report::Fault(cause) => format!("Fault: {cause}"),
            Report::Asked { question, options } if options.len() == 1 => format!("{question} Press Enter."),
            Report::Asked { question, options } => {
                let listed = (1..).zip(options).map(|(number, option)| format!("\n       {number}: {option}"));
                format!("{question} Type a number.{}", listed.collect::<String>())
            }
            Report::Resumed => "Going on.".into(),
            _ => return None,
        };
        Some(format!("{:>5}  {text}", clock(now)))
    }

    fn moved(&mut self, player: usize, from: Slot, to: Option<Slot>, layout: &Layout, block: Identity) -> String {
        self.moves += 1;
        let is_robot = self.game.players.get(player) == Some(&Seat::Robot);
        let why = if is_robot { format!("\n       Why: {}", self.reason) } else { String::new() };
        let is_named = self.game.names.get(player).is_some_and(|name| !name.is_empty());
        let who = if is_named { self.game.name(player) } else { self.game.name(player).to_lowercase() };
        let whither = to.map_or("and laid it aside".into(), |to| format!("to {to}"));
        let what = if block.is_blank() { String::new() } else { format!(" ({block})") };
        format!("Move {}: {who} took {from}{what} {whither}.{why}\n{}", self.moves, draw(layout, Some(from), to))
    }
}

/// Minutes and seconds.
pub(crate) fn clock(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

fn probe(probed: &Probed, samples: &[PushSample]) -> String {
    let verdict = match probed.verdict {
        Verdict::Loose => "loose, slides at",
        Verdict::Stuck => "stuck, withstood",
    };
    let forces_n: Vec<_> = samples.iter().map(|sample| sample.force_n).collect();
    let slot = probed.slot.to_string();
    format!("Probe {slot:<15}  {:<CURVE_COLUMNS$}  {verdict} {:.2} N", curve(&forces_n), probed.force_n)
}

/// Each column shows the highest force in its share of the samples.
fn curve(forces_n: &[f64]) -> String {
    let full_scale_n = forces_n.iter().copied().fold(LEAST_FULL_SCALE_N, f64::max);
    let columns = forces_n.len().min(CURVE_COLUMNS);
    let bar = |column: usize| {
        let share = &forces_n[column * forces_n.len() / columns..(column + 1) * forces_n.len() / columns];
        let peak_n = share.iter().copied().fold(0.0, f64::max);
        BARS[((peak_n / full_scale_n * BARS.len() as f64) as usize).min(BARS.len() - 1)]
    };
    (0..columns).map(bar).collect()
}

fn draw(layout: &Layout, from: Option<Slot>, to: Option<Slot>) -> String {
    let row = |layer: usize| {
        let cell = |index| if layout.has(Slot::new(layer, index)) { "[##]" } else { " .. " };
        let note = match (from, to) {
            (_, Some(to)) if to.layer == layer => "  <- placed",
            (Some(from), _) if from.layer == layer => "  -> taken",
            _ => "",
        };
        format!("{:>9} {}{note}\n", layer + 1, (0..SLOTS_PER_LAYER).map(cell).collect::<String>())
    };
    (0..layout.height()).rev().map(row).collect()
}

/// What the player whose turn it is must do.
pub fn instruction(order: &tower::TurnOrder) -> String {
    format!("Take {}{}", order.demand, if order.moves_again { ", and then move again" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_keeps_its_peak_and_survives_any_numbers() {
        assert_eq!(curve(&[0.0, 0.5, 1.0]), "▁▅█");
        assert_eq!(curve(&[]), "");
        assert_eq!(curve(&[f64::NAN, -1.0, 0.003]), "▁▁▁");
        let mut long = [0.0; 160];
        long[155] = 1.0;
        assert_eq!(curve(&long), "▁".repeat(15) + "█");
    }

    #[test]
    fn a_move_is_told_with_its_reason_and_the_tower() {
        let mut narrator = Narrator::new(vec![Seat::Robot]);
        narrator.reason = "it is loose".into();
        let (mut layout, made) = (Layout::full(2), Move { from: Slot::new(0, 1), to: Slot::new(2, 0) });
        tower::Rules::PRINTED.play(&mut layout, made).unwrap();
        let told = narrator
            .tell(Duration::from_secs(65), &Report::Moved { player: 0, made, layout, block: Identity::default() })
            .unwrap();
        let expected = [
            "1:05  Move 1: the robot took layer 1 centre to layer 3 left.",
            "Why: it is loose",
            "3 [##] ..  ..   <- placed",
            "2 [##][##][##]",
            "1 [##] .. [##]  -> taken",
        ];
        assert_eq!(told.lines().map(str::trim).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn people_are_told_turns_hints_and_calls_by_name() {
        let mut narrator = Narrator::new(vec![Seat::Human; 2]).with_names(vec!["Ann".into()]);
        let mut tell = |report| narrator.tell(Duration::ZERO, &report).unwrap();
        assert!(tell(Report::Turn { player: 0 }).ends_with("Ann's turn."));
        let decision =
            planner::Decision { attempt: None, candidates: vec![], reason: "none is safe".into(), names: None };
        assert!(tell(Report::Decided(decision)).ends_with("Hint: none is safe"));
        let block = Identity { colour: Some(tower::Colour::Red), mark: None };
        let aside = Report::LaidAside { player: 0, from: Slot::new(0, 1), layout: Layout::full(2), block };
        assert!(tell(aside).contains("Move 1: Ann took layer 1 centre (red) and laid it aside."));
        assert!(tell(Report::Called { player: 1, call: "a block fell".into() }).ends_with("Player 2: a block fell."));
    }
}
