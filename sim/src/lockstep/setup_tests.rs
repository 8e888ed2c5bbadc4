//! `jenga setup` and `jenga restore` against emulated devices.

use std::time::Duration;

use drivers::setup::{self, Backup, Device, LeRobotFile, SetupError, SetupOptions, Wires};
use firmware_proto::ar4::{Fork, Model};
use firmware_proto::dynamixel::{Instruction, registers};
use rig::{ForceBoardKind, Link, Rig, TICK};
use tower::Tower;

use crate::emulators::{Ar4Board, Ar4Setup, Board, DynamixelBus, FeetechBus, LinkQuality, ServoSetup, Sketch};
use crate::{Mistake, Setup, World};

/// A whole simulated rig, whose ports are heard only at their own baud rates.
struct Plugged {
    world: World,
    link: Option<Link>,
}

impl Plugged {
    fn new(rig: &Rig, mistakes: &[Mistake]) -> Self {
        let start = Some(Tower { size: rig.blocks().size, blocks: Vec::new() });
        Self { world: World::as_assembled(rig, Setup { start, ..Setup::default() }, mistakes).unwrap(), link: None }
    }
}

impl Wires for Plugged {
    fn connect(&mut self, path: &str, baud: u32) -> Result<(), SetupError> {
        self.link =
            self.world.rig().ports().iter().find(|port| (port.path, port.baud) == (path, baud)).map(|port| port.link);
        Ok(())
    }

    fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<u8>, SetupError> {
        self.link.inspect(|&link| self.world.write(link, bytes));
        self.world.step();
        Ok(self.link.map(|link| self.world.read(link)).unwrap_or_default())
    }
}

/// One bus of servos.
struct Bus<B> {
    board: B,
    now: Duration,
    set_baud: fn(&mut B, u32),
}

impl<B: Board> Wires for Bus<B> {
    fn connect(&mut self, _path: &str, baud: u32) -> Result<(), SetupError> {
        (self.set_baud)(&mut self.board, baud);
        Ok(())
    }

    fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<u8>, SetupError> {
        self.board.write(self.now, bytes);
        self.now += TICK;
        self.board.step(self.now);
        Ok(self.board.read(self.now))
    }
}

const LEROBOT: &str = r#"{
    "shoulder_pan": {"id": 1, "drive_mode": 0, "homing_offset": -100, "range_min": 700, "range_max": 3300},
    "shoulder_lift": {"id": 2, "drive_mode": 0, "homing_offset": 200, "range_min": 900, "range_max": 3260},
    "elbow_flex": {"id": 3, "drive_mode": 0, "homing_offset": -300, "range_min": 880, "range_max": 3080},
    "wrist_flex": {"id": 4, "drive_mode": 0, "homing_offset": 400, "range_min": 900, "range_max": 3200},
    "wrist_roll": {"id": 5, "drive_mode": 0, "homing_offset": -500, "range_min": 0, "range_max": 4095},
    "gripper": {"id": 6, "drive_mode": 0, "homing_offset": 600, "range_min": 2000, "range_max": 3400}
}"#;
const LOSSY: LinkQuality = LinkQuality { baud: 1_000_000, loss: 0.02 };

#[test]
fn an_adapter_that_holds_answers_back_is_timed_and_given_its_fix() {
    struct Slow(Plugged, Vec<u8>);
    impl Wires for Slow {
        fn connect(&mut self, path: &str, baud: u32) -> Result<(), SetupError> {
            self.0.connect(path, baud)
        }

        fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<u8>, SetupError> {
            Ok(std::mem::replace(&mut self.1, self.0.exchange(bytes)?))
        }
    }
    let rig = Rig::preset("wx250s").unwrap();
    let said = |wires: &mut dyn Wires| setup::time_round_trips(wires, &rig).unwrap().remove(0).text;
    assert!(said(&mut Plugged::new(&rig, &[])).contains("within one control period"));
    let slow = said(&mut Slow(Plugged::new(&rig, &[]), Vec::new()));
    assert!(slow.contains("20 ms") && slow.contains("latency_timer"), "{slow}");
}

#[test]
fn each_preset_is_recognised_on_any_ports() {
    for name in ["wx250s", "so101", "ar4"] {
        let mut rig = Rig::preset(name).unwrap();
        for link in [Link::Arm, Link::Force, Link::Jaws, Link::Table] {
            rig.port_mut(link).into_iter().for_each(|port| *port = format!("/by-id/{link:?}"));
        }
        let wires = &mut Plugged::new(&rig, &[]);
        let paths = rig.ports().into_iter().rev().map(|port| port.path).chain(["/by-id/modem"]);
        let found: Vec<_> = paths.map(|path| (path.to_owned(), setup::identify(wires, path).unwrap())).collect();
        let folder = tempfile::tempdir().unwrap();
        let mut wishes = SetupOptions {
            camera: rig.camera.source.clone(),
            ar4_fork: Some(Fork::Ycheng517),
            ..SetupOptions::default()
        };
        if let Some(ar4) = &mut rig.arm.ar4 {
            assert!(setup::describe(&found, &wishes).unwrap_err().to_string().contains("--ar4-model"));
            (ar4.model, wishes.ar4_model) = (Model::Mk2, Some(Model::Mk2));
        }
        if name == "so101" {
            assert!(setup::describe(&found, &wishes).unwrap_err().to_string().contains("lerobot-calibrate"));
            let file = folder.path().join("follower.json");
            std::fs::write(&file, LEROBOT.replace("3300", "800")).unwrap();
            assert!(LeRobotFile::read(&file).unwrap_err().to_string().contains("shoulder_pan"));
            std::fs::write(&file, LEROBOT).unwrap();
            wishes.lerobot = Some(LeRobotFile::read(&file).unwrap());
            rig.import_lerobot(LEROBOT).unwrap();
        }
        let (described, text) = setup::describe(&found, &wishes).unwrap();
        std::fs::write(folder.path().join("rig.toml"), &text).unwrap();
        assert_eq!((&described, &Rig::load(&folder.path().join("rig.toml")).unwrap()), (&rig, &rig));
        assert!(text.starts_with('#'));

        let backup = &mut Backup::beside(&folder.path().join("rig.toml")).unwrap();
        assert_eq!(setup::prepare_servos(wires, &rig, backup).unwrap(), [""; 0]);
        assert!(backup.path().exists());
        let without_cell: Vec<_> =
            found.into_iter().filter(|(_, device)| !matches!(device, Device::LoadCell { .. })).collect();
        assert!(setup::describe(&without_cell, &wishes).unwrap_err().to_string().contains("no load cell"));
    }
}

#[test]
fn a_rig_without_a_working_stop_is_led_to_one() {
    let mut rig = Rig::preset("wx250s").unwrap();
    let force = rig.force.as_mut().unwrap();
    (force.board, force.newtons_per_unit) = (ForceBoardKind::Lines, 9.80665);
    let wires = &mut Plugged::new(&rig, &[]);
    let mut found: Vec<_> =
        rig.ports().iter().map(|port| (port.path.to_owned(), setup::identify(wires, port.path).unwrap())).collect();
    let refusal =
        |found: &[(String, Device)]| setup::describe(found, &SetupOptions::default()).unwrap_err().to_string();
    assert!(refusal(&found).contains("no stop input") && refusal(&found).contains("flash PORT=/dev/ttyUSB1"));
    found[1].1 = Device::LoadCell { board: ForceBoardKind::Nano, is_stopped: true };
    assert!(refusal(&found).contains("D4 and GND"));
}

#[test]
fn an_ar4s_own_stop_button_is_proved_by_a_press() {
    struct Pressed(Bus<Ar4Board>, bool);
    impl Wires for Pressed {
        fn connect(&mut self, path: &str, baud: u32) -> Result<(), SetupError> {
            self.0.connect(path, baud)
        }

        fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<u8>, SetupError> {
            self.0.board.set_stop_button(self.1 && (3..5).contains(&self.0.now.as_secs()));
            self.0.exchange(bytes)
        }
    }
    for is_wired in [true, false] {
        let sketch = Sketch::current(Fork::Annin);
        let arm = Ar4Setup { sketch, model: Model::Mk4, ids: [1, 2, 3, 4, 5, 6], angles_deg: [0.0; 6], homed: false };
        let board = Ar4Board::new(arm, LinkQuality { baud: 115_200, loss: 0.0 }, 1);
        let wires = &mut Pressed(Bus { board, now: Duration::ZERO, set_baud: |_, _| {} }, is_wired);
        match setup::prove_ar4_stop(wires, "arm", Model::Mk4, |_| {}) {
            Ok(()) => assert!(is_wired && wires.0.now.as_secs() == 5),
            Err(error) => assert!(!is_wired && error.to_string().contains("pin 39")),
        }
    }
}

#[test]
fn a_servo_with_a_wrong_id_is_found() {
    let rig = Rig::preset("wx250s").unwrap();
    assert_eq!(setup::stray_servos(&mut Plugged::new(&rig, &[Mistake::WrongId]), &rig).unwrap(), [21]);
}

#[test]
fn a_borrowed_arm_is_prepared_and_then_restored() {
    let rig = Rig::preset("wx250s").unwrap();
    let setup = |id, model, secondary_id: Option<u8>, position_counts| ServoSetup {
        id,
        model,
        secondary_id,
        reversed: secondary_id.is_some(),
        position_counts,
        pwm_mode: id == 9,
    };
    let with_twin = |(_, servo): (_, rig::Servo)| {
        let twin =
            servo.twin_id.map(|twin| setup(twin, servo.model, Some(servo.id), 2000.0 + 40.0 * f64::from(twin % 5)));
        twin.into_iter().chain([setup(servo.id, servo.model, None, 2000.0)])
    };
    let board =
        DynamixelBus::new(rig.servos().map(|(_, name, servo)| (name, servo)).flat_map(with_twin).collect(), LOSSY, 1);
    let wires = &mut Bus { board, now: Duration::ZERO, set_baud: DynamixelBus::set_baud };
    // The turntable's servo goes back to the factory's 57600 baud and id 1.
    for (baud, register) in [(1_000_000, registers::BAUD), (57_600, registers::ID)] {
        let mut packet = Vec::new();
        Instruction::Write { address: register.address(), data: &[1] }.encode(10, &mut packet).unwrap();
        wires.connect("bus", baud).unwrap();
        (0..3).for_each(|_| drop(wires.exchange(&packet)));
    }

    let folder = tempfile::tempdir().unwrap();
    let backup_for = |name: &str| Backup::beside(&folder.path().join(name)).unwrap();
    let before = wires.board.eeproms();
    assert!(setup::prepare_servos(wires, &rig, &mut backup_for("missing/rig.toml")).is_err());
    assert_eq!(wires.board.eeproms(), before, "nothing changes unless the backup is written");
    let done = setup::prepare_servos(wires, &rig, &mut backup_for("first.toml")).unwrap();
    for words in ["id 10", "shoulder's two servos, which were 120", "9 (jaws) to no return delay and position control"]
    {
        assert!(done.iter().any(|line| line.contains(words)), "{done:?}");
    }
    assert_eq!(setup::prepare_servos(wires, &rig, &mut backup_for("first.toml")).unwrap(), [""; 0]);

    backup_for("first.toml").restore(wires).unwrap();
    assert_eq!(wires.board.eeproms(), before);
    assert_eq!(setup::prepare_servos(wires, &rig, &mut backup_for("second.toml")).unwrap(), done);
    let [first, second] = ["first.toml", "second.toml"].map(|name| std::fs::read(backup_for(name).path()).unwrap());
    assert_eq!(first, second);
}

#[test]
fn a_lone_new_feetech_servo_becomes_the_turntable() {
    let wires = &mut Bus { board: FeetechBus::new([(1, 2048.0)], LOSSY, 1), now: Duration::ZERO, set_baud: |_, _| {} };
    let folder = tempfile::tempdir().unwrap();
    let backup = &mut Backup::beside(&folder.path().join("rig.toml")).unwrap();
    let ids = |wires: &mut dyn Wires| setup::identify(wires, "bus").unwrap().to_string();
    let found = [("bus".to_owned(), setup::identify(wires, "bus").unwrap())];
    assert!(setup::number_lone_servo(wires, &found, backup).unwrap().is_some());
    assert_eq!(ids(wires), "Feetech servos with ids 7");
    backup.restore(wires).unwrap();
    assert_eq!(ids(wires), "Feetech servos with ids 1");
}
