//! The emulators, alone and paired with the player's drivers, on virtual time.

use std::collections::VecDeque;
use std::time::Duration;

use drivers::{BusState, Driver, DynamixelDriver, LoadCell, ServoSpec};
use firmware_proto::dynamixel::registers::{self as reg, Register, model};
use firmware_proto::dynamixel::{Decoder, ErrorCode, Instruction, Status};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rig::TICK;

use super::*;

const JOINT_IDS: [u8; 8] = [1, 2, 4, 6, 7, 8, 9, 10];
const START: [i32; 8] = [2048, 900, 3000, 2048, 2500, 2048, 1800, 100];

fn model_of(id: u8) -> u16 {
    if matches!(id, 8 | 9) { model::XL430_W250 } else { model::XM430_W350 }
}

/// A WidowX and its turntable.
fn setups() -> Vec<ServoSetup> {
    let setup = |id| ServoSetup {
        id,
        model: model_of(id),
        secondary_id: matches!(id, 3 | 5).then(|| id - 1),
        reversed: matches!(id, 3 | 5 | 7),
        position_counts: START[JOINT_IDS.iter().rposition(|&leader| leader <= id).unwrap()].into(),
        pwm_mode: id == 9,
    };
    (1..=10).map(setup).collect()
}

fn driver() -> DynamixelDriver {
    let spec = |id| ServoSpec {
        name: format!("joint {id}"),
        id,
        model: model_of(id),
        twin_id: matches!(id, 2 | 4).then_some(id + 1),
        p_gain: (id == 2).then_some(1500),
    };
    DynamixelDriver::new(JOINT_IDS.map(spec).into())
}

/// A driver and a bus whose joints go straight to their setpoints.
struct Pair {
    host: DynamixelDriver,
    bus: DynamixelBus,
    now: Duration,
    torques_nm: [f64; 8],
    /// Bytes wait in the host's adapter for up to this many ticks, and leave it split anywhere.
    latency_ticks: u32,
    adapter: VecDeque<(Duration, u8)>,
    random: ChaCha8Rng,
}

impl Pair {
    fn new(setups: Vec<ServoSetup>, loss: f64, seed: u64) -> Self {
        Self {
            host: driver(),
            bus: DynamixelBus::new(setups, LinkQuality { baud: 1_000_000, loss }, seed).prepared(),
            now: Duration::ZERO,
            torques_nm: [0.0; 8],
            latency_ticks: 0,
            adapter: VecDeque::new(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    fn holding() -> Self {
        let mut pair = Self::new(setups(), 0.0, 0);
        pair.engage();
        pair
    }

    fn tick_without_host(&mut self) {
        self.now += TICK;
        self.bus.step(self.now);
        for (id, torque_nm) in JOINT_IDS.into_iter().zip(self.torques_nm) {
            if let Some(drive) = self.bus.drive(id) {
                self.bus.sense(id, Shaft { position_counts: drive.setpoint_counts, velocity_counts_s: 0.0, torque_nm });
            }
        }
    }

    fn tick(&mut self) {
        self.tick_without_host();
        for piece in self.bus.read(self.now).chunks(37) {
            let due = self.now + TICK * self.random.random_range(0..=self.latency_ticks);
            self.adapter.extend(piece.iter().map(|&byte| (due, byte)));
        }
        while let Some((_, byte)) = self.adapter.pop_front_if(|(due, _)| *due <= self.now) {
            self.host.receive(self.now, &[byte]);
        }
        self.bus.write(self.now, &self.host.poll(self.now));
    }

    fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick());
    }

    fn next_state(&mut self) -> BusState {
        let before = self.host.state();
        for _ in 0..100_000 {
            self.tick();
            if self.host.state() != before {
                break;
            }
        }
        self.host.state()
    }

    fn engage(&mut self) {
        assert_eq!(self.next_state(), BusState::Ready);
        self.host.engage();
        assert_eq!(self.next_state(), BusState::Holding);
    }

    fn assert_fails(&mut self, words: &[&str]) {
        let state =
            if matches!(self.host.state(), BusState::Failed(_)) { self.host.state() } else { self.next_state() };
        let BusState::Failed(message) = state else { panic!("{state:?} instead of {words:?}") };
        assert!(words.iter().all(|word| message.to_string().contains(word)), "{message}");
    }

    fn positions(&self) -> Vec<i32> {
        self.host.readings().iter().map(|reading| reading.position_counts).collect()
    }

    fn powered(&self) -> usize {
        (1..=10).filter(|&id| self.bus.drive(id).is_some()).count()
    }

    /// Another program's write, and the servo's verdict on it.
    fn poke(&mut self, id: u8, register: Register, value: i32) -> Option<ErrorCode> {
        self.tick_without_host();
        self.bus.read(self.now);
        let (data, mut bytes): (Vec<_>, _) = (register.encode(value).collect(), Vec::new());
        Instruction::Write { address: register.address(), data: &data }.encode(id, &mut bytes).unwrap();
        self.bus.write(self.now, &bytes);
        self.tick_without_host();
        let mut decoder = Decoder::default();
        let mut answer = self.bus.read(self.now).into_iter();
        answer.find_map(|byte| Some(Status::parse(&decoder.push(byte)?.ok()?)?.error)).expect("an answer")
    }
}

#[test]
fn the_published_read_gets_the_published_answer_after_its_wire_time() {
    let setup = ServoSetup { position_counts: 166.0, ..setups()[0] };
    let mut bus = DynamixelBus::new(vec![setup], LinkQuality { baud: 1_000_000, loss: 0.0 }, 0);
    bus.write(Duration::ZERO, b"\xFF\xFF\xFD\x00\x01\x07\x00\x02\x84\x00\x04\x00\x1D\x15");
    // 14 bytes out, the return delay of 500 µs, 15 bytes back.
    assert_eq!(bus.read(Duration::from_micros(789)), b"\xFF\xFF\xFD\x00\x01\x08\x00\x55\x00\xA6\x00\x00\x00\x8C");
    assert_eq!(bus.read(Duration::from_micros(790)), b"\xC0");
}

#[test]
fn a_servo_refuses_what_a_real_one_does() {
    let mut pair = Pair::new(setups(), 0.0, 0);
    assert_eq!(pair.poke(1, reg::POSITION, 5), Some(ErrorCode::Access));
    assert_eq!(pair.poke(1, reg::GOAL_POSITION, 4096), Some(ErrorCode::Limit));
    assert_eq!(pair.poke(1, reg::OPERATING_MODE, 2), Some(ErrorCode::Range));
    assert_eq!(pair.poke(9, reg::GOAL_CURRENT, 10), Some(ErrorCode::Access));
    assert_eq!(pair.poke(1, reg::TORQUE, 1), None);
    assert_eq!(pair.poke(1, reg::DRIVE_MODE, 0), Some(ErrorCode::Access));
    assert_eq!(pair.poke(1, reg::WATCHDOG, 1), None);
    (0..3).for_each(|_| pair.tick_without_host());
    assert_eq!(pair.poke(1, reg::GOAL_POSITION, 2000), Some(ErrorCode::Range));
    assert_eq!(pair.poke(1, reg::WATCHDOG, 0), None);
    assert_eq!(pair.poke(1, reg::GOAL_POSITION, 2000), None);
}

#[test]
fn a_profile_is_a_time_or_a_speed_by_the_drive_mode() {
    for (drive_mode, counts_in_half_a_second) in [(reg::drive_mode::TIME_BASED, 1000.0), (0, 781.7)] {
        let mut pair = Pair::new(setups(), 0.0, 0);
        let profile = if drive_mode == 0 { 100 } else { 1000 };
        for (register, value) in [(reg::DRIVE_MODE, drive_mode), (reg::PROFILE_VELOCITY, profile), (reg::TORQUE, 1)] {
            pair.poke(10, register, value);
        }
        pair.poke(10, reg::GOAL_POSITION, 2100);
        (1..50).for_each(|_| pair.tick_without_host());
        assert!((pair.bus.drive(10).unwrap().setpoint_counts - 100.0 - counts_in_half_a_second).abs() < 1.0);
    }
}

#[test]
fn a_whole_run_survives_lost_late_and_split_packets() {
    for (seed, (loss, latency_ticks)) in (0..24).zip([(0.0, 0), (0.001, 2), (0.05, 0), (0.05, 15)].into_iter().cycle())
    {
        let mut pair = Pair { latency_ticks, ..Pair::new(setups(), loss, seed) };
        pair.engage();
        assert_eq!((pair.positions(), pair.powered()), (START.into(), 10));
        assert_eq!(pair.bus.drive(3).unwrap().p_gain, 1500.0);
        for step in 1..=300 {
            pair.host.set_goals(&START.map(|start| start + step));
            pair.tick();
        }
        pair.run(40);
        assert_eq!(pair.positions(), START.map(|start| start + 300));
        assert_eq!(pair.bus.drive(5), pair.bus.drive(4));
        pair.host.release();
        assert_eq!((pair.next_state(), pair.powered()), (BusState::Ready, 0));
    }
}

#[test]
fn a_lowered_torque_lasts_until_the_release() {
    let mut pair = Pair::new(setups(), 0.0, 0);
    pair.host.limit_torque(0.6);
    pair.engage();
    assert!((1..=10).all(|id| pair.bus.drive(id).unwrap().torque_share == 0.6));
    pair.host.release();
    assert_eq!(pair.next_state(), BusState::Ready);
    pair.poke(3, reg::TORQUE, 1);
    assert_eq!(pair.bus.drive(3).unwrap().torque_share, 1.0);
}

#[test]
fn goals_still_reach_the_turntable_after_another_servo_fails_so_that_it_can_brake() {
    let mut pair = Pair::holding();
    pair.bus.set_plugged_in(6, false);
    pair.assert_fails(&["servo 6"]);
    let mut goals = START;
    goals[7] += 20;
    pair.host.set_goals(&goals);
    pair.run(10);
    assert_eq!(pair.positions(), goals);
}

#[test]
fn a_clean_bus_gives_every_position_every_tick() {
    let mut pair = Pair::holding();
    for _ in 0..50 {
        pair.tick();
        assert!(pair.host.readings().iter().all(|reading| reading.at == pair.now));
    }
}

#[test]
fn torque_never_comes_on_with_a_stale_goal() {
    for seed in 0..30 {
        let mut pair = Pair::new(setups(), 0.1, seed);
        assert_eq!(pair.next_state(), BusState::Ready);
        pair.host.engage();
        pair.bus.sense(2, Shaft { position_counts: 1400.0, ..Shaft::default() });
        while pair.host.state() == BusState::Ready {
            pair.tick();
            assert!([2, 3].iter().filter_map(|&id| pair.bus.drive(id)).all(|drive| drive.setpoint_counts == 1400.0));
        }
        assert_eq!(pair.host.state(), BusState::Holding);
    }
}

#[test]
fn the_driver_changes_no_eeprom_and_sends_an_owner_whose_servos_need_that_to_setup() {
    let as_delivered = DynamixelBus::new(setups(), LinkQuality { baud: 1_000_000, loss: 0.0 }, 0);
    let mut pair = Pair { bus: as_delivered, ..Pair::new(setups(), 0.0, 0) };
    let before = pair.bus.eeproms();
    for _ in 0..2 {
        pair.assert_fails(&["jenga setup --rig FILE --servos-only"]);
        pair.host.engage();
        pair.run(100);
        pair.host.recover();
    }
    assert_eq!((pair.bus.eeproms(), pair.powered()), (before, 0));

    let mut pair = Pair::new(setups(), 0.0, 0);
    let before = pair.bus.eeproms();
    pair.engage();
    pair.host.release();
    assert_eq!((pair.next_state(), pair.bus.eeproms()), (BusState::Ready, before));
    pair.poke(9, reg::OPERATING_MODE, reg::operating_mode::PWM);
    pair.host.recover();
    pair.assert_fails(&["servo 9", "mode 16", "--servos-only"]);
}

#[test]
fn a_platter_turned_by_hand_is_held_where_it_is_whether_or_not_its_goal_follows_it() {
    for (follows, turned_counts) in [false, true].into_iter().flat_map(|follows| [(follows, 9000), (follows, -1500)]) {
        let mut pair = Pair::new(setups(), 0.0, 0);
        if follows {
            pair.bus = pair.bus.with_following_goals();
        }
        let turn_to = |pair: &mut Pair, counts: i32| {
            pair.bus.sense(10, Shaft { position_counts: counts.into(), ..Shaft::default() });
        };
        turn_to(&mut pair, turned_counts);
        assert_eq!(pair.next_state(), BusState::Ready);
        pair.host.engage();
        turn_to(&mut pair, turned_counts + 2);
        assert_eq!(pair.next_state(), BusState::Holding);
        pair.run(50);
        assert_eq!(pair.positions()[7], turned_counts.rem_euclid(4096));
        assert!((pair.bus.drive(10).unwrap().setpoint_counts - f64::from(turned_counts)).abs() < 0.5);
    }
}

#[test]
fn an_arm_left_holding_by_another_program_is_taken_over_without_letting_go() {
    let mut pair = Pair::new(setups(), 0.0, 0);
    for id in JOINT_IDS {
        for (register, value) in [(reg::PROFILE_VELOCITY, 2000), (reg::WATCHDOG, 20), (reg::TORQUE, 1)] {
            pair.poke(id, register, value);
        }
    }
    (0..100).for_each(|_| pair.tick_without_host());
    while pair.host.state() != BusState::Holding {
        pair.host.engage();
        pair.tick();
        assert!(pair.powered() >= 9 && pair.now < Duration::from_secs(5), "{:?}", pair.host.state());
    }
    pair.host.set_goals(&START.map(|start| start + 5));
    pair.run(100);
    assert_eq!((pair.positions(), pair.host.state()), (START.map(|start| start + 5).into(), BusState::Holding));
}

#[test]
fn a_wrong_arm_is_named_and_gets_no_torque() {
    type Mistake = fn(&mut Vec<ServoSetup>);
    let cases: [(Mistake, &[&str]); 9] = [
        (|setups| setups.clear(), &["no servo answers"]),
        (|setups| setups.retain(|setup| setup.id != 1), &["no answer from servo 1 (joint 1). "]),
        (|setups| setups.retain(|setup| setup.id != 6), &["no answer from servo 6 (joint 6). "]),
        (|setups| setups.push(setups[0]), &["garbled answers from servo 1 (joint 1). "]),
        (|setups| setups[7].model = model::XM430_W350, &["servo 8", "is an XM430", "expects an XL430"]),
        (|setups| setups[2].position_counts += 30.0, &["servo 3 (joint 2 twin) reads 930", "Homing Offset"]),
        (|setups| setups[4].reversed = false, &["servo 5", "Drive Mode"]),
        (|setups| setups[4].secondary_id = None, &["servo 5", "Secondary ID to 4"]),
        (|setups| setups[9].secondary_id = Some(1), &["servo 10", "Secondary ID to 255"]),
    ];
    for (mistake, words) in cases {
        let mut wrong = setups();
        mistake(&mut wrong);
        let mut pair = Pair::new(wrong, 0.0, 0);
        pair.assert_fails(words);
        pair.host.engage();
        pair.run(50);
        assert_eq!(pair.powered(), 0);
    }
}

#[test]
fn a_wrong_servo_table_is_refused_before_a_byte_is_sent() {
    let spec = |id, twin_id| ServoSpec { name: "waist".into(), id, model: 1020, twin_id, p_gain: None };
    for specs in [vec![], vec![spec(254, None)], vec![spec(1, Some(1))], (0..200).map(|id| spec(id, None)).collect()] {
        let mut host = DynamixelDriver::new(specs);
        host.release();
        assert!(matches!(host.state(), BusState::Failed(_)) && host.poll(TICK).is_empty());
    }
}

#[test]
fn a_fault_is_named_while_the_other_servos_hold() {
    type Fault = fn(&mut Pair);
    let cases: [(Fault, &[&str]); 6] = [
        (|pair| pair.bus.set_plugged_in(6, false), &["no answer from servo 6 (joint 6). "]),
        (|pair| pair.bus.set_plugged_in(6, true), &["servo 6", "restarted"]),
        (|pair| pair.torques_nm[6] = 1.5, &["servo 9", "overload"]),
        (|pair| pair.torques_nm[1] = 5.0, &["servo 2", "75 °C"]),
        (|pair| (0..110).for_each(|_| pair.tick_without_host()), &["watchdog"]),
        (|pair| pair.host.set_goals(&[4096; 8]), &["servo 1", "0 to 4095"]),
    ];
    for (fault, words) in cases {
        let mut pair = Pair::holding();
        fault(&mut pair);
        pair.assert_fails(words);
        pair.run(200);
        assert!(pair.powered() >= 9);
        assert_eq!(pair.positions(), START);
        assert_eq!(pair.host.readings()[7].at, pair.now);
        pair.host.release();
        pair.run(5);
        assert_eq!(pair.powered(), 0);
    }
}

#[test]
fn a_stall_of_the_host_is_ridden_out() {
    let mut pair = Pair::holding();
    (0..80).for_each(|_| pair.tick_without_host());
    pair.run(200);
    assert_eq!(pair.host.state(), BusState::Holding);
}

#[test]
fn neither_end_panics_on_any_sound_packet() {
    let mut pair = Pair::holding();
    for _ in 0..20_000 {
        let random = &mut pair.random;
        let length = [1, 2, 4, 7, 15, 38, 147][random.random_range(0..7)];
        let data: Vec<u8> = (0..length).map(|_| [0, 0, 1, 255, random.random()][random.random_range(0..5)]).collect();
        let (id, address, mut bytes) = (random.random_range(0..12), random.random_range(0..150), Vec::new());
        Instruction::Write { address, data: &data }.encode(id, &mut bytes).unwrap();
        Instruction::SyncRead { address, length: random.random(), ids: &data }.encode(254, &mut bytes).unwrap();
        Status { id, alert: random.random(), error: None, data: &data }.encode(&mut bytes).unwrap();
        pair.tick_without_host();
        pair.bus.write(pair.now, &bytes);
        pair.host.receive(pair.now, &bytes);
        pair.host.poll(pair.now);
        assert!((1..=10).filter_map(|id| pair.bus.drive(id)).all(|drive| drive.setpoint_counts.is_finite()));
    }
}

/// The force that the driver believes at each tick from 0.2 s on.
fn weigh(noise: f64, loss: f64, ticks: u32, force_n: impl Fn(u32) -> f64) -> Vec<f64> {
    let mut scale = OpenScale::new(noise, LinkQuality { baud: 115_200, loss }, 7);
    let mut cell = LoadCell::new(9.80665);
    let believed = (0..ticks).filter_map(|tick| {
        let now = TICK * tick;
        scale.sense(now, force_n(tick));
        cell.receive(now, &scale.read(now));
        assert_eq!(cell.problem(now), None);
        (tick >= 20).then(|| cell.latest().unwrap().force_n)
    });
    believed.collect()
}

#[test]
fn a_step_of_force_settles_in_fifty_milliseconds_and_a_sample() {
    let forces_n = weigh(0.0, 0.0, 40, |tick| if tick >= 20 { 0.1 } else { 0.0 });
    let risen_n = |ticks: usize| forces_n[ticks] - forces_n[0];
    assert!(forces_n[0].abs() > 0.01, "the zero is arbitrary");
    assert!((0.03..0.07).contains(&risen_n(3)) && (risen_n(7) - 0.1).abs() < 0.001, "{forces_n:?}");
}

#[test]
fn the_load_cell_has_its_stated_noise_and_drift_and_damage_adds_no_spikes() {
    let forces_n = weigh(1.0, 0.01, 66_020, |_| 0.0);
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let (first, last) = (&forces_n[..6000], &forces_n[60_000..]);
    let zero_n = mean(first);
    let sd_n = mean(&first.iter().map(|force_n| (force_n - zero_n).powi(2)).collect::<Vec<_>>()).sqrt();
    assert!((0.0028..0.0035).contains(&sd_n), "{sd_n}");
    assert!(((mean(last) - zero_n).abs() - 0.03).abs() < 0.001);
    assert!(forces_n.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.05));
}
