//! The file beside a rig file that holds what the rig has learnt of its blocks and of its own skill.

use std::path::{Path, PathBuf};

use planner::{Experience, Tally};
use rig::Rig;
use serde::{Deserialize, Serialize};
use tower::{BlockSize, files};

const FORMAT_VERSION: u32 = 1;
const LARGEST_BYTES: u64 = 1_000_000;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format_version: u32,
    sets: Vec<OfSet>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct OfSet {
    size: BlockSize,
    slides_n: Vec<f64>,
    loaded: Tally,
}

/// It has an entry for each size of block. What is learnt of people lasts only for their evening.
#[derive(Clone)]
pub struct Learnt {
    pub path: PathBuf,
    size: BlockSize,
}

impl Learnt {
    pub fn beside(rig_path: &Path, rig: &Rig) -> Self {
        Self { path: rig_path.with_extension("learnt.json"), size: rig.blocks().size }
    }

    pub fn load(&self) -> Result<Experience, String> {
        let own = self.read()?.into_iter().find(|set| set.size == self.size);
        let recall = |OfSet { slides_n, loaded, .. }| Experience { slides_n, loaded, ..Experience::default() };
        Ok(own.map(recall).unwrap_or_default())
    }

    /// A file that cannot be read is never replaced.
    pub fn save(&self, experience: &Experience) -> Result<(), String> {
        let mut sets = self.read()?;
        sets.retain(|set| set.size != self.size);
        sets.push(OfSet { size: self.size, slides_n: experience.slides_n.clone(), loaded: experience.loaded });
        let stored = serde_json::json!(Stored { format_version: FORMAT_VERSION, sets }).to_string();
        files::write_atomically(&self.path, stored.as_bytes()).map_err(|error| error.to_string())
    }

    fn read(&self) -> Result<Vec<OfSet>, String> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        let text = files::read_text(&self.path, LARGEST_BYTES).map_err(|error| error.to_string())?;
        let stored = serde_json::from_str(&text).ok().filter(|stored: &Stored| stored.format_version == FORMAT_VERSION);
        stored.map(|stored| stored.sets).ok_or_else(|| {
            format!(
                "{} is damaged, or was not written by this version. Move it away, and run `jenga learn` on your logs.",
                self.path.display()
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_set_keeps_its_own_experience_and_a_foreign_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let classic = Learnt::beside(&folder.path().join("rig.toml"), &Rig::preset("wx250s").unwrap());
        let mini = Learnt { size: "mini".parse::<tower::BlockSet>().unwrap().size, ..classic.clone() };
        let tally = Tally { stood: 3, fell: 1 };
        let experience = Experience { slides_n: vec![0.04], loaded: tally, people: tally };
        classic.save(&experience).unwrap();
        assert_eq!(mini.load(), Ok(Experience::default()));
        mini.save(&Experience::default()).unwrap();
        assert_eq!(classic.load(), Ok(Experience { people: Tally::default(), ..experience.clone() }));

        std::fs::write(&classic.path, "[1]").unwrap();
        assert!(classic.load().is_err() && classic.save(&experience).is_err());
        assert_eq!(std::fs::read_to_string(&classic.path).unwrap(), "[1]");
    }
}
