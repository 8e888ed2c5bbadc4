//! The paint and the lettering of a coloured or numbered set.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tower::{Colour, Identity, Mark};

use super::mesh::Vec3;
use super::scene::Look;

/// Keep these random numbers apart from other uses of the seed.
const DEAL_STREAM: u64 = 401;
const PAINT_STREAM: u64 = 402;
/// A paint's reflectance varies from set to set by this factor in each channel.
const MAKERS_FACTOR: f32 = 1.35;

/// A mark on both ends of a block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Print {
    pub mark: Mark,
    pub ink: Vec3,
    /// Negative where the block lies upside down.
    pub height_m: f32,
    /// As shares of the height, as is the offset from the end's middle.
    pub half_stroke: f32,
    pub widening: f32,
    pub offset: [f32; 2],
}

impl Look {
    /// What each block is, as its owner happened to stack them.
    pub fn identities(&self) -> Vec<Identity> {
        let mut blocks = self.variant.blocks(self.block_count);
        blocks.shuffle(&mut self.random(DEAL_STREAM));
        blocks
    }

    /// Each block's paint and print.
    pub(super) fn finishes(&self) -> Vec<(Option<Vec3>, Option<Print>)> {
        let rng = &mut self.random(PAINT_STREAM);
        let paints = Colour::ALL
            .map(|colour| reflectance(colour).map(|it| it * MAKERS_FACTOR.powf(rng.random_range(-1.0..1.0))));
        let height_m = self.block_size.thickness_m as f32 * rng.random_range(0.52..0.7);
        let (half_stroke, widening) = (rng.random_range(0.05..0.09), rng.random_range(0.85..1.15));
        let finish = |block: Identity| {
            let paint = block.colour.map(|colour| paints[colour as usize] * rng.random_range(0.9..1.1));
            let is_pale = paint.is_none_or(|paint| paint.y > 0.4);
            let print = block.mark.map(|mark| Print {
                mark,
                ink: if is_pale { Vec3::new(0.06, 0.04, 0.03) } else { Vec3::repeat(0.78) },
                height_m: if rng.random_bool(0.5) { height_m } else { -height_m },
                half_stroke,
                widening,
                offset: [0.1, 0.05].map(|most| rng.random_range(-most..most)),
            });
            (paint, print)
        };
        self.identities().into_iter().map(finish).collect()
    }

    fn random(&self, stream: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(stream);
        rng
    }
}

/// Guesses, for gloss paint and plastic.
fn reflectance(colour: Colour) -> Vec3 {
    Vec3::from(match colour {
        Colour::Red => [0.55, 0.04, 0.04],
        Colour::Orange => [0.7, 0.22, 0.03],
        Colour::Yellow => [0.7, 0.58, 0.05],
        Colour::Green => [0.05, 0.28, 0.08],
        Colour::Blue => [0.04, 0.15, 0.52],
        Colour::Purple => [0.16, 0.05, 0.26],
        Colour::Pink => [0.7, 0.34, 0.42],
        Colour::Black => [0.035, 0.035, 0.035],
        Colour::White => [0.72, 0.72, 0.7],
    })
}

type Stroke = Vec<[f32; 2]>;

/// The middle lines of a mark's strokes, with y up, in a box that is one high and centred on the origin.
pub(super) fn strokes(mark: Mark) -> Vec<Stroke> {
    let shifted = |strokes: Vec<Stroke>, by: f32| {
        strokes.into_iter().map(move |it| it.iter().map(|[x, y]| [x + by, *y]).collect())
    };
    let pair = |left, right| shifted(left, -0.38).chain(shifted(right, 0.38)).collect();
    match mark {
        Mark::Number(number @ (6 | 9)) => [digit(number), vec![vec![[-0.27, -0.66], [0.27, -0.66]]]].concat(),
        Mark::Number(number @ ..10) => digit(number),
        Mark::Number(number) => pair(digit(number / 10), digit(number % 10)),
        Mark::DrawTwo => pair(vec![vec![[-0.25, 0.0], [0.25, 0.0]], vec![[0.0, -0.25], [0.0, 0.25]]], digit(2)),
        Mark::Wild => vec![vec![[-0.5, 0.45], [-0.26, -0.45], [0.0, 0.3], [0.26, -0.45], [0.5, 0.45]]],
        Mark::Skip => vec![arc([0.0, 0.0], [0.45, 0.45], [0.0, 360.0]), vec![[-0.32, -0.32], [0.32, 0.32]]],
        Mark::Reverse => {
            let arrow = [vec![[-0.35, 0.22], [0.5, 0.22]], vec![[0.25, 0.45], [0.5, 0.22], [0.25, 0.0]]];
            arrow.iter().flat_map(|stroke| [stroke.clone(), turned(stroke)]).collect()
        }
    }
}

fn digit(digit: u8) -> Vec<Stroke> {
    match digit {
        0 => vec![arc([0.0, 0.0], [0.25, 0.45], [0.0, 360.0])],
        1 => vec![vec![[-0.16, 0.26], [0.07, 0.45], [0.07, -0.45]]],
        2 => vec![[arc([0.0, 0.21], [0.24, 0.24], [165.0, -40.0]), vec![[-0.25, -0.45], [0.26, -0.45]]].concat()],
        3 => vec![arc([-0.01, 0.24], [0.22, 0.21], [155.0, -100.0]), arc([0.0, -0.21], [0.25, 0.24], [100.0, -160.0])],
        4 => vec![vec![[0.14, -0.45], [0.14, 0.45], [-0.28, -0.18], [0.29, -0.18]]],
        5 => vec![[vec![[0.22, 0.45], [-0.17, 0.45]], arc([-0.01, -0.16], [0.27, 0.29], [140.0, -155.0])].concat()],
        6 => vec![arc([0.0, -0.18], [0.25, 0.27], [0.0, 360.0]), arc([0.08, -0.1], [0.33, 0.55], [68.0, 190.0])],
        7 => vec![vec![[-0.25, 0.45], [0.25, 0.45], [-0.08, -0.45]]],
        8 => vec![arc([0.0, 0.25], [0.21, 0.2], [0.0, 360.0]), arc([0.0, -0.2], [0.25, 0.25], [0.0, 360.0])],
        _ => self::digit(6).iter().map(turned).collect(),
    }
}

fn turned(stroke: &Stroke) -> Stroke {
    stroke.iter().map(|[x, y]| [-x, -y]).collect()
}

fn arc([x, y]: [f32; 2], [across, up]: [f32; 2], [from_deg, to_deg]: [f32; 2]) -> Stroke {
    const PIECES: u8 = 12;
    let point = |piece: u8| {
        let (sin, cos) = (from_deg + (to_deg - from_deg) * f32::from(piece) / f32::from(PIECES)).to_radians().sin_cos();
        [x + across * cos, y + up * sin]
    };
    (0..=PIECES).map(point).collect()
}

/// From a point to the nearest of the strokes.
pub(super) fn distance(strokes: &[Stroke], point: [f32; 2]) -> f32 {
    let to_piece = |ends: &[[f32; 2]]| {
        let [from, to, point] = [ends[0], ends[1], point].map(nalgebra::Vector2::from);
        let share = ((point - from).dot(&(to - from)) / (to - from).norm_squared()).clamp(0.0, 1.0);
        (from.lerp(&to, share) - point).norm()
    };
    strokes.iter().flat_map(|stroke| stroke.windows(2)).map(to_piece).fold(f32::MAX, f32::min)
}
