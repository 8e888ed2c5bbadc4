//! Pushes that another tool recorded, as a table that may have been through a spreadsheet.

mod cells;
mod number;
mod table;

use std::path::{Path, PathBuf};

use planner::{RecordedSample, Verdict};
use tower::files::{FileError, read_text};

use table::{Row, TableError};

const MAX_FILE_BYTES: u64 = 64_000_000;
/// Steps of 2 mm would have pushed a block out by now. A push with more samples was read continuously.
const MOST_STEPS: usize = 40;
/// No arm steps and settles sooner than this.
const QUICKEST_STEP_S: f64 = 0.3;
/// The first steps of a push reach at least this share of its largest force, since a block slides or holds by then.
const LEAST_EARLY_SHARE: f64 = 0.2;
/// Below the friction of the lightest block, and above a load cell's noise.
const CONTACT_N: f64 = 0.008;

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
    let rows = table::read(text).map_err(|error| match error {
        TableError::NoForceColumn => ForcesError::NoForceColumn(path.to_owned()),
        TableError::Row { line, what } => ForcesError::Row { path: path.to_owned(), line, what },
    })?;
    let pushes: Vec<_> = split(&rows).into_iter().filter_map(Recording::judge).collect();
    if pushes.is_empty() {
        return Err(ForcesError::NoRows(path.to_owned()));
    }
    let mut warnings = Vec::new();
    let without_force = rows.iter().filter(|row| row.force_n.is_none()).count();
    if without_force > 0 {
        warnings.push(format!("rows left out for having no force: {without_force}."));
    }
    if pushes.len() > 1 && rows.iter().any(|row| row.attempt.is_none()) {
        warnings.push(
            "there is no `attempt` column, so a push was taken to begin wherever the readings return to zero.".into(),
        );
    }
    Ok(Forces { pushes, warnings })
}

/// The samples of one push, each with its time if the table has one.
struct Recording {
    name: String,
    samples: Vec<(Option<f64>, RecordedSample)>,
    has_touched: bool,
}

fn split(rows: &[Row]) -> Vec<Recording> {
    let (mut pushes, mut height_m) = (Vec::<Recording>::new(), None);
    for row in rows {
        let last = pushes.last();
        let new_name = match &row.attempt {
            // A merged cell names only the first row of its push.
            Some(name) => {
                Some(name.clone()).filter(|name| !name.is_empty() && last.is_none_or(|last| last.name != *name))
            }
            None => {
                let at_rest = row.force_n == Some(0.0) && row.block_travel_m.unwrap_or(0.0) == 0.0;
                let moved_on = height_m.is_some() && row.height_m.is_some() && row.height_m != height_m;
                height_m = row.height_m.or(height_m);
                let starts_again = at_rest && last.is_some_and(|last| last.has_touched);
                (starts_again || moved_on).then(|| (pushes.len() + 1).to_string())
            }
        };
        if let Some(name) = new_name.or_else(|| pushes.is_empty().then(|| "1".into())) {
            pushes.push(Recording { name, samples: Vec::new(), has_touched: false });
        }
        if let (Some(push), Some(force_n)) = (pushes.last_mut(), row.force_n) {
            let Row { block_travel_m, tower_shift_m, .. } = *row;
            push.samples.push((row.time_s, RecordedSample { force_n, block_travel_m, tower_shift_m }));
            push.has_touched |= force_n.abs() > CONTACT_N || block_travel_m.is_some_and(|travel_m| travel_m != 0.0);
        }
    }
    // The readings after the last push are no push of their own.
    if pushes.len() > 1 && rows.last().is_some_and(|row| row.attempt.is_none()) {
        pushes.pop_if(|last| !last.has_touched);
    }
    pushes
}

impl Recording {
    fn judge(mut self) -> Option<Push> {
        let times_s: Option<Vec<f64>> = self.samples.iter().map(|(time_s, _)| *time_s).collect();
        let period_s = times_s
            .filter(|times_s| times_s.len() > 1)
            .map(|times_s| (times_s[times_s.len() - 1] - times_s[0]) / (times_s.len() - 1) as f64);
        // Some loggers put the newest row first.
        if period_s.is_some_and(|period_s| period_s < 0.0) {
            self.samples.reverse();
        }
        let samples: Vec<_> = self.samples.into_iter().map(|(_, sample)| sample).collect();
        let contact = samples.iter().position(|sample| sample.force_n.abs() > CONTACT_N).unwrap_or(0);
        let steps = &samples[contact.saturating_sub(1)..];

        // The judge reads only the first few settled steps, which in a continuous reading show next to nothing.
        // There, the whole push counts as one step with its largest force and shift.
        let peak_force_n = peak_n(&samples);
        let is_continuous = samples.len() > MOST_STEPS
            || period_s.is_some_and(|period_s| period_s.abs() < QUICKEST_STEP_S)
            || peak_n(&steps[..steps.len().min(planner::RECORDED_SAMPLES)]) < LEAST_EARLY_SHARE * peak_force_n;
        let tower_shift_m = samples.iter().filter_map(|sample| sample.tower_shift_m).map(f64::abs).reduce(f64::max);
        let whole = [RecordedSample { force_n: peak_force_n, block_travel_m: None, tower_shift_m }];
        let verdict = planner::judge_recorded(if is_continuous { &whole } else { steps })?;
        Some(Push { name: self.name, peak_force_n, verdict })
    }
}

fn peak_n(samples: &[RecordedSample]) -> f64 {
    samples.iter().map(|sample| sample.force_n.abs()).fold(0.0, f64::max)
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
            "Trial,Force,Unit\n1,0,N\n1,50,mN\n2,0,\n2,91.8,gf\n",
            "push,force_unit,force\n1,lbf,0\n1,lbf,0.01124\n2,lbf,0\n2,lbf,0.2023\n",
            "push,travel,unit,force,unit\n1,0,mm,0,mN\n1,2,mm,50,mN\n2,0,mm,0,mN\n2,0,mm,900,mN\n",
            "push,Time,Force\n,(s),(mN)\n1,0,0\n1,1,50\n2,2,0\n2,3,900\n",
            "push,travel,force_mn\n-,mm,-\n1,0,0\n1,2,50\n2,0,0\n2,0,900\n",
            "Unit:,mN\npush,force\n1,0\n1,50\n2,0\n2,900\n",
            "push,force\n1,0 g\n1,5.1 g\n2,0g\n2,91.8g\n",
            "push,force_n\n1,\n,0\n,0.05\n2,\n,0\n,0.9\n",
            "force_n\n0\n0.002\n0\n0.05\n0\n0.001\n0\n0.9\n0\n0\n",
        ];
        for text in saved {
            assert_eq!(judged(text), Ok(vec![(Verdict::Loose, 50.0), (Verdict::Stuck, 900.0)]), "{text}");
        }
    }

    #[test]
    fn thousands_and_decimals_are_told_apart_by_the_rest_of_the_table() {
        for (text, peak_mn) in [
            ("push,force_mn\n1,62\n1,\"1,200\"\n", 1200.0),
            ("push;force_mn\n1;62\n1;1.200\n", 1200.0),
            ("push\tforce_mn\n1\t62,5\n1\t1.200\n", 1200.0),
            ("push\tforce_mn\n1\t62\n1\t1\u{202F}200\n", 1200.0),
            ("push,force_mn\n1,0.000\n1,62.000\n", 62.0),
            ("push,force_mn\n1,0\n1,\"62,000\"\n1,\"0,500\"\n", 62.0),
            ("push,force_n\n1,1\n1,\"1,200\"\n", 1200.0),
        ] {
            assert_eq!(judged(text).map(|pushes| pushes[0].1), Ok(peak_mn), "{text}");
        }
    }

    #[test]
    fn a_push_is_judged_from_contact_however_few_its_samples() {
        let ramp: Vec<_> = (0..30).map(|at| 0.03 * f64::from(at)).collect();
        for forces_n in [&ramp[..], &[0.0, 0.0, 0.001, 0.12, 0.26, 0.4]] {
            let text: String = forces_n.iter().map(|force_n| format!("1,{force_n}\n")).collect();
            assert_eq!(judged(&format!("push,force_n\n{text}")).unwrap()[0].0, Verdict::Stuck, "{text}");
        }
        let rows = ["0,0", "1,0.06", "2,0.07", "3,0.07", "4,0.3"];
        let verdict =
            |header: &str, rows: &[&str]| judged(&format!("{header}\n1,{}\n", rows.join("\n1,"))).unwrap()[0].0;
        assert_eq!(verdict("push,time_s,force_n", &rows), Verdict::Loose);
        assert_eq!(verdict("push,time_s,force_n", &rows.into_iter().rev().collect::<Vec<_>>()), Verdict::Loose);
        assert_eq!(verdict("push,time_ms,force_n", &rows), Verdict::Stuck);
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
            ("force_mn\n62\n1,200\n", "line 3: `1,200` may have thousands"),
            ("push,force_mn\n1,62\n1,1.200\n", "line 3: `1.200` may have thousands"),
            ("force,unit\n3,counts\n", "line 2: `counts` is not a known unit"),
            ("force_n,unit\n3,gf\n", "line 2: `3` is given two different units"),
            ("Force (\u{FFFD}N)\n3\n", "no force column"),
        ];
        for (text, said) in refused {
            assert!(judged(text).is_err_and(|error| error.contains(said)), "{text}: {:?}", judged(text));
        }
    }
}
