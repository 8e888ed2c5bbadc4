//! `jenga replay`: a game's log, or a video or force table from another tool.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use perception::input::load_calibration;
use planner::Verdict;
use record::{Difference, Extent, LogError, Reader, Replay, Replayed, SeenMove, Setting, Until, VideoError};
use serde_json::json;
use tower::files::FileError;
use web::{Recording, RecordingError};

use crate::failure::Failure;
use crate::game::page::serving;
use crate::interrupt::Interrupt;
use crate::output::{say, tell};

/// How many small differences of one kind the terminal shows before it only counts them.
const SHOWN_OF_A_KIND: u64 = 3;
const TABLE_EXTENSIONS: [&str; 4] = ["csv", "tsv", "tab", "txt"];
const VIDEO_EXTENSIONS: [&str; 14] =
    ["avi", "flv", "h264", "m4v", "mjpeg", "mjpg", "mkv", "mov", "mp4", "mpeg", "mpg", "ogv", "webm", "wmv"];
const LOG_OPTIONS: [&str; 7] = ["--against-sim", "--check", "--set", "--until", "--report", "--export", "--page"];
const PROGRESS_PERIOD: Duration = Duration::from_secs(5);
const INTERRUPT_NOTICED_WITHIN: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(mut_group("serving", |options| options.requires("page")))]
pub struct Args {
    /// A log (.mcap), a table of forces (.csv) or a video
    file: PathBuf,
    /// Stop with status 1 at the first decision or command that differs from the log, and show both
    #[arg(long)]
    check: bool,
    /// Change a key of the log's rig file, and show what would have been different
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Setting>,
    /// Stop at a game time (90, 90.5s, 1:30) or after a move (move:3)
    #[arg(long, value_name = "WHEN")]
    until: Option<Until>,
    /// Write the recorded game as one web page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Write the recorded game as CSV files and frames
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// For a video: its camera's calibration, from ROS, OpenCV or Kalibr [default: estimated]
    #[arg(long, value_name = "INFO.yaml")]
    camera: Option<PathBuf>,
    /// Drive the simulated twin of the log's rig with its commands, and show where the two part
    #[arg(long, conflicts_with_all = ["check", "set", "report", "export", "page"])]
    against_sim: bool,
    /// Serve the recorded game with a timeline, until Ctrl-C, in place of running the player again
    #[arg(long, conflicts_with_all = ["check", "set", "report", "export"])]
    page: bool,
    #[command(flatten)]
    serving: serving::Args,
}

enum Kind {
    Log,
    Forces,
    Video,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    match kind_of(&args.file) {
        Kind::Log if args.page => args.allow_only(&LOG_OPTIONS, "a log").and_then(|()| serve_log(&args, json)),
        Kind::Log if args.against_sim => args.allow_only(&LOG_OPTIONS, "a log").and_then(|()| against_sim(&args, json)),
        Kind::Log => args.allow_only(&LOG_OPTIONS, "a log").and_then(|()| replay_log(&args, json)),
        Kind::Forces => args.allow_only(&[], "a table of forces").and_then(|()| judge_forces(&args.file, json)),
        Kind::Video => {
            args.allow_only(&["--until", "--camera", "--report"], "a video").and_then(|()| watch_video(&args, json))
        }
    }
}

/// By its first bytes, and then by its name. What is nothing else is left to the log reader to explain.
fn kind_of(path: &Path) -> Kind {
    let mut start = Vec::new();
    // Reading a pipe here would take its start away from whoever reads it next.
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(16).read_to_end(&mut start));
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        _ if start.starts_with(b"\x89MCAP") => Kind::Log,
        name if TABLE_EXTENSIONS.contains(&name) => Kind::Forces,
        name if VIDEO_EXTENSIONS.contains(&name) => Kind::Video,
        _ if matches!(start.get(4..8), Some(b"ftyp")) || matches!(start.get(8..12), Some(b"AVI ")) => Kind::Video,
        _ => Kind::Log,
    }
}

impl Args {
    fn allow_only(&self, allowed: &[&str], kind: &str) -> Result<(), Failure> {
        let given = [
            ("--against-sim", self.against_sim),
            ("--check", self.check),
            ("--set", !self.set.is_empty()),
            ("--until", self.until.is_some()),
            ("--report", self.report.is_some()),
            ("--export", self.export.is_some()),
            ("--camera", self.camera.is_some()),
            ("--page", self.page),
        ];
        given.iter().find(|(option, given)| *given && !allowed.contains(option)).map_or(Ok(()), |(option, _)| {
            let file = self.file.display();
            Err(Failure::bad_input(format!("{option} does not apply to {kind}, such as {file}. Leave it out.")))
        })
    }
}

fn serve_log(args: &Args, json: bool) -> Result<(), Failure> {
    let (header, log) = Reader::open(&args.file).map_err(Failure::bad_input)?;
    let (recording, server) = Recording::serve(&header, args.serving.doors()).map_err(|error| match error {
        RecordingError::Rig(_) => Failure::bad_input(error),
        _ => Failure::not_done(error),
    })?;
    let (interrupt, mut ended) = (Interrupt::catch()?, false);
    let _launcher = serving::announce(&server, args.serving.open, json);
    tell("Ctrl-C closes it.", json);
    let entries = log.until(args.until).take_while(|_| {
        ended = interrupt.take();
        !ended
    });
    if let Err(error) = recording.read(entries) {
        tracing::warn!("{error} The timeline ends there.");
    }
    while !ended && !interrupt.take() {
        std::thread::sleep(INTERRUPT_NOTICED_WITHIN);
    }
    Ok(())
}

fn against_sim(args: &Args, json: bool) -> Result<(), Failure> {
    let report = crate::game::twin::compare(&args.file, args.until)?;
    say(if json { json!(report).to_string() } else { report.to_string() });
    Ok(())
}

fn replay_log(args: &Args, json: bool) -> Result<(), Failure> {
    let open =
        || Reader::open(&args.file).map(|(header, log)| (header, log.until(args.until))).map_err(Failure::bad_input);
    let (header, log) = open()?;
    let replay = match Replay::new(&header, &args.set, args.check) {
        Err(error @ record::ReplayError::Setting { .. }) => return Err(Failure::bad_input(error)),
        replay => replay,
    };
    let wrote = |path: &Path, extent| {
        let part = if extent == Extent::Whole { "" } else { ", from the part of the log that is readable" };
        tell(format!("Wrote {}{part}.", path.display()), json);
    };
    if let Some(path) = &args.report {
        wrote(path, record::report(&header, open()?.1, path).map_err(Failure::bad_input)?);
    }
    if let Some(folder) = &args.export {
        wrote(folder, record::export(&header, open()?.1, folder).map_err(Failure::bad_input)?);
    }
    let replay = replay.map_err(Failure::bad_input)?;
    let (started, mut narrator) = (Instant::now(), replay.narrator());
    let show_difference = |difference: &Difference, earlier: u64| {
        if json {
            say(json!({ "difference": difference }));
        } else if !args.check && (difference.changes_course() || earlier < SHOWN_OF_A_KIND) {
            say(difference);
        }
    };
    let narrate = |now, report: &_| narrator.tell(now, report).into_iter().for_each(|text| tell(text, json));
    let replayed = replay.run(log, narrate, show_difference);
    conclude(replayed, started.elapsed().as_secs_f64(), args.check, json)
}

fn conclude(replayed: Replayed, wall_time_s: f64, check: bool, json: bool) -> Result<(), Failure> {
    let Replayed { robot_moves, digest, complete, differences, first_difference, .. } = &replayed;
    let (game_time_s, identical) = (replayed.game_time.as_secs_f64(), first_difference.is_none());
    let compared_until_s = replayed.lost_course_at.map(|time| time.as_secs_f64());
    if json {
        say(json!({
            "robot_moves": robot_moves, "digest": digest, "identical": identical, "complete": complete,
            "differences": differences, "first_difference": first_difference,
            "game_time_s": game_time_s, "wall_time_s": wall_time_s, "compared_until_s": compared_until_s,
        }));
    } else {
        let extent = if *complete { "all" } else { "the first" };
        say(format!(
            "Replayed {extent} {game_time_s:.1} s in {wall_time_s:.1} s. Robot moves: {robot_moves}. Digest: {digest}."
        ));
        let counts: Vec<_> =
            differences.iter().map(|(what, count)| format!("{} {count}", what.escape_debug())).collect();
        if identical {
            say("Every decision and command is identical to the log.");
        }
        if !counts.is_empty() {
            say(format!("Differences: {}.", counts.join(", ")));
        }
    }
    if let Some(parted_s) = compared_until_s {
        tracing::warn!(
            "this version's player parts from the recorded one at {parted_s:.2} s. \
             From there on the game is told as it was recorded, and nothing is compared."
        );
    }
    if let (Some(origin), false) = (&replayed.made_elsewhere, identical) {
        tracing::warn!("the log was made by {origin}, and another version or processor may compute other numbers.");
    }
    match (&replayed.trouble, first_difference) {
        (_, Some(difference)) if check => {
            let cause =
                replayed.first_estimate.as_ref().map(|first| format!("\nThe first estimate that differed:\n{first}"));
            Err(Failure::not_done(format!("the replay is not as recorded.\n{difference}{}", cause.unwrap_or_default())))
        }
        (Some(cut @ LogError::Cut { .. }), _) => {
            tracing::warn!("{cut} The replay ends there.");
            Ok(())
        }
        (trouble, _) => trouble.as_ref().map_or(Ok(()), |error| Err(Failure::bad_input(error))),
    }
}

fn judge_forces(path: &Path, json: bool) -> Result<(), Failure> {
    let forces = record::judge_forces(path).map_err(Failure::bad_input)?;
    forces.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let verdicts: Vec<_> = forces.pushes.iter().map(|push| push.verdict).collect();
    if json {
        say(json!({ "verdicts": verdicts }));
        return Ok(());
    }
    for push in &forces.pushes {
        let verdict = if push.verdict == Verdict::Loose { "loose" } else { "stuck" };
        say(format!("Push {}: {verdict} (peak {:.3} N)", push.name, push.peak_force_n));
    }
    let loose = verdicts.iter().filter(|&&verdict| verdict == Verdict::Loose).count();
    say(format!("{loose} loose, {} stuck.", verdicts.len() - loose));
    Ok(())
}

fn watch_video(args: &Args, json: bool) -> Result<(), Failure> {
    let until = match args.until {
        Some(Until::Move(_)) => return Err(Failure::bad_input("for a video, give --until a time, such as 1:30.")),
        Some(Until::Time(time)) => Some(time),
        None => None,
    };
    // The video reader would take a missing file for an unplugged camera.
    args.file.metadata().map_err(|cause| Failure::bad_input(FileError::Read { path: args.file.clone(), cause }))?;
    let intrinsics = args.camera.as_deref().map(load_calibration).transpose().map_err(Failure::bad_input)?;
    let report = args.report.as_deref().map(|path| record::video_report_destination(&args.file, path));
    let report = report.transpose().map_err(Failure::bad_input)?;
    let mut told_at = Instant::now();
    let progress = |time: Duration, moves: &[SeenMove]| {
        if told_at.elapsed() > PROGRESS_PERIOD {
            told_at = Instant::now();
            tell(format!("Watched {:.0} s. Moves so far: {}.", time.as_secs_f64(), moves.len()), true);
        }
    };
    let watched = record::watch_video(&args.file, intrinsics, until, progress).map_err(|error| match error {
        VideoError::File(_) => Failure::bad_input(error),
        VideoError::NoTower(_) => Failure::not_done(format!("{}: {error}", args.file.display())),
    })?;
    let (length_s, lost_at_s) = (watched.length.as_secs_f64(), watched.lost_at.map(|time| time.as_secs_f64()));
    if let Some((destination, path)) = report.zip(args.report.as_ref()) {
        destination.write(record::video_report(&args.file, &watched).as_bytes()).map_err(Failure::bad_input)?;
        tell(format!("Wrote {}.", path.display()), json);
    }
    let fell_at_s = watched.fell_at.map(|time| time.as_secs_f64());
    if json {
        let as_json = |made: &SeenMove| json!({ "time_s": made.time.as_secs_f64(), "from": made.from, "to": made.to });
        let moves: Vec<_> = watched.moves.iter().map(as_json).collect();
        say(
            json!({ "moves": moves, "layers": watched.layout.rows(), "video_time_s": length_s, "lost_at_s": lost_at_s, "fell_at_s": fell_at_s }),
        );
    } else {
        for (number, made) in (1..).zip(&watched.moves) {
            let from = made.from.map_or("a slot out of sight".into(), |slot| slot.to_string());
            say(format!("{:7.1} s  Move {number}: {from} to {}", made.time.as_secs_f64(), made.to));
        }
        if let Some(at_s) = fell_at_s {
            let what =
                if fell_at_s == lost_at_s { "is not seen again: it fell, or something hides it" } else { "fell" };
            say(format!("{at_s:7.1} s  The tower {what}."));
        }
        say(format!("{}Moves seen in {length_s:.1} s: {}.", watched.layout, watched.moves.len()));
    }
    watched
        .trouble
        .map_or(Ok(()), |error| Err(Failure::bad_input(format!("{error} The first {length_s:.1} s were readable."))))
}
