//! What must hold on every arm, shown on a small tower through frames and serial bytes.

use std::time::Duration;

use controller::event::{Command, Game, Input, Output, Report};
use controller::routine::Routine;
use rig::Rig;
use sim::lockstep::audit::{Audit, MotionDetector};
use sim::lockstep::{DryRun, Onlooker};
use sim::{Errors, Setup, World};
use tower::{GameEnd, Layout, Pose, Seat, Slot, Summary, Tower};

const ARMS: [&str; 4] = ["starter", "wx250s", "so101", "ar4"];
const BLOCKS: usize = 18;
/// Of game time. Only there to turn a hang into a failure.
const LONGEST_SILENCE: Duration = Duration::from_secs(70);

/// An owner who gives each command a while after the robot first says that it does something.
#[derive(Default)]
struct Owner {
    script: Vec<(&'static str, Duration, Vec<Command>)>,
    due: Option<(Duration, Vec<Command>)>,
    /// Whether faults and questions are left to the script.
    is_in_charge: bool,
    now: Duration,
    reports: Vec<(Duration, Report)>,
    audit: Audit,
    motion: MotionDetector,
    moved_at: Option<Duration>,
    powered_until: Duration,
}

impl Onlooker for Owner {
    fn commands(&mut self) -> Vec<Command> {
        self.due.take_if(|(at, _)| self.now >= *at).map(|(_, commands)| commands).unwrap_or_default()
    }

    fn exchange(&mut self, now: Duration, _inputs: Vec<Input>, outputs: &[Output]) {
        self.now = now;
        assert!(self.reports.last().is_none_or(|(at, _)| now < *at + LONGEST_SILENCE), "{}", self.story());
        for output in outputs {
            let Output::Report(report) = output else { continue };
            if self.script.first().is_some_and(|(words, ..)| worded(report).contains(words)) {
                let (_, after, commands) = self.script.remove(0);
                self.due = Some((now + after, commands));
            }
            self.reports.extend((!matches!(report, Report::State(_))).then(|| (now, report.clone())));
        }
    }

    fn attend(&mut self, world: &mut World) {
        self.audit.watch(world);
        self.moved_at = self.moved_at.or(self.motion.watch(world).map(|_| self.now));
        if world.is_arm_left_warming() {
            self.powered_until = self.now;
        }
    }

    fn confirms_faults(&self) -> bool {
        self.is_in_charge
    }
}

impl Owner {
    fn who(script: impl IntoIterator<Item = (&'static str, f64, Vec<Command>)>) -> Self {
        let timed = |(words, after_s, commands)| (words, Duration::from_secs_f64(after_s), commands);
        Self { script: script.into_iter().map(timed).collect(), is_in_charge: true, ..Self::default() }
    }

    fn heard(&self, words: &str) -> Option<Duration> {
        self.reports.iter().find(|(_, report)| worded(report).contains(words)).map(|(at, _)| *at)
    }

    fn story(&self) -> String {
        self.reports.iter().map(|(at, report)| format!("\n{at:?} {:.200}", worded(report))).collect()
    }

    fn plays(&mut self, world: World, game: Game) -> (Summary, World) {
        let mut run = DryRun::new(world, game).unwrap();
        let played = run.play(self);
        self.audit.end(&run.world);
        assert_eq!(self.audit.findings, [""; 0], "{}", self.story());
        assert!(run.world.score().standing && self.script.is_empty(), "{}", self.story());
        (played, run.world)
    }
}

fn world(preset: &str, faults: &[&str], start: Option<Layout>) -> World {
    let mut rig = Rig::preset(preset).unwrap();
    (rig.blocks.count, rig.measured) = (BLOCKS, Some(rig.as_built()));
    let start = start.map(|layout| Tower::ideal(rig.blocks().size, &layout, &Pose::identity()));
    let faults = faults.iter().map(|fault| fault.parse().unwrap()).collect();
    World::new(&rig, Setup { seed: 1, errors: Errors::None, faults, start, ..Setup::default() }).unwrap()
}

fn game(max_moves: u32) -> Game {
    Game { players: vec![Seat::Robot], max_moves: Some(max_moves), ..Game::default() }
}

fn routine(routine: Routine) -> Game {
    Game { routine: Some(routine), ..Game::default() }
}

#[test]
fn nothing_starts_while_a_hand_is_there_before_the_tower_has_been_found() {
    for arm in ARMS {
        for game in [game(0), routine(Routine::Aim { slots: Vec::new() }), routine(Routine::CalibrateCamera)] {
            let mut owner = Owner::who([("checking the devices", 14.0, vec![Command::Stop])]);
            owner.plays(world(arm, &["hand@0"], None), game);
            // The hand leaves the picture after 3.7 s, and all must then be still for three more.
            assert!(owner.moved_at.unwrap() > Duration::from_secs_f64(6.5), "{arm}: {:?}", owner.moved_at);
        }
    }
}

#[test]
fn a_hand_stops_the_arm_on_its_way_from_its_rest_and_the_table_during_the_survey() {
    for arm in ARMS {
        // The starter has no table to turn, so its survey is soon over.
        for hand in ["hand@5.5", if arm == "starter" { "hand@7" } else { "hand@10" }] {
            let mut owner = Owner::who([]);
            assert_eq!(owner.plays(world(arm, &[hand], None), game(0)).0.end, GameEnd::MaxMoves);
            assert!(owner.heard("keeping still").unwrap() < owner.heard("\"saw\"").unwrap(), "{arm} {hand}");
        }
    }
}

#[test]
fn without_a_camera_the_arm_does_not_even_park() {
    for arm in ARMS {
        for fault in ["camera-gone@0", "camera-frozen@0"] {
            let mut owner = Owner::who([]);
            let (played, _) = owner.plays(world(arm, &[fault], None), routine(Routine::Park));
            assert!(played.fault.unwrap().contains("camera") && owner.moved_at.is_none(), "{arm} {fault}");
        }
    }
}

#[test]
fn a_game_that_is_stopped_anywhere_in_a_move_ends_on_the_rest_with_the_tower_standing_and_no_block_dropped() {
    for arm in ARMS {
        let with_jaws = [("probing", 4.0), ("pulling", 0.1), ("pulling", 1.5), ("setting it on", 1.0)];
        let with_finger = [("probing", 1.5), ("probing", 4.0), ("probing", 6.0), ("please lift", 0.1)];
        for (step, after_s) in if arm == "starter" { with_finger } else { with_jaws } {
            let mut owner = Owner::who([(step, after_s, vec![Command::Stop])]);
            let (played, world) = owner.plays(world(arm, &[], None), game(1));
            assert_eq!(played.end, GameEnd::Stopped, "{arm} {step} {}", owner.story());
            let lowest_m = world.blocks().iter().map(|block| block.pose.translation.z).fold(1.0, f64::min);
            assert!(lowest_m > -0.1, "{arm} {step}: a block lies on the baseboard");
        }
    }
}

#[test]
fn a_block_that_is_lifted_while_the_robot_is_held_still_counts_as_its_move() {
    let mut owner = Owner::who([("please lift", 0.5, vec![Command::Hold]), ("\"fault\"", 20.0, vec![Command::Resume])]);
    let (played, _) = owner.plays(world("starter", &[], None), game(1));
    assert_eq!((played.end, played.robot_moves), (GameEnd::MaxMoves, 1));
}

#[test]
fn after_a_crash_the_block_in_the_jaws_is_neither_dropped_by_parking_nor_forgotten_by_the_next_game() {
    let mut first = Owner::who([("setting it on", 1.0, vec![Command::Stop])]);
    let (_, world) = first.plays(world("wx250s", &[], None), game(1));
    let (_, world) = Owner::who([]).plays(world, routine(Routine::Park));
    let mut next = Owner::who([("may still hold a block", 1.0, vec![Command::Stop])]);
    let (played, _) = next.plays(world, game(1));
    assert!(played.end == GameEnd::Fault && played.fault.unwrap().contains("may still hold a block"));
}

#[test]
fn an_arm_that_warms_while_it_waits_for_a_person_parks_by_itself() {
    for arm in ["starter", "wx250s", "so101"] {
        let script = [("\"turn\"", 0.5, vec![Command::Hold]), ("so the arm has parked", 2.0, vec![Command::Stop])];
        let mut owner = Owner::who(script);
        owner.plays(world(arm, &["overheat@45"], None), game(1));
        assert!(owner.powered_until <= owner.heard("so the arm has parked").unwrap(), "{arm}");
    }
}

#[test]
fn a_resume_that_follows_a_hold_within_one_tick_lifts_it_and_one_before_it_does_not() {
    let mut owner = Owner::who([("four sides", 1.0, vec![Command::Hold, Command::Resume])]);
    assert_eq!(owner.plays(world("wx250s", &[], None), game(0)).0.end, GameEnd::MaxMoves);

    let script = [("four sides", 1.0, vec![Command::Resume, Command::Hold]), ("\"fault\"", 5.0, vec![Command::Stop])];
    let mut owner = Owner::who(script);
    assert_eq!(owner.plays(world("wx250s", &[], None), game(0)).0.end, GameEnd::Stopped);
    assert_eq!(owner.heard("\"resumed\""), None);
}

#[test]
fn a_tower_that_is_a_block_short_is_asked_about_and_played_on_only_if_a_person_says_so() {
    let short: Layout = Layout::full(BLOCKS / 3).slots().filter(|&slot| slot != Slot::new(2, 1)).collect();
    let question = "sees 17 blocks, and there should be 18";
    for (reply, end) in [(Command::Stop, GameEnd::Fault), (Command::Answer(1), GameEnd::MaxMoves)] {
        let mut owner = Owner::who([(question, 1.0, vec![Command::Answer(0)]), (question, 1.0, vec![reply])]);
        let (played, _) = owner.plays(world("wx250s", &[], Some(short.clone())), game(0));
        assert_eq!((played.end, played.probes), (end, 0));
    }
}

/// As a log has it.
fn worded(report: &Report) -> String {
    serde_json::to_string(report).unwrap()
}
