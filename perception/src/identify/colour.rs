//! Learns a set's colours under its own light, by clustering its blocks, and then names the clusters.

use nalgebra::Vector3;
use tower::{Colour, Slot};

use super::face::Faces;
use crate::plane::median;
use crate::raster;

/// Saturation as a vector in the direction of the hue, and then the weighted logarithm of the brightness against the
/// bright blocks of the same face of the tower.
pub(super) type Tint = Vector3<f32>;

/// Shade changes brightness more than it does hue.
const BRIGHTNESS_WEIGHT: f32 = 0.3;
/// Nearly black paint has a hue that is mostly noise. This share of the bright blocks' level damps it.
const DARK_SHARE: f32 = 0.08;
/// Each name with its usual hue in degrees, saturation and brightness. `None` is bare wood.
const USUAL: [(Option<Colour>, [f32; 3]); 12] = [
    (Some(Colour::Red), [0.0, 0.72, 0.85]),
    (Some(Colour::Orange), [25.0, 0.8, 1.0]),
    (Some(Colour::Yellow), [51.0, 0.7, 1.0]),
    (Some(Colour::Green), [100.0, 0.55, 0.75]),
    (Some(Colour::Green), [150.0, 0.62, 0.6]),
    (Some(Colour::Blue), [198.0, 0.75, 0.8]),
    (Some(Colour::Blue), [222.0, 0.6, 0.7]),
    (Some(Colour::Purple), [282.0, 0.42, 0.5]),
    (Some(Colour::Pink), [340.0, 0.33, 0.95]),
    (Some(Colour::Black), [0.0, 0.0, 0.22]),
    (Some(Colour::White), [0.0, 0.0, 1.1]),
    (None, [33.0, 0.38, 0.95]),
];
/// Clusters that are nearer than this are one paint.
const SAME_PAINT: f32 = 0.2;
/// A set is painted if two of its clusters, each with this share of the blocks, are this far apart in all but brightness.
const LEAST_SHARE: f32 = 0.06;
const PAINTS_APART: f32 = 0.4;
/// A block is in doubt unless every other colour is this many times as far from it as its own.
const CLEAR_RATIO: f32 = 1.5;
/// The same for a cluster, against the usual looks.
const NAMED_RATIO: f32 = 1.25;
/// An end that is narrower than this is mixed with its neighbours.
const LEAST_WIDTH_PX: f64 = 4.0;

/// Of each block that shows its end, or else its side.
pub(super) fn tints(faces: &Faces) -> Vec<(Slot, Tint)> {
    let colour_of = |&(slot, ref block): &(Slot, _)| {
        let shown =
            |axis| Some((axis, faces.samples(block, axis).filter(|&(_, width_px)| width_px > LEAST_WIDTH_PX)?.0));
        let (axis, samples) = shown(0).or_else(|| shown(1))?;
        let [blue, green, red] = commonest(&samples).into();
        Some((slot, (slot.layer + axis) % 2, Vector3::new(red, green, blue)))
    };
    let colours: Vec<_> = faces.sight.blocks.iter().filter_map(colour_of).collect();
    let bright = [0, 1].map(|side| {
        let mut levels: Vec<_> = colours.iter().filter(|it| it.1 == side).map(|it| it.2.max()).collect();
        levels.sort_by(f32::total_cmp);
        levels.get(levels.len() * 4 / 5).map_or(1.0, |level| level.max(1.0))
    });
    colours.into_iter().map(|(slot, side, rgb)| (slot, tint(rgb / bright[side]))).collect()
}

/// Paint is even, while print is blurred into every shade between it and the ink, and may cover most of an end.
fn commonest(samples: &[raster::Colour]) -> Vector3<f32> {
    let spread = |middle: &raster::Colour| {
        let mut distances: Vec<_> = samples.iter().map(|sample| (sample - middle).norm()).collect();
        *distances.select_nth_unstable_by(samples.len() / 4, f32::total_cmp).1
    };
    let densest = samples.iter().map(|sample| (spread(sample), sample)).min_by(|a, b| a.0.total_cmp(&b.0));
    densest.map_or_else(Vector3::zeros, |(_, sample)| sample.xyz())
}

fn tint(rgb: Vector3<f32>) -> Tint {
    let hue_rad = (3.0_f32.sqrt() * (rgb.y - rgb.z)).atan2(2.0 * rgb.x - rgb.y - rgb.z);
    from_hue([hue_rad.to_degrees(), (rgb.max() - rgb.min()) / (rgb.max() + DARK_SHARE), rgb.max()])
}

fn from_hue([hue_deg, saturation, brightness]: [f32; 3]) -> Tint {
    let (sin, cos) = hue_deg.to_radians().sin_cos();
    Tint::new(saturation * cos, saturation * sin, BRIGHTNESS_WEIGHT * brightness.clamp(0.15, 1.3).ln())
}

/// A block may have a tint from each of several views.
pub(super) fn name(tints: &[(Slot, Tint)], possible: &[Colour]) -> Vec<(Slot, Colour)> {
    let mut slots: Vec<_> = tints.iter().map(|&(slot, _)| slot).collect();
    slots.sort();
    slots.dedup();
    let middle = |slot| Tint::from_fn(|axis, _| median(tints.iter().filter(|it| it.0 == slot).map(|it| it.1[axis])));
    let blocks: Vec<_> = slots.into_iter().map(|slot| (slot, middle(slot))).collect();
    let clusters = cluster(blocks.iter().map(|&(_, tint)| tint));
    let common = || clusters.iter().filter(|(_, count)| *count >= 2.0_f32.max(LEAST_SHARE * blocks.len() as f32));
    if !common().any(|a| common().any(|b| (a.0 - b.0).xy().norm() > PAINTS_APART)) {
        return Vec::new();
    }
    // Where the game says which paints there are, no block is bare.
    let is_possible =
        |name: &Option<Colour>| name.map_or(possible.len() == Colour::ALL.len(), |it| possible.contains(&it));
    let usual = || USUAL.iter().filter(|it| is_possible(&it.0)).map(|it| (it.0, from_hue(it.1)));
    // A cluster that lies between two names, as black does under a warm lamp, is no paint of its own.
    let paint = |&(mean, _): &(Tint, f32)| Some((nearest(usual(), mean, NAMED_RATIO)?, mean));
    let paints: Vec<_> = clusters.iter().filter(|(_, count)| *count >= 2.0).filter_map(paint).collect();
    let named = |&(slot, tint): &(Slot, Tint)| {
        // A paint that only one block has is known by its usual look.
        let lone = usual().filter(|it| paints.iter().all(|paint| paint.0 != it.0));
        Some((slot, nearest(paints.iter().copied().chain(lone), tint, CLEAR_RATIO)??))
    };
    blocks.iter().filter_map(named).collect()
}

/// The nearest example's name, if those of every other name are this many times as far.
fn nearest(examples: impl Iterator<Item = (Option<Colour>, Tint)>, tint: Tint, ratio: f32) -> Option<Option<Colour>> {
    let distances: Vec<_> = examples.map(|(name, example)| (name, (example - tint).norm())).collect();
    let &(nearest, own) = distances.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    distances.iter().all(|&(name, other)| name == nearest || other > ratio * own).then_some(nearest)
}

/// Each cluster's mean and size.
fn cluster(tints: impl Iterator<Item = Tint>) -> Vec<(Tint, f32)> {
    let mut clusters: Vec<_> = tints.map(|tint| (tint, 1.0)).collect();
    loop {
        let pairs = (0..clusters.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let gaps = pairs.map(|(earlier, later)| ((clusters[earlier].0 - clusters[later].0).norm(), earlier, later));
        let nearest = gaps.filter(|gap| gap.0 < SAME_PAINT).min_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, earlier, later)) = nearest else { return clusters };
        let ((other, added), (mean, count)) = (clusters.swap_remove(later), clusters[earlier]);
        clusters[earlier] = (mean.lerp(&other, added / (count + added)), count + added);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(paints: &[[f32; 3]], light: [f32; 3], possible: &[Colour]) -> Vec<Colour> {
        let lit = |block: usize| Vector3::from(paints[block % paints.len()]).component_mul(&Vector3::from(light));
        let tints: Vec<_> =
            (0..18).map(|block| (Slot::new(block, 0), tint(lit(block) * (1.0 - 0.02 * block as f32)))).collect();
        name(&tints, possible).into_iter().map(|(_, colour)| colour).collect()
    }

    #[test]
    fn paints_are_named_under_a_warm_or_a_cold_light_and_wood_of_any_shade_is_not() {
        use Colour::{Green, Red, Yellow};
        for light in [[1.0, 0.85, 0.6], [0.8, 0.9, 1.0]] {
            let paints = [[0.9, 0.2, 0.2], [1.0, 0.9, 0.25], [0.2, 0.65, 0.3]];
            assert_eq!(names(&paints, light, &[Red, Yellow, Green]), [Red, Yellow, Green].repeat(6));
            assert_eq!(names(&[[1.0, 0.85, 0.6], [0.6, 0.42, 0.25]], light, &Colour::ALL), []);
        }
    }
}
