//! Colours the pixels of a tile that show one face.

use tower::vectorised;

use super::body::Body;
use super::lanes::{LANES, Lanes};
use super::light::{Bulk, Lamp};
use super::lightmap::Occluders;
use super::paint::{Spots, Textures};
use super::rays::{PIXELS, Ramp, Rays, TILE};

/// Red, green and blue.
pub type TileLight = [[f32; PIXELS]; 3];

/// Pixels of a tile, each with the share of it that a face covers. There is room for a last lot of lanes.
pub struct Coverage {
    pixels: [u8; PIXELS + LANES],
    shares: [f32; PIXELS + LANES],
    pub count: usize,
}

impl Coverage {
    pub const EMPTY: Self = Self { pixels: [0; _], shares: [0.0; _], count: 0 };

    #[inline(always)]
    pub fn add(&mut self, pixel: usize, share: f32) {
        (self.pixels[self.count % PIXELS], self.shares[self.count % PIXELS]) = (pixel as u8, share);
        self.count += 1;
    }

    #[inline(always)]
    pub fn add_row(&mut self, row: usize) {
        let room = self.count..self.count + TILE;
        self.pixels[room.clone()].copy_from_slice(&std::array::from_fn::<_, TILE, _>(|at| (row * TILE + at) as u8));
        self.shares[room].fill(1.0);
        self.count += TILE;
    }
}

/// All that lights and paints the bodies.
pub struct Lighting<'a> {
    pub bulks: &'a [Bulk],
    pub lamp: &'a Lamp,
    pub textures: &'a Textures,
}

/// A face that may show in a tile.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub body: usize,
    pub face: usize,
    pub nearness: Ramp,
}

vectorised! {
    /// Adds the face's light to the pixels that it covers, and empties `covered`.
    pub fn shade(
        candidate: &Candidate,
        body: &mut Body,
        covered: &mut Coverage,
        rays: &Rays,
        lighting: &Lighting,
        light: &mut TileLight,
    ) {
        let (&Lighting { bulks, lamp, textures }, count) = (lighting, std::mem::take(&mut covered.count));
        let face = &mut body.faces[candidate.face];
        let facet = &body.facets[face.facet];
        let occluders = body.occluders.get_or_insert_with(|| Occluders::of(candidate.body, bulks, lamp));
        face.light.prepare(facet, &body.bulk, occluders, bulks, lamp);
        let along = facet.axes.map(|axis| rays.ramp(&body.solid_from_camera.tr_mul(&axis)));
        let eye_m = facet.axes.map(|axis| axis.dot(&(body.eye - facet.origin)));
        let last = covered.pixels[count - 1];
        covered.pixels[count..count + LANES].fill(last);
        for first in (0..count).step_by(LANES) {
            let (pixels, shares) = (&covered.pixels[first..first + LANES], &covered.shares[first..first + LANES]);
            let x = Lanes::each(|lane| f32::from(pixels[lane] % TILE as u8));
            let y = Lanes::each(|lane| f32::from(pixels[lane] / TILE as u8));
            let depth_m = 1.0 / candidate.nearness.lanes(x, y).max(0.01);
            // The pixel's centre may lie beyond the face's edge.
            let place_m = [
                (along[0].lanes(x, y) * depth_m + eye_m[0]).clamp(0.0, facet.size_m[0]),
                (along[1].lanes(x, y) * depth_m + eye_m[1]).clamp(0.0, facet.size_m[1]),
            ];
            let [direct, ambient] = face.light.at(place_m, bulks, lamp);
            let colour = body.solid.paint.at(&Spots { facet, place_m, pixel_m: depth_m * rays.right.x }, textures);
            let share = Lanes::each(|lane| shares[lane]);
            // The pixels are in order.
            let is_run = first + LANES <= count && usize::from(pixels[LANES - 1] - pixels[0]) == LANES - 1;
            for (channel, plane) in light.iter_mut().enumerate() {
                let added = colour[channel] * (direct * lamp.colour[channel] + ambient * lamp.room_colour[channel]) * share;
                if let Some(run) = plane[usize::from(pixels[0])..].first_chunk_mut().filter(|_| is_run) {
                    *run = (Lanes(*run) + added).0;
                    continue;
                }
                for (&pixel, added) in pixels.iter().zip(added.0).take(count - first) {
                    plane[usize::from(pixel)] += added;
                }
            }
        }
    }
}
