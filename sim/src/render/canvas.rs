//! The picture at one scale, kept between frames and redrawn only in tiles that are asked for and have changed.

use std::ops::Range;

use nalgebra::Point2;
use perception::{Intrinsics, Region};
use tower::vectorised;

use super::optics::{Lens, TONES};
use super::outline::Outline;
use super::raster::Raster;
use super::rays::{Rays, TILE};
use super::shading::TileLight;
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
    /// Red, green and blue before the blur.
    light: [Vec<u16>; 3],
    /// Blue, green and red as the camera would report them if it had no noise.
    clean: Vec<u8>,
}

impl Canvas {
    pub fn new(grid: Grid, intrinsics: &Intrinsics) -> Self {
        let [columns, rows] =
            [intrinsics.width_px, intrinsics.height_px].map(|px| ((px / grid.shrink) as usize).div_ceil(TILE) + 2);
        let values = columns * rows * TILE * TILE;
        let tiles = vec![Tile::default(); columns * rows];
        Self { grid, columns, tiles, light: [(); 3].map(|()| vec![0; values]), clean: vec![0; 3 * values] }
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
        let blur = lens.blur(region.shrink);
        let reach = if blur[1] > 0.0 { BLUR_REACH } else { 0 };
        for row in tiles(&ys, reach) {
            self.draw_row(row, tiles(&xs, reach), stage, lens, raster);
        }
        for row in tiles(&ys, 0) {
            for column in tiles(&xs, 0) {
                if !std::mem::replace(&mut self.tiles[row * self.columns + column].developed, true) {
                    develop(self, column, row, blur, lens);
                }
            }
        }
        let canvas = &*self;
        ys.map(move |y| &canvas.clean[3 * canvas.index(xs.start, y)..3 * canvas.index(xs.end, y)])
    }

    #[inline(always)]
    fn index(&self, x: usize, y: usize) -> usize {
        y * self.columns * TILE + x
    }

    fn draw_row(&mut self, row: usize, columns: Range<usize>, stage: &mut Stage, lens: &Lens, raster: &mut Raster) {
        let (grid, is_blurred) = (self.grid, lens.blur(self.grid.shrink)[1] > 0.0);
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
                store(self, column, row, &raster.draw(stage, &bodies, &rays), lens);
                self.spoil_around(column, row, usize::from(is_blurred));
            }
        }
    }

    /// Has the tiles within `reach` of this one developed again.
    fn spoil_around(&mut self, column: usize, row: usize, reach: usize) {
        for row in row.saturating_sub(reach)..=row + reach {
            for column in column.saturating_sub(reach)..(column + reach + 1).min(self.columns) {
                if let Some(tile) = self.tiles.get_mut(row * self.columns + column) {
                    tile.developed = false;
                }
            }
        }
    }
}

vectorised! {
    fn store(canvas: &mut Canvas, column: usize, row: usize, light: &TileLight, lens: &Lens) {
        let passes = |x: usize, y: usize| {
            let [x, y] = [(column + x) * TILE, (row + y) * TILE].map(|place| place as f32);
            WHITE * lens.passes(canvas.grid.camera_px(0, x), canvas.grid.camera_px(1, y))
        };
        let corners = [passes(0, 0), passes(1, 0), passes(0, 1), passes(1, 1)];
        for y in 0..TILE {
            let [left, right] = [0, 1].map(|side| corners[side] + (corners[side + 2] - corners[side]) * (y as f32 / TILE as f32));
            let start = canvas.index(column * TILE, row * TILE + y);
            for (stored, plane) in canvas.light.iter_mut().zip(light) {
                for (x, (stored, value)) in stored[start..start + TILE].iter_mut().zip(&plane[y * TILE..]).enumerate() {
                    *stored = whole(value * (left + (right - left) * (x as f32 / TILE as f32)), f32::from(u16::MAX));
                }
            }
        }
    }
}

vectorised! {
    /// Blurs the light and only then applies the tone curve, as a camera does, so bright areas seem to swell a little.
    fn develop(canvas: &mut Canvas, column: usize, row: usize, blur: [f32; 3], lens: &Lens) {
        const TALL: usize = TILE + 2 * BLUR_REACH;
        let ([own, near, far], scale, most) = (blur, (TONES - 1) as f32 / WHITE, (TONES - 1) as f32);
        let mut levels = [[[0_u16; TILE]; TILE]; 3];
        for (plane, levels) in canvas.light.iter().zip(&mut levels) {
            if near == 0.0 {
                for (y, levels) in levels.iter_mut().enumerate() {
                    let line = &plane[canvas.index(column * TILE, row * TILE + y)..][..TILE];
                    levels.iter_mut().zip(line).for_each(|(level, &light)| *level = whole(scale * f32::from(light), most));
                }
                continue;
            }
            let mut across = [[0.0; TILE]; TALL];
            for (y, across) in across.iter_mut().enumerate() {
                let line = &plane[canvas.index(column * TILE - BLUR_REACH, row * TILE + y - BLUR_REACH)..][..TALL];
                for (x, value) in across.iter_mut().enumerate() {
                    let pair = |left: usize, right: usize| (i32::from(line[x + left]) + i32::from(line[x + right])) as f32;
                    *value = scale * (own * f32::from(line[x + 2]) + near * pair(1, 3) + far * pair(0, 4));
                }
            }
            for (levels, lines) in levels.iter_mut().zip(across.windows(5)) {
                for (x, level) in levels.iter_mut().enumerate() {
                    let value = own * lines[2][x] + near * (lines[1][x] + lines[3][x]) + far * (lines[0][x] + lines[4][x]);
                    *level = whole(value, most);
                }
            }
        }
        let [red, green, blue] = &levels;
        for (y, ((red, green), blue)) in red.iter().zip(green).zip(blue).enumerate() {
            let start = 3 * canvas.index(column * TILE, row * TILE + y);
            for (x, bgr) in canvas.clean[start..start + 3 * TILE].as_chunks_mut().0.iter_mut().enumerate() {
                let tone = |levels: &[u16; TILE]| lens.tones[usize::from(levels[x]) % TONES];
                *bgr = [tone(blue), tone(green), tone(red)];
            }
        }
    }
}

/// Rounds into `0..=most`. Unlike a cast, this compiles to vector instructions.
#[inline(always)]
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
