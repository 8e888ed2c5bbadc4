//! The moves in a video as one web page.

use std::path::Path;

use serde_json::json;
use tower::files::{Destination, FileError};

use super::{POLICY, html};
use crate::WatchedVideo;
use crate::narrate::clock;

/// Of existing files it replaces only an earlier report of a video of this name.
pub fn video_report_destination<'a>(video: &Path, path: &'a Path) -> Result<Destination<'a>, FileError> {
    let opening = opening(video);
    Destination::new(path, move |earlier| earlier.starts_with(opening.as_bytes()))
}

fn opening(video: &Path) -> String {
    let name = html::text(&video.file_name().unwrap_or_default().to_string_lossy());
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=generator content=jenga>\n<title>{name}</title>\n"
    )
}

pub fn video_report(video: &Path, watched: &WatchedVideo) -> String {
    let picture = |time| {
        let kept = watched.pictures.iter().find(|(taken, _)| *taken == time);
        kept.map(|(_, jpeg)| html::picture(jpeg, &format!("The video at {}", clock(time)))).unwrap_or_default()
    };
    let mut page = format!(
        "{}<meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n<style>\n{}</style>\n<h1>A game of Jenga</h1>\n\
         <table><tr><th>Length<td>{}<tr><th>Moves seen<td>{}<tr><th>The tower fell<td>{}</table>\n",
        opening(video),
        include_str!("style.css"),
        clock(watched.length),
        watched.moves.len(),
        watched.fell_at.map_or("No".into(), clock),
    );
    for (number, made) in (1..).zip(&watched.moves) {
        let from = made.from.map_or("a slot out of sight".into(), |slot| slot.to_string());
        let (time, to, picture) = (clock(made.time), made.to, picture(made.time));
        page += &format!(
            "<section><h2>Move {number}</h2><h3><time>{time}</time> From {from} to {to}</h3><div class=row>{picture}</div></section>\n"
        );
    }
    let (tower, fall) =
        (html::tower(&json!({ "layout": watched.layout })), watched.fell_at.map(picture).unwrap_or_default());
    page + &format!("<section><h2>The tower as last seen</h2><div class=row>{fall}{tower}</div></section></html>\n")
}
