//! One implicit step: the motion at which inertia, springs, contacts and friction all balance, by Newton's method.
//!
//! A tower is far too stiff for small explicit steps or for sweeps over its contacts, which need hundreds of passes. A
//! direct solve needs one or two while the same points touch, and leaves nothing to creep or chatter.

use std::ops::Range;

use nalgebra::Matrix6;

use super::body::Body;
use super::collide::POINTS;
use super::contacts::Contacts;
use super::friction::{Friction, Way};
use super::line_search::LineSearch;
use super::math::{Twist, Vector, Wrench, add_outer, join, split, wrench_at};
use super::sparse::SparseSystem;
use super::spring::{Spring, Tie};

/// A body is in balance once what is left over would give it this acceleration: a thousandth of gravity.
const BALANCED_M_S2: f64 = 0.01;
/// Only a heap in mid-fall needs more. The next step takes up what is then left.
const MOST_ITERATIONS: usize = 60;
const MOST_RENEWALS: usize = 6;
/// The limit of friction is renewed where the load has changed by this share, and by this overlap.
const RENEW_SHARE: f64 = 0.02;
const RENEW_M: f64 = 0.3e-9;
/// Shapes that are found inside each other part no faster than this, or they would be thrown apart.
const PARTING_M_S: f64 = 0.005;
/// Corners with a wider gap do not count toward the middle of a patch.
const IN_PATCH_M: f64 = 0.0004;

#[derive(Clone)]
struct Mass {
    body: usize,
    /// Its inertia over the square of the step.
    stiffness: Matrix6<f64>,
    /// The wrench that would be left over if it did not move at all.
    drive: Wrench,
    centre_m: Vector,
    /// The squares of the force and the torque that count as none.
    tolerances: [f64; 2],
}

/// A spring that only pushes.
#[derive(Clone)]
struct Corner {
    /// The wrench of a newton on the second body, which also gives how a twist opens the gap.
    push: Wrench,
    /// With no motion, and with the present one.
    gap_m: f64,
    gap_now_m: f64,
    was_loaded: bool,
    /// Its distance from the middle of the patch, as a share of the mean.
    lever: f64,
}

#[derive(Clone)]
struct Patch {
    bodies: [usize; 2],
    coefficient: f64,
    corners: Range<usize>,
    /// Against sliding, and against twisting.
    frictions: [Friction; 2],
}

/// The limits of a patch's two frictions, given each corner's load.
fn limits_n<'a>(coefficient: f64, loads_n: impl Iterator<Item = (&'a Corner, f64)>) -> [f64; 2] {
    let sums =
        loads_n.fold([0.0; 2], |[whole, twist], (corner, load_n)| [whole + load_n, twist + load_n * corner.lever]);
    [coefficient * sums[0], coefficient * sums[1]]
}

/// Working space, kept from step to step.
#[derive(Clone, Default)]
pub struct Solver {
    /// Of each corner of a contact.
    contact_n_m: f64,
    masses: Vec<Mass>,
    is_unknown: Vec<bool>,
    patches: Vec<Patch>,
    corners: Vec<Corner>,
    ties: Vec<Tie>,
    /// What is left over on each body, and then the step that would remove it.
    left_over: Vec<Wrench>,
    system: SparseSystem,
    search: LineSearch,
}

impl Solver {
    pub fn new(contact_n_m: f64) -> Self {
        Self { contact_n_m, ..Self::default() }
    }

    /// `push` gives the outside force on a body, and the torque about its centre of mass.
    pub fn take_bodies(
        &mut self,
        bodies: &[Body],
        motions: &[Twist],
        step_s: f64,
        push: impl Fn(&Body) -> (Vector, Vector),
    ) {
        self.is_unknown.clear();
        self.is_unknown.extend(bodies.iter().map(Body::is_awake));
        self.left_over.resize(bodies.len(), Wrench::zeros());
        self.masses.clear();
        for (index, body) in bodies.iter().enumerate().filter(|(_, body)| body.is_awake()) {
            let (stiffness, centre_m) = (body.spatial_inertia() * step_s.powi(-2), body.centre_of_mass_m());
            let (force_n, torque_nm) = push(body);
            let drive = stiffness * motions[index] + join(force_n, torque_nm + centre_m.cross(&force_n));
            let tolerances =
                [body.mass_kg, body.inertia_kg_m2.min()].map(|it| it * body.mass_kg * BALANCED_M_S2.powi(2));
            self.masses.push(Mass { body: index, stiffness, drive, centre_m, tolerances });
        }
    }

    pub fn take_contacts(&mut self, contacts: &Contacts, step_s: f64) {
        self.patches.clear();
        self.corners.clear();
        for pair in contacts.pairs.values().filter(|pair| pair.is_active && !pair.points().is_empty()) {
            let [first, second] = pair.colliders.map(|index| contacts.colliders[index].shape.friction);
            let (normal, coefficient, start) =
                (pair.normal(&contacts.colliders), first.midpoint(second), self.corners.len());
            let mut places = [(Vector::zeros(), 0.0); POINTS];
            places.iter_mut().zip(pair.gaps_m(&contacts.colliders)).for_each(|(place, found)| *place = found);
            let places = &places[..pair.points().len()];
            let least_m = places.iter().fold(f64::INFINITY, |least_m, (_, gap_m)| gap_m.min(least_m));
            let near = || places.iter().filter(|(_, gap_m)| *gap_m <= least_m + IN_PATCH_M).map(|(point_m, _)| point_m);
            let share = 1.0 / near().count() as f64;
            let middle_m = near().sum::<Vector>() * share;
            let radius_m = near().map(|point_m| (point_m - middle_m).norm()).sum::<f64>() * share;
            for (point, (point_m, gap_m)) in pair.points().iter().zip(places) {
                let gap_m = gap_m.max(-point.normal_n / self.contact_n_m - PARTING_M_S * step_s);
                let lever = if radius_m > 0.0 { (point_m - middle_m).norm() / radius_m } else { 0.0 };
                let push = wrench_at(normal, point_m);
                self.corners.push(Corner { push, gap_m, gap_now_m: gap_m, was_loaded: point.normal_n > 0.0, lever });
            }
            let loads_n = self.corners[start..].iter().zip(pair.points().iter().map(|point| point.normal_n));
            let [sliding_n, twisting_n] = limits_n(coefficient, loads_n);
            let frictions = [
                Friction::new(Way::Sliding { middle_m }, normal, pair.frictions_n[0], sliding_n),
                Friction::new(Way::Twisting { radius_m }, normal, pair.frictions_n[1], twisting_n),
            ];
            self.patches.push(Patch {
                bodies: pair.bodies,
                coefficient,
                corners: start..self.corners.len(),
                frictions,
            });
        }
    }

    pub fn take_springs<'a>(&mut self, springs: impl Iterator<Item = &'a Spring>, bodies: &[Body], step_s: f64) {
        self.ties.clear();
        springs.for_each(|spring| spring.add_ties(bodies, step_s, self.contact_n_m, &mut self.ties));
    }

    /// `motions` holds a guess for each body that is awake, and the known motion of every other.
    pub fn solve(&mut self, motions: &mut [Twist]) {
        // The first step takes the points that bore a load to bear one still, which they nearly always do.
        self.weigh(motions, true);
        self.find_step(true);
        self.take_step(motions, 1.0);
        let mut renewals = 0;
        for _ in 0..MOST_ITERATIONS {
            self.weigh(motions, false);
            if !self.is_balanced() {
                self.find_step(false);
                let share = self.search_along_step(motions);
                self.take_step(motions, share);
            } else if renewals < MOST_RENEWALS && self.renew_friction(renewals) {
                renewals += 1;
            } else {
                return;
            }
        }
        self.weigh(motions, false);
    }

    /// The bodies between which a force has arisen.
    pub fn touching(&self) -> impl Iterator<Item = [usize; 2]> {
        let touches = |patch: &&Patch| self.corners[patch.corners.clone()].iter().any(|corner| corner.gap_now_m < 0.0);
        self.patches.iter().filter(touches).map(|patch| patch.bodies)
    }

    /// Hands the forces back to what they were taken from.
    pub fn give_forces<'a>(&self, contacts: &mut Contacts, springs: impl Iterator<Item = &'a mut Spring>) {
        let pairs = contacts.pairs.values_mut().filter(|pair| pair.is_active && !pair.points().is_empty());
        for (pair, patch) in pairs.zip(&self.patches) {
            for (point, corner) in pair.points_mut().iter_mut().zip(&self.corners[patch.corners.clone()]) {
                point.normal_n = (-self.contact_n_m * corner.gap_now_m).max(0.0);
            }
            pair.frictions_n = [patch.frictions[0].force_n(), patch.frictions[1].force_n()];
        }
        let forces = springs.flat_map(|spring| &mut spring.forces);
        forces.zip(self.ties.iter().filter(|tie| !tie.is_stop)).for_each(|(force, tie)| *force = tie.force());
    }

    /// Works out every force at these motions, and what is left over on each body.
    fn weigh(&mut self, motions: &[Twist], keeps_loads: bool) {
        self.left_over.fill(Wrench::zeros());
        for mass in &self.masses {
            self.left_over[mass.body] = mass.drive - mass.stiffness * motions[mass.body];
        }
        for Patch { bodies: [first, second], corners, frictions, .. } in &mut self.patches {
            let (motion, mut wrench) = (motions[*second] - motions[*first], Wrench::zeros());
            for corner in &mut self.corners[corners.clone()] {
                corner.gap_now_m = corner.gap_m + corner.push.dot(&motion);
                if corner.gap_now_m < 0.0 || (keeps_loads && corner.was_loaded) {
                    wrench -= corner.push * (self.contact_n_m * corner.gap_now_m);
                }
            }
            frictions.iter_mut().filter(|it| it.limit_n > 0.0).for_each(|friction| wrench += friction.weigh(&motion));
            self.left_over[*first] -= wrench;
            self.left_over[*second] += wrench;
        }
        for tie in &mut self.ties {
            let [first, second] = tie.bodies;
            tie.stretch_now = tie.stretch + tie.direction.dot(&(motions[second] - motions[first]));
            self.left_over[first] -= tie.direction * tie.force();
            self.left_over[second] += tie.direction * tie.force();
        }
    }

    fn is_balanced(&self) -> bool {
        self.masses.iter().all(|mass| {
            let (force_n, moment_nm) = split(&self.left_over[mass.body]);
            let torque_nm = moment_nm - mass.centre_m.cross(&force_n);
            force_n.norm_squared() <= mass.tolerances[0] && torque_nm.norm_squared() <= mass.tolerances[1]
        })
    }

    fn find_step(&mut self, keeps_loads: bool) {
        let unknown = |bodies: [usize; 2]| bodies.map(|body| self.is_unknown[body].then_some(body));
        self.system.clear(self.is_unknown.len());
        self.masses.iter().for_each(|mass| self.system.begin(mass.body, &mass.stiffness));
        for Patch { bodies, corners, frictions, .. } in &self.patches {
            let mut sum = None;
            for corner in
                self.corners[corners.clone()].iter().filter(|it| it.gap_now_m < 0.0 || (keeps_loads && it.was_loaded))
            {
                add_outer(sum.get_or_insert_with(Matrix6::zeros), &corner.push, self.contact_n_m);
            }
            for friction in frictions.iter().filter(|friction| friction.limit_n > 0.0) {
                friction.add_stiffness(sum.get_or_insert_with(Matrix6::zeros));
            }
            sum.iter().for_each(|stiffness| self.system.couple(unknown(*bodies), stiffness));
        }
        for ties in self.ties.chunk_by(|a, b| a.bodies == b.bodies) {
            let mut stiffness = Matrix6::zeros();
            ties.iter()
                .filter(|tie| tie.is_taut())
                .for_each(|tie| add_outer(&mut stiffness, &tie.direction, tie.stiffness));
            self.system.couple(unknown(ties[0].bodies), &stiffness);
        }
        self.system.solve(&mut self.left_over);
        let known = self.left_over.iter_mut().zip(&self.is_unknown).filter(|(_, is_unknown)| !**is_unknown);
        known.for_each(|(step, _)| *step = Twist::zeros());
    }

    fn search_along_step(&mut self, motions: &[Twist]) -> f64 {
        let (search, steps) = (&mut self.search, &self.left_over);
        search.clear();
        for mass in &self.masses {
            let (step, pushed) = (&steps[mass.body], mass.stiffness * steps[mass.body]);
            search.add_quadratic(pushed.dot(&motions[mass.body]) - mass.drive.dot(step), pushed.dot(step));
        }
        for Patch { bodies, corners, frictions, .. } in &self.patches {
            let step = steps[bodies[1]] - steps[bodies[0]];
            for corner in &self.corners[corners.clone()] {
                search.add_stop(self.contact_n_m, corner.gap_now_m, corner.push.dot(&step));
            }
            for friction in frictions.iter().filter(|friction| friction.limit_n > 0.0) {
                search.add_friction(friction.limit_n, friction.creep, friction.change(&step));
            }
        }
        for tie in &self.ties {
            let change = tie.direction.dot(&(steps[tie.bodies[1]] - steps[tie.bodies[0]]));
            if tie.is_stop {
                search.add_stop(tie.stiffness, tie.stretch_now, change);
            } else {
                search.add_quadratic(tie.stiffness * tie.stretch_now * change, tie.stiffness * change * change);
            }
        }
        search.best_share()
    }

    fn take_step(&mut self, motions: &mut [Twist], share: f64) {
        let steps = &self.left_over;
        self.masses.iter().for_each(|mass| motions[mass.body] += steps[mass.body] * share);
        for Patch { bodies, frictions, .. } in &mut self.patches {
            let step = steps[bodies[1]] - steps[bodies[0]];
            frictions
                .iter_mut()
                .filter(|friction| friction.limit_n > 0.0)
                .for_each(|friction| friction.step_dual(&step));
        }
    }

    /// Gives friction the limit that the loads now allow, wherever that matters. False if it matters nowhere.
    fn renew_friction(&mut self, earlier_renewals: usize) -> bool {
        // In a wedge, friction and load can drive each other to and fro, so later renewals go half the way.
        let (share, mut has_changed) = (if earlier_renewals < 2 { 1.0 } else { 0.5 }, false);
        for patch in &mut self.patches {
            let corners = self.corners[patch.corners.clone()].iter();
            let loads_n = corners.map(|corner| (corner, (-self.contact_n_m * corner.gap_now_m).max(0.0)));
            for (friction, limit_n) in patch.frictions.iter_mut().zip(limits_n(patch.coefficient, loads_n)) {
                let held_n = friction.limit_n;
                let differs = (limit_n - held_n).abs() > RENEW_SHARE * held_n + RENEW_M * self.contact_n_m;
                if differs && (held_n == 0.0 || held_n * friction.creep.norm() > limit_n.min(held_n)) {
                    friction.renew(if limit_n > 0.0 { held_n + share * (limit_n - held_n) } else { 0.0 });
                    has_changed = true;
                }
            }
        }
        has_changed
    }
}
