//! Whole machines, with a driver on each of their ports.

use arm::{Joints, Tool, ToolEnd, solve_level};
use nalgebra::Vector3;
use rig::Link;

use super::*;
use crate::emulators::ServoPorts;
use crate::plant::Machine;

struct Host {
    machine: Machine,
    ports: ServoPorts,
    tool: Tool,
    drivers: Vec<(Link, Box<dyn Driver>)>,
    now: Duration,
}

impl Host {
    fn holding(rig: &Rig) -> Self {
        let drivers = rig.buses().iter().map(|bus| (bus.link, driver_for(rig, bus))).collect();
        let machine = Machine::new(rig, 1, Errors::Typical).unwrap();
        let ports = ServoPorts::new(rig, machine.servos(), 1, Errors::Typical);
        let mut host = Self { machine, ports, tool: rig.tool(), drivers, now: Duration::ZERO };
        host.drivers.iter_mut().for_each(|(_, driver)| driver.allow_motion(true));
        for _ in 0..300 {
            host.drivers.iter_mut().for_each(|(_, driver)| driver.engage());
            host.tick();
        }
        host.drivers.iter().for_each(|(_, driver)| assert_eq!(driver.state(), BusState::Holding));
        host
    }

    fn tick(&mut self) {
        for (link, driver) in &mut self.drivers {
            driver.receive(self.now, &self.ports.read(*link, self.now));
            self.ports.write(*link, self.now, &driver.poll(self.now));
        }
        self.now += TICK;
        self.ports.step(self.now);
        self.machine.arm.step(self.ports.motors(rig::Role::Joint(0)), &Vector3::zeros(), &Vector3::zeros());
        self.machine.step_servos(&mut self.ports);
    }

    fn tip_m(&self) -> Vector3<f64> {
        (self.machine.arm.pose().table_from_tool * self.tool.tool_from_tip(ToolEnd::Probe)).translation.vector
    }
}

#[test]
fn a_turntable_on_a_port_of_its_own_turns_under_either_protocol() {
    for (preset, table) in [("wx250s", "so101"), ("so101", "wx250s"), ("ar4", "so101")] {
        let (mut rig, other) = (Rig::preset(preset).unwrap(), Rig::preset(table).unwrap());
        let bus = rig::BusSection { port: "table".into(), baud: 1_000_000, protocol: other.arm.protocol };
        let table = rig.turntable.as_mut().unwrap();
        (table.bus, table.servo) = (Some(bus), other.turntable.unwrap().servo);
        let mut host = Host::holding(&Rig::from_toml(&rig.to_toml()).unwrap());
        host.drivers.last_mut().unwrap().1.set_goals(&[3072]);
        (0..150).for_each(|_| host.tick());
        assert!((host.machine.turntable.angle_rad().to_degrees() - 90.0).abs() < 1.0, "{preset}");
    }
}

/// Speeds the probe up along `direction` to `speed_m_s`, kills the host, and returns how much farther the tip goes.
fn coasting_m(preset: &str, direction: Vector3<f64>, speed_m_s: f64) -> f64 {
    let rig = Rig::preset(preset).unwrap();
    let (arm, mut host) = (rig.kinematics().unwrap(), Host::holding(&rig));
    let mut goals = host.drivers[0].1.goals_counts();
    let angle_rad = |(joint, &goal): (&rig::JointSection, &i32)| joint.servo.angle_rad(goal.into());
    let mut joints = Joints::from_iterator(rig.arm.joints.iter().zip(&goals).map(angle_rad).chain([0.0]));
    let tip_at = |joints: &Joints| arm.link_poses(joints).table_from_tool * rig.tool().tool_from_tip(ToolEnd::Probe);
    let (held, mut target_m) = (rig.arm.held_joint.as_ref().map(|_| 3), tip_at(&joints).translation.vector);
    let level = solve_level(&arm, held, &joints, &target_m, tip_at).unwrap();
    for tick in -200..150 {
        if tick < 0 {
            joints = joints.lerp(&level, 0.03);
        } else {
            target_m += direction * speed_m_s * (f64::from(tick) / 110.0).min(1.0) * TICK.as_secs_f64();
            joints = solve_level(&arm, held, &joints, &target_m, tip_at).unwrap();
        }
        for ((goal, joint), &angle_rad) in goals.iter_mut().zip(&rig.arm.joints).zip(&joints) {
            *goal = joint.servo.counts(angle_rad).round() as i32;
        }
        host.drivers[0].1.set_goals(&goals);
        host.tick();
    }
    let died_at_m = host.tip_m();
    host.drivers.clear();
    (0..200).for_each(|_| host.tick());
    (host.tip_m() - died_at_m).norm()
}

/// The figures of docs/arms.md, which `--nocapture` prints.
#[test]
fn after_its_host_dies_each_arm_stops_within_its_stated_distance() {
    for (preset, speed_m_s, most_m) in [("wx250s", 0.2, 0.02), ("so101", 0.2, 0.02), ("ar4", 0.12, 0.04)] {
        let [creep_m, push_m] = [0.005, 0.018].map(|speed_m_s| coasting_m(preset, Vector3::x(), speed_m_s));
        let free_m = coasting_m(preset, Vector3::z(), speed_m_s);
        println!("{preset}: {:.1}, {:.1} and {:.1} mm", creep_m * 1e3, push_m * 1e3, free_m * 1e3);
        assert!(creep_m.max(push_m) < 0.003 && free_m < most_m, "{preset}");
    }
}
