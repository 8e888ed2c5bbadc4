//! What docs/arms.md promises of each preset's layout.

use arm::{Arm, Joints, Tool, ToolEnd, solve_level};
use nalgebra::Vector3;
use rig::{BASEBOARD_Z_M, Rig};
use tower::geometry::{table_from_platter, upright, yaw_rad};
use tower::{Cuboid, Layout, Pose, Tower};

/// Each preset, and the layers that it can build to.
const TALLEST: [(&str, usize); 3] = [("wx250s", 33), ("so101", 21), ("ar4", 34)];
/// From a block's centre: the deepest push, the grip and the end of the pull.
const STATIONS_M: [(ToolEnd, f64); 3] = [(ToolEnd::Probe, -0.0115), (ToolEnd::Jaws, -0.0505), (ToolEnd::Jaws, -0.135)];
/// Over the layer below the one being built.
const HEADROOM_M: f64 = 0.035;

fn solve(rig: &Rig, arm: &Arm, end: ToolEnd, target_m: Vector3<f64>) -> Option<Joints> {
    let held = rig.held_joint();
    let mut start_rad = rig.park_rad();
    start_rad[arm.axes.len() - 1] = arm::Tool::DRAWN.roll_rad(end);
    solve_level(arm, held, &start_rad, &target_m, |joints| {
        arm.link_poses(joints).table_from_tool * Tool::DRAWN.tool_from_tip(end)
    })
}

#[test]
fn each_arm_parks_level_with_its_probe_forward_and_clear_of_the_tower() {
    for (name, _) in TALLEST {
        let rig = Rig::preset(name).unwrap();
        let tool = rig.kinematics().unwrap().link_poses(&rig.park_rad()).table_from_tool;
        let tip = tool * Tool::DRAWN.tool_from_tip(ToolEnd::Probe);
        assert!(tip.rotation.angle() < 0.01 && (-0.14..-0.12).contains(&tip.translation.x), "{name}: {tip}");
    }
}

#[test]
fn each_arm_comes_off_its_rest_clear_of_it_and_of_the_tower_and_shows_its_markers_there() {
    let swept = Cuboid::between([-0.056, -0.056, BASEBOARD_Z_M], [0.056, 0.056, 0.6]);
    for name in ["wx250s", "so101"] {
        let rig = Rig::preset(name).unwrap();
        let (arm, beside_rad) = (rig.kinematics().unwrap(), rig.beside_rest_rad());
        let rest = rig.rest_shape(&arm).unwrap();
        for (end_rad, step) in
            [rig.rest_rad(), rig.park_rad()].into_iter().flat_map(|end| (0..=20).map(move |step| (end, step)))
        {
            let poses = arm.link_poses(&beside_rad.lerp(&end_rad, f64::from(step) / 20.0));
            for part in poses.link_boxes().chain(Tool::DRAWN.envelope().map(|part| part.moved(&poses.table_from_tool)))
            {
                assert!(
                    part.gap_m(&rest) > 0.0 && part.gap_m(&swept) > 0.01,
                    "{name}, {step}: {} {}",
                    part.gap_m(&rest),
                    part.gap_m(&swept)
                );
            }
        }
        let pixel = rig.camera.model().project(&arm.link_poses(&beside_rad).table_from_tool.translation.vector.into());
        assert!(pixel.is_some_and(|pixel| (100.0..620.0).contains(&pixel.x)), "{name}: {pixel:?}");
    }
}

#[test]
fn the_doctor_promises_no_layer_that_is_not_checked_here() {
    let promised = |name| calibration::Coverage::of(&Rig::preset(name).unwrap()).unwrap().highest_layer;
    assert_eq!(TALLEST.map(|(name, _)| (name, promised(name))), TALLEST);
}

#[test]
fn each_arm_hovers_over_its_last_layer() {
    for (name, layers) in TALLEST {
        let rig = Rig::preset(name).unwrap();
        let (arm, z_m) = (rig.kinematics().unwrap(), (layers - 1) as f64 * rig.blocks.thickness_m + HEADROOM_M);
        for x_m in [-0.0375, -0.15] {
            assert!(solve(&rig, &arm, ToolEnd::Jaws, Vector3::new(x_m, 0.0, z_m)).is_some(), "{name} at {x_m}");
        }
    }
}

#[test]
fn at_every_block_each_arm_reaches_clears_the_rest_and_shows_its_markers() {
    for (name, layers) in TALLEST {
        let rig = Rig::preset(name).unwrap();
        let (arm, camera) = (rig.kinematics().unwrap(), rig.camera.model());
        let tower = Tower::ideal(rig.blocks().size, &Layout::full(layers), &upright(Vector3::zeros(), 0.0));
        let waist_m = (arm.table_from_base * arm.axes[0].parent_from_link).translation.x;
        let eye_m = camera.table_from_camera.translation.vector.into();
        let in_picture = |point| {
            camera.project(&point).is_some_and(|px| (0.0..720.0).contains(&px.x) && (0.0..1280.0).contains(&px.y))
        };
        let pedestal = Cuboid::between([-0.06, -0.06, BASEBOARD_Z_M], [0.06, 0.06, 0.0]);
        for block in &tower.blocks {
            let left_m = -block.pose.inverse().translation.y;
            let turned = table_from_platter((left_m / -waist_m).asin() - yaw_rad(&block.pose));
            let others = tower.blocks.iter().filter(|other| other.slot != block.slot);
            let others: Vec<_> = others.map(|other| tower.cuboid(other).moved(&turned)).collect();
            assert!(others.iter().flat_map(Cuboid::corners).all(in_picture), "{name}");
            for (end, along_m) in STATIONS_M {
                let place = format!("{name}: {end:?} at {along_m} of {}", block.slot);
                let target_m = (turned * block.pose * Pose::translation(along_m, 0.0, 0.0)).translation.vector;
                let poses = arm.link_poses(&solve(&rig, &arm, end, target_m).expect(&place));
                let tool = poses.table_from_tool;
                let boxes: Vec<_> =
                    poses.link_boxes().chain(Tool::DRAWN.envelope().map(|part| part.moved(&tool))).collect();
                for part in &boxes {
                    assert!(others.iter().all(|other| part.gap_m(other) > 0.005), "{place}");
                    assert!(part.gap_m(&pedestal) > 0.002, "{place}");
                    assert!(rig.rest_shape(&arm).is_none_or(|rest| part.gap_m(&rest) > 0.02), "{place}");
                }
                let shows = |(_, marker): &(u32, Pose)| {
                    let half_m = Tool::DRAWN.marker_side_m / 2.0;
                    let square = Cuboid::between([-half_m, -half_m, 0.001], [half_m, half_m, 0.001]);
                    let unhidden = |corner| !boxes.iter().chain(&others).any(|part| part.blocks_line(&eye_m, &corner));
                    square.moved(&(tool * marker)).corners().into_iter().all(|at| in_picture(at) && unhidden(at))
                };
                assert!(Tool::DRAWN.markers().filter(shows).count() >= 2, "{place}");
            }
        }
    }
}
