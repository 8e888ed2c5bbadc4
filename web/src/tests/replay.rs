use perception::Region;
use record::{Entry, Header, LogError, Received, Tick};
use serde_json::json;

use super::*;
use crate::Recording;

/// Ten seconds, with a frame each second whose one byte is its time.
fn ticks(reports: impl Fn(u64) -> Option<Value>) -> impl Iterator<Item = Result<Entry, LogError>> {
    let region = Region::whole(&rig().camera.intrinsics);
    (0..1000).map(move |tick: u64| {
        let frame = || Received::Frame { ticket: tick, region, jpeg: [(tick / 100) as u8].into() };
        let inputs = tick.is_multiple_of(100).then(frame).into_iter().collect();
        let outputs = reports(tick).map(|report| json!({ "report": report })).into_iter().collect();
        Ok(Entry::Tick(Tick { time_ns: tick * 10_000_000, inputs, outputs }))
    })
}

fn serve() -> (Recording, Server) {
    Recording::serve(&Header::new(rig().to_toml(), &game(), Value::Null), Doors::default()).unwrap()
}

#[test]
fn any_moment_can_be_seen_in_any_order_and_each_mark_shows_its_event() {
    let (recording, server) = serve();
    let own = Browser::at(server.address());
    assert_eq!(own.view("at_s=5")["timeline"]["read"], false);
    let reports = |tick| match tick {
        150 => Some(json!({ "from_a_later_version": 1 })),
        333 => Some(json!(moved(0))),
        702 => Some(json!(Report::Fault("jam".into()))),
        703 => Some(json!(Report::Resumed)),
        _ => None,
    };
    recording.read(ticks(reports)).unwrap();
    let marks = &own.view("")["timeline"]["marks"];
    assert_eq!([&marks[0]["kind"], &marks[1]["kind"], &marks[2]], [&json!("move"), &json!("fault"), &Value::Null]);
    assert_eq!([&marks[0]["number"], &marks[1]["number"]], [&json!(1), &Value::Null]);
    assert_eq!(own.view(&format!("at_s={}", marks[1]["time_s"]))["story"]["fault"], "jam");
    for (at_s, moves, jpeg) in [("1e9", 2, "CQ=="), ("3.2", 0, "Aw=="), ("3.4", 1, "Aw=="), ("1.5", 0, "AQ==")] {
        let view = own.view(&format!("at_s={at_s}"));
        assert_eq!(view["story"]["events"].as_array().unwrap().len(), moves, "{at_s}");
        assert_eq!(view["shots"][0]["jpeg"], jpeg, "{at_s}");
    }
    assert!(["-1", "NaN"].iter().all(|at_s| own.view(&format!("at_s={at_s}"))["now"]["time_s"] == 0.0));
    assert_eq!((own.stop(), own.order(json!("resume"))), (409, 409));
}

#[test]
fn a_log_that_breaks_off_is_shown_as_far_as_it_goes() {
    let (recording, server) = serve();
    let broken = LogError::Foreign { path: "game.mcap".into(), what: "it breaks off" };
    assert!(recording.read(ticks(|_| None).take(401).chain([Err(broken)])).is_err());
    let timeline = &Browser::at(server.address()).view("")["timeline"];
    assert!(timeline["length_s"] == 4.0 && timeline["trouble"].as_str().unwrap().contains("it breaks off"));
}
