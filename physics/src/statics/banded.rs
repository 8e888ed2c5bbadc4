//! A symmetric positive definite system of 3 x 3 cells that lie near its diagonal.

use std::array::from_fn;

use tower::SLOTS_PER_LAYER;

/// In slot order, a block touches none that is more than this many places before it.
const REACH: usize = 2 * SLOTS_PER_LAYER - 1;

/// Three numbers and a zero, which the processor works on as one.
pub(super) type Column = [f64; 4];
pub(super) type Cell = [Column; 3];

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Row {
    pub diagonal: Cell,
    /// `left[n]` is the cell `n + 1` columns left of the diagonal.
    pub left: [Cell; REACH],
    /// The right-hand side, and after [`solve`] the solution.
    pub value: Column,
    /// How many of `left` are in use.
    pub width: usize,
}

/// Solves in place, by LDLᵀ.
pub(super) fn solve(rows: &mut [Row]) {
    let mut scaled = [Cell::default(); REACH];
    for at in 0..rows.len() {
        let (done, rest) = rows.split_at_mut(at);
        let row = &mut rest[0];
        let (mut diagonal, mut value) = (row.diagonal, row.value);
        for near in (0..row.width).rev() {
            let pivot = &done[at - 1 - near];
            let mut cell = row.left[near];
            for (far, theirs) in scaled[near + 1..row.width].iter().zip(&pivot.left[..pivot.width]) {
                cell = cell_minus(&cell, &times_transpose(far, theirs));
            }
            scaled[near] = cell;
            let factor = times_transpose(&cell, &pivot.diagonal);
            row.left[near] = factor;
            diagonal = cell_minus(&diagonal, &times_transpose(&factor, &cell));
            value = minus(value, times(&factor, pivot.value));
        }
        (row.diagonal, row.value) = (inverse(&diagonal), value);
    }
    for row in rows.iter_mut() {
        row.value = times(&row.diagonal, row.value);
    }
    for at in (0..rows.len()).rev() {
        let (before, rest) = rows.split_at_mut(at);
        let row = &rest[0];
        let dot = |column: &Column| column[0] * row.value[0] + column[1] * row.value[1] + column[2] * row.value[2];
        for (cell, earlier) in row.left[..row.width].iter().zip(before.iter_mut().rev()) {
            earlier.value = minus(earlier.value, [dot(&cell[0]), dot(&cell[1]), dot(&cell[2]), 0.0]);
        }
    }
}

#[inline(always)]
pub(super) fn plus(a: Column, b: Column) -> Column {
    from_fn(|at| a[at] + b[at])
}

#[inline(always)]
pub(super) fn minus(a: Column, b: Column) -> Column {
    from_fn(|at| a[at] - b[at])
}

#[inline(always)]
pub(super) fn cell_plus(a: &Cell, b: &Cell) -> Cell {
    [plus(a[0], b[0]), plus(a[1], b[1]), plus(a[2], b[2])]
}

#[inline(always)]
pub(super) fn cell_minus(a: &Cell, b: &Cell) -> Cell {
    [minus(a[0], b[0]), minus(a[1], b[1]), minus(a[2], b[2])]
}

#[inline(always)]
fn times(a: &Cell, b: Column) -> Column {
    from_fn(|at| a[0][at] * b[0] + a[1][at] * b[1] + a[2][at] * b[2])
}

#[inline(always)]
fn times_transpose(a: &Cell, b: &Cell) -> Cell {
    let column = |at: usize| times(a, [b[0][at], b[1][at], b[2][at], 0.0]);
    [column(0), column(1), column(2)]
}

/// By elimination: cofactors lose every digit when a block rests on a single corner.
#[inline(always)]
fn inverse(&[[m11, m21, m31, _], [_, m22, m32, _], [_, _, m33, _]]: &Cell) -> Cell {
    let d0 = 1.0 / m11;
    let (l10, l20) = (m21 * d0, m31 * d0);
    let d1 = 1.0 / (m22 - l10 * m21);
    let rest = m32 - l20 * m21;
    let l21 = rest * d1;
    let d2 = 1.0 / (m33 - l20 * m31 - l21 * rest);
    let u = l10 * l21 - l20;
    let (xy, xz, yz) = (-l10 * d1 - u * l21 * d2, u * d2, -l21 * d2);
    [[d0 + l10 * l10 * d1 + u * u * d2, xy, xz, 0.0], [xy, d1 + l21 * l21 * d2, yz, 0.0], [xz, yz, d2, 0.0]]
}
