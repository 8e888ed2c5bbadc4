//! The light on a facet, on a grid whose nodes are worked out when first seen.

use tower::vectorised;

use super::lanes::{LANES, Lanes};
use super::light::{Bulk, FLUSH_M, Lamp, SKY_PROBES};
use super::mesh::{Facet, Vec3};

/// Nodes are worked out in patches of so many columns and rows.
const PATCH: [usize; 2] = [LANES / 2, 2];
const UNKNOWN: [f32; 2] = [-1.0; 2];

/// Indices of the bulks that may hide the lamp from something, and the room.
#[derive(Clone, Default)]
pub struct Occluders {
    of_lamp: Vec<usize>,
    of_room: Vec<usize>,
}

impl Occluders {
    pub fn of(owner: usize, bulks: &[Bulk], lamp: &Lamp) -> Self {
        let (own, mut found) = (&bulks[owner], Self::default());
        if own.spacing_m.is_some() {
            for (index, other) in bulks.iter().enumerate().filter(|&(index, other)| other.casts && index != owner) {
                found.of_lamp.extend(other.may_shade(own, lamp).then_some(index));
                found.of_room.extend(other.is_beside(own).then_some(index));
            }
        }
        found
    }
}

#[derive(Default)]
pub struct Lightmap {
    is_prepared: bool,
    /// Strengths of the lamp and of the room, in rows of whole patches. Empty if nothing is in the way.
    nodes: Vec<[f32; 2]>,
    counts: [usize; 2],
    nodes_per_m: [f32; 2],
    /// In the table frame: the first node and the steps to the next, and the normal.
    grid: [Vec3; 3],
    normal: Vec3,
    /// With nothing in the way.
    open: [f32; 2],
    occluders: Occluders,
}

impl Lightmap {
    pub fn forget(&mut self) {
        self.is_prepared = false;
    }

    /// The facet belongs to `own`, whose occluders are given.
    pub fn prepare(&mut self, facet: &Facet, own: &Bulk, occluders: &Occluders, bulks: &[Bulk], lamp: &Lamp) {
        if std::mem::replace(&mut self.is_prepared, true) {
            return;
        }
        let (origin, normal) = (own.centre + own.turn.tr_mul(&facet.origin), own.turn.tr_mul(&facet.normal));
        self.open = [normal.dot(&lamp.toward).max(0.0), 0.75 + 0.25 * normal.dot(&lamp.window)];
        let rises = |index: &usize| bulks.get(*index).is_some_and(|other| other.rises_above(&origin, &normal));
        let Occluders { of_lamp, of_room } = &mut self.occluders;
        of_lamp.clear();
        of_room.clear();
        of_lamp.extend(occluders.of_lamp.iter().copied().take_while(|_| self.open[0] > 0.0).filter(rises));
        of_room.extend(occluders.of_room.iter().copied().filter(rises));
        self.nodes.clear();
        let Some(spacing_m) = own.spacing_m.filter(|_| of_lamp.len() + of_room.len() > 0) else { return };
        self.counts = facet.size_m.map(|size_m| ((size_m / spacing_m + 0.5) as usize).clamp(2, 128));
        self.nodes_per_m = [0, 1].map(|axis| self.counts[axis] as f32 / facet.size_m[axis]);
        let [right, down] = [0, 1].map(|axis| own.turn.tr_mul(&facet.axes[axis]) / self.nodes_per_m[axis]);
        (self.grid, self.normal) = ([origin + (right + down) / 2.0 + normal * FLUSH_M, right, down], normal);
        self.nodes.resize(self.width() * self.counts[1].next_multiple_of(PATCH[1]), UNKNOWN);
    }

    /// The strengths of the lamp and of the room at places along the facet's axes.
    #[inline(always)]
    pub fn at(&mut self, place_m: [Lanes; 2], bulks: &[Bulk], lamp: &Lamp) -> [Lanes; 2] {
        if self.nodes.is_empty() {
            return [Lanes::all(self.open[0]), Lanes::all(self.open[1])];
        }
        // Kept just off the outermost nodes, so that each place has a node on either side.
        let [last_column, last_row] = self.counts.map(|count| count as f32 - 1.001);
        let (columns, s) = (place_m[0] * self.nodes_per_m[0] - 0.5).clamp(0.001, last_column).split();
        let (rows, t) = (place_m[1] * self.nodes_per_m[1] - 0.5).clamp(0.001, last_row).split();
        let width = self.width();
        let firsts: [u32; LANES] = std::array::from_fn(|lane| (rows[lane] * width as i32 + columns[lane]) as u32);
        loop {
            let pairs = self.nodes.as_flattened();
            let two_nodes = |at: usize| *pairs[2 * at..].first_chunk().unwrap_or(&[0.0; 4]);
            let below = Lanes::gathered(|lane| two_nodes(firsts[lane] as usize));
            let above = Lanes::gathered(|lane| two_nodes(firsts[lane] as usize + width));
            if !below[0].min(below[2]).min(above[0].min(above[2])).any_below(0.0) {
                let lamp = below[0].lerp(below[2], s).lerp(above[0].lerp(above[2], s), t);
                return [lamp, below[1].lerp(below[3], s).lerp(above[1].lerp(above[3], s), t)];
            }
            work_out_around(self, &firsts, bulks, lamp);
        }
    }

    #[inline(always)]
    fn width(&self) -> usize {
        self.counts[0].next_multiple_of(PATCH[0])
    }

    #[inline(always)]
    fn work_out(&mut self, [left, low]: [usize; 2], bulks: &[Bulk], lamp: &Lamp) {
        let x = Lanes::each(|lane| (lane % PATCH[0]) as f32) + left as f32;
        let y = Lanes::each(|lane| (lane / PATCH[0]) as f32) + low as f32;
        // Shares are added, not multiplied, so that no light leaks between blocks that touch.
        let mut shaded = Lanes::all(0.0);
        for bulk in self.occluders.of_lamp.iter().filter_map(|&index| bulks.get(index)) {
            shaded = shaded + bulk.shade(bulk.local(&self.grid, x, y), lamp);
            if !shaded.any_below(1.0) {
                break;
            }
        }
        let mut nearest = SKY_PROBES.map(|(height_m, _)| Lanes::all(height_m * height_m));
        for bulk in self.occluders.of_room.iter().filter_map(|&index| bulks.get(index)) {
            let (at, up) = (bulk.local(&self.grid, x, y), bulk.turn * self.normal);
            for (nearest, (height_m, _)) in nearest.iter_mut().zip(SKY_PROBES) {
                *nearest = bulk.squared_distance(at, up * height_m).min(*nearest);
            }
        }
        let mut sky = Lanes::all(1.0);
        for (nearest, (height_m, share)) in nearest.into_iter().zip(SKY_PROBES) {
            sky = sky - share * (1.0 - nearest.sqrt() * height_m.recip());
        }
        let (direct, ambient, width) = (((1.0 - shaded) * self.open[0]).max(0.0), sky * self.open[1], self.width());
        for lane in 0..LANES {
            self.nodes[(low + lane / PATCH[0]) * width + left + lane % PATCH[0]] = [direct.0[lane], ambient.0[lane]];
        }
    }
}

vectorised! {
    /// Works out the four nodes that begin at each of these.
    fn work_out_around(map: &mut Lightmap, firsts: &[u32; LANES], bulks: &[Bulk], lamp: &Lamp) {
        let width = map.width();
        for &first in firsts {
            for node in [0, 1, width, width + 1].map(|step| first as usize + step) {
                if map.nodes[node][0] < 0.0 {
                    map.work_out([node % width / PATCH[0] * PATCH[0], node / width / PATCH[1] * PATCH[1]], bulks, lamp);
                }
            }
        }
    }
}
