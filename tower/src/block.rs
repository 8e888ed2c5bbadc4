//! The nominal size of a set of blocks.

use std::str::FromStr;

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};

use crate::SLOTS_PER_LAYER;

/// A block's outer dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockSize {
    pub length_m: f64,
    pub width_m: f64,
    pub thickness_m: f64,
}

impl BlockSize {
    /// The size printed on an ordinary box. Real blocks are 0.1–0.4 mm thinner.
    pub const CLASSIC: Self = Self { length_m: 0.075, width_m: 0.025, thickness_m: 0.015 };

    /// How many times as long as a classic block it is.
    pub fn scale(&self) -> f64 {
        self.length_m / Self::CLASSIC.length_m
    }

    pub fn half_extents_m(&self) -> Vector3<f64> {
        Vector3::new(self.length_m, self.width_m, self.thickness_m) / 2.0
    }

    /// Distance between the centres of neighbours in a layer.
    pub fn slot_pitch_m(&self) -> f64 {
        self.width_m
    }
}

/// A box of blocks, as its owner would describe it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockSet {
    pub count: usize,
    pub size: BlockSize,
    /// How far a block's top face lies toward its +y from its bottom one. Its ends are then parallelograms.
    pub slant_m: f64,
}

impl BlockSet {
    pub const CLASSIC: Self = Self { count: 54, size: BlockSize::CLASSIC, slant_m: 0.0 };

    /// Layers in a newly built tower.
    pub fn layers(&self) -> usize {
        self.count / SLOTS_PER_LAYER
    }
}

/// In millimetres. Makers differ, so these are the commonest.
const SETS: [(&str, [f64; 3]); 5] = [
    ("classic", [75.0, 25.0, 15.0]),
    ("mini", [51.0, 17.0, 10.0]),
    ("giant", [150.0, 50.0, 30.0]),
    ("xxl", [457.0, 152.0, 76.0]),
    ("xtreme", [75.0, 25.0, 15.0]),
];
/// An assumption: sides that lean by 15°.
const XTREME_SLANT_M: f64 = 0.004;

impl FromStr for BlockSet {
    type Err = &'static str;

    /// A set's name, or a block's three sides in any order.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const UNITS_MM: [(&str, f64); 4] = [("mm", 1.0), ("cm", 10.0), ("in", 25.4), ("", 1.0)];
        let text = text.trim().to_lowercase();
        let measured = || {
            let (sides, unit_mm) = UNITS_MM.iter().find_map(|&(unit, mm)| Some((text.strip_suffix(unit)?, mm)))?;
            let side_mm = |side: &str| side.trim().replace(',', ".").parse().ok().map(|side: f64| side * unit_mm);
            let mut sides_mm: [f64; 3] =
                sides.split(['x', '×']).map(side_mm).collect::<Option<Vec<_>>>()?.try_into().ok()?;
            sides_mm.sort_by(|a, b| b.total_cmp(a));
            sides_mm.iter().all(|side_mm| (1.0..=1000.0).contains(side_mm)).then_some(sides_mm)
        };
        let sides_mm = SETS.iter().find(|(name, _)| *name == text).map(|&(_, sides_mm)| sides_mm).or_else(measured);
        let [length_m, width_m, thickness_m] = sides_mm
            .ok_or("use classic, mini, giant, xxl or xtreme, or a block's sides, as in 150x50x30 (mm) or 6x2x1.2in")?
            .map(|side_mm| side_mm / 1000.0);
        let slant_m = if text == "xtreme" { XTREME_SLANT_M } else { 0.0 };
        Ok(Self { size: BlockSize { length_m, width_m, thickness_m }, slant_m, ..Self::CLASSIC })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_is_named_or_measured_in_any_order_and_unit() {
        for text in ["Classic", "75x25x15", "15 × 25 × 75 mm", "7,5x2,5x1,5cm"] {
            assert_eq!(text.parse(), Ok(BlockSet::CLASSIC), "{text}");
        }
        assert!(["", "huge", "75x25", "75x25xnan", "75x25x0"].iter().all(|text| text.parse::<BlockSet>().is_err()));
    }
}
