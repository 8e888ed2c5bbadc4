use firmware_proto::feetech::Instruction;
use firmware_proto::feetech::registers::{self as reg, Register};

use super::*;
use crate::emulators::{FeetechBus, LinkQuality, Motors, ServoTrouble};

const SHOULDER: usize = 1;
const ROLL: usize = 4;
const JAWS: usize = 5;
const TABLE: usize = 6;

fn so101_from(rig: &Rig, loss: f64) -> Bench<FeetechBus> {
    Bench::new(rig, 0, |joints| {
        let servos = joints.iter().map(|joint| (joint.servo.id, joint.counts()));
        FeetechBus::new(servos, LinkQuality { baud: 1_000_000, loss }, 1)
    })
}

fn so101(loss: f64) -> Bench<FeetechBus> {
    so101_from(&Rig::preset("so101").unwrap(), loss)
}

/// Holding, with the load that the arm has at full stretch.
fn loaded() -> Bench<FeetechBus> {
    let mut bench = so101(0.0).holding();
    bench.loads_nm[SHOULDER] = 0.6;
    bench.run(100);
    bench
}

impl Bench<FeetechBus> {
    /// As another program on the bus would.
    fn poke(&mut self, id: u8, register: Register, value: i32) {
        let (mut bytes, data) = (Vec::new(), register.encode(value).collect::<Vec<_>>());
        Instruction::Write { address: register.address(), data: &data }.encode(id, &mut bytes).unwrap();
        self.tick_without_host();
        self.board.write(self.now, &bytes);
        self.tick_without_host();
    }

    fn has_torque(&self, joint: usize) -> bool {
        self.board.pull(&self.joints[joint].servo).is_some()
    }

    fn send(&mut self, joint: usize, goal_counts: i32) {
        let mut goals = self.host.goals_counts();
        goals[joint] = goal_counts;
        self.host.set_goals(&goals);
    }
}

#[test]
fn torque_alone_throws_a_joint_at_its_stale_goal_and_the_driver_moves_none() {
    let mut careless = so101(0.0);
    let before = careless.counts();
    careless.poke(1, reg::TORQUE, 1);
    (0..50).for_each(|_| careless.tick_without_host());
    assert!(careless.off(&before) > 1000.0);

    for loss in [0.0, 0.05] {
        let mut bench = so101(loss).holding();
        bench.run(50);
        assert!(bench.off(&before) < 1.0);
        bench.host.release();
        assert_eq!(bench.leave(&BusState::Holding), BusState::Ready);
        assert!((0..7).all(|joint| !bench.has_torque(joint)));
    }
}

#[test]
fn a_servo_that_is_unfit_is_named_before_any_torque() {
    let cases = [
        (reg::ID, 1, "share an id"),
        (reg::BAUD, 4, "no answer from servo 3 (elbow_flex)."),
        (reg::MODEL, 2825, "servo 3 (elbow_flex) is model 2825"),
        (reg::FIRMWARE_MINOR, 9, "servo 3 (elbow_flex) has firmware 3.9"),
        (reg::MAX_VOLTAGE, 60, "servo 3 (elbow_flex) has 7.4 V"),
        (reg::TEMPERATURE_LIMIT, 35, "servo 3 (elbow_flex) is at 30 °C"),
        (reg::HOMING_OFFSET, -1865, "servo 3 (elbow_flex) has a homing offset of -1865"),
        (reg::MAX_POSITION, 2100, "servo 3 (elbow_flex) cannot hold"),
    ];
    let mut rig = Rig::preset("so101").unwrap();
    rig.arm.joints[2].servo.homing_offset = Some(0);
    for (register, value, expected) in cases {
        let mut bench = so101_from(&rig, 0.0);
        bench.board.store(3, register, value);
        bench.fails_with(&[expected]);
        assert!((0..7).all(|joint| !bench.has_torque(joint)), "{expected}");
    }
}

#[test]
fn a_servo_whose_limit_reads_12_volts_is_not_taken_for_a_12_volt_one() {
    let supplied = |supply_v, limit| {
        let mut bench = so101(0.0);
        bench.board.supply_v = supply_v;
        (1..=7).for_each(|id| bench.board.store(id, reg::MAX_VOLTAGE, limit));
        bench
    };
    supplied(5.0, 120).holding();
    supplied(12.0, 140).holding();
    supplied(4.1, 120).fails_with(&["only 4.1 V", "no supply of a higher voltage"]);
    for limit in [80, 120] {
        supplied(11.9, limit).fails_with(&["11.9 V", "Switch off now"]);
    }
}

#[test]
fn every_servo_gets_its_full_acceleration_until_the_power_goes() {
    let mut careless = so101(0.0);
    careless.poke(7, reg::ACCELERATION, 254);
    assert_eq!(careless.board.held(7, reg::ACCELERATION), Some([50, 0]));

    let mut bench = so101(0.05);
    (1..=7).for_each(|id| bench.board.store(id, reg::LOCK, 0));
    let mut bench = bench.holding();
    for id in 1..=7 {
        let held = [reg::ACCELERATION, reg::MAX_ACCELERATION, reg::RETURN_DELAY]
            .map(|register| bench.board.held(id, register));
        assert_eq!(held, [Some([254, 0]), Some([254, 50]), Some([0, 250])]);
    }
}

#[test]
fn a_servo_that_keeps_a_lower_acceleration_still_takes_hold() {
    let mut bench = so101(0.0);
    bench.leave(&BusState::Starting);
    bench.host.engage();
    for _ in 0..100 {
        bench.tick();
        bench.board.store(7, reg::ACCELERATION, 50);
    }
    assert_eq!(bench.host.state(), BusState::Holding);
}

#[test]
fn the_roll_and_the_jaws_get_their_travel_wherever_their_zeros_lie_and_lerobot_gets_its_servos_back() {
    for (zero_counts, is_cut_short) in (0..4096).step_by(341).zip([false, true].into_iter().cycle()) {
        let mut rig = Rig::preset("so101").unwrap();
        let file = crate::EXAMPLE_LEROBOT.replace("\"range_min\": 0", "\"range_min\": 150").replace("4095", "3950");
        rig.import_lerobot(&file).unwrap();
        (rig.arm.joints[ROLL].servo.zero_counts, rig.jaws.as_mut().unwrap().servo.zero_counts) =
            (zero_counts, zero_counts);
        let mut bench = so101_from(&rig, 0.02);
        for (role, _, servo) in rig.servos().take(TABLE) {
            bench.board.store(servo.id, reg::HOMING_OFFSET, servo.homing_offset.unwrap().into());
            bench.board.leave_as_lerobot(servo.id, servo.limits_counts.unwrap(), role == rig::Role::Jaws);
        }
        let stored = |bench: &mut Bench<FeetechBus>| {
            [5, 6]
                .map(|id| [reg::HOMING_OFFSET, reg::MIN_POSITION, reg::MAX_POSITION].map(|at| bench.board.held(id, at)))
        };
        let (before, start) = (stored(&mut bench), bench.counts());
        let mut bench = bench.holding();
        if is_cut_short {
            bench.host = driver_for(&rig, &rig.buses()[0]);
            bench = bench.holding();
        }
        assert!(bench.off(&start) < 2.0, "{zero_counts}");
        for side in [-1, 1] {
            bench.send(ROLL, zero_counts + side * 1300);
            bench.send(JAWS, zero_counts + side * 380);
            bench.run(150);
            for (joint, travel) in [(ROLL, 1300), (JAWS, 380)] {
                let (goal, read) = (zero_counts + side * travel, bench.host.readings()[joint].position_counts);
                assert!(
                    (bench.counts()[joint] - f64::from(goal)).abs() < 9.0 && goal.abs_diff(read) < 9,
                    "{zero_counts}: {joint} is at {read} for {goal}"
                );
            }
        }
        let parked = bench.counts();
        bench.host.release();
        assert_eq!(bench.leave(&BusState::Holding), BusState::Ready);
        assert!(stored(&mut bench) == before && bench.off(&parked) < 2.0 && !bench.has_torque(ROLL), "{zero_counts}");
        let [goal, _] = bench.board.held(5, reg::GOAL_POSITION).unwrap();
        assert!((parked[ROLL].rem_euclid(4096.0) - f64::from(goal)).abs() < 60.0, "{zero_counts}");
    }
}

/// So many are damaged that some pass their sum.
#[test]
fn lost_damaged_late_and_split_packets_neither_fail_the_bus_nor_pass_for_readings() {
    let mut bench = so101(0.1);
    bench.latency_ticks = 2;
    let mut bench = bench.holding();
    for tick in 0..30_000 {
        bench.send(0, 2048 + (300.0 * (f64::from(tick) / 100.0).sin()) as i32);
        bench.tick();
        for (reading, counts) in bench.host.readings().iter().zip(bench.counts()) {
            assert!((f64::from(reading.position_counts) - counts).abs() < 200.0 && reading.temperature_c < 33.0);
        }
    }
    assert_eq!(bench.host.state(), BusState::Holding);
}

#[test]
fn each_trouble_is_named_and_recovered_from_while_the_shoulder_holds() {
    let cases = [
        (ServoTrouble::Silent, "no answer"),
        (ServoTrouble::Overheating, "will let go at 70 °C"),
        (ServoTrouble::Overloaded, "an overload"),
        (ServoTrouble::Rebooted, "has restarted"),
    ];
    for (trouble, cause) in cases {
        let mut bench = loaded();
        let before = bench.counts();
        bench.board.set_trouble(1, Some(trouble));
        bench.fails_with(&["servo 1 (shoulder_pan)", cause]);
        bench.run(20);
        assert_eq!(bench.host.readings()[TABLE].at, bench.now, "{trouble:?}");

        bench.board.set_trouble(1, None);
        bench.host.recover();
        let mut bench = bench.holding();
        bench.run(50);
        assert!(bench.off(&before) < 1.0, "{trouble:?} {:?} {before:?}", bench.counts());
        bench.send(0, 2100);
        bench.run(50);
        assert!((bench.counts()[0] - 2100.0).abs() < 4.0, "{trouble:?} {}", bench.counts()[0]);
    }
}

#[test]
fn a_servo_that_lets_go_under_load_is_caught() {
    let mut bench = loaded();
    let before = bench.counts();
    bench.board.set_trouble(2, Some(ServoTrouble::Rebooted));
    for _ in 0..3 {
        bench.tick_without_host();
    }
    bench.fails_with(&["shoulder_lift", "has restarted"]);
    bench.run(100);
    assert!(bench.has_torque(SHOULDER) && bench.off(&before) < 6.0, "{}", bench.off(&before));
}

#[test]
fn a_blocked_joint_overloads_and_is_still_read_and_released_but_blocked_jaws_do_not() {
    let mut bench = so101(0.0);
    bench.board.store(6, reg::OVERLOAD_TORQUE, 25);
    let mut bench = bench.holding();
    bench.joints[JAWS].jammed = true;
    bench.send(JAWS, 1700);
    bench.run(1000);
    assert_eq!(bench.host.state(), BusState::Holding);

    bench.joints[0].jammed = true;
    bench.send(0, 2110);
    bench.fails_with(&["shoulder_pan", "an overload"]);
    bench.run(20);
    assert_eq!(bench.host.readings()[0].at, bench.now);
    bench.host.release();
    bench.run(5);
    assert!((0..7).all(|joint| !bench.has_torque(joint)));
}

#[test]
fn the_seam_is_unwrapped_and_a_jump_is_refused() {
    let mut bench = so101(0.0).holding();
    // One leap would overshoot the seam.
    for goal in [4000, 4070, 4090] {
        bench.send(TABLE, goal);
        bench.run(150);
    }
    bench.joints[TABLE].jammed = true;
    bench.poke(7, reg::HOMING_OFFSET, -30);
    bench.fails_with(&["servo 7 (turntable)", "seam"]);
    let counts = bench.host.readings()[TABLE].position_counts;
    assert!((4110..4125).contains(&counts), "{counts}");

    let mut bench = so101(0.0).holding();
    bench.joints[SHOULDER].jammed = true;
    bench.poke(2, reg::TORQUE, reg::REZERO);
    bench.fails_with(&["shoulder_lift", "jumped"]);
}

#[test]
fn a_goal_past_a_servos_limit_is_refused_and_not_sent() {
    let mut bench = so101(0.0);
    bench.board.store(1, reg::MAX_POSITION, 2060);
    let mut bench = bench.holding();
    let before = bench.counts();
    bench.send(0, 2061);
    bench.fails_with(&["shoulder_pan", "limits of 0 to 2060"]);
    bench.run(50);
    assert!(bench.off(&before) < 1.0);
}

#[test]
fn a_loaded_shoulder_stops_short_and_heats_and_a_small_step_moves_nothing() {
    let mut bench = loaded();
    let droop_deg = (bench.counts()[SHOULDER] - f64::from(bench.host.goals_counts()[SHOULDER])) * 360.0 / 4096.0;
    assert!((1.5..2.3).contains(&droop_deg), "{droop_deg}");
    let before = bench.counts();
    bench.send(0, 2050);
    bench.run(50);
    assert!(bench.off(&before) < 0.01);
    bench.run(30_000);
    let reading = bench.host.readings()[SHOULDER];
    assert!((42.0..50.0).contains(&reading.temperature_c) && reading.temperature_limit_c == 70.0, "{reading:?}");
}
