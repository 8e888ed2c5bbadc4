use controller::event::{Command, Input, State, Ticket};
use perception::{Frame, Region};
use serde_json::json;

use super::*;
use crate::Scoreboard;

fn answer(view: &Value, option: usize) -> Value {
    json!({ "answer": { "question": view["story"]["questions"][0]["id"], "option": option } })
}

#[test]
fn moves_calls_and_faults_are_told_with_names_and_turns() {
    let (live, server) = serve();
    let own = Browser::at(server.address());
    let called = Report::Called { player: 1, call: "took a protected block".into() };
    for told in [Report::Turn { player: 0 }, moved(0), Report::Turn { player: 1 }, called, Report::Fault("jam".into())]
    {
        report(&live, told);
    }
    let story = &own.view_once(|story| story["fault"] == "jam")["story"];
    let titles: Vec<_> = story["events"].as_array().unwrap().iter().map(|event| &event["title"]).collect();
    assert_eq!(titles, ["1. The robot", "Call: <b>Ada</b>", "Fault"]);
    assert_eq!(story["events"][0]["text"], "layer 1 centre to layer 4 left");
    assert!(story["turn"] == 1 && story["turns"] == 2 && live.awaits_operator());
    report(&live, Report::Resumed);
    own.view_once(|story| story["fault"].is_null());
    assert!(!live.awaits_operator());
}

#[test]
fn a_question_takes_one_answer_and_only_its_own() {
    let (live, server) = serve();
    let own = Browser::at(server.address());
    let ask = |text: &str| {
        report(&live, Report::Asked { question: text.into(), options: vec!["Yes".into(), "No".into()] });
        own.view_once(|story| story["questions"][0]["text"] == text)
    };
    let (old, new) = (ask("Did it fall?"), ask("Is it on top?"));
    let statuses = [answer(&old, 0), answer(&new, 2), answer(&new, 1), answer(&new, 0)].map(|it| own.order(it));
    assert_eq!((statuses, live.commands()), ([409, 409, 204, 409], vec![Command::Answer(1)]));
}

#[test]
fn between_games_the_score_and_a_stop_are_kept_and_answers_go_to_the_program() {
    let (mut live, server) = serve();
    let own = Browser::at(server.address());
    report(&live, moved(1));
    live.show_scoreboard(Scoreboard { wins: vec![("Ada".into(), 2)], line: "Game 3".into() });
    live.ask("Ready?".into(), vec!["Start".into()]);
    let asked = own.view_once(|story| story["questions"][0]["text"] == "Ready?");
    assert_eq!((own.order(answer(&asked, 0)), live.answer(), live.answer()), (204, Some(0), None));
    assert_eq!((own.order(json!("resign")), own.stop()), (204, 204));
    live.begin_game(setting());
    let begun = own.view_once(|story| story["events"] == json!([]));
    assert_eq!(begun["story"]["scoreboard"]["wins"], json!([["Ada", 2]]));
    assert_eq!(live.commands(), [Command::Hold]);
}

#[test]
fn a_corrected_tower_has_no_empty_top() {
    let (live, server) = serve();
    let order = json!({ "correct_tower": [[true, true, true], [false, false, false]] });
    assert_eq!(Browser::at(server.address()).order(order), 204);
    assert_eq!(live.commands(), [Command::CorrectTower(Layout::full(1))]);
}

#[test]
fn a_frame_is_sent_once_with_the_table_s_angle_from_when_it_was_taken() {
    let (live, server) = serve();
    let own = Browser::at(server.address());
    for (time_ms, table_angle_rad) in [(800, 1.0), (900, 2.0), (1000, 3.0)] {
        let [joints_rad, temperatures_c, voltages_v] = Default::default();
        let state = State {
            joints_rad,
            goals_rad: Vec::new(),
            table_angle_rad,
            force_n: 0.25,
            temperatures_c,
            voltages_v,
            arm: Vec::new(),
        };
        live.exchange(Duration::from_millis(time_ms), &[], &[Output::Report(Report::State(state))]);
    }
    let frame = Frame { region: Region::whole(&rig().camera.intrinsics), jpeg: [1, 2, 3].into() };
    let seen = [Output::Report(Report::Doing("looking".into()))];
    live.exchange(Duration::from_secs(1), &[Input::Frame { ticket: Ticket(0), frame }], &seen);
    let first = own.view_once(|story| story["doing"] == "looking");
    let expected_rad = 3.0 - 10.0 * rig().camera.latency_s;
    assert!((first["shots"][0]["table_angle_rad"].as_f64().unwrap() - expected_rad).abs() < 1e-9);
    assert!(first["shots"][0]["jpeg"] == "AQID" && first["now"]["forces"][0] == json!([200, 250]));
    let second = own.view(&format!("story={}&shots={}", first["story_id"], first["shots"][0]["id"]));
    assert!(second["story"].is_null() && second["shots"][0]["jpeg"].is_null());
}
