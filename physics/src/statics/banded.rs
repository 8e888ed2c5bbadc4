//! A symmetric positive definite system of 3 x 3 cells that lie near its diagonal.

use nalgebra::{Matrix3, Vector3};
use tower::SLOTS_PER_LAYER;

/// In slot order, a block touches none that is more than this many places before it.
const REACH: usize = 2 * SLOTS_PER_LAYER - 1;

#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub diagonal: Matrix3<f64>,
    /// `left[n]` is the cell `n + 1` columns left of the diagonal.
    pub left: [Matrix3<f64>; REACH],
    /// How many of `left` are in use.
    pub width: usize,
    /// The right-hand side, and after [`solve`] the solution.
    pub value: Vector3<f64>,
}

/// Solves in place, by LDLᵀ.
pub(super) fn solve(rows: &mut [Row]) {
    for at in 0..rows.len() {
        let (done, rest) = rows.split_at_mut(at);
        let row = &mut rest[0];
        let mut scaled = row.left;
        for near in (0..row.width).rev() {
            let pivot = &done[at - 1 - near];
            let mut cell = scaled[near];
            for (far, theirs) in scaled[near + 1..row.width].iter().zip(&pivot.left[..pivot.width]) {
                cell -= times_transpose(far, theirs);
            }
            scaled[near] = cell;
            row.left[near] = times_transpose(&cell, &pivot.diagonal);
            row.diagonal -= times_transpose(&row.left[near], &cell);
            row.value -= row.left[near] * pivot.value;
        }
        row.diagonal = inverse(&row.diagonal);
    }
    for row in rows.iter_mut() {
        row.value = row.diagonal * row.value;
    }
    for at in (0..rows.len()).rev() {
        let (before, rest) = rows.split_at_mut(at);
        let row = &rest[0];
        for (cell, earlier) in row.left[..row.width].iter().zip(before.iter_mut().rev()) {
            earlier.value -= cell.tr_mul(&row.value);
        }
    }
}

#[inline(always)]
fn times_transpose(a: &Matrix3<f64>, b: &Matrix3<f64>) -> Matrix3<f64> {
    let (a, b) = (&a.data.0, &b.data.0);
    let cell =
        |row: usize, column: usize| a[0][row] * b[0][column] + a[1][row] * b[1][column] + a[2][row] * b[2][column];
    let column = |at| [cell(0, at), cell(1, at), cell(2, at)];
    Matrix3::from([column(0), column(1), column(2)])
}

/// By elimination: cofactors lose every digit when a block rests on a single corner.
#[inline(always)]
fn inverse(m: &Matrix3<f64>) -> Matrix3<f64> {
    let d0 = 1.0 / m.m11;
    let (l10, l20) = (m.m21 * d0, m.m31 * d0);
    let d1 = 1.0 / (m.m22 - l10 * m.m21);
    let rest = m.m32 - l20 * m.m21;
    let l21 = rest * d1;
    let d2 = 1.0 / (m.m33 - l20 * m.m31 - l21 * rest);
    let u = l10 * l21 - l20;
    let (xy, xz, yz) = (-l10 * d1 - u * l21 * d2, u * d2, -l21 * d2);
    Matrix3::new(d0 + l10 * l10 * d1 + u * u * d2, xy, xz, xy, d1 + l21 * l21 * d2, yz, xz, yz, d2)
}
