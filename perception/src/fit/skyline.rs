//! Normal equations whose rows begin at different columns. A layer is tied only to its neighbours, so
//! a tower's 600 unknowns solve in a fraction of a millisecond where a dense factorisation takes twenty.

/// Beyond this many standard deviations a block or layer is taken to have been knocked, and is pulled back less.
const KNOCKED_SD: f64 = 2.5;

/// One linear measurement's coefficients, by unknown.
pub(super) type Row<'a> = &'a [(usize, f64)];

pub(super) struct Normal {
    /// The lower triangle, row by row from each row's first column that may be non-zero.
    entries: Vec<f64>,
    first_column: Vec<usize>,
    row_start: Vec<usize>,
    target: Vec<f64>,
}

/// The Cholesky factor of [`Normal`].
pub(super) struct Factor(Normal);

impl Normal {
    pub fn new(first_column: Vec<usize>) -> Self {
        let mut row_start = vec![0];
        for (row, first) in first_column.iter().enumerate() {
            row_start.push(row_start[row] + row - first + 1);
        }
        let unknowns = first_column.len();
        Self { entries: vec![0.0; row_start[unknowns]], first_column, row_start, target: vec![0.0; unknowns] }
    }

    fn at(&self, row: usize, column: usize) -> usize {
        self.row_start[row] + column - self.first_column[row]
    }

    fn span(&self, row: usize, from: usize, to: usize) -> &[f64] {
        &self.entries[self.at(row, from)..self.at(row, to)]
    }

    /// Asks that `row` times the step be `wanted`.
    pub fn add(&mut self, row: Row, wanted: f64, weight: f64) {
        for &(unknown, slope) in row {
            self.target[unknown] += weight * slope * wanted;
            for &(other, other_slope) in row.iter().filter(|(other, _)| *other <= unknown) {
                let at = self.at(unknown, other);
                self.entries[at] += weight * slope * other_slope;
            }
        }
    }

    /// Nothing where the measurements leave an unknown undetermined or are not finite.
    pub fn factor(mut self) -> Option<Factor> {
        for row in 0..self.target.len() {
            for column in self.first_column[row]..=row {
                let from = self.first_column[row].max(self.first_column[column]);
                let at = self.at(row, column);
                let rest = self.entries[at] - dot(self.span(row, from, column), self.span(column, from, column));
                self.entries[at] = match column == row {
                    true if rest > 0.0 && rest.is_finite() => rest.sqrt(),
                    true => return None,
                    false => rest / self.entries[self.at(column, column)],
                };
            }
        }
        Some(Factor(self))
    }
}

impl Factor {
    /// The least-squares step.
    pub fn step(&self) -> Vec<f64> {
        let lower = &self.0;
        let mut step = self.forward(lower.target.clone());
        for row in (0..step.len()).rev() {
            step[row] /= lower.entries[lower.at(row, row)];
            let (first, solved) = (lower.first_column[row], step[row]);
            for (value, entry) in step[first..row].iter_mut().zip(lower.span(row, first, row)) {
                *value -= entry * solved;
            }
        }
        step
    }

    /// The variance of `row` times the unknowns.
    pub fn variance(&self, row: Row) -> f64 {
        let mut dense = vec![0.0; self.0.target.len()];
        for &(unknown, slope) in row {
            dense[unknown] += slope;
        }
        let whitened = self.forward(dense);
        dot(&whitened, &whitened)
    }

    fn forward(&self, mut values: Vec<f64>) -> Vec<f64> {
        let lower = &self.0;
        for row in 0..values.len() {
            let first = lower.first_column[row];
            let known = dot(lower.span(row, first, row), &values[first..row]);
            values[row] = (values[row] - known) / lower.entries[lower.at(row, row)];
        }
        values
    }
}

/// The weight of a belief with Cauchy's heavy tails, when it is this far from being met.
pub(super) fn yielding(sd: f64, knock: f64) -> f64 {
    1.0 / (sd * sd + (knock / KNOCKED_SD).powi(2))
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_differences_solves_and_its_variances_add_up() {
        let mut normal = Normal::new(vec![0, 0, 1, 0]);
        normal.add(&[(0, 1.0)], 2.0, 1.0);
        normal.add(&[(1, 1.0), (0, -1.0)], 3.0, 0.5);
        normal.add(&[(2, 1.0), (1, -1.0)], -1.0, 0.25);
        normal.add(&[(3, 1.0), (0, -1.0)], 5.0, 1.0);
        let factor = normal.factor().unwrap();
        assert!(factor.step().iter().zip([2.0, 5.0, 4.0, 7.0]).all(|(found, wanted)| (found - wanted).abs() < 1e-12));
        assert!((factor.variance(&[(2, 1.0)]) - 7.0).abs() < 1e-12);
        assert!(Normal::new(vec![0]).factor().is_none());
    }
}
