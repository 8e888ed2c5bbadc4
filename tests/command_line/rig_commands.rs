//! The commands that get a rig ready. Only ptys and folders that a test has made are ever opened.

use std::fs;

use nix::sys::signal::Signal;

use crate::common::Folder;

#[test]
fn print_writes_a_pdf_and_never_over_another_file() {
    let folder = Folder::new();
    for _ in 0..2 {
        folder.run("print").expect(0, &[]);
    }
    assert!(fs::read(folder.file("jenga-markers.pdf")).unwrap().starts_with(b"%PDF"));
    fs::write(folder.file("mine.pdf"), "mine").unwrap();
    folder.run("print mine.pdf").expect(2, &["exists already"]);
    assert_eq!(fs::read_to_string(folder.file("mine.pdf")).unwrap(), "mine");
}

#[test]
fn the_doctor_judges_a_layout_without_hardware() {
    let folder = Folder::new();
    for preset in ["wx250s", "so101", "ar4"] {
        let result = folder.run(&format!("doctor --preset {preset} --json")).expect(0, &[]).result();
        assert_eq!(result["coverage"]["reached"][0][0], 1, "{result}");
    }
    let preset = include_str!("../../rig/presets/wx250s.toml");
    fs::write(folder.file("far.toml"), preset.replace("base_position_m = [-0.4", "base_position_m = [-0.9")).unwrap();
    folder.run("doctor --rig far.toml --plan").expect(1, &["reaches no layer"]);
}

#[test]
fn bad_requests_are_refused_before_any_device_is_opened() {
    let folder = Folder::new();
    fs::write(folder.file("rig.toml"), include_str!("../../rig/presets/wx250s.toml").replace("/dev/", "absent/"))
        .unwrap();
    fs::write(folder.file("damaged.servos.json"), "[{").unwrap();
    for (arguments, status, words) in [
        ("calibrate --rig rig.toml --camera-only", 2, "never been calibrated"),
        ("calibrate --rig rig.toml --weight 500", 2, "from 20 to 80"),
        ("probe 3 middle --rig rig.toml", 2, "left, centre or right"),
        ("jog --rig rig.toml --yes", 1, "in a terminal"),
        ("restore --rig rig.toml --yes", 2, "no backup"),
        ("restore --rig damaged.toml --yes", 2, "is damaged"),
        ("setup --serial-dir none --camera-dir none --yes", 2, "exists already"),
        ("setup --rig new.toml --serial-dir none --camera-dir none --yes", 1, "no serial device"),
        ("setup --rig new.toml --port absent --camera-dir none --yes", 1, "0 cameras"),
        ("sim serve --dir rig --uncalibrated --mistake glue", 2, "reversed-joint"),
    ] {
        folder.run(arguments).expect(status, &[words]);
    }
}

#[test]
fn setup_finds_a_served_rig_by_its_stable_names() {
    let folder = Folder::new();
    let mut rig = folder.start("sim serve --dir served --uncalibrated");
    rig.wait_until(|| folder.file("served/rig.toml").exists());
    let links = [
        ("serial", "usb-FTDI_arm", "../served/sim-arm"),
        ("serial", "usb-1a86_cell", "../served/sim-force"),
        ("cameras", "usb-Webcam-video-index0", "absent"),
        ("cameras", "usb-Webcam-video-index1", "absent"),
    ];
    for (kind, name, target) in links {
        fs::create_dir_all(folder.file(kind)).unwrap();
        std::os::unix::fs::symlink(target, folder.file(kind).join(name)).unwrap();
    }

    folder.run("setup --serial-dir serial --camera-dir cameras").expect(1, &["--yes"]);
    let result = folder.run("setup --serial-dir serial --camera-dir cameras --yes --json").expect(0, &[]).result();
    assert_eq!((&result["arm"], &result["backup"]), (&"wx250s".into(), &"rig.servos.json".into()));
    let written = fs::read_to_string(folder.file("rig.toml")).unwrap();
    for part in ["# A WidowX", "serial/usb-FTDI_arm", "serial/usb-1a86_cell", "index0#rotate=90"] {
        assert!(written.contains(part), "{written}");
    }

    let force_n = folder.run("force --rig rig.toml --seconds 1 --json").expect(0, &[]).result()["force_n"].as_f64();
    assert!(force_n.unwrap().abs() < 0.02);
    let restored = folder.run("restore --rig rig.toml --yes --json").expect(0, &[]).result();
    assert_eq!(restored["changes"], serde_json::json!([]));
    rig.end_with(Signal::SIGTERM).expect(0, &[]);
}

#[test]
fn print_writes_the_parts_that_a_rig_has() {
    for (preset, count, last) in [("starter", 1, "finger.stl"), ("so101", 22, "jig.stl"), ("ar4", 20, "jig.stl")] {
        let folder = Folder::new();
        let result = folder.run(&format!("print --preset {preset} --json")).expect(0, &[]).result();
        assert_eq!(result["parts"].as_array().unwrap().len(), count, "{result}");
        // A binary STL has 84 bytes of header, and 50 for each triangle.
        let stl = fs::read(folder.file("jenga-parts").join(last)).unwrap();
        assert_eq!(stl.len(), 84 + 50 * u32::from_le_bytes(stl[80..84].try_into().unwrap()) as usize);
        fs::write(folder.file("jenga-parts").join(last), "mine").unwrap();
        folder.run(&format!("print --preset {preset}")).expect(2, &["exists already"]);
    }
}

#[test]
fn start_finds_a_starter_rig_and_goes_on_where_it_stopped() {
    let folder = Folder::new();
    let mut rig = folder.start("sim serve --dir served --preset starter --uncalibrated");
    rig.wait_until(|| folder.file("served/rig.toml").exists());
    let start = "start --port served/sim-arm --lerobot served/sim-lerobot.json --camera absent.avi --yes";
    folder.run(start).expect(2, &["absent.avi", "Run `jenga start` again"]);
    assert!(fs::read_to_string(folder.file("rig.toml")).unwrap().contains("tool = \"finger\""));
    fs::remove_file(folder.file("jenga-parts/finger.stl")).unwrap();
    folder.run(start).expect(2, &["absent.avi"]);
    assert!(!folder.file("jenga-parts/finger.stl").exists());
    rig.end_with(Signal::SIGTERM).expect(0, &[]);
}
