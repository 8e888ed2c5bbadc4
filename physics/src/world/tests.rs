//! The tower against what mechanics says of it. Short towers keep these quick.

use std::f64::consts::PI;

use nalgebra::Vector3;
use tower::geometry::{table_from_platter, upright};
use tower::{BlockSet, BlockSize, Cuboid, Layout, Pose, Slot, Tower};

use crate::rigid::{Axis, Body, Shape, Spring};
use crate::{Block, End, Hand, PlatterMotion, STEP_S, Sloppiness, TowerWorld};

fn built(layers: usize, seed: u64) -> TowerWorld {
    TowerWorld::build(BlockSet { count: 3 * layers, ..BlockSet::CLASSIC }, seed, Sloppiness::TYPICAL)
}

fn run(world: &mut TowerWorld, seconds: f64) {
    (0..(seconds / STEP_S).round() as usize).for_each(|_| world.step());
}

fn farthest_m(a: &[Pose], b: &[Pose]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a.translation.vector - b.translation.vector).norm()).fold(0.0, f64::max)
}

fn loose_block(world: &TowerWorld) -> usize {
    (3..world.blocks().len()).find(|&block| world.load_n(block) == 0.0).unwrap()
}

/// Six layers of like blocks, but for a thick centre block in the third, which carries all above it.
fn on_a_thick_centre() -> (TowerWorld, usize) {
    let mut blocks = vec![Block::nominal(BlockSize::CLASSIC); 18];
    blocks[7].size.thickness_m += 0.0003;
    (TowerWorld::stacked(blocks, &Tower::ideal(BlockSize::CLASSIC, &Layout::full(6), &Pose::identity())), 7)
}

/// A smooth half turn. Returns the share of it that the tower spent at rest.
fn half_turn(world: &mut TowerWorld, seconds: f64) -> f64 {
    let steps = (seconds / STEP_S) as usize;
    let mut resting = 0;
    for step in 0..steps {
        let phase = 2.0 * PI * (step as f64 + 0.5) / steps as f64;
        let wobble_rad = 0.1_f64.to_radians() * (phase / 2.0).sin();
        world.set_platter_motion(PlatterMotion {
            rate_rad_s: PI / seconds * (1.0 - phase.cos()),
            acceleration_rad_s2: 2.0 * (PI / seconds).powi(2) * phase.sin(),
            tilt: Vector3::new(wobble_rad, 0.0, -1.0),
        });
        world.step();
        resting += usize::from(world.is_resting());
    }
    world.set_platter_motion(PlatterMotion::STILL);
    resting as f64 / steps as f64
}

#[test]
fn every_kind_of_set_stands_and_its_layers_carry_the_weight_above() {
    let sized = |length_m: f64| BlockSize { length_m, width_m: length_m / 3.0, thickness_m: length_m / 5.0 };
    for (count, length_m) in [(27, 0.045), (48, 0.075), (54, 0.46), (60, 0.15)] {
        let mut world =
            TowerWorld::build(BlockSet { count, size: sized(length_m), slant_m: 0.0 }, 3, Sloppiness::TYPICAL);
        assert!(world.is_resting(), "{count} blocks");
        let before = world.poses();
        world.keep_awake(true);
        run(&mut world, 0.5);
        assert!(!world.is_resting() && farthest_m(&before, &world.poses()) < 5e-6, "{count} blocks");
        for above in (3..count).step_by(3) {
            let weight_n: f64 = world.blocks()[above..].iter().map(Block::weight_n).sum();
            let carried_n: f64 = (above - 3..above).map(|block| world.load_n(block)).sum();
            assert!((carried_n / weight_n - 1.0).abs() < 0.005, "{count} blocks, under block {above}");
        }
    }
}

#[test]
fn blocks_of_one_thickness_do_not_chatter() {
    let (mut world, _) = on_a_thick_centre();
    world.set_platter_motion(PlatterMotion { tilt: Vector3::new(0.05, 0.05, -1.0), ..PlatterMotion::STILL });
    world.bodies.wake(world.body(17));
    world.step();
    world.set_platter_motion(PlatterMotion::STILL);
    assert!(world.run_until_resting(1.5));
}

#[test]
fn a_stack_falls_once_its_weight_passes_its_support() {
    for (past_edge_m, falls) in [(-0.0002, false), (0.0002, true)] {
        let size = BlockSize::CLASSIC;
        let shift = Pose::translation(0.0, size.width_m / 2.0 + past_edge_m, 0.0);
        let mut layout = Layout::full(5);
        [0, 2].into_iter().for_each(|side| layout.set(Slot::new(0, side), false));
        let mut tower = Tower::ideal(size, &layout, &Pose::identity());
        tower.blocks[1..].iter_mut().for_each(|block| block.pose = shift * block.pose);
        let mut world = TowerWorld::stacked(vec![Block::nominal(size); 13], &tower);
        run(&mut world, 1.5);
        assert_eq!(world.pose(12).translation.z < 0.05, falls, "{past_edge_m} m past the edge");
        assert!(world.poses().iter().all(|pose| pose.translation.z > -world.platter().height_m));
    }
}

#[test]
fn a_loose_block_slides_on_its_own_weight_and_moves_no_other() {
    let (mut world, centre) = on_a_thick_centre();
    let (side, mut before) = (centre + 1, world.poses());
    let push = Hand::probe(&mut world, side, End::Plus, 0.002, 1.0);
    let sliding_n = world.blocks()[side].friction * world.blocks()[side].weight_n();
    assert!((push.last_force_n / sliding_n - 1.0).abs() < 0.02, "{push:?} against {sliding_n} N");
    assert!((push.travel_m - 0.002).abs() < 1e-4);
    before[side] = world.pose(side);
    assert!(farthest_m(&before, &world.poses()) < 1e-5);
}

#[test]
fn a_stuck_block_drags_the_layers_above_it() {
    let (mut world, centre) = on_a_thick_centre();
    let before = world.poses();
    let push = Hand::probe(&mut world, centre, End::Plus, 0.003, 5.0);
    let sliding_n = 10.0 * world.blocks()[centre].friction * world.blocks()[centre].weight_n();
    assert!((push.last_force_n / sliding_n - 1.0).abs() < 0.02, "{push:?} against {sliding_n} N");
    assert!(farthest_m(&before[17..], &world.poses()[17..]) > 0.002);
    assert!(farthest_m(&before[..6], &world.poses()[..6]) < 1e-4);
}

#[test]
fn the_hand_moves_a_block_to_the_top_and_the_tower_rests_while_it_is_carried() {
    let mut world = built(6, 2);
    let (block, mut wanted) = (loose_block(&world), world.poses());
    wanted[block] = wanted[16] * upright(Vector3::z() * 0.015, PI / 2.0);
    let mut hand = Hand::grip(&mut world, block);
    hand.pull_out(End::Minus);
    hand.place(&world, &wanted[block]);
    let mut resting_ticks = 0;
    while hand.tick(&mut world) {
        world.step();
        resting_ticks += usize::from(world.is_block_resting(0));
    }
    hand.release(&mut world);
    assert!(world.run_until_resting(1.5));
    assert!(farthest_m(&wanted, &world.poses()) < 0.0006);
    assert!(resting_ticks > 50, "{resting_ticks}");
}

#[test]
fn resting_changes_no_outcome() {
    let play = |awake: bool| {
        let mut world = built(7, 5);
        world.keep_awake(awake);
        let resting_share = half_turn(&mut world, 3.0);
        // A finger comes from afar, pushes a loose block 4 mm and leaves. Then the table jerks.
        let block = loose_block(&world);
        let start = world.pose(block) * Pose::translation(-world.blocks()[block].size.length_m / 2.0 - 0.013, 0.0, 0.0);
        let tip = Shape::cuboid(&Cuboid::between([-0.003; 3], [0.003; 3]), 0.4);
        let finger = world.bodies.add(Body::driven(start), [tip]);
        let mut forces_n = Vec::new();
        for tick in 0..140_i32 {
            let pose = start * Pose::translation(0.0002 * f64::from(70 - (70 - tick).abs()), 0.0, 0.0);
            world.bodies.drive(finger, pose);
            world.step();
            forces_n.push(world.bodies.contact_force_n(finger).norm());
            assert!(tick != 40 || world.is_resting() != awake);
        }
        assert!(world.is_resting() != awake);
        half_turn(&mut world, 0.7);
        run(&mut world, 0.5);
        (world.poses(), forces_n, resting_share)
    };
    let ((awake_poses, awake_forces_n, _), (poses, forces_n, resting_share)) = (play(true), play(false));
    assert_eq!(resting_share, 1.0);
    assert!(farthest_m(&awake_poses, &poses) < 2e-5, "{}", farthest_m(&awake_poses, &poses));
    assert!(forces_n.iter().any(|&force_n| force_n > 0.02));
    let most_n = forces_n.iter().zip(&awake_forces_n).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    // Less than a load cell's noise, and only as the finger strikes.
    assert!(most_n < 2e-3, "{most_n}");
}

#[test]
fn layers_drop_onto_the_side_blocks_when_the_thick_centre_is_snatched_away() {
    let (mut world, centre) = on_a_thick_centre();
    let before = world.pose(16).translation.z;
    world.bodies.put(world.body(centre), Pose::translation(0.2, 0.0, 0.0));
    run(&mut world, 0.1);
    assert!((before - world.pose(16).translation.z - 0.0003).abs() < 5e-6);
    assert!((world.load_n(centre + 1) / world.blocks()[0].weight_n() - 4.5).abs() < 0.2);
}

#[test]
fn a_fallen_tower_comes_to_lie_with_no_block_inside_another() {
    let mut world = built(8, 3);
    world.set_platter_motion(PlatterMotion { tilt: Vector3::new(1.0, 0.3, -1.0), ..PlatterMotion::STILL });
    run(&mut world, 0.4);
    world.set_platter_motion(PlatterMotion::STILL);
    assert!(world.run_until_resting(8.0));
    let fallen = world.poses().iter().filter(|pose| pose.translation.z < 0.0).count();
    assert!(fallen > 12, "{fallen}");
    assert!((0..24).flat_map(|block| world.overlaps_m(block)).all(|depth_m| depth_m < 2e-5));
    // A block that flew all that while has gone 0.55 m, and at 2.8 m/s slides up to 1.4 m more.
    let farthest_m = world.poses().iter().map(|pose| pose.translation.vector.norm()).fold(0.0, f64::max);
    assert!(farthest_m < 2.0, "{farthest_m}");
}

#[test]
fn a_spring_rings_as_its_mass_and_damper_say() {
    let (mass_kg, stiffness_n_m, ratio) = (0.03, 40.0, 0.3);
    let mut world = TowerWorld::from_poses(BlockSize::CLASSIC, []);
    let start = Pose::translation(0.0, 0.0, 0.2);
    let anchor = world.bodies.add(Body::driven(start), []);
    let body = world.bodies.add(Body::free(start, mass_kg, Vector3::zeros(), Vector3::repeat(0.01)), []);
    let axis = Axis::sprung(stiffness_n_m, 2.0 * ratio * f64::sqrt(stiffness_n_m * mass_kg));
    world.bodies.add_spring(Spring::new(anchor, Pose::identity(), body, [axis; 6]));
    let drops_m = [(); 30].map(|()| {
        world.step();
        0.2 - world.bodies.body(body).pose().translation.z
    });
    let overshoot = drops_m.into_iter().fold(0.0, f64::max) / (mass_kg * tower::GRAVITY_M_S2 / stiffness_n_m) - 1.0;
    assert!((overshoot - f64::exp(-PI * ratio / f64::sqrt(1.0 - ratio * ratio))).abs() < 0.05, "{overshoot}");
}

#[test]
fn waking_gives_no_jolt() {
    let mut world = built(10, 1);
    let (before, load_n) = (world.poses(), (0..3).map(|block| world.load_n(block)).sum::<f64>());
    world.bodies.wake(world.body(29));
    world.step();
    assert!(!world.is_block_resting(28) && farthest_m(&before, &world.poses()) < 2e-7);
    assert!(((0..3).map(|block| world.load_n(block)).sum::<f64>() / load_n - 1.0).abs() < 1e-3);
}

#[test]
fn a_turntable_that_jerks_shakes_the_tower() {
    let mut world = built(6, 4);
    let before = world.poses();
    for (rate_rad_s, acceleration_rad_s2) in [(1.5, 300.0), (1.5, -300.0), (0.0, 0.0)] {
        world.set_platter_motion(PlatterMotion { rate_rad_s, acceleration_rad_s2, ..PlatterMotion::STILL });
        world.step();
    }
    assert!(world.run_until_resting(2.0));
    assert!(farthest_m(&before, &world.poses()) > 1e-4);
}

#[test]
fn a_free_body_falls_straight_while_the_platter_turns_under_it() {
    let mut world = TowerWorld::from_poses(BlockSize::CLASSIC, []);
    let falling =
        Body::free(Pose::translation(0.1, 0.0, 0.1), 0.02, Vector3::zeros(), Vector3::new(0.006, 0.017, 0.018));
    let body = world.bodies.add(falling, []);
    for step in 0..100 {
        let rate_rad_s = f64::from(step) * STEP_S;
        world.set_platter_motion(PlatterMotion { rate_rad_s, acceleration_rad_s2: 1.0, ..PlatterMotion::STILL });
        world.step();
    }
    let on_table = table_from_platter(0.5) * world.bodies.body(body).pose();
    assert!((on_table.translation.vector - Vector3::new(0.1, 0.0, 0.0)).xy().norm() < 0.001, "{on_table}");
    assert!(on_table.rotation.angle() < 0.01);
}

#[test]
fn contact_force_includes_friction() {
    let block = Block::nominal(BlockSize::CLASSIC);
    let mut world = TowerWorld::from_poses(block.size, [(block, Pose::translation(0.0, 0.0, 0.0075))]);
    let tilt = Vector3::new(0.2, 0.1, -1.0);
    world.set_platter_motion(PlatterMotion { tilt, ..PlatterMotion::STILL });
    assert!(world.run_until_resting(1.0));
    assert!((world.bodies.contact_force_n(world.body(0)) + tilt.normalize() * block.weight_n()).norm() < 1e-4);
}

#[test]
fn a_copy_goes_on_exactly_as_its_original_on_another_thread() {
    let mut world = built(5, 6);
    let mut hand = Hand::grip(&mut world, 4);
    hand.slide(End::Plus, 0.01, 0.04);
    (0..5).for_each(|_| {
        hand.tick(&mut world);
        world.step();
    });
    let (mut copy, mut copied_hand) = (world.clone(), hand.clone());
    let copied = std::thread::spawn(move || {
        copied_hand.finish(&mut copy);
        copy.poses()
    });
    hand.finish(&mut world);
    assert_eq!(copied.join().unwrap(), world.poses());
}

#[test]
fn slanted_blocks_nest_and_make_a_tower_that_leans_and_stands() {
    for seed in 0..3 {
        let mut world = TowerWorld::build("xtreme".parse().unwrap(), seed, Sloppiness::NONE);
        let before = world.poses();
        world.keep_awake(true);
        run(&mut world, 0.3);
        assert!(farthest_m(&before, &world.poses()) < 5e-6, "seed {seed}");
        let apart_m = |a: usize, b: usize| (before[a].translation.vector - before[b].translation.vector).xy().norm();
        assert!((0..54).step_by(3).all(|left| apart_m(left, left + 2) < 0.052), "seed {seed}");
        assert!((1..51).step_by(3).all(|centre| (apart_m(centre, centre + 3) - 0.0028).abs() < 0.0008), "seed {seed}");
    }
}
