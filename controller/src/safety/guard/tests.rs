use arm::Tool;

use super::*;

const MS: Duration = Duration::from_millis(1);

/// A guard whose servos stand where they were sent.
struct Bench {
    guard: Guard,
    start: JointPositions,
    senses: Senses,
}

fn bench(change: impl FnOnce(&mut JointPositions)) -> Bench {
    bench_for("wx250s", change)
}

fn bench_for(preset: &str, change: impl FnOnce(&mut JointPositions)) -> Bench {
    bench_on(&Rig { measured: Some(with_friction()), ..Rig::preset(preset).unwrap() }, change)
}

fn with_friction() -> rig::MeasuredSection {
    rig::MeasuredSection { friction_rad: [0.002; 6], ..Default::default() }
}

fn bench_on(rig: &Rig, change: impl FnOnce(&mut JointPositions)) -> Bench {
    let mut start = JointPositions { arm_rad: rig.park_rad(), ..JointPositions::default() };
    change(&mut start);
    let guard = Guard::new(rig, rig.kinematics().unwrap(), start, &start);
    Bench { guard, start, senses: Senses { measured: start, is_clear: true, clearance_m: 1.0, ..Senses::default() } }
}

impl Bench {
    fn pass(&mut self, change: impl FnOnce(&mut JointPositions)) -> JointPositions {
        let mut wanted = self.guard.sent;
        change(&mut wanted);
        *self.guard.pass(wanted, &self.senses).posture()
    }

    /// Moves while the servos keep up, until the guard refuses.
    fn follow(&mut self, ticks: usize, change: impl Fn(&mut JointPositions)) {
        for _ in 0..ticks {
            self.senses.measured = self.pass(&change);
        }
    }

    /// How many steps pass while the readings stand still.
    fn steps_until_refused(&mut self, change: impl Fn(&mut JointPositions)) -> Option<usize> {
        (0..300).position(|_| {
            self.pass(&change);
            self.guard.fault().is_some()
        })
    }
}

#[test]
fn each_danger_is_refused_just_past_its_limit_and_the_hold_latches() {
    type Spoil = fn(&mut JointPositions, &mut Senses, f64);
    fn ms(limit: u32, past: f64) -> Duration {
        MS * (limit + u32::from(past > 0.0))
    }
    let cases: [(Spoil, Refusal); 10] = [
        (
            |wanted, _, past| wanted.arm_rad[1] += if past > 0.0 { f64::NAN } else { 0.0 },
            Refusal::NotFinite("shoulder".into()),
        ),
        (|wanted, _, past| wanted.arm_rad[0] -= 0.03 + past, Refusal::TooFast("waist".into())),
        (|wanted, _, past| wanted.jaws_rad = 0.03 + past, Refusal::TooFast("jaws".into())),
        (|_, senses, past| senses.force_n = -1.2 - past, Refusal::Force(-1.2 - 1e-6)),
        (|_, senses, past| senses.force_n = 1.2 + past, Refusal::Force(1.2 + 1e-6)),
        (|_, senses, past| senses.knock_n = 0.12 + past, Refusal::Knock),
        (|_, senses, past| senses.force_age = ms(1500, past), Refusal::Stale("load cell")),
        (|_, senses, past| senses.measured_age = ms(1500, past), Refusal::Stale("servo bus")),
        (|_, senses, past| senses.measured.jaws_rad = 0.1 + past, Refusal::Following("jaws".into())),
        (|_, senses, past| senses.is_clear = past < 0.0, Refusal::Hand),
    ];
    for (spoil, refusal) in cases {
        for past in [-1e-6, 1e-6] {
            let Bench { mut guard, start, senses } = bench(|_| ());
            let good = JointPositions { jaws_rad: 0.02, ..start };
            let (mut wanted, mut spoiled) = (good, senses);
            spoil(&mut wanted, &mut spoiled, past);
            let sent = [guard.pass(wanted, &spoiled).0, guard.pass(wanted, &senses).0];
            assert_eq!(guard.fault(), (past > 0.0).then_some(&refusal), "{refusal}");
            assert_eq!(sent, [if past > 0.0 { start } else { wanted }; 2]);
        }
    }
}

#[test]
fn a_force_that_is_not_a_number_is_refused_and_holding_still_for_a_hand_is_not() {
    let mut bench = bench(|_| ());
    bench.senses.is_clear = false;
    bench.pass(|_| ());
    assert_eq!(bench.guard.fault(), None);
    bench.senses.force_n = f64::NAN;
    bench.pass(|_| ());
    assert!(matches!(bench.guard.fault(), Some(Refusal::Force(_))));
}

#[test]
fn without_the_camera_s_word_a_motion_may_only_brake_and_none_may_begin() {
    for (preset, braking_ticks) in [("wx250s", 40), ("so101", 40), ("ar4", 116)] {
        let step = |wanted: &mut JointPositions| wanted.table_rad += 0.0001;
        let mut moving = bench_for(preset, |_| ());
        moving.pass(step);
        moving.senses.is_clear = false;
        assert_eq!(moving.steps_until_refused(step), Some(braking_ticks), "{preset}");
        assert_eq!(moving.guard.fault(), Some(&Refusal::Hand));

        let mut stopped = bench_for(preset, |_| ());
        stopped.pass(step);
        stopped.senses.is_clear = false;
        stopped.pass(|_| ());
        assert_eq!(stopped.steps_until_refused(step), Some(0), "{preset}");
    }
}

#[test]
fn only_an_arm_that_cannot_stop_dead_is_refused_a_speed_too_high_for_its_clearance() {
    // At 0.4 rad/s an AR4's probe runs on for 74 mm.
    for (preset, clearance_m, refused) in [("ar4", 0.076, false), ("ar4", 0.073, true), ("wx250s", 0.0, false)] {
        let mut bench = bench_for(preset, |_| ());
        bench.senses.clearance_m = clearance_m;
        bench.pass(|wanted| wanted.arm_rad[0] += 0.004);
        assert_eq!(bench.guard.fault(), refused.then_some(&Refusal::CannotStop), "{preset} {clearance_m}");
    }
}

#[test]
fn a_servo_stops_at_each_end_of_its_range_and_one_found_outside_may_only_come_back() {
    for sign in [-1.0, 1.0] {
        let mut inside = bench(|start| start.table_rad = sign * 3.0);
        inside.follow(200, |wanted| wanted.table_rad += sign * 0.0005);
        assert_eq!(inside.guard.fault(), None);
        inside.follow(100, |wanted| wanted.table_rad += sign * 0.0005);
        assert_eq!(inside.guard.fault(), Some(&Refusal::PastLimit("turntable".into())));
        assert!((inside.guard.sent.table_rad - sign * 3.13).abs() < 0.0006);

        let mut outside = bench(|start| start.table_rad = sign * 3.138);
        outside.pass(|wanted| wanted.table_rad = sign * 3.135);
        assert_eq!(outside.guard.fault(), None);
        outside.pass(|wanted| wanted.table_rad = sign * 3.136);
        assert_eq!(outside.guard.fault(), Some(&Refusal::PastLimit("turntable".into())));
    }
}

#[test]
fn the_tool_stays_above_the_baseboard_and_on_its_side_of_the_tower() {
    let tool_at = |bench: &Bench| bench.guard.arm.link_poses(&bench.guard.sent.arm_rad).table_from_tool;
    let mut lowered = bench(|_| ());
    lowered.follow(2000, |wanted| wanted.arm_rad[1] += 0.001);
    assert_eq!(lowered.guard.fault(), Some(&Refusal::OutsideWorkspace));
    let corners = Tool::DRAWN.envelope().into_iter().flat_map(|part| part.moved(&tool_at(&lowered)).corners());
    assert!((corners.map(|corner| corner.z).fold(1.0, f64::min) + 0.118).abs() < 0.0005);

    let mut stretched = bench(|start| start.arm_rad = [0.0, -0.5, 0.0, 0.0, 0.0, 1.57].into());
    stretched.follow(2000, |wanted| wanted.arm_rad[1] += 0.0005);
    assert_eq!(stretched.guard.fault(), Some(&Refusal::OutsideWorkspace));
    assert!((tool_at(&stretched).translation.x + 0.04).abs() < 0.0005);
}

#[test]
fn a_tool_found_outside_its_workspace_may_only_come_back() {
    let outside_m =
        |bench: &Bench| outside_workspace_m(&bench.guard.arm, bench.guard.floor_z_m, &bench.guard.sent.arm_rad);
    let mut bench = bench(|start| start.arm_rad = [0.0, 0.3, -0.3, 0.0, 0.0, 1.57].into());
    let found_m = outside_m(&bench);
    bench.follow(50, |wanted| wanted.arm_rad[1] -= 0.001);
    let least_m = outside_m(&bench);
    assert!(bench.guard.fault().is_none() && 0.01 < least_m && least_m < found_m - 0.005);
    bench.follow(50, |wanted| wanted.arm_rad[1] += 0.001);
    assert_eq!(bench.guard.fault(), Some(&Refusal::OutsideWorkspace));
    assert!((outside_m(&bench) - least_m - 0.002).abs() < 0.0004);
}

#[test]
fn a_jammed_joint_is_found_within_its_allowance_and_lag_and_is_held_where_it_is() {
    // The elbow may hide 0.0145 rad, and each command counts for 15 ticks.
    for (step_rad, steps) in [(0.001, 15 + 14), (-0.001, 15 + 14), (0.0002, 15 + 72), (0.02, 15)] {
        let mut bench = bench(|start| start.arm_rad[2] = 0.8);
        assert_eq!(bench.steps_until_refused(|wanted| wanted.arm_rad[2] += step_rad), Some(steps), "{step_rad}");
        assert_eq!(bench.guard.fault(), Some(&Refusal::Following("elbow".into())));
        assert!((bench.guard.sent.arm_rad[2] - 0.8).abs() < 1e-12);
    }
}

#[test]
fn a_wider_dead_band_and_a_longer_lag_hide_a_jam_for_longer() {
    // This elbow may hide 0.0272 rad, and each command counts for 17 ticks.
    let mut bench = bench_for("so101", |_| ());
    assert_eq!(bench.steps_until_refused(|wanted| wanted.arm_rad[2] -= 0.001), Some(17 + 27));
}

#[test]
fn a_joint_of_unknown_droop_or_friction_may_hide_more_until_it_is_calibrated() {
    // 0.0726 rad, 0.0606 and 0.0106.
    for (measured, hidden_steps) in [(None, 72), (Some(Default::default()), 60), (Some(with_friction()), 10)] {
        let mut rig = Rig { measured, ..Rig::preset("wx250s").unwrap() };
        rig.arm.joints[2].droop_rad_per_nm = 0.0;
        let mut bench = bench_on(&rig, |start| start.arm_rad[2] = 0.8);
        assert_eq!(bench.steps_until_refused(|wanted| wanted.arm_rad[2] += 0.001), Some(15 + hidden_steps));
    }
}

#[test]
fn a_flickering_encoder_does_not_hide_a_jam_and_a_creeping_joint_is_not_taken_for_one() {
    for (counts, jammed) in [(1.4, true), (1.6, false)] {
        let mut bench = bench(|start| start.arm_rad[0] = 0.2);
        for tick in 0..60 {
            bench.senses.measured.arm_rad[0] = 0.2 + f64::from(tick % 2) * counts * rig::COUNT_RAD;
            bench.pass(|wanted| wanted.arm_rad[0] += 0.001);
        }
        assert_eq!(bench.guard.fault().is_some(), jammed);
    }
}

#[test]
fn a_jammed_turntable_is_held_where_it_is_and_stalled_jaws_keep_their_grip() {
    let mut table = bench(|start| start.table_rad = 1.0);
    assert_eq!(table.steps_until_refused(|wanted| wanted.table_rad += 0.012), Some(15 + 8));
    assert_eq!((table.guard.sent, table.guard.is_braking()), (table.start, false));

    let mut jaws = bench(|_| ());
    jaws.senses.measured.table_rad = 0.05;
    assert_eq!(jaws.steps_until_refused(|wanted| wanted.jaws_rad = (wanted.jaws_rad - 0.02).max(-0.2)), Some(15 + 5));
    assert_eq!(jaws.guard.sent, JointPositions { jaws_rad: -0.2, ..jaws.start });
}

#[test]
fn only_an_ar4_may_run_past_a_hold_and_only_by_its_braking_distance() {
    for (preset, past_rad, refused) in [("wx250s", 0.101, true), ("ar4", 0.44, false), ("ar4", 0.45, true)] {
        let mut bench = bench_for(preset, |_| ());
        bench.senses.measured.arm_rad[0] = past_rad;
        bench.pass(|_| ());
        assert_eq!(bench.guard.fault().is_some(), refused, "{preset}");
    }
}

#[test]
fn old_readings_prove_nothing_and_a_pause_for_them_forgets_no_command() {
    for (age_ms, refused) in [(40, true), (41, false)] {
        let mut bench = bench(|_| ());
        bench.senses.measured_age = MS * age_ms;
        bench.steps_until_refused(|wanted| wanted.table_rad = (wanted.table_rad + 0.02).min(0.2));
        assert_eq!(bench.guard.fault().is_some(), refused);
        bench.senses.measured_age = Duration::ZERO;
        bench.pass(|_| ());
        assert_eq!(bench.guard.fault().is_some(), refused);
    }
    let mut bench = bench(|_| ());
    bench.senses.measured_age = MS * 41;
    bench.steps_until_refused(|wanted| wanted.table_rad = (wanted.table_rad + 0.02).min(0.6));
    bench.senses.measured_age = Duration::ZERO;
    bench.pass(|_| ());
    assert_eq!(bench.guard.fault(), Some(&Refusal::Following("turntable".into())));
}

#[test]
fn on_a_halt_the_turntable_brakes_and_the_arm_stops_dead() {
    for sign in [-1.0, 1.0] {
        let mut bench = bench(|start| start.table_rad = 1.0);
        bench.pass(|wanted| wanted.table_rad += sign * 0.012);
        bench.guard.halt();
        let ticks = (0..100).position(|_| {
            assert_eq!(bench.pass(|wanted| *wanted = JointPositions::default()).arm_rad, bench.start.arm_rad);
            !bench.guard.is_braking()
        });
        assert!(matches!(ticks, Some(19 | 20)) && bench.guard.fault() == Some(&Refusal::Halted));
        assert!((sign * (bench.guard.sent.table_rad - 1.0) - 1.2 * 1.2 / (2.0 * 6.0)).abs() < 0.01);
    }
}
