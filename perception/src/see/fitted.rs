//! Moves a tower that was found on the map of faces onto the picture's edges, where those can be trusted.

use nalgebra::{Point3, UnitQuaternion, Vector3};
use opencv::core::Mat;
use opencv::prelude::*;
use std::f64::consts::FRAC_PI_2;
use tower::geometry::wrap_to;
use tower::{Pose, Slot};

use super::count;
use super::seen::SeeError;
use crate::find::{Found, length_px};
use crate::fit::{self, FINE, Model, Posterior, Prior, ROUGH, Readings, Round, Shot, Slack, SlotSet, adjust, bit};
use crate::raster::{Raster, scaled};

/// The fit works best where a block is about this long: seams are sharp, and grain is averaged away.
const LENGTH_PX: f64 = 150.0;
/// Print and grain have misled the fit if the map then agrees with less than this share of what it did.
const LEAST_KEPT: f64 = 0.9;

/// A tower seen less than this far from square on is also tried at these other headings.
const FACE_ON_RAD: f64 = 0.3;
const SWINGS_DEG: [f64; 5] = [0.0, -5.0, 5.0, -10.0, 10.0];

pub(super) struct Fitted {
    /// With the picture as it is scaled for the fit.
    pub model: Model,
    pub shots: [Shot; 1],
    pub prior: Prior,
    /// Whether the blocks lie on the picture's edges, and not only on the map.
    pub has_edges: bool,
    found: Found,
}

impl Fitted {
    /// `turns` are the clockwise quarter turns that were made of the owner's picture.
    pub fn new(found: Found, bgr: &Mat, turns: usize) -> Result<Self, SeeError> {
        let picture = scaled(bgr, (LENGTH_PX / length_px(&found.model)).min(1.0))?;
        let (mut model, mut prior) = (found.model.clone(), Prior { slack: Slack::PLAYED, ..found.prior.clone() });
        for camera in [&mut model.camera, &mut prior.centre.camera] {
            camera.intrinsics = camera.intrinsics.resized(picture.cols() as u32, picture.rows() as u32);
        }
        let mut fitted =
            Self { model, shots: [Shot::new(Raster::from_bgr(&picture)?, Vec::new())], prior, has_edges: true, found };
        count::settle(&mut fitted.model, &fitted.found, &fitted.shots, turns)?;
        let readings = Readings::take(&fitted.model, &fitted.shots);
        let is_filled =
            |slot: &Slot| fitted.filling(*slot).into_iter().flatten().sum::<f64>() + readings.odds(*slot) >= 0.0;
        fitted.model.fill(fitted.model.slots().filter(is_filled).map(bit).sum());
        fit::learn_grain(&fitted.model, &mut fitted.shots);
        let agreement = |fitted: &Self| fitted.agreements().iter().sum::<f64>();
        let (on_map, before) = (fitted.model.clone(), agreement(&fitted));
        fitted.has_edges = fitted.refine().is_some() && agreement(&fitted) > LEAST_KEPT * before;
        tracing::debug!(fitted.has_edges, ?fitted.model.size, "fitted the edges");
        if !fitted.has_edges {
            fitted.model = on_map;
        }
        Ok(fitted)
    }

    fn refine(&mut self) -> Option<()> {
        let Self { model, shots, prior, .. } = self;
        let disorder = model.disorder();
        prior.slack = Slack::PLAYED.scaled(disorder, 1.0);
        adjust(model, shots, prior, &[Round { layers: 1.0, ..ROUGH[0] }, ROUGH[1], FINE[0]])?;
        swing(model, shots, prior);
        prior.slack = Slack::PLAYED.scaled(model.disorder(), model.disorder());
        adjust(model, shots, prior, &FINE[..2])?;
        Readings::take(model, shots).place(model, model.filled());
        fit::slide_strays(model, shots, SlotSet::MAX);
        fit::snap(model, shots, model.filled(), model.filled());
        adjust(model, shots, prior, &FINE[..2]).map(drop)
    }

    /// The last and finest rounds, once the slots are settled.
    pub fn finish(&mut self) -> Option<Posterior> {
        self.prior.slack.is_squared = true;
        let mut model = self.model.clone();
        let posterior = adjust(&mut model, &self.shots, &self.prior, if self.has_edges { &FINE } else { &FINE[..1] });
        if self.has_edges {
            self.model = model;
        }
        posterior
    }

    pub fn agreements(&self) -> Vec<f64> {
        self.found.agreements(&self.model)
    }

    /// The map's log odds that a slot is filled, by its end and by its side.
    pub fn filling(&self, slot: Slot) -> [Option<f64>; 2] {
        self.found.filling(&self.model, slot)
    }
}

/// Tries a tower that is seen face-on at other headings. Its one face hardly tells the heading; what shows
/// through its gaps does, but only once the heading is nearly right.
fn swing(model: &mut Model, shots: &[Shot], prior: &Prior) {
    let eye_m = model.camera.table_from_camera.translation.vector;
    let bearing_rad = eye_m.y.atan2(eye_m.x);
    let aside_rad = wrap_to(bearing_rad, FRAC_PI_2);
    if aside_rad.abs() > FACE_ON_RAD {
        return;
    }
    let face_m =
        Pose::rotation(Vector3::z() * (bearing_rad - aside_rad)) * Point3::new(model.size.length_m / 2.0, 0.0, 0.0);
    let swung = SWINGS_DEG.into_iter().filter_map(|swing_deg| {
        let mut swung = model.clone();
        let turn = UnitQuaternion::new(Vector3::z() * f64::to_radians(swing_deg));
        swung.camera.table_from_camera.append_rotation_wrt_point_mut(&turn, &face_m);
        adjust(&mut swung, shots, prior, &[ROUGH[1], FINE[0]])?;
        Some((fit::support(&swung, shots).evidence, swung))
    });
    if let Some((_, best)) = swung.max_by(|a, b| a.0.total_cmp(&b.0)) {
        *model = best;
    }
}
