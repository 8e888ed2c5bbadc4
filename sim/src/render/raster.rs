//! Draws one square tile of the picture, with sixteen samples a pixel wherever an edge crosses it.

use tower::vectorised;

use super::mesh::Vec3;
use super::rays::{MIDDLE, PIXELS, Ramp, Rays, SAMPLES, TILE};
use super::shading::{Candidate, Coverage, Lighting, TileLight, shade};
use super::stage::Stage;

/// What a ray that hits nothing sees.
const VOID: f32 = 0.2;
/// In `owners`: the pixel has no face yet, or its samples have several.
const NOBODY: u8 = u8::MAX;
const SHARED: u8 = u8::MAX - 1;

/// Working space, kept from tile to tile.
pub struct Raster {
    candidates: Vec<Candidate>,
    edges: Vec<Ramp>,
    /// The nearness of each pixel's farthest sample.
    farthest: [[f32; TILE]; TILE],
    owners: [[u8; TILE]; TILE],
    /// Only for shared pixels.
    sample_nearness: [[f32; SAMPLES]; PIXELS],
    sample_owners: [[u8; SAMPLES]; PIXELS],
    /// For each candidate.
    shown: Vec<Coverage>,
}

impl Raster {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            candidates: Vec::new(),
            edges: Vec::new(),
            farthest: [[0.0; TILE]; TILE],
            owners: [[NOBODY; TILE]; TILE],
            sample_nearness: [[0.0; SAMPLES]; PIXELS],
            sample_owners: [[NOBODY; SAMPLES]; PIXELS],
            shown: Vec::new(),
        })
    }

    /// The light that reaches each pixel from `bodies`, which are best given nearest first.
    pub fn draw(&mut self, stage: &mut Stage, bodies: &[usize], rays: &Rays) -> TileLight {
        let mut light = [[0.0; PIXELS]; 3];
        cover(self, stage, bodies, rays, &mut light);
        let lighting = Lighting { bulks: &stage.bulks, lamp: &stage.lamp, textures: &stage.textures };
        for (candidate, covered) in self.candidates.iter().zip(&mut self.shown).filter(|(_, covered)| covered.count > 0)
        {
            shade(candidate, &mut stage.bodies[candidate.body], covered, rays, &lighting, &mut light);
        }
        light
    }

    #[inline(always)]
    fn fill_all(&mut self, stage: &mut Stage, bodies: &[usize], rays: &Rays) {
        self.candidates.clear();
        self.farthest = [[0.0; TILE]; TILE];
        self.owners = [[NOBODY; TILE]; TILE];
        let mut tile_farthest = 0.0;
        for &index in bodies {
            let body = &mut stage.bodies[index];
            body.project();
            let before = self.candidates.len();
            for (face_index, face) in body.faces.iter().enumerate() {
                if face.most_near <= tile_farthest || !face.outline.meets(&rays.outline) {
                    continue;
                }
                let nearness = rays.ramp(&face.nearness);
                if nearness.range().1 > tile_farthest && self.keep_crossing(&body.edges[face.edges.clone()], rays) {
                    self.candidates.push(Candidate { body: index, face: face_index, nearness });
                    // Only a heap has so many faces in one tile, and then the last are behind the others.
                    if self.candidates.len() > usize::from(SHARED) || !self.fill(face.most_near) {
                        self.candidates.pop();
                    }
                }
            }
            if self.candidates.len() > before {
                tile_farthest = self.farthest.as_flattened().first_chunk::<PIXELS>().map_or(0.0, least);
            }
        }
    }

    /// Keeps the edges that cross the tile. False if the tile lies outside one.
    #[inline(always)]
    fn keep_crossing(&mut self, edges: &[Vec3], rays: &Rays) -> bool {
        self.edges.clear();
        edges.iter().all(|edge| {
            let ramp = rays.ramp(edge);
            let (low, high) = ramp.range();
            if low < 0.0 {
                self.edges.push(ramp);
            }
            high >= 0.0
        })
    }

    /// Gives the newest candidate the samples at which it is nearest. False if there are none.
    #[inline(always)]
    fn fill(&mut self, most_near: f32) -> bool {
        let id = (self.candidates.len() - 1) as u8;
        let nearness = self.candidates[id as usize].nearness;
        let (mut top, mut bottom) = (0.0_f32, TILE as f32);
        for edge in &self.edges {
            let best = edge.at(MIDDLE, 0.0) + edge.right.abs() * MIDDLE + edge.slack;
            if edge.down > 0.0 {
                top = top.max(-best / edge.down);
            } else if edge.down < 0.0 {
                bottom = bottom.min(1.0 - best / edge.down);
            }
        }
        let mut shows = false;
        for row in top as usize..bottom as usize {
            let y = row as f32;
            let (mut touched, mut covered) = ([0_u32; TILE], [1_u32; TILE]);
            for (column, touched) in touched.iter_mut().enumerate() {
                let farthest = self.farthest[row % TILE][column];
                let best = nearness.at(column as f32, y) + nearness.slack;
                *touched = u32::from((best > farthest) & (most_near > farthest));
            }
            for edge in &self.edges {
                for column in 0..TILE {
                    let inside = edge.at(column as f32, y);
                    touched[column] &= u32::from(inside >= -edge.slack);
                    covered[column] &= u32::from(inside >= edge.slack);
                }
            }
            let (owners, farthest) = (&mut self.owners[row % TILE], &mut self.farthest[row % TILE]);
            let (mut taken, mut contested) = ([0; TILE], [0; TILE]);
            for column in 0..TILE {
                let takes = touched[column] & covered[column] & u32::from(owners[column] == NOBODY);
                let far = nearness.at(column as f32, y) - nearness.slack;
                owners[column] = if takes == 1 { id } else { owners[column] };
                farthest[column] = if takes == 1 && far > 0.0 { far } else { farthest[column] };
                (taken[column], contested[column]) = (takes as u8, (touched[column] ^ takes) as u8);
            }
            shows |= taken != [0; TILE];
            let mut contested = u128::from_le_bytes(contested);
            while contested != 0 {
                shows |= self.contest(id, &nearness, first_byte(contested), row % TILE);
                contested &= contested - 1;
            }
        }
        shows
    }

    #[inline(always)]
    fn contest(&mut self, id: u8, nearness: &Ramp, column: usize, row: usize) -> bool {
        let (pixel, x, y) = (row * TILE + column, column as f32, row as f32);
        let owner = std::mem::replace(&mut self.owners[row][column], SHARED);
        let (held, owners) = (&mut self.sample_nearness[pixel], &mut self.sample_owners[pixel]);
        if owner != SHARED {
            *owners = [owner; SAMPLES];
            *held = self.candidates.get(owner as usize).map_or([0.0; SAMPLES], |face| face.nearness.samples(x, y));
        }
        let mut offered = nearness.samples(x, y);
        for edge in &self.edges {
            let inside = edge.samples(x, y);
            for sample in 0..SAMPLES {
                offered[sample] = if inside[sample] >= 0.0 { offered[sample] } else { 0.0 };
            }
        }
        let mut wins = [0_u8; SAMPLES];
        for sample in 0..SAMPLES {
            wins[sample] = u8::from(offered[sample] > held[sample]).wrapping_neg();
        }
        if wins == [0; SAMPLES] {
            return false;
        }
        let wins = u128::from_le_bytes(wins);
        *owners = (u128::from_le_bytes(*owners) & !wins | u128::from_le_bytes([id; SAMPLES]) & wins).to_le_bytes();
        for sample in 0..SAMPLES {
            held[sample] = if offered[sample] > held[sample] { offered[sample] } else { held[sample] };
        }
        self.farthest[row][column] = least(held);
        true
    }

    /// Sorts the pixels by the faces that they show, so that each face is then coloured in one go.
    #[inline(always)]
    fn sort_pixels(&mut self, light: &mut TileLight) {
        if self.shown.len() < self.candidates.len() {
            self.shown.resize_with(self.candidates.len(), || Coverage::EMPTY);
        }
        for (row, owners) in self.owners.iter().enumerate() {
            if let Some(covered) = self.shown.get_mut(owners[0] as usize).filter(|_| *owners == [owners[0]; TILE]) {
                covered.add_row(row);
                continue;
            }
            for (pixel, &owner) in (row * TILE..).zip(owners) {
                let mut show = |owner: u8, share: f32| match self.shown.get_mut(owner as usize) {
                    Some(covered) => covered.add(pixel, share),
                    None => light.iter_mut().for_each(|plane| plane[pixel] = VOID * share),
                };
                if owner != SHARED {
                    show(owner, 1.0);
                    continue;
                }
                let owners = &self.sample_owners[pixel];
                let mut left = u128::from_le_bytes([1; SAMPLES]);
                while left != 0 {
                    let (owner, mut same) = (owners[first_byte(left)], [0; SAMPLES]);
                    same.iter_mut().zip(owners).for_each(|(same, &other)| *same = u8::from(other == owner));
                    let same = u128::from_le_bytes(same);
                    show(owner, same.count_ones() as f32 / SAMPLES as f32);
                    left &= !same;
                }
            }
        }
    }
}

/// Of sixteen that each stand for a pixel or a sample, the first that is not zero.
#[inline(always)]
fn first_byte(bytes: u128) -> usize {
    bytes.trailing_zeros() as usize / 8 % 16
}

/// Positive floats order as their bits do, and integers are compared many at a time.
#[inline(always)]
fn least<const N: usize>(values: &[f32; N]) -> f32 {
    // Read afresh, since the compiler would otherwise take them one by one from the vectors that it has just stored.
    let least = std::hint::black_box(values).iter().fold(i32::MAX, |least, value| least.min(value.to_bits() as i32));
    f32::from_bits(least.max(0) as u32)
}

vectorised! {
    /// Finds which pixels each face covers, and gives the others the light of the void.
    fn cover(raster: &mut Raster, stage: &mut Stage, bodies: &[usize], rays: &Rays, light: &mut TileLight) {
        raster.fill_all(stage, bodies, rays);
        raster.sort_pixels(light);
    }
}
