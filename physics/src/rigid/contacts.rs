//! The pairs of shapes that are near each other, with the forces between them, kept from step to step.

use std::collections::BTreeMap;

use super::body::{Body, Shape, State};
use super::collide::{Meeting, POINTS};
use super::math::{Frame, Twist, Vector, frame_of, place, shift_at, split};

/// Shapes this near may touch within a step even from rest: a little more than a block falls in one.
const MARGIN_M: f64 = 0.0012;
/// The corners of a patch are found again once its shapes have moved this far on each other.
const RECLIP_M: f64 = 10e-6;

#[derive(Clone)]
pub struct Collider {
    pub body: usize,
    pub shape: Shape,
    pub frame: Frame,
    /// Of a box about its middle that holds it throughout this step.
    half_bounds_m: Vector,
}

#[derive(Clone, Copy, Default)]
pub struct Point {
    /// In the first shape's frame, and in the second's.
    pub local_m: [Vector; 2],
    pub normal_n: f64,
}

#[derive(Clone, Default)]
pub struct Pair {
    pub colliders: [usize; 2],
    pub bodies: [usize; 2],
    /// From the first shape to the second, in the first's frame.
    normal: Vector,
    points: [Point; POINTS],
    count: usize,
    /// On the second shape: against sliding, and against twisting as a force at the corners.
    pub frictions_n: [Vector; 2],
    /// How the second lay on the first when the points were found, and the gap if that was too wide for any.
    found_at: Option<Frame>,
    apart_m: Option<f64>,
    /// Whether either shape moves in this step.
    pub is_active: bool,
}

#[derive(Clone, Default)]
pub struct Contacts {
    pub colliders: Vec<Collider>,
    pub pairs: BTreeMap<[usize; 2], Pair>,
}

impl Contacts {
    pub fn add(&mut self, body: usize, owner: &Body, shape: Shape) {
        let mut collider = Collider { body, shape, frame: Frame::identity(), half_bounds_m: Vector::zeros() };
        collider.follow(owner, &Twist::zeros());
        self.colliders.push(collider);
    }

    /// For a body that has been put somewhere else.
    pub fn forget(&mut self, body: usize, owner: &Body) {
        self.pairs.retain(|_, pair| !pair.bodies.contains(&body));
        let own = self.colliders.iter_mut().filter(|collider| collider.body == body);
        own.for_each(|collider| collider.follow(owner, &Twist::zeros()));
    }

    /// Finds what may touch in a step in which the bodies are expected to make these `motions`.
    pub fn update(&mut self, bodies: &[Body], motions: &[Twist]) {
        let moves = |body: usize| bodies[body].is_awake() || motions[body] != Twist::zeros();
        let moving: Vec<bool> = self.colliders.iter().map(|collider| moves(collider.body)).collect();
        for (collider, _) in self.colliders.iter_mut().zip(&moving).filter(|(_, moves)| **moves) {
            collider.follow(&bodies[collider.body], &motions[collider.body]);
        }
        let colliders = &self.colliders;
        self.pairs.retain(|&[first, second], pair| {
            pair.is_active = moving[first] || moving[second];
            !pair.is_active || colliders[first].nears(&colliders[second])
        });
        let is_driven = |collider: &Collider| bodies[collider.body].state == State::Driven;
        for (index, one) in colliders.iter().enumerate().filter(|&(index, _)| moving[index]) {
            for (other_index, other) in colliders.iter().enumerate() {
                let is_new = other_index > index || !moving[other_index];
                if !is_new || !one.nears(other) || one.body == other.body {
                    continue;
                }
                if (one.shape.is_robot && other.shape.is_robot) || (is_driven(one) && is_driven(other)) {
                    continue;
                }
                let key = [index.min(other_index), index.max(other_index)];
                let both = key.map(|index| &colliders[index]);
                let bodies = both.map(|collider| collider.body);
                let new = || Pair { colliders: key, bodies, is_active: true, ..Pair::default() };
                self.pairs.entry(key).or_insert_with(new).refresh(both, &(motions[bodies[1]] - motions[bodies[0]]));
            }
        }
    }

    /// Moves a body's shapes to where it has come to lie.
    pub fn follow(&mut self, bodies: &[Body], has_moved: impl Fn(usize) -> bool) {
        for collider in self.colliders.iter_mut().filter(|collider| has_moved(collider.body)) {
            collider.frame = frame_of(&(bodies[collider.body].pose * collider.shape.body_from_shape));
        }
    }
}

impl Collider {
    fn follow(&mut self, owner: &Body, motion: &Twist) {
        if *motion == Twist::zeros() {
            self.frame = frame_of(&(owner.pose * self.shape.body_from_shape));
        }
        // A box that only spins about its own upright, as the baseboard does, gets no taller.
        let (axes, half_m) = (self.frame.rotation.matrix(), self.shape.slab.half_m);
        let swept_m = (split(motion).1.cross_matrix() * axes).abs() * half_m;
        let shift_m = shift_at(motion, &self.frame.translation.vector).abs();
        self.half_bounds_m = (axes.abs() * half_m + swept_m + shift_m).add_scalar(MARGIN_M / 2.0);
    }

    #[inline]
    fn nears(&self, other: &Self) -> bool {
        let (apart_m, reach_m) =
            (self.frame.translation.vector - other.frame.translation.vector, self.half_bounds_m + other.half_bounds_m);
        apart_m.z.abs() < reach_m.z && apart_m.x.abs() < reach_m.x && apart_m.y.abs() < reach_m.y
    }
}

impl Pair {
    pub fn points(&self) -> &[Point] {
        &self.points[..self.count]
    }

    pub fn points_mut(&mut self) -> &mut [Point] {
        &mut self.points[..self.count]
    }

    pub fn is_loaded(&self) -> bool {
        self.points().iter().any(|point| point.normal_n > 0.0)
    }

    pub fn normal(&self, colliders: &[Collider]) -> Vector {
        colliders[self.colliders[0]].frame.rotation * self.normal
    }

    /// Where each point is, and the gap there.
    pub fn gaps_m(&self, colliders: &[Collider]) -> impl Iterator<Item = (Vector, f64)> {
        let (frames, normal) = (self.colliders.map(|index| &colliders[index].frame), self.normal(colliders));
        self.points().iter().map(move |point| {
            let (on_first, on_second) = (place(frames[0], &point.local_m[0]), place(frames[1], &point.local_m[1]));
            (on_second, normal.dot(&(on_second - on_first)))
        })
    }

    fn refresh(&mut self, [first, second]: [&Collider; 2], motion: &Twist) {
        let (now, radius_m) = (first.frame.inv_mul(&second.frame), second.shape.slab.half_m.norm());
        let closing_m = shift_at(motion, &second.frame.translation.vector).norm() + split(motion).1.norm() * radius_m;
        let margin_m = MARGIN_M + closing_m;
        let is_fresh = self.found_at.is_some_and(|then| {
            let moved_m = (now.translation.vector - then.translation.vector).norm()
                + (now.rotation.matrix() - then.rotation.matrix()).norm() * radius_m;
            moved_m < self.apart_m.map_or(RECLIP_M, |apart_m| apart_m - margin_m)
        });
        if is_fresh {
            return;
        }
        let meeting = Meeting::of(&first.shape, &second.shape, &now, margin_m);
        let (before, kept) = (self.points, if self.normal.dot(&meeting.normal) > 0.9 { self.count } else { 0 });
        (self.found_at, self.normal, self.count) = (Some(now), meeting.normal, meeting.points_m().len());
        self.apart_m = Some(meeting.clearance_m).filter(|&clearance_m| clearance_m > margin_m);
        for (point, [on_first, on_second]) in self.points.iter_mut().zip(meeting.points_m()) {
            let on_second = now.inverse_transform_point(&(*on_second).into()).coords;
            let local_m = [first.shape.slab.bowed(*on_first), second.shape.slab.bowed(on_second)];
            *point = Point { local_m, normal_n: 0.0 };
        }
        // Each old point hands its load to the nearest new one, so that none is lost when the corners change.
        for old in before[..kept].iter().filter(|old| old.normal_n > 0.0) {
            let distance = |point: &Point| (point.local_m[0] - old.local_m[0]).norm_squared();
            if let Some(nearest) = self.points_mut().iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                nearest.normal_n += old.normal_n;
            }
        }
    }
}
