//! Changing keys of a log's rig file from the command line.

use std::fmt;
use std::str::FromStr;

use rig::Rig;
use serde::Deserialize;
use toml::Value;

use super::error::ReplayError;

/// `KEY=VALUE`, where the key is a path through the rig file such as `camera.focal_px.0`.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    key: String,
    value: Value,
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) =
            text.split_once('=').ok_or("write KEY=VALUE, with a key of the rig file such as play.level")?;
        // A shell has taken the quotes off a word.
        let value = value.trim().parse().unwrap_or_else(|_| Value::from(value.trim()));
        Ok(Self { key: key.trim().into(), value })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}={}", self.key, self.value)
    }
}

impl Setting {
    fn apply(&self, mut place: &mut Value) -> Result<(), String> {
        for step in self.key.split('.') {
            let choices = match &*place {
                Value::Table(table) => format!("one of {}", table.keys().cloned().collect::<Vec<_>>().join(", ")),
                Value::Array(list) => format!("a number below {}", list.len()),
                _ => "nothing".into(),
            };
            let next = match step.parse::<usize>() {
                Ok(index) => place.get_mut(index),
                Err(_) => place.get_mut(step),
            };
            place = next.ok_or_else(|| format!("the rig file has no `{step}` there. In its place put {choices}."))?;
        }
        *place = self.value.clone();
        Ok(())
    }
}

pub(super) fn changed_rig(rig: &Rig, settings: &[Setting]) -> Result<Rig, ReplayError> {
    let refused = |settings: &[Setting], cause: String| ReplayError::Setting {
        settings: settings.iter().map(Setting::to_string).collect::<Vec<_>>().join(" "),
        cause,
    };
    let mut file: Value = toml::from_str(&rig.to_toml()).map_err(|error| refused(settings, error.to_string()))?;
    for setting in settings {
        setting.apply(&mut file).map_err(|cause| refused(std::slice::from_ref(setting), cause))?;
    }
    // Read by itself first, since an error in the text would give a line of a file that nobody has seen.
    Rig::deserialize(file.clone()).map_err(|error| refused(settings, error.to_string().trim().replace('\n', " ")))?;
    let text = toml::to_string(&file).map_err(|error| refused(settings, error.to_string()))?;
    Rig::from_toml(&text).map_err(|error| refused(settings, error.to_string()))
}
