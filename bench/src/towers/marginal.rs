//! Whether a tower that may sleep falls just when one that is kept awake does, on towers that only just stand.

use std::f64::consts::{PI, TAU};
use std::fmt;

use nalgebra::Vector3;
use physics::rigid::{Body, Shape};
use physics::{Block, PlatterMotion, STEP_S, TowerWorld, Variation, draw_set};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tower::{BlockSet, BlockSize, Cuboid, Layout, Pose, SLOTS_PER_LAYER, Slot, Tower};

use crate::{RunError, Runner, Seeds};

const SIZE: BlockSize = BlockSize::CLASSIC;
/// How far inside its support the weight above one layer lies, at least and at most.
const MARGINS_M: [f64; 2] = [0.03e-3, 3e-3];
/// The tower stands untouched first, and is then disturbed and watched.
const BEFORE_S: f64 = 0.5;
const WHOLE_S: f64 = 7.0;

/// Each is sized so that some towers fall and others do not.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Disturbance {
    HalfTurn {
        seconds: f64,
    },
    /// Toward the edge that the weight is near, over two seconds.
    Tilt {
        rad: f64,
    },
    /// A finger pushes the top that way, and leaves.
    Nudge {
        by_m: f64,
    },
    /// A block is let fall on the top, this far that way.
    Load {
        aside_m: f64,
    },
}

#[derive(Serialize, Deserialize)]
struct Trial {
    disturbance: Disturbance,
    /// Kept awake, and allowed to sleep.
    fell: [bool; 2],
    asleep_share: f64,
    /// Between the two towers at the end, if both stand.
    apart_m: Option<f64>,
}

#[derive(Serialize)]
pub struct Report {
    towers: usize,
    fell_awake: usize,
    fell_when_allowed_to_sleep: usize,
    seeds_that_differ: Vec<u64>,
    asleep_share: f64,
    farthest_apart_mm: f64,
}

pub fn run(runner: &Runner, seeds: Seeds) -> Result<Report, RunError> {
    let trials = runner.run("sleep", &(), seeds, try_seed)?;
    let fell = |which: usize| trials.iter().filter(|trial| trial.fell[which]).count();
    let differing = seeds.iter().zip(&trials).filter(|(_, trial)| trial.fell[0] != trial.fell[1]);
    Ok(Report {
        towers: trials.len(),
        fell_awake: fell(0),
        fell_when_allowed_to_sleep: fell(1),
        seeds_that_differ: differing.map(|(seed, _)| seed).collect(),
        asleep_share: trials.iter().map(|trial| trial.asleep_share).sum::<f64>() / trials.len() as f64,
        farthest_apart_mm: 1e3 * trials.iter().filter_map(|trial| trial.apart_m).fold(0.0, f64::max),
    })
}

fn try_seed(seed: u64) -> Trial {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let layers = random.random_range(12..=30);
    let pivot = 2 * random.random_range(0..layers / 2 - 2);
    let mut margin_m = MARGINS_M[0] * (MARGINS_M[1] / MARGINS_M[0]).powf(random.random());
    let world = loop {
        match overhanging(seed, layers, pivot, margin_m) {
            Some(world) => break world,
            None => margin_m *= 1.5,
        }
    };
    let (size, above_m) = (random.random_range(0.3..3.0), (layers - pivot) as f64 * SIZE.thickness_m);
    let disturbance = match seed % 4 {
        0 => Disturbance::HalfTurn { seconds: random.random_range(2.0..6.0) },
        1 => Disturbance::Tilt { rad: size * margin_m / (above_m / 2.0) },
        2 => Disturbance::Nudge { by_m: 2.0 * size * margin_m },
        _ => Disturbance::Load { aside_m: random.random_range(-0.02..0.02) },
    };
    let [(awake, _), (sleepy, asleep_share)] =
        [true, false].map(|is_kept| disturb(world.clone(), is_kept, disturbance));
    let distance_m = |(a, b): (&Pose, &Pose)| (a.translation.vector - b.translation.vector).norm();
    let apart_m = awake.as_ref().zip(sleepy.as_ref()).map(|(a, b)| a.iter().zip(b).map(distance_m).fold(0.0, f64::max));
    Trial { disturbance, fell: [awake.is_none(), sleepy.is_none()], asleep_share, apart_m }
}

/// All above a lone centre block is shifted along y, until its weight is this near to that block's edge. `None` if it falls.
fn overhanging(seed: u64, layers: usize, pivot: usize, margin_m: f64) -> Option<TowerWorld> {
    let mut layout = Layout::full(layers);
    [0, 2].into_iter().for_each(|side| layout.set(Slot::new(pivot, side), false));
    let mut tower = Tower::ideal(SIZE, &layout, &Pose::identity());
    let blocks =
        draw_set(BlockSet { count: tower.blocks.len(), size: SIZE, slant_m: 0.0 }, Variation::draw(SIZE, seed), seed);
    let first_above = SLOTS_PER_LAYER * pivot + 1;
    let above = || blocks.iter().zip(&tower.blocks).skip(first_above);
    let centre_m = above().map(|(block, placed)| block.mass_kg * placed.pose.translation.y).sum::<f64>()
        / above().map(|(block, _)| block.mass_kg).sum::<f64>();
    let shift = Pose::translation(0.0, blocks[first_above - 1].size.width_m / 2.0 - margin_m - centre_m, 0.0);
    tower.blocks[first_above..].iter_mut().for_each(|placed| placed.pose = shift * placed.pose);
    let world = TowerWorld::stacked(blocks, &tower);
    (world.is_resting() && top(&world).translation.z > (layers as f64 - 1.5) * SIZE.thickness_m).then_some(world)
}

/// Of the middle block of the top layer.
fn top(world: &TowerWorld) -> Pose {
    world.pose(world.blocks().len() - 2)
}

/// The poses at the end unless it fell, and the share of the time for which it slept.
fn disturb(mut world: TowerWorld, is_kept_awake: bool, disturbance: Disturbance) -> (Option<Vec<Pose>>, f64) {
    world.keep_awake(is_kept_awake);
    let (start, steps, mut asleep) = (top(&world), (WHOLE_S / STEP_S) as u32, 0);
    let corners = (0..world.blocks().len()).rev().take(SLOTS_PER_LAYER).flat_map(|block| world.cuboid(block).corners());
    let back_m = corners.fold(f64::INFINITY, |least_m, corner| corner.y.min(least_m));
    let finger_at = |in_m: f64| Pose::translation(start.translation.x, back_m + in_m, start.translation.z);
    let tip = Shape::cuboid(&Cuboid::between([-0.03, -0.01, -0.003], [0.03, 0.0, 0.003]), 0.4);
    let finger = world.bodies.add(Body::driven(finger_at(-0.003)), [tip]);
    for step in 0..steps {
        let time_s = f64::from(step) * STEP_S - BEFORE_S;
        match disturbance {
            _ if time_s < 0.0 => {}
            Disturbance::HalfTurn { seconds } => {
                let phase_rad = TAU * (time_s / seconds).min(1.0);
                world.set_platter_motion(PlatterMotion {
                    rate_rad_s: PI / seconds * (1.0 - phase_rad.cos()),
                    acceleration_rad_s2: 2.0 * (PI / seconds).powi(2) * phase_rad.sin(),
                    ..PlatterMotion::STILL
                });
            }
            Disturbance::Tilt { rad } => {
                let tilt = Vector3::new(0.0, rad * (time_s / 2.0).min(1.0), -1.0);
                world.set_platter_motion(PlatterMotion { tilt, ..PlatterMotion::STILL });
            }
            Disturbance::Nudge { by_m } => {
                let reach = (PI * (time_s / 3.0).min(1.0)).sin();
                world.bodies.drive(finger, finger_at(reach * (by_m + 0.003) - 0.003));
            }
            Disturbance::Load { aside_m } if time_s < STEP_S / 2.0 => {
                let pose = Pose::translation(0.0, aside_m, SIZE.thickness_m + 0.001) * start;
                let shape = Cuboid { pose: Pose::identity(), half_extents_m: SIZE.half_extents_m() };
                let load = Body::solid(pose, Block::nominal(SIZE).mass_kg, &shape).able_to_sleep();
                world.bodies.add(load, [Shape::cuboid(&shape, 0.3)]);
            }
            Disturbance::Load { .. } => {}
        }
        world.step();
        asleep += u32::from(world.is_resting());
        if start.translation.z - top(&world).translation.z > SIZE.thickness_m {
            return (None, f64::from(asleep) / f64::from(step + 1));
        }
    }
    (Some(world.poses()), f64::from(asleep) / f64::from(steps))
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{} simulated towers that only just stood were turned, tilted, nudged or loaded.", self.towers)?;
        writeln!(
            out,
            "Kept awake, {} fell. Allowed to sleep, {} fell.",
            self.fell_awake, self.fell_when_allowed_to_sleep
        )?;
        writeln!(out, "Seeds on which only one fell: {:?}.", self.seeds_that_differ)?;
        let (asleep, apart_mm) = (100.0 * self.asleep_share, self.farthest_apart_mm);
        write!(
            out,
            "They slept for {asleep:.0}% of the time. Where both stood, they ended within {apart_mm:.3} mm of each other."
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn some_fall_and_some_stand_and_sleep_changes_neither() {
        let report = run(&Runner::default(), Seeds::up_to(12)).unwrap();
        assert!((1..12).contains(&report.fell_awake) && report.asleep_share > 0.1);
        assert_eq!(report.seeds_that_differ, [0; 0]);
    }
}
