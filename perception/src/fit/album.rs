//! The ends of a tower's blocks as they were first seen, by which they are known again.

use nalgebra::{Point3, Vector3};
use tower::{Pose, SLOTS_PER_LAYER, Slot};

use super::Shot;
use super::grain::{Grain, Match};
use super::model::Model;
use super::outline::Scene;

/// A remembered block is the one in a slot if it lay within this share of a width to the side.
const SAME_SLOT: f64 = 0.45;
/// Views of one end that are kept: one from each side.
const MOST_VIEWS: usize = 2;
/// Two views that agree this well show a real end.
const CONFIRMED: f64 = 2.0;
/// With fewer ends to compare, it is not known what a match looks like.
const FEWEST_MATCHES: usize = 6;
/// Two views whose lines of sight are nearer than this, as a cosine, would show the same walls in a gap.
const SAME_SIDE: f64 = 0.85;

/// By slot, in the order of [`Model::slots`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Album {
    pages: Vec<Option<Page>>,
    /// See [`Match::evidence`]. `None` while the grain says nothing.
    noise: Option<f32>,
}

#[derive(Clone, Debug)]
struct Page {
    /// In the platter frame, when the block was last seen.
    pose: Pose,
    was_there: bool,
    /// For the -x end and the +x end.
    ends: [Vec<Grain>; 2],
}

/// One end in one picture.
pub(super) struct Glimpse {
    pub picture: usize,
    pub end: usize,
    pub grain: Grain,
    sight: Vector3<f64>,
}

impl Glimpse {
    /// Whether it shows the whole of the same end from another side.
    pub fn complements(&self, other: &Self) -> bool {
        self.end == other.end && self.sight.dot(&other.sight) < SAME_SIDE && self.grain.is_whole()
    }
}

fn at(slot: Slot) -> usize {
    slot.layer * SLOTS_PER_LAYER + slot.index
}

pub(super) fn scenes<'a>(model: &'a Model, shots: &'a [Shot]) -> Vec<Scene<'a>> {
    (0..shots.len()).map(|picture| Scene::new(model, shots, picture)).collect()
}

pub(super) fn glimpses(scenes: &[Scene], slot: Slot) -> Vec<Glimpse> {
    let glimpse = |(picture, scene): (usize, &Scene)| {
        let (end, grain) = Grain::read(scene, slot)?;
        Some(Glimpse { picture, end, grain, sight: (scene.block_from_platter(slot) * scene.eye_m).coords.normalize() })
    };
    scenes.iter().enumerate().filter_map(glimpse).collect()
}

/// One glimpse against those of the same end from other sides.
fn from_other_sides<'a>(glimpses: &'a [Glimpse], one: &'a Glimpse) -> impl Iterator<Item = Match> + 'a {
    glimpses.iter().filter(|other| other.complements(one)).map(|other| other.grain.find_in(&one.grain))
}

impl Album {
    /// The album with its pages in the order of a model's slots, however that numbers them, and tuned to these pictures.
    /// A block that the last look missed is remembered only while it is still expected, and not `touched`.
    pub fn opened(&self, model: &Model, shots: &[Shot], touched: &[Slot]) -> Self {
        let page = |slot: Slot| {
            let pose = model.block_pose(slot);
            let in_layer = self.pages.iter().skip(slot.layer * SLOTS_PER_LAYER).take(SLOTS_PER_LAYER).flatten();
            let aside_m = |page: &&Page| pose.inverse_transform_point(&(page.pose * Point3::origin())).y.abs();
            let nearest = in_layer.min_by(|a, b| aside_m(a).total_cmp(&aside_m(b)));
            let mut page = nearest.filter(|page| aside_m(page) < SAME_SLOT * model.size.width_m)?.clone();
            if !page.was_there && (!model.block(slot).present || touched.contains(&slot)) {
                return None;
            }
            if (pose.inv_mul(&page.pose) * Vector3::x()).x < 0.0 {
                page.ends.reverse();
                page.pose *= Pose::rotation(Vector3::z() * std::f64::consts::PI);
            }
            Some(page)
        };
        let mut album = Self { pages: model.slots().map(page).collect(), noise: None };
        let (scenes, mut noises) = (scenes(model, shots), Vec::new());
        for slot in model.filled_slots() {
            let glimpses = glimpses(&scenes, slot);
            noises.extend(
                glimpses
                    .iter()
                    .filter_map(|one| album.matches(slot, &glimpses, one).map(|found| found.noise()).reduce(f32::min)),
            );
        }
        noises.sort_by(f32::total_cmp);
        album.noise = noises.get(noises.len() / 2).copied().filter(|_| noises.len() >= FEWEST_MATCHES);
        album
    }

    fn page(&self, slot: Slot) -> Option<&Page> {
        self.pages.get(at(slot))?.as_ref()
    }

    /// Whether the last look saw a block here.
    pub fn had(&self, slot: Slot) -> bool {
        self.page(slot).is_some_and(|page| page.was_there)
    }

    fn matches<'a>(&'a self, slot: Slot, all: &'a [Glimpse], one: &'a Glimpse) -> impl Iterator<Item = Match> + 'a {
        let remembered = self.page(slot).into_iter().flat_map(|page| &page.ends[one.end]);
        remembered.map(|grain| grain.find_in(&one.grain)).chain(from_other_sides(all, one))
    }

    fn weigh(&self, slot: Slot, glimpses: &[Glimpse]) -> f64 {
        let Some(noise) = self.noise else { return 0.0 };
        let of = |one: &Glimpse| {
            let odds: Vec<f64> = self.matches(slot, glimpses, one).map(|found| found.evidence(noise).exp()).collect();
            // Two views that have only each other must not count twice.
            let share = if self.page(slot).is_some_and(|page| !page.ends[one.end].is_empty()) { 1.0 } else { 0.5 };
            if odds.is_empty() { 0.0 } else { share * (odds.iter().sum::<f64>() / odds.len() as f64).ln() }
        };
        glimpses.iter().map(of).sum()
    }

    /// For every slot, the log odds that the pictures show a block's ends where the model would have them.
    pub fn evidence(&self, model: &Model, shots: &[Shot]) -> Vec<(Slot, f64)> {
        let scenes = scenes(model, shots);
        model.slots().map(|slot| (slot, self.weigh(slot, &glimpses(&scenes, slot)))).collect()
    }

    /// The same for one slot of a model that lacks the tower's lowest `first` layers.
    pub(super) fn evidence_of(&self, model: &Model, shots: &[Shot], slot: Slot, first: usize) -> f64 {
        self.weigh(Slot::new(slot.layer + first, slot.index), &glimpses(&scenes(model, shots), slot))
    }

    /// Notes where the blocks now lie, and their ends: if those are new, or two views agree on them.
    pub fn update(&mut self, model: &Model, shots: &[Shot], doubtful: &[Slot]) {
        let scenes = scenes(model, shots);
        self.pages.resize(self.pages.len().max(model.layers.len() * SLOTS_PER_LAYER), None);
        self.pages.iter_mut().flatten().for_each(|page| page.was_there = false);
        for slot in model.filled_slots() {
            let (pose, glimpses) = (model.block_pose(slot), glimpses(&scenes, slot));
            let page = self.pages[at(slot)].get_or_insert(Page { pose, was_there: true, ends: Default::default() });
            (page.pose, page.was_there) = (pose, true);
            for (end, grains) in page.ends.iter_mut().enumerate() {
                let whole = || glimpses.iter().filter(|one| one.end == end && one.grain.is_whole());
                let is_confirmed = |found: Match| self.noise.is_some_and(|noise| found.evidence(noise) > CONFIRMED);
                let is_new = grains.is_empty() && !doubtful.contains(&slot);
                if is_new || whole().any(|one| from_other_sides(&glimpses, one).any(is_confirmed)) {
                    *grains = whole().take(MOST_VIEWS).map(|one| one.grain.clone()).collect();
                }
            }
        }
    }
}
