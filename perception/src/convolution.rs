//! The stages from which the convolutional networks are built.

use nalgebra::{DMatrix, DVector};

/// Places that are multiplied at once: enough to pay for fetching the weights, and few enough to stay in the cache.
const BATCH: usize = 384;

pub struct Convolution {
    side: usize,
    /// A row for each output, by row, column and channel of its square. It is no view with strides, since nalgebra
    /// writes out of bounds when it multiplies one by a few columns.
    weights: DMatrix<f32>,
    biases: DVector<f32>,
}

/// A column of channels for each place, row by row.
#[derive(Clone)]
pub struct Features {
    pub width: usize,
    pub values: DMatrix<f32>,
}

impl Convolution {
    /// From what a training script has saved.
    pub fn all_in(mut bytes: &[u8]) -> Vec<Self> {
        std::iter::from_fn(|| Self::parse(&mut bytes)).collect()
    }

    fn parse(bytes: &mut &[u8]) -> Option<Self> {
        let mut numbers = |count: usize| -> Option<Vec<f32>> {
            Some(bytes.split_off(..4 * count)?.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number)).collect())
        };
        let [outputs, side, inputs] = <[f32; 3]>::try_from(numbers(3)?).ok()?.map(|size| size as usize);
        let (steps, biases, each) = (numbers(outputs)?, numbers(outputs)?, side * side * inputs);
        let mut weights = Vec::with_capacity(outputs * each);
        for (multiples, step) in bytes.split_off(..outputs * each)?.chunks(each).zip(steps) {
            weights.extend(multiples.iter().map(|&multiple| f32::from(multiple as i8) * step));
        }
        Some(Self { side, weights: DMatrix::from_row_slice(outputs, each, &weights), biases: biases.into() })
    }

    /// With zeros beyond the border.
    pub fn apply(&self, input: &Features, stride: usize) -> Features {
        let (channels, height, margin) = (input.values.nrows(), input.height(), self.side / 2);
        let (width, outputs, each) = (input.width / stride, self.biases.len(), self.side * self.side * channels);

        let places = width * height / stride;
        let mut values = DMatrix::from_vec(outputs, places, self.biases.as_slice().repeat(places));
        let mut squares = DMatrix::zeros(each, BATCH);
        for first in (0..places).step_by(BATCH) {
            let count = BATCH.min(places - first);
            for (place, square) in (first..first + count).zip(squares.as_mut_slice().chunks_exact_mut(each)) {
                let (x, y) = (place % width * stride, place / width * stride);
                let (left, right) = (x.saturating_sub(margin), input.width.min(x + margin + 1));
                if right - left < self.side || y < margin || y + margin >= height {
                    square.fill(0.0);
                }
                for row in y.saturating_sub(margin)..height.min(y + margin + 1) {
                    let run =
                        &input.values.as_slice()[(row * input.width + left) * channels..][..(right - left) * channels];
                    square[((row + margin - y) * self.side + left + margin - x) * channels..][..run.len()]
                        .copy_from_slice(run);
                }
            }
            values.columns_mut(first, count).gemm(1.0, &self.weights, &squares.columns(0, count), 1.0);
        }
        Features { width, values }
    }
}

impl Features {
    fn height(&self) -> usize {
        self.values.ncols() / self.width
    }

    pub fn rectified(mut self) -> Self {
        self.values.as_mut_slice().iter_mut().for_each(|value| *value = value.max(0.0));
        self
    }

    pub fn plus(mut self, other: &Self) -> Self {
        self.values.as_mut_slice().iter_mut().zip(other.values.as_slice()).for_each(|(value, other)| *value += other);
        self
    }

    /// Half the size, by the greatest of zero and each square of three.
    pub fn pooled(&self) -> Self {
        let (channels, width) = (self.values.nrows(), self.width / 2);
        let mut values = DMatrix::<f32>::zeros(channels, self.values.ncols() / 4);
        for (place, greatest) in values.as_mut_slice().chunks_exact_mut(channels).enumerate() {
            let [columns, rows] = [place % width, place / width].map(|at| (2 * at).saturating_sub(1)..2 * at + 2);
            for from in rows.flat_map(|row| columns.clone().map(move |column| row * self.width + column)) {
                let others = &self.values.as_slice()[from * channels..][..channels];
                greatest.iter_mut().zip(others).for_each(|(greatest, other)| *greatest = greatest.max(*other));
            }
        }
        Self { width, values }
    }

    /// Twice the size, with each four channels laid out as a square.
    pub fn unpacked(&self) -> Self {
        let width = 2 * self.width;
        let value = |channel: usize, place: usize| {
            let (x, y) = (place % width, place / width);
            self.values[(4 * channel + y % 2 * 2 + x % 2, y / 2 * self.width + x / 2)]
        };
        Self { width, values: DMatrix::from_fn(self.values.nrows() / 4, 4 * self.values.ncols(), value) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_convolution_takes_zeros_for_what_lies_beyond_the_border() {
        let sum = Convolution { side: 3, weights: DMatrix::repeat(8, 9 * 8, 1.0), biases: DVector::repeat(8, 0.5) };
        let ones = Features { width: 4, values: DMatrix::repeat(8, 16, 1.0) };
        assert_eq!(Vec::from_iter(sum.apply(&ones, 2).values.row(7).iter().copied()), [32.5, 48.5, 48.5, 72.5]);
    }
}
