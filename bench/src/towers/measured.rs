//! The same figures for real towers, from the measurements published with svetliy95/JengaRobot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tower::SLOTS_PER_LAYER;
use tower::files::{self, FileError};

use super::patterns::{Patterns, loose_share, pattern_share};
use crate::stats;

const LARGEST_TABLE_BYTES: u64 = 10_000_000;

#[derive(Debug, thiserror::Error)]
pub enum MeasuredError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is not a table of measurements: {cause}. docs/physics.md lists its columns.", path.display())]
    Table { path: PathBuf, cause: String },
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Measured {
    pub(super) layers: usize,
    pub(super) loose_share: f64,
    pub(super) layer_patterns: Patterns<f64>,
    /// The median peak force of the pushes that ended with the block out, if any did.
    pub(super) loose_force_n: Option<f64>,
}

#[derive(Deserialize)]
struct LayerRow {
    loose: Label,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Label {
    Centre,
    #[serde(rename = "both sides")]
    BothSides,
    #[serde(rename = "one side")]
    OneSide,
    None,
}

#[derive(Deserialize)]
struct PushRow {
    attempt: String,
    force_n: f64,
    outcome: String,
}

impl Measured {
    /// Reads `layers.csv` and `pushes.csv`.
    pub fn read(folder: &Path) -> Result<Self, MeasuredError> {
        let loose_blocks = |row: LayerRow| match row.loose {
            Label::Centre => [false, true, false],
            Label::BothSides => [true, false, true],
            Label::OneSide => [true, false, false],
            Label::None => [false; SLOTS_PER_LAYER],
        };
        let layers: Vec<_> = rows(&folder.join("layers.csv"))?.into_iter().map(loose_blocks).collect();
        let mut peaks_n = BTreeMap::new();
        for row in rows::<PushRow>(&folder.join("pushes.csv"))?.into_iter().filter(|row| row.outcome == "extracted") {
            let peak_n = peaks_n.entry(row.attempt).or_insert(0.0_f64);
            *peak_n = peak_n.max(row.force_n);
        }
        Ok(Self {
            layers: layers.len(),
            loose_share: loose_share(&layers),
            layer_patterns: Patterns::from_fn(|pattern| pattern_share(&layers, pattern)),
            loose_force_n: stats::quantile(peaks_n.into_values(), 0.5),
        })
    }
}

fn rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, MeasuredError> {
    let text = files::read_text(path, LARGEST_TABLE_BYTES)?;
    let bad = |cause: String| MeasuredError::Table { path: path.to_owned(), cause };
    let reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
    let rows: Vec<T> = reader.into_deserialize().collect::<Result<_, _>>().map_err(|error| bad(error.to_string()))?;
    if rows.is_empty() { Err(bad("it has no rows".to_owned())) } else { Ok(rows) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_come_from_the_tables_and_a_bad_table_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        write("layers.csv", "loose\ncentre\nboth sides\ncentre\nnone\n");
        write("pushes.csv", "attempt,force_n,outcome\n1,0.02,extracted\n1,0.08,extracted\n2,0.9,abandoned\n");
        let real = Measured::read(folder.path()).unwrap();
        assert_eq!(real.layer_patterns, Patterns { centre: 0.5, both_sides: 0.25, one_side: 0.0, none: 0.25 });
        assert_eq!((real.loose_share, real.loose_force_n), (4.0 / 12.0, Some(0.08)));
        write("layers.csv", "loose\nmiddle\n");
        assert!(Measured::read(folder.path()).unwrap_err().to_string().contains("layers.csv"));
    }
}
