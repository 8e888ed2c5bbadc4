//! Taking out of a log what names a person, a computer or a device.

use rig::Rig;
use serde_json::Value;

use crate::format::{Received, Tick, items};

/// Each name and what stands in its place, the longest first.
pub(super) struct Names(Vec<(String, String)>);

impl Names {
    /// Leaves the rig with none of its own. A port's name holds a serial number, and a camera's address may hold a password.
    pub fn take_from(rig: &mut Rig, game: &Value) -> Self {
        let players = (1..)
            .zip(items(&game["names"]))
            .filter_map(|(number, name)| Some((name.as_str()?.to_owned(), format!("Player {number}"))));
        // An owner's tasks are about the people at their table.
        let tasks = items(&game["tasks"]).flat_map(|task| [&task["text"], &task["answer"]]).filter_map(Value::as_str);
        let mut names: Vec<_> = players.chain(tasks.map(|text| (text.to_owned(), "a task".into()))).collect();
        for link in Vec::from_iter(rig.ports().iter().map(|port| port.link)) {
            let stand_in = format!("port-{link:?}").to_lowercase();
            names.extend(rig.port_mut(link).map(|port| (std::mem::replace(port, stand_in.clone()), stand_in)));
        }
        let camera = rig.camera.source.split('#').next().unwrap_or_default().to_owned();
        rig.camera.source.replace_range(..camera.len(), "camera");
        names.push((camera, "camera".into()));
        names.retain(|(name, _)| !name.is_empty());
        names.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let names = Self(names);
        rig.arm.urdf = without_homes(&rig.arm.urdf);
        names
    }

    /// A name counts only as a whole word, and a camera that goes by its number is no name.
    pub fn scrubbed(&self, text: &str) -> String {
        let (mut clean, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            let is_here = |(name, stand_in): &&(String, String)| {
                let is_whole =
                    |after: &str| !after.starts_with(char::is_alphanumeric) && !clean.ends_with(char::is_alphanumeric);
                rest.strip_prefix(name.as_str()).is_some_and(is_whole)
                    && (stand_in != "camera" || name.parse::<u32>().is_err())
            };
            let (length, piece) = self
                .0
                .iter()
                .find(is_here)
                .map_or((next.len_utf8(), next.into()), |(name, stand_in)| (name.len(), stand_in.clone()));
            clean += &piece;
            rest = &rest[length..];
        }
        without_homes(&clean)
    }

    /// Sentences, paths and the list of names hold them. Any other single word is one of the log's own.
    pub fn scrub(&self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains([' ', '/']) => *text = self.scrubbed(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item)),
            Value::Object(fields) => {
                for name in fields.get_mut("names").and_then(Value::as_array_mut).into_iter().flatten() {
                    *name = self.scrubbed(name.as_str().unwrap_or_default()).into();
                }
                fields.iter_mut().filter(|(key, _)| *key != "names").for_each(|(_, field)| self.scrub(field));
            }
            _ => {}
        }
    }

    pub fn scrub_tick(&self, tick: &mut Tick) {
        tick.outputs.iter_mut().for_each(|output| self.scrub(output));
        for input in &mut tick.inputs {
            if let Received::LinkLost { cause, .. } = input {
                *cause = self.scrubbed(cause);
            }
        }
    }
}

/// A home folder is named after its user.
fn without_homes(text: &str) -> String {
    let mut parts = text.split("/home/");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + "~" + part.trim_start_matches(|letter: char| letter != '/' && !letter.is_whitespace())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn people_ports_addresses_and_homes_lose_their_names_and_nothing_else_does() {
        let mut rig = Rig::preset("starter").unwrap();
        (rig.arm.port, rig.camera.source) =
            ("/dev/serial/by-id/usb-58FA".into(), "http://zoë:pw@attic.local/cam#rotate=90".into());
        let mut game = json!({ "players": ["robot", "human", "human"], "names": ["", "Ann", "robot"] });
        let names = Names::take_from(&mut rig, &game);
        names.scrub(&mut game);
        assert_eq!(game, json!({ "players": ["robot", "human", "human"], "names": ["", "Player 2", "Player 3"] }));
        assert_eq!((rig.arm.port.as_str(), rig.camera.source.as_str()), ("port-arm", "camera#rotate=90"));
        assert_eq!(
            names.scrubbed(
                "Ann's Annex: /dev/serial/by-id/usb-58FA, http://zoë:pw@attic.local/cam and /home/zoë/rig.toml"
            ),
            "Player 2's Annex: port-arm, camera and ~/rig.toml"
        );
    }
}
