//! Advice on a photo that someone sends from the page. Nothing of it is kept, and it never reaches the game.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use perception::input::Picture;
use perception::see::{Advised, Known, see};
use planner::{Drawing, Settings, advise};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Answer {
    reason: String,
    /// Bottom first.
    layers: Vec<String>,
    withheld: usize,
    /// The photo with the advice drawn on it, in base64.
    png: String,
}

/// Takes a second or two of one core.
pub(crate) fn answer(photo: &[u8]) -> Result<Answer, Box<dyn std::error::Error>> {
    let picture = Picture::decode(photo, Path::new("the file"))?;
    let seen = see(&picture, &Known::default())?;
    let drawing = Drawing { layout: seen.tower.layout(), unknown: seen.unknown_slots().collect() };
    let advice = advise(&drawing, Some(&seen.tower), Settings::default())?;
    let png = BASE64_STANDARD.encode(seen.overlay(&picture, Advised { take: advice.take(), place: advice.place() })?);
    Ok(Answer { reason: advice.decision.reason, layers: seen.layers, withheld: advice.withheld.len(), png })
}
