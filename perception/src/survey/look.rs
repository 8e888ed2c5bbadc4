//! Measures a known tower again: what has shifted, which blocks were dragged, and which slots have changed.

use tower::Slot;

use super::error::SurveyError;
use crate::fit::{
    self, AppearanceTemplates, Expectation, LayoutSearch, Model, Prior, ROUGH_TOLERANCE_M, Readings, Round, SLIDE_M,
    Shift, Shot, Slack, SlotLikelihoods, SlotSet, Uncertainty, adjust, bit, layers_set,
};
use crate::job::Change;

/// The evidence that each slot needs before it is reported changed.
const CHANGE: f64 = 3.5;
/// And the more that a gap inside the tower needs to be filled, which no move does.
const REFILLED: f64 = 6.0;
/// What a change is forgiven if the number of blocks stays the same.
const CONSERVED: f64 = 3.0;
/// A slot is doubtful unless the other answer is this much worse.
const SURE: f64 = 5.0;
/// A tower that has lost more blocks than this has collapsed.
const MOST_LOST: u32 = 2;
const SLOTS_OF_A_MOVE: usize = 2;
/// The evidence needed to move a block far from where it is expected: if it was touched, and if not.
const MOVE_TOUCHED: f64 = 2.0;
const MOVE_UNTOUCHED: f64 = 4.0;
/// How far a block is sought that may have been dragged, one that has been pushed, and one that has been set on top.
const DRAGGED: Shift = Shift::new(0.016, 0.016, 0.27);
const PUSHED: Shift = Shift::new(SLIDE_M, 0.0, 0.0);
const LAID: Shift = Shift::new(0.009, 0.009, 0.12);
/// Few blocks are dragged at once, and each search takes milliseconds.
const MOST_SUSPECTS: usize = 3;
/// A block is said to have moved beyond these.
const MOVED_M: f64 = 0.002;
const MOVED_RAD: f64 = 0.035;

const UNCERTAINTY: Uncertainty = Uncertainty {
    angle_rad: 0.006,
    wobble_rad: 0.0008,
    foot_m: 0.0001,
    foot_yaw_rad: 0.001,
    thickness_m: 0.00001,
    ..Uncertainty::NONE
};
/// How far a tower that nobody has knocked lies from where it was last measured.
const SLACK: Slack = Slack {
    layer_m: 0.00012,
    layer_yaw_rad: 0.0015,
    height_m: 0.00004,
    tilt_rad: 0.0003,
    along_m: 0.00015,
    across_m: 0.0001,
    block_yaw_rad: 0.0012,
    is_squared: false,
};
/// Loose layers first, so that a shifted upper tower is caught before anything is held to its old place.
const LAYERS: [Round; 2] = [Round::new(0.0025, 6.0, 1.0), Round::new(0.0012, 3.0, 1.0)];
/// Before those, for a tower whose upper part has been knocked aside or leans.
const KNOCKED: [Round; 2] = [Round::new(0.008, 40.0, 1.0), Round::new(0.004, 20.0, 1.0)];
const BLOCKS: [Round; 2] = [Round::new(0.002, 1.0, 1.0), Round::new(0.001, 1.0, 1.0)];
const FINE: [Round; 2] = [Round::new(0.0007, 1.0, 1.5), Round::new(0.0003, 1.0, 1.0)];

pub(super) struct Outcome {
    pub model: Model,
    pub templates: AppearanceTemplates,
    pub change: Change,
    pub moved: Vec<Slot>,
    pub doubtful: Vec<Slot>,
}

struct Look<'a> {
    shots: &'a [Shot],
    model: Model,
    prior: Prior,
    templates: AppearanceTemplates,
    readings: Readings,
    /// The slots that were expected to be filled, and the number of layers that they make.
    before: SlotSet,
    height: usize,
}

/// The best layout for a model as it lies.
struct BestLayout {
    likelihoods: SlotLikelihoods,
    filled: SlotSet,
    score: f64,
}

/// More change than one move may be a tower that has only shifted, so it is then sought farther afield.
pub(super) fn look(
    expected: &Model,
    shots: &[Shot],
    templates: &AppearanceTemplates,
    unsure: &[Slot],
) -> Result<Outcome, SurveyError> {
    let near = look_after(&[], expected, shots, templates, unsure)?;
    if near.change.size() <= SLOTS_OF_A_MOVE {
        return Ok(near);
    }
    let far = look_after(&KNOCKED, expected, shots, templates, unsure).ok();
    Ok(far.filter(|far| far.change.size() <= SLOTS_OF_A_MOVE).unwrap_or(near))
}

fn look_after(
    rough: &[Round],
    expected: &Model,
    shots: &[Shot],
    templates: &AppearanceTemplates,
    unsure: &[Slot],
) -> Result<Outcome, SurveyError> {
    let touched = expected.filled_slots().filter(|slot| unsure.contains(slot)).collect();
    let prior = Prior { centre: expected.clone(), uncertainty: UNCERTAINTY, slack: SLACK, touched };
    let (before, height) = (expected.filled(), expected.layers.len());
    let (model, readings) = (expected.clone(), Readings::default());
    let mut look = Look { shots, model, prior, templates: templates.clone(), readings, before, height };
    if !rough.is_empty() {
        look.adjust(rough).ok_or(SurveyError::Hidden)?;
        look.prior.centre = look.model.clone();
    }
    look.fit_expected().ok_or(SurveyError::Hidden)?;

    look.model.add_above(2);
    look.readings = Readings::take(&look.model, shots);
    look.readings.excuse(expected);
    look.readings.place(&mut look.model, !before);
    fit::snap(&mut look.model, shots, !before, before);
    let mut best = look.judge();
    if best.likelihoods.support(before, before).pieces < f64::from(before.count_ones()) {
        return Err(SurveyError::Hidden);
    }
    let filled = best.filled;
    if filled.count_ones() + MOST_LOST < before.count_ones()
        || best.likelihoods.support(filled, filled).per_piece() < 0.0
    {
        let (model, templates) = (expected.clone(), templates.clone());
        return Ok(Outcome { model, templates, change: Change::Collapsed, moved: Vec::new(), doubtful: Vec::new() });
    }
    look.find_dragged(&mut best);
    look.find_left(&mut best);
    look.find_laid(&mut best);
    look.conclude(expected, &best).ok_or(SurveyError::Hidden)
}

impl Look<'_> {
    fn among(&self, slots: SlotSet) -> Vec<Slot> {
        self.model.slots().filter(|&slot| slots & bit(slot) != 0).collect()
    }

    fn adjust(&mut self, rounds: &[Round]) -> Option<()> {
        adjust(&mut self.model, self.shots, &self.prior, rounds).map(drop)
    }

    /// Touched blocks would drag their layers after them, so they are found both before and after the rest is fitted.
    fn fit_expected(&mut self) -> Option<()> {
        let touched = self.prior.touched.clone();
        for &slot in &touched {
            fit::slide(&mut self.model, self.shots, slot, SLIDE_M, MOVE_TOUCHED);
        }
        self.adjust(&LAYERS)?;
        self.templates = self.templates.aligned(&self.model, self.shots, &touched);
        for &slot in &touched {
            *self.model.block_mut(slot) = *self.prior.centre.block(slot);
            let is_laid = slot.layer + 1 == self.height;
            if !(is_laid && self.settle(slot, &LAID, 0.0)) {
                self.settle(slot, &PUSHED, MOVE_TOUCHED);
            }
        }
        if touched.is_empty() { Some(()) } else { self.adjust(&BLOCKS) }
    }

    /// Moves a block to its best place if that gains more than `cost`, and says whether the pictures show it there.
    fn settle(&mut self, slot: Slot, reach: &Shift, cost: f64) -> bool {
        let Some((block, [over_staying, over_absent])) =
            fit::seek(&self.model, self.shots, &self.templates, slot, reach)
        else {
            return false;
        };
        if over_staying > cost {
            *self.model.block_mut(slot) = block;
        }
        over_absent > CHANGE
    }

    fn expectation(&self) -> Expectation {
        let count = Some((self.before.count_ones() as usize, CONSERVED));
        Expectation { open_below: false, layout: Some((self.before, CHANGE)), count }
    }

    fn judge(&self) -> BestLayout {
        let mut likelihoods = SlotLikelihoods::measure(&self.model, self.shots, &self.readings, ROUGH_TOLERANCE_M);
        for (slot, grain) in self.templates.evidence(&self.model, self.shots) {
            let is_old_gap = self.before & bit(slot) == 0 && slot.layer + 1 < self.height && !self.templates.had(slot);
            if (self.before & bit(slot) != 0) == (grain < 0.0) && grain.abs() > 1.0 {
                tracing::trace!("the grain of {slot} says {grain:.1}");
            }
            likelihoods.favour(slot, grain - if is_old_gap { REFILLED } else { 0.0 });
        }
        let search = LayoutSearch { likelihoods: &likelihoods, expectation: self.expectation() };
        let filled = search.best(self.before);
        BestLayout { score: search.score(filled), filled, likelihoods }
    }

    /// Keeps a block's new place only if the colours and the rest of its layer agree, since edges alone are too
    /// easily matched somewhere.
    fn try_block(&mut self, slot: Slot, block: fit::Block, best: &mut BestLayout) {
        let present = self.model.block(slot).present;
        let old = std::mem::replace(self.model.block_mut(slot), fit::Block { present, ..block });
        let new = self.judge();
        tracing::trace!("moving {slot} gains {:.1}", new.score - best.score);
        if new.filled & bit(slot) == 0 || new.score <= best.score {
            *self.model.block_mut(slot) = old;
            return;
        }
        *best = new;
        self.prior.touched.push(slot);
        if present {
            *self.prior.centre.block_mut(slot) = block;
        }
    }

    /// A block that seems gone may only have been dragged, and one that seems there may lie elsewhere.
    fn find_dragged(&mut self, best: &mut BestLayout) {
        let mut suspects = self.among(self.before & !best.filled);
        let mut seen = self.model.clone();
        suspects.iter().for_each(|&slot| seen.block_mut(slot).present = false);
        let read = seen.filled_slots().filter(|&slot| self.readings.elsewhere(&seen, slot).is_some());
        let mut others: Vec<_> = read.collect();
        let amiss = fit::suspects(&seen, self.shots, &self.templates).into_iter().filter(|slot| !others.contains(slot));
        others.extend(amiss.collect::<Vec<_>>());
        suspects.extend(others.into_iter().take(MOST_SUSPECTS));
        let mut found: Vec<_> = suspects.into_iter().filter_map(|slot| Some((slot, self.seek(slot, best)?))).collect();
        // A block out of place hides its neighbours' edges too, so the surest goes first and the rest are tried again.
        found.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        for (rank, (slot, first)) in found.into_iter().enumerate() {
            if let Some((block, _)) = if rank == 0 { Some(first) } else { self.seek(slot, best) } {
                self.try_block(slot, block, best);
            }
        }
    }

    fn seek(&self, slot: Slot, best: &BestLayout) -> Option<(fit::Block, f64)> {
        let mut seen = self.model.clone();
        // A block that has slid sideways can pass for one in the next slot.
        let filled = best.filled & (self.before | !layers_set(slot.layer..slot.layer + 1));
        for other in self.model.slots() {
            seen.block_mut(other).present = filled & bit(other) != 0;
        }
        let is_far = self
            .readings
            .elsewhere(&self.model, slot)
            .is_some_and(|read| (read.along_m - self.model.block(slot).along_m).abs() > DRAGGED.x / 2.0);
        let reach =
            if best.filled & bit(slot) == 0 || is_far { Shift::new(SLIDE_M, DRAGGED.y, DRAGGED.z) } else { DRAGGED };
        let (block, [over_staying, over_absent]) = fit::seek(&seen, self.shots, &self.templates, slot, &reach)?;
        tracing::trace!("{slot} may lie at {block:.4?}, which gains {over_staying:.1} and {over_absent:.1}");
        (over_staying > MOVE_UNTOUCHED && over_absent + CHANGE > 0.0).then_some((block, over_staying))
    }

    /// A block that is thought to have been drawn out since the last look may still stick out of its slot.
    fn find_left(&mut self, best: &mut BestLayout) {
        for slot in self.among(!self.before & !best.filled) {
            if self.templates.had(slot)
                && let Some((block, [_, over_absent])) =
                    fit::seek(&self.model, self.shots, &self.templates, slot, &PUSHED)
                && over_absent > CHANGE
            {
                self.try_block(slot, block, best);
            }
        }
    }

    /// A block that has gone from its slot may lie too crookedly on top to have been noticed there.
    fn find_laid(&mut self, best: &mut BestLayout) {
        if best.filled.count_ones() >= self.before.count_ones() {
            return;
        }
        let open = !self.before & layers_set(self.height - 1..self.model.layers.len().min(self.height + 1));
        let found = self.among(open).into_iter().filter_map(|slot| {
            let (block, [_, over_absent]) = fit::seek(&self.model, self.shots, &self.templates, slot, &DRAGGED)?;
            (over_absent > CHANGE).then_some((slot, block, over_absent))
        });
        if let Some((slot, block, _)) = found.max_by(|a, b| a.2.total_cmp(&b.2)) {
            self.try_block(slot, block, best);
        }
    }

    fn conclude(mut self, expected: &Model, best: &BestLayout) -> Option<Outcome> {
        let filled = without_obscured(&best.likelihoods, self.before, best.filled);
        let margins = LayoutSearch { likelihoods: &best.likelihoods, expectation: self.expectation() }.margins(filled);
        let is_doubtful = |slot: &Slot| margins[fit::ordinal(*slot)] < SURE;
        let doubtful: Vec<_> = self.model.slots().filter(is_doubtful).collect();
        for slot in &doubtful {
            tracing::trace!("{slot} is sure by only {:.1}", margins[fit::ordinal(*slot)]);
        }
        let (emptied, added) = (self.among(self.before & !filled), self.among(filled & !self.before));
        self.model.fill(filled);
        self.model.trim_above();
        for &slot in &added {
            self.settle(slot, if slot.layer + 1 < self.height { &PUSHED } else { &LAID }, 0.0);
        }
        self.prior.touched.extend(&added);
        if !self.prior.touched.is_empty() {
            self.adjust(&BLOCKS)?;
        }
        self.adjust(&FINE)?;
        let has_moved = |slot: &Slot| {
            let (now, then) = (self.model.block(*slot), expected.block(*slot));
            let shift_m = (now.along_m - then.along_m).hypot(now.across_m - then.across_m);
            shift_m > MOVED_M || (now.yaw_rad - then.yaw_rad).abs() > MOVED_RAD
        };
        let moved = self.among(filled & self.before).into_iter().filter(has_moved).collect();
        let change = if filled == self.before { Change::None } else { Change::Blocks { emptied, filled: added } };
        self.templates.update(&self.model, self.shots, &doubtful);
        Some(Outcome { model: self.model, templates: self.templates, change, moved, doubtful })
    }
}

/// Takes back changes in layers that look like no layout at all, as when something unannounced is in the way.
fn without_obscured(likelihoods: &SlotLikelihoods, before: SlotSet, mut filled: SlotSet) -> SlotSet {
    for layer in 0..likelihoods.layers {
        let around = layers_set(layer.saturating_sub(1)..likelihoods.layers.min(layer + 2));
        if likelihoods.support(filled, around).per_piece() < 0.0 {
            let slots = layers_set(layer..layer + 1);
            filled = filled & !slots | before & slots;
        }
    }
    filled
}
