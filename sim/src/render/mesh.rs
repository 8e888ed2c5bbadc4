//! Convex solids as flat facets, each in its own frame.

use std::f32::consts::TAU;

use nalgebra::Vector3;
use perception::live::{MARKER_CELLS, marker_cells};

pub type Vec3 = Vector3<f32>;

/// Enough that the platter's outline is within 0.1 mm of a circle.
const DISC_SIDES: usize = 60;

/// A convex polygon.
pub struct Facet {
    /// Anticlockwise, seen from outside.
    pub corners: Vec<Vec3>,
    pub normal: Vec3,
    /// A corner of the rectangle that holds the polygon, the directions of its sides, and their lengths.
    pub origin: Vec3,
    pub axes: [Vec3; 2],
    pub size_m: [f32; 2],
    /// Printed over the facets before it in the same plane.
    pub ink: bool,
}

impl Facet {
    /// The corners may go round either way.
    fn new(mut corners: Vec<Vec3>, outward: Vec3) -> Self {
        let along = (corners[1] - corners[0]).normalize();
        let mut normal = along.cross(&(corners[2] - corners[1])).normalize();
        let first = corners[0];
        if normal.dot(&outward) < 0.0 {
            corners.reverse();
            normal = -normal;
        }
        let axes = [along, normal.cross(&along)];
        let [(u_low, u_high), (v_low, v_high)] = axes.map(|axis| {
            let places = corners.iter().map(|corner| axis.dot(&(corner - first)));
            places.fold((0.0_f32, 0.0_f32), |(low, high), at| (low.min(at), high.max(at)))
        });
        let origin = first + axes[0] * u_low + axes[1] * v_low;
        Self { corners, normal, origin, axes, size_m: [u_high - u_low, v_high - v_low], ink: false }
    }

    fn level(low: [f32; 2], high: [f32; 2], z_m: f32) -> Self {
        let corners = [[low[0], low[1]], [high[0], low[1]], [high[0], high[1]], [low[0], high[1]]];
        Self::new(corners.map(|[x, y]| Vec3::new(x, y, z_m)).into(), Vec3::z())
    }
}

/// A box whose edges are cut back by `bevel_m`, which may be zero.
pub fn bevelled_box(half_m: Vec3, bevel_m: f32, slant_m: f32) -> Vec<Facet> {
    const ROUND: [(f32, f32); 4] = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
    let inner = half_m.add_scalar(-bevel_m);
    // Where the face across `axis` comes nearest to the box's corner `signs`.
    let vertex = |axis: usize, signs: Vec3| {
        let upright = inner.component_mul(&signs) + Vec3::ith(axis, bevel_m * signs[axis]);
        upright + Vec3::y() * (slant_m * upright.z / (2.0 * half_m.z))
    };
    let mut facets = Vec::new();
    for a in 0..3 {
        let (b, c) = ((a + 1) % 3, (a + 2) % 3);
        let signs = |on_a, on_b, on_c| Vec3::ith(a, on_a) + Vec3::ith(b, on_b) + Vec3::ith(c, on_c);
        for side in [-1.0, 1.0] {
            facets.push(Facet::new(ROUND.map(|(s, t)| vertex(a, signs(side, s, t))).into(), Vec3::ith(a, side)));
        }
        for (s, t) in ROUND.into_iter().filter(|_| bevel_m > 0.0) {
            let (near, far) = (signs(-1.0, s, t), signs(1.0, s, t));
            let strip = vec![vertex(b, near), vertex(b, far), vertex(c, far), vertex(c, near)];
            facets.push(Facet::new(strip, signs(0.0, s, t)));
            if a == 0 {
                facets.extend([near, far].map(|at| Facet::new((0..3).map(|axis| vertex(axis, at)).collect(), at)));
            }
        }
    }
    facets
}

/// The upright cylinder that fills a box.
pub fn disc(half_m: Vec3) -> Vec<Facet> {
    let rim = |step: usize, z_m: f32| {
        let (sin, cos) = ((step % DISC_SIDES) as f32 * TAU / DISC_SIDES as f32).sin_cos();
        Vec3::new(half_m.x * cos, half_m.y * sin, z_m)
    };
    let cap = |z_m| Facet::new((0..DISC_SIDES).map(|step| rim(step, z_m)).collect(), Vec3::z() * z_m);
    let (top, bottom) = (half_m.z, -half_m.z);
    let side =
        |at| Facet::new(vec![rim(at, top), rim(at + 1, top), rim(at + 1, bottom), rim(at, bottom)], rim(at, 0.0));
    (0..DISC_SIDES).map(side).chain([cap(top), cap(bottom)]).collect()
}

/// The top face of a box.
pub fn sheet(half_m: Vec3) -> Vec<Facet> {
    vec![Facet::level([-half_m.x, -half_m.y], [half_m.x, half_m.y], half_m.z)]
}

/// Paper with a margin of one cell, and a marker's black cells as facets, so that their edges are as exact as any.
pub fn marker(id: u32, half_paper_m: f32) -> Vec<Facet> {
    let cell_m = 2.0 * half_paper_m / (MARKER_CELLS + 2) as f32;
    let line = |cells: usize| (cells as f32 - MARKER_CELLS as f32 / 2.0) * cell_m;
    let mut facets = sheet(Vec3::new(half_paper_m, half_paper_m, 0.0));
    for (row, cells) in marker_cells(id).iter().flatten().enumerate() {
        let mut column = 0;
        for run in cells.chunk_by(PartialEq::eq) {
            if !run[0] {
                let black = Facet::level([line(column), -line(row + 1)], [line(column + run.len()), -line(row)], 0.0);
                facets.push(Facet { ink: true, ..black });
            }
            column += run.len();
        }
    }
    facets
}
