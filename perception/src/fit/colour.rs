//! What colours say about the slots: a spot on the tower's side shows a block's outer face, a shaded
//! face farther in, or the background. All three are learnt from the picture itself.

use nalgebra::{Point3, Vector3};
use tower::Slot;

use super::model::{SlotSet, bit};
use super::outline::Scene;

/// Spots along a block's long side and across its end, in two rows.
const ALONG_SIDE: [f64; 6] = [-0.82, -0.5, -0.17, 0.17, 0.5, 0.82];
const ACROSS_END: [f64; 2] = [-0.45, 0.45];
const ROWS: [f64; 2] = [-0.4, 0.4];
/// Half the side of the square that a spot averages.
const SPOT_M: f64 = 0.0015;
/// A face this far behind the spot lies in the shade of the layer above.
const RECESS_M: f64 = 0.008;
/// Where the background is sampled, in block lengths from the tower's axis.
const BESIDE: [f64; 4] = [-1.0, -0.83, 0.83, 1.0];
/// Colours from this many layers above and below stand for what is behind a spot.
const BACKGROUND_LAYERS: usize = 2;
/// At most this many colours stand for each side of the tower.
const EXAMPLES: usize = 60;
/// The density of a colour about which nothing is known, per unit of brightness and of both hues.
const ANY_COLOUR: f32 = 0.5;

/// The logarithm of brightness, and two coordinates of hue that shade leaves alone.
type Tone = Vector3<f32>;

#[derive(Clone, Copy)]
enum Surface {
    Outer,
    Recessed,
    Level,
}

/// The log likelihood of one spot's colour, for whichever block is the first present along its line of sight.
pub(super) struct Spot {
    pub blocks: Vec<(SlotSet, f64)>,
    pub background: f64,
}

impl Spot {
    pub fn likelihood(&self, filled: SlotSet) -> f64 {
        self.blocks.iter().find(|(slot, _)| filled & slot != 0).map_or(self.background, |block| block.1)
    }
}

struct Sample {
    slot: Slot,
    /// Which of the two sides of the tower that face the camera.
    side: usize,
    tone: Tone,
    surfaces: Vec<(SlotSet, Surface)>,
}

pub(super) fn spots(scene: &Scene) -> Vec<Spot> {
    let samples = samples(scene);
    let filled = scene.model.filled();
    let shows_outer = |sample: &&Sample| {
        matches!(sample.surfaces.iter().find(|(slot, _)| filled & slot != 0), Some((_, Surface::Outer)))
    };
    let examples = [0, 1].map(|side| {
        let outer: Vec<_> = samples.iter().filter(|sample| sample.side == side).filter(shows_outer).collect();
        // A stride that shares no factor with a layer's twelve spots visits every kind of spot.
        let stride = [1, 5, 7, 11].into_iter().find(|stride| outer.len() / stride <= 2 * EXAMPLES).unwrap_or(13);
        outer.into_iter().step_by(stride).collect::<Vec<_>>()
    });
    let beside = beside(scene);
    let spot = |sample: &Sample| {
        let others =
            |side: usize| examples[side].iter().filter(|other| other.slot != sample.slot).map(|other| other.tone);
        let both = || others(0).chain(others(1));
        let near = beside.iter().filter(|(layer, _)| layer.abs_diff(sample.slot.layer) <= BACKGROUND_LAYERS);
        let behind = || near.clone().map(|(_, tone)| *tone);
        let tone = &sample.tone;
        let lit = density(tone, others(sample.side), 0.0, 0.1, 0.018);
        let shaded = density(tone, both(), -0.4, 0.4, 0.035);
        let level = density(tone, both(), -0.1, 0.4, 0.03);
        let background =
            0.55 * density(tone, behind(), 0.0, 0.1, 0.015) + 0.25 * density(tone, behind(), -0.3, 0.4, 0.03);
        let log = |density: f32, surprise: f32| f64::from((density + surprise * ANY_COLOUR).ln());
        let likelihood = |surface: Surface| match surface {
            Surface::Outer => log(0.85 * lit + 0.1 * level, 0.1),
            Surface::Recessed => log(0.8 * shaded + 0.15 * lit, 0.2),
            Surface::Level => log(0.5 * level + 0.35 * shaded + 0.1 * lit, 0.2),
        };
        Spot {
            blocks: sample.surfaces.iter().map(|&(slot, surface)| (slot, likelihood(surface))).collect(),
            background: log(background + 0.03 * level, 0.6),
        }
    };
    samples.iter().map(spot).collect()
}

/// Spots on the two sides of the full tower that face the camera.
fn samples(scene: &Scene) -> Vec<Sample> {
    let half_m = scene.model.size.half_extents_m();
    let mut samples = Vec::new();
    for slot in scene.model.slots() {
        let block_from_platter = scene.block_from_platter(slot);
        let eye_m = block_from_platter * scene.eye_m;
        let mut places: Vec<_> = ACROSS_END.iter().map(|&across| (0, eye_m.x.signum(), across)).collect();
        if slot.side() * eye_m.y > 0.0 {
            places.extend(ALONG_SIDE.iter().map(|&along| (1, along, slot.side())));
        }
        for ((axis, x, y), z) in places.into_iter().flat_map(|place| ROWS.map(|row| (place, row))) {
            // A face seen at a glancing angle is too thin to hold a spot.
            if eye_m[axis].abs() - half_m[axis] < 0.15 * eye_m.coords.norm() {
                continue;
            }
            let point_m =
                block_from_platter.inverse_transform_point(&Vector3::new(x, y, z).component_mul(&half_m).into());
            let Some(tone) = tone_at(scene, &point_m) else { continue };
            let sight = (point_m - scene.eye_m).normalize();
            let lead_m = 0.03;
            let mut hits: Vec<_> = scene.hits(point_m - sight * lead_m, sight, SlotSet::MAX).collect();
            hits.sort_by(|a, b| a.distance_m.total_cmp(&b.distance_m));
            let surfaces = hits.iter().map(|hit| {
                let surface = match hit.axis {
                    2 => Surface::Level,
                    _ if hit.distance_m > lead_m + RECESS_M => Surface::Recessed,
                    _ => Surface::Outer,
                };
                (bit(hit.slot), surface)
            });
            samples.push(Sample { slot, side: (axis + slot.layer) % 2, tone, surfaces: surfaces.collect() });
        }
    }
    samples
}

/// The colours to the left and right of each layer, and above the tower.
fn beside(scene: &Scene) -> Vec<(usize, Tone)> {
    let size = scene.model.size;
    let mut tones = Vec::new();
    for (index, layer) in scene.model.layers.iter().enumerate() {
        let sideways = (layer.centre_m - scene.eye_m.coords).cross(&Vector3::z()).normalize() * size.length_m;
        let mut places = BESIDE.map(|lengths| sideways * lengths).to_vec();
        if index + 1 == scene.model.layers.len() {
            places.extend([-0.4, 0.0, 0.4].map(|lengths| sideways * lengths + Vector3::z() * 3.0 * size.thickness_m));
        }
        tones
            .extend(places.iter().filter_map(|place| Some((index, tone_at(scene, &(layer.centre_m + place).into())?))));
    }
    tones
}

fn tone_at(scene: &Scene, point_m: &Point3<f64>) -> Option<Tone> {
    let pixel = scene.clear_pixel(point_m)?.cast::<f32>();
    let step_px = (SPOT_M * scene.px_per_m(point_m)) as f32;
    let offsets = [-step_px, 0.0, step_px];
    let samples = offsets.iter().flat_map(|dx| offsets.map(|dy| scene.shot.raster.sample(pixel.x + dx, pixel.y + dy)));
    // The offset keeps noise from deciding the hue of black.
    let colour = (samples.sum::<crate::raster::Colour>() / 9.0).xyz().add_scalar(12.0);
    let total = colour.sum();
    Some(Tone::new(total.ln(), (colour.z - colour.x) / total, (2.0 * colour.y - colour.x - colour.z) / total * 0.6))
}

/// A kernel density over `examples`, each made brighter by `shift`.
fn density(tone: &Tone, examples: impl Iterator<Item = Tone>, shift: f32, brightness_sd: f32, hue_sd: f32) -> f32 {
    let scale = Tone::new(1.0 / brightness_sd, 1.0 / hue_sd, 1.0 / hue_sd);
    let wanted = tone - Tone::x() * shift;
    let (mut sum, mut count) = (0.0, 0.0_f32);
    for example in examples {
        // Student's kernel, with five degrees of freedom: cheaper than Gauss's, and kinder to odd colours.
        sum += (1.0 + (wanted - example).component_mul(&scale).norm_squared() / 5.0).powi(-4);
        count += 1.0;
    }
    0.0725 * scale.product() * sum / count.max(1.0)
}
