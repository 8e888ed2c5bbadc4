//! One lamp with soft shadows, and light from the room that dims in gaps and seams.

use nalgebra::{Matrix3, Point3};
use rand::Rng;

use super::mesh::{Facet, Vec3};
use super::outline::Outline;
use super::solid::{Form, Shadows, Solid};

/// Heights above a surface at which neighbours are looked for, and the share of the room's light that each stands for.
const SKY_PROBES: [(f32, f32); 3] = [(0.002, 0.3), (0.008, 0.3), (0.02, 0.28)];
const SKY_REACH_M: f32 = 0.02;
/// The half-width of a shadow's edge is kept in this range.
const PENUMBRA_M: (f32, f32) = (0.0003, 0.012);
/// A neighbour must rise this far above a surface to darken it.
const FLUSH_M: f32 = 0.0001;
/// A shadow is worked out again once it has moved by this share of the spacing of its grid.
const SHADOW_LAG: f32 = 0.2;
/// Shadows are cast from boxes; this one has about a disc's area.
const DISC_AS_BOX: f32 = 0.88;

pub struct Lamp {
    toward: Vec3,
    across: [Vec3; 2],
    /// The lamp's angular radius.
    spread_rad: f32,
    /// The side on which the room is brighter.
    window: Vec3,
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
    centre: Vec3,
    /// From the table frame to the box's.
    turn: Matrix3<f32>,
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
    spacing_m: Option<f32>,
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

    fn may_shade(&self, other: &Self, lamp: &Lamp) -> bool {
        let throw_m = self.heights_m.1 - other.heights_m.0;
        throw_m > 0.0 && self.from_lamp.nears(&other.from_lamp, penumbra_m(throw_m, lamp))
    }

    fn is_beside(&self, other: &Self) -> bool {
        let gap = (self.centre - other.centre).abs() - self.span_m - other.span_m;
        gap.x < SKY_REACH_M && gap.y < SKY_REACH_M && gap.z < SKY_REACH_M
    }

    fn rises_above(&self, point: &Vec3, normal: &Vec3) -> bool {
        normal.dot(&(self.centre - point)) + (self.turn * normal).abs().dot(&self.half_m) > FLUSH_M
    }

    /// The share of the lamp that it hides from a point.
    fn shade(&self, point: &Vec3, lamp: &Lamp) -> f32 {
        let at = self.turn * (point - self.centre);
        let outside_m = self.strips.map(|(normal, half_m)| normal.dot(&at).abs() - half_m);
        if outside_m.iter().any(|&outside| outside > PENUMBRA_M.1) {
            return 0.0;
        }
        let (mut enter_m, mut leave_m) = (f32::NEG_INFINITY, f32::INFINITY);
        for axis in 0..3 {
            let (middle, half) = (-at[axis] * self.per_step[axis], self.half_m[axis] * self.per_step[axis].abs());
            enter_m = enter_m.max(middle - half);
            leave_m = leave_m.min(middle + half);
        }
        if leave_m <= 0.0 {
            return 0.0;
        }
        let per_m = 0.5 / penumbra_m(enter_m.min(leave_m), lamp);
        let past = |outside_m: f32| (0.5 - outside_m * per_m).clamp(0.0, 1.0);
        (0..3).map(|strip| past(outside_m[strip]) - past(outside_m[strip] + 2.0 * self.strips[strip].1)).product()
    }

    fn squared_distance(&self, point: &Vec3) -> f32 {
        ((self.turn * (point - self.centre)).abs() - self.half_m).map(|gap| gap.max(0.0)).norm_squared()
    }
}

fn penumbra_m(throw_m: f32, lamp: &Lamp) -> f32 {
    (throw_m * lamp.spread_rad).clamp(PENUMBRA_M.0, PENUMBRA_M.1)
}

/// The light on a facet, on a grid whose nodes are worked out when first seen.
#[derive(Default)]
pub struct Lightmap {
    /// Strengths of the lamp and of the room. Empty before [`Lightmap::prepare`]; negative where not yet known.
    nodes: Vec<[f32; 2]>,
    counts: [usize; 2],
    nodes_per_m: [f32; 2],
    /// In the table frame: the first node, the steps to the next, and the normal.
    first: Vec3,
    steps: [Vec3; 2],
    normal: Vec3,
    /// With nothing in the way.
    open: [f32; 2],
    /// Indices of the bulks that may hide the lamp, and the room.
    shaders: Vec<usize>,
    neighbours: Vec<usize>,
}

impl Lightmap {
    pub fn forget(&mut self) {
        self.nodes.clear();
    }

    /// The facet belongs to the bulk at `owner`.
    pub fn prepare(&mut self, facet: &Facet, owner: usize, bulks: &[Bulk], lamp: &Lamp) {
        if !self.nodes.is_empty() {
            return;
        }
        let own = &bulks[owner];
        self.normal = own.turn.tr_mul(&facet.normal);
        let origin = own.centre + own.turn.tr_mul(&facet.origin);
        self.open = [self.normal.dot(&lamp.toward).max(0.0), 0.75 + 0.25 * self.normal.dot(&lamp.window)];
        self.shaders.clear();
        self.neighbours.clear();
        for (index, other) in bulks.iter().enumerate().filter(|(_, other)| other.casts && own.spacing_m.is_some()) {
            let (shades, beside) = (self.open[0] > 0.0 && other.may_shade(own, lamp), other.is_beside(own));
            if (shades || beside) && index != owner && other.rises_above(&origin, &self.normal) {
                self.shaders.extend(shades.then_some(index));
                self.neighbours.extend(beside.then_some(index));
            }
        }
        let in_the_open = self.shaders.is_empty() && self.neighbours.is_empty();
        let spacing_m = own.spacing_m.filter(|_| !in_the_open).unwrap_or(f32::INFINITY);
        self.counts = facet.size_m.map(|size_m| ((size_m / spacing_m).round() as usize).clamp(1, 128));
        self.nodes_per_m = [0, 1].map(|axis| self.counts[axis] as f32 / facet.size_m[axis]);
        self.steps = [0, 1].map(|axis| own.turn.tr_mul(&facet.axes[axis]) / self.nodes_per_m[axis]);
        self.first = origin + (self.steps[0] + self.steps[1]) / 2.0 + self.normal * FLUSH_M;
        self.nodes.resize(self.counts[0] * self.counts[1], if in_the_open { self.open } else { [-1.0; 2] });
    }

    /// The strengths of the lamp and of the room at a place along the facet's axes.
    #[inline]
    pub fn at(&mut self, place_m: [f32; 2], bulks: &[Bulk], lamp: &Lamp) -> [f32; 2] {
        if self.nodes.len() == 1 {
            return self.node(0, 0, bulks, lamp);
        }
        let between = |axis: usize| {
            let last = self.counts[axis] as i32 - 1;
            let at = (place_m[axis] * self.nodes_per_m[axis] - 0.5).clamp(0.0, last as f32);
            (at as i32 as usize, (at as i32 + 1).min(last) as usize, at - at as i32 as f32)
        };
        let ((left, right, s), (low, high, t)) = (between(0), between(1));
        let mix = |a: [f32; 2], b: [f32; 2], t: f32| [a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t];
        let below = mix(self.node(left, low, bulks, lamp), self.node(right, low, bulks, lamp), s);
        let above = mix(self.node(left, high, bulks, lamp), self.node(right, high, bulks, lamp), s);
        mix(below, above, t)
    }

    #[inline]
    fn node(&mut self, column: usize, row: usize, bulks: &[Bulk], lamp: &Lamp) -> [f32; 2] {
        let index = row * self.counts[0] + column;
        if self.nodes[index][0] < 0.0 {
            self.nodes[index] = self.work_out(column, row, bulks, lamp);
        }
        self.nodes[index]
    }

    #[inline(never)]
    fn work_out(&self, column: usize, row: usize, bulks: &[Bulk], lamp: &Lamp) -> [f32; 2] {
        let point = self.first + self.steps[0] * column as f32 + self.steps[1] * row as f32;
        // Shares are added, not multiplied, so that no light leaks between blocks that touch.
        let mut lit = 1.0;
        for shader in self.shaders.iter().filter_map(|&index| bulks.get(index)) {
            lit -= shader.shade(&point, lamp);
            if lit <= 0.0 {
                break;
            }
        }
        let mut sky = 1.0;
        for (height_m, share) in SKY_PROBES {
            let probe = point + self.normal * height_m;
            let nearest = self.neighbours.iter().filter_map(|&index| Some(bulks.get(index)?.squared_distance(&probe)));
            sky -= share * (1.0 - nearest.fold(height_m * height_m, f32::min).sqrt() / height_m);
        }
        [self.open[0] * lit.max(0.0), self.open[1] * sky]
    }
}
