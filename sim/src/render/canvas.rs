//! The picture at one scale, kept between frames and redrawn only in tiles that are asked for and have changed.

use std::ops::Range;

use nalgebra::Point2;
use perception::{Intrinsics, Region};

use super::optics::{Lens, TONES};
use super::outline::Outline;
use super::raster::{Raster, Rays, TILE};
use super::stage::Stage;

/// How far the blur reaches, in pixels.
const BLUR_REACH: usize = 2;
/// Light is kept in 16 bits, with room for a window eight times as bright as white.
const WHITE: f32 = 8191.0;

#[derive(Clone, Default)]
struct Tile {
    rays: Option<Rays>,
    /// The stage's version when the tile was last checked.
    checked: u64,
    /// Sums up the bodies that were in it when it was drawn.
    contents: Option<u64>,
    developed: bool,
}

/// Which camera pixels make up each of a canvas's.
#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    shrink: u32,
    start_px: [u32; 2],
}

impl Grid {
    pub fn of(region: &Region) -> Self {
        Self { shrink: region.shrink, start_px: [region.x_px % region.shrink, region.y_px % region.shrink] }
    }

    /// The camera pixel at a place on the canvas, which begins a tile early to give the blur something to read.
    fn camera_px(&self, axis: usize, place: f32) -> f32 {
        (place - TILE as f32 + 0.5) * self.shrink as f32 + self.start_px[axis] as f32 - 0.5
    }
}

pub struct Canvas {
    pub grid: Grid,
    columns: usize,
    tiles: Vec<Tile>,
    /// Blue, green and red before the blur.
    light: Vec<u16>,
    /// The same as the camera would report them if it had no noise.
    clean: Vec<u8>,
}

impl Canvas {
    pub fn new(grid: Grid, intrinsics: &Intrinsics) -> Self {
        let [columns, rows] =
            [intrinsics.width_px, intrinsics.height_px].map(|px| ((px / grid.shrink) as usize).div_ceil(TILE) + 2);
        let values = columns * rows * TILE * TILE * 3;
        let tiles = vec![Tile::default(); columns * rows];
        Self { grid, columns, tiles, light: vec![0; values], clean: vec![0; values] }
    }

    /// The rows of a region, brought up to date.
    pub fn rows(
        &mut self,
        region: &Region,
        stage: &mut Stage,
        lens: &Lens,
        raster: &mut Raster,
    ) -> impl Iterator<Item = &[u8]> {
        let [xs, ys] = [(region.x_px, region.width_px), (region.y_px, region.height_px)].map(|(start, length)| {
            TILE + (start / region.shrink) as usize..TILE + ((start + length) / region.shrink) as usize
        });
        let tiles = |span: &Range<usize>, reach: usize| (span.start - reach) / TILE..(span.end + reach).div_ceil(TILE);
        for row in tiles(&ys, BLUR_REACH) {
            self.draw_row(row, tiles(&xs, BLUR_REACH), stage, lens, raster);
        }
        let blur = lens.blur(region.shrink);
        for row in tiles(&ys, 0) {
            for column in tiles(&xs, 0) {
                if !std::mem::replace(&mut self.tiles[row * self.columns + column].developed, true) {
                    self.develop(column, row, blur, lens);
                }
            }
        }
        let canvas = &*self;
        ys.map(move |y| &canvas.clean[canvas.index(xs.start, y)..canvas.index(xs.end, y)])
    }

    fn index(&self, x: usize, y: usize) -> usize {
        3 * (y * self.columns * TILE + x)
    }

    fn draw_row(&mut self, row: usize, columns: Range<usize>, stage: &mut Stage, lens: &Lens, raster: &mut Raster) {
        let grid = self.grid;
        let mut unchecked = Vec::new();
        for column in columns {
            let tile = &mut self.tiles[row * self.columns + column];
            if std::mem::replace(&mut tile.checked, stage.version) != stage.version {
                let ray = |x: f32, y: f32| {
                    let (x, y) = ((column * TILE) as f32 + x, (row * TILE) as f32 + y);
                    lens.ray(Point2::new(grid.camera_px(0, x), grid.camera_px(1, y)).cast())
                };
                unchecked.push((column, *tile.rays.get_or_insert_with(|| Rays::new(ray))));
            }
        }
        let strip = unchecked.iter().fold(Outline::EMPTY, |strip, (_, rays)| strip.joined(&rays.outline));
        let in_strip = stage.order.iter().map(|&index| (index, stage.bodies[index].outline));
        let in_strip: Vec<_> = in_strip.filter(|(_, outline)| outline.meets(&strip)).collect();
        let mut bodies = Vec::new();
        for (column, rays) in unchecked {
            bodies.clear();
            bodies.extend(in_strip.iter().filter(|(_, outline)| outline.meets(&rays.outline)).map(|&(index, _)| index));
            let versions = bodies.iter().map(|&index| scrambled(stage.bodies[index].version));
            let contents = Some(versions.fold(0, u64::wrapping_add));
            if std::mem::replace(&mut self.tiles[row * self.columns + column].contents, contents) != contents {
                self.store(column, row, &raster.draw(stage, &bodies, &rays), lens);
            }
        }
    }

    fn store(&mut self, column: usize, row: usize, light: &[super::mesh::Vec3], lens: &Lens) {
        for (y, line) in (row * TILE..).zip(light.chunks_exact(TILE)) {
            let passes =
                |x: usize| WHITE * lens.passes(self.grid.camera_px(0, x as f32), self.grid.camera_px(1, y as f32));
            let (left, right) = (passes(column * TILE), passes((column + 1) * TILE));
            let mut values = [0.0; 3 * TILE];
            for (x, (bgr, rgb)) in values.chunks_exact_mut(3).zip(line).enumerate() {
                let gain = left + (right - left) * x as f32 / TILE as f32;
                bgr.copy_from_slice(&[rgb.z * gain, rgb.y * gain, rgb.x * gain]);
            }
            let start = self.index(column * TILE, y);
            for (stored, value) in self.light[start..start + 3 * TILE].iter_mut().zip(values) {
                *stored = whole(value, f32::from(u16::MAX));
            }
        }
        for row in row.saturating_sub(1)..=row + 1 {
            for column in column.saturating_sub(1)..(column + 2).min(self.columns) {
                if let Some(tile) = self.tiles.get_mut(row * self.columns + column) {
                    tile.developed = false;
                }
            }
        }
    }

    /// Blurs the light and only then applies the tone curve, as a camera does, so bright areas seem to swell a little.
    fn develop(&mut self, column: usize, row: usize, [own, near, far]: [f32; 3], lens: &Lens) {
        const WIDE: usize = 3 * (TILE + 2 * BLUR_REACH);
        let scale = (TONES - 1) as f32 / WHITE;
        for y in row * TILE..(row + 1) * TILE {
            let [a, b, c, d, e] = [0, 1, 2, 3, 4]
                .map(|step| &self.light[self.index(column * TILE - BLUR_REACH, y + step - BLUR_REACH)..][..WIDE]);
            let mut line = [0.0; WIDE];
            for (at, value) in line.iter_mut().enumerate() {
                let pair = |above: &[u16], below: &[u16]| (i32::from(above[at]) + i32::from(below[at])) as f32;
                *value = scale * (own * f32::from(c[at]) + near * pair(b, d) + far * pair(a, e));
            }
            let mut levels = [0; 3 * TILE];
            for (at, level) in levels.iter_mut().enumerate() {
                let value =
                    own * line[at + 6] + near * (line[at + 3] + line[at + 9]) + far * (line[at] + line[at + 12]);
                *level = whole(value, (TONES - 1) as f32);
            }
            let start = self.index(column * TILE, y);
            for (clean, level) in self.clean[start..start + 3 * TILE].iter_mut().zip(levels) {
                *clean = lens.tones[usize::from(level) % TONES];
            }
        }
    }
}

/// Rounds into `0..=most`. Unlike a cast, this compiles to vector instructions.
#[inline]
fn whole(value: f32, most: f32) -> u16 {
    const ROUNDER: f32 = 8_388_608.0;
    let value = if value > 0.0 { value } else { 0.0 };
    (if value < most { value } else { most } + ROUNDER).to_bits() as u16
}

/// Spreads versions out, so that no two sets of them have the same sum.
fn scrambled(version: u64) -> u64 {
    let mixed = version.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}
