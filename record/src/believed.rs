//! The tower as the player believed it to be, for the simulator to play on from.

use serde::Deserialize;
use serde_json::Value;
use tower::{Layout, Tower};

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
                "saw" => seen = sound_tower(report),
                "moved" => (current, after_last_move) = (current + 1, Layout::deserialize(&report["layout"]).ok()),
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

fn sound_tower(report: &Value) -> Option<Tower> {
    let tower = Tower::deserialize(report).ok()?;
    (!tower.blocks.is_empty() && tower.blocks.iter().all(|block| block.slot.layer < MAX_LAYERS)).then_some(tower)
}
