//! Pieces of a page. Whatever comes from a log enters through [`text`], a number or base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tower::{SLOTS_PER_LAYER, Slot};

use crate::format::items;

const CHART_SIZE: [f64; 2] = [400.0, 190.0];
/// Left, top, right, bottom.
const PLOT_EDGES: [f64; 4] = [56.0, 10.0, 390.0, 155.0];
const BLOCK_SIZE: [usize; 2] = [22, 13];
const LAYER_LABEL_WIDTH: usize = 22;

pub fn text(raw: &str) -> String {
    raw.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

/// A JSON value as text, with a dash for a missing one.
pub fn value(value: &Value) -> String {
    match value {
        Value::Null => "–".into(),
        Value::String(raw) => text(raw),
        other => text(&other.to_string()),
    }
}

pub fn number(value: &Value, scale: f64, decimals: usize) -> String {
    value.as_f64().map_or("–".into(), |number| format!("{:.decimals$}", number * scale))
}

pub fn slot(value: &Value) -> String {
    let index = |key: &str| u16::try_from(value[key].as_u64()?).ok().map(usize::from);
    index("layer").zip(index("slot")).map_or("–".into(), |(layer, index)| Slot::new(layer, index).to_string())
}

pub fn picture(jpeg: &[u8], caption: &str) -> String {
    let (data, caption) = (BASE64_STANDARD.encode(jpeg), text(caption));
    format!(
        "<figure><img alt=\"{caption}\" src=\"data:image/jpeg;base64,{data}\"><figcaption>{caption}</figcaption></figure>"
    )
}

/// Force against `across`, with a dashed line at each named level.
pub fn force_chart(points: &[[f64; 2]], across: &str, levels_n: &[(&str, f64)]) -> String {
    let [left, top, right, bottom] = PLOT_EDGES;
    let span = |values: &mut dyn Iterator<Item = f64>| {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        if low < high { (low, high) } else { (0.0, high.max(1.0)) }
    };
    let (first, last) = span(&mut points.iter().map(|point| point[0]));
    let forces_n = points.iter().map(|point| point[1]).chain(levels_n.iter().map(|level| level.1));
    let (low_n, high_n) = span(&mut forces_n.chain([0.0]));
    // Rounded outward to what the labels show.
    let (low_n, high_n) = ((low_n * 100.0).floor() / 100.0, (high_n * 100.0).ceil() / 100.0);
    let x = |value: f64| left + (value - first) / (last - first) * (right - left);
    let y = |force_n: f64| bottom - (force_n - low_n) / (high_n - low_n) * (bottom - top);
    let curve: String = points.iter().map(|point| format!("{:.1},{:.1} ", x(point[0]), y(point[1]))).collect();
    let level = |&(name, force_n): &(&str, f64)| {
        let (at, name) = (y(force_n), text(name));
        format!(
            "<path class=level d=\"M{left} {at:.1}H{right}\"/><text x={} y={:.1}>{name} {force_n:.2} N</text>",
            left + 6.0,
            (at + 13.0).min(bottom - 3.0)
        )
    };
    let ([width, height], levels) = (CHART_SIZE, levels_n.iter().map(level).collect::<String>());
    let (across, beside, below, middle) = (text(across), left - 4.0, bottom + 16.0, (left + right) / 2.0);
    format!(
        "<svg role=img aria-label=\"Force against {across}\" width={width} viewBox=\"0 0 {width} {height}\">\
         <path class=axis d=\"M{left} {top}V{bottom}H{right}\"/>{levels}<polyline class=curve points=\"{curve}\"/>\
         <g text-anchor=end><text x={beside} y={}>{high_n:.2} N</text><text x={beside} y={bottom}>{low_n:.2} N</text>\
         <text x={right} y={below}>{last:.1}</text></g><text x={left} y={below}>{first:.1}</text>\
         <text x={middle} y={below} text-anchor=middle>{across}</text></svg>",
        top + 6.0
    )
}

/// The tower after a move, with the emptied and the filled slot marked.
pub fn tower(moved: &Value) -> String {
    let layers: Vec<_> = items(&moved["layout"]["layers"]).collect();
    let [width, height] = BLOCK_SIZE;
    let mut shapes = String::new();
    for (layer, slots) in layers.iter().enumerate() {
        let y = (layers.len() - 1 - layer) * height + 1;
        shapes +=
            &format!("<text x={} y={} text-anchor=end>{}</text>", LAYER_LABEL_WIDTH - 4, y + height - 2, layer + 1);
        for index in 0..SLOTS_PER_LAYER {
            let is = |end: &str| moved["made"][end]["layer"] == layer && moved["made"][end]["slot"] == index;
            let class = match slots[index].as_bool() {
                _ if is("from") => "taken",
                _ if is("to") => "placed",
                Some(true) => "block",
                _ => continue,
            };
            let x = LAYER_LABEL_WIDTH + index * width;
            shapes += &format!("<rect class={class} x={x} y={y} width={} height={} />", width - 2, height - 2);
        }
    }
    let (all_width, all_height) = (LAYER_LABEL_WIDTH + SLOTS_PER_LAYER * width, layers.len() * height + 2);
    format!(
        "<svg role=img aria-label=\"The tower after the move\" width={all_width} height={all_height}>{shapes}</svg>"
    )
}
