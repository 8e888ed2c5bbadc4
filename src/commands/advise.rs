//! `jenga advise`: the moves for a picture or a tower file, best first.

use std::path::{Path, PathBuf};

use perception::input::{Picture, PictureError};
use perception::see::Advised;
use planner::{Advice, Decision, Drawing, Level, Settings, advise};
use serde_json::json;
use tower::{Slot, files};

use super::picture_args::{Photo, PictureArgs};
use crate::failure::Failure;
use crate::output::say;

const LARGEST_TOWER_FILE_BYTES: u64 = 64_000;
const PICTURE_ENDINGS: [&str; 11] = ["jpg", "jpeg", "png", "webp", "bmp", "tif", "tiff", "gif", "heic", "heif", "avif"];

#[derive(clap::Args)]
pub struct Args {
    /// A picture of the tower, or a text file with one layer a line, top first, such as #.#
    #[arg(value_name = "PICTURE|TOWER.txt")]
    input: PathBuf,
    #[command(flatten)]
    options: PictureArgs,
    /// How many are playing. Alone, the aim is height; in company, that someone else fells the tower
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=4))]
    players: u8,
    /// How hard to try in company: easy, medium or hard
    #[arg(long, default_value_t)]
    level: Level,
    /// Advise a very steady hand, which also flicks out blocks that bear a load
    #[arg(long)]
    bold: bool,
    /// How many moves to print; --json gives all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    let first = picture(&args.input)?;
    let photo = first.map(|first| args.options.look(&args.input, first, None)).transpose()?;
    let drawing = match &photo {
        Some(Photo { seen, .. }) => Drawing { layout: seen.tower.layout(), unknown: seen.unknown_slots().collect() },
        None => read(&args)?,
    };
    let players = usize::from(args.players);
    let hand = if args.bold { Settings::ideal_hand(players) } else { Settings::default() };
    let advice = advise(
        &drawing,
        photo.as_ref().map(|photo| &photo.seen.tower),
        Settings { players, level: args.level, ..hand },
    )
    .map_err(|error| {
        Failure::not_done(format!("{}: {error} Or draw the tower in a text file.", args.input.display()))
    })?;
    photo.map_or(Ok(()), |photo| photo.write_overlay(Advised { take: advice.take(), place: advice.place() }))?;
    let Advice { decision, withheld } = advice;
    if json {
        let moves = decision.candidates.iter().map(|it| {
            json!({ "layer": it.slot.layer, "slot": it.slot.index, "p_loose": it.p_loose, "p_collapse": it.p_collapse })
        });
        say(json!({
            "moves": moves.collect::<Vec<_>>(),
            "place": decision.attempt.map(|attempt| attempt.place),
            "reason": decision.reason,
            "layers": rows(&drawing),
            "withheld": withheld,
        }));
    } else {
        describe(&drawing, &decision, withheld.len(), args.top);
    }
    Ok(())
}

/// None for a file that is no picture by its name or its content. A pipe is not looked into, which would use it up.
fn picture(path: &Path) -> Result<Option<Picture>, Failure> {
    let named =
        path.extension().is_some_and(|ending| PICTURE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)));
    let is_text = || !path.is_file() || files::read_text(path, LARGEST_TOWER_FILE_BYTES).is_ok();
    if !named && is_text() {
        return Ok(None);
    }
    match Picture::load(path) {
        Err(PictureError::Format(_)) if !named => Ok(None),
        loaded => loaded.map(Some).map_err(Failure::bad_input),
    }
}

fn read(args: &Args) -> Result<Drawing, Failure> {
    let text = files::read_text(&args.input, LARGEST_TOWER_FILE_BYTES).map_err(Failure::bad_input)?;
    let name = args.input.display();
    if args.options.are_given() {
        return Err(Failure::bad_input(format!(
            "--overlay, --camera and more pictures go with a picture, and {name} is text. Leave them out."
        )));
    }
    text.parse().map_err(|error| Failure::bad_input(format!("{name}: {error}")))
}

/// Bottom first.
fn rows(drawing: &Drawing) -> Vec<String> {
    let mut rows = drawing.layout.rows();
    for &Slot { layer, index } in &drawing.unknown {
        if let Some(row) = rows.get_mut(layer) {
            row.replace_range(index..=index, "?");
        }
    }
    rows
}

fn describe(drawing: &Drawing, decision: &Decision, withheld: usize, top: usize) {
    let best = decision.candidates.first().map(|candidate| candidate.slot);
    for (layer, mut row) in rows(drawing).into_iter().enumerate().rev() {
        let here = best.filter(|best| best.layer == layer);
        if let Some(Slot { index, .. }) = here {
            row.replace_range(index..=index, "@");
        }
        say(format_args!("{:3}  {row}{}", layer + 1, if here.is_some() { "  <- best" } else { "" }));
    }
    say(format_args!("\n{}", decision.reason));
    if best.is_some() && top > 0 {
        say(format_args!("\n{:<18}{:>6}  Falls if pulled without feeling", "Block", "Loose"));
    }
    for candidate in decision.candidates.iter().take(top) {
        let (loose, falls) = (100.0 * candidate.p_loose, 100.0 * candidate.p_collapse);
        say(format_args!("{:<18}{loose:5.0}%  {falls:4.0}%", candidate.slot.to_string()));
    }
    if decision.candidates.len() > top {
        say(format_args!("and {} more: --top or --json lists them.", decision.candidates.len() - top));
    }
    if withheld > 0 {
        say(format_args!("Moves left out because they depend on a slot marked ?: {withheld}."));
    }
}
