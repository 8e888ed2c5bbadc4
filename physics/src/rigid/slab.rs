//! The shape of a block: a box whose top and bottom slope a little, and whose sides may lean.

use super::math::{Frame, Vector, place};
use super::polygon::Polygon;
use crate::Block;

#[derive(Clone, Copy, Debug)]
pub struct Slab {
    pub half_m: Vector,
    /// How the half thickness grows with x and y.
    slope: [f64; 2],
    /// As a block's. They are too slight to change which faces meet, and only raise or lower the points of contact.
    bows_m: [f64; 2],
    /// How y grows with z along the sides.
    shear: f64,
}

/// One of a slab's six faces.
#[derive(Clone, Copy)]
pub struct Face {
    pub axis: usize,
    pub sign: f64,
}

impl Face {
    pub const TOP: Self = Self { axis: 2, sign: 1.0 };

    /// The face that looks most nearly along a direction of the slab's frame.
    pub fn towards(direction: Vector) -> Self {
        let axis = direction.iamax();
        Self { axis, sign: direction[axis].signum() }
    }
}

impl Slab {
    pub fn of_block(block: &Block) -> Self {
        let slope = [block.taper_along_m / block.size.length_m / 2.0, block.taper_across_m / block.size.width_m / 2.0];
        let shear = block.slant_m / block.size.thickness_m;
        Self { half_m: block.size.half_extents_m(), slope, bows_m: block.bows_m, shear }
    }

    pub fn cuboid(half_m: Vector) -> Self {
        Self { half_m, slope: [0.0; 2], bows_m: [0.0; 2], shear: 0.0 }
    }

    /// The point of the bowed face for one of the flat face, in the slab's frame.
    pub fn bowed(&self, point_m: Vector) -> Vector {
        point_m
            + Vector::z() * self.bows_m[usize::from(point_m.z > 0.0)] * crate::block::bend(point_m.x / self.half_m.x)
    }

    /// The ends of the edge along an axis that lies farthest in a direction.
    pub fn edge(&self, axis: usize, direction: Vector) -> [Vector; 2] {
        let mut signs = direction.xy().push(direction.z + self.shear * direction.y).map(f64::signum);
        [-1.0, 1.0].map(|end| {
            signs[axis] = end;
            self.corner(signs)
        })
    }

    fn corner(&self, signs: Vector) -> Vector {
        let flat = self.half_m.component_mul(&signs);
        flat + Vector::new(0.0, self.shear * flat.z, signs.z * (self.slope[0] * flat.x + self.slope[1] * flat.y))
    }

    /// The face's outward unit normal, and its distance from the centre.
    pub fn plane(&self, face: Face) -> (Vector, f64) {
        if face.axis == 1 && self.shear != 0.0 {
            let length = self.shear.hypot(1.0);
            return (Vector::new(0.0, face.sign, -face.sign * self.shear) / length, self.half_m.y / length);
        }
        if face.axis < 2 {
            return (Vector::ith(face.axis, face.sign), self.half_m[face.axis]);
        }
        let normal = Vector::new(-self.slope[0], -self.slope[1], face.sign);
        let length = normal.norm();
        (normal / length, self.half_m.z / length)
    }

    /// How far the slab reaches from its centre along a direction of its frame.
    pub fn reach_m(&self, direction: Vector) -> f64 {
        let up = direction.z.abs();
        (direction.x + up * self.slope[0]).abs() * self.half_m.x
            + (direction.y + up * self.slope[1]).abs() * self.half_m.y
            + (direction.z + self.shear * direction.y).abs() * self.half_m.z
    }

    /// The face's corners in another frame.
    pub fn outline(&self, face: Face, other_from_slab: &Frame) -> Polygon {
        Polygon::quad([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[first, second]| {
            let mut signs = Vector::repeat(face.sign);
            signs[(face.axis + 1) % 3] = first;
            signs[(face.axis + 2) % 3] = second;
            place(other_from_slab, &self.corner(signs))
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
