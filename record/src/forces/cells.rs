//! Column names and numbers, as people and spreadsheets write them.

use tower::GRAVITY_M_S2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Attempt,
    Force,
    Height,
    BlockTravel,
    TowerShift,
}

/// Each unit with its size in SI; the first is meant when a column names none.
type Units = &'static [(&'static str, f64)];
const GRAM_N: f64 = GRAVITY_M_S2 / 1000.0;
const FORCE_UNITS: Units =
    &[("n", 1.0), ("newton", 1.0), ("newtons", 1.0), ("mn", 1e-3), ("g", GRAM_N), ("gf", GRAM_N)];
const LENGTH_UNITS: Units = &[("mm", 1e-3), ("cm", 1e-2), ("m", 1.0)];
const NUMBERINGS: Units = &[("", 1.0), ("id", 1.0), ("no", 1.0), ("number", 1.0)];

const NAMES: [(Quantity, &[&str], Units); 5] = [
    (Quantity::Attempt, &["attempt", "push", "trial"], NUMBERINGS),
    (Quantity::Force, &["force", "pushforce"], FORCE_UNITS),
    (Quantity::Height, &["height"], LENGTH_UNITS),
    (Quantity::BlockTravel, &["blocktravel", "travel"], LENGTH_UNITS),
    (Quantity::TowerShift, &["towershift", "shift"], LENGTH_UNITS),
];
const MISSING: [&str; 10] = ["", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"];
const SUMS: [&str; 6] = ["total", "totals", "grandtotal", "sum", "average", "mean"];

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub quantity: Quantity,
    unit: (&'static str, f64),
}

impl Column {
    pub fn named(heading: &str) -> Option<Self> {
        let heading = letters(heading);
        NAMES.iter().find_map(|&(quantity, names, units)| {
            let unit = names.iter().find_map(|name| match heading.strip_prefix(name)? {
                "" => units.first(),
                written => units.iter().find(|(unit, _)| *unit == written),
            })?;
            Some(Self { quantity, unit: *unit })
        })
    }

    /// The cell's value in SI, or none if it is marked as missing.
    pub fn read(&self, cell: &str) -> Result<Option<f64>, String> {
        let plain = plain(cell).to_lowercase();
        if MISSING.contains(&plain.as_str()) {
            return Ok(None);
        }
        let (unit, size) = self.unit;
        number(plain.strip_suffix(unit).unwrap_or(&plain)).map(|number| Some(number * size)).ok_or_else(|| {
            let shown: String = cell.escape_debug().take(40).collect();
            format!("`{shown}` is not a number. Write one such as 0.125 or 0,125, or leave the cell empty.")
        })
    }
}

/// Whether a row that starts with this cell is a comment or a sum, and no sample.
pub fn begins_a_remark(cell: &str) -> bool {
    (cell.starts_with('#') && !cell.starts_with("#N/A")) || SUMS.contains(&letters(cell).as_str())
}

/// A push's name, in which `2`, `02` and `2,0` are the same.
pub fn name(cell: &str) -> String {
    number(&plain(cell)).map_or_else(|| cell.replace(char::is_control, " "), |number| number.to_string())
}

fn letters(text: &str) -> String {
    text.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect()
}

/// Without spaces and invisible characters, or the marks by which spreadsheets keep a number as text.
fn plain(cell: &str) -> String {
    let is_padding = |letter: char| letter.is_whitespace() || "'\"=\u{200B}\u{200E}\u{FEFF}".contains(letter);
    cell.replace(is_padding, "").replace('−', "-")
}

/// No value here reaches a thousand in its usual unit, so a lone comma or point is the decimal one.
fn number(text: &str) -> Option<f64> {
    let negated = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).or_else(|| text.strip_suffix('-'));
    let (sign, digits) = negated.map_or((1.0, text), |digits| (-1.0, digits));
    let digits = match (digits.rfind(','), digits.rfind('.')) {
        (Some(comma), Some(point)) if comma < point => digits.replace(',', ""),
        (Some(_), _) => digits.replace('.', "").replace(',', "."),
        _ => digits.into(),
    };
    digits.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| sign * number)
}
