//! `jenga bench calibration`: from a ruler's rig file to where the probe really goes.

use std::fmt;

use arm::ToolEnd;
use controller::routine::{Finding, Routine};
use nalgebra::Vector3;
use rig::{Rig, RigError};
use serde::{Deserialize, Serialize};
use sim::lockstep::{calibrate, perform};
use sim::{Errors, Setup, World};
use tower::{SLOTS_PER_LAYER, Slot};

use super::games::GamesError;
use crate::{Runner, Seeds, cpu_timed};

/// Blocks that are aimed at on each seed.
const MARKS: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    pub rig: Rig,
    pub errors: Errors,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub seed: u64,
    /// Why the calibration was refused, or the aiming ended early.
    pub failure: Option<String>,
    pub game_time_s: f64,
    pub cpu_s: f64,
    /// What the routine said was left.
    pub reported_error_mm: f64,
    pub residual_px: f64,
    /// Each against the truth.
    pub focal_error_percent: f64,
    pub camera_error_mm: f64,
    pub cell_error_percent: f64,
    pub spring_error_percent: f64,
    pub reach_error_mm: f64,
    /// From the middle of a block's true end to the true tip: farther off than believed, sideways, and up.
    pub misses_mm: Vec<[f64; 3]>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub failures: usize,
    pub marks: usize,
    /// The median and the 95th percentile.
    pub miss_mm: [f64; 2],
    pub depth_error_mm: [f64; 2],
    pub share_within_1_mm: f64,
    pub share_within_2_mm: f64,
    pub seeds: Vec<Row>,
}

pub fn run(runner: &Runner, settings: &Settings, seeds: Seeds) -> Result<Report, GamesError> {
    let trial = |seed| {
        let mut row = Row { seed, ..Row::default() };
        let tried = try_seed(settings, &mut row);
        Row { failure: tried.unwrap_or_else(|error| Some(error.to_string())), ..row }
    };
    let rows = runner.run("calibration", settings, seeds, trial)?;
    let sorted = |of: fn(&[f64; 3]) -> f64| {
        let mut values: Vec<f64> = rows.iter().flat_map(|row| &row.misses_mm).map(of).collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let (misses_mm, depths_mm) = (sorted(|miss| miss[1].hypot(miss[2])), sorted(|miss| miss[0].abs()));
    let spread = |values: &[f64]| {
        [0.5, 0.95].map(|share| values.get((values.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN))
    };
    // A mark that was never reached counts as missed.
    let share_within = |mm: f64| misses_mm.partition_point(|&miss| miss <= mm) as f64 / (MARKS * rows.len()) as f64;
    Ok(Report {
        failures: rows.iter().filter(|row| row.failure.is_some()).count(),
        marks: misses_mm.len(),
        miss_mm: spread(&misses_mm),
        depth_error_mm: spread(&depths_mm),
        share_within_1_mm: share_within(1.0),
        share_within_2_mm: share_within(2.0),
        seeds: rows,
    })
}

fn try_seed(Settings { rig, errors }: &Settings, row: &mut Row) -> Result<Option<String>, RigError> {
    let (seed, errors) = (row.seed, *errors);
    let (performed, cpu_s) = cpu_timed(|| calibrate(rig, &Setup { seed, errors, ..Setup::default() }));
    let performed = performed?;
    (row.game_time_s, row.cpu_s) = (performed.played.game_time_s, cpu_s);
    let (found, truth) = (performed.calibration()?, performed.world.true_calibration());
    let percent = |found: f64, truth: f64| 100.0 * (found / truth - 1.0);
    // Which way the table frame faces is a matter of choice.
    let from_axis_m = |camera: &perception::Camera| {
        let position_m = camera.table_from_camera.translation.vector;
        nalgebra::Vector2::new(position_m.xy().norm(), position_m.z)
    };
    (row.reported_error_mm, row.residual_px) = (found.measured.error_m * 1e3, found.residual_px);
    row.focal_error_percent = percent(found.camera.intrinsics.focal_px[0], truth.camera.intrinsics.focal_px[0]);
    row.camera_error_mm = (from_axis_m(&found.camera) - from_axis_m(&truth.camera)).norm() * 1e3;
    row.cell_error_percent = percent(found.newtons_per_unit, truth.newtons_per_unit);
    row.spring_error_percent = percent(found.measured.probe_spring_n_per_m, truth.measured.probe_spring_n_per_m);
    row.reach_error_mm = (found.measured.probe_reach_m - truth.measured.probe_reach_m) * 1e3;

    let mut world = World::as_assembled(rig, Setup { seed, errors, ..Setup::default() }, &[])?;
    world.hand_over(found.applied_to(world.rig()));
    let layers = rig.blocks().layers();
    let slot = |mark: usize| {
        Slot::new((mark * layers / MARKS + seed as usize % 3) % layers, (mark + seed as usize) % SLOTS_PER_LAYER)
    };
    let aimed = perform(world, Routine::Aim { slots: (0..MARKS).map(slot).collect() }, |finding, world| {
        if let Finding::Aimed { gap_m, .. } = finding {
            row.misses_mm.extend(miss_m(world, *gap_m).map(|miss_m| <[f64; 3]>::from(miss_m * 1e3)));
        }
    })?;
    Ok(aimed.played.fault)
}

/// Against the nearest end of any block.
fn miss_m(world: &World, gap_m: f64) -> Option<Vector3<f64>> {
    let tip_m = world.tip(ToolEnd::Probe).translation.vector.into();
    let misses_m = world.blocks().into_iter().map(|block| {
        let local_m = block.pose.inverse_transform_point(&tip_m);
        Vector3::new(local_m.x.abs() - block.half_extents_m.x - gap_m, -local_m.y * local_m.x.signum(), local_m.z)
    });
    misses_m.min_by(|a, b| a.norm().total_cmp(&b.norm()))
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Simulated calibrations, against the truth\n")?;
        writeln!(out, " seed  time s  CPU s  left px  left mm  focal %  camera mm  cell %  spring %  reach mm")?;
        for row in &self.seeds {
            let Row { seed, game_time_s, cpu_s, residual_px, reported_error_mm, focal_error_percent, .. } = row;
            let Row { camera_error_mm, cell_error_percent, spring_error_percent, reach_error_mm, failure, .. } = row;
            writeln!(
                out,
                "{seed:>5}  {game_time_s:>6.0}  {cpu_s:>5.1}  {residual_px:>7.2}  {reported_error_mm:>7.2}  {focal_error_percent:>+7.2}  \
                 {camera_error_mm:>9.2}  {cell_error_percent:>+6.1}  {spring_error_percent:>+8.1}  {reach_error_mm:>+8.2}  {}",
                failure.as_deref().unwrap_or_default()
            )?;
        }
        if self.marks == 0 {
            return write!(out, "\nThe probe reached no block. Seeds that failed: {}.", self.failures);
        }
        let ([median, p95], [depth_median, depth_p95]) = (self.miss_mm, self.depth_error_mm);
        writeln!(
            out,
            "\nThe probe at {} blocks, from the middle of the end: median {median:.2} mm, 95% within {p95:.2} mm",
            self.marks
        )?;
        let [within_1, within_2] = [self.share_within_1_mm, self.share_within_2_mm].map(|share| share * 100.0);
        writeln!(
            out,
            "Within 1 mm: {within_1:.0}%. Within 2 mm: {within_2:.0}%. Seeds that failed: {}.",
            self.failures
        )?;
        write!(
            out,
            "Its distance from the block, before any touch: median {depth_median:.2} mm off, 95% within {depth_p95:.2} mm"
        )
    }
}
