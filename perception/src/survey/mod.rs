//! Measures the tower on the turntable during a game: from nothing at first, and then again after every touch.

mod carried;
mod error;
mod look;
mod relocate;
mod start;
#[cfg(test)]
mod tests;

use nalgebra::Vector2;
use opencv::imgcodecs;
use tower::geometry::table_from_platter;
use tower::{BlockSet, BlockSize, Identities, PlacedBlock, Pose, Slot, Tower, Variant};

use crate::fit::{
    self, AppearanceTemplates, Expectation, FINE, FREE, MAX_LAYERS, Model, PlatterPose, Prior, ROUGH,
    ROUGH_TOLERANCE_M, Round, Shot, Slack, SlotSet, Uncertainty, adjust, bit,
};
use crate::identify::{Sight, identify};
use crate::job::{Change, Sighting, View};
use crate::plane::inflated;
use crate::raster::{Raster, without_pale_strokes};
use crate::{Camera, Region};
use error::MOST_VIEWS;
pub use error::SurveyError;
use look::Outcome;

/// Boxes around the arm may be this far off.
const OCCLUDER_MARGIN_M: f64 = 0.008;
/// Real blocks are this much thinner than their box says.
const UNDERSIZE: f64 = 0.987;
/// Layers fitted before the thickness is known; more would drift out of step.
const FIRST_LAYERS: usize = 8;
/// Starts fitted to the lowest layers, and how many of them may be followed to the top.
const STARTS: usize = 6;
const MOST_FINISHED: usize = 3;
/// Views that are read as photos if none of those has the whole set.
const MOST_MAPPED: usize = 2;
/// Below this evidence for each piece of edge, what was fitted is not in the picture.
const LEAST_SUPPORT: f64 = 0.15;
/// The cost of a survey that finds another number of blocks than the set has.
const MISCOUNT: f64 = 8.0;
/// A tower with no more empty slots than this is also tried with its layers crossed.
const FEW_GAPS: usize = 6;
/// The uncertainty of the blocks' rounding, where the tower's size does not hang on it.
const ANY_BEVEL_M: f64 = 0.0004;

/// No stroke of a number is wider, with the lens's blur.
const STROKE_M: f64 = 0.003;

/// Stiffer than calibration is good, since the many edges of a survey err together.
const CALIBRATED_CAMERA_M: f64 = 0.000_1;

const SURVEY_UNCERTAINTY: Uncertainty = Uncertainty {
    camera_m: 0.003,
    camera_rad: 0.012,
    angle_rad: 0.005,
    wobble_rad: 0.001,
    foot_m: 0.005,
    foot_yaw_rad: FREE,
    thickness_m: 0.0003,
    width_m: 0.0001,
    spacing_m: 0.0005,
    bevel_m: 0.00005,
    ..Uncertainty::NONE
};

/// Measures towers, and remembers what a survey taught it about the camera and the blocks.
#[derive(Clone, Debug)]
pub struct Surveyor {
    camera: Camera,
    set: BlockSet,
    /// The blocks' width and rounding as they look to this camera.
    surveyed: Option<(f64, f64)>,
    templates: AppearanceTemplates,
    /// How far the next survey may find the camera from where it is thought to be.
    camera_sd_m: f64,
    /// The bottom layer's pose, and the number of blocks.
    last_seen: Option<(Pose, usize)>,
    /// For a tower that is being carried.
    best_support: f64,
    has_pale_print: bool,
}

impl Surveyor {
    pub fn new(camera: Camera, set: BlockSet) -> Self {
        Self {
            camera,
            set,
            surveyed: None,
            templates: AppearanceTemplates::default(),
            camera_sd_m: SURVEY_UNCERTAINTY.camera_m,
            last_seen: None,
            best_support: 0.0,
            has_pale_print: false,
        }
    }

    /// For a camera whose place has been measured. Real blocks are too unequal in size to tell its distance as well.
    pub fn trust_camera(&mut self) {
        self.camera_sd_m = CALIBRATED_CAMERA_M;
    }

    /// For white numbers on black blocks, which would outshine the seams. They are wiped from the pictures that are fitted.
    pub fn expect_pale_print(&mut self) {
        self.has_pale_print = true;
    }

    /// By a turn in its own frame.
    pub fn turn_camera(&mut self, turn: nalgebra::UnitQuaternion<f64>) {
        self.camera.table_from_camera *= turn;
    }

    /// The camera, as corrected by the last survey.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// Finds the tower from nothing, and corrects the camera's pose against the turntable's axis and top.
    /// A later survey that does not find the last one's blocks also tries the camera wherever the picture says that it is.
    pub fn survey(&mut self, views: &[View]) -> Result<Sighting, SurveyError> {
        let mut knocked = self.clone();
        let mut found = self.survey_from_here(views);
        let is_as_before =
            |found: &Result<Sighting, _>, count| found.as_ref().is_ok_and(|seen| seen.tower.blocks.len() == count);
        if let Some((foot, count)) =
            self.last_seen.filter(|&(_, count)| !is_as_before(&found, count) && !is_as_before(&found, self.set.count))
            && let Some(pose) = views.iter().find_map(|view| relocate::relocate(&knocked.camera, view, &foot))
        {
            knocked.camera.table_from_camera = pose;
            let from_there = knocked.survey_from_here(views);
            if is_as_before(&from_there, count) || found.is_err() {
                (*self, found) = (knocked, from_there);
            }
        }
        found.inspect(|seen| self.remember(&seen.tower))
    }

    fn remember(&mut self, tower: &Tower) {
        self.last_seen = tower.layer_pose(0).map(|foot| (foot, tower.blocks.len()));
    }

    fn survey_from_here(&mut self, views: &[View]) -> Result<Sighting, SurveyError> {
        let mut shots = self.shots(views)?;
        let size = BlockSize { thickness_m: self.set.size.thickness_m * UNDERSIZE, ..self.set.size };
        let mut straight =
            Model::straight(self.camera, size, Vector2::zeros(), 0.0, FIRST_LAYERS.min(self.set.layers()).max(1));
        straight.platter_poses = platter_poses(views);
        fit::learn_grain(&straight, &mut shots);
        let uncertainty = Uncertainty { camera_m: self.camera_sd_m, ..SURVEY_UNCERTAINTY };
        let prior = Prior { centre: straight.clone(), uncertainty, slack: Slack::PLAYED, touched: Vec::new() };
        let settle = |mut model: Model| {
            adjust(&mut model, &shots, &prior, &[Round::new(0.003, 0.1, 0.1), ROUGH[0]])?;
            fit::refill(&mut model, &shots, Expectation::default(), 0, ROUGH_TOLERANCE_M);
            adjust(&mut model, &shots, &prior, &ROUGH[1..])?;
            Some((fit::support(&model, &shots).evidence, model))
        };
        let mut settled: Vec<_> = start::starts(&straight, &shots, STARTS).into_iter().filter_map(settle).collect();
        settled.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Slanted seams fit poorly, so that the platter can pass for a layer and the count be made up with gaps.
        let is_whole_set = |model: &Model| {
            let is_full = model.layers.len() == self.set.layers();
            model.filled().count_ones() as usize == self.set.count && (is_full || self.set.slant_m == 0.0)
        };
        let mut finished = Vec::new();
        for (score, model) in
            settled.into_iter().take(MOST_FINISHED).filter_map(|(_, model)| self.finish(model, &shots, &prior))
        {
            let is_whole = is_whole_set(&model);
            finished.push((score, model));
            if is_whole {
                break;
            }
        }
        // Paint and print can stop the climb short, or start it a layer off. The map of faces is slower, and minds neither.
        for view in views.iter().take(MOST_MAPPED) {
            if finished.iter().any(|(_, model)| is_whole_set(model)) {
                break;
            }
            let Some(seen) = relocate::on_platter(&self.camera, view) else { continue };
            let mut model = Model::of_tower(self.camera, &Tower { size, ..seen.tower }, &[]);
            model.platter_poses = platter_poses(views);
            // A layer that only the camera's supposed height calls for may not be there.
            let mut lowered = model.clone();
            if let Some(foot) =
                lowered.layers.first_mut().filter(|_| seen.layers.first().is_some_and(|row| row == "???"))
            {
                foot.blocks.iter_mut().for_each(|block| block.present = false);
            }
            let has_unseen_foot = stand_on_foot(&mut lowered, 0);
            for mut model in std::iter::once(model).chain(has_unseen_foot.then_some(lowered)) {
                let fitted = adjust(&mut model, &shots, &prior, &[Round::new(0.003, 0.1, 0.1), ROUGH[0], ROUGH[1]]);
                finished.extend(fitted.and_then(|_| self.refit(model, &shots, &prior)));
            }
        }
        for (score, model) in &finished {
            tracing::debug!(score, layers = model.layers.len(), blocks = model.filled().count_ones(), "fitted a tower");
        }
        let (score, mut model) = finished.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).ok_or(SurveyError::NoTower)?;
        // With no gaps to show which way each layer lies, the letters of a brand can pass for seams.
        if model.filled().count_ones() as usize + FEW_GAPS >= model.layers.len() * tower::SLOTS_PER_LAYER
            && let Some((crossed_score, crossed)) = self.refit(crossed(&model), &shots, &prior)
        {
            tracing::debug!(score, crossed_score, "tried every layer the other way");
            if crossed_score > score {
                model = crossed;
            }
        }
        let bevel_m = if fit::gives_scale(&model, &shots) { ANY_BEVEL_M } else { SURVEY_UNCERTAINTY.bevel_m };
        let (uncertainty, slack) = (Uncertainty { bevel_m, ..uncertainty }, Slack { is_squared: true, ..prior.slack });
        adjust(&mut model, &shots, &Prior { uncertainty, slack, ..prior }, &FINE).ok_or(SurveyError::NoTower)?;
        let support = fit::support(&model, &shots);
        if model.layers.len() < 2 || support.per_piece() < LEAST_SUPPORT {
            return Err(SurveyError::NoTower);
        }
        tracing::debug!(model.bevel_m, model.size.width_m, model.spacing_m, ?support, "surveyed");
        self.camera.table_from_camera = model.camera.table_from_camera;
        // A second survey follows a bump.
        self.camera_sd_m = SURVEY_UNCERTAINTY.camera_m;
        self.surveyed = Some((model.size.width_m, model.bevel_m));
        self.templates = AppearanceTemplates::default().aligned(&model, &shots, &[]);
        self.templates.update(&model, &shots, &[]);
        // Heights tell the thickness better than the edges of single blocks do.
        let top = model.layers.len() - 1;
        model.size.thickness_m = (model.layers[top].centre_m.z - model.layers[0].centre_m.z) / top as f64;
        Ok(self.sighting(&model, Change::None))
    }

    /// From a fit of the lowest layers to the whole tower and its score.
    fn finish(&self, mut model: Model, shots: &[Shot], prior: &Prior) -> Option<(f64, Model)> {
        find_foot(&mut model, shots, prior)?;
        fit::climb(&mut model, shots, prior)?;
        self.refit(model, shots, prior)
    }

    /// From a rough fit of all layers.
    fn refit(&self, mut model: Model, shots: &[Shot], prior: &Prior) -> Option<(f64, Model)> {
        adjust(&mut model, shots, prior, &FINE[..2])?;
        fit::slide_strays(&mut model, shots, SlotSet::MAX);
        let expectation = Expectation { count: Some((self.set.count, MISCOUNT)), ..Expectation::default() };
        let fitted = model.clone();
        let score = fit::refill_closely(&mut model, shots, expectation, 2);
        // That tried every block out of place, and a faint seam can lose to the grain beside it.
        let kept = model.filled();
        for slot in fitted.filled_slots().filter(|&slot| kept & bit(slot) != 0) {
            *model.block_mut(slot) = *fitted.block(slot);
        }
        Some((score, model))
    }

    /// Measures the tower again. What these views do not show stays as `expected` has it.
    pub fn look(&mut self, views: &[View], expected: &Tower, unsure: &[Slot]) -> Result<Sighting, SurveyError> {
        let mut shots = self.shots(views)?;
        let mut model = self.expected_model(expected, unsure)?;
        model.platter_poses = platter_poses(views);
        fit::learn_grain(&model, &mut shots);
        self.remember(expected);
        let Outcome { model, templates, change, moved, doubtful } =
            look::look(&model, &shots, &self.templates, unsure)?;
        self.templates = templates;
        let seen = Sighting { moved, doubtful, ..self.sighting(&model, change) };
        Ok(if seen.change == Change::Collapsed { Sighting { tower: expected.clone(), ..seen } } else { seen })
    }

    /// A look at a tower whose layers may have been knocked far from where they were. One that is seen to stand is never
    /// said to have collapsed.
    pub fn look_afresh(&mut self, views: &[View], expected: &Tower) -> Result<Sighting, SurveyError> {
        let reposed = views.first().and_then(|view| relocate::repose(&self.camera, view, expected));
        let seen = self.look(views, reposed.as_ref().unwrap_or(expected), &[])?;
        if reposed.is_some() && seen.change == Change::Collapsed { Err(SurveyError::Hidden) } else { Ok(seen) }
    }

    /// Each view is fitted by itself, which takes out the turntable's backlash.
    pub fn identify(&self, views: &[View], tower: &Tower, variant: Variant) -> Result<Identities, SurveyError> {
        let (shots, mut sights) = (Self { has_pale_print: false, ..self.clone() }.shots(views)?, Vec::new());
        for (view, shot) in views.iter().zip(&shots) {
            let seen = self.clone().look(std::slice::from_ref(view), tower, &[])?;
            let posed = |block: &PlacedBlock| {
                let block = seen.tower.block(block.slot).unwrap_or(block);
                (block.slot, tower.cuboid(block).moved(&table_from_platter(seen.table_angle_rad)))
            };
            let blocks = tower.blocks.iter().map(posed).collect();
            sights.push(Sight { raster: &shot.raster, camera: self.camera, blocks, occluders: &shot.occluders });
        }
        let read = identify(&sights, variant.colours(), &variant.marks(self.set.count));
        Ok(read.iter().map(|(slot, block)| (slot, variant.completed(block))).collect())
    }

    /// A look at a tower that is being carried. It stays where it was in the table frame, and the camera is moved instead.
    pub fn follow(&mut self, views: &[View], expected: &Tower, unsure: &[Slot]) -> Result<Sighting, SurveyError> {
        let (mut shots, mut model) = (self.shots(views)?, self.expected_model(expected, unsure)?);
        model.platter_poses = platter_poses(views);
        fit::learn_grain(&model, &mut shots);
        let mut found = carried::fit_camera(&model, &shots);
        if found.is_none_or(|(support, _)| support < carried::HELD_SHARE * self.best_support)
            && let Some(pose) =
                expected.layer_pose(0).and_then(|foot| relocate::relocate(&self.camera, &views[0], &foot))
        {
            model.camera.table_from_camera = pose;
            found = found.into_iter().chain(carried::fit_camera(&model, &shots)).max_by(|a, b| a.0.total_cmp(&b.0));
        }
        if let Some((support, pose)) = found.filter(|&(support, _)| support > LEAST_SUPPORT) {
            (self.camera.table_from_camera, self.best_support) =
                (pose, support.max(carried::FADING * self.best_support));
        }
        self.look(views, expected, unsure)
    }

    fn expected_model(&self, expected: &Tower, unsure: &[Slot]) -> Result<Model, SurveyError> {
        let is_sound = expected.blocks.iter().all(|block| {
            let is_finite = block.pose.to_homogeneous().iter().all(|value| value.is_finite());
            is_finite && block.slot.layer < MAX_LAYERS && block.slot.index < tower::SLOTS_PER_LAYER
        });
        if !is_sound || expected.blocks.is_empty() {
            return Err(SurveyError::Expected);
        }
        let mut model = Model::of_tower(self.camera, expected, unsure);
        if let Some(surveyed) = self.surveyed {
            (model.size.width_m, model.bevel_m) = surveyed;
        }
        Ok(model)
    }

    fn shots(&self, views: &[View]) -> Result<Vec<Shot>, SurveyError> {
        if !(1..=MOST_VIEWS).contains(&views.len()) {
            return Err(SurveyError::Views(views.len()));
        }
        let whole = Region::whole(&self.camera.intrinsics);
        let stroke_px = STROKE_M * self.camera.intrinsics.focal_px[0]
            / self.camera.table_from_camera.translation.vector.xy().norm();
        let shot = |view: &View| {
            let size = imagesize::blob_size(&view.frame.jpeg).ok()?;
            let is_whole = (size.width, size.height) == (whole.width_px as usize, whole.height_px as usize);
            if view.frame.region != whole || !is_whole {
                return None;
            }
            let flags = imgcodecs::IMREAD_COLOR | imgcodecs::IMREAD_IGNORE_ORIENTATION;
            let bgr = imgcodecs::imdecode(&&view.frame.jpeg[..], flags).ok()?;
            let bgr = if self.has_pale_print { without_pale_strokes(&bgr, stroke_px).ok()? } else { bgr };
            let occluders = view.occluders.iter().map(|cuboid| inflated(cuboid, OCCLUDER_MARGIN_M));
            Some(Shot::new(Raster::from_bgr(&bgr).ok()?, occluders.collect()))
        };
        views.iter().map(|view| shot(view).ok_or(SurveyError::Frame)).collect()
    }

    /// The platter's wobble in the last view goes into the blocks' poses, so that turning them by the
    /// reported angle puts them where they are.
    fn sighting(&self, model: &Model, change: Change) -> Sighting {
        let last = model.platter_poses.last().copied().unwrap_or_default();
        let mut tower = model.tower(&table_from_platter(last.angle_rad).inv_mul(&last.table_from_platter()));
        tower.size.width_m = self.set.size.width_m;
        Sighting {
            tower,
            table_angle_rad: last.angle_rad,
            table_from_camera: self.camera.table_from_camera,
            change,
            moved: Vec::new(),
            doubtful: Vec::new(),
        }
    }
}

/// Renumbers the layers if the tower goes on below the fitted one, or begins above its foot.
fn find_foot(model: &mut Model, shots: &[Shot], prior: &Prior) -> Option<()> {
    const SPARE: isize = 2;
    let height = model.layers.len() as isize;
    model.add_below(SPARE);
    let added = model.layers.len() as isize - height;
    fit::refill(model, shots, Expectation { open_below: true, ..Expectation::default() }, 0, ROUGH_TOLERANCE_M);
    if stand_on_foot(model, added) {
        adjust(model, shots, prior, &ROUGH)?;
    }
    Some(())
}

/// Drops the empty layers at the bottom, of which `added` lie under the table. True if the tower and the camera had to be
/// raised or lowered for the lowest that is left to stand on it.
fn stand_on_foot(model: &mut Model, added: isize) -> bool {
    let empty = model.layers.iter().take_while(|layer| layer.is_empty()).count() as isize;
    model.add_below(-empty);
    if empty != added {
        let lift = Pose::translation(0.0, 0.0, (added - empty) as f64 * model.size.thickness_m);
        model.move_layers(&lift);
        model.camera.table_from_camera = lift * model.camera.table_from_camera;
    }
    empty != added
}

/// A full tower of the same outline, with every layer's blocks lying the other way.
fn crossed(model: &Model) -> Model {
    let mut crossed = model.clone();
    for layer in &mut crossed.layers {
        layer.yaw_rad += std::f64::consts::FRAC_PI_2;
        layer.blocks = [fit::Block { present: true, ..Default::default() }; _];
    }
    crossed
}

fn platter_poses(views: &[View]) -> Vec<PlatterPose> {
    views.iter().map(|view| PlatterPose::at(view.table_angle_rad)).collect()
}
