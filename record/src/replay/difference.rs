//! How something that today's program gave differs from what the log holds.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

/// Enough for a packet to every servo, or a reason.
const SHOWN_CHARACTERS: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub time_s: f64,
    /// `command`, `verdict`, `choice`, `plan`, `digest`, a vision job's name or a report's kind.
    pub what: String,
    /// Where in it the two differ most, as in `tower.blocks.3.pose`; empty when both are given whole.
    pub path: String,
    pub recorded: Value,
    pub replayed: Value,
}

impl Difference {
    pub(crate) fn whole(time: Duration, what: &str, recorded: Value, replayed: Value) -> Self {
        Self { time_s: time.as_secs_f64(), what: what.into(), path: String::new(), recorded, replayed }
    }

    /// A field that only `replayed` has is no difference: a later release may say more.
    pub(crate) fn between(time: Duration, what: &str, recorded: &Value, replayed: &Value) -> Option<Self> {
        let Gap { mut path, recorded, replayed, .. } = widest_gap(recorded, replayed)?;
        path.reverse();
        Some(Self { path: path.join("."), ..Self::whole(time, what, recorded.clone(), replayed.clone()) })
    }

    /// Whether it is in what the robot measured, and not in what it decided or commanded.
    pub fn is_estimate(&self) -> bool {
        ["state", "saw", "survey", "look", "find_tool", "find_markers", "start_tracking", "track", "watch", "identify"]
            .contains(&&*self.what)
    }

    /// Whether the robot would have done something else, and not only held another number.
    pub fn changes_course(&self) -> bool {
        ["command", "verdict", "choice", "moved", "fault", "ended"].contains(&&*self.what)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value: &Value| {
            let text = if value.is_null() { "nothing".into() } else { value.to_string() };
            let cut = if text.chars().count() > SHOWN_CHARACTERS { "…" } else { "" };
            text.chars().take(SHOWN_CHARACTERS).collect::<String>() + cut
        };
        let place = if self.path.is_empty() { String::new() } else { format!(" at {}", self.path) };
        let (recorded, replayed) = (show(&self.recorded), show(&self.replayed));
        let heading = format!("{:.2} s: {} differs{place}", self.time_s, self.what);
        // A log's text must not reach the terminal as control codes.
        let [heading, recorded, replayed] =
            [heading, recorded, replayed].map(|text| text.replace(char::is_control, " "));
        write!(out, "{heading}\n  recorded: {recorded}\n  replayed: {replayed}")
    }
}

struct Gap<'a> {
    /// Innermost first.
    path: Vec<String>,
    recorded: &'a Value,
    replayed: &'a Value,
    width: f64,
}

fn widest_gap<'a>(recorded: &'a Value, replayed: &'a Value) -> Option<Gap<'a>> {
    if recorded == replayed {
        return None;
    }
    let here = |width| Some(Gap { path: Vec::new(), recorded, replayed, width });
    let parts: Vec<_> = match (recorded, replayed) {
        (Value::Number(old), Value::Number(new)) => return here((old.as_f64()? - new.as_f64()?).abs()),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).enumerate().map(|(index, pair)| (index.to_string(), pair)).collect()
        }
        (Value::Object(old), Value::Object(new)) if old.keys().all(|key| new.contains_key(key)) => {
            old.iter().map(|(key, old)| (key.clone(), (old, &new[key]))).collect()
        }
        _ => return here(f64::INFINITY),
    };
    let gaps = parts.into_iter().filter_map(|(step, (old, new))| {
        let mut gap = widest_gap(old, new)?;
        gap.path.push(step);
        Some(gap)
    });
    gaps.reduce(|widest, gap| if gap.width > widest.width { gap } else { widest })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(recorded: Value, replayed: Value) -> Option<String> {
        Difference::between(Duration::from_secs(2), "look", &recorded, &replayed).map(|found| found.to_string())
    }

    #[test]
    fn the_widest_gap_is_named_and_both_sides_are_shown() {
        let found =
            shown(json!({ "a": [1.0, 2.0], "b": [{ "c": 3.0 }] }), json!({ "a": [1.1, 2.0], "b": [{ "c": 4.5 }] }));
        assert_eq!(found.unwrap(), "2.00 s: look differs at b.0.c\n  recorded: 3.0\n  replayed: 4.5");
        assert!(shown(json!([0.1]), json!([0.1 + f64::EPSILON])).is_some());
    }

    #[test]
    fn a_new_field_is_no_difference_but_a_lost_one_is() {
        assert_eq!(shown(json!({ "a": 1 }), json!({ "a": 1, "b": 2 })), None);
        assert!(shown(json!({ "a": 1, "b": 2 }), json!({ "a": 1 })).is_some());
    }
}
