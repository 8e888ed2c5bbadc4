//! Lanes: the straight lines along which blocks are pushed, pulled and placed, and turning the
//! table so that the arm can run along one.

use std::f64::consts::PI;

use arm::ToolEnd;
use nalgebra::{Translation3, Vector3};
use tower::geometry::{table_from_platter, upright, wrap, yaw_rad};
use tower::{Pose, Slot};

use super::Robot;

/// The farthest that the probe's tip goes toward the table's axis, and the farthest back that
/// the jaws go with a block in them.
const DEEPEST_X_M: f64 = -0.008;
const FARTHEST_BACK_X_M: f64 = -0.15;
/// Above the slot being filled, for hovering there.
const HEADROOM_M: f64 = 0.035;

/// A slot's line of travel.
#[derive(Clone, Copy, Debug)]
pub struct Lane {
    pub slot: Slot,
    /// Upright, at the block's centre, in the platter frame. Its x points away from the arm.
    pub pose: Pose,
}

impl Lane {
    pub fn new(slot: Slot, block: &Pose) -> Self {
        Self { slot, pose: upright(block.translation.vector, yaw_rad(block)) }
    }

    /// The same line, entered from its other end.
    pub fn reversed(self) -> Self {
        Self { pose: self.pose * upright(Vector3::zeros(), PI), ..self }
    }

    /// The same line, about a block that has slid along it.
    pub fn slid(self, along_m: f64) -> Self {
        Self { pose: self.pose * Translation3::new(along_m, 0.0, 0.0), ..self }
    }

    /// The lane of a block that has been seen again, entered from the same end as this one.
    pub fn through(self, block: &Pose) -> Self {
        let lane = Self::new(self.slot, block);
        if wrap(yaw_rad(block) - yaw_rad(&self.pose)).abs() < PI / 2.0 { lane } else { lane.reversed() }
    }

    /// A point of the platter frame, in the lane's.
    pub fn local_m(&self, point_m: &Vector3<f64>) -> Vector3<f64> {
        self.pose.inverse_transform_point(&(*point_m).into()).coords
    }
}

/// A lane as it lies with the table at some angle.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub table_from_lane: Pose,
}

impl Run {
    /// The point this far ahead of the block's centre and this far above it.
    pub fn at(&self, along_m: f64, up_m: f64) -> Vector3<f64> {
        (self.table_from_lane * Pose::translation(along_m, 0.0, up_m)).translation.vector
    }

    /// The point of the lane that has this x in the table frame.
    pub fn at_x(&self, x_m: f64, up_m: f64) -> Vector3<f64> {
        self.at((x_m - self.table_from_lane.translation.x) / yaw_rad(&self.table_from_lane).cos(), up_m)
    }

    pub fn local_m(&self, tip: &Pose) -> Vector3<f64> {
        self.table_from_lane.inv_mul(tip).translation.vector
    }
}

impl Robot {
    /// The table angle at which a lane points straight away from the arm's waist, so that a
    /// stroke along it needs only joints that gravity holds against their play.
    pub(super) fn radial_angle_rad(&self, lane: &Lane) -> f64 {
        let waist_m = self.body().model.waist_m().xy();
        let left_of_axis_m = -lane.local_m(&Vector3::zeros()).y;
        let heading_rad = (-waist_m.y).atan2(-waist_m.x) + (left_of_axis_m / waist_m.norm()).clamp(-1.0, 1.0).asin();
        self.angle_for_heading(lane, heading_rad)
    }

    /// The table angle that gives a lane this heading, or the nearest within the table's travel.
    pub(super) fn angle_for_heading(&self, lane: &Lane, heading_rad: f64) -> f64 {
        let travel_rad = self.rig.table_travel_rad();
        wrap(heading_rad - yaw_rad(&lane.pose) - self.table_error_rad).clamp(-travel_rad, travel_rad)
    }

    /// Whichever end of the lane needs less turning.
    pub(super) fn nearer_end(&self, lane: Lane) -> Lane {
        let now_rad = self.body().table.at.x;
        let turn_rad = |lane: &Lane| (self.radial_angle_rad(lane) - now_rad).abs();
        if turn_rad(&lane) <= turn_rad(&lane.reversed()) { lane } else { lane.reversed() }
    }

    pub(super) fn run_at(&self, lane: &Lane, table_rad: f64) -> Run {
        let farther = Translation3::from(self.line_of_sight() * self.depth.mean_m());
        Run { table_from_lane: farther * table_from_platter(table_rad + self.table_error_rad) * lane.pose }
    }

    /// The level direction from the camera to the tower.
    pub(super) fn line_of_sight(&self) -> Vector3<f64> {
        -self.camera.table_from_camera.translation.vector.xy().try_normalize(0.0).unwrap_or_default().push(0.0)
    }

    /// The lane as it lies now.
    pub(super) fn run(&self, lane: &Lane) -> Run {
        let table_rad = self.body().table.at.x;
        self.run_at(lane, table_rad)
    }

    pub(super) fn reaches(&self, end: ToolEnd, x_m: f64, z_m: f64) -> bool {
        self.solve(end, &self.rig.park_rad(), &Vector3::new(x_m, 0.0, z_m)).is_some()
    }

    pub(super) fn jaws_reach(&self, z_m: f64) -> bool {
        [-self.rig.blocks.length_m / 2.0, FARTHEST_BACK_X_M]
            .into_iter()
            .all(|x_m| self.reaches(ToolEnd::Jaws, x_m, z_m))
    }

    pub(super) fn reaches_top(&self) -> bool {
        self.jaws_reach(self.tower().top_m() + HEADROOM_M)
    }

    /// The blocks that the arm cannot take: all of them once it cannot reach the top, unless a person places for it.
    pub(super) fn out_of_reach(&self, has_helper: bool) -> Vec<Slot> {
        let tower = self.tower();
        let can_place = has_helper || self.reaches_top();
        let layer_in_reach: Vec<bool> = (0..tower.layout().height())
            .map(|layer| tower.layer_pose(layer).map(|pose| pose.translation.z))
            .map(|z_m| {
                can_place
                    && z_m.is_some_and(|z_m| self.jaws_reach(z_m) && self.reaches(ToolEnd::Probe, DEEPEST_X_M, z_m))
            })
            .collect();
        let slots = tower.blocks.iter().map(|block| block.slot);
        slots.filter(|slot| !layer_in_reach[slot.layer] || self.given_up.contains(slot)).collect()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use arm::Tool;
    use rig::Rig;
    use tower::{Cuboid, Layout, Tower};

    use super::*;
    use crate::body::Body;

    pub fn robot_with_tower(layers: usize) -> Robot {
        robot_on("wx250s", layers)
    }

    pub fn robot_on(preset: &str, layers: usize) -> Robot {
        let rig = Rig::preset(preset).unwrap();
        let mut body = Body::new(&rig, rig.kinematics().unwrap(), crate::event::Devices::ALL);
        let base = upright(Vector3::new(0.002, -0.002, 0.0), 0.7);
        body.tower = Tower::ideal(rig.blocks().size, &Layout::full(layers), &base);
        Robot::new(&rig, Rc::new(RefCell::new(body)))
    }

    #[test]
    fn a_lined_up_lane_passes_through_the_waist() {
        let robot = robot_with_tower(2);
        for block in robot.tower().blocks {
            let lane = Lane::new(block.slot, &block.pose);
            for lane in [lane, lane.reversed()] {
                let waist_m = robot.body().model.waist_m();
                let seen_from_block_m = robot.run_at(&lane, robot.radial_angle_rad(&lane)).local_m(&waist_m.into());
                assert!(seen_from_block_m.y.abs() < 1e-9 && seen_from_block_m.x < -0.4, "{}", block.slot);
            }
        }
    }

    #[test]
    fn the_preset_builds_to_33_layers_and_no_higher() {
        assert_eq!(robot_with_tower(32).out_of_reach(false).len(), 0);
        assert_eq!(robot_with_tower(33).out_of_reach(false).len(), 33 * 3);
        assert_eq!(robot_with_tower(33).out_of_reach(true).len(), 0);
    }

    /// The layout's promise, for the deepest push, the grip and the end of the pull at every block.
    #[test]
    fn at_every_height_the_arm_reaches_clears_the_rest_and_shows_its_markers() {
        let robot = robot_with_tower(33);
        let (tower, camera) = (robot.tower(), robot.camera);
        let eye_m = camera.table_from_camera.translation.vector.into();
        let in_picture = |point| {
            camera.project(&point).is_some_and(|px| (0.0..720.0).contains(&px.x) && (0.0..1280.0).contains(&px.y))
        };
        let pedestal = Cuboid::between([-0.06, -0.06, rig::BASEBOARD_Z_M], [0.06, 0.06, 0.0]);
        for block in &tower.blocks {
            let lane = Lane::new(block.slot, &block.pose);
            let table_rad = robot.radial_angle_rad(&lane);
            let others = tower.blocks.iter().filter(|other| other.slot != block.slot);
            let others: Vec<_> =
                others.map(|other| tower.cuboid(other).moved(&table_from_platter(table_rad))).collect();
            assert!(others.iter().flat_map(Cuboid::corners).all(in_picture));
            for (end, along_m) in [(ToolEnd::Probe, -0.0115), (ToolEnd::Jaws, -0.0505), (ToolEnd::Jaws, -0.135)] {
                let park_rad = robot.rig.park_rad();
                let joints = robot.solve(end, &park_rad, &robot.run_at(&lane, table_rad).at(along_m, 0.0)).unwrap();
                let (boxes, tool) = {
                    let body = robot.body();
                    (body.boxes(&joints), body.model.table_from_tool(&joints))
                };
                for part in &boxes {
                    assert!(others.iter().all(|other| part.gap_m(other) > 0.005), "{end:?} at {}", block.slot);
                    assert!(part.gap_m(&pedestal) > 0.002, "{end:?} at {}", block.slot);
                }
                let shows = |(_, marker): &(u32, Pose)| {
                    let half_m = Tool::DRAWN.marker_side_m / 2.0;
                    let square =
                        Cuboid::between([-half_m, -half_m, 0.001], [half_m, half_m, 0.001]).moved(&(tool * marker));
                    let unhidden = |corner| !boxes.iter().chain(&others).any(|part| part.blocks_line(&eye_m, &corner));
                    square.corners().into_iter().all(|corner| in_picture(corner) && unhidden(corner))
                };
                assert!(Tool::DRAWN.markers().filter(shows).count() >= 2, "{end:?} at {}", block.slot);
            }
        }
    }
}
