//! The straight edges of a picture, and which way its edges run at every place.

use nalgebra::{Point2, Vector2};
use opencv::core::{CV_32F, CV_32FC3, Mat, Scalar, Size, Vec3f};
use opencv::imgproc;
use opencv::prelude::*;

const SMOOTH_PX: f64 = 0.7;
/// Pools the two flanks of a thin seam into one ridge.
const POOL_PX: f64 = 1.1;
/// Contrast is judged against brightness plus this, since noise does not vanish in the dark.
const DARK_LEVEL: f32 = 60.0;
/// The faintest edge, as slope per pixel over brightness, and as a multiple of the picture's median.
const FAINTEST: f32 = 0.005;
const ABOVE_MEDIAN: f32 = 1.6;
/// The cosine of twice the angle by which a point of a segment may differ from the segment.
const ALIGNED: f32 = 0.85;
const STRAIGHT_PX: f32 = 1.6;
/// Segments jump gaps shorter than this.
const GAP_PX: isize = 2;
const SHORTEST_PX: f64 = 7.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub middle: Point2<f64>,
    /// A unit vector.
    pub direction: Vector2<f64>,
    pub length_px: f64,
}

/// At each pixel, the edge's direction with its angle doubled, so that opposite directions agree.
/// The length is the edge's strength.
pub(super) struct OrientationField {
    width: usize,
    height: usize,
    doubled: Vec<Vector2<f32>>,
}

impl OrientationField {
    /// From the colour structure tensor, so that an edge between equally bright paints counts too.
    pub fn of(bgr: &Mat) -> opencv::Result<Self> {
        let (width, height) = (bgr.cols() as usize, bgr.rows() as usize);
        let (mut exact, mut smooth) = (Mat::default(), Mat::default());
        bgr.convert_to(&mut exact, CV_32F, 1.0, 0.0)?;
        imgproc::gaussian_blur_def(&exact, &mut smooth, Size::new(5, 5), SMOOTH_PX)?;
        let colours = smooth.data_typed::<Vec3f>()?;
        exact = Mat::new_rows_cols_with_default(bgr.rows(), bgr.cols(), CV_32FC3, Scalar::default())?;
        let tensors = exact.data_typed_mut::<Vec3f>()?;
        for at in (1..height - 1).flat_map(|row| row * width + 1..(row + 1) * width - 1) {
            let (mut difference, mut product, mut brightness) = (0.0, 0.0, 0.0);
            for channel in 0..3 {
                let right = colours[at + 1].0[channel] - colours[at - 1].0[channel];
                let down = colours[at + width].0[channel] - colours[at - width].0[channel];
                difference += down * down - right * right;
                product -= 2.0 * right * down;
                brightness += colours[at].0[channel];
            }
            tensors[at].0 = [difference / 12.0, product / 12.0, brightness / 3.0];
        }
        imgproc::gaussian_blur_def(&exact, &mut smooth, Size::new(5, 5), POOL_PX)?;
        let doubled = smooth.data_typed::<Vec3f>()?.iter().map(|tensor| {
            let squared = Vector2::new(tensor.0[0], tensor.0[1]);
            squared / ((squared.norm().sqrt() + 1e-6) * (tensor.0[2] + DARK_LEVEL))
        });
        Ok(Self { width, height, doubled: doubled.collect() })
    }

    fn threshold(&self) -> f32 {
        let mut strengths: Vec<_> = self.doubled.iter().step_by(97).map(Vector2::norm).collect();
        strengths.sort_by(f32::total_cmp);
        FAINTEST.max(ABOVE_MEDIAN * strengths[strengths.len() / 2])
    }

    /// Half the size, with every clear edge as strong as any other.
    pub fn levelled(&self) -> Self {
        let knee = 3.0 * self.threshold();
        self.halved_with(|doubled| doubled / (doubled.norm() + knee))
    }

    pub fn halved(&self) -> Self {
        self.halved_with(|doubled| doubled)
    }

    fn halved_with(&self, level: impl Fn(Vector2<f32>) -> Vector2<f32>) -> Self {
        let (width, height) = (self.width / 2, self.height / 2);
        let corners = (0..height).flat_map(|row| (0..width).map(move |column| 2 * (row * self.width + column)));
        let mean = |at: usize| {
            [at, at + 1, at + self.width, at + self.width + 1]
                .map(|at| level(self.doubled[at]))
                .iter()
                .sum::<Vector2<f32>>()
                / 4.0
        };
        Self { width, height, doubled: corners.map(mean).collect() }
    }

    /// From -1 to 1: how far the edges at a place run along a unit vector.
    pub fn agreement(&self, pixel: Point2<f64>, direction: Vector2<f64>) -> f64 {
        let (column, row) = (pixel.x as usize, pixel.y as usize);
        if pixel.x < 0.0
            || pixel.y < 0.0
            || column >= self.width.saturating_sub(1)
            || row >= self.height.saturating_sub(1)
        {
            return 0.0;
        }
        let (at, right, down) = (row * self.width + column, pixel.x.fract() as f32, pixel.y.fract() as f32);
        let between = |at: usize| self.doubled[at].lerp(&self.doubled[at + 1], right);
        let wanted = Vector2::new(direction.x.powi(2) - direction.y.powi(2), 2.0 * direction.x * direction.y);
        between(at).lerp(&between(at + self.width), down).cast().dot(&wanted)
    }

    /// Chains ridge points that line up, starting from the strongest.
    pub fn segments(&self) -> Vec<Segment> {
        let strengths: Vec<f32> = self.doubled.iter().map(Vector2::norm).collect();
        let (threshold, border) = (self.threshold(), GAP_PX as usize + 1);
        let mut free = vec![false; strengths.len()];
        let mut ridge = Vec::new();
        for row in border..self.height.saturating_sub(border) {
            for at in
                (row * self.width + border..(row + 1) * self.width - border).filter(|&at| strengths[at] > threshold)
            {
                let across = if self.doubled[at].x > 0.0 { self.width } else { 1 };
                if strengths[at] > strengths[at - across] && strengths[at] >= strengths[at + across] {
                    free[at] = true;
                    ridge.push(at);
                }
            }
        }
        ridge.sort_unstable_by_key(|&at| (std::cmp::Reverse(strengths[at].to_bits()), at));
        let mut chain = Vec::new();
        let grown = ridge.into_iter().filter_map(|seed| {
            std::mem::take(&mut free[seed]).then(|| self.grow(seed, &mut free, &mut chain))?;
            self.segment(&chain)
        });
        grown.collect()
    }

    fn place(&self, at: usize) -> Vector2<f32> {
        Vector2::new((at % self.width) as f32, (at / self.width) as f32)
    }

    fn grow(&self, seed: usize, free: &mut [bool], chain: &mut Vec<usize>) {
        chain.clear();
        chain.push(seed);
        let (mut doubled, mut places) = (self.doubled[seed].normalize(), self.place(seed));
        let mut next = 0;
        while let Some(&from) = chain.get(next) {
            next += 1;
            let steps = (-GAP_PX..=GAP_PX)
                .flat_map(|down| (-GAP_PX..=GAP_PX).map(move |right| down * self.width as isize + right));
            for at in steps.map(|step| from.wrapping_add_signed(step)) {
                if !free[at] {
                    continue;
                }
                let (own, mean) = (self.doubled[at].normalize(), doubled.normalize());
                let aside_px = halve_angle(mean).perp(&(self.place(at) - places / chain.len() as f32));
                if own.dot(&mean) > ALIGNED && aside_px.abs() < STRAIGHT_PX + 0.01 * chain.len() as f32 {
                    free[at] = false;
                    chain.push(at);
                    doubled += own;
                    places += self.place(at);
                }
            }
        }
    }

    fn segment(&self, chain: &[usize]) -> Option<Segment> {
        if (chain.len() as f64) < 0.7 * SHORTEST_PX {
            return None;
        }
        let mean = chain.iter().map(|&at| self.place(at)).sum::<Vector2<f32>>() / chain.len() as f32;
        let offsets = || chain.iter().map(|&at| self.place(at) - mean);
        // Places decide a long segment's direction, and gradients a short one's.
        let by_places: Vector2<f32> =
            offsets().map(|to| Vector2::new(to.x * to.x - to.y * to.y, 2.0 * to.x * to.y)).sum();
        let by_gradients: Vector2<f32> = chain.iter().map(|&at| self.doubled[at].normalize() * 30.0).sum();
        let direction = halve_angle((by_places + by_gradients).normalize());
        let (low, high) = offsets()
            .map(|to| to.dot(&direction))
            .fold((0.0, 0.0), |(low, high), along| (along.min(low), along.max(high)));
        let middle = (mean + direction * (low + high) / 2.0).cast().into();
        let length_px = f64::from(high - low) + 1.0;
        (length_px >= SHORTEST_PX).then_some(Segment { middle, direction: direction.cast(), length_px })
    }
}

/// The unit vector, pointing right, whose angle is half that of a unit vector.
fn halve_angle(doubled: Vector2<f32>) -> Vector2<f32> {
    let half = |cosine: f32| (0.5 + 0.5 * cosine).max(0.0).sqrt();
    Vector2::new(half(doubled.x), half(-doubled.x).copysign(doubled.y))
}
