//! The tower and the turn as the player believed them to be, for playing on from.

use std::time::Duration;

use controller::event::{Game, Report};
use serde::Deserialize;
use tower::{Bank, GameEnd, Layout, Tower, TurnOrder};

use crate::{Entry, LogError, Reader};

/// Twice the height of any tower that has stood.
const MAX_LAYERS: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum BelievedError {
    #[error(transparent)]
    Log(#[from] LogError),
    #[error("the log has no look at the tower before move {wanted}. Give --move a number from 1 to {latest}.")]
    NoSuchMove { wanted: u32, latest: u32 },
    #[error("the player never found a tower in this log. Use the log of a game that began.")]
    NoTower,
    #[error("that game is over. Build the tower again, and begin a new one.")]
    Over,
}

/// How a game stood when its log ends.
pub struct Stood {
    /// After the last ruling.
    pub layout: Layout,
    /// As last measured, with that layout if it ever was.
    pub tower: Tower,
    /// Who is to move.
    pub player: usize,
    pub fallen: usize,
    /// In the variants that have them.
    pub order: Option<TurnOrder>,
    pub bank: Option<Bank>,
    /// Since the first turn began.
    pub played: Duration,
}

/// Reads as much as is readable: the log of a game that crashed is cut short.
pub fn how_it_stood(game: &Game, log: Reader) -> Result<Stood, BelievedError> {
    let players = game.players.len().max(1);
    let (mut layout, mut fallen) = game.resumed.clone().map_or((None, 0), |was| (Some(was.layout), was.fallen));
    let (mut player, mut began, mut now) = (game.first_player % players, None, Duration::ZERO);
    let (mut order, mut bank) = game.resumed.clone().map_or((None, None), |was| (was.order, was.bank));
    let (mut latest, mut agreed) = (None::<Tower>, None);
    for entry in log.map_while(Result::ok) {
        let Entry::Tick(tick) = entry else { continue };
        now = tick.time();
        for report in tick.known_reports() {
            match report {
                Report::Saw(tower) if is_sound(&tower) => latest = Some(tower),
                Report::Turn { player: next } => {
                    (player, began) = (next % players, began.or(Some(now)));
                    layout = layout.or_else(|| latest.as_ref().map(Tower::layout));
                }
                Report::Moved { player: mover, layout: after, block, .. }
                | Report::LaidAside { player: mover, layout: after, block, .. } => {
                    order = order.map(|order| TurnOrder { player: mover, players, ..order }.after(Some(block)));
                    player = order.map_or(tower::next_player(mover, players), |order| order.player);
                    layout = Some(after);
                }
                Report::Order(announced) => order = Some(announced),
                Report::Bank(announced) => bank = Some(announced),
                Report::Corrected { layout: after, fallen: in_all } => (layout, fallen) = (Some(after), in_all),
                Report::Lost { .. } => return Err(BelievedError::Over),
                Report::Ended(outcome) if outcome.end == GameEnd::Collapse => return Err(BelievedError::Over),
                _ => continue,
            }
            agreed = latest.clone().filter(|tower| Some(tower.layout()) == layout).or(agreed);
        }
    }
    let tower = agreed.or(latest).ok_or(BelievedError::NoTower)?;
    let layout = layout.filter(|layout| (1..=MAX_LAYERS).contains(&layout.height())).unwrap_or_else(|| tower.layout());
    Ok(Stood { layout, tower, player, fallen, order, bank, played: now.saturating_sub(began.unwrap_or(now)) })
}

/// The tower at the start of a move, counted from 1 over all players, or by default of the last move begun.
pub fn tower_before_move(log: Reader, wanted: Option<u32>) -> Result<(u32, Tower), BelievedError> {
    let (mut seen, mut after_last_move): (Option<Tower>, Option<Layout>) = (None, None);
    let (mut current, mut found) = (1, None::<(u32, Tower)>);
    for entry in log {
        let tick = match entry {
            Ok(Entry::Tick(tick)) => tick,
            Ok(_) => continue,
            Err(LogError::Cut { .. }) if wanted.is_none() && found.is_some() => break,
            Err(error) => return Err(error.into()),
        };
        for (kind, report) in tick.reports() {
            match kind {
                "saw" => seen = Tower::deserialize(report).ok().filter(is_sound),
                "corrected" => after_last_move = Layout::deserialize(&report["layout"]).ok(),
                "moved" | "laid_aside" => {
                    (current, after_last_move) = (current + 1, Layout::deserialize(&report["layout"]).ok())
                }
                _ => continue,
            }
            // The look that shows a move may be reported before the move or after it.
            let shows_last_move =
                |tower: &&Tower| after_last_move.as_ref().is_none_or(|after| tower.layout() == *after);
            let is_new = found.as_ref().is_none_or(|(number, _)| *number < current);
            if let Some(tower) = seen.as_ref().filter(shows_last_move).filter(|_| is_new) {
                if wanted == Some(current) {
                    return Ok((current, tower.clone()));
                }
                found = Some((current, tower.clone()));
            }
        }
    }
    match (found, wanted) {
        (None, _) => Err(BelievedError::NoTower),
        (Some((latest, _)), Some(wanted)) => Err(BelievedError::NoSuchMove { wanted, latest }),
        (Some(found), None) => Ok(found),
    }
}

fn is_sound(tower: &Tower) -> bool {
    !tower.blocks.is_empty() && tower.blocks.iter().all(|block| block.slot.layer < MAX_LAYERS)
}
