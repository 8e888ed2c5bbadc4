//! A tower as people draw it: one layer a line, top first.

use std::str::FromStr;

use physics::statics::Stack;
use tower::{BlockSize, Layout, Pose, SLOTS_PER_LAYER, Slot, Tower};

/// Far more than any set has been built to.
const MOST_LAYERS: usize = 100;
/// A weight this near the edge of its support does not stay there.
const KNIFE_EDGE_M: f64 = 1e-6;
const HOW_TO_DRAW: &str = "Draw one layer a line, top first, with # for a block and . for a gap, as in #.#";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DrawingError {
    #[error("there is no layer in it. {HOW_TO_DRAW}")]
    Empty,
    #[error("line {line}: {mark:?} is neither a block nor a gap. {HOW_TO_DRAW}")]
    Mark { line: usize, mark: char },
    #[error("line {line}: a layer has 3 slots, and this one has {slots}. {HOW_TO_DRAW}")]
    Width { line: usize, slots: usize },
    #[error("line {line}: this layer has no block. Remove the line, or draw its blocks with #")]
    NoBlock { line: usize },
    #[error(
        "line {line}: this is numbered {number}, but is layer {layer} from the bottom. Draw every layer, top first"
    )]
    Number { line: usize, number: String, layer: usize },
    #[error("line {line}: a tower may have {MOST_LAYERS} layers at most. Check that this is a tower file")]
    TooTall { line: usize },
    #[error(
        "line {line}: this tower could not stand, since the weight above this layer is not over its blocks. \
         A layer needs its centre block or both its sides. Check too that the top layer comes first"
    )]
    Falls { line: usize },
}

/// A tower that could stand, of which some slots may be unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drawing {
    /// With a guess for each unknown slot.
    pub layout: Layout,
    pub unknown: Vec<Slot>,
}

impl Drawing {
    /// The highest layer that cannot bear what lies on it.
    pub fn failing_layer(tower: &Tower) -> Option<usize> {
        Stack::new(tower).margins_m().rposition(|margin_m| margin_m < KNIFE_EDGE_M).map(|above| above.saturating_sub(1))
    }

    /// Blocks not to be advised: those that may not be there, that the rules may forbid, or that the tower may need.
    pub fn doubtful(&self) -> Vec<Slot> {
        let with = |is_filled: fn(&Slot) -> bool| -> Layout {
            let known = self.layout.slots().filter(|slot| !self.unknown.contains(slot));
            known.chain(self.unknown.iter().copied().filter(is_filled)).collect()
        };
        let stands = |layout: &Layout| {
            Self::failing_layer(&Tower::ideal(BlockSize::CLASSIC, layout, &Pose::identity())).is_none()
        };
        let stands_without =
            |layout: &Layout, slot: Slot| stands(&layout.slots().filter(|&other| other != slot).collect());
        // The weight lies farthest to one side when only the unknown blocks on that side are there.
        let mut extremes = vec![with(|slot| slot.index < 2), with(|slot| slot.index > 0), with(|_| true)];
        extremes.retain(stands);
        let (known, rules) = (with(|_| false), tower::Rules::PRINTED);
        let is_sure = |slot: Slot| {
            known.has(slot)
                && known.stands_without(slot)
                && slot.layer < self.lowest_protected_layer(&known)
                && (!stands_without(&self.layout, slot) || extremes.iter().all(|layout| stands_without(layout, slot)))
        };
        rules.viable_takes(&self.layout).filter(|&slot| !is_sure(slot)).collect()
    }

    /// The top layer may be unfinished if any of its slots is not known to be filled.
    fn lowest_protected_layer(&self, known: &Layout) -> usize {
        let top = self.layout.height().saturating_sub(1);
        let is_complete = known.layers().get(top) == Some(&[true; SLOTS_PER_LAYER]);
        self.layout.first_protected_layer().min(if is_complete { top } else { top.saturating_sub(1) })
    }
}

impl FromStr for Drawing {
    type Err = DrawingError;

    /// Also takes `?` for an unknown slot, a layer's number before it, spaces and a spreadsheet's
    /// separators, blank lines, and comments after `//`.
    fn from_str(text: &str) -> Result<Self, DrawingError> {
        let mut rows = vec![];
        for (line, text) in (1..).zip(text.lines()) {
            let is_filler = |mark: &char| mark.is_whitespace() || ",;|\"'\u{FEFF}\u{200B}\u{1A}".contains(*mark);
            let text: String =
                text.split("//").next().unwrap_or_default().chars().filter(|mark| !is_filler(mark)).collect();
            let marks = text.trim_start_matches(|mark: char| mark.is_ascii_digit());
            // Digits alone are a layer drawn with the wrong marks.
            let (number, marks) = text.split_at(if marks.is_empty() { 0 } else { text.len() - marks.len() });
            if let Some(mark) = marks.chars().find(|&mark| !"#.?".contains(mark)) {
                return Err(DrawingError::Mark { line, mark });
            }
            match marks.len() {
                0 => {}
                SLOTS_PER_LAYER if marks == "..." => return Err(DrawingError::NoBlock { line }),
                SLOTS_PER_LAYER if rows.len() == MOST_LAYERS => return Err(DrawingError::TooTall { line }),
                SLOTS_PER_LAYER => rows.push((line, number.to_owned(), marks.to_owned())),
                slots => return Err(DrawingError::Width { line, slots }),
            }
        }
        rows.reverse();
        let mut drawing = Self { layout: Layout::default(), unknown: vec![] };
        for (layer, (line, number, marks)) in rows.iter().enumerate() {
            if !number.is_empty() && number.parse() != Ok(layer + 1) {
                return Err(DrawingError::Number { line: *line, number: number.clone(), layer: layer + 1 });
            }
            for (index, mark) in marks.chars().enumerate() {
                drawing.layout.set(Slot::new(layer, index), mark != '.');
                drawing.unknown.extend((mark == '?').then_some(Slot::new(layer, index)));
            }
        }
        match Self::failing_layer(&Tower::ideal(BlockSize::CLASSIC, &drawing.layout, &Pose::identity())) {
            _ if rows.is_empty() => Err(DrawingError::Empty),
            Some(layer) => Err(DrawingError::Falls { line: rows[layer].0 }),
            None => Ok(drawing),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tower_reads_the_same_however_it_is_typed() {
        let typed = [
            "#..\n###\n#.#\n.##",
            "\n // after three moves\n# . .\n\n# # #\n# . #  // careful\n. # #\n\n",
            "  4  #..\n  3  ###\n  2  #.#\n  1  .##\n",
            "\"#\";\".\";\".\"\n#,#,#\n#\t.\t#\n|.##|\n;;\n",
        ];
        for text in typed {
            assert_eq!(text.parse::<Drawing>().unwrap().layout.rows(), [".##", "#.#", "###", "#.."], "{text}");
        }
    }

    #[test]
    fn a_fault_is_given_its_line() {
        let faults = [
            (" \n", DrawingError::Empty),
            ("###\n\n#x#", DrawingError::Mark { line: 3, mark: 'x' }),
            ("111", DrawingError::Mark { line: 1, mark: '1' }),
            ("###\n####", DrawingError::Width { line: 2, slots: 4 }),
            ("###\n...\n###", DrawingError::NoBlock { line: 2 }),
            ("1 ###\n2 ###", DrawingError::Number { line: 2, number: "2".into(), layer: 1 }),
            ("###\n###\n\n#..\n###", DrawingError::Falls { line: 4 }),
            ("###\n..#", DrawingError::Falls { line: 2 }),
            // Every layer has its centre, but the weight has wandered off one of them.
            ("#..\n.#.\n.#.\n###", DrawingError::Falls { line: 3 }),
            (&"###\n".repeat(200), DrawingError::TooTall { line: 101 }),
        ];
        for (text, fault) in faults {
            assert_eq!(text.parse::<Drawing>(), Err(fault), "{text}");
        }
    }

    #[test]
    fn no_advice_rests_on_an_unknown_slot() {
        let drawing: Drawing = "###\n##?".parse().unwrap();
        assert_eq!(drawing.doubtful(), [Slot::new(0, 1), Slot::new(0, 2)]);
        let doubtful = |text: &str| text.parse::<Drawing>().unwrap().doubtful();
        assert_eq!(doubtful("#??\n###\n###"), [0, 1, 2].map(|index| Slot::new(1, index)), "the top may be unfinished");
        assert_eq!(doubtful("###\n###\n###"), []);
    }
}
