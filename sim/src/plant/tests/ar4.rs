use std::f64::consts::PI;

use firmware_proto::ar4::{Fork, Model};
use rig::Homing;

use super::*;
use crate::emulators::{Ar4Board, Ar4Setup, GripperBoard, LinkQuality, ServoTrouble, Sketch};

fn ar4_with(loss: f64, change: impl FnOnce(&mut rig::Ar4Section, &mut Ar4Setup)) -> Bench<Ar4Board> {
    let mut rig = Rig::preset("ar4").unwrap();
    let angles_deg = rig.per_joint(|joint| joint.park_rad.to_degrees()).into();
    let sketch = Sketch::current(Fork::Ycheng517);
    let mut setup = Ar4Setup { sketch, model: Model::Mk3, ids: [1, 2, 3, 4, 5, 6], angles_deg, homed: true };
    change(rig.arm.ar4.as_mut().unwrap(), &mut setup);
    let mut bench = Bench::new(&rig, 0, |_| Ar4Board::new(setup, LinkQuality { baud: 115_200, loss }, 1));
    bench.host.allow_motion(true);
    bench
}

/// Just switched on, with a rig file that names the first model, on an arm that is the second.
fn unhomed(fork: Fork, named: Model, built: Model) -> Bench<Ar4Board> {
    ar4_with(0.0, |rig, setup| {
        (rig.fork, rig.model, rig.homing) = (fork, named, Homing::IfNeeded);
        (setup.sketch, setup.model, setup.homed) = (Sketch::current(fork), built, false);
    })
}

fn ar4() -> Bench<Ar4Board> {
    ar4_with(0.0, |_, _| ())
}

/// Each joint goes its own distance, so each has its own speed. The first peaks at 22°/s and 23°/s².
fn path_counts(start: &[i32], time_s: f64) -> Vec<i32> {
    let share = (1.0 - (time_s.clamp(0.0, 3.0) * PI / 3.0).cos()) / 2.0;
    let spans = [42_000.0, -20_000.0, -8000.0, 0.0, 2000.0, -30_000.0];
    start.iter().zip(spans).map(|(start, span)| start + (span * share) as i32).collect()
}

impl Bench<Ar4Board> {
    fn follow(&mut self, start: &[i32], ticks: std::ops::Range<u32>) {
        for tick in ticks {
            self.host.set_goals(&path_counts(start, f64::from(tick) / 100.0));
            self.tick();
        }
    }

    fn with(self, change: impl FnOnce(Ar4Board) -> Ar4Board) -> Self {
        Self { board: change(self.board), ..self }
    }

    /// Homing can take longer than one wait.
    fn started(mut self) -> Self {
        (0..3).for_each(|_| drop(self.leave(&BusState::Starting)));
        self
    }

    fn sweeps(&self) -> usize {
        self.lines_sent().filter(|line| line.starts_with("JC")).count()
    }

    fn run_into_a_sweep(&mut self) {
        while !self.sent.ends_with(b"JC0111111\n") {
            assert_eq!(self.host.state(), BusState::Starting);
            self.tick();
        }
        self.run(200);
    }

    fn lines_sent(&self) -> impl Iterator<Item = &str> {
        std::str::from_utf8(&self.sent).unwrap().lines()
    }
}

fn floats(counts: Vec<i32>) -> Vec<f64> {
    counts.into_iter().map(f64::from).collect()
}

#[test]
fn on_either_fork_every_joint_follows_its_path_with_the_same_small_lag() {
    for fork in [Fork::Ycheng517, Fork::Annin] {
        let mut bench = ar4_with(0.0, |rig, setup| (rig.fork, setup.sketch) = (fork, Sketch::current(fork))).holding();
        let (start, lag_s) = (bench.host.goals_counts(), Rig::preset("ar4").unwrap().arm.lag_s);
        bench.sent.clear();
        let mut worst = 0.0;
        for tick in 0..400 {
            bench.follow(&start, tick..tick + 1);
            worst = bench.off(&floats(path_counts(&start, f64::from(tick) / 100.0 - lag_s))).max(worst);
        }
        let end = bench.off(&floats(path_counts(&start, 3.0)));
        assert!(worst < 250.0 && end < 140.0, "{worst} and {end} thousandths of a degree");
        let goals: Vec<_> = bench.lines_sent().filter(|line| *line != "JP").collect();
        assert_eq!(goals.len(), 4 * 60);
        assert!(goals.iter().all(|line| line.starts_with("MTA") && ('B'..='F').all(|letter| line.contains(letter))));
    }
}

#[test]
fn without_its_host_it_only_brakes_and_a_hold_brings_it_back() {
    for host_lives in [false, true] {
        let mut bench = ar4().holding();
        let start = bench.host.goals_counts();
        bench.follow(&start, 0..150);
        let last = floats(bench.host.goals_counts());
        (0..400).for_each(|_| if host_lives { bench.tick() } else { bench.tick_without_host() });
        let braking_counts = if host_lives { 0.0 } else { 1000.0 * 22.0 * 22.0 / 60.0 };
        assert!((bench.off(&last) - braking_counts).abs() < 600.0, "{}", bench.off(&last));
        assert_eq!(bench.host.state(), BusState::Holding);
    }
}

#[test]
fn a_step_in_the_path_is_not_taken_for_a_speed() {
    let mut bench = ar4().holding();
    let mut goals = bench.host.goals_counts();
    for _ in 0..5 {
        goals[0] += 500;
        bench.host.set_goals(&goals);
        bench.sent.clear();
        bench.run(6);
        for sent_deg in bench.lines_sent().filter_map(|line| line.strip_prefix("MTA")?.split('B').next()) {
            assert!((sent_deg.parse::<f64>().unwrap() + 170.0 - f64::from(goals[0]) / 1000.0).abs() < 0.01);
        }
    }
}

#[test]
fn the_firmware_runs_away_on_a_velocity_or_a_missing_letter() {
    for (command, joint) in [("MVA5B0C0D0E0F0\n", 0), ("MTA-170B91.7C129.2D180E60\n", 5)] {
        let mut bench = ar4().holding();
        let before = bench.counts()[joint];
        bench.board.write(bench.now, command.as_bytes());
        (0..500).for_each(|_| bench.tick_without_host());
        assert!((bench.counts()[joint] - before).abs() > 20_000.0, "{command}");
    }
}

#[test]
fn the_wrong_fork_is_named_and_the_arm_is_brought_back() {
    for (named, real, word) in
        [(Fork::Ycheng517, Fork::Annin, "\"annin\""), (Fork::Annin, Fork::Ycheng517, "\"ycheng517\"")]
    {
        let mut bench = ar4_with(0.0, |rig, setup| (rig.fork, setup.sketch) = (named, Sketch::current(real)));
        let before = bench.counts();
        bench.fails_with(&["fork", word]);
        for _ in 0..200 {
            bench.tick();
            assert!(bench.off(&before) < 2000.0);
        }
        // Two steps of the coarsest joint are ignored, and the reading and the goal each lose up to one more.
        assert!(bench.off(&before) < 4.0 * 46.0, "{}", bench.off(&before));
    }
}

#[test]
fn other_firmware_is_recognised_and_given_no_goal() {
    let old = Sketch::Ros { fork: Fork::Ycheng517, version: "2.0.0" };
    for (sketch, word) in [(Sketch::Stock, "stock sketch"), (old, "firmware 2.0.0")] {
        let mut bench = ar4_with(0.0, |_, setup| setup.sketch = sketch);
        bench.fails_with(&[word, "Upload"]);
        assert!(bench.lines_sent().all(|line| line.starts_with("ST") || line == "RP"));
    }
}

#[test]
fn it_homes_only_when_both_the_rig_file_and_its_state_call_for_it() {
    let cases = [
        (Homing::Never, true, 0),
        (Homing::Never, false, 0),
        (Homing::IfNeeded, true, 0),
        (Homing::IfNeeded, false, 6),
        (Homing::Always, true, 6),
    ];
    for (homing, homed, sweeps) in cases {
        let mut bench = ar4_with(0.0, |rig, setup| (rig.homing, setup.homed) = (homing, homed));
        if homed || sweeps > 0 {
            bench = bench.started().holding();
            assert!(bench.off(&floats(bench.host.goals_counts())) < 100.0);
            bench.board.set_trouble(1, Some(ServoTrouble::Rebooted));
            bench.fails_with(&["does not answer"]);
            bench.host.recover();
        }
        bench.fails_with(&["has not been homed"]);
        assert_eq!(bench.sweeps(), sweeps, "{homing:?}");
    }
}

#[test]
fn every_model_homes_and_then_reads_true() {
    let ycheng517 = Model::ALL[..3].iter().map(|&model| (Fork::Ycheng517, model));
    for (fork, model) in ycheng517.chain(Model::ALL.map(|model| (Fork::Annin, model))) {
        let bench = unhomed(fork, model, model).started().holding();
        assert!(bench.off(&floats(bench.host.goals_counts())) < 400.0, "{fork:?} {model:?}");
        assert_eq!(bench.sweeps(), 6, "{fork:?} {model:?}");
    }
}

/// With twice the steps, joint 1 goes 112° of its 170° before the firmware gives up, and joint 2 90° of its 92°.
#[test]
fn a_joint_that_ran_out_of_time_is_sent_on() {
    let bench = unhomed(Fork::Ycheng517, Model::Mk3, Model::Mk3).with(|board| board.with_doubled_steps(true));
    let bench = bench.started().holding();
    assert_eq!(bench.lines_sent().filter(|line| *line == "JC0000000").count(), 2);
    assert!(bench.off(&floats(bench.host.goals_counts())) < 400.0);
}

#[test]
fn an_arm_that_is_not_what_the_rig_file_says_is_named_before_any_sweep() {
    let older_mk3 = unhomed(Fork::Ycheng517, Model::Mk3, Model::Mk3).with(|board| board.with_doubled_steps(false));
    for (mut bench, words) in [
        (unhomed(Fork::Ycheng517, Model::Mk3, Model::Mk1), "joint_1 turns the wrong way"),
        (unhomed(Fork::Annin, Model::Mk3, Model::Mk4), "0.5 times as far"),
        (older_mk3, "2.0 times as far"),
        (unhomed(Fork::Ycheng517, Model::Mk5, Model::Mk5), "does not know the mk5"),
    ] {
        let before = bench.counts();
        bench.fails_with(&[words]);
        bench.run(200);
        assert!(bench.sweeps() == 0 && bench.off(&before) < 2500.0, "{words}");
    }
    unhomed(Fork::Annin, Model::Mk4, Model::Mk5).fails_with(&["joint_2 switch reads as pressed", "MK5"]);
}

#[test]
fn a_homed_arm_that_turns_the_wrong_way_is_stopped_dead() {
    let mut bench = ar4_with(0.0, |_, setup| setup.model = Model::Mk1).holding();
    let (before, mut goals) = (bench.counts(), bench.host.goals_counts());
    goals[0] += 500;
    bench.host.set_goals(&goals);
    bench.fails_with(&["joint_1", "`model`"]);
    bench.run(1000);
    assert!(bench.off(&before) < 10_000.0, "{}", bench.off(&before));
}

#[test]
fn a_joint_that_is_blocked_on_its_way_is_not_sent_on_and_the_arm_stays_unhomed() {
    let mut bench = unhomed(Fork::Ycheng517, Model::Mk3, Model::Mk3);
    bench.run_into_a_sweep();
    bench.joints[1].jammed = true;
    bench.fails_with(&["could not home", "joint_2 went 1", "met no switch"]);
    assert_eq!(bench.sweeps(), 1);
    bench.host.recover();
    bench.fails_with(&["has not been homed"]);
}

#[test]
fn a_board_that_hangs_in_homing_is_named() {
    unhomed(Fork::Annin, Model::Mk4, Model::Mk4).with(Ar4Board::hanging_in_homing).fails_with(&["hung", "joint_2"]);
}

#[test]
fn it_begins_no_motion_of_its_own_while_that_is_not_allowed() {
    let mut homed = ar4();
    let mut unhomed = unhomed(Fork::Ycheng517, Model::Mk3, Model::Mk3);
    for (bench, state) in [(&mut homed, BusState::Ready), (&mut unhomed, BusState::Starting)] {
        bench.host.allow_motion(false);
        bench.run(100);
        bench.host.engage();
        bench.run(1000);
        assert_eq!(bench.host.state(), state);
        assert!(bench.lines_sent().all(|line| !line.starts_with("MT") && !line.starts_with("JC")));
        bench.host.allow_motion(true);
    }
    homed.holding();
    unhomed.run_into_a_sweep();
    unhomed.host.allow_motion(false);
    unhomed.run(6000);
    assert_eq!(unhomed.sweeps(), 1);
    unhomed.host.allow_motion(true);
    unhomed.started().holding();
}

#[test]
fn its_own_stop_button_ends_a_sweep_with_the_host_silent_and_a_release_does_not_resume_it() {
    let mut bench = unhomed(Fork::Ycheng517, Model::Mk3, Model::Mk3);
    bench.run_into_a_sweep();
    let pressed = bench.counts();
    for down in [true, false] {
        bench.board.set_stop_button(down);
        (0..300).for_each(|_| bench.tick_without_host());
    }
    bench.fails_with(&["stop button has been pressed"]);
    bench.run(500);
    assert!(bench.off(&pressed) < 300.0 && bench.sweeps() == 1, "{}", bench.off(&pressed));
}

#[test]
fn a_stop_button_that_is_down_at_power_up_is_found() {
    for bench in [ar4(), unhomed(Fork::Annin, Model::Mk3, Model::Mk3)] {
        let mut bench = bench.with(Ar4Board::started_with_button_down);
        let before = bench.counts();
        bench.fails_with(&["down since"]);
        assert!(bench.off(&before) < 500.0 && bench.sweeps() == 0);
    }
    let released = ar4();
    let before = released.counts();
    assert!(released.holding().off(&before) < 50.0);
}

#[test]
fn two_damaged_reports_in_a_row_are_not_believed() {
    let mut bench = ar4().holding();
    let before = bench.host.readings().to_vec();
    let damaged = firmware_proto::ar4::Reply::Positions([-70.0, 1.0, 29.0, 80.0, 6.0, 70.0]).to_string();
    bench.host.receive(bench.now, format!("\n{damaged}{damaged}").as_bytes());
    assert!(bench.host.readings().iter().zip(before).all(|(now, then)| now.position_counts == then.position_counts));
    bench.run(50);
    assert_eq!(bench.host.state(), BusState::Holding);
}

#[test]
fn the_stop_button_latches_until_it_is_released_and_the_arm_does_not_then_leap() {
    let mut bench = ar4().holding();
    let start = bench.host.goals_counts();
    bench.follow(&start, 0..100);
    bench.board.set_stop_button(true);
    bench.follow(&start, 100..120);
    bench.fails_with(&["stop button has been pressed"]);
    let stopped = bench.counts();
    bench.host.recover();
    bench.fails_with(&["stop button has been pressed"]);
    bench.board.set_stop_button(false);
    bench.host.recover();
    let mut bench = bench.holding();
    bench.run(200);
    assert!(bench.off(&stopped) < 100.0);
}

#[test]
fn a_joint_that_does_not_follow_is_named_and_recovered() {
    for trouble in [ServoTrouble::Jammed, ServoTrouble::Overloaded] {
        let mut bench = ar4().holding();
        let start = bench.host.goals_counts();
        bench.joints[1].jammed = trouble == ServoTrouble::Jammed;
        bench.board.set_trouble(2, Some(trouble));
        bench.follow(&start, 0..400);
        bench.fails_with(&["joint_2", "from where it was sent"]);
        bench.run(200);
        bench.joints[1].jammed = false;
        bench.board.set_trouble(2, None);
        bench.host.recover();
        bench.holding();
    }
}

/// A damaged goal stands until its joint is three steps away, since the sound ones after it are ignored till then.
#[test]
fn damaged_and_late_lines_neither_fail_it_nor_move_it_far() {
    let mut bench = ar4_with(0.01, |_, _| ());
    bench.latency_ticks = 2;
    let mut bench = bench.holding();
    let before = bench.counts();
    for _ in 0..30_000 {
        bench.tick();
        let read = bench.host.readings().iter().map(|reading| reading.position_counts).collect();
        assert!(bench.off(&before) < 800.0 && bench.off(&floats(read)) < 500.0, "{}", bench.off(&before));
    }
    assert_eq!(bench.host.state(), BusState::Holding);
}

#[test]
fn the_gripper_board_is_waited_for_after_each_reset_and_follows_through_damage() {
    let rig = Rig::preset("ar4").unwrap();
    let mut bench = Bench::new(&rig, 1, |_| GripperBoard::new(LinkQuality { baud: 115_200, loss: 0.02 }, 1));
    for _ in 0..2 {
        bench = bench.holding();
        assert_eq!(bench.host.goals_counts(), [30]);
        for goal in (2..68).step_by(5) {
            bench.host.set_goals(&[goal]);
            bench.run(50);
            assert!(bench.off(&[goal.into()]) < 0.6 && bench.host.readings()[0].position_counts == goal);
        }
        bench.board.set_trouble(0, Some(ServoTrouble::Rebooted));
        bench.fails_with(&["gripper board", "does not answer"]);
        bench.host.recover();
    }
}
