//! A convex solid in the picture: its shape, its paint and its part in the lighting.

use tower::Cuboid;

use super::mesh::{self, Facet};
use super::paint::Paint;

/// Less motion than this, a fiftieth of a pixel, is not drawn.
const UNSEEN_M: f64 = 10e-6;
/// In a picture that is shrunk this much, a block's bevel is under half a pixel wide, and a shadow's grid is finer than the pixels.
const COARSE_SHRINK: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Its top lies `slant_m` along y from its bottom. Its shadow is that of its bounds.
    Box {
        bevel_m: f32,
        slant_m: f32,
    },
    Disc,
    Sheet,
    Marker {
        id: u32,
    },
}

/// How a solid takes part in the lighting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shadows {
    /// Too far from the rig to matter.
    None,
    /// Takes shadows, worked out at this spacing.
    Takes {
        spacing_m: f32,
    },
    TakesAndCasts {
        spacing_m: f32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solid {
    pub bounds: Cuboid,
    pub form: Form,
    pub paint: Paint,
    pub shadows: Shadows,
}

impl Solid {
    /// The most that any of its points moves in becoming `other`; endless if that is another thing.
    pub fn motion_m(&self, other: &Self) -> f64 {
        if self.form != other.form || self.paint != other.paint {
            return f64::INFINITY;
        }
        let (mine, theirs) = (&self.bounds, &other.bounds);
        let (a, b) = (mine.pose.rotation.coords, theirs.pose.rotation.coords);
        let turn_rad = 2.0 * (a - b).norm().min((a + b).norm());
        (mine.pose.translation.vector - theirs.pose.translation.vector).norm()
            + turn_rad * mine.half_extents_m.norm()
            + (mine.half_extents_m - theirs.half_extents_m).norm()
    }

    pub fn looks_like(&self, other: &Self, shrink: u32) -> bool {
        self == other || self.motion_m(other) < UNSEEN_M * f64::from(shrink)
    }

    /// Without the detail that a picture shrunk by this factor cannot show.
    pub fn as_seen(mut self, shrink: u32) -> Self {
        if shrink < COARSE_SHRINK {
            return self;
        }
        if let (Form::Box { bevel_m, .. }, Paint::Wood(wood)) = (&mut self.form, &mut self.paint) {
            wood.seam_m = std::mem::take(bevel_m);
        }
        if let Shadows::Takes { spacing_m } | Shadows::TakesAndCasts { spacing_m } = &mut self.shadows {
            *spacing_m *= 2.0;
        }
        self
    }

    /// A box that holds all of it.
    pub fn hull(&self) -> Cuboid {
        let mut hull = self.bounds;
        if let Form::Box { slant_m, .. } = self.form {
            hull.half_extents_m.y += f64::from(slant_m.abs()) / 2.0;
        }
        hull
    }

    pub fn facets(&self) -> Vec<Facet> {
        let half_m = self.bounds.half_extents_m.cast::<f32>().map(|half| half.max(1e-5));
        match self.form {
            Form::Box { bevel_m, slant_m } => mesh::bevelled_box(half_m, bevel_m.min(half_m.min() / 2.0), slant_m),
            Form::Disc => mesh::disc(half_m),
            Form::Sheet => mesh::sheet(half_m),
            Form::Marker { id } => mesh::marker(id, half_m.x),
        }
    }
}
