//! The rig against the tower, driven through the servo bus as a player would.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use arm::{Joints, ToolEnd, solve_level};
use controller::event::Game;
use drivers::{BusState, Driver, DynamixelDriver, LoadCell, ServoSpec};
use nalgebra::Vector3;
use rig::{Link, Rig};
use tower::geometry::{upright, wrap_to, yaw_rad};
use tower::{BlockSize, Layout, Seat, Slot, Tower};

use crate::{Errors, Setup, World};

/// A bare host, with no guard to stop it doing harm.
struct Host {
    world: World,
    bus: DynamixelDriver,
    cell: LoadCell,
    /// In the order of [`Rig::servos`].
    goals_rad: Vec<f64>,
}

const JAWS: usize = 6;
const TABLE: usize = 7;
/// Of the preset's, which is that of servos that lose torque to friction.
const FLAWLESS_DROOP_SHARE: f64 = 0.71;

impl Host {
    /// A perfect rig with a short tower square to the arm.
    fn new(layout: &Layout) -> Self {
        let start = Some(Tower::ideal(BlockSize::CLASSIC, layout, &upright(Vector3::zeros(), 0.0)));
        let setup = Setup { seed: 1, errors: Errors::None, start, ..Setup::default() };
        let world = World::new(&Rig::preset("wx250s").unwrap(), setup).unwrap();
        let spec = |(_, name, servo): (_, &str, rig::Servo)| ServoSpec {
            name: name.to_owned(),
            id: servo.id,
            model: servo.model,
            twin_id: servo.twin_id,
            p_gain: servo.p_gain,
        };
        let bus = DynamixelDriver::new(world.rig().servos().map(spec).collect());
        let cell = LoadCell::for_rig(world.rig());
        let mut host = Self { world, bus, cell, goals_rad: Vec::new() };
        while host.bus.state() != BusState::Holding {
            if host.bus.state() == BusState::Ready {
                host.bus.engage();
            }
            host.tick();
        }
        let pairs = host.world.rig().servos().zip(host.bus.readings());
        host.goals_rad = pairs.map(|((.., servo), reading)| servo.angle_rad(reading.position_counts.into())).collect();
        host.turn(TABLE, 0.0, 3.0);
        host
    }

    fn tick(&mut self) {
        let now = self.world.now();
        self.bus.receive(now, &self.world.read(Link::Arm));
        self.cell.receive(now, &self.world.read(Link::Force));
        self.world.write(Link::Arm, &self.bus.poll(now));
        self.world.step();
    }

    /// Eases through the goals that `goals_at` gives for 0 to 1, then waits for the servos.
    fn sweep(&mut self, seconds: f64, goals_at: impl Fn(f64) -> Vec<f64>) {
        let ticks = (seconds * 100.0) as usize;
        for tick in 1..=ticks + 30 {
            let share = (tick as f64 / ticks as f64).min(1.0);
            self.goals_rad = goals_at(share * share * (3.0 - 2.0 * share));
            let rig = self.world.rig();
            let loads_nm = rig
                .kinematics()
                .unwrap()
                .link_poses(&Joints::from_column_slice(&self.goals_rad[..JAWS]))
                .gravity_torques_nm();
            let droops_rad =
                rig.per_joint(|joint| joint.droop_rad_per_nm).component_mul(&loads_nm) * FLAWLESS_DROOP_SHARE;
            let led_rad =
                self.goals_rad.iter().enumerate().map(|(servo, goal)| goal - droops_rad.get(servo).unwrap_or(&0.0));
            let goals =
                self.world.rig().servos().zip(led_rad).map(|((.., servo), goal)| servo.counts(goal).round() as i32);
            self.bus.set_goals(&goals.collect::<Vec<_>>());
            self.tick();
        }
    }

    fn turn(&mut self, servo: usize, to_rad: f64, seconds: f64) {
        let from = self.goals_rad.clone();
        self.sweep(seconds, |share| {
            let mut goals = from.clone();
            goals[servo] += (to_rad - from[servo]) * share;
            goals
        });
    }

    fn reach(&mut self, end: ToolEnd, to_m: [f64; 3], seconds: f64) {
        let (arm, from) = (self.world.rig().kinematics().unwrap(), self.goals_rad.clone());
        let tool = self.world.rig().tool();
        let start = Joints::from_fn(|joint, _| if joint == 5 { arm::Tool::DRAWN.roll_rad(end) } else { from[joint] });
        let tip_at = |joints: &Joints| arm.link_poses(joints).table_from_tool * tool.tool_from_tip(end);
        self.sweep(seconds, |share| {
            let target_m = tip_at(&start).translation.vector.lerp(&to_m.into(), share);
            let joints = solve_level(&arm, Some(3), &start, &target_m, tip_at).unwrap();
            joints.iter().chain(&from[JAWS..]).copied().collect()
        });
    }

    fn block_m(&self, block: usize) -> Vector3<f64> {
        self.world.blocks()[block].pose.translation.vector
    }
}

/// Four full layers, and one block (number 12) on top that points at the arm.
fn with_block_on_top() -> Layout {
    Layout::full(4).slots().chain([Slot::new(4, 1)]).collect()
}

#[test]
fn the_probe_slides_a_free_block_with_its_friction_on_the_load_cell() {
    let mut host = Host::new(&with_block_on_top());
    let z_m = host.block_m(12).z;
    host.reach(ToolEnd::Probe, [-0.042, 0.0, z_m], 1.0);
    let zero_n = host.cell.latest().unwrap().force_n;
    host.reach(ToolEnd::Probe, [-0.0275, 0.0, z_m], 1.5);
    let force_n = host.cell.latest().unwrap().force_n - zero_n;
    assert!((0.01..0.09).contains(&force_n), "{force_n}");
    assert!((host.block_m(12).x + force_n / host.world.rig().tool().probe.spring_n_per_m - 0.010).abs() < 0.001);
}

#[test]
fn the_pads_hold_a_block_by_friction_and_a_weak_grip_lets_it_go() {
    for (grip_n, holds) in [(2.0, true), (0.05, false)] {
        let mut host = Host::new(&with_block_on_top());
        let z_m = host.block_m(12).z;
        let jaws = host.world.rig().tool().jaws;
        host.turn(JAWS, jaws.angle_rad(jaws.open_m), 0.3);
        host.turn(5, arm::Tool::DRAWN.roll_rad(ToolEnd::Jaws), 1.5);
        host.reach(ToolEnd::Jaws, [-0.06, 0.0, z_m], 1.0);
        host.reach(ToolEnd::Jaws, [-0.0295, 0.0, z_m], 0.7);
        let width_m = 2.0 * host.world.blocks()[12].half_extents_m.y;
        host.turn(JAWS, jaws.angle_rad(width_m - 2.0 * grip_n / jaws.pad_spring_n_per_m), 0.3);
        host.reach(ToolEnd::Jaws, [-0.0295, 0.0, z_m + 0.04], 1.0);
        let lifted_m = host.block_m(12);
        assert_eq!(lifted_m.z - z_m > 0.03, holds, "{grip_n} N: {lifted_m}");
        if holds {
            host.turn(TABLE, 1.5, 3.0);
            assert!((host.block_m(12) - lifted_m).norm() < 0.0006, "{}", host.block_m(12) - lifted_m);
        }
    }
}

#[test]
fn the_forearm_can_knock_the_tower_over() {
    let mut host = Host::new(&Layout::full(12));
    host.reach(ToolEnd::Probe, [-0.13, 0.2, 0.06], 1.0);
    host.reach(ToolEnd::Probe, [0.17, 0.28, 0.06], 2.0);
    assert!(host.world.score().standing);
    host.turn(0, 0.0, 1.0);
    assert!(!host.world.score().standing);
}

#[test]
fn a_gentle_half_turn_moves_no_block_and_a_jerk_does() {
    for (seconds, shift_m) in [(3.0, 0.0..0.00005), (0.01, 0.0001..f64::INFINITY)] {
        let mut host = Host::new(&Layout::full(6));
        let before_m = host.block_m(17);
        host.turn(TABLE, 3.0, seconds);
        host.turn(TABLE, 3.0, 1.0);
        host.turn(TABLE, 0.0, 3.0);
        assert!(
            shift_m.contains(&(host.block_m(17) - before_m).norm()),
            "{seconds} s: {}",
            host.block_m(17) - before_m
        );
    }
}

#[test]
fn an_arm_without_torque_falls_unless_it_is_on_its_rest() {
    for on_rest in [true, false] {
        let mut host = Host::new(&Layout::full(1));
        if !on_rest {
            host.reach(ToolEnd::Probe, [-0.1, 0.0, 0.4], 1.5);
        }
        let height_m = |host: &Host| host.world.scene().markers[0].table_from_marker.translation.z;
        let before_m = height_m(&host);
        host.bus.release();
        (0..50).for_each(|_| host.tick());
        assert_eq!(before_m - height_m(&host) < 0.05, on_rest);
    }
}

#[test]
fn for_a_camera_alone_the_tower_is_built_with_a_corner_toward_it_wherever_the_platter_stands() {
    let rig = Rig::preset("wx250s").unwrap();
    let game = Game { players: vec![Seat::Human; 2], ..Game::default() };
    let [x_m, y_m, _] = rig.camera.position_m;
    for seed in 1..=8 {
        let world = World::new(&rig, Setup { seed, ..Setup::default() }.for_game(&rig, &game)).unwrap();
        let heading_rad = yaw_rad(&world.scene().blocks[0].pose) - y_m.atan2(x_m);
        let off_corner_deg = wrap_to(heading_rad - FRAC_PI_4, FRAC_PI_2).to_degrees();
        assert!(off_corner_deg.abs() < 16.0, "seed {seed}: {off_corner_deg}°");
    }
}

#[test]
fn a_persons_palm_knocks_what_it_meets() {
    let mut world = Host::new(&Layout::full(12)).world;
    let parts = world.person.hard_parts();
    let (palm, platter_from_table) = (parts[3].pose, world.platter_pose().inverse());
    for step in 0..100 {
        let to_m = Vector3::new(0.0, 0.2 - 0.003 * f64::from(step), 0.15) - palm.translation.vector;
        let moved: Vec<_> = parts.iter().map(|part| part.moved(&to_m.into())).collect();
        world.hand_bodies.follow(&mut world.tower, &platter_from_table, &moved);
        world.tower.step();
    }
    assert!(world.blocks()[35].pose.translation.z < 0.1);
}
