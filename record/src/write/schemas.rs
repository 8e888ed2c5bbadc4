//! The JSON topics' schemas, from which a viewer learns what it can plot.
//!
//! Foxglove and Lichtblick need `properties` on every object and one plain type for each, and take no array of
//! arrays. A field that may be null, or that has several forms, is therefore in the messages but not named here.

use serde_json::{Map, Value, json};

#[derive(Clone, Copy)]
pub(super) struct Schema {
    pub name: &'static str,
    /// A message in which each value is the name of its type.
    shape: fn() -> Value,
}

pub(super) const HEADER: Schema = Schema {
    name: "jenga.Header",
    shape: || {
        json!({
            "format_version": "integer", "program_version": "string", "platform": "string",
            "started_unix_s": "integer", "rig": "string",
            "game": { "players": ["string"], "names": ["string"], "first_player": "integer" },
        })
    },
};

pub(super) const TICK: Schema = Schema {
    name: "jenga.Tick",
    shape: || {
        let bytes = json!({ "link": "string", "hex": "string" });
        let region = json!({
            "x_px": "integer", "y_px": "integer", "width_px": "integer", "height_px": "integer", "shrink": "integer",
        });
        let frame = json!({ "ticket": "integer", "region": region });
        json!({
            "time_ns": "integer",
            "inputs": [{
                "bytes": bytes, "link_lost": { "link": "string", "cause": "string" }, "frame": frame,
                "vision": { "ticket": "integer" }, "plan": { "ticket": "integer" },
            }],
            "outputs": [{
                "bytes": bytes, "frame": frame,
                "vision": { "ticket": "integer", "job": "string" }, "plan": { "ticket": "integer" },
            }],
        })
    },
};

pub(super) const RESULT: Schema = Schema {
    name: "jenga.Result",
    shape: || {
        json!({
            "end": "string", "robot_moves": "integer", "layers": "integer", "probes": "integer", "digest": "string",
            "game_time_s": "number", "wall_time_s": "number",
        })
    },
};

pub(super) const SENSORS: Schema = Schema {
    name: "jenga.Sensors",
    shape: || {
        json!({
            "force_n": "number", "table_angle_rad": "number", "temperatures_c": ["number"], "voltages_v": ["number"],
        })
    },
};

pub(super) const REPORT: Schema = Schema {
    name: "jenga.Report",
    shape: || {
        let slot = json!({ "layer": "integer", "slot": "integer" });
        let player = json!({ "player": "integer" });
        json!({
            "doing": "string",
            "decided": {
                "reason": "string", "candidates": [{ "slot": slot, "p_loose": "number", "p_collapse": "number" }],
            },
            "probed": {
                "probed": { "slot": slot, "verdict": "string", "force_n": "number", "layers_above_moved_m": "number" },
                "samples": [{
                    "time_s": "number", "advance_m": "number", "force_n": "number", "layers_above_moved_m": "number",
                }],
            },
            "moved": { "player": "integer", "made": { "from": slot, "to": slot } },
            "laid_aside": { "player": "integer", "from": slot },
            "corrected": { "fallen": "integer" },
            "turn": player,
            "called": { "player": "integer", "call": "string" },
            "lost": player,
            "asked": { "question": "string", "options": ["string"] },
            "fault": "string",
            "ended": { "end": "string", "robot_moves": "integer", "layers": "integer", "probes": "integer" },
        })
    },
};

impl Schema {
    pub fn json(&self) -> Value {
        describe(&(self.shape)())
    }
}

fn describe(shape: &Value) -> Value {
    match shape {
        Value::Object(fields) => {
            let properties: Map<_, _> = fields.iter().map(|(name, shape)| (name.clone(), describe(shape))).collect();
            json!({ "type": "object", "properties": properties })
        }
        Value::Array(_) => json!({ "type": "array", "items": describe(&shape[0]) }),
        kind => json!({ "type": kind }),
    }
}
