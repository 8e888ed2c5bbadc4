//! Sets of pixels.

use nalgebra::{Point2, Point3};
use tower::Cuboid;

use crate::plane::Window;

/// Pixels that are tested or counted at once.
const CHUNK: usize = 64;

/// Without an early exit, so that it compiles to vector instructions.
#[inline]
pub fn any(bits: &[bool]) -> bool {
    bits.iter().fold(false, |any, &bit| any | bit)
}

#[derive(Clone)]
pub struct Mask {
    pub width: usize,
    pub bits: Vec<bool>,
}

/// How much of a piece lies in a mask.
pub fn share(mask: &Mask, piece: &[usize]) -> f64 {
    mask.count_in(piece) as f64 / piece.len() as f64
}

impl Mask {
    pub fn empty(window: &Window) -> Self {
        Self { width: window.width, bits: vec![false; window.width * window.height] }
    }

    /// The pixels that look at any of the boxes.
    pub fn of_boxes(window: &Window, boxes: impl IntoIterator<Item = Cuboid>) -> Self {
        let mut mask = Self::empty(window);
        let corner = window.camera.intrinsics.ray(&Point2::origin()).xy().norm();
        let far_corner = window.camera.intrinsics.ray(&Point2::new(window.width, window.height).cast()).xy().norm();
        for cuboid in boxes {
            let corners = cuboid.moved(&window.camera.table_from_camera.inverse()).corners();
            if corners.iter().any(|corner| corner.z > 0.0) {
                mask.fill_hull(&corners.map(|point| project_anywhere(window, &point, corner.max(far_corner))));
            }
        }
        mask
    }

    fn fill_hull(&mut self, corners: &[Point2<f64>; 8]) {
        let rows = |from: f64, to: f64| from.min(to).ceil() as usize..self.height().min((from.max(to) + 1.0) as usize);
        let (top, bottom) =
            corners.iter().fold((f64::MAX, f64::MIN), |(top, bottom), at| (top.min(at.y), bottom.max(at.y)));
        let all = rows(top, bottom);
        let mut spans = vec![(f64::MAX, f64::MIN); all.len()];
        for (from, to) in
            (0..8).flat_map(|from| [1, 2, 4].map(|step| (from, from | step))).filter(|(from, to)| from != to)
        {
            let (from, to) = (corners[from], corners[to]);
            let slope = (to.x - from.x) / (to.y - from.y);
            for y in rows(from.y, to.y).filter(|y| all.contains(y)) {
                let (x, span) = (from.x + slope * (y as f64 - from.y), &mut spans[y - all.start]);
                *span = (span.0.min(x), span.1.max(x));
            }
        }
        for (y, (left, right)) in all.zip(spans) {
            let columns = left.ceil() as usize..self.width.min((right + 1.0) as usize);
            if !columns.is_empty() {
                self.bits[y * self.width..][columns].fill(true);
            }
        }
    }

    pub fn height(&self) -> usize {
        self.bits.len() / self.width
    }

    pub fn count(&self) -> usize {
        self.bits.chunks(CHUNK).map(|bits| usize::from(bits.iter().map(|&bit| u8::from(bit)).sum::<u8>())).sum()
    }

    /// In order. Quick where there are few.
    pub fn pixels(&self) -> impl Iterator<Item = usize> {
        let chunks = self.bits.chunks(CHUNK).enumerate().filter(|(_, bits)| any(bits));
        chunks.flat_map(|(chunk, bits)| (0..bits.len()).filter(|&at| bits[at]).map(move |at| chunk * CHUNK + at))
    }

    pub fn count_in(&self, pixels: &[usize]) -> usize {
        pixels.iter().filter(|&&pixel| self.bits[pixel]).count()
    }

    pub fn with(mut self, other: &Self, rule: impl Fn(bool, bool) -> bool) -> Self {
        self.bits.iter_mut().zip(&other.bits).for_each(|(mine, &theirs)| *mine = rule(*mine, theirs));
        self
    }

    /// With every pixel within `reach` of it, across or down.
    pub fn dilate(self, reach: usize) -> Self {
        self.spread(reach, |a, b| a | b)
    }

    /// Without the pixels within `reach` of its outline. The picture's border is no outline.
    pub fn erode(self, reach: usize) -> Self {
        self.spread(reach, |a, b| a & b)
    }

    /// OpenCV's morphology would need each mask copied to a matrix and back, and would visit every row.
    fn spread(mut self, reach: usize, rule: impl Fn(bool, bool) -> bool) -> Self {
        let both_ways = |bits: &mut [bool], source: &[bool], step: usize| {
            let step = step.min(bits.len());
            bits[step..].iter_mut().zip(source).for_each(|(bit, &before)| *bit = rule(*bit, before));
            bits.iter_mut().zip(&source[step..]).for_each(|(bit, &after)| *bit = rule(*bit, after));
        };
        // Only the rows near a set pixel can change.
        let rows = || self.bits.chunks_exact(self.width);
        let (Some(first), Some(last)) = (rows().position(any), rows().rposition(any)) else { return self };
        let rows = first.saturating_sub(reach)..self.height().min(last + reach + 1);
        let bits = &mut self.bits[rows.start * self.width..rows.end * self.width];
        let (mut source, mut done) = (bits.to_vec(), 0);
        while done < reach {
            let step = (done + 1).min(reach - done);
            source.copy_from_slice(bits);
            for (row, source) in bits.chunks_exact_mut(self.width).zip(source.chunks_exact(self.width)) {
                both_ways(row, source, step);
            }
            source.copy_from_slice(bits);
            both_ways(bits, &source, step * self.width);
            done += step;
        }
        self
    }

    /// Without the upright runs of pixels that are longer than `most`.
    pub fn without_runs_down(mut self, most: usize) -> Self {
        let tops = self.pixels().filter(|pixel| pixel.checked_sub(self.width).is_none_or(|above| !self.bits[above]));
        for top in tops.collect::<Vec<_>>() {
            let length = self.bits[top..].iter().step_by(self.width).take_while(|&&bit| bit).count();
            if length > most {
                self.bits[top..].iter_mut().step_by(self.width).take(length).for_each(|bit| *bit = false);
            }
        }
        self
    }

    /// The pixels left, right, above and below one, where there are any.
    pub fn around(&self, pixel: usize) -> [Option<usize>; 4] {
        let x = pixel % self.width;
        [
            (x > 0).then(|| pixel - 1),
            (x + 1 < self.width).then_some(pixel + 1),
            pixel.checked_sub(self.width),
            Some(pixel + self.width).filter(|&below| below < self.bits.len()),
        ]
    }

    /// The pixels of each connected component, breadth first from its first pixel.
    /// OpenCV gives only a picture of labels, numbered in an order that depends on its algorithm.
    pub fn pieces(mut self) -> Vec<Vec<usize>> {
        let mut pieces = Vec::new();
        for start in self.pixels().collect::<Vec<_>>() {
            if !std::mem::take(&mut self.bits[start]) {
                continue;
            }
            let (mut piece, mut next) = (vec![start], 0);
            while let Some(&pixel) = piece.get(next) {
                let around = self.around(pixel).into_iter().flatten();
                piece.extend(around.filter(|&other| std::mem::take(&mut self.bits[other])));
                next += 1;
            }
            pieces.push(piece);
        }
        pieces
    }
}

/// The lens model folds back outside the field of view, so beyond `widest` it is continued in a straight line.
fn project_anywhere(window: &Window, point: &Point3<f64>, widest: f64) -> Point2<f64> {
    let lens = &window.camera.intrinsics;
    let flat = point.coords.xy() / point.z.max(0.01);
    let (beyond, centre) = ((flat.norm() / widest).max(1.0), Point2::from(lens.centre_px));
    lens.project(&(flat / beyond).push(1.0).into()).map_or(centre, |pixel| centre + (pixel - centre) * beyond)
}
