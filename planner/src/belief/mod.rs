//! What is believed of the blocks: many possible sets, each of which explains all that has been seen.

mod evidence;
mod prior;
mod redraw;
mod sliding;

use std::collections::BTreeMap;

use physics::Block;
use physics::statics::{Loads, Section, Stack, WarmStart};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tower::{BlockSize, Move, PlacedBlock, SLOTS_PER_LAYER, Slot, Tower};

pub(crate) use evidence::p_below;
use evidence::{Evidence, Finding};
use prior::{Unevenness, draw_heft};
pub(crate) use sliding::Sliding;

use crate::judge::SEEN_SHIFT_M;
use crate::{News, Probed, Verdict};

/// Once the load on a layer has shifted this share of a block's width, its old pushes say less of the present.
const STALE_SHIFT_WIDTHS: f64 = 0.1;

type Members = [Option<usize>; SLOTS_PER_LAYER];

/// One possible set. Its friction and mass are nominal on average; [`Sliding`] scales them.
struct Particle {
    unevenness: Unevenness,
    /// How much heavier than nominal it would be, before any push. Pushes show only friction times mass.
    heft: f64,
    /// By id.
    blocks: Vec<Block>,
    warm_start: WarmStart,
}

/// One possible tower, standing.
pub(crate) struct Solved<'a> {
    /// In slot order.
    pub blocks: &'a [Block],
    pub loads: &'a Loads,
    /// For each layer, how well these loads explain its pushes.
    pub weights: &'a [f64],
    /// Its friction over that of `blocks`.
    pub friction_scale: f64,
    pub thickness_sd_m: f64,
}

/// The last push on a block, if the block held.
#[derive(Clone, Copy, Debug)]
struct Refusal {
    probed: Probed,
    /// How many it has held against, with its layer as it is.
    pushes: usize,
    members: Members,
    section: Section,
}

pub(crate) struct Belief {
    tower: Tower,
    ids: BTreeMap<Slot, usize>,
    particles: Vec<Particle>,
    evidence: Vec<Evidence>,
    refusals: BTreeMap<usize, Refusal>,
    /// Whether the next look may differ from the last for some other reason than play.
    corrected: bool,
    pub sliding: Sliding,
    random: ChaCha8Rng,
}

impl Belief {
    /// Meets a tower. Its gaps are evidence too: the blocks that left them were probably loose.
    pub fn new(tower: &Tower, nominal: BlockSize, particles: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let particle = |_| Particle {
            unevenness: Unevenness::draw(nominal, &mut random),
            heft: draw_heft(&mut random),
            blocks: vec![],
            warm_start: WarmStart::default(),
        };
        let mut belief = Self {
            tower: tower.clone(),
            ids: BTreeMap::new(),
            particles: (0..particles).map(particle).collect(),
            evidence: vec![],
            refusals: BTreeMap::new(),
            corrected: false,
            sliding: Sliding::new(nominal),
            random,
        };
        belief.tower.size = nominal;
        let (layout, stack) = (tower.layout(), Stack::new(&belief.tower));
        for (layer, filled) in layout.layers().iter().enumerate() {
            let members: Members = std::array::from_fn(|_| Some(belief.add_block()));
            for (index, id) in members.into_iter().flatten().enumerate() {
                if filled[index] {
                    belief.ids.insert(Slot::new(layer, index), id);
                } else if let Some(section) = stack.section(layer).filter(|_| layer + 1 < layout.height()) {
                    belief.learn(layer, Evidence { members, index, section, finding: Finding::Taken });
                }
            }
        }
        belief
    }

    pub fn tower(&self) -> &Tower {
        &self.tower
    }

    pub fn hear(&mut self, news: &News) {
        match *news {
            News::Probed(probed) => self.probed(probed),
            News::Moved(made) => self.moved(made),
            News::LaidAside(from) => self.laid_aside(from),
            News::Corrected => self.corrected = true,
        }
    }

    /// Takes the poses of a fresh look, and makes up for any moves that went unreported.
    pub fn look(&mut self, seen: &Tower) {
        let layout = seen.layout();
        let emptied: Vec<_> = self.ids.keys().copied().filter(|&slot| !layout.has(slot)).collect();
        let mut filled = layout.slots().filter(|slot| !self.ids.contains_key(slot)).collect::<Vec<_>>().into_iter();
        let corrected = std::mem::take(&mut self.corrected);
        for from in emptied {
            if corrected {
                // It may never have been there, so what was inferred with it in mind no longer binds.
                let gone = self.ids.remove(&from);
                self.evidence.retain(|old| !gone.is_some_and(|id| old.concerns(id)));
            } else if let Some(to) = filled.next() {
                self.moved(Move { from, to });
            } else {
                self.laid_aside(from);
            }
        }
        for slot in filled {
            let id = self.add_block();
            self.ids.insert(slot, id);
        }
        self.tower.blocks.clone_from(&seen.blocks);
    }

    fn probed(&mut self, probed: Probed) {
        let Probed { slot, force_n, .. } = probed;
        let (Some(&id), Some(section)) = (self.ids.get(&slot), self.section(slot.layer)) else { return };
        let members = self.members(slot.layer);
        let finding = match probed.verdict {
            Verdict::Loose => {
                self.refusals.remove(&id);
                self.sliding.learn(force_n);
                Finding::SlidAt { force_n }
            }
            Verdict::Stuck => {
                let earlier = self.refusals.get(&id).filter(|old| old.members == members).map_or(0, |old| old.pushes);
                self.refusals.insert(id, Refusal { probed, pushes: earlier + 1, members, section });
                // A block that slid and then stuck has jammed: the slide no longer speaks for it.
                let slid = |old: &Evidence| matches!(old.finding, Finding::SlidAt { .. }) && old.index == slot.index;
                self.evidence.retain(|old| !(old.members == members && slid(old)));
                Finding::HeldAgainst { force_n }
            }
        };
        if force_n.is_finite() && force_n > 0.0 {
            self.learn(slot.layer, Evidence { members, index: slot.index, section, finding });
        }
    }

    fn moved(&mut self, made: Move) {
        let is_free = made.to.index < SLOTS_PER_LAYER && !self.ids.contains_key(&made.to);
        if let Some(id) = is_free.then(|| self.taken(made.from)).flatten() {
            self.ids.insert(made.to, id);
            self.tower = after(&self.tower, made);
        }
    }

    fn laid_aside(&mut self, from: Slot) {
        self.taken(from);
        self.tower.take(from);
    }

    /// Learns from a block having come out, and gives its id.
    fn taken(&mut self, from: Slot) -> Option<usize> {
        let (id, members) = (*self.ids.get(&from)?, self.members(from.layer));
        if let Some(section) = self.section(from.layer).filter(|_| !self.was_pushed(from)) {
            self.learn(from.layer, Evidence { members, index: from.index, section, finding: Finding::Taken });
        }
        self.refusals.remove(&id);
        self.ids.remove(&from)
    }

    fn members(&self, layer: usize) -> Members {
        std::array::from_fn(|index| self.ids.get(&Slot::new(layer, index)).copied())
    }

    fn section(&self, layer: usize) -> Option<Section> {
        Stack::new(&self.tower).section(layer)
    }

    fn add_block(&mut self) -> usize {
        for particle in &mut self.particles {
            particle.blocks.push(particle.unevenness.draw_block(self.tower.size, &mut self.random));
        }
        self.particles.first().map_or(0, |particle| particle.blocks.len() - 1)
    }

    /// Solves every possible tower, and shows `visit` those that stand.
    pub fn solve_each(&mut self, stack: &Stack, mut visit: impl FnMut(Solved)) {
        let layers = stack.slots().last().map_or(0, |top| top.layer + 1);
        let mut pushes = vec![];
        for (at, slot) in stack.slots().iter().enumerate() {
            let (id, Some(section)) = (self.ids[slot], stack.section(slot.layer)) else { continue };
            let of_block = self.evidence.iter().rev().find(|old| old.members[old.index] == Some(id));
            let current = |old: &&Evidence| self.is_current(*slot, &old.members, &old.section, &section);
            pushes.extend(of_block.filter(current).map(|old| (at, slot.layer, section.blocks_above, old)));
        }
        let (mut blocks, mut weights) = (vec![], vec![1.0; layers]);
        let (scale, unit_n) = (self.sliding.scale(), Block::nominal(self.tower.size).weight_n());
        for particle in &mut self.particles {
            blocks.clear();
            blocks.extend(self.ids.values().map(|&id| particle.blocks[id]));
            let Some(loads) = stack.solve(&blocks, &mut particle.warm_start) else { continue };
            weights.fill(1.0);
            // The Metropolis steps saw each layer alone; the whole tower may say otherwise.
            for &(at, layer, blocks_above, push) in &pushes {
                let share = loads.borne_n(at) / (unit_n * blocks_above.max(1.0));
                let alone = push.likelihood(&particle.blocks, scale);
                weights[layer] *= (push.likelihood_at(share, &particle.blocks, scale) / alone.max(0.5)).min(1.0);
            }
            let friction_scale = self.sliding.friction_scale(particle.heft);
            let thickness_sd_m = particle.unevenness.thickness_sd_m;
            visit(Solved { blocks: &blocks, loads: &loads, weights: &weights, friction_scale, thickness_sd_m });
        }
    }

    /// Whether a block's layer is still as it was, and loaded in the same place.
    fn is_current(&self, slot: Slot, members: &Members, then: &Section, now: &Section) -> bool {
        let shift_m = (then.offsets_m[slot.index] - now.offsets_m[slot.index]).abs();
        let stays = |(now, then): (Option<usize>, &Option<usize>)| now.is_none() || now == *then;
        self.members(slot.layer).into_iter().zip(members).all(stays)
            && shift_m < STALE_SHIFT_WIDTHS * self.tower.size.width_m
    }

    /// The last push on this block, if it held and nothing since could have eased it.
    pub fn refusal(&self, stack: &Stack, slot: Slot) -> Option<Probed> {
        let Refusal { probed, members, section: then, .. } = self.refusals.get(self.ids.get(&slot)?)?;
        let now = stack.section(slot.layer)?;
        let away_m = now.offsets_m[slot.index].abs() - then.offsets_m[slot.index].abs();
        let unloaded = away_m > STALE_SHIFT_WIDTHS * self.tower.size.width_m;
        // A top that was too light to hold still may be heavy enough by now.
        let weighted_down = probed.layers_above_moved_m >= SEEN_SHIFT_M && now.blocks_above >= 2.0 * then.blocks_above;
        (*members == self.members(slot.layer) && !unloaded && !weighted_down).then_some(*probed)
    }

    /// How many pushes this block has held against since its layer last changed.
    pub fn pushes_refused(&self, slot: Slot) -> usize {
        let refusal = self.ids.get(&slot).and_then(|id| self.refusals.get(id));
        refusal.filter(|old| old.members == self.members(slot.layer)).map_or(0, |old| old.pushes)
    }

    /// Whether this block has been pushed since its layer last changed.
    pub fn was_pushed(&self, slot: Slot) -> bool {
        let members = self.members(slot.layer);
        self.evidence.iter().any(|old| old.members == members && old.index == slot.index)
    }

    /// Each possible set, in slot order and with its own friction and mass.
    pub fn sets(&self) -> Vec<Vec<Block>> {
        let set = |particle: &Particle| {
            let blocks = self.ids.values().map(|&id| &particle.blocks[id]);
            self.sliding.in_earnest(blocks, self.sliding.friction_scale(particle.heft))
        };
        self.particles.iter().map(set).collect()
    }

    /// How much thicker than its set's mean a block is expected to be, in standard deviations.
    pub fn thickness_score(&self, slot: Slot) -> f64 {
        let Some(&id) = self.ids.get(&slot) else { return 0.0 };
        let score = |particle: &Particle| {
            (particle.blocks[id].size.thickness_m - self.tower.size.thickness_m) / particle.unevenness.thickness_sd_m
        };
        self.particles.iter().map(score).sum::<f64>() / self.particles.len() as f64
    }
}

/// The tower with a move made neatly.
pub(crate) fn after(tower: &Tower, Move { from, to }: Move) -> Tower {
    let mut tower = tower.clone();
    let pose = tower.pose_on_layer_below(to).unwrap_or_else(|| Tower::ideal_pose(tower.size, to));
    tower.take(from);
    tower.put(PlacedBlock { slot: to, pose });
    tower
}
