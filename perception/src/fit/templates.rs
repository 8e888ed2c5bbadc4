//! The ends of a tower's blocks as they were first seen, by which they are known again.

use nalgebra::{Point3, Vector3};
use tower::{Pose, SLOTS_PER_LAYER, Slot};

use super::grain::{Grain, Match};
use super::model::{Model, ordinal};
use super::scene::Scene;
use super::shot::Shot;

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
pub(crate) struct AppearanceTemplates {
    by_slot: Vec<Option<Template>>,
    /// See [`Match::evidence`]. `None` while the grain says nothing.
    noise: Option<f32>,
}

#[derive(Clone, Debug)]
struct Template {
    /// In the platter frame, when the block was last seen.
    pose: Pose,
    was_there: bool,
    /// For the -x end and the +x end.
    ends: [Vec<Grain>; 2],
}

/// One end in one picture.
pub(super) struct EndView {
    pub picture: usize,
    pub end: usize,
    pub grain: Grain,
    sight: Vector3<f64>,
}

impl EndView {
    /// Whether it shows the whole of the same end from another side.
    pub fn complements(&self, other: &Self) -> bool {
        self.end == other.end && self.sight.dot(&other.sight) < SAME_SIDE && self.grain.is_whole()
    }
}

pub(super) fn scenes<'a>(model: &'a Model, shots: &'a [Shot]) -> Vec<Scene<'a>> {
    (0..shots.len()).map(|picture| Scene::new(model, shots, picture)).collect()
}

pub(super) fn end_views(scenes: &[Scene], slot: Slot) -> Vec<EndView> {
    let end_view = |(picture, scene): (usize, &Scene)| {
        let (end, grain) = Grain::read(scene, slot)?;
        Some(EndView { picture, end, grain, sight: (scene.block_from_platter(slot) * scene.eye_m).coords.normalize() })
    };
    scenes.iter().enumerate().filter_map(end_view).collect()
}

/// One view against those of the same end from other sides.
fn from_other_sides<'a>(end_views: &'a [EndView], one: &'a EndView) -> impl Iterator<Item = Match> + 'a {
    end_views.iter().filter(|other| other.complements(one)).map(|other| other.grain.find_in(&one.grain))
}

impl AppearanceTemplates {
    /// The templates in the order of a model's slots, however that numbers them, and tuned to these pictures.
    /// A block that the last look missed is remembered only while it is still expected, and not `touched`.
    pub fn aligned(&self, model: &Model, shots: &[Shot], touched: &[Slot]) -> Self {
        let template = |slot: Slot| {
            let pose = model.block_pose(slot);
            let in_layer = self.by_slot.iter().skip(slot.layer * SLOTS_PER_LAYER).take(SLOTS_PER_LAYER).flatten();
            let aside_m =
                |template: &&Template| pose.inverse_transform_point(&(template.pose * Point3::origin())).y.abs();
            let nearest = in_layer.min_by(|a, b| aside_m(a).total_cmp(&aside_m(b)));
            let mut template = nearest.filter(|template| aside_m(template) < SAME_SLOT * model.size.width_m)?.clone();
            if !template.was_there && (!model.block(slot).present || touched.contains(&slot)) {
                return None;
            }
            if (pose.inv_mul(&template.pose) * Vector3::x()).x < 0.0 {
                template.ends.reverse();
                template.pose *= Pose::rotation(Vector3::z() * std::f64::consts::PI);
            }
            Some(template)
        };
        let mut aligned = Self { by_slot: model.slots().map(template).collect(), noise: None };
        let (scenes, mut noises) = (scenes(model, shots), Vec::new());
        for slot in model.filled_slots() {
            let end_views = end_views(&scenes, slot);
            noises.extend(
                end_views.iter().filter_map(|one| {
                    aligned.matches(slot, &end_views, one).map(|found| found.noise()).reduce(f32::min)
                }),
            );
        }
        noises.sort_by(f32::total_cmp);
        aligned.noise = noises.get(noises.len() / 2).copied().filter(|_| noises.len() >= FEWEST_MATCHES);
        aligned
    }

    fn template(&self, slot: Slot) -> Option<&Template> {
        self.by_slot.get(ordinal(slot))?.as_ref()
    }

    /// Whether the last look saw a block here.
    pub fn had(&self, slot: Slot) -> bool {
        self.template(slot).is_some_and(|template| template.was_there)
    }

    fn matches<'a>(&'a self, slot: Slot, all: &'a [EndView], one: &'a EndView) -> impl Iterator<Item = Match> + 'a {
        let remembered = self.template(slot).into_iter().flat_map(|template| &template.ends[one.end]);
        remembered.map(|grain| grain.find_in(&one.grain)).chain(from_other_sides(all, one))
    }

    fn weigh(&self, slot: Slot, end_views: &[EndView]) -> f64 {
        let Some(noise) = self.noise else { return 0.0 };
        let of = |one: &EndView| {
            let odds: Vec<f64> = self.matches(slot, end_views, one).map(|found| found.evidence(noise).exp()).collect();
            // Two views that have only each other must not count twice.
            let share =
                if self.template(slot).is_some_and(|template| !template.ends[one.end].is_empty()) { 1.0 } else { 0.5 };
            if odds.is_empty() { 0.0 } else { share * (odds.iter().sum::<f64>() / odds.len() as f64).ln() }
        };
        end_views.iter().map(of).sum()
    }

    /// For every slot, the log odds that the pictures show a block's ends where the model would have them.
    pub fn evidence(&self, model: &Model, shots: &[Shot]) -> Vec<(Slot, f64)> {
        let scenes = scenes(model, shots);
        model.slots().map(|slot| (slot, self.weigh(slot, &end_views(&scenes, slot)))).collect()
    }

    /// The same for one slot of a model that lacks the tower's lowest `first` layers.
    pub(super) fn evidence_of(&self, model: &Model, shots: &[Shot], slot: Slot, first: usize) -> f64 {
        self.weigh(Slot::new(slot.layer + first, slot.index), &end_views(&scenes(model, shots), slot))
    }

    /// Notes where the blocks now lie, and their ends: if those are new, or two views agree on them.
    pub fn update(&mut self, model: &Model, shots: &[Shot], doubtful: &[Slot]) {
        let scenes = scenes(model, shots);
        self.by_slot.resize(self.by_slot.len().max(model.layers.len() * SLOTS_PER_LAYER), None);
        self.by_slot.iter_mut().flatten().for_each(|template| template.was_there = false);
        for slot in model.filled_slots() {
            let (pose, end_views) = (model.block_pose(slot), end_views(&scenes, slot));
            let template =
                self.by_slot[ordinal(slot)].get_or_insert(Template { pose, was_there: true, ends: Default::default() });
            (template.pose, template.was_there) = (pose, true);
            for (end, grains) in template.ends.iter_mut().enumerate() {
                let whole = || end_views.iter().filter(|one| one.end == end && one.grain.is_whole());
                let is_confirmed = |found: Match| self.noise.is_some_and(|noise| found.evidence(noise) > CONFIRMED);
                let is_new = grains.is_empty() && !doubtful.contains(&slot);
                if is_new || whole().any(|one| from_other_sides(&end_views, one).any(is_confirmed)) {
                    *grains = whole().take(MOST_VIEWS).map(|one| one.grain.clone()).collect();
                }
            }
        }
    }
}
