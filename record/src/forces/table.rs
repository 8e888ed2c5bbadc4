//! The rows of a force table, in SI.

use csv::StringRecord;

use super::cells::{self, Heading, Quantity};
use super::number::{Mark, Number, Style};

/// Semicolons first: in a table of one column, a comma is part of a number.
const DELIMITERS: [u8; 4] = *b";\t|,";
/// How far down titles and notes may have pushed the header.
const MAX_TITLE_ROWS: usize = 100;
/// Over ten times the weight of a whole tower. A larger force has another unit or has lost its decimal point.
const MAX_FORCE_N: f64 = 100.0;
const MEASURED: [Quantity; 5] =
    [Quantity::Force, Quantity::Height, Quantity::BlockTravel, Quantity::TowerShift, Quantity::Time];
const QUANTITIES: usize = Quantity::Unit as usize + 1;

pub enum TableError {
    NoForceColumn,
    Row { line: u64, what: String },
}

pub struct Row {
    /// None without such a column, and empty where a merged cell continues a push.
    pub attempt: Option<String>,
    pub force_n: Option<f64>,
    pub height_m: Option<f64>,
    pub block_travel_m: Option<f64>,
    pub tower_shift_m: Option<f64>,
    pub time_s: Option<f64>,
}

/// Reads the table twice: first for how its numbers are written, and then for their values.
pub fn read(text: &str) -> Result<Vec<Row>, TableError> {
    let (delimiter, header_index) = find_header(text).ok_or(TableError::NoForceColumn)?;
    let mut notation = Notation { delimiter, ..Notation::default() };
    each_row(text, delimiter, header_index, |columns, record| {
        notation.note(columns, record);
        Ok(())
    })?;
    let mut rows = Vec::new();
    each_row(text, delimiter, header_index, |columns, record| notation.row(columns, record).map(|row| rows.push(row)))?;
    Ok(rows)
}

fn each_row(
    text: &str,
    delimiter: u8,
    header_index: usize,
    mut visit: impl FnMut(&Columns, &StringRecord) -> Result<(), String>,
) -> Result<(), TableError> {
    let mut columns = Columns::default();
    for (index, record) in records(text, delimiter).enumerate() {
        let first = record.iter().find(|cell| !cell.is_empty());
        let taken = if index < header_index || (index > header_index && first.is_none_or(cells::begins_a_remark)) {
            let note = record.iter().collect::<Vec<_>>().join(" ");
            columns.noted_force_unit = cells::force_unit_in_note(&note).or(columns.noted_force_unit);
            Ok(())
        } else {
            columns.take(&record).and_then(|is_sample| if is_sample { visit(&columns, &record) } else { Ok(()) })
        };
        taken.map_err(|what| TableError::Row { line: line_of(&record, text), what })?;
    }
    Ok(())
}

/// The reader's position is before any empty lines that it skipped.
fn line_of(record: &StringRecord, text: &str) -> u64 {
    let skipped = |byte: u64| text.bytes().skip(byte as usize).take_while(|&byte| byte == b'\n').count() as u64;
    record.position().map_or(0, |at| at.line() + skipped(at.byte()))
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut options = csv::ReaderBuilder::new();
    options.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Text in memory with rows of any length gives no errors.
    options.from_reader(text.as_bytes()).into_records().map_while(Result::ok)
}

/// The delimiter and the row that name the most columns, a force among them.
fn find_header(text: &str) -> Option<(u8, usize)> {
    let rows = DELIMITERS.into_iter().flat_map(|delimiter| {
        records(text, delimiter).take(MAX_TITLE_ROWS).enumerate().filter_map(move |(index, record)| {
            Some(((header(&record)?.iter().flatten().count(), record.len()), (delimiter, index)))
        })
    });
    rows.reduce(|best, row| if row.0 > best.0 { row } else { best }).map(|(_, found)| found)
}

fn header(record: &StringRecord) -> Option<Vec<Option<Heading>>> {
    let headings: Vec<_> = record.iter().map(Heading::parse).collect();
    headings.iter().flatten().any(|heading| heading.is(Quantity::Force)).then_some(headings)
}

/// What the header and the rows so far say of the columns.
#[derive(Default)]
struct Columns {
    headings: Vec<Option<Heading>>,
    /// By quantity, from a row or a column of units. A unit holds until another is given.
    units: [Option<f64>; QUANTITIES],
    noted_force_unit: Option<f64>,
}

impl Columns {
    /// Takes in what a row says of columns and units, and answers whether it is a sample.
    fn take(&mut self, record: &StringRecord) -> Result<bool, String> {
        // Tables that were joined repeat their header.
        if let Some(headings) = header(record) {
            if headings.iter().flatten().filter(|heading| heading.is(Quantity::Force)).count() > 1 {
                return Err("two columns are named as the force. Rename the one that should not be used.".into());
            }
            if headings != self.headings {
                (self.headings, self.units) = (headings, Default::default());
            }
            return Ok(false);
        }
        if record.iter().skip(self.headings.len()).any(|cell| !cell.is_empty()) {
            return Err("the row has more cells than the header, perhaps from commas in its numbers. \
                        Save the table with semicolons between the cells, or with decimal points and no other marks."
                .into());
        }
        let names_a_unit =
            |quantity: Quantity| self.cell(record, quantity).is_some_and(|cell| quantity.unit(cell).is_some());
        let has_force = self.cell(record, Quantity::Force).is_some_and(|cell| cell.contains(char::is_numeric));
        let is_row_of_units = !has_force && MEASURED.into_iter().any(names_a_unit);
        for (index, cell) in record.iter().enumerate().filter(|(_, cell)| !cells::is_missing(cell)) {
            let quantity = match self.headings.get(index).copied().flatten() {
                Some(Heading::UnitOf(quantity)) => quantity,
                Some(Heading::Of(Quantity::Unit, _)) => self.owner_of_unit(index, cell),
                Some(Heading::Of(quantity, _)) if is_row_of_units && MEASURED.contains(&quantity) => quantity,
                _ => continue,
            };
            self.units[quantity as usize] = quantity.unit(cell);
            if quantity.unit(cell).is_none() && quantity != Quantity::Time {
                let unit = cells::shown(cell);
                return Err(format!(
                    "`{unit}` is not a known unit. Give forces in N, mN, gf, kgf, lbf or ozf, and lengths in mm."
                ));
            }
        }
        Ok(!is_row_of_units)
    }

    /// A column named only `unit` belongs to the column before it, if its unit suits that one, or else to the force.
    fn owner_of_unit(&self, index: usize, unit: &str) -> Quantity {
        match index.checked_sub(1).and_then(|before| self.headings[before]) {
            Some(Heading::Of(quantity, _)) if MEASURED.contains(&quantity) && quantity.unit(unit).is_some() => quantity,
            _ => Quantity::Force,
        }
    }

    fn cell<'a>(&self, record: &'a StringRecord, quantity: Quantity) -> Option<&'a str> {
        let index = self.headings.iter().position(|heading| heading.is_some_and(|heading| heading.is(quantity)))?;
        Some(record.get(index).unwrap_or_default())
    }

    /// A cell's number, and the size of its unit in SI.
    fn measurement(&self, record: &StringRecord, quantity: Quantity) -> Result<Option<(Number, f64)>, String> {
        let cell = self.cell(record, quantity).unwrap_or_default();
        let Some((number, in_cell)) = cells::measurement(cell, quantity)? else { return Ok(None) };
        let in_heading = self.headings.iter().find_map(|heading| match heading {
            Some(Heading::Of(own, unit)) if *own == quantity => *unit,
            _ => None,
        });
        let mut stated = [in_cell, self.units[quantity as usize], in_heading].into_iter().flatten();
        let unit = stated.next().or(self.noted_force_unit.filter(|_| quantity == Quantity::Force));
        if stated.any(|other| Some(other) != unit) {
            let cell = cells::shown(cell);
            return Err(format!(
                "`{cell}` is given two different units. Correct its column's name, or the unit beside it."
            ));
        }
        Ok(Some((number, unit.unwrap_or(quantity.usual_unit()))))
    }
}

/// How a table writes its numbers, which decides whether `1,200` is over a thousand.
#[derive(Default)]
struct Notation {
    delimiter: u8,
    has_several_columns: bool,
    of_quantity: [Style; QUANTITIES],
    of_table: Style,
}

impl Notation {
    fn note(&mut self, columns: &Columns, record: &StringRecord) {
        self.has_several_columns |= record.len() > 1;
        for quantity in MEASURED {
            if let Ok(Some((number, _))) = columns.measurement(record, quantity) {
                self.of_quantity[quantity as usize].note(number);
                self.of_table.note(number);
            }
        }
    }

    fn row(&self, columns: &Columns, record: &StringRecord) -> Result<Row, String> {
        let value = |quantity| {
            let Some((number, unit)) = columns.measurement(record, quantity)? else { return Ok(None) };
            let value = number.sure().or_else(|| number.with(self.decimal_mark(number, unit, quantity)?));
            value.map(|value| Some(value * unit)).ok_or_else(|| {
                format!(
                    "`{}` may have thousands or decimals, and the rest of the table does not tell which. \
                     Save the table without thousands separators, and with two or four decimals.",
                    cells::shown(columns.cell(record, quantity).unwrap_or_default())
                )
            })
        };
        let force_n = value(Quantity::Force)?;
        if let Some(force_n) = force_n.filter(|force_n| force_n.abs() > MAX_FORCE_N) {
            return Err(format!(
                "{force_n} N is too much for a block. If the column is not in newtons, name it `force_mn` or `force_g`."
            ));
        }
        Ok(Row {
            attempt: columns.cell(record, Quantity::Attempt).map(cells::name),
            force_n,
            height_m: value(Quantity::Height)?,
            block_travel_m: value(Quantity::BlockTravel)?,
            tower_shift_m: value(Quantity::TowerShift)?,
            // Dates and times of day are left unread.
            time_s: value(Quantity::Time).ok().flatten(),
        })
    }

    /// For a number that can be read in two ways.
    fn decimal_mark(&self, number: Number, unit: f64, quantity: Quantity) -> Option<Mark> {
        let (style, as_fraction) = (self.of_quantity[quantity as usize], number.mark_if_fraction());
        let thousands_are_absurd = match quantity {
            Quantity::Force => 1000.0 * unit > MAX_FORCE_N,
            Quantity::Time => false,
            // A metre is more than any tower's height.
            _ => 1000.0 * unit >= 1.0,
        };
        if thousands_are_absurd || style.is_mixed() {
            return thousands_are_absurd.then_some(as_fraction);
        }
        let by_delimiter = match self.delimiter {
            b',' => Some(Mark::Point),
            b';' if self.has_several_columns => Some(Mark::Comma),
            _ => None,
        };
        // Three decimals beside whole numbers may as well be thousands, so there the delimiter alone proves nothing.
        let by_delimiter = by_delimiter.filter(|&mark| (mark == as_fraction) != style.whole_numbers);
        style.decimal_mark().or(self.of_table.decimal_mark()).or(by_delimiter)
    }
}
