//! The bodies together: adding them, stepping them, and letting those that lie still sleep.

use tower::Pose;

use super::body::{Body, BodyId, Shape, State};
use super::contacts::Contacts;
use super::math::{Twist, Vector, screw, shift_at, split, twist_of};
use super::solver::Solver;
use super::spring::{Spring, SpringId};

/// The time that one step lets pass.
pub const STEP_S: f64 = 0.01;
/// A step is divided while a body tumbles faster than this, since contacts take a turn for a straight line.
const TUMBLING_RAD_S: f64 = 5.0;
const TUMBLING_SUBSTEPS: u32 = 4;
/// A body is still while no point of it strays this far for [`STILL_FOR_S`]. A tower whose weight has passed its support
/// by 0.02 mm moves farther than that.
const STILL_WITHIN_M: f64 = 4e-6;
const STILL_FOR_S: f64 = 0.2;

/// A copy goes on exactly as the original does.
#[derive(Clone)]
pub struct RigidBodies {
    pub(super) bodies: Vec<Body>,
    pub(super) contacts: Contacts,
    pub(super) springs: Vec<Option<Spring>>,
    solver: Solver,
}

/// One corner of a contact, as one of its two bodies feels it.
pub struct Contact {
    pub point_m: Vector,
    pub gap_m: f64,
    /// The direction in which the other body pushes.
    pub push: Vector,
    /// With friction.
    pub force_n: Vector,
}

impl RigidBodies {
    /// Each corner of a contact is a spring this stiff.
    pub fn new(contact_n_m: f64) -> Self {
        Self {
            bodies: Vec::new(),
            contacts: Contacts::default(),
            springs: Vec::new(),
            solver: Solver::new(contact_n_m),
        }
    }

    pub fn add(&mut self, body: Body, shapes: impl IntoIterator<Item = Shape>) -> BodyId {
        shapes.into_iter().for_each(|shape| self.contacts.add(self.bodies.len(), &body, shape));
        self.bodies.push(body);
        BodyId(self.bodies.len() - 1)
    }

    pub fn add_spring(&mut self, spring: Spring) -> SpringId {
        spring.bodies.into_iter().for_each(|body| self.wake(BodyId(body)));
        self.springs.push(Some(spring));
        SpringId(self.springs.len() - 1)
    }

    /// Takes a spring away, with the body that it hangs from, which must have no shape and no other spring.
    pub fn remove_with_anchor(&mut self, spring: SpringId) {
        if self.springs[spring.0].take().is_some_and(|spring| spring.bodies[0] + 1 == self.bodies.len()) {
            self.bodies.pop();
        }
        while self.springs.pop_if(|spring| spring.is_none()).is_some() {}
    }

    pub fn body(&self, body: BodyId) -> &Body {
        &self.bodies[body.0]
    }

    pub fn spring(&self, spring: SpringId) -> Option<&Spring> {
        self.springs.get(spring.0)?.as_ref()
    }

    pub fn spring_mut(&mut self, spring: SpringId) -> Option<&mut Spring> {
        self.springs.get_mut(spring.0)?.as_mut()
    }

    pub fn has_springs(&self) -> bool {
        !self.springs.is_empty()
    }

    /// Sets where a driven body will be after the next step.
    pub fn drive(&mut self, body: BodyId, goal: Pose) {
        self.bodies[body.0].goal = goal;
    }

    /// Puts a body down at rest.
    pub fn put(&mut self, body: BodyId, pose: Pose) {
        self.wake(body);
        let own = &mut self.bodies[body.0];
        (own.pose, own.goal, own.velocity_m_s, own.spin_rad_s) = (pose, pose, Vector::zeros(), Vector::zeros());
        self.contacts.forget(body.0, own);
    }

    /// Puts a body where it then stays for ever.
    pub fn fix(&mut self, body: BodyId, pose: Pose) {
        self.put(body, pose);
        self.bodies[body.0] = Body::driven(pose);
    }

    /// Wakes a body and all that bear on it or that it bears on, and keeps it awake for a while.
    pub fn wake(&mut self, BodyId(body): BodyId) {
        if self.bodies[body].state == State::Asleep {
            let islands = self.islands();
            for (other, _) in self.bodies.iter_mut().zip(&islands).filter(|(_, island)| **island == islands[body]) {
                (other.state, other.stillness) = (State::Awake, Some((other.pose, 0.0)));
            }
        }
        self.bodies[body].stillness.iter_mut().for_each(|(_, still_s)| *still_s = 0.0);
    }

    /// As of the last step in which they were solved.
    pub fn contacts(&self, BodyId(body): BodyId) -> impl Iterator<Item = Contact> {
        let colliders = &self.contacts.colliders;
        self.contacts.pairs.values().filter(move |pair| pair.bodies.contains(&body)).flat_map(move |pair| {
            let (normal, sign) = (pair.normal(colliders), if pair.bodies[1] == body { 1.0 } else { -1.0 });
            let load_n: f64 = pair.points().iter().map(|point| point.normal_n).sum();
            pair.points().iter().zip(pair.gaps_m(colliders)).map(move |(point, (point_m, gap_m))| {
                let share = if point.normal_n > 0.0 { point.normal_n / load_n } else { 0.0 };
                let force_n = (normal * point.normal_n + pair.frictions_n[0] * share) * sign;
                Contact { point_m, gap_m, push: normal * sign, force_n }
            })
        })
    }

    pub fn contact_force_n(&self, body: BodyId) -> Vector {
        self.contacts(body).map(|contact| contact.force_n).sum()
    }

    /// Lets [`STEP_S`] pass. `push` gives the outside force on a body, and the torque about its centre of mass.
    pub fn step(&mut self, push: impl Fn(&Body) -> (Vector, Vector)) {
        let tumbles = self.bodies.iter().any(|body| body.spin_rad_s.norm_squared() > TUMBLING_RAD_S.powi(2));
        let substeps = if tumbles { TUMBLING_SUBSTEPS } else { 1 };
        for left in (1..=substeps).rev() {
            let step_s = STEP_S / f64::from(substeps);
            let motions = loop {
                let motions = self.solve(step_s, left, &push);
                // A sleeper was taken to be immovable, so the step is taken again if anything has touched it.
                let touched = self.solver.touching().flatten().find(|&body| self.bodies[body].state == State::Asleep);
                let Some(sleeper) = touched else { break motions };
                self.wake(BodyId(sleeper));
            };
            self.solver.give_forces(&mut self.contacts, self.springs.iter_mut().flatten());
            self.advance(&motions, step_s, left == 1);
        }
        self.let_sleep();
    }

    /// Every body's motion in the next of the substeps that are `left`.
    fn solve(&mut self, step_s: f64, left: u32, push: impl Fn(&Body) -> (Vector, Vector)) -> Vec<Twist> {
        let expected = |body: &Body| match body.state {
            State::Awake => body.coasting(step_s),
            State::Driven if body.goal != body.pose => twist_of(&(body.goal * body.pose.inverse())) / f64::from(left),
            _ => Twist::zeros(),
        };
        let mut motions: Vec<Twist> = self.bodies.iter().map(expected).collect();
        self.contacts.update(&self.bodies, &motions);
        self.solver.take_bodies(&self.bodies, &motions, step_s, push);
        self.solver.take_contacts(&self.contacts, step_s);
        self.solver.take_springs(self.springs.iter().flatten(), &self.bodies, step_s);
        self.solver.solve(&mut motions);
        motions
    }

    fn advance(&mut self, motions: &[Twist], step_s: f64, is_last: bool) {
        for (body, motion) in self.bodies.iter_mut().zip(motions) {
            if body.is_awake() {
                body.velocity_m_s = shift_at(motion, &body.centre_of_mass_m()) / step_s;
                body.spin_rad_s = split(motion).1 / step_s;
            }
            if body.state == State::Driven && is_last {
                body.pose = body.goal;
            } else if *motion != Twist::zeros() {
                body.pose = screw(motion) * body.pose;
                body.pose.rotation.renormalize_fast();
            }
        }
        self.contacts.follow(&self.bodies, |body| motions[body] != Twist::zeros());
    }

    /// An island sleeps once all of it has been still for a while, with nothing that moves touching or holding it.
    fn let_sleep(&mut self) {
        let mut may_sleep = false;
        for body in self.bodies.iter_mut().filter(|body| body.is_awake()) {
            let Some((anchor, still_s)) = &mut body.stillness else { continue };
            let turn_rad = 2.0 * (body.pose.rotation / anchor.rotation).imag().norm();
            let half_length_m = (3.0 * body.inertia_kg_m2.max() / body.mass_kg).sqrt();
            *still_s += STEP_S;
            if (body.pose.translation.vector - anchor.translation.vector).norm() + turn_rad * half_length_m
                > STILL_WITHIN_M
            {
                (*anchor, *still_s) = (body.pose, 0.0);
            }
            may_sleep |= *still_s >= STILL_FOR_S;
        }
        if !may_sleep {
            return;
        }
        let (islands, mut is_restless) = (self.islands(), vec![false; self.bodies.len()]);
        for (body, &island) in self.bodies.iter().zip(&islands) {
            is_restless[island] |= body.is_awake() && body.stillness.is_none_or(|(_, still_s)| still_s < STILL_FOR_S);
        }
        let held = self.springs.iter().flatten().flat_map(|spring| spring.bodies);
        held.for_each(|body| is_restless[islands[body]] = true);
        for (body, _) in
            self.bodies.iter_mut().zip(islands).filter(|(body, island)| body.is_awake() && !is_restless[*island])
        {
            (body.state, body.velocity_m_s, body.spin_rad_s) = (State::Asleep, Vector::zeros(), Vector::zeros());
        }
    }

    /// For each body, a number that it shares with all that are joined to it by loaded contacts. Driven bodies join nothing.
    fn islands(&self) -> Vec<usize> {
        fn root(parents: &mut [usize], mut body: usize) -> usize {
            while parents[body] != body {
                parents[body] = parents[parents[body]];
                body = parents[body];
            }
            body
        }
        let mut parents: Vec<usize> = (0..self.bodies.len()).collect();
        for pair in self.contacts.pairs.values().filter(|pair| pair.is_loaded()) {
            if pair.bodies.iter().all(|&body| self.bodies[body].state != State::Driven) {
                let [first, second] = pair.bodies.map(|body| root(&mut parents, body));
                parents[second] = first;
            }
        }
        (0..parents.len()).map(|body| root(&mut parents, body)).collect()
    }
}
