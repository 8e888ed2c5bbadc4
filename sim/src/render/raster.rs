//! Draws one square tile of the picture, with sixteen samples a pixel wherever an edge crosses it.

use super::mesh::Vec3;
use super::outline::Outline;
use super::stage::Stage;

pub const TILE: usize = 16;
const PIXELS: usize = TILE * TILE;
const SAMPLES: usize = 16;
/// A lattice centred on the pixel with one sample in each row and column, so that edges fall within 1/32 pixel.
const SAMPLE_X: [f32; SAMPLES] = lattice(1, 0);
const SAMPLE_Y: [f32; SAMPLES] = lattice(5, 2);
const MIDDLE: f32 = (TILE - 1) as f32 / 2.0;
/// What a ray that hits nothing sees.
const VOID: f32 = 0.2;

const fn lattice(step: usize, start: usize) -> [f32; SAMPLES] {
    let mut places = [0.0; SAMPLES];
    let mut sample = 0;
    while sample < SAMPLES {
        places[sample] = (((start + sample * step) % SAMPLES) as f32 + 0.5) / SAMPLES as f32 - 0.5;
        sample += 1;
    }
    places
}

/// The rays of a tile's pixels. Over so few the lens is linear to a hundredth of a pixel.
#[derive(Clone, Copy)]
pub struct Rays {
    first: Vec3,
    right: Vec3,
    down: Vec3,
    pub outline: Outline,
}

impl Rays {
    /// `ray` takes a place in pixels from the centre of the tile's first.
    pub fn new(ray: impl Fn(f32, f32) -> Vec3) -> Self {
        let reach = TILE as f32 / 3.0;
        let [left, right] = [-reach, reach].map(|step| ray(MIDDLE + step, MIDDLE));
        let [top, bottom] = [-reach, reach].map(|step| ray(MIDDLE, MIDDLE + step));
        let middle = (left + right + top + bottom) / 4.0;
        let (right, down) = ((right - left) / (2.0 * reach), (bottom - top) / (2.0 * reach));
        let corners = [right + down, right - down, down - right, -right - down];
        let outline = Outline::around(corners.map(|way| (middle + way * (TILE as f32 / 2.0)).xy().into()));
        Self { first: middle - (right + down) * MIDDLE, right, down, outline }
    }

    fn ramp(&self, of_ray: &Vec3) -> Ramp {
        let (right, down) = (of_ray.dot(&self.right), of_ray.dot(&self.down));
        Ramp { first: of_ray.dot(&self.first), right, down, slack: (right.abs() + down.abs()) / 2.0 }
    }
}

/// A value that changes evenly over the tile, and by at most `slack` from a pixel's centre to its corner.
#[derive(Clone, Copy)]
struct Ramp {
    first: f32,
    right: f32,
    down: f32,
    slack: f32,
}

impl Ramp {
    fn at(&self, x: f32, y: f32) -> f32 {
        self.first + self.down * y + self.right * x
    }

    fn range(&self) -> (f32, f32) {
        let (middle, reach) = (self.at(MIDDLE, MIDDLE), self.slack * TILE as f32);
        (middle - reach, middle + reach)
    }

    #[inline]
    fn samples(&self, x: f32, y: f32) -> [f32; SAMPLES] {
        let centre = self.at(x, y);
        let mut values = [0.0; SAMPLES];
        for sample in 0..SAMPLES {
            values[sample] = centre + self.right * SAMPLE_X[sample] + self.down * SAMPLE_Y[sample];
        }
        values
    }
}

/// A face that may show in the tile.
struct Candidate {
    body: usize,
    face: usize,
    nearness: Ramp,
}

/// In `owners`: the pixel has no face yet, or its samples have several.
const NOBODY: u32 = u32::MAX;
const SHARED: u32 = u32::MAX - 1;

/// Working space, kept from tile to tile.
pub struct Raster {
    candidates: Vec<Candidate>,
    edges: Vec<Ramp>,
    /// The nearness of each pixel's farthest sample.
    farthest: [[f32; TILE]; TILE],
    owners: [u32; PIXELS],
    /// Only for shared pixels.
    sample_nearness: [[f32; SAMPLES]; PIXELS],
    sample_owners: [[u32; SAMPLES]; PIXELS],
    /// For each candidate, the pixels that show it and with how many samples.
    shown: Vec<Vec<(u8, u8)>>,
}

impl Raster {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            candidates: Vec::new(),
            edges: Vec::new(),
            farthest: [[0.0; TILE]; TILE],
            owners: [NOBODY; PIXELS],
            sample_nearness: [[0.0; SAMPLES]; PIXELS],
            sample_owners: [[NOBODY; SAMPLES]; PIXELS],
            shown: Vec::new(),
        })
    }

    /// The light that reaches each pixel from `bodies`, which are best given nearest first.
    pub fn draw(&mut self, stage: &mut Stage, bodies: &[usize], rays: &Rays) -> [Vec3; PIXELS] {
        self.candidates.clear();
        self.farthest = [[0.0; TILE]; TILE];
        self.owners = [NOBODY; PIXELS];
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
                    self.fill(face.most_near);
                }
            }
            if self.candidates.len() > before {
                // Positive floats order as their bits do, and integers are compared many at a time.
                let least = self.farthest.as_flattened().iter().map(|nearness| nearness.to_bits() as i32).min();
                tile_farthest = f32::from_bits(least.unwrap_or(0) as u32);
            }
        }
        self.shade(stage, rays)
    }

    /// Keeps the edges that cross the tile. False if the tile lies outside one.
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

    /// Gives the newest candidate the samples at which it is nearest.
    fn fill(&mut self, most_near: f32) {
        let id = self.candidates.len() as u32 - 1;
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
        for row in top as usize..bottom as usize {
            let y = row as f32;
            let (mut touched, mut covered) = ([0_u32; TILE], [1_u32; TILE]);
            for (column, touched) in touched.iter_mut().enumerate() {
                let farthest = self.farthest[row][column];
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
            let mut columns = (0..TILE).fold(0, |bits, column| bits | touched[column] << column);
            while columns != 0 {
                let column = columns.trailing_zeros() as usize % TILE;
                columns &= columns - 1;
                if covered[column] == 1 && self.owners[row * TILE + column] == NOBODY {
                    self.owners[row * TILE + column] = id;
                    self.farthest[row][column] = (nearness.at(column as f32, y) - nearness.slack).max(0.0);
                } else {
                    self.contest(id, &nearness, column, row);
                }
            }
        }
    }

    fn contest(&mut self, id: u32, nearness: &Ramp, column: usize, row: usize) {
        let (pixel, x, y) = (row * TILE + column, column as f32, row as f32);
        let owner = std::mem::replace(&mut self.owners[pixel], SHARED);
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
        let mut farthest = i32::MAX;
        for sample in 0..SAMPLES {
            let wins = offered[sample] > held[sample];
            let mask = u32::from(wins).wrapping_neg();
            owners[sample] = id & mask | owners[sample] & !mask;
            held[sample] = if wins { offered[sample] } else { held[sample] };
            farthest = farthest.min(held[sample].to_bits() as i32);
        }
        self.farthest[row][column] = f32::from_bits(farthest.max(0) as u32);
    }

    /// Sorts the pixels by the faces that they show, so that each face is then coloured in one go.
    fn sort_pixels(&mut self, light: &mut [Vec3; PIXELS]) {
        if self.shown.len() < self.candidates.len() {
            self.shown.resize_with(self.candidates.len(), Vec::new);
        }
        for (pixel, light) in light.iter_mut().enumerate() {
            let mut show = |owner: u32, samples: u32| match self.shown.get_mut(owner as usize) {
                Some(pixels) => pixels.push((pixel as u8, samples as u8)),
                None => *light = Vec3::repeat(VOID * samples as f32 / SAMPLES as f32),
            };
            if self.owners[pixel] != SHARED {
                show(self.owners[pixel], SAMPLES as u32);
                continue;
            }
            let owners = &self.sample_owners[pixel];
            let mut left = (1_u32 << SAMPLES) - 1;
            while left != 0 {
                let owner = owners[left.trailing_zeros() as usize % SAMPLES];
                let same = (0..SAMPLES).fold(0, |bits, sample| bits | u32::from(owners[sample] == owner) << sample);
                show(owner, same.count_ones());
                left &= !same;
            }
        }
    }

    fn shade(&mut self, stage: &mut Stage, rays: &Rays) -> [Vec3; PIXELS] {
        let mut light = [Vec3::zeros(); PIXELS];
        self.sort_pixels(&mut light);
        let Stage { bodies, bulks, lamp, noise, .. } = stage;
        for (candidate, pixels) in self.candidates.iter().zip(&mut self.shown).filter(|(_, pixels)| !pixels.is_empty())
        {
            let body = &mut bodies[candidate.body];
            let face = &mut body.faces[candidate.face];
            let facet = &body.facets[face.facet];
            face.light.prepare(facet, candidate.body, bulks, lamp);
            let [first, right, down] = [rays.first, rays.right, rays.down].map(|ray| body.solid_from_camera * ray);
            for (pixel, samples) in pixels.drain(..) {
                let (x, y) = (f32::from(pixel % TILE as u8), f32::from(pixel / TILE as u8));
                let depth_m = 1.0 / candidate.nearness.at(x, y).max(0.01);
                let hit = body.eye - facet.origin + (first + right * x + down * y) * depth_m;
                // The pixel's centre may lie beyond the face's edge.
                let place_m = [0, 1].map(|axis| facet.axes[axis].dot(&hit).max(0.0).min(facet.size_m[axis]));
                let point_m = facet.origin + facet.axes[0] * place_m[0] + facet.axes[1] * place_m[1];
                let [direct, ambient] = face.light.at(place_m, bulks, lamp);
                let colour = body.solid.paint.at(facet, &point_m, place_m, rays.right.x * depth_m, noise);
                let share = f32::from(samples) / SAMPLES as f32;
                light[usize::from(pixel)] +=
                    colour.component_mul(&(lamp.colour * direct + lamp.room_colour * ambient)) * share;
            }
        }
        light
    }
}
