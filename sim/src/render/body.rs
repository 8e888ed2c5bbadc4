//! What is remembered about a solid until it moves.

use std::sync::Arc;

use nalgebra::Matrix3;
use tower::Pose;

use super::light::{Bulk, Lamp};
use super::lightmap::{Lightmap, Occluders};
use super::mesh::{Facet, Vec3};
use super::outline::Outline;
use super::solid::{Form, Solid};

/// Solids are cut off this near the camera's centre.
const NEAREST_M: f32 = 0.002;
/// A marker's paper, and then its ink, count as nearer by this share, to win over the face that they lie on.
const STICKER_LIFT: f32 = 4e-4;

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
    /// Found when it is first lit.
    pub occluders: Option<Occluders>,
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
        let corners = solid.hull().moved(&table_from_camera.inverse()).corners().map(|corner| corner.coords.cast());
        let edges = (0..8).flat_map(|from| [1, 2, 4].map(|step| (corners[from], corners[from ^ step])));
        Self {
            facets: kept.map_or_else(|| solid.facets().into(), |before| before.facets.clone()),
            bulk: Bulk::new(&solid, lamp),
            outline: outline_of(edges),
            solid,
            version,
            shadow_lag_m: 0.0,
            occluders: None,
            eye: solid_from_camera.translation.vector.cast(),
            solid_from_camera: solid_from_camera.rotation.to_rotation_matrix().into_inner().cast(),
            faces: Vec::new(),
            edges: Vec::new(),
        }
    }

    pub fn relight(&mut self, version: u64) {
        (self.version, self.shadow_lag_m, self.occluders) = (version, 0.0, None);
        self.faces.iter_mut().for_each(|face| face.light.forget());
    }

    /// Works out the faces, if that has not been done.
    #[inline]
    pub fn project(&mut self) {
        if self.faces.is_empty() {
            self.find_faces();
        }
    }

    fn find_faces(&mut self) {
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
