use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

/// Every line that the bytes hold, with whether it is a sound reply of the arm's.
fn lines_in(bytes: &[u8]) -> Vec<(String, bool)> {
    let mut lines = Lines::default();
    let mut take = |&byte: &u8| {
        let line = lines.push(byte)?;
        let _ = (gripper::Command::parse(line), gripper::Reply::parse(line));
        Some((line.to_owned(), Reply::parse(line).is_some()))
    };
    bytes.iter().filter_map(&mut take).collect()
}

#[test]
fn lines_match_those_of_the_ros_driver() {
    let goals = [-170.0, 42.0, 89.25, 180.0, 105.0, 0.0004];
    for (command, line) in [
        (Command::Handshake(Model::Mk3), "STA2.1.0Bmk3\n"),
        (Command::Positions, "JP\n"),
        (Command::MoveTo(goals), "MTA-170.000B42.000C89.250D180.000E105.000F0.000\n"),
        (Command::Home(2), "JC0222222\n"),
        (Command::ClearStop, "RE\n"),
    ] {
        assert_eq!(command.to_string(), line);
    }
    let handshake = Reply::Handshake { version_matches: true, version: "2.1.0", model_matches: true, model: "mk3" };
    for (reply, line) in [
        (handshake, "STA1B2.1.0C1Dmk3\r\n"),
        (Reply::Positions(goals), "JPA-170.000000B42.000000C89.250000D180.000000E105.000000F0.000400\r\n"),
        (Reply::Stop(true), "ES1\r\n"),
        (Reply::Homed([1.0, -2.0, 3.0, 4.0, 5.0, 6.0]), "JCA1B-2C3D4E5F6\r\n"),
        (Reply::Error("no"), "ER: no\r\n"),
        (Reply::Stock([0.0; 6]), "A0.000B0.000C0.000D0.000E0.000F0.000G0.000\r\n"),
    ] {
        assert_eq!((reply.to_string().as_str(), Reply::parse(line.trim_end_matches('\n'))), (line, Some(reply)));
    }
    assert_eq!((Reply::parse("DB: joint A\r"), Reply::parse("WN: late\r")), (None, None));
}

#[test]
fn the_gripper_boards_lines_go_both_ways() {
    use gripper::{Command, Reply};
    for (command, line) in [(Command::Version, "ST"), (Command::MoveTo(35), "SV0P35"), (Command::Goal, "SP0")] {
        assert_eq!((command.to_string(), Command::parse(line)), (format!("{line}\n"), Some(command)));
    }
    for (reply, line) in [(Reply::Version("0.1.0"), "0.1.0\r"), (Reply::Done, "Done\r"), (Reply::Goal(30), "30\r")] {
        assert_eq!((reply.to_string(), Reply::parse(line)), (format!("{line}\n"), Some(reply)));
    }
}

#[test]
fn the_forks_want_different_numbers_for_one_pose() {
    let pose = [10.0, 0.0, 0.0, 0.0, 0.0, 5.0];
    assert_eq!(Fork::Ycheng517.goals(Model::Mk3, &pose), [-160.0, 42.0, 89.0, 180.0, 105.0, 185.0]);
    assert_eq!(Fork::Ycheng517.goals(Model::Mk2, &pose), [-160.0, 42.0, 89.0, 165.0, 105.0, 160.0]);
    assert_eq!(Model::Mk5.origin_deg(), [160.0, -42.0, -89.0, -180.0, -105.0, -180.0]);
    assert_eq!(Fork::Annin.goals(Model::Mk3, &pose), [-10.0, 0.0, 0.0, 0.0, 0.0, 5.0]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_line_after_any_bytes_is_found(noise in vec(any::<u8>(), 0..600), text in "[JPESTRVA-G0-9.:\r\n-]{0,300}") {
        let bytes = [&noise, text.as_bytes(), b"\nES0\r\n"].concat();
        prop_assert_eq!(lines_in(&bytes).pop(), Some(("ES0\r".to_owned(), true)));
    }

    #[test]
    fn a_cut_report_is_refused_and_costs_at_most_the_next(angles in prop::array::uniform6(-360.0..360.0), place: prop::sample::Index) {
        let line = Reply::Positions(angles).to_string();
        let bytes = [&line[..1 + place.index(line.len() - 1)], &line, &line].concat();
        let sound: Vec<_> = lines_in(bytes.as_bytes()).into_iter().map(|(_, sound)| sound).collect();
        prop_assert_eq!(sound, [false, true]);
    }
}
