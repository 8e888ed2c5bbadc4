//! Pushes that another tool recorded, as a table that may have been through a spreadsheet.

mod cells;

use std::path::{Path, PathBuf};

use csv::StringRecord;
use planner::{RecordedSample, Verdict};
use tower::files::{FileError, read_text};

use cells::{Column, Quantity};

const MAX_FILE_BYTES: u64 = 64_000_000;
/// Semicolons first: in a table of one column, a comma can only be a decimal one.
const DELIMITERS: [u8; 4] = *b";\t|,";
/// How far down titles and notes may have pushed the header.
const MAX_TITLE_ROWS: usize = 100;
/// Over ten times the weight of a whole tower. A larger force has another unit or has lost its decimal point.
const MAX_FORCE_N: f64 = 100.0;

/// Steps of 2 mm would have pushed a block out by now. A push with more samples was read continuously.
const MOST_STEPS: usize = 40;

#[derive(Debug, thiserror::Error)]
pub enum ForcesError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} has no force column. Give it a header row that names one `force_n`.", .0.display())]
    NoForceColumn(PathBuf),
    #[error("{} has no forces below its header. Give one row for each sample of a push.", .0.display())]
    NoRows(PathBuf),
    #[error("{}, line {line}: {what}", path.display())]
    Row { path: PathBuf, line: u64, what: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Push {
    /// As the table names it, or its number from 1.
    pub name: String,
    pub peak_force_n: f64,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Forces {
    pub pushes: Vec<Push>,
    /// What had to be assumed or left out.
    pub warnings: Vec<String>,
}

/// Judges each push in a CSV file.
pub fn judge_forces(path: &Path) -> Result<Forces, ForcesError> {
    judge_text(&read_text(path, MAX_FILE_BYTES)?, path)
}

fn judge_text(text: &str, path: &Path) -> Result<Forces, ForcesError> {
    let (delimiter, header_index) = find_header(text).ok_or_else(|| ForcesError::NoForceColumn(path.to_owned()))?;
    let mut table = Table::default();
    for record in records(text, delimiter).skip(header_index) {
        table.add(&record).map_err(|what| ForcesError::Row {
            path: path.to_owned(),
            line: line_of(&record, text),
            what,
        })?;
    }
    Some(table.judge()).filter(|forces| !forces.pushes.is_empty()).ok_or_else(|| ForcesError::NoRows(path.to_owned()))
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

fn header(record: &StringRecord) -> Option<Vec<Option<Column>>> {
    let columns: Vec<_> = record.iter().map(Column::named).collect();
    columns.iter().flatten().any(|column| column.quantity == Quantity::Force).then_some(columns)
}

#[derive(Default)]
struct Table {
    columns: Vec<Option<Column>>,
    pushes: Vec<(String, Vec<RecordedSample>)>,
    height_m: Option<f64>,
    rows_without_force: usize,
}

impl Table {
    fn add(&mut self, record: &StringRecord) -> Result<(), String> {
        if record.iter().find(|cell| !cell.is_empty()).is_none_or(cells::begins_a_remark) {
            return Ok(());
        }
        // Tables that were joined repeat their header.
        if let Some(columns) = header(record) {
            if columns.iter().flatten().filter(|column| column.quantity == Quantity::Force).count() > 1 {
                return Err("two columns are named as the force. Rename the one that should not be used.".into());
            }
            self.columns = columns;
            return Ok(());
        }
        if record.iter().skip(self.columns.len()).any(|cell| !cell.is_empty()) {
            return Err("the row has more cells than the header, perhaps from decimal commas. \
                        Save the table with semicolons between the cells, or with decimal points."
                .into());
        }
        let Some(force_n) = self.number(record, Quantity::Force)? else {
            self.rows_without_force += 1;
            return Ok(());
        };
        if force_n.abs() > MAX_FORCE_N {
            return Err(format!(
                "{force_n} N is too much for a block. If the column is not in newtons, name it `force_mn` or `force_g`."
            ));
        }
        let block_travel_m = self.number(record, Quantity::BlockTravel)?;
        let sample =
            RecordedSample { force_n, block_travel_m, tower_shift_m: self.number(record, Quantity::TowerShift)? };
        let new_push = self.new_push(record, &sample)?;
        match (new_push, self.pushes.last_mut()) {
            (None, Some((_, samples))) => samples.push(sample),
            (name, _) => self.pushes.push((name.unwrap_or_else(|| "1".into()), vec![sample])),
        }
        Ok(())
    }

    /// The name of the push that this row begins, if it begins one.
    fn new_push(&mut self, record: &StringRecord, sample: &RecordedSample) -> Result<Option<String>, String> {
        let last = self.pushes.last();
        if let Some((_, name)) = self.cell(record, Quantity::Attempt) {
            // A merged cell names only the first row of its push.
            let name = cells::name(name);
            return Ok((!name.is_empty() && last.is_none_or(|(last, _)| *last != name)).then_some(name));
        }
        let at_rest = |sample: &RecordedSample| sample.force_n == 0.0 && sample.block_travel_m.unwrap_or(0.0) == 0.0;
        let starts_again = at_rest(sample) && last.is_some_and(|(_, samples)| !samples.last().is_some_and(at_rest));
        let height_m = self.number(record, Quantity::Height)?.or(self.height_m);
        let moved_on = std::mem::replace(&mut self.height_m, height_m) != height_m;
        Ok((starts_again || moved_on).then(|| (self.pushes.len() + 1).to_string()))
    }

    fn cell<'a>(&self, record: &'a StringRecord, quantity: Quantity) -> Option<(Column, &'a str)> {
        let mut columns = self.columns.iter().enumerate().filter_map(|(index, column)| Some((index, (*column)?)));
        let (index, column) = columns.find(|(_, column)| column.quantity == quantity)?;
        Some((column, record.get(index).unwrap_or_default()))
    }

    fn number(&self, record: &StringRecord, quantity: Quantity) -> Result<Option<f64>, String> {
        self.cell(record, quantity).map_or(Ok(None), |(column, cell)| column.read(cell))
    }

    fn judge(self) -> Forces {
        let mut warnings = Vec::new();
        if self.rows_without_force > 0 {
            warnings.push(format!("rows left out for having no force: {}.", self.rows_without_force));
        }
        if self.pushes.len() > 1 && !self.columns.iter().flatten().any(|column| column.quantity == Quantity::Attempt) {
            warnings.push(
                "there is no `attempt` column, so a push was taken to begin wherever the readings return to zero."
                    .into(),
            );
        }
        let judge = |(name, samples): (String, Vec<RecordedSample>)| {
            let peak_force_n = samples.iter().map(|sample| sample.force_n.abs()).fold(0.0, f64::max);
            Some(Push { name, peak_force_n, verdict: planner::judge_recorded(&as_steps(samples))? })
        };
        Forces { pushes: self.pushes.into_iter().filter_map(judge).collect(), warnings }
    }
}

/// The judge reads only the first few settled steps, which in a continuous reading would all be before contact.
/// There, the whole push counts as one step with its largest force and shift.
fn as_steps(samples: Vec<RecordedSample>) -> Vec<RecordedSample> {
    if samples.len() <= MOST_STEPS {
        return samples;
    }
    let largest =
        |value: fn(&RecordedSample) -> Option<f64>| samples.iter().filter_map(value).map(f64::abs).reduce(f64::max);
    let force_n = largest(|sample| Some(sample.force_n)).unwrap_or_default();
    vec![RecordedSample { force_n, block_travel_m: None, tower_shift_m: largest(|sample| sample.tower_shift_m) }]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(text: &str) -> Result<Vec<(Verdict, f64)>, String> {
        let forces = judge_text(text, Path::new("f.csv")).map_err(|error| error.to_string())?;
        Ok(forces.pushes.iter().map(|push| (push.verdict, (push.peak_force_n * 1000.0).round())).collect())
    }

    #[test]
    fn every_way_of_saving_gives_the_same_pushes() {
        let saved = [
            "attempt,force_n\n1,0\n1,0.05\n2,0\n2,0.9\n",
            "Force test, May\n\nATTEMPT;Force (N);note\n1;0;\n1;0,05;a, b\n;;\n2;0\n2,0;0,9\nTotal;0,95\n",
            "sep=,\n\"Push\",\"force [N]\",\n1,\"0,00\",\n,\"0,05\",\n2,0,\n,9E-1,\n",
            "force_n\n0\n0\n0,05\n\n0\n0,9\n",
            "Force mN\tBlock travel (mm)\n0\t0\n50\t2\n0\t4\n0\t0\n900\tn/a\n",
            "# bench\nheight_mm,ForceN\n80,−0.001\n80,0.05 N\nheight_mm,ForceN\n95,'0.002\n95,0.9\n",
        ];
        for text in saved {
            assert_eq!(judged(text), Ok(vec![(Verdict::Loose, 50.0), (Verdict::Stuck, 900.0)]), "{text}");
        }
    }

    #[test]
    fn a_push_that_was_read_continuously_is_judged_whole() {
        let push =
            |name: u32, peak_n: f64| (0..=100).map(move |at| format!("{name},{}\n", peak_n * f64::from(at) / 100.0));
        let text: String = ["attempt,force_n\n".into()].into_iter().chain(push(1, 0.05)).chain(push(2, 0.9)).collect();
        assert_eq!(judged(&text), Ok(vec![(Verdict::Loose, 50.0), (Verdict::Stuck, 900.0)]));
    }

    #[test]
    fn what_cannot_be_read_is_refused_with_its_line() {
        let refused = [
            ("attempt,weight\n1,2\n", "no force column"),
            ("force_n\n", "no forces"),
            ("force_n\n0\n\nmuch\n", "line 4: `much`"),
            ("force_n\ninf\n", "line 2: `inf`"),
            ("attempt,force_n\n1,0,05\n", "line 2: the row has more cells"),
            ("force_n\n425\n", "line 2: 425 N is too much"),
            ("force_n,force_g\n1,2\n", "line 1: two columns"),
        ];
        for (text, said) in refused {
            assert!(judged(text).is_err_and(|error| error.contains(said)), "{text}: {:?}", judged(text));
        }
    }
}
