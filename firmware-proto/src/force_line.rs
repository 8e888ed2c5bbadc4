//! Load cells that print a line for each sample: a bare number, or the SparkFun OpenScale's
//! `[ms,]value,lbs|kg,[raw,][°C,]`. The lines have no checksum, so a damaged one may still parse.

use core::fmt;

/// Longer lines are not samples.
const MAX_LINE_BYTES: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Kilograms,
    Pounds,
}

impl Unit {
    const fn name(self) -> &'static str {
        match self {
            Self::Kilograms => "kg",
            Self::Pounds => "lbs",
        }
    }
}

/// One line. It displays as the board prints it, with its line ending.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub value: f64,
    /// Digits after the point.
    pub decimals: u8,
    /// `None` for a bare number.
    pub unit: Option<Unit>,
    /// Since the board started. A bare number has none.
    pub stamp_ms: Option<u32>,
}

impl Sample {
    fn parse(line: &str) -> Option<Self> {
        let Some(line) = line.strip_suffix(',').or(line.contains(',').then_some(line)) else {
            let (value, decimals) = number(line)?;
            return Some(Self { value, decimals, unit: None, stamp_ms: None });
        };
        let unit = |field: &str| [Unit::Kilograms, Unit::Pounds].into_iter().find(|unit| unit.name() == field);
        let mut fields = line.split(',').map(str::trim_ascii);
        let (first, second) = (fields.next()?, fields.next()?);
        let (stamp_ms, value, unit) = match unit(second) {
            Some(unit) => (None, first, unit),
            None => (Some(first.parse().ok()?), second, unit(fields.next()?)?),
        };
        let (value, decimals) = number(value)?;
        fields.all(|field| number(field).is_some()).then_some(Self { value, decimals, unit: Some(unit), stamp_ms })
    }
}

/// A plain decimal and its count of decimals. Exponents are refused: one flipped bit turns a digit into one.
fn number(text: &str) -> Option<(f64, u8)> {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let decimals = match unsigned.split_once('.') {
        Some((whole, fraction)) => (digits(whole) && digits(fraction)).then_some(fraction.len())?,
        None => digits(unsigned).then_some(0)?,
    };
    Some((text.parse().ok()?, decimals.try_into().ok()?))
}

impl fmt::Display for Sample {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (value, decimals) = (self.value, usize::from(self.decimals));
        match (self.unit, self.stamp_ms) {
            (Some(unit), Some(stamp_ms)) => write!(out, "{stamp_ms},{value:.decimals$},{},\r\n", unit.name()),
            (Some(unit), None) => write!(out, "{value:.decimals$},{},\r\n", unit.name()),
            (None, _) => write!(out, "{value:.decimals$}\r\n"),
        }
    }
}

/// A line that holds no sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherLine {
    /// What an Arduino prints in place of a number that it has divided by zero, as a new OpenScale does.
    NoNumber,
    /// A banner, a menu or damage.
    Text,
}

/// Splits a stream into lines at CR or LF.
#[derive(Clone, Debug)]
pub struct Decoder {
    line: [u8; MAX_LINE_BYTES],
    /// Counts on past the end of `line`.
    length: usize,
}

impl Default for Decoder {
    fn default() -> Self {
        Self { line: [0; MAX_LINE_BYTES], length: 0 }
    }
}

impl Decoder {
    /// Takes the next byte, and returns the line that it ends, if any.
    pub fn push(&mut self, byte: u8) -> Option<Result<Sample, OtherLine>> {
        if !matches!(byte, b'\r' | b'\n') {
            if let Some(slot) = self.line.get_mut(self.length) {
                *slot = byte;
            }
            self.length = self.length.saturating_add(1);
            return None;
        }
        let length = core::mem::take(&mut self.length);
        let text = self.line.get(..length).and_then(|line| str::from_utf8(line.trim_ascii()).ok());
        let is_no_number = |field: &str| matches!(field.trim_start_matches('-'), "inf" | "nan" | "ovf");
        let has_no_number = text.is_some_and(|text| text.split(',').take(2).any(is_no_number));
        let other = if has_no_number { OtherLine::NoNumber } else { OtherLine::Text };
        (length > 0).then(|| text.and_then(Sample::parse).ok_or(other))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lines(bytes: &[u8]) -> Vec<Result<Sample, OtherLine>> {
        let mut decoder = Decoder::default();
        bytes.iter().filter_map(|&byte| decoder.push(byte)).collect()
    }

    #[test]
    fn every_layout_of_a_line_is_read() {
        let cases = [
            ("1250,-0.0123,kg,\r\n", -0.0123, 4, Some(Unit::Kilograms), Some(1250)),
            ("0.25,lbs,8412337,23.44,\r\n", 0.25, 2, Some(Unit::Pounds), None),
            ("9,1.500,kg\n", 1.5, 3, Some(Unit::Kilograms), Some(9)),
            (" -81234\n", -81234.0, 0, None, None),
            ("+0.5\r", 0.5, 1, None, None),
        ];
        for (line, value, decimals, unit, stamp_ms) in cases {
            assert_eq!(lines(line.as_bytes()), [Ok(Sample { value, decimals, unit, stamp_ms })], "{line}");
        }
    }

    #[test]
    fn other_lines_are_not_samples() {
        let long = "1".repeat(MAX_LINE_BYTES + 1);
        for line in ["Readings:", "nan", "inf", "1e9", ".5", "5.", "1,2", "12,", "kg,", "1,kg,2,kg,", "--1", &long] {
            assert!(matches!(lines(format!("{line}\r\n").as_bytes())[..], [Err(_)]), "{line}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_line_is_found_after_any_bytes(noise: Vec<u8>, text in "[-0-9.,kg\n]{0,200}", steps in -99_999..99_999, stamp_ms: Option<u32>) {
            let sample = Sample { value: f64::from(steps) / 1e4, decimals: 4, unit: Some(Unit::Kilograms), stamp_ms };
            let found = lines(&[noise, format!("{text}\n{sample}").into_bytes()].concat());
            prop_assert_eq!(found.last(), Some(&Ok(sample)));
            prop_assert!(found.iter().flatten().all(|sample| sample.value.is_finite()));
        }
    }
}
