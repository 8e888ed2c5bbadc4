//! `jenga advise`: the moves for a picture or a tower file, best first.

use std::io::Read;
use std::path::{Path, PathBuf};

use perception::input::{Picture, load_calibration};
use perception::see::{Known, SeeError, Seen, see};
use planner::{Decision, Drawing, Job, Level, Planner, Settings};
use serde_json::json;
use tower::{BlockSet, BlockSize, Pose, Slot, Tower, files};

use crate::failure::Failure;
use crate::output::say;

const LARGEST_TOWER_FILE_BYTES: u64 = 64_000;
/// There is one decision to make, so its chances can be steadier than in play: within about 2 points.
const TOWERS: usize = 2048;
const PICTURE_ENDINGS: [&str; 10] = ["jpg", "jpeg", "png", "webp", "bmp", "tif", "tiff", "gif", "heic", "avif"];

#[derive(clap::Args)]
pub struct Args {
    /// A JPEG or PNG of the tower, or a text file with one layer a line, top first, such as #.#
    #[arg(value_name = "PICTURE|TOWER.txt")]
    input: PathBuf,
    /// Write the picture with the best block marked
    #[arg(long, value_name = "OUT.png")]
    overlay: Option<PathBuf>,
    /// The camera's calibration, as ROS camera_info or OpenCV YAML [default: from EXIF, or estimated]
    #[arg(long, value_name = "INFO.yaml")]
    camera: Option<PathBuf>,
    /// How many are playing. Alone, the aim is height; in company, that someone else fells the tower
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=4))]
    players: u8,
    /// How hard to try in company: easy, medium or hard
    #[arg(long, default_value_t)]
    level: Level,
    /// Advise a very steady hand, which also slides out blocks that bear a light load
    #[arg(long)]
    bold: bool,
    /// How many moves to print; --json gives all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    let photo = if is_picture(&args.input) { Some(look(&args)?) } else { None };
    let drawing = match &photo {
        Some((_, seen)) => Drawing { layout: seen.tower.layout(), unknown: seen.unknown_slots().collect() },
        None => read(&args)?,
    };
    let tower = standing(&drawing, photo.as_ref().map(|(_, seen)| &seen.tower), &args.input)?;

    let players = usize::from(args.players);
    let hand = if args.bold { Settings::ideal_hand(players) } else { Settings::default() };
    let settings = Settings { players, level: args.level, max_risk: 1.0, towers: TOWERS, ..hand };
    let set = BlockSet { count: tower.blocks.len(), size: BlockSize::CLASSIC };
    let doubtful = drawing.doubtful();
    let mut decision = Planner::new(set, settings).decide(&Job { news: vec![], tower, out_of_reach: doubtful.clone() });
    if decision.candidates.is_empty() && !doubtful.is_empty() {
        decision.reason = "Every move depends on a slot marked ?. A view toward a corner shows every slot.".into();
    }

    let best = decision.candidates.first().map(|candidate| candidate.slot);
    if let (Some(out), Some((picture, seen))) = (&args.overlay, &photo) {
        let marked = seen.overlay(picture, best).map_err(|error| unseen(&args.input, error))?;
        files::write_atomically(out, &marked).map_err(Failure::bad_input)?;
    }
    if json {
        let moves = decision.candidates.iter().map(|it| {
            json!({ "layer": it.slot.layer, "slot": it.slot.index, "p_loose": it.p_loose, "p_collapse": it.p_collapse })
        });
        say(json!({
            "moves": moves.collect::<Vec<_>>(),
            "place": decision.attempt.map(|attempt| attempt.place),
            "reason": decision.reason,
            "layers": rows(&drawing),
            "withheld": doubtful,
        }));
    } else {
        describe(&drawing, &decision, doubtful.len(), args.top);
    }
    Ok(())
}

/// By its name, or else by its first bytes. A pipe is not looked into, since that would use them up.
fn is_picture(path: &Path) -> bool {
    let named =
        path.extension().is_some_and(|ending| PICTURE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)));
    let mut start = [0; 4];
    let read = path.is_file() && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    named || (read && matches!(start, [0xFF, 0xD8, ..] | [0x89, b'P', b'N', b'G']))
}

fn read(args: &Args) -> Result<Drawing, Failure> {
    let text = files::read_text(&args.input, LARGEST_TOWER_FILE_BYTES).map_err(Failure::bad_input)?;
    let name = args.input.display();
    if args.overlay.is_some() || args.camera.is_some() {
        return Err(Failure::bad_input(format!(
            "--overlay and --camera are for pictures, and {name} is text. Leave them out."
        )));
    }
    text.parse().map_err(|error| Failure::bad_input(format!("{name}: {error}")))
}

fn look(args: &Args) -> Result<(Picture, Seen), Failure> {
    let is_input = |out: &&PathBuf| {
        let mut inputs = args.camera.iter().chain([&args.input]).filter_map(|input| input.canonicalize().ok());
        out.canonicalize().is_ok_and(|out| inputs.any(|input| input == out))
    };
    if let Some(out) = args.overlay.as_ref().filter(is_input) {
        return Err(Failure::bad_input(format!("the overlay would replace {}. Give it another name.", out.display())));
    }
    let intrinsics = args.camera.as_deref().map(load_calibration).transpose().map_err(Failure::bad_input)?;
    let picture = Picture::load(&args.input).map_err(Failure::bad_input)?;
    let seen = see(&picture, &Known { intrinsics, ..Known::default() }).map_err(|error| unseen(&args.input, error))?;
    Ok((picture, seen))
}

fn unseen(path: &Path, error: SeeError) -> Failure {
    let message = format!("{}: {error}", path.display());
    if error.is_bad_input() { Failure::bad_input(message) } else { Failure::not_done(message) }
}

/// The tower as measured, or neatly stacked where the measurements could not stand.
fn standing(drawing: &Drawing, measured: Option<&Tower>, path: &Path) -> Result<Tower, Failure> {
    let measured = measured.filter(|tower| Drawing::failing_layer(tower).is_none()).cloned();
    let tower = measured.unwrap_or_else(|| Tower::ideal(BlockSize::CLASSIC, &drawing.layout, &Pose::identity()));
    let Some(layer) = Drawing::failing_layer(&tower) else { return Ok(tower) };
    Err(Failure::not_done(format!(
        "{}: the tower as read could not stand on layer {}, so the picture was probably misread. \
         Take another toward a corner, or draw the tower in a text file.",
        path.display(),
        layer + 1
    )))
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
