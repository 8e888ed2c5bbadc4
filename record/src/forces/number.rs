//! Numbers as people and spreadsheets write them, with either decimal mark and with groups of thousands.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    fn letter(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// A cell's value under each decimal mark that it could have been written with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    with_point: Option<f64>,
    with_comma: Option<f64>,
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let negated =
            text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).or_else(|| text.strip_suffix('-'));
        let (sign, digits) = negated.map_or((1.0, text), |digits| (-1.0, digits));
        let [with_point, with_comma] = [Mark::Point, Mark::Comma].map(|mark| Some(sign * value(digits, mark)?));
        with_point.or(with_comma).map(|_| Self { with_point, with_comma })
    }

    pub fn with(self, decimal: Mark) -> Option<f64> {
        if decimal == Mark::Point { self.with_point } else { self.with_comma }
    }

    /// Its value, unless it has two, as `1,200` does.
    pub fn sure(self) -> Option<f64> {
        match (self.with_point, self.with_comma) {
            (Some(one), Some(other)) => (one == other).then_some(one),
            (one, other) => one.or(other),
        }
    }

    /// The decimal mark of a number that can be read in one way only.
    fn proves(self) -> Option<Mark> {
        match (self.with_point, self.with_comma) {
            (Some(_), None) => Some(Mark::Point),
            (None, Some(_)) => Some(Mark::Comma),
            _ => None,
        }
    }

    /// The decimal mark under which it is the smaller, and so has decimals and no thousands.
    pub fn mark_if_fraction(self) -> Mark {
        if self.with_point.map(f64::abs) < self.with_comma.map(f64::abs) { Mark::Point } else { Mark::Comma }
    }
}

/// What the numbers of a column or a table show of how they are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    points: bool,
    commas: bool,
    /// Other than zero.
    pub whole_numbers: bool,
}

impl Style {
    pub fn note(&mut self, number: Number) {
        match number.proves() {
            Some(Mark::Point) => self.points = true,
            Some(Mark::Comma) => self.commas = true,
            None => self.whole_numbers |= number.sure().is_some_and(|value| value != 0.0),
        }
    }

    pub fn decimal_mark(self) -> Option<Mark> {
        (self.points != self.commas).then_some(if self.points { Mark::Point } else { Mark::Comma })
    }

    pub fn is_mixed(self) -> bool {
        self.points && self.commas
    }
}

/// None unless every group of thousands has three digits.
fn value(text: &str, decimal: Mark) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal.letter()).map_or((text, None), |(a, b)| (a, Some(b)));
    let groups: Vec<_> = whole.split([decimal.other().letter(), ' ', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let (first, is_digits) =
            (first.trim_start_matches(['-', '+']), |text: &str| text.bytes().all(|b| b.is_ascii_digit()));
        let leads = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
        if !leads || !rest.iter().all(|group| group.len() == 3 && is_digits(group)) {
            return None;
        }
    }
    let plain = groups.concat() + &fraction.map_or(String::new(), |fraction| format!(".{fraction}"));
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_one_value_two_or_none() {
        let sure = [
            ("0,062", 0.062),
            ("-1.25", -1.25),
            ("1234,567", 1234.567),
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1,234,567", 1_234_567.0),
            ("1 200", 1200.0),
            ("1'200.5", 1200.5),
            ("(0.5)", -0.5),
            ("1,200e-1", 0.12),
        ];
        for (text, value) in sure {
            assert_eq!(Number::parse(text).and_then(Number::sure), Some(value), "{text}");
        }
        assert_eq!(Number::parse("1,200"), Some(Number { with_point: Some(1200.0), with_comma: Some(1.2) }));
        for text in ["1,2,3", "1 2", "1.2.3", "inf", "", "12%"] {
            assert_eq!(Number::parse(text), None, "{text}");
        }
    }
}
