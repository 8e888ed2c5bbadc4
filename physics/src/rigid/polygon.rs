//! Small flat convex polygons in space: where two faces overlap.

use super::math::Vector;

/// A quadrilateral gains at most one corner from each cut, and a disc is cut in few places.
const CAPACITY: usize = 16;

#[derive(Clone, Copy)]
pub struct Polygon {
    corners: [Vector; CAPACITY],
    count: usize,
}

impl Polygon {
    pub fn quad(corners: [Vector; 4]) -> Self {
        let mut quad = Self { corners: [Vector::zeros(); CAPACITY], count: 4 };
        quad.corners[..4].copy_from_slice(&corners);
        quad
    }

    pub fn corners(&self) -> &[Vector] {
        &self.corners[..self.count]
    }

    /// Keeps the part where `outward · point <= limit`.
    pub fn cut(&mut self, outward: Vector, limit: f64) {
        let excess = |point: Vector| outward.dot(&point) - limit;
        if self.corners().iter().all(|&corner| excess(corner) <= 0.0) {
            return;
        }
        let whole = *self;
        self.count = 0;
        let mut from = whole.corners[whole.count - 1];
        for &to in whole.corners() {
            let (before, after) = (excess(from), excess(to));
            if (before <= 0.0) != (after <= 0.0) {
                self.push(from.lerp(&to, before / (before - after)));
            }
            if after <= 0.0 {
                self.push(to);
            }
            from = to;
        }
    }

    /// Drops the corners that add least area until at most `count` are left.
    pub fn simplify(&mut self, count: usize) {
        while self.count > count {
            let area = |at: usize| {
                let towards = |step: usize| self.corners[(at + step) % self.count] - self.corners[at];
                towards(1).cross(&towards(self.count - 1)).norm_squared()
            };
            let least = (0..self.count).min_by(|&a, &b| area(a).total_cmp(&area(b))).unwrap_or(0);
            self.corners.copy_within(least + 1..self.count, least);
            self.count -= 1;
        }
    }

    fn push(&mut self, corner: Vector) {
        if self.count < CAPACITY {
            self.corners[self.count] = corner;
            self.count += 1;
        }
    }
}

/// How far `point` lies inside the convex hull of `points`, seen from above. Not positive outside it.
pub fn depth_inside(points: &[Vector], point: Vector) -> f64 {
    let mut depth = f64::INFINITY;
    for from in points {
        for to in points {
            let Some(inward) = Vector::z().cross(&(to - from)).try_normalize(1e-12) else { continue };
            let inside = |other: &Vector| inward.dot(&(other - from));
            if points.iter().all(|other| inside(other) >= -1e-12) {
                depth = depth.min(inside(&point));
            }
        }
    }
    if depth.is_finite() { depth } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit_square() -> Polygon {
        Polygon::quad([Vector::zeros(), Vector::x(), Vector::x() + Vector::y(), Vector::y()])
    }

    #[test]
    fn a_nicked_square_simplifies_to_nearly_itself() {
        let mut square = unit_square();
        square.cut(Vector::new(1.0, 1.0, 0.0), 1.99);
        assert_eq!(square.corners().len(), 5);
        square.simplify(4);
        assert!((depth_inside(square.corners(), Vector::new(0.5, 0.5, 0.0)) - 0.5).abs() < 0.01);
        square.cut(Vector::x(), -0.1);
        assert!(square.corners().is_empty());
    }

    #[test]
    fn depth_is_the_distance_to_the_nearest_edge() {
        let square = unit_square();
        assert!((depth_inside(square.corners(), Vector::new(0.2, 0.6, 9.0)) - 0.2).abs() < 1e-12);
        assert!(depth_inside(square.corners(), Vector::new(1.1, 0.5, 0.0)) < 0.0);
        assert!(depth_inside(&square.corners()[..2], Vector::new(0.5, 0.0, 0.0)) <= 0.0);
    }
}
