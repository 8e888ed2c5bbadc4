//! A solid in the picture: what it is, and what is remembered about it until it moves.

use std::sync::Arc;

use nalgebra::Matrix3;
use tower::{Cuboid, Pose};

use super::light::{Bulk, Lamp, Lightmap};
use super::mesh::{self, Facet, Vec3};
use super::outline::Outline;
use super::paint::Paint;

/// Less motion than this, a fiftieth of a pixel, is not drawn.
const UNSEEN_M: f64 = 10e-6;
/// Solids are cut off this near the camera's centre.
const NEAREST_M: f32 = 0.002;
/// A marker's paper, and then its ink, count as nearer by this share, to win over the face that they lie on.
const STICKER_LIFT: f32 = 4e-4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Box { bevel_m: f32 },
    Disc,
    Sheet,
    Marker { id: u32 },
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

    pub fn looks_like(&self, other: &Self) -> bool {
        self == other || self.motion_m(other) < UNSEEN_M
    }

    fn facets(&self) -> Vec<Facet> {
        let half_m = self.bounds.half_extents_m.cast::<f32>().map(|half| half.max(1e-5));
        match self.form {
            Form::Box { bevel_m } => mesh::bevelled_box(half_m, bevel_m.min(half_m.min() / 2.0)),
            Form::Disc => mesh::disc(half_m),
            Form::Sheet => mesh::sheet(half_m),
            Form::Marker { id } => mesh::marker(id, half_m.x),
        }
    }
}

/// A facet that is turned toward the camera. Its vectors multiply a ray `(x, y, 1)` of the camera's frame.
pub struct Face {
    pub facet: usize,
    /// Indices into [`Body::edges`].
    pub edges: std::ops::Range<usize>,
    /// Gives the reciprocal of the depth.
    pub nearness: Vec3,
    /// That of the nearest corner.
    pub most_near: f32,
    pub outline: Outline,
    pub light: Lightmap,
}

pub struct Body {
    pub solid: Solid,
    pub facets: Arc<[Facet]>,
    pub bulk: Bulk,
    /// Of the rays that may hit it.
    pub outline: Outline,
    /// Changes whenever it has to be drawn again.
    pub version: u64,
    /// How far the things that shade it have moved since it was lit.
    pub shadow_lag_m: f32,
    /// The camera's centre and axes in the solid's frame.
    pub eye: Vec3,
    pub solid_from_camera: Matrix3<f32>,
    /// Empty until [`Body::project`].
    pub faces: Vec<Face>,
    /// Each is positive for rays on the inner side of an edge.
    pub edges: Vec<Vec3>,
}

impl Body {
    /// `before` lends its facets if the shape is the same.
    pub fn new(solid: Solid, before: Option<&Self>, table_from_camera: &Pose, lamp: &Lamp, version: u64) -> Self {
        let kept = before.filter(|before| {
            before.solid.form == solid.form && before.solid.bounds.half_extents_m == solid.bounds.half_extents_m
        });
        let solid_from_camera = solid.bounds.pose.inv_mul(table_from_camera);
        let corners = solid.bounds.moved(&table_from_camera.inverse()).corners().map(|corner| corner.coords.cast());
        let edges = (0..8).flat_map(|from| [1, 2, 4].map(|step| (corners[from], corners[from ^ step])));
        Self {
            facets: kept.map_or_else(|| solid.facets().into(), |before| before.facets.clone()),
            bulk: Bulk::new(&solid, lamp),
            outline: outline_of(edges),
            solid,
            version,
            shadow_lag_m: 0.0,
            eye: solid_from_camera.translation.vector.cast(),
            solid_from_camera: solid_from_camera.rotation.to_rotation_matrix().into_inner().cast(),
            faces: Vec::new(),
            edges: Vec::new(),
        }
    }

    pub fn relight(&mut self, version: u64) {
        (self.version, self.shadow_lag_m) = (version, 0.0);
        self.faces.iter_mut().for_each(|face| face.light.forget());
    }

    /// Works out the faces, if that has not been done.
    pub fn project(&mut self) {
        if !self.faces.is_empty() {
            return;
        }
        let camera_from_solid = self.solid_from_camera.transpose();
        let sticker = matches!(self.solid.form, Form::Marker { .. });
        let mut corners = Vec::new();
        for (index, facet) in self.facets.iter().enumerate() {
            let height_m = facet.normal.dot(&(self.eye - facet.origin));
            if height_m.is_nan() || height_m < 1e-6 {
                continue;
            }
            corners.clear();
            corners.extend(facet.corners.iter().map(|corner| camera_from_solid * (corner - self.eye)));
            let sides = || (0..corners.len()).map(|at| (corners[at], corners[(at + 1) % corners.len()]));
            let lift = 1.0 + STICKER_LIFT * f32::from(u8::from(sticker) + u8::from(facet.ink));
            let first = self.edges.len();
            // In double precision, since the ends of a bevel's short edge are almost the same ray.
            self.edges.extend(sides().map(|(from, to)| to.cast::<f64>().cross(&from.cast()).cast::<f32>()));
            self.faces.push(Face {
                facet: index,
                edges: first..self.edges.len(),
                nearness: camera_from_solid * facet.normal * (-lift / height_m),
                most_near: lift / corners.iter().fold(f32::INFINITY, |z, corner| z.min(corner.z)).max(NEAREST_M),
                outline: outline_of(sides()),
                light: Lightmap::default(),
            });
        }
    }
}

/// Of the parts of these edges, in the camera's frame, that lie in front of it.
fn outline_of(edges: impl Iterator<Item = (Vec3, Vec3)>) -> Outline {
    let mut outline = Outline::EMPTY;
    for (from, to) in edges {
        if from.z >= NEAREST_M {
            outline.add([from.x / from.z, from.y / from.z]);
        }
        if (from.z >= NEAREST_M) != (to.z >= NEAREST_M) {
            let cut = from.lerp(&to, (NEAREST_M - from.z) / (to.z - from.z));
            outline.add([cut.x / NEAREST_M, cut.y / NEAREST_M]);
        }
    }
    outline
}
