//! What colours say about the slots. A spot on the tower's side shows a block's outer face, a shaded
//! face farther in, or the background, and two spots on one outer face look alike. What each of
//! these looks like is learnt from the picture itself.

use nalgebra::{Point3, Vector3};
use tower::Slot;

use super::colour_model::{ColourModel, LIT, SHADED, palettes};
use super::inner_edge;
use super::model::{SlotSet, bit};
use super::palette::{Palette, Tone, tone_at};
use super::scene::Scene;
use super::spot::{Face, Spot, Surface, difference, neighbours};

/// Columns of two spots along a block's long side and across its end, as shares of its half extents.
const ALONG_SIDE: [f64; 6] = [-0.82, -0.5, -0.17, 0.17, 0.5, 0.82];
const ACROSS_END: [f64; 2] = [-0.55, 0.55];
const ROWS: [f64; 2] = [-0.45, 0.45];
/// A face seen at a smaller sine than this is too thin to hold a spot.
const GLANCING: f64 = 0.15;
/// A line of sight starts this far before its spot, in case a block sticks out.
const LEAD_M: f64 = 0.03;
/// A face this far behind the spot lies in the shade of the layer above.
const RECESS_M: f64 = 0.008;
/// How far outside the tower's outline the background is sampled.
const BESIDE_M: [f64; 2] = [0.008, 0.018];
/// Colours from this many layers above and below stand for what is behind a spot.
const BACKGROUND_LAYERS: usize = 2;
/// Pairs of spots on one face are far from independent, so each counts for this much.
const PAIR_WEIGHT: f64 = 0.55;

/// The most that unevenness counts against an end, and against one that lies deep and so has hard shadows on it.
const END_UNEVEN: f64 = 7.0;
const DEEP_END_UNEVEN: f64 = 2.0;
const DEEP_M: f64 = 0.003;

/// The spots on one face of one slot, with log odds against their all showing background.
pub(super) struct Patch {
    spots: Vec<Spot>,
    /// For each spot, by the [`Surface`] that it shows.
    colours: Vec<[f64; 3]>,
    /// Neighbouring spots, if on one outer face, on a floor, on one inner face, or on different things.
    pairs: Vec<([usize; 2], [f64; 4])>,
    /// What edges inside it say, if its own block is there.
    plainness: f64,
    /// The most that unevenness can cost its own block.
    most_uneven: f64,
}

impl Patch {
    pub fn slot(&self) -> SlotSet {
        bit(self.spots[0].slot)
    }

    pub fn depends_on(&self) -> SlotSet {
        self.spots.iter().flat_map(|spot| &spot.faces).fold(0, |slots, face| slots | face.slot)
    }

    pub fn evidence(&self, filled: SlotSet) -> f64 {
        let mut shown = [None; ALONG_SIDE.len() * ROWS.len()];
        let (mut total, mut evenness) = (0.0, 0.0);
        for ((shown, spot), colours) in shown.iter_mut().zip(&self.spots).zip(&self.colours) {
            *shown = spot.shows(filled);
            total += shown.map_or(0.0, |face| colours[face.surface as usize]);
        }
        if self.spots.iter().all(|spot| spot.shows_own_face(filled)) {
            evenness += self.plainness;
        }
        for (pair, [outer, floor, inner, different]) in &self.pairs {
            evenness += match pair.map(|spot| shown[spot]) {
                [None, None] => 0.0,
                [Some(one), Some(other)] if one == other && one.surface == Surface::Outer => *outer,
                [Some(one), Some(other)] if (one.surface, other.surface) == (Surface::Level, Surface::Level) => *floor,
                [Some(one), Some(other)] if (one.slot, one.axis) == (other.slot, other.axis) => *inner,
                _ => *different,
            };
        }

        total + if self.spots[0].shows_own_face(filled) { evenness.max(-self.most_uneven) } else { evenness }
    }
}

pub(super) fn patches(scene: &Scene) -> Vec<Patch> {
    let filled = scene.model.filled();
    let faces = faces(scene);
    let beside = beside(scene);
    let through = faces.iter().flatten().step_by(3).filter(|spot| spot.shows(filled).is_none());
    let through: Vec<_> = through.map(|spot| (spot.slot.layer, spot.tone)).collect();

    let behind = |spot: &Spot| {
        let others = through.iter().filter(|(layer, _)| *layer != spot.slot.layer);
        let near =
            beside.iter().chain(others).filter(|(layer, _)| layer.abs_diff(spot.slot.layer) <= BACKGROUND_LAYERS);
        let palette: Palette = near.map(|&(layer, tone)| (layer, tone, 1.0)).collect();
        let [lit, shaded] = palette.densities(&spot.tone, None, [LIT, SHADED]);
        0.55 * lit + 0.25 * shaded
    };
    let backgrounds: Vec<Vec<f32>> = faces.iter().map(|spots| spots.iter().map(behind).collect()).collect();
    let usual = [0, 1].map(|axis| usual_difference(&faces, axis, filled));
    let palettes = palettes(&faces, &backgrounds, usual, filled);
    let colour_model = ColourModel::new(palettes);
    let plainness = plainness(scene, &faces);
    let patch = |((spots, backgrounds), plainness): ((Vec<Spot>, &Vec<f32>), f64)| {
        let colours = spots.iter().zip(backgrounds).map(|(spot, &behind)| colour_model.evidence(spot, behind));
        let pair = |pair: [usize; 2]| (pair, pair_evidence(difference(&spots, pair), usual[spots[0].axis]));
        Patch {
            colours: colours.collect(),
            pairs: neighbours(spots.len()).map(pair).collect(),
            most_uneven: most_uneven(scene, &spots[0]),
            spots,
            plainness,
        }
    };
    faces.into_iter().zip(&backgrounds).zip(plainness).map(patch).collect()
}

fn most_uneven(scene: &Scene, spot: &Spot) -> f64 {
    let outward = (scene.block_from_platter(spot.slot) * scene.eye_m).x.signum();
    let ends_m = scene.model.layers[spot.slot.layer]
        .blocks
        .iter()
        .filter(|block| block.present)
        .map(|block| block.along_m * outward);
    let depth_m = ends_m.fold(0.0, f64::max) - scene.model.block(spot.slot).along_m * outward;
    match spot.axis {
        0 if depth_m > DEEP_M => DEEP_END_UNEVEN,
        0 => END_UNEVEN,
        _ => f64::MAX,
    }
}

/// For each face, what the edges inside it say for its block being there.
fn plainness(scene: &Scene, faces: &[Vec<Spot>]) -> Vec<f64> {
    let measure = |spots: &Vec<Spot>| {
        let end = spots.first().filter(|spot| spot.axis == 0)?;
        inner_edge::strength(scene, end.slot, (scene.block_from_platter(end.slot) * scene.eye_m).x.signum())
    };
    let strengths: Vec<_> = faces.iter().map(measure).collect();
    let filled = scene.model.filled();
    let of_blocks = faces.iter().zip(&strengths).filter(|(spots, _)| spots[0].shows_own_face(filled));
    let Some(usual) = ordinary(of_blocks.filter_map(|(_, strength)| *strength).collect()) else {
        return vec![0.0; faces.len()];
    };
    strengths
        .iter()
        .map(|strength| strength.map_or(0.0, |strength| inner_edge::evidence(strength, usual, scene.shot.faint)))
        .collect()
}

/// About the median that the values would have without those from gaps taken for blocks, which are large.
fn ordinary(mut values: Vec<f32>) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get(values.len() * 35 / 100).map(|value| 1.35 * value)
}

/// Each case is a mixture of no change, a change of shade, and anything.
fn pair_evidence(difference: f32, usual: f32) -> [f64; 4] {
    // Student's density with two degrees of freedom.
    let spread = |scale: f32| (1.0 + 0.5 * (difference / scale).powi(2)).powf(-1.5) / scale;
    let (even, shading, other) = (spread(1.2 * usual), spread(usual + 0.1), spread(usual + 0.25));
    let background = 0.75 * even + 0.25 * other;
    [0.95 * even + 0.05 * other, 0.5 * even + 0.5 * shading, 0.2 * even + 0.8 * shading, 0.1 * even + 0.9 * other]
        .map(|density| PAIR_WEIGHT * f64::from((density / background).ln()))
}

/// The median difference between neighbouring spots on outer faces.
fn usual_difference(faces: &[Vec<Spot>], axis: usize, filled: SlotSet) -> f32 {
    const LEAST: f32 = 0.015;
    let outer = faces.iter().filter(|spots| spots.iter().all(|spot| spot.axis == axis && spot.shows_own_face(filled)));
    let all = outer.flat_map(|spots| neighbours(spots.len()).map(|pair| difference(spots, pair))).collect();
    ordinary(all).map_or(3.0 * LEAST, |median| median.max(LEAST))
}

/// The spots of each face on the two sides of the full tower that look toward the camera.
fn faces(scene: &Scene) -> Vec<Vec<Spot>> {
    let half_m = scene.model.size.half_extents_m();
    let mut faces = Vec::new();
    for slot in scene.model.slots() {
        let block_from_platter = scene.block_from_platter(slot);
        let eye_m = block_from_platter * scene.eye_m;
        for (axis, outward, columns) in [(0, eye_m.x.signum(), &ACROSS_END[..]), (1, slot.side(), &ALONG_SIDE[..])] {
            if eye_m[axis] * outward - half_m[axis] < GLANCING * eye_m.coords.norm() {
                continue;
            }
            let column = |&along: &f64| {
                let [low, high] = ROWS.map(|row| {
                    let at = Vector3::ith(axis, outward) + Vector3::ith(1 - axis, along) + Vector3::z() * row;
                    spot(
                        scene,
                        slot,
                        axis,
                        &block_from_platter.inverse_transform_point(&at.component_mul(&half_m).into()),
                    )
                });
                Some([low?, high?])
            };
            faces.push(columns.iter().filter_map(column).flatten().collect());
        }
    }
    faces.retain(|spots: &Vec<Spot>| !spots.is_empty());
    faces
}

fn spot(scene: &Scene, slot: Slot, axis: usize, point_m: &Point3<f64>) -> Option<Spot> {
    let tone = tone_at(scene, point_m)?;
    let sight = (point_m - scene.eye_m).normalize();
    let mut hits: Vec<_> = scene.hits(point_m - sight * LEAD_M, sight, SlotSet::MAX).collect();
    hits.sort_by(|a, b| a.distance_m.total_cmp(&b.distance_m));
    let faces = hits.iter().map(|hit| {
        let surface = match hit.axis {
            2 if sight.z < 0.0 => Surface::Level,
            2 => Surface::Recessed,
            _ if hit.distance_m > LEAD_M + RECESS_M => Surface::Recessed,
            _ => Surface::Outer,
        };
        Face { slot: bit(hit.slot), axis: hit.axis, surface }
    });
    Some(Spot { slot, axis, tone, faces: faces.collect() })
}

/// The colours to the left and right of each layer, and above the tower.
fn beside(scene: &Scene) -> Vec<(usize, Tone)> {
    let size = scene.model.size;
    let mut tones = Vec::new();
    for (index, layer) in scene.model.layers.iter().enumerate() {
        let sideways = (layer.centre_m - scene.eye_m.coords).cross(&Vector3::z()).normalize();
        let outline_m = (scene.block_from_platter(Slot::new(index, 1)) * sideways).abs().sum() * size.length_m / 2.0;
        let mut places: Vec<_> =
            BESIDE_M.iter().flat_map(|gap_m| [-1.0, 1.0].map(|side| sideways * side * (outline_m + gap_m))).collect();
        if index + 1 == scene.model.layers.len() {
            places.extend(
                [-0.6, 0.0, 0.6].map(|share| sideways * share * outline_m + Vector3::z() * 3.0 * size.thickness_m),
            );
        }
        tones
            .extend(places.iter().filter_map(|place| Some((index, tone_at(scene, &(layer.centre_m + place).into())?))));
    }
    tones
}
