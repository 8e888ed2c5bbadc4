use serde_json::json;

use super::*;
use crate::MeasuredSection;

fn calibration() -> Value {
    let motor = |id, least, most| json!({"id": id, "drive_mode": 0, "homing_offset": -100 * id, "range_min": least, "range_max": most});
    json!({
        "shoulder_pan": motor(1, 700, 3300), "shoulder_lift": motor(2, 900, 3260), "elbow_flex": motor(3, 880, 3080),
        "wrist_flex": motor(4, 900, 3200), "wrist_roll": motor(5, 0, 4095), "gripper": motor(6, 2000, 3400),
    })
}

fn older_calibration() -> Value {
    json!({
        "homing_offset": [-1990, 3100, -1080, -2010, 2000, -2300], "drive_mode": [0, 1, 0, 0, 1, 0],
        "start_pos": [2040, 3080, 1030, 2060, 2030, 2050], "end_pos": [3014, -2076, 2104, 3034, -976, 3324],
        "calib_mode": ["DEGREE", "DEGREE", "DEGREE", "DEGREE", "DEGREE", "LINEAR"],
        "motor_names": ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"],
    })
}

fn rig_text() -> String {
    Rig::preset_text("so101").unwrap().replace("# calibration =", "calibration =")
}

fn load(rig_text: &str, file: impl AsRef<[u8]>) -> Result<Rig, RigError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rig.toml"), rig_text).unwrap();
    std::fs::write(folder.path().join("my_follower.json"), file).unwrap();
    Rig::load(&folder.path().join("rig.toml"))
}

fn zeros(rig: &Rig) -> Vec<i32> {
    rig.servos().map(|(.., servo)| servo.zero_counts).collect()
}

#[test]
fn a_named_file_sets_the_zeros_and_limits_and_leaves_the_rig_self_contained() {
    let rig = load(&rig_text(), calibration().to_string()).unwrap();
    assert_eq!(zeros(&rig), [2000, 2080, 2050, 2050, 2048, 2700, 2048]);
    assert_eq!(rig.arm.joints[1].servo.homing_offset, Some(-200));
    let [_, elbow_most_rad] = rig.kinematics().unwrap().axes[2].limits_rad;
    assert!((3050.0..3078.0).contains(&rig.arm.joints[2].servo.counts(elbow_most_rad)));
    assert!(!rig.lacks_lerobot() && Rig::preset("so101").unwrap().lacks_lerobot());
    assert_eq!(Rig::from_toml(&rig.to_toml()).unwrap(), rig);
    assert!(Rig::from_toml(&rig_text()).unwrap_err().to_string().contains(KEY));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let pretty = serde_json::to_string_pretty(&calibration()).unwrap();
    let mut lekiwi = json!({ "base_left_wheel": { "id": 7 } });
    calibration().as_object().unwrap().iter().for_each(|(name, motor)| lekiwi[format!("arm_{name}")] = motor.clone());
    let forms = [
        format!("\u{FEFF}{}", pretty.replace('\n', "\r\n")).into_bytes(),
        format!("\u{FEFF}{pretty}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        pretty.replace("00,", "00.0,").into_bytes(),
        lekiwi.to_string().into_bytes(),
    ];
    for form in forms {
        assert_eq!(load(&rig_text(), form).unwrap(), load(&rig_text(), &pretty).unwrap());
    }
}

#[test]
fn an_older_file_gives_zeros_but_no_offset_or_direction() {
    let rig = load(&rig_text(), older_calibration().to_string()).unwrap();
    assert_eq!(zeros(&rig)[..4], [2040, 2056, 2054, 2060]);
    assert!(rig.servos().all(|(.., servo)| servo.homing_offset.is_none() && !servo.reversed) && !rig.lacks_lerobot());

    for (key, index, value, expected) in [
        ("calib_mode", 5, json!("DEGREE"), "Koch"),
        ("start_pos", 0, json!(2900), "`shoulder_pan` did not make"),
        ("drive_mode", 2, json!(1), "`elbow_flex` did not make"),
        ("motor_names", 3, json!("wrist"), "`wrist_flex` is not in"),
        ("start_pos", 1, Value::Null, "`shoulder_lift` has no whole number"),
    ] {
        let mut file = older_calibration();
        file[key][index] = value;
        let message = load(&rig_text(), file.to_string()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn measured_zeros_outlast_the_next_load_and_a_new_lerobot_calibration() {
    let (mut file, text) = (calibration(), rig_text());
    let rig = load(&text, file.to_string()).unwrap();
    let mut found = Rig { measured: Some(MeasuredSection::default()), ..rig.clone() };
    (found.arm.joints[4].servo.zero_counts, found.jaws.as_mut().unwrap().servo.zero_counts) = (3000, 2100);
    let written = found.written_over(&text, &rig).unwrap();
    assert_eq!(load(&written, file.to_string()).unwrap(), found);
    assert_eq!(zeros(&found)[4..6], [3000, 2100]);

    file["wrist_roll"]["homing_offset"] = 400.into();
    assert_eq!(zeros(&load(&written, file.to_string()).unwrap())[4], 2100);
    file["elbow_flex"]["homing_offset"] = 700.into();
    assert!(load(&written, file.to_string()).unwrap_err().to_string().contains("`elbow_flex` is not as it was"));
}

#[test]
fn a_calibrated_file_without_zeros_of_its_own_keeps_the_middles_that_it_was_measured_against() {
    let text = format!("{}\n[measured]\n{}", rig_text(), toml::to_string(&MeasuredSection::default()).unwrap());
    assert_eq!(zeros(&load(&text, calibration().to_string()).unwrap()), [2000, 2080, 1980, 2050, 2048, 2700, 2048]);
}

#[test]
fn a_bad_file_is_refused_by_joint_and_changes_nothing() {
    let cases = [
        ("shoulder_pan", "range_max", 760, "`shoulder_pan` spans 60"),
        ("elbow_flex", "range_max", 4090, "seam"),
        ("wrist_flex", "range_min", 3300, "`wrist_flex` spans -100"),
        ("wrist_roll", "homing_offset", 2500, "`wrist_roll` has"),
        ("gripper", "id", 7, "id 7 is used twice"),
        ("gripper", "range_min", -1, "`gripper` has"),
    ];
    let mut rig = Rig::preset("so101").unwrap();
    for (joint, key, value, expected) in cases {
        let mut file = calibration();
        file[joint][key] = value.into();
        let message = rig.import_lerobot(&file.to_string()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    for (text, expected) in [("{}", "`shoulder_pan` is not in"), ("[1]", "no LeRobot"), ("{\"a\":", "no LeRobot")] {
        assert!(rig.import_lerobot(text).unwrap_err().to_string().contains(expected), "{text}");
    }
    assert_eq!(rig, Rig::preset("so101").unwrap());
}

#[test]
#[ignore = "needs ../shared"]
fn owners_own_files_are_judged_rightly() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/lerobot");
    let import = |name| load(&rig_text(), std::fs::read(folder.join(name)).unwrap());
    import("follower_a.json").unwrap();
    assert!(import("follower_bad_pan_range.json").unwrap_err().to_string().contains("`shoulder_pan` spans 51"));
}
