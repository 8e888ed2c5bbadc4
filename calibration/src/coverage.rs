//! Which layers an arm reaches and a camera sees, worked out from a rig file alone.

use std::fmt;

use arm::{Joints, ToolEnd, solve_level};
use nalgebra::{Point3, Vector3};
use perception::Camera;
use rig::{Rig, RigError, markers, outside_workspace_m};
use serde::Serialize;
use tower::{Cuboid, SLOTS_PER_LAYER};

use crate::ArmEstimator;

/// The deepest push, the grip and the end of the pull, as an x for each end's tip.
const STATIONS: [(ToolEnd, f64); 3] = [(ToolEnd::Probe, -0.008), (ToolEnd::Jaws, -0.0375), (ToolEnd::Jaws, -0.15)];
/// The jaws hover this far above the slot that they fill.
const HEADROOM_M: f64 = 0.035;
/// A good game ends with a tower this many times as high as it began.
const GROWTH: f64 = 1.75;
/// A short arm may leave this share of a new tower below its reach, to build higher.
const UNREACHED_SHARE: f64 = 0.28;
const MOST_LAYERS: usize = 72;
/// The cosine of the most that a marker may be turned from the camera.
const LEAST_FACING: f64 = 0.4;
/// Other heights that are tried for the arm's base.
const RISER_STEP_M: f64 = 0.01;
const RISER_STEPS: i32 = 20;

/// Layers are counted from 1, and each list holds the first and last of each unbroken run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Coverage {
    /// Where a block can be pushed, pulled and placed.
    pub reached: Vec<[usize; 2]>,
    /// Where the whole layer is in the picture, and two of the tool's markers wherever it can work on it.
    pub seen: Vec<[usize; 2]>,
    /// How high the robot can build, seeing all below.
    pub highest_layer: usize,
    pub layers_at_start: usize,
    /// Whether the robot only pushes each block out, for a person to lift.
    pub needs_lifting: bool,
    /// The most blocks that leave room for a good game.
    pub recommended_blocks: usize,
    /// A height for the arm's base that reaches higher, if this one is too short for the set.
    pub recommended_base_z_m: Option<f64>,
}

impl Coverage {
    /// Refuses a set that the robot cannot push, which no layout would play.
    pub fn of(rig: &Rig) -> Result<Self, RigError> {
        rig.check_playable()?;
        let layers = layers_of(rig)?;
        let needs_lifting = !rig.can_grip();
        let can_push = layers.iter().take(rig.blocks().layers()).any(|&(reached, _)| reached);
        let layers_at_start = rig.blocks().layers();
        let highest_reached = |layers: &[(bool, bool)]| {
            let below = layers.iter().take_while(|(reached, _)| !reached).count();
            let reached = layers.iter().skip(below).take_while(|(reached, _)| *reached).count();
            if below as f64 <= UNREACHED_SHARE * layers_at_start as f64 { below + reached } else { 0 }
        };
        let built = if needs_lifting && can_push { MOST_LAYERS } else { highest_reached(&layers) };
        let highest_layer = layers.iter().take(built).take_while(|(_, seen)| *seen).count();
        let room_for = |highest: usize| (highest as f64 / GROWTH) as usize;
        let reach_from = |z_m: f64| {
            let mut raised = rig.clone();
            raised.arm.base_position_m[2] = z_m;
            layers_of(&raised).map_or(0, |layers| highest_reached(&layers))
        };
        let (z_m, mut recommended_base_z_m) = (rig.arm.base_position_m[2], None);
        let mut best = reach_from(z_m) + 1;
        let steps = if room_for(best) < layers_at_start && !needs_lifting { RISER_STEPS } else { 0 };
        for other_m in (1..=steps).flat_map(|step| [step, -step]).map(|step| z_m + f64::from(step) * RISER_STEP_M) {
            let reach = if other_m > rig.floor_z_m() { reach_from(other_m) } else { 0 };
            if reach > best {
                (best, recommended_base_z_m) = (reach, Some(other_m));
            }
        }
        Ok(Self {
            reached: runs(layers.iter().map(|layer| layer.0)),
            seen: runs(layers.iter().map(|layer| layer.1)),
            highest_layer,
            layers_at_start,
            needs_lifting,
            recommended_blocks: room_for(highest_layer) * SLOTS_PER_LAYER,
            recommended_base_z_m,
        })
    }

    /// Whether even one move can be made.
    pub fn is_playable(&self) -> bool {
        self.highest_layer > self.layers_at_start
    }
}

/// Whether each layer is reached, and whether it is seen.
fn layers_of(rig: &Rig) -> Result<Vec<(bool, bool)>, RigError> {
    let (model, camera, size) = (ArmEstimator::for_rig(rig, rig.kinematics()?), rig.camera.model(), rig.blocks().size);
    let held = rig.held_joint();
    let solve = |end: ToolEnd, [x_m, y_m]: [f64; 2], z_m: f64| {
        let mut start_rad = rig.park_rad();
        start_rad[rig.arm.joints.len() - 1] = rig.tool().roll_rad(end);
        let tip_at = |joints_rad: &Joints| model.table_from_tool(joints_rad) * rig.tool().tool_from_level(end, z_m);
        solve_level(&model.nominal, held, &start_rad, &Vector3::new(x_m, y_m, z_m), tip_at)
            .filter(|joints_rad| outside_workspace_m(&model.nominal, rig.floor_z_m(), joints_rad) == 0.0)
    };
    let mut stations = Vec::from(STATIONS.map(|(end, x_m)| (end, [x_m, 0.0])));
    stations.retain(|(end, _)| *end == ToolEnd::Probe || rig.can_grip());
    let stations = if rig.tool().finger.is_some() { arm::Finger::STATIONS.into() } else { stations };
    let layer = |layer: usize| {
        let z_m = (layer as f64 + 0.5) * size.thickness_m;
        let poses: Vec<_> = stations.iter().map(|&(end, at_m)| Some((end, solve(end, at_m, z_m)?))).collect();
        let mut gripping = stations.iter().filter(|(end, _)| *end == ToolEnd::Jaws);
        let hovers = gripping.all(|&(end, at_m)| solve(end, at_m, z_m + HEADROOM_M - size.thickness_m / 2.0).is_some());
        let radius_m = size.length_m * std::f64::consts::FRAC_1_SQRT_2;
        let slab = Cuboid::between([-radius_m, -radius_m, z_m], [radius_m, radius_m, z_m + size.thickness_m / 2.0]);
        let shows_tool =
            poses.iter().flatten().all(|(end, joints_rad)| markers_shown(&camera, &model, *end, joints_rad, 0.0) >= 2);
        let shows_layer = slab.corners().iter().all(|corner| is_in_picture(&camera, corner, 0.0));
        let is_reached = hovers && poses.iter().all(Option::is_some);
        (is_reached, shows_layer && (shows_tool || !is_reached))
    };
    Ok((0..MOST_LAYERS).map(layer).collect())
}

/// How many of the markers on an end's card face the camera, unhidden and this far inside its picture.
pub fn markers_shown(
    camera: &Camera,
    model: &ArmEstimator,
    end: ToolEnd,
    joints_rad: &Joints,
    margin_px: f64,
) -> usize {
    let (tool, boxes) = (model.table_from_tool(joints_rad), model.boxes(joints_rad));
    let eye_m = Point3::from(camera.table_from_camera.translation.vector);
    let shows = |marker: &perception::live::Marker| {
        let pose = tool * marker.tool_from_marker;
        let just_before = pose * Point3::new(0.0, 0.0, 0.002);
        pose.inverse_transform_point(&eye_m).coords.normalize().z > LEAST_FACING
            && markers::corners(marker).iter().all(|corner| is_in_picture(camera, &(tool * corner), margin_px))
            && !boxes.iter().any(|part| part.blocks_line(&eye_m, &just_before))
    };
    markers::card(&model.nominal.tool, end).filter(shows).count()
}

fn is_in_picture(camera: &Camera, point_m: &Point3<f64>, margin_px: f64) -> bool {
    let within = |at_px: f64, size_px: u32| (margin_px..f64::from(size_px) - margin_px).contains(&at_px);
    let lens = camera.intrinsics;
    // Far outside the picture, distortion's polynomial folds points back into it.
    let pinhole = Camera { intrinsics: perception::Intrinsics { distortion: [0.0; 5], ..lens }, ..*camera };
    let near = |pixel: &nalgebra::Point2<f64>| {
        pinhole.project(point_m).is_some_and(|plain| (plain - pixel).norm() < lens.focal_px[0] / 4.0)
    };
    camera
        .project(point_m)
        .filter(near)
        .is_some_and(|pixel| within(pixel.x, lens.width_px) && within(pixel.y, lens.height_px))
}

fn runs(flags: impl Iterator<Item = bool>) -> Vec<[usize; 2]> {
    let layers: Vec<usize> = (1..).zip(flags).filter_map(|(layer, flag)| flag.then_some(layer)).collect();
    layers.chunk_by(|below, above| below + 1 == *above).map(|run| [run[0], run[run.len() - 1]]).collect()
}

impl fmt::Display for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |runs: &[[usize; 2]]| {
            let runs: Vec<_> = runs.iter().map(|[first, last]| format!("{first}–{last}")).collect();
            if runs.is_empty() { "no layer".into() } else { format!("layers {}", runs.join(", ")) }
        };
        write!(out, "The arm reaches {}, and the camera sees {}.", list(&self.reached), list(&self.seen))?;
        let (start, highest) = (self.layers_at_start, self.highest_layer);
        if self.is_playable() {
            write!(out, " The tower of {start} layers can grow to {highest}.")?;
            if self.needs_lifting {
                write!(out, " The robot pushes its blocks out, and a person lifts them to the top.")?;
            }
        } else if self.reached.first() == Some(&[1, highest]) && self.recommended_blocks >= 3 * SLOTS_PER_LAYER {
            write!(out, " A set of {start} layers is too tall for this arm.")?;
        } else {
            write!(
                out,
                " A tower of {start} layers cannot be played: check the arm's and the camera's places against docs/rig.md."
            )?;
        }
        if (3 * SLOTS_PER_LAYER..start * SLOTS_PER_LAYER).contains(&self.recommended_blocks) && !self.needs_lifting {
            write!(out, " For a whole game, play with {} blocks (`blocks.count`).", self.recommended_blocks)?;
        }
        match self.recommended_base_z_m {
            Some(z_m) => {
                write!(out, " A riser that puts the arm's base at z = {:.0} mm would reach higher.", z_m * 1e3)
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_that_cannot_be_played_is_blamed_and_not_the_layout() {
        let mut rig = Rig::preset("so101").unwrap();
        rig.blocks.count = 72;
        assert!(Coverage::of(&rig).unwrap().to_string().contains("A set of 24 layers is too tall"));
        for size_m in [(0.05, 0.0165, 0.009), (0.18, 0.06, 0.036)] {
            (rig.blocks.length_m, rig.blocks.width_m, rig.blocks.thickness_m) = size_m;
            assert!(Coverage::of(&rig).unwrap_err().to_string().contains("`blocks`: the probe and the platter take"));
        }
        (rig.blocks.length_m, rig.blocks.width_m, rig.blocks.thickness_m) = (0.051, 0.017, 0.01);
        assert!(Coverage::of(&rig).unwrap().needs_lifting);
    }

    #[test]
    fn a_sunken_arm_is_offered_a_riser_and_a_misaimed_camera_is_noticed() {
        let rig = Rig::preset("wx250s").unwrap();
        let planned = Coverage::of(&rig).unwrap();
        assert!(planned.highest_layer >= 32 && planned.recommended_blocks >= 54, "{planned}");

        let mut sunken = rig.clone();
        sunken.arm.base_position_m[2] -= 0.12;
        let short = Coverage::of(&sunken).unwrap();
        assert!(short.recommended_blocks < 54 && short.recommended_base_z_m > Some(0.0), "{short}");

        let mut misaimed = rig;
        misaimed.camera.position_m[2] += 0.25;
        let blind = Coverage::of(&misaimed).unwrap();
        assert!(!blind.is_playable() && blind.seen[0][0] > 1 && blind.reached == planned.reached, "{blind}");
    }
}
