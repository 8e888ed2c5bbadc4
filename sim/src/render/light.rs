//! One lamp with soft shadows, and light from the room that dims in gaps and seams.

use nalgebra::{Matrix3, Point3};
use rand::Rng;

use super::lanes::{Lanes, on_grid};
use super::mesh::Vec3;
use super::outline::Outline;
use super::solid::{Form, Shadows, Solid};

/// Heights above a surface at which neighbours are looked for, and the share of the room's light that each stands for.
pub const SKY_PROBES: [(f32, f32); 3] = [(0.002, 0.3), (0.008, 0.3), (0.02, 0.28)];
const SKY_REACH_M: f32 = 0.02;
/// The half-width of a shadow's edge is kept in this range.
const PENUMBRA_M: (f32, f32) = (0.0003, 0.012);
/// A neighbour must rise this far above a surface to darken it.
pub const FLUSH_M: f32 = 0.0001;
/// A shadow is worked out again once it has moved by this share of the spacing of its grid.
const SHADOW_LAG: f32 = 0.2;
/// Shadows are cast from boxes; this one has about a disc's area.
const DISC_AS_BOX: f32 = 0.88;

#[derive(Clone)]
pub struct Lamp {
    pub toward: Vec3,
    across: [Vec3; 2],
    /// The lamp's angular radius.
    spread_rad: f32,
    /// The side on which the room is brighter.
    pub window: Vec3,
    pub colour: Vec3,
    pub room_colour: Vec3,
}

impl Lamp {
    /// Somewhere on the camera's side of the tower, as a person would set it up, though up to 100° aside.
    pub fn new(rng: &mut impl Rng, camera_m: &Point3<f64>) -> Self {
        let camera_rad = camera_m.y.atan2(camera_m.x) as f32;
        let direction = |heading: f32, rise: f32| Vec3::new(heading.cos(), heading.sin(), rise.tan()).normalize();
        let toward = direction(camera_rad + rng.random_range(-1.75..1.75), rng.random_range(0.35..1.15));
        let level = toward.cross(&Vec3::z()).normalize();
        let tint = |warmth: f32| Vec3::new(1.0 + warmth, 1.0, 1.0 - 1.3 * warmth);
        let (exposure, lamp_share) = (rng.random_range(0.8..1.6), rng.random_range(0.3..0.65));
        Self {
            toward,
            across: [level, toward.cross(&level)],
            spread_rad: rng.random_range(0.02..0.1),
            window: direction(camera_rad + rng.random_range(-2.0..2.0), 0.7),
            colour: tint(rng.random_range(-0.05..0.2)) * exposure * lamp_share,
            room_colour: tint(rng.random_range(-0.15..0.1)) * exposure * (1.0 - lamp_share),
        }
    }
}

/// A solid's box, as the light meets it.
#[derive(Clone, Copy)]
pub struct Bulk {
    pub centre: Vec3,
    /// From the table frame to the box's.
    pub turn: Matrix3<f32>,
    half_m: Vec3,
    /// Half the extents along the table's axes.
    span_m: Vec3,
    /// The way to the lamp in the box's frame, as reciprocals.
    per_step: Vec3,
    /// Seen from the lamp, the box is where three strips cross: their normals in the box's frame, and half-widths.
    strips: [(Vec3, f32); 3],
    from_lamp: Outline,
    /// Its extent along the way to the lamp.
    heights_m: (f32, f32),
    pub spacing_m: Option<f32>,
    pub casts: bool,
}

impl Bulk {
    pub fn new(solid: &Solid, lamp: &Lamp) -> Self {
        let pose = &solid.bounds.pose;
        let centre: Vec3 = pose.translation.vector.cast();
        let turn: Matrix3<f32> = pose.rotation.inverse().to_rotation_matrix().into_inner().cast();
        let whole_m: Vec3 = solid.bounds.half_extents_m.cast();
        let half_m = match solid.form {
            Form::Disc => whole_m.component_mul(&Vec3::new(DISC_AS_BOX, DISC_AS_BOX, 1.0)),
            _ => whole_m,
        };
        let toward = (turn * lamp.toward).map(|part| part.abs().max(1e-6).copysign(part));
        let (height_m, depth_m) = (centre.dot(&lamp.toward), toward.abs().dot(&whole_m));
        let corners = solid.bounds.corners().map(|corner| lamp.across.map(|axis| axis.dot(&corner.coords.cast())));
        Self {
            centre,
            turn,
            half_m,
            span_m: turn.abs().tr_mul(&whole_m),
            per_step: toward.map(f32::recip),
            strips: std::array::from_fn(|axis| {
                let normal = Vec3::ith(axis, 1.0).cross(&toward).normalize();
                (normal, normal.abs().dot(&half_m))
            }),
            from_lamp: Outline::around(corners),
            heights_m: (height_m - depth_m, height_m + depth_m),
            spacing_m: match solid.shadows {
                Shadows::None => None,
                Shadows::Takes { spacing_m } | Shadows::TakesAndCasts { spacing_m } => Some(spacing_m),
            },
            casts: matches!(solid.shadows, Shadows::TakesAndCasts { .. }),
        }
    }

    /// How far a shadow on it may lag behind its cause.
    pub fn unseen_shadow_m(&self) -> f32 {
        self.spacing_m.map_or(f32::MAX, |spacing_m| SHADOW_LAG * spacing_m)
    }

    /// Whether moving this could change the light on `other`.
    pub fn may_darken(&self, other: &Self, lamp: &Lamp) -> bool {
        self.casts && other.spacing_m.is_some() && (self.may_shade(other, lamp) || self.is_beside(other))
    }

    #[inline]
    pub fn may_shade(&self, other: &Self, lamp: &Lamp) -> bool {
        let throw_m = self.heights_m.1 - other.heights_m.0;
        throw_m > 0.0 && self.from_lamp.nears(&other.from_lamp, penumbra_m(throw_m, lamp))
    }

    #[inline]
    pub fn is_beside(&self, other: &Self) -> bool {
        let gap = (self.centre - other.centre).abs() - self.span_m - other.span_m;
        gap.x < SKY_REACH_M && gap.y < SKY_REACH_M && gap.z < SKY_REACH_M
    }

    #[inline]
    pub fn rises_above(&self, point: &Vec3, normal: &Vec3) -> bool {
        normal.dot(&(self.centre - point)) + (self.turn * normal).abs().dot(&self.half_m) > FLUSH_M
    }

    /// Points of a grid in the table frame, in the box's.
    #[inline(always)]
    pub fn local(&self, [first, right, down]: &[Vec3; 3], x: Lanes, y: Lanes) -> [Lanes; 3] {
        on_grid(&[self.turn * (first - self.centre), self.turn * right, self.turn * down], x, y)
    }

    /// The share of the lamp that it hides from points of its own frame.
    #[inline(always)]
    pub fn shade(&self, at: [Lanes; 3], lamp: &Lamp) -> Lanes {
        let mut outside_m = [Lanes::default(); 3];
        for (outside_m, (normal, half_m)) in outside_m.iter_mut().zip(&self.strips) {
            *outside_m = (at[0] * normal.x + at[1] * normal.y + at[2] * normal.z).abs() - *half_m;
        }
        if !outside_m[0].max(outside_m[1]).max(outside_m[2]).any_below(PENUMBRA_M.1) {
            return Lanes::all(0.0);
        }
        let (mut enter_m, mut leave_m) = (Lanes::all(f32::NEG_INFINITY), Lanes::all(f32::INFINITY));
        for (axis, at) in at.into_iter().enumerate() {
            let (middle, half) = (at * -self.per_step[axis], self.half_m[axis] * self.per_step[axis].abs());
            (enter_m, leave_m) = (enter_m.max(middle - half), leave_m.min(middle + half));
        }
        let per_m = 0.5 / (enter_m.min(leave_m) * lamp.spread_rad).clamp(PENUMBRA_M.0, PENUMBRA_M.1);
        let mut share = Lanes::each(|lane| f32::from(leave_m.0[lane] > 0.0));
        for (outside_m, (_, half_m)) in outside_m.into_iter().zip(&self.strips) {
            let past = 0.5 - outside_m * per_m;
            share = share * (past.clamp(0.0, 1.0) - (past - per_m * (2.0 * half_m)).clamp(0.0, 1.0));
        }
        share
    }

    /// From points of its own frame, each shifted alike.
    #[inline(always)]
    pub fn squared_distance(&self, at: [Lanes; 3], shift_m: Vec3) -> Lanes {
        let mut sum = Lanes::all(0.0);
        for (axis, at) in at.into_iter().enumerate() {
            let gap_m = ((at + shift_m[axis]).abs() - self.half_m[axis]).max(0.0);
            sum = sum + gap_m * gap_m;
        }
        sum
    }
}

fn penumbra_m(throw_m: f32, lamp: &Lamp) -> f32 {
    (throw_m * lamp.spread_rad).clamp(PENUMBRA_M.0, PENUMBRA_M.1)
}
