//! Column names, units and cells, as people and spreadsheets write them.

use tower::GRAVITY_M_S2;

use super::number::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Attempt,
    Force,
    Height,
    BlockTravel,
    TowerShift,
    Time,
    /// A column that names the unit of another.
    Unit,
}

const GRAM_N: f64 = GRAVITY_M_S2 / 1000.0;
const POUND_N: f64 = 453.592_37 * GRAM_N;
/// Each unit's spellings, and its size in SI. The first is meant when a table names none.
type Units = &'static [(&'static [&'static str], f64)];
const FORCE_UNITS: Units = &[
    (&["n", "newton", "newtons"], 1.0),
    (&["mn", "millinewton", "millinewtons"], 1e-3),
    (&["cn"], 1e-2),
    (&["kn"], 1e3),
    (&["g", "gf", "gram", "grams"], GRAM_N),
    (&["kg", "kgf"], 1000.0 * GRAM_N),
    (&["lb", "lbs", "lbf"], POUND_N),
    (&["oz", "ozf"], POUND_N / 16.0),
];
const LENGTH_UNITS: Units = &[
    (&["mm"], 1e-3),
    (&["cm"], 1e-2),
    (&["m"], 1.0),
    (&["um", "µm", "μm"], 1e-6),
    (&["in", "inch", "inches"], 0.0254),
];
const TIME_UNITS: Units = &[(&["s", "sec", "seconds"], 1.0), (&["ms"], 1e-3)];

const NAMES: [(Quantity, &[&str]); 7] = [
    (Quantity::Attempt, &["attempt", "push", "trial"]),
    (Quantity::Force, &["force", "pushforce"]),
    (Quantity::Height, &["height"]),
    (Quantity::BlockTravel, &["blocktravel", "travel"]),
    (Quantity::TowerShift, &["towershift", "shift"]),
    (Quantity::Time, &["time", "t", "elapsed"]),
    (Quantity::Unit, &["unit", "units", "uom"]),
];
const MISSING: [&str; 10] = ["", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"];
const SUMS: [&str; 7] = ["total", "totals", "subtotal", "grandtotal", "sum", "average", "mean"];

impl Quantity {
    fn units(self) -> Units {
        match self {
            Self::Force => FORCE_UNITS,
            Self::Height | Self::BlockTravel | Self::TowerShift => LENGTH_UNITS,
            Self::Time => TIME_UNITS,
            Self::Attempt => &[(&["id", "no", "number"], 1.0)],
            Self::Unit => &[],
        }
    }

    /// The size in SI of the unit that `text` names.
    pub fn unit(self, text: &str) -> Option<f64> {
        let text = letters(text);
        self.units().iter().find(|(names, _)| names.contains(&text.as_str())).map(|&(_, size)| size)
    }

    pub fn usual_unit(self) -> f64 {
        self.units().first().map_or(1.0, |&(_, size)| size)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heading {
    /// With its unit, if the heading names one.
    Of(Quantity, Option<f64>),
    /// As in `force_unit`.
    UnitOf(Quantity),
}

impl Heading {
    pub fn parse(heading: &str) -> Option<Self> {
        let heading = letters(heading);
        NAMES.iter().find_map(|&(quantity, names)| {
            names.iter().find_map(|name| match heading.strip_prefix(name)? {
                "" => Some(Self::Of(quantity, None)),
                "unit" | "units" => Some(Self::UnitOf(quantity)),
                unit => {
                    let size = quantity.unit(unit).or_else(|| quantity.unit(unit.strip_prefix("in")?))?;
                    Some(Self::Of(quantity, Some(size)))
                }
            })
        })
    }

    pub fn is(self, quantity: Quantity) -> bool {
        matches!(self, Self::Of(own, _) if own == quantity)
    }
}

/// A cell's number, and the size of any unit written after it. None if the cell is marked as missing.
pub fn measurement(cell: &str, quantity: Quantity) -> Result<Option<(Number, Option<f64>)>, String> {
    let plain = plain(cell);
    if MISSING.contains(&plain.as_str()) {
        return Ok(None);
    }
    let digits = plain.trim_end_matches(char::is_alphabetic);
    let read = || {
        let unit = if digits == plain { None } else { Some(quantity.unit(&plain[digits.len()..])?) };
        Some((Number::parse(digits.trim_end())?, unit))
    };
    let refusal =
        || format!("`{}` is not a number. Write one such as 0.125 or 0,125, or leave the cell empty.", shown(cell));
    read().map(Some).ok_or_else(refusal)
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.contains(&plain(cell).as_str())
}

/// The unit that a note such as `Unit: gf` or `Force in grams` gives to the forces.
pub fn force_unit_in_note(note: &str) -> Option<f64> {
    let words: Vec<_> =
        note.split(|letter: char| !is_letter(letter)).filter(|word| !word.is_empty()).map(letters).collect();
    let is_about_units = words.iter().any(|word| ["unit", "units", "force", "forces"].contains(&word.as_str()));
    let introduces = |word: &str| ["unit", "units", "in"].contains(&word);
    let mut named = words.windows(2).filter(|pair| is_about_units && introduces(&pair[0]));
    named.find_map(|pair| Quantity::Force.unit(&pair[1]))
}

/// Whether a row that starts with this cell is a comment or a sum, and no sample.
pub fn begins_a_remark(cell: &str) -> bool {
    (cell.starts_with('#') && !cell.starts_with("#N/A")) || SUMS.contains(&letters(cell).as_str())
}

/// A push's name, in which `2`, `02` and `2,0` are the same.
pub fn name(cell: &str) -> String {
    let number =
        Number::parse(&plain(cell)).and_then(|number| number.with(number.mark_if_fraction()).or(number.sure()));
    number.map_or_else(|| cell.replace(char::is_control, " "), |number| number.to_string())
}

/// A cell, fit for a message.
pub fn shown(cell: &str) -> String {
    cell.escape_debug().take(40).collect()
}

fn letters(text: &str) -> String {
    text.to_lowercase().chars().filter(|&letter| is_letter(letter)).collect()
}

/// A letter that could not be decoded still counts, or `µN` would be read as `N`.
fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == char::REPLACEMENT_CHARACTER
}

/// In lower case, without invisible characters or the marks by which spreadsheets keep a number as text.
fn plain(cell: &str) -> String {
    let visible = cell.replace(['\u{200B}', '\u{200E}', '\u{FEFF}'], "").replace(char::is_whitespace, " ");
    visible.trim_matches([' ', '\'', '"', '=']).replace('−', "-").to_lowercase()
}
