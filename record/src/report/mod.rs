//! A game as one web page that needs nothing else and runs no script.

mod html;
mod video;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use controller::event::Game;
use serde::Deserialize;
use serde_json::{Value, json};
use tower::Identity;
use tower::files::{Destination, FileError, folder_of};

use crate::format::{items, to_json};
use crate::narrate::clock;
use crate::{Entry, Extent, Header, Reader, Received, Tick};

pub use video::{video_report, video_report_destination};

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const CANDIDATES_SHOWN: usize = 6;
/// Ten seconds of the player's state reports.
const FORCES_KEPT: usize = 100;
const STEPS_KEPT: usize = 5;

/// Writes as much of the log as is readable. Of existing files it replaces only an earlier report of the same game.
pub fn report(header: &Header, log: Reader, path: &Path) -> Result<Extent, FileError> {
    let opening = opening(header);
    let destination = Destination::new(path, |earlier| earlier.starts_with(opening.as_bytes()))?;
    let (head, mut body, extent) =
        compose(header, log, folder_of(path)).map_err(|cause| FileError::Write { path: path.to_owned(), cause })?;
    destination.write_with(|file| {
        file.write_all(head.as_bytes())?;
        io::copy(&mut body, file)?;
        file.write_all(b"</html>\n")
    })?;
    Ok(extent)
}

/// How every report of one game begins.
fn opening(header: &Header) -> String {
    let game = blake3::hash(to_json(header).to_string().as_bytes());
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=generator content=jenga>\n\
         <meta name=game content={game}>\n"
    )
}

/// The summary comes first and is known last, so the moves wait in a file in `folder` and not in memory.
fn compose(header: &Header, log: Reader, folder: &Path) -> io::Result<(String, File, Extent)> {
    let mut page = Page::new(header, tempfile::tempfile_in(folder)?);
    let mut trouble = None;
    for entry in log {
        match entry {
            Ok(entry) => page.entry(entry)?,
            Err(error) => trouble = Some(error.to_string()),
        }
    }
    page.close_section()?;
    let extent = if trouble.is_some() { Extent::ReadablePart } else { Extent::Whole };
    let head = opening(header) + &page.head(trouble);
    let mut body = page.body.into_inner()?;
    body.rewind()?;
    Ok((head, body, extent))
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Move,
    LastSeconds,
}

struct Page<'a> {
    header: &'a Header,
    body: BufWriter<File>,
    open: Option<Section>,
    links: String,
    moves: u32,
    mishaps: u32,
    now: Duration,
    attempt: Value,
    /// The latest of the frames that show the most, since the last move.
    picture: Option<(u64, Duration, Arc<[u8]>)>,
    recent_forces: VecDeque<[f64; 2]>,
    recent_steps: VecDeque<String>,
    result: Value,
}

impl<'a> Page<'a> {
    fn new(header: &'a Header, body: File) -> Self {
        Self {
            header,
            body: BufWriter::new(body),
            open: None,
            links: String::new(),
            moves: 0,
            mishaps: 0,
            now: Duration::ZERO,
            attempt: Value::Null,
            picture: None,
            recent_forces: VecDeque::new(),
            recent_steps: VecDeque::new(),
            result: Value::Null,
        }
    }

    fn entry(&mut self, entry: Entry) -> io::Result<()> {
        match entry {
            Entry::Tick(tick) => self.tick(&tick)?,
            Entry::LastSeconds { taken, jpeg } => {
                self.enter(Section::LastSeconds)?;
                writeln!(self.body, "{}", html::picture(&jpeg, &format!("{:.1} s", taken.as_secs_f64())))?;
            }
            Entry::Trace { level: "WARNING" | "ERROR", text, .. } => self.alarm("Warning", &html::text(&text))?,
            Entry::Trace { .. } => {}
            Entry::Result(result) => self.result = result,
        }
        Ok(())
    }

    fn tick(&mut self, tick: &Tick) -> io::Result<()> {
        self.now = tick.time();
        for input in &tick.inputs {
            if let Received::Frame { region, jpeg, .. } = input {
                let pixels = u64::from(region.width_px) * u64::from(region.height_px) / u64::from(region.shrink.max(1));
                if self.picture.as_ref().is_none_or(|(most, ..)| pixels >= *most) {
                    self.picture = Some((pixels, self.now, jpeg.clone()));
                }
            }
        }
        for (kind, report) in tick.reports() {
            match kind {
                "state" => {
                    let point = report["force_n"].as_f64().map(|force_n| [self.now.as_secs_f64(), force_n]);
                    keep_latest(&mut self.recent_forces, point, FORCES_KEPT);
                }
                "doing" => {
                    let step = format!("<li>{:.1} s: {}", self.now.as_secs_f64(), html::value(report));
                    keep_latest(&mut self.recent_steps, Some(step), STEPS_KEPT);
                }
                "decided" => self.decision(report)?,
                "probed" => self.probe(report)?,
                "moved" => self.moved(report)?,
                "laid_aside" => self.moved(&json!({
                    "player": report["player"],
                    "made": { "from": report["from"] },
                    "layout": report["layout"],
                "block": report["block"],
                }))?,
                "called" => self.alarm(&self.name(&report["player"]), &html::value(&report["call"]))?,
                "asked" => self.alarm("Question", &html::value(&report["question"]))?,
                "corrected" => self.alarm("Correction", "the tower changed other than by a move.")?,
                "fault" => self.alarm("Fault", &html::value(report))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn decision(&mut self, decision: &Value) -> io::Result<()> {
        self.enter(Section::Move)?;
        self.attempt = decision["attempt"].clone();
        let take = &self.attempt["take"];
        let choice = if take.is_null() { "No safe move".into() } else { format!("Chose {}", html::slot(take)) };
        writeln!(
            self.body,
            "<h3><time>{}</time> {choice}</h3><p>{}</p>",
            clock(self.now),
            html::value(&decision["reason"])
        )?;
        writeln!(self.body, "<table><tr><th>Candidate<th>Loose<th>Collapse")?;
        for (rank, candidate) in items(&decision["candidates"]).enumerate() {
            let chosen = candidate["slot"] == *take;
            if rank < CANDIDATES_SHOWN || chosen {
                let (class, slot) = (if chosen { " class=chosen" } else { "" }, html::slot(&candidate["slot"]));
                let [loose, collapse] = ["p_loose", "p_collapse"].map(|key| html::number(&candidate[key], 100.0, 1));
                writeln!(self.body, "<tr{class}><td>{slot}<td>{loose}%<td>{collapse}%")?;
            }
        }
        writeln!(self.body, "</table><p class=note>Candidates in all: {}.</p>", items(&decision["candidates"]).count())
    }

    fn probe(&mut self, report: &Value) -> io::Result<()> {
        self.enter(Section::Move)?;
        let probed = &report["probed"];
        let start_m = report["samples"][0]["advance_m"].as_f64().unwrap_or(0.0);
        let point =
            |sample: &Value| Some([(sample["advance_m"].as_f64()? - start_m) * 1000.0, sample["force_n"].as_f64()?]);
        let points: Vec<_> = items(&report["samples"]).filter_map(point).collect();
        let levels: Vec<_> = [("expected", "expected_force_n"), ("limit", "force_limit_n")]
            .iter()
            .filter_map(|&(name, key)| Some((name, self.attempt[key].as_f64()?)))
            .collect();
        writeln!(
            self.body,
            "<p><time>{}</time> Pushed {}: <b class={}>{}</b> at {} N; the layers above moved {} mm.</p>{}",
            clock(self.now),
            html::slot(&probed["slot"]),
            if probed["verdict"] == "loose" { "loose" } else { "stuck" },
            html::value(&probed["verdict"]),
            html::number(&probed["force_n"], 1.0, 2),
            html::number(&probed["layers_above_moved_m"], 1000.0, 2),
            html::force_chart(&points, "advance (mm)", &levels),
        )
    }

    fn moved(&mut self, moved: &Value) -> io::Result<()> {
        self.enter(Section::Move)?;
        let (who, from, to) = (self.name(&moved["player"]), html::slot(&moved["made"]["from"]), &moved["made"]["to"]);
        let whither = if to.is_null() { "and laid it aside".into() } else { format!("to {}", html::slot(to)) };
        let block = Identity::deserialize(&moved["block"]).ok().filter(|block| !block.is_blank());
        let what = block.map(|block| format!(" ({block})")).unwrap_or_default();
        writeln!(self.body, "<h3><time>{}</time> {who} took {from}{what} {whither}</h3>", clock(self.now))?;
        let picture = self.take_picture();
        writeln!(self.body, "<div class=row>{picture}{}</div></section>", html::tower(moved))?;
        self.moves += 1;
        self.open = None;
        Ok(())
    }

    /// Escaped.
    fn name(&self, player: &Value) -> String {
        let game = Game::deserialize(&self.header.game).unwrap_or_default();
        let index = player.as_u64().and_then(|index| u8::try_from(index).ok());
        index.map_or("A player".into(), |index| html::text(&game.name(index.into())))
    }

    fn alarm(&mut self, kind: &str, escaped: &str) -> io::Result<()> {
        writeln!(self.body, "<p class=fault><time>{}</time> <b>{kind}:</b> {escaped}</p>", clock(self.now))
    }

    fn take_picture(&mut self) -> String {
        let draw =
            |(_, taken, jpeg): (_, _, Arc<[u8]>)| html::picture(&jpeg, &format!("The camera at {}", clock(taken)));
        self.picture.take().map(draw).unwrap_or_default()
    }

    fn enter(&mut self, section: Section) -> io::Result<()> {
        if self.open == Some(section) {
            return Ok(());
        }
        self.close_section()?;
        self.open = Some(section);
        let (id, title) = match section {
            Section::Move => (format!("move-{}-{}", self.moves + 1, self.mishaps), format!("Move {}", self.moves + 1)),
            Section::LastSeconds => (format!("last-seconds-{}", self.mishaps), "The last seconds".into()),
        };
        self.links += &format!("<a href=\"#{id}\">{title}</a> ");
        writeln!(self.body, "<section id=\"{id}\"><h2>{title}</h2>")?;
        if section == Section::LastSeconds {
            self.mishaps += 1;
            let chart = html::force_chart(self.recent_forces.make_contiguous(), "game time (s)", &[]);
            let steps: String = self.recent_steps.iter().map(String::as_str).collect();
            writeln!(self.body, "<div class=row>{chart}<ul>{steps}</ul></div><div class=\"row strip\">")?;
        }
        Ok(())
    }

    fn close_section(&mut self) -> io::Result<()> {
        match self.open.take() {
            Some(Section::Move) => {
                let picture = self.take_picture();
                writeln!(self.body, "<h3>No block was moved</h3><div class=row>{picture}</div></section>")
            }
            Some(Section::LastSeconds) => writeln!(self.body, "</div></section>"),
            None => Ok(()),
        }
    }

    fn head(&self, trouble: Option<String>) -> String {
        let Header { simulation, program_version, game, .. } = self.header;
        let rig = match simulation {
            Value::Null => "Serial ports and a camera, in real time".into(),
            _ => format!(
                "Simulated: seed {}, errors {}",
                html::value(&simulation["seed"]),
                html::value(&simulation["errors"])
            ),
        };
        let players = items(&game["players"]).map(html::value).collect::<Vec<_>>().join(", ");
        let mut rows = vec![("Rig", rig), ("Players", players), ("Game time", clock(self.now))];
        let facts = [
            ("Variant", "variant"),
            ("End", "end"),
            ("Fault", "fault"),
            ("Robot moves", "robot_moves"),
            ("Probes", "probes"),
            ("Layers", "layers"),
            ("Digest", "digest"),
        ];
        let known = facts.into_iter().filter(|(_, key)| !self.result[key].is_null());
        rows.extend(known.map(|(name, key)| (name, html::value(&self.result[key]))));
        rows.extend(self.result["loser"].is_u64().then(|| ("Loser", self.name(&self.result["loser"]))));
        rows.push(("Recorded by", format!("jenga {}", html::text(program_version))));
        let rows: String = rows.iter().map(|(name, value)| format!("<tr><th>{name}<td>{value}\n")).collect();
        let trouble = trouble.map(|text| format!("<p class=fault>{}</p>", html::text(&text))).unwrap_or_default();
        format!(
            "<meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n<title>A game of Jenga</title>\n\
             <style>\n{}</style>\n<h1>A game of Jenga</h1>\n{trouble}<table>\n{rows}</table>\n<nav>{}</nav>\n",
            include_str!("style.css"),
            self.links
        )
    }
}

fn keep_latest<T>(kept: &mut VecDeque<T>, new: Option<T>, most: usize) {
    kept.extend(new);
    kept.drain(..kept.len().saturating_sub(most));
}
