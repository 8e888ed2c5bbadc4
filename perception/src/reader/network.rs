//! The small convolutional network that reads unfolded faces. `training/train_slots.py` has the same stages, and makes
//! the weights.

use std::sync::LazyLock;

use super::unfold::{Band, COLUMNS, ROWS};

/// A score for each of a layer's 8 patterns; then for each slot, along and across, a shift and its log spread.
pub(super) const OUTPUTS: usize = 20;
/// Places of a row that are worked out together, so that each weight is fetched once for all of them.
const ABREAST: usize = 2;

const WEIGHTS: &[u8] = include_bytes!("weights.bin");
static NETWORK: LazyLock<Network> = LazyLock::new(|| Network::parse(&mut { WEIGHTS }));

struct Network {
    edges: Stage<24>,
    view: Stage<24>,
    lines: Stage<24>,
    parts: Stage<40>,
    shapes: Stage<40>,
    columns: Stage<32>,
    layer: Stage<96>,
    context: Stage<96>,
    answer: Stage<OUTPUTS>,
}

/// A linear map to `N` values.
struct Stage<const N: usize> {
    weights: Vec<[f32; N]>,
    biases: [f32; N],
}

/// Rows of places with `N` values each.
struct Map<const N: usize> {
    width: usize,
    places: Vec<[f32; N]>,
}

/// The outputs for each layer, from the face of its ends and that of its side.
pub(super) fn run(layers: &[[Band; 2]]) -> Vec<[f32; OUTPUTS]> {
    let network = &*NETWORK;
    let faces = [0, 1].map(|face| {
        network.face(&layers.iter().enumerate().map(|(layer, bands)| &bands[(face + layer) % 2]).collect::<Vec<_>>())
    });
    let alone = |layer: usize| {
        let both = [layer % 2, 1 - layer % 2].map(|face| faces[face].row(layer)).concat();
        rectified(network.layer.apply(both.as_flattened()))
    };
    let padded: Vec<_> = [[0.0; _]].into_iter().chain((0..layers.len()).map(alone)).chain([[0.0; _]]).collect();
    let with_neighbours = |near: &[[f32; 96]]| sum(near[1], &rectified(network.context.apply(near.as_flattened())));
    padded.windows(3).map(|near| network.answer.apply(&with_neighbours(near))).collect()
}

impl Network {
    fn parse(bytes: &mut &[u8]) -> Self {
        Self {
            edges: Stage::parse(bytes, 4 * 4 * 4),
            view: Stage::parse(bytes, 4),
            lines: Stage::parse(bytes, 3 * 3 * 24),
            parts: Stage::parse(bytes, 3 * 3 * 24),
            shapes: Stage::parse(bytes, 3 * 3 * 40),
            columns: Stage::parse(bytes, 2 * 2 * 40),
            layer: Stage::parse(bytes, 2 * 7 * 32),
            context: Stage::parse(bytes, 3 * 96),
            answer: Stage::parse(bytes, 96),
        }
    }

    /// One row for each layer of one face of the tower.
    fn face(&self, bands: &[&Band]) -> Map<32> {
        let cells = Map { width: COLUMNS, places: bands.iter().flat_map(|band| band.cells).flatten().collect() };
        let mut edges = self.edges.convolve(&cells, 4, 2);
        for (places, band) in edges.places.chunks_exact_mut(ROWS * COLUMNS / 4).zip(bands) {
            let view = self.view.apply(&band.view);
            places.iter_mut().for_each(|place| *place = sum(*place, &view));
        }
        let lines = self.lines.refine(edges.rectified());
        let shapes = self.shapes.refine(self.parts.convolve(&lines, 3, 2).rectified());
        self.columns.convolve(&shapes, 2, 2).rectified()
    }
}

impl<const N: usize> Stage<N> {
    /// A 32-bit scale, and then 16-bit multiples of it: a row for each input, and one of biases.
    fn parse(bytes: &mut &[u8], inputs: usize) -> Self {
        let mut next = || bytes.split_off(..2).map_or([0; 2], |pair| [pair[0], pair[1]]);
        let (low, high) = (next(), next());
        let scale = f32::from_le_bytes([low[0], low[1], high[0], high[1]]);
        let mut row = || std::array::from_fn(|_| scale * f32::from(i16::from_le_bytes(next())));
        Self { weights: (0..inputs).map(|_| row()).collect(), biases: row() }
    }

    fn apply(&self, inputs: &[f32]) -> [f32; N] {
        let mut sums = [self.biases];
        accumulate(&mut sums, &self.weights, [inputs]);
        sums[0]
    }

    /// Over squares of `side` places, `stride` apart, with zeros beyond the border.
    fn convolve<const M: usize>(&self, map: &Map<M>, side: usize, stride: usize) -> Map<N> {
        let (margin, height) = ((side - 1) / 2, map.places.len() / map.width);
        let (width, padded_width) = (map.width / stride, map.width + side + ABREAST * stride);
        let mut padded = vec![[0.0; M]; padded_width * (height + side)];
        for row in 0..height {
            padded[(row + margin) * padded_width + margin..][..map.width].copy_from_slice(map.row(row));
        }
        let mut places = Vec::with_capacity(width * height / stride);
        for top in (0..height).step_by(stride) {
            for first in (0..width).step_by(ABREAST) {
                let mut sums = [self.biases; ABREAST];
                for (row, weights) in self.weights.chunks_exact(side * M).enumerate() {
                    let run =
                        |place: usize| padded[(top + row) * padded_width + (first + place) * stride..].as_flattened();
                    accumulate(&mut sums, weights, std::array::from_fn(run));
                }
                places.extend(sums.iter().take(width - first));
            }
        }
        Map { width, places }
    }

    /// Adds to each place what is found around it.
    fn refine(&self, mut map: Map<N>) -> Map<N> {
        let found = self.convolve(&map, 3, 1).rectified();
        map.places.iter_mut().zip(&found.places).for_each(|(place, found)| *place = sum(*place, found));
        map
    }
}

impl<const N: usize> Map<N> {
    fn row(&self, row: usize) -> &[[f32; N]] {
        &self.places[row * self.width..][..self.width]
    }

    fn rectified(mut self) -> Self {
        self.places.iter_mut().for_each(|place| *place = rectified(*place));
        self
    }
}

/// Kept apart, since the compiler then holds the sums in vector registers.
#[inline(never)]
fn accumulate<const N: usize, const P: usize>(sums: &mut [[f32; N]; P], weights: &[[f32; N]], inputs: [&[f32]; P]) {
    let (mut held, inputs) = (*sums, inputs.map(|inputs| &inputs[..weights.len()]));
    for (at, weights) in weights.iter().enumerate() {
        for place in 0..P {
            for output in 0..N {
                held[place][output] += inputs[place][at] * weights[output];
            }
        }
    }
    *sums = held;
}

fn rectified<const N: usize>(values: [f32; N]) -> [f32; N] {
    values.map(|value| value.max(0.0))
}

fn sum<const N: usize>(one: [f32; N], other: &[f32; N]) -> [f32; N] {
    std::array::from_fn(|at| one[at] + other[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_fill_the_stages_exactly() {
        let padded = [WEIGHTS, &[0; 2]].concat();
        let mut left = &padded[..];
        Network::parse(&mut left);
        assert_eq!(left.len(), 2);
    }
}
