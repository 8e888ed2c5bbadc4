//! A tower so simplified that a whole game in it takes microseconds.
//!
//! Each layer is a beam on its three blocks, and the tower tips only over the long edges of blocks.

use physics::Block;
use physics::statics::{Beam, Section, Strain};
use rand::Rng;
use tower::{BlockSize, Move, Rules, SLOTS_PER_LAYER, Slot, Tower};

use crate::risk::{self, Slide};

/// The surrogate knows no corners, so it takes a tower to rock this much sooner than it tips, as is usual.
const ROCK_PER_TIP: f64 = 1.15;

#[derive(Clone, Copy)]
struct Piece<'a> {
    block: &'a Block,
    /// In the frame of the bottom layer.
    at_m: [f64; 2],
    /// An even draw that decides how it slides, so that asking twice gives one answer.
    luck: f64,
    has_dragged: bool,
}

#[derive(Clone, Copy, Default)]
struct Layer<'a> {
    pieces: [Option<Piece<'a>>; SLOTS_PER_LAYER],
    /// Of its blocks: how many they are, the sum of their places, and their outer edges across the layer.
    count: f64,
    sum_m: [f64; 2],
    edges_m: [f64; 2],
    above: f64,
    /// Where the weight above lies, across the layer.
    load_m: f64,
    /// Worked out only for a layer that can spare a block.
    beam: Beam,
    /// A force across the layer, times its height in layers, over this is the strain of tipping.
    steadiness_n: f64,
}

/// How a block would come out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feel {
    pub slot: Slot,
    pub strain: Strain,
    luck: f64,
}

impl Feel {
    pub fn is_free(&self) -> bool {
        self.strain.share == 0.0
    }

    /// How it slides, and the chance of a fall if it is pulled out.
    pub fn fate(&self) -> (Slide, f64) {
        if self.is_free() { (Slide::Clean, 0.0) } else { risk::fate(&self.strain, self.luck) }
    }
}

#[derive(Clone)]
pub(super) struct Surrogate<'a> {
    size: BlockSize,
    rules: Rules,
    /// Of the mean block.
    pub weight_n: f64,
    layers: Vec<Layer<'a>>,
    /// How far the weight lies inside its support, where that is least.
    margin_m: f64,
}

impl<'a> Surrogate<'a> {
    /// `blocks` are in slot order, as those of `tower` must be. `dragged` have been seen to move the layers above.
    pub fn new(tower: &Tower, blocks: &'a [Block], rules: Rules, dragged: &[Slot]) -> Self {
        let mut layers = vec![Layer::default(); tower.blocks.last().map_or(0, |top| top.slot.layer + 1)];
        let base = tower.layer_pose(0).unwrap_or_default();
        for (placed, block) in tower.blocks.iter().zip(blocks) {
            let at_m = base.inverse_transform_vector(&placed.pose.translation.vector).xy().into();
            let piece = Piece { block, at_m, luck: 0.0, has_dragged: dragged.contains(&placed.slot) };
            layers[placed.slot.layer].pieces[placed.slot.index] = Some(piece);
        }
        let weight_n = blocks.iter().map(Block::weight_n).sum::<f64>() / blocks.len() as f64;
        let mut surrogate = Self { size: tower.size, rules, weight_n, layers, margin_m: 0.0 };
        (0..surrogate.layers.len()).for_each(|layer| surrogate.measure(layer));
        surrogate.weigh();
        surrogate
    }

    pub fn draw_luck(&mut self, random: &mut impl Rng) {
        let pieces = self.layers.iter_mut().flat_map(|layer| layer.pieces.iter_mut().flatten());
        pieces.for_each(|piece| piece.luck = if piece.has_dragged { 1.0 } else { random.random() });
    }

    pub fn filled(&self, layer: usize) -> [bool; SLOTS_PER_LAYER] {
        self.layers.get(layer).map_or([false; SLOTS_PER_LAYER], |layer| layer.pieces.map(|piece| piece.is_some()))
    }

    /// The layer being built.
    fn top(&self) -> usize {
        let height = self.layers.len();
        height - usize::from(height > 0 && self.filled(height - 1).contains(&false))
    }

    /// None if blocks are laid aside.
    pub fn places(&self) -> impl Iterator<Item = Slot> + use<> {
        let (top, filled, restack) = (self.top(), self.filled(self.top()), self.rules.restack);
        (0..SLOTS_PER_LAYER).filter(move |&index| restack && !filled[index]).map(move |index| Slot::new(top, index))
    }

    /// The least margin, if one more block lay at `to`.
    pub fn margin_with_m(&self, to: Slot) -> f64 {
        let at_m = self.place_m(to);
        let margin_m = |(at, layer): (usize, &Layer)| {
            let load_m = (layer.load_m * layer.above + across_m(at_m, at)) / (layer.above + 1.0);
            (load_m - layer.edges_m[0]).min(layer.edges_m[1] - load_m)
        };
        self.layers[..to.layer].iter().enumerate().map(margin_m).fold(self.size.length_m, f64::min)
    }

    pub fn p_topple(&self) -> f64 {
        risk::p_topple(self.margin_m / self.size.width_m)
    }

    /// Every block that the rules allow and that its layer can stand without, bottom first.
    pub fn feel(&self, feels: &mut Vec<Feel>) {
        feels.clear();
        let protected = self.top().saturating_sub(1).min(self.layers.len().saturating_sub(self.rules.protected_layers));
        for (at, layer) in self.layers[..protected].iter().enumerate() {
            let spare = spare(self.filled(at));
            let mut tip_per_n = None;
            for index in (0..SLOTS_PER_LAYER).filter(|&index| spare[index]) {
                let (Some(Piece { block, luck, .. }), share) = (layer.pieces[index], layer.beam.shares[index]) else {
                    continue;
                };
                let force_n = block.friction * (block.weight_n() + 2.0 * share * layer.above * self.weight_n);
                let tip =
                    if share == 0.0 { 0.0 } else { force_n * *tip_per_n.get_or_insert_with(|| self.tip_per_n(at)) };
                let strain = Strain { force_n, share, tip, rock: ROCK_PER_TIP * tip };
                feels.push(Feel { slot: Slot::new(at, index), strain, luck });
            }
        }
    }

    fn tip_per_n(&self, layer: usize) -> f64 {
        let crossing = (0..layer).rev().step_by(2);
        crossing.map(|below| ((layer - below) as f64 + 0.5) / self.layers[below].steadiness_n).fold(0.0, f64::max)
    }

    /// A move to its own slot lays the block aside.
    pub fn play(&mut self, Move { from, to }: Move) {
        let was = self.layers[from.layer].beam;
        let Some(mut piece) = self.layers[from.layer].pieces[from.index].take() else { return };
        if was.shares[from.index] > 0.0 {
            self.lean(from.layer, was.slope);
        }
        if to != from {
            piece.at_m = self.place_m(to);
            // What it does in its new place has nothing to do with what it did in its old one.
            piece.luck = (piece.luck * 1e3).fract();
            self.layers.resize(self.layers.len().max(to.layer + 1), Layer::default());
            self.layers[to.layer].pieces[to.index] = Some(piece);
            self.measure(to.layer);
        }
        self.measure(from.layer);
        self.weigh();
    }

    fn place_m(&self, to: Slot) -> [f64; 2] {
        shifted(self.middle_m(to.layer - 1), to.layer, to.side() * self.size.slot_pitch_m())
    }

    /// Where the layer's centre block is, or would be.
    fn middle_m(&self, layer: usize) -> [f64; 2] {
        let middle = |index: usize| {
            let piece = self.layers[layer].pieces[index]?;
            Some(shifted(piece.at_m, layer, (1.0 - index as f64) * self.size.slot_pitch_m()))
        };
        [1, 0, 2].into_iter().find_map(middle).unwrap_or_default()
    }

    /// Tilts all that is above a layer that has lost a loaded block.
    fn lean(&mut self, layer: usize, old_slope: f64) {
        let Some(beam) = self.beam(layer, self.layers[layer].load_m) else { return };
        for above in layer + 1..self.layers.len() {
            let by_m = (old_slope - beam.slope) * ((above - layer) as f64 - 0.5) * self.size.thickness_m;
            self.layers[above]
                .pieces
                .iter_mut()
                .flatten()
                .for_each(|piece| piece.at_m = shifted(piece.at_m, layer, by_m));
            self.measure(above);
        }
    }

    fn beam(&self, at: usize, load_m: f64) -> Option<Beam> {
        let Layer { pieces, above, .. } = &self.layers[at];
        let offsets_m = pieces.map(|piece| piece.map_or(0.0, |piece| across_m(piece.at_m, at) - load_m));
        Section::new(offsets_m, *above, self.size.width_m).beam(pieces.map(|piece| Some(piece?.block)))
    }

    /// Runs when a layer's blocks have changed.
    fn measure(&mut self, at: usize) {
        let (layer, half_m) = (&mut self.layers[at], self.size.width_m / 2.0);
        (layer.count, layer.sum_m, layer.edges_m) = (0.0, [0.0; 2], [f64::MAX, f64::MIN]);
        for &Piece { at_m, .. } in layer.pieces.iter().flatten() {
            (layer.count, layer.sum_m) = (layer.count + 1.0, plus(layer.sum_m, at_m));
            let across_m = across_m(at_m, at);
            layer.edges_m = [layer.edges_m[0].min(across_m - half_m), layer.edges_m[1].max(across_m + half_m)];
        }
    }

    /// Follows the weight from the top down.
    fn weigh(&mut self) {
        let (mut above, mut sum_m) = (0.0, [0.0; 2]);
        let weight_n_per_m = self.weight_n / self.size.thickness_m;
        self.margin_m = self.size.length_m;
        for at in (0..self.layers.len()).rev() {
            let layer = &mut self.layers[at];
            let ([low_m, high_m], load_m) =
                (layer.edges_m, if above > 0.0 { across_m(sum_m, at) / above } else { 0.0 });
            (layer.above, layer.load_m) = (above, load_m);
            (above, sum_m) = (above + layer.count, plus(sum_m, layer.sum_m));
            // Blocks are pushed toward their +x, which is toward an even layer's high slot and an odd layer's low one.
            let rooms_m =
                if at % 2 == 0 { above * high_m - across_m(sum_m, at) } else { across_m(sum_m, at) - above * low_m };
            layer.steadiness_n = (rooms_m * weight_n_per_m).max(f64::EPSILON);
            if layer.above > 0.0 {
                self.margin_m = self.margin_m.min(load_m - low_m).min(high_m - load_m);
                if layer.count > 1.0 && layer.pieces[1].is_some() {
                    self.layers[at].beam = self.beam(at, load_m).unwrap_or_default();
                }
            }
        }
    }
}

fn plus(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

/// The blocks that a layer can stand without.
fn spare([low, centre, high]: [bool; SLOTS_PER_LAYER]) -> [bool; SLOTS_PER_LAYER] {
    [low && centre, low && centre && high, high && centre]
}

/// How far a point lies toward the higher slots of a layer.
fn across_m([x_m, y_m]: [f64; 2], layer: usize) -> f64 {
    if layer.is_multiple_of(2) { y_m } else { -x_m }
}

fn shifted([x_m, y_m]: [f64; 2], layer: usize, across_m: f64) -> [f64; 2] {
    if layer.is_multiple_of(2) { [x_m, y_m + across_m] } else { [x_m - across_m, y_m] }
}

#[cfg(test)]
mod tests {
    use physics::statics::{Stack, WarmStart};
    use physics::{End, Variation, draw_set};
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;
    use rand_chacha::ChaCha8Rng;
    use tower::{BlockSet, Layout, Pose};

    use super::*;
    use crate::belief::after;

    /// For speed it works out the legal moves from its own layers, so it must be held to the rules.
    #[test]
    fn a_surrogate_offers_exactly_the_moves_that_the_rules_allow() {
        let set = BlockSet::CLASSIC;
        for seed in 0..60 {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let rules =
                Rules { protected_layers: random.random_range(1..=10), restack: random.random(), ..Rules::PRINTED };
            let (blocks, mut layout) = (draw_set(set, Variation::typical(set.size), seed), Layout::full(set.layers()));
            let mut surrogate =
                Surrogate::new(&Tower::ideal(set.size, &layout, &Pose::identity()), &blocks, rules, &[]);
            let mut feels = vec![];
            loop {
                surrogate.feel(&mut feels);
                let (takes, places): (Vec<_>, _) = (rules.viable_takes(&layout).collect(), rules.legal_places(&layout));
                assert_eq!(feels.iter().map(|feel| feel.slot).collect::<Vec<_>>(), takes, "{rules:?}\n{layout}");
                assert_eq!(surrogate.places().collect::<Vec<_>>(), places, "{rules:?}\n{layout}");
                let Some(&from) = takes.choose(&mut random) else { break };
                let made = Move { from, to: *places.choose(&mut random).unwrap_or(&from) };
                surrogate.play(made);
                layout.set(from, false);
                layout.set(made.to, rules.restack);
            }
        }
    }

    #[test]
    fn a_surrogate_feels_like_the_solved_tower_as_a_game_goes_on() {
        let (set, mut errors) = (BlockSet::CLASSIC, vec![]);
        for seed in 0..10 {
            let first = draw_set(set, Variation::typical(set.size), seed);
            let mut tower = Tower::ideal(set.size, &Layout::full(18), &Pose::rotation([0.0, 0.0, 0.7].into()));
            let (mut surrogate, mut blocks) = (Surrogate::new(&tower, &first, Rules::default(), &[]), first.clone());
            let mut feels = vec![];
            for turn in 0..20 {
                surrogate.feel(&mut feels);
                let free: Vec<_> = feels.iter().filter(|feel| feel.is_free()).collect();
                let made = Move { from: free[7 * turn % free.len()].slot, to: surrogate.places().next().unwrap() };
                assert_eq!(Rules::PRINTED.check(&tower.layout(), made.from, Some(made.to)), Ok(()));
                let block = blocks.remove(Stack::new(&tower).find(made.from).unwrap());
                blocks.push(block);
                tower = after(&tower, made);
                surrogate.play(made);
            }
            surrogate.feel(&mut feels);
            let stack = Stack::new(&tower);
            let loads = stack.solve(&blocks, &mut WarmStart::default()).unwrap();
            for Feel { slot, strain, .. } in feels {
                let solved = stack.strains(&blocks, &loads, stack.find(slot).as_slice(), Some(End::Plus))[0];
                errors
                    .push([(strain.share - solved.share).abs(), (strain.tip - solved.tip).abs() / solved.tip.max(1.0)]);
            }
        }
        let mean = |of: usize| errors.iter().map(|error| error[of]).sum::<f64>() / errors.len() as f64;
        assert!(mean(0) < 0.06 && mean(1) < 0.17, "{} and {}", mean(0), mean(1));
    }
}
