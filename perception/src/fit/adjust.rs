//! Moves a model until its edges lie on the picture's: robust Gauss-Newton over all unknowns at once.

use nalgebra::Vector3;
use tower::{Pose, Slot};

use super::model::Model;
use super::piece::{Piece, twins};
use super::prior::{Prior, Slack};
use super::profile::Profile;
use super::scene::Scene;
use super::shot::{Shot, tolerance_px};
use super::skyline::{Factor, Normal};
use super::slopes::{Frames, rigid_slopes};
use super::stereo;
use super::unknowns::Unknowns;

/// The error of one piece: the picture's share, and the block's, which is never quite its nominal size.
const EDGE_SD_PX: f64 = 0.2;
const EDGE_SD_M: f64 = 0.0003;
const OUTLINE_SD_M: f64 = 0.00016;
/// A piece with more than this share of its edge has no twin to speak of.
const ALONE: f64 = 0.8;
/// A peak that fits this well is as likely to be the piece's edge as not.
const EVEN_FIT: f64 = 0.15;
/// In rounds this fine, ends lie near enough to their places for their grain to be matched between views.
const STEREO_M: f64 = 0.0007;
/// Steps taken on one set of profiles.
const STEPS: usize = 3;

/// One pass of measuring and moving.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Round {
    /// How far from the model's edges the picture's are expected to be.
    pub tolerance_m: f64,
    /// How free layers and blocks are, as multiples of the prior's slack.
    pub layers: f64,
    pub blocks: f64,
}

impl Round {
    pub const fn new(tolerance_m: f64, layers: f64, blocks: f64) -> Self {
        Self { tolerance_m, layers, blocks }
    }
}

struct Sighted {
    piece: Piece,
    profile: Profile,
    /// Its share of an edge that it has in common with twins, and where their common middle lies from it.
    share: f64,
    middle_px: f64,
}

/// What the pictures and the prior leave uncertain.
pub(crate) struct Posterior {
    factor: Factor,
    unknowns: Unknowns,
}

/// Runs the rounds in order. Nothing is returned where the model has stopped making sense.
pub(crate) fn adjust(model: &mut Model, shots: &[Shot], prior: &Prior, rounds: &[Round]) -> Option<Posterior> {
    let mut posterior = None;
    for round in rounds {
        let sighted: Vec<_> =
            (0..shots.len()).map(|picture| sight(&Scene::new(model, shots, picture), round)).collect();
        let depths =
            if round.tolerance_m <= STEREO_M && shots.len() > 1 { stereo::measure(model, shots) } else { Vec::new() };
        let slack = prior.slack.scaled(round.layers, round.blocks);
        for _ in 0..STEPS {
            posterior = Some(step(model, &sighted, &depths, prior, &slack, round)?);
        }
    }
    posterior
}

fn sight(scene: &Scene, round: &Round) -> Vec<Sighted> {
    let filled = scene.model.filled();
    let pieces = scene.pieces(filled, filled, 0);
    let sighted = pieces.iter().zip(twins(&pieces)).map(|(&piece, twins)| {
        let share = 1.0 / (1.0 + twins.iter().map(|twin| twin.overlap).sum::<f64>());
        let middle_px = share * twins.iter().map(|twin| twin.overlap * twin.offset_px).sum::<f64>();
        let reach_px = 3.0 * tolerance_px(round.tolerance_m, &piece) + 1.0;
        Sighted { piece, profile: scene.shot.profile(&piece, reach_px), share, middle_px }
    });
    sighted.collect()
}

fn step(
    model: &mut Model,
    sighted: &[Vec<Sighted>],
    depths: &[stereo::Pair],
    prior: &Prior,
    slack: &Slack,
    round: &Round,
) -> Option<Posterior> {
    let unknowns = Unknowns::of(model);
    let mut normal = unknowns.equations();
    prior.add_to(&mut normal, &unknowns, model, slack);
    for (picture, sighted) in sighted.iter().enumerate() {
        add_picture(&mut normal, &unknowns, model, prior, picture, sighted, round);
    }
    for pair in depths {
        pair.add_to(&mut normal, &unknowns, model, prior);
    }
    let factor = normal.factor()?;
    unknowns.apply(&factor.step(), model);
    model.is_block_like().then_some(Posterior { factor, unknowns })
}

fn add_picture(
    normal: &mut Normal,
    unknowns: &Unknowns,
    model: &Model,
    prior: &Prior,
    picture: usize,
    sighted: &[Sighted],
    round: &Round,
) {
    let intrinsics = &model.camera.intrinsics;
    let mut row = Vec::new();
    for of_block in sighted.chunk_by(|a, b| a.piece.slot == b.piece.slot) {
        let frames = Frames::of(model, picture, of_block[0].piece.slot);
        for Sighted { piece, profile, share, middle_px } in of_block {
            let seen_m = frames.camera_from_platter * (frames.platter_from_block * piece.point_m(model));
            let Some(pixel) = intrinsics.project(&seen_m) else { continue };
            let across = piece.normal();
            // The foot meets the table in a seam like any other.
            let is_alone = *share > ALONE && !(piece.slot.layer == 0 && piece.at.z == -1.0);
            let is_outline = piece.is_contour && is_alone;
            let (skew, skew_px_per_m) = match (piece.axis == 2, is_alone) {
                (true, false) => (0, 0.0),
                _ if is_outline => (0, 0.0),
                (true, true) => (0, across.x * piece.px_per_m),
                (false, true) => (1, -across.y * piece.px_per_m),
                (false, false) => (2, -across.y * piece.px_per_m),
            };
            let offset_px = (pixel - piece.pixel).dot(&across) + middle_px + skew_px_per_m * model.skews_m[skew];
            let tolerance_px = tolerance_px(round.tolerance_m, piece);
            let Some((peak, fit)) = profile.nearest(offset_px, tolerance_px) else { continue };
            let error_px = peak.offset_px - offset_px;
            let variance =
                EDGE_SD_PX.powi(2) + (if is_outline { OUTLINE_SD_M } else { EDGE_SD_M } * piece.px_per_m).powi(2);
            let weight =
                share * fit / (fit + EVEN_FIT) / (variance + (0.3 * tolerance_px).powi(2) + 0.2 * error_px.powi(2));

            let in_block = rigid_slopes(&mut row, unknowns, model, prior, &frames, &piece.point_m(model), across);
            let mut put = |first: usize, slopes: &[f64]| row.extend((first..).zip(slopes.iter().copied()));
            put(unknowns.thickness, &[in_block.z * piece.at.z / 2.0]);
            put(unknowns.width, &[in_block.y * piece.at.y / 2.0]);
            if is_outline {
                put(unknowns.bevel, &[in_block.dot(&piece.inset)]);
            } else {
                put(unknowns.skews + skew, &[skew_px_per_m]);
            }
            normal.add(&row, error_px, weight);
            row.clear();
        }
    }
}

impl Posterior {
    /// Standard deviations of a block's centre along the table frame's axes, or along the camera's.
    pub fn position_sd_m(&self, model: &Model, slot: Slot, in_camera: bool) -> Vector3<f64> {
        let unknowns = &self.unknowns;
        let pose = model.block_pose(slot);
        let frame = if in_camera { model.camera.table_from_camera } else { Pose::identity() };
        Vector3::from_fn(|axis, _| {
            let slope = frame * Vector3::ith(axis, 1.0);
            let in_block = pose.inverse_transform_vector(&slope);
            let about_layer = (pose.translation.vector - model.layers[slot.layer].centre_m).cross(&slope);
            let mut row = vec![(unknowns.spacing, in_block.y * slot.side())];
            let mut put = |first: usize, slopes: &[f64]| row.extend((first..).zip(slopes.iter().copied()));
            put(unknowns.block(slot), &[in_block.x, in_block.y]);
            put(unknowns.layer(slot.layer), &[slope.x, slope.y, slope.z, about_layer.z, about_layer.x, about_layer.y]);
            if in_camera {
                put(unknowns.camera, (-slope).as_slice());
                put(unknowns.focal, &[if axis == 2 { unknowns.pivot_depth_m } else { 0.0 }]);
                put(unknowns.camera + 3, slope.cross(&(pose.translation.vector - unknowns.pivot_m.coords)).as_slice());
            }
            self.factor.variance(&row).sqrt()
        })
    }
}
