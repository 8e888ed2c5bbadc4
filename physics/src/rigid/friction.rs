//! Friction over a patch of contact: a stiff spring until it reaches its limit, and then a steady drag.
//!
//! Sliding is resisted at the middle of the patch, and twisting apart from it. `docs/physics.md` says what that leaves out.

use nalgebra::{Matrix3, Matrix6};

use super::math::{Twist, Vector, Wrench, join, shift_at, split, stiffness_at, wrench_at};

/// How far two faces creep on each other before they slide. For machined surfaces it is of this order.
pub const PRESLIDING_M: f64 = 2e-6;

#[derive(Clone, Copy)]
pub enum Way {
    Sliding {
        middle_m: Vector,
    },
    /// Its creep and its force are those of the corners, which lie this far from the middle.
    Twisting {
        radius_m: f64,
    },
}

#[derive(Clone)]
pub struct Friction {
    way: Way,
    normal: Vector,
    /// On the second body, when the step began.
    earlier_n: Vector,
    /// It is held fixed while Newton's method converges, and then renewed from the loads.
    pub limit_n: f64,
    /// How far it was taken up when the step began, as a share of its limit.
    start: Vector,
    /// That share by Newton's last step. Keeping it apart from the true one steers the method past the moment of sticking.
    dual: Vector,
    /// At the present motion, as a share of the presliding distance.
    pub creep: Vector,
}

impl Friction {
    pub fn new(way: Way, normal: Vector, earlier_n: Vector, limit_n: f64) -> Self {
        let along_n = normal * normal.dot(&earlier_n);
        let earlier_n = if matches!(way, Way::Sliding { .. }) { earlier_n - along_n } else { along_n };
        let none = Vector::zeros();
        let mut friction = Self { way, normal, earlier_n, limit_n: 0.0, start: none, dual: none, creep: none };
        friction.renew(limit_n);
        friction
    }

    pub fn renew(&mut self, limit_n: f64) {
        if limit_n > 0.0 {
            self.start = within_unit(self.earlier_n / -limit_n);
            self.dual = if self.limit_n == 0.0 { self.start } else { self.dual };
        }
        self.limit_n = limit_n;
    }

    /// What a motion of the second body on the first adds to the creep.
    #[inline]
    pub fn change(&self, motion: &Twist) -> Vector {
        let shift_m = match self.way {
            Way::Sliding { middle_m } => {
                let shift_m = shift_at(motion, &middle_m);
                shift_m - self.normal * self.normal.dot(&shift_m)
            }
            Way::Twisting { radius_m } => self.normal * (self.normal.dot(&split(motion).1) * radius_m),
        };
        shift_m * (1.0 / PRESLIDING_M)
    }

    /// The wrench on the second body at this motion.
    #[inline]
    pub fn weigh(&mut self, motion: &Twist) -> Wrench {
        self.creep = self.start + self.change(motion);
        match self.way {
            Way::Sliding { middle_m } => wrench_at(self.force_n(), &middle_m),
            Way::Twisting { radius_m } => join(Vector::zeros(), self.force_n() * radius_m),
        }
    }

    #[inline]
    pub fn force_n(&self) -> Vector {
        within_unit(self.creep) * -self.limit_n
    }

    pub fn add_stiffness(&self, sum: &mut Matrix6<f64>) {
        let along_normal = self.normal * self.normal.transpose();
        let mut ways =
            if matches!(self.way, Way::Sliding { .. }) { Matrix3::identity() - along_normal } else { along_normal };
        let share = self.creep.norm_squared().max(1.0).sqrt().recip();
        if share < 1.0 {
            let along = self.dual * (self.creep * (share / 2.0)).transpose();
            ways -= along + along.transpose();
        }
        let stiffness_n_m = ways * (self.limit_n / PRESLIDING_M * share);
        match self.way {
            Way::Sliding { middle_m } => *sum += stiffness_at(&stiffness_n_m, &middle_m),
            Way::Twisting { radius_m } => {
                let mut turning = sum.fixed_view_mut::<3, 3>(3, 3);
                turning += stiffness_n_m * radius_m.powi(2);
            }
        }
    }

    /// Follows one of Newton's steps.
    #[inline]
    pub fn step_dual(&mut self, step: &Twist) {
        let (change, share) = (self.change(step), self.creep.norm_squared().max(1.0).sqrt().recip());
        let slowing = if share < 1.0 { self.dual * (self.creep.dot(&change) * share) } else { Vector::zeros() };
        self.dual = within_unit((self.creep + change - slowing) * share);
    }
}

#[inline]
fn within_unit(vector: Vector) -> Vector {
    let squared = vector.norm_squared();
    if squared <= 1.0 { vector } else { vector * squared.sqrt().recip() }
}
