//! The shape of a block: a box whose top and bottom slope a little.

use rapier3d_f64::math::{Pose, Vector};
use rapier3d_f64::prelude::{Shape, SharedShape};

use super::polygon::Polygon;
use crate::Block;
use crate::convert::to_rapier_vector;

/// Over the corners of [`Block::corners`], anticlockwise from outside.
const TRIANGLES: [[u32; 3]; 12] = [
    [0, 2, 3],
    [0, 3, 1],
    [4, 5, 7],
    [4, 7, 6],
    [0, 1, 5],
    [0, 5, 4],
    [2, 6, 7],
    [2, 7, 3],
    [0, 4, 6],
    [0, 6, 2],
    [1, 3, 7],
    [1, 7, 5],
];

pub(super) fn shape_of(block: &Block) -> SharedShape {
    let corners = block.corners().map(|corner| to_rapier_vector(&corner.coords));
    SharedShape::convex_mesh(corners.to_vec(), &TRIANGLES).expect("the twelve triangles close")
}

#[derive(Clone, Copy)]
pub(super) struct Slab {
    pub half_m: Vector,
    /// How the half thickness grows with x and y.
    slope: [f64; 2],
}

/// One of a slab's six faces.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub axis: usize,
    pub sign: f64,
}

impl Face {
    pub const TOP: Self = Self { axis: 2, sign: 1.0 };

    /// The face that looks most nearly along a direction of the slab's frame.
    pub fn towards(direction: Vector) -> Self {
        let axis = direction.abs().max_position();
        Self { axis, sign: direction[axis].signum() }
    }
}

impl Slab {
    pub fn of_block(block: &Block) -> Self {
        let slope = [block.taper_along_m / block.size.length_m / 2.0, block.taper_across_m / block.size.width_m / 2.0];
        Self { half_m: to_rapier_vector(&block.size.half_extents_m()), slope }
    }

    /// Recognises a cuboid, and what [`shape_of`] makes.
    pub fn of_shape(shape: &dyn Shape) -> Option<Self> {
        if let Some(cuboid) = shape.as_cuboid() {
            return Some(Self { half_m: cuboid.half_extents, slope: [0.0; 2] });
        }
        let corners: &[Vector; 8] = shape.as_convex_polyhedron()?.points().try_into().ok()?;
        let [.., low, along, across, high] = *corners;
        let slab = Self {
            half_m: high.with_z((low.z + high.z) / 2.0),
            slope: [(along.z - low.z) / (2.0 * high.x), (across.z - low.z) / (2.0 * high.y)],
        };
        let matches = |(index, corner): (usize, &Vector)| {
            let signs = Vector::from_array([1, 2, 4].map(|bit| if index & bit == 0 { -1.0 } else { 1.0 }));
            slab.corner(signs).abs_diff_eq(*corner, 1e-12)
        };
        corners.iter().enumerate().all(matches).then_some(slab)
    }

    fn corner(&self, signs: Vector) -> Vector {
        let flat = self.half_m * signs;
        flat.with_z(flat.z + signs.z * (self.slope[0] * flat.x + self.slope[1] * flat.y))
    }

    /// The face's outward unit normal, and its distance from the centre.
    pub fn plane(&self, face: Face) -> (Vector, f64) {
        if face.axis < 2 {
            return (Vector::AXES[face.axis] * face.sign, self.half_m[face.axis]);
        }
        let normal = Vector::new(-self.slope[0], -self.slope[1], face.sign);
        let length = normal.length();
        (normal / length, self.half_m.z / length)
    }

    /// How far the slab reaches from its centre along a direction of its frame.
    pub fn reach_m(&self, direction: Vector) -> f64 {
        let up = direction.z.abs();
        (direction.x + up * self.slope[0]).abs() * self.half_m.x
            + (direction.y + up * self.slope[1]).abs() * self.half_m.y
            + up * self.half_m.z
    }

    /// The face's corners in another frame.
    pub fn outline(&self, face: Face, other_from_slab: &Pose) -> Polygon {
        Polygon::quad([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[first, second]| {
            let mut signs = Vector::splat(face.sign);
            signs[(face.axis + 1) % 3] = first;
            signs[(face.axis + 2) % 3] = second;
            other_from_slab.transform_point(self.corner(signs))
        }))
    }

    /// Keeps the part of a polygon, given in the slab's frame, that lies over the face.
    pub fn trim(&self, face: Face, polygon: &mut Polygon) {
        for axis in [(face.axis + 1) % 3, (face.axis + 2) % 3] {
            for sign in [-1.0, 1.0] {
                let (outward, limit_m) = self.plane(Face { axis, sign });
                polygon.cut(outward, limit_m);
            }
        }
    }
}
