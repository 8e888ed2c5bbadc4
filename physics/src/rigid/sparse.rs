//! Cholesky's method for a matrix of 6 by 6 blocks, with a block for each body and for each two that touch.
//!
//! Bodies with the fewest neighbours are eliminated first. In a tower that adds hardly any blocks.

use nalgebra::{Matrix6, Vector6};

/// By columns.
type Block = [[f64; 6]; 6];

#[derive(Clone, Default)]
pub struct SparseSystem {
    diagonal: Vec<Block>,
    /// For each body, its neighbours that are still to be eliminated, and the block that the two share.
    neighbours: Vec<Vec<(usize, usize)>>,
    /// Each has the rows of the later body of its two, and the columns of the earlier.
    shared: Vec<Block>,
    left: Vec<usize>,
    /// In order of elimination, with where each one's part of `below` ends.
    done: Vec<(usize, usize)>,
    /// The factor's blocks under its diagonal, with the body whose rows they are.
    below: Vec<(usize, Block)>,
}

impl SparseSystem {
    pub fn clear(&mut self, bodies: usize) {
        self.diagonal.resize(bodies, Block::default());
        self.neighbours.resize_with(bodies, Vec::new);
        self.neighbours.iter_mut().for_each(Vec::clear);
        self.shared.clear();
        self.left.clear();
    }

    /// Makes a body one of the unknowns.
    pub fn begin(&mut self, body: usize, own: &Matrix6<f64>) {
        self.diagonal[body] = own.data.0;
        self.left.push(body);
    }

    /// Adds a symmetric stiffness between two bodies, either of which may not be an unknown.
    pub fn couple(&mut self, bodies: [Option<usize>; 2], stiffness: &Matrix6<f64>) {
        for body in bodies.into_iter().flatten() {
            add_scaled(&mut self.diagonal[body], &stiffness.data.0, 1.0);
        }
        if let [Some(first), Some(second)] = bodies {
            add_scaled(self.between(first, second), &stiffness.data.0, -1.0);
        }
    }

    /// Replaces the right-hand side of each unknown by its solution, and uses the matrix up.
    pub fn solve(&mut self, values: &mut [Vector6<f64>]) {
        self.done.clear();
        self.below.clear();
        while let Some(at) = (0..self.left.len()).min_by_key(|&at| self.neighbours[self.left[at]].len()) {
            let body = self.left.swap_remove(at);
            self.eliminate(body, values);
            self.done.push((body, self.below.len()));
        }
        for (at, &(body, end)) in self.done.iter().enumerate().rev() {
            let start = at.checked_sub(1).map_or(0, |before| self.done[before].1);
            let (mut value, factor) = (values[body], &self.diagonal[body]);
            for (other, block) in &self.below[start..end] {
                value -= Vector6::from(block.map(|column| Vector6::from(column).dot(&values[*other])));
            }
            for row in (0..6).rev() {
                let known: f64 = (row + 1..6).map(|later| factor[row][later] * value[later]).sum();
                value[row] = (value[row] - known) * factor[row][row];
            }
            values[body] = value;
        }
    }

    fn eliminate(&mut self, body: usize, values: &mut [Vector6<f64>]) {
        let factor = cholesky(self.diagonal[body]);
        self.diagonal[body] = factor;
        let mut value = values[body];
        for row in 0..6 {
            let known: f64 = (0..row).map(|earlier| factor[earlier][row] * value[earlier]).sum();
            value[row] = (value[row] - known) * factor[row][row];
        }
        values[body] = value;
        let start = self.below.len();
        while let Some((other, index)) = self.neighbours[body].pop() {
            self.neighbours[other].retain(|&(neighbour, _)| neighbour != body);
            let shared = &self.shared[index];
            let mut block = if other > body { *shared } else { Matrix6::from(*shared).transpose().data.0 };
            for column in 0..6 {
                for earlier in 0..column {
                    block[column] = less(block[column], &block[earlier], factor[earlier][column]);
                }
                block[column] = block[column].map(|entry| entry * factor[column][column]);
            }
            values[other] -= Matrix6::from(block) * value;
            subtract_product(&mut self.diagonal[other], &block, &block);
            for at in start..self.below.len() {
                let (third, its) = self.below[at];
                let (later, earlier) = if third > other { (&its, &block) } else { (&block, &its) };
                subtract_product(self.between(other, third), later, earlier);
            }
            self.below.push((other, block));
        }
    }

    fn between(&mut self, first: usize, second: usize) -> &mut Block {
        let known = self.neighbours[first].iter().find(|&&(other, _)| other == second).map(|&(_, index)| index);
        let index = known.unwrap_or_else(|| {
            self.neighbours[first].push((second, self.shared.len()));
            self.neighbours[second].push((first, self.shared.len()));
            self.shared.push(Block::default());
            self.shared.len() - 1
        });
        &mut self.shared[index]
    }
}

/// The lower factor, with the reciprocals of its diagonal. What lies above that means nothing.
fn cholesky(mut block: Block) -> Block {
    for column in 0..6 {
        for earlier in 0..column {
            block[column] = less(block[column], &block[earlier], block[earlier][column]);
        }
        let scale = block[column][column].max(f64::MIN_POSITIVE).sqrt().recip();
        block[column] = block[column].map(|entry| entry * scale);
        block[column][column] = scale;
    }
    block
}

#[inline(always)]
fn less(column: [f64; 6], other: &[f64; 6], times: f64) -> [f64; 6] {
    std::array::from_fn(|row| column[row] - other[row] * times)
}

#[inline]
fn add_scaled(sum: &mut Block, block: &Block, scale: f64) {
    sum.as_flattened_mut().iter_mut().zip(block.as_flattened()).for_each(|(sum, entry)| *sum += entry * scale);
}

/// Subtracts `left` times the transpose of `right`.
#[inline]
fn subtract_product(sum: &mut Block, left: &Block, right: &Block) {
    for (at, column) in sum.iter_mut().enumerate() {
        *column = (0..6).fold(*column, |column, inner| less(column, &left[inner], right[inner][at]));
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn it_agrees_with_a_dense_solve_on_any_graph() {
        let (mut system, bodies) = (SparseSystem::default(), 9);
        for seed in 0..20 {
            let random = &mut ChaCha8Rng::seed_from_u64(seed);
            let mut dense = DMatrix::identity(6 * bodies, 6 * bodies);
            system.clear(bodies);
            (0..bodies).for_each(|body| system.begin(body, &Matrix6::identity()));
            for _ in 0..2 * seed {
                let first = random.random_range(0..bodies);
                let second = (first + random.random_range(1..bodies)) % bodies;
                let root = Matrix6::from_fn(|_, _| random.random_range(-9.0..9.0));
                let stiffness = root * root.transpose();
                system.couple([Some(first), Some(second)], &stiffness);
                for (row, column) in [(first, first), (second, second), (first, second), (second, first)] {
                    let mut block = dense.fixed_view_mut::<6, 6>(6 * row, 6 * column);
                    block += if row == column { stiffness } else { -stiffness };
                }
            }
            let wanted = DVector::from_fn(6 * bodies, |_, _| random.random_range(-1.0..1.0));
            let mut values: Vec<_> = wanted.as_slice().chunks(6).map(Vector6::from_row_slice).collect();
            system.solve(&mut values);
            let found = DVector::from_iterator(6 * bodies, values.iter().flatten().copied());
            assert!((dense * found - wanted).amax() < 1e-9, "seed {seed}");
        }
    }
}
