//! Made-up games, written and then read back whole, cut and damaged.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use controller::event::{Command, Game, Input, Output, Report, State, Ticket};
use perception::live::Job;
use perception::{Camera, Frame, Intrinsics, Region};
use planner::{Attempt, Candidate, Decision, Probed, PushSample, Verdict};
use rig::{Link, TICK};
use serde_json::{Value, json};
use tempfile::TempDir;
use tower::files::FileError;
use tower::{BlockSize, Layout, Move, Pose, Seat, Slot, Tower};
use tracing_subscriber::prelude::*;

use crate::*;

const MARKUP: &str = "=1+1;@x <script>alert('a')</script>";
const PICTURE: &[u8] = b"the only copy of this picture";
const MADE: Move = Move { from: Slot::new(0, 1), to: Slot::new(3, 0) };
const INTRINSICS: Intrinsics =
    Intrinsics { width_px: 72, height_px: 128, focal_px: [95.0; 2], centre_px: [36.0, 64.0], distortion: [0.0; 5] };

fn header() -> Header {
    Header::new(
        "[[arm.joints]]\nname = 'waist'\n[[arm.joints]]\nname = 'elbow'".into(),
        &Game { players: vec![Seat::Robot], ..Game::default() },
        json!({ "seed": MARKUP }),
    )
}

fn start(log: LogFile, header: Header) -> Recorder {
    Recorder::start(log, header, Camera { intrinsics: INTRINSICS, table_from_camera: Pose::identity() })
}

fn frame() -> Frame {
    Frame { region: Region::whole(&INTRINSICS), jpeg: PICTURE.into() }
}

fn towers() -> [Tower; 2] {
    let (before, mut after) = (Layout::full(3), Layout::full(3));
    tower::Rules::PRINTED.play(&mut after, MADE).unwrap();
    [before, after].map(|layout| Tower::ideal(BlockSize::CLASSIC, &layout, &Pose::identity()))
}

/// One move and then a fault, a tick for each step.
fn game() -> Vec<(Vec<Input>, Vec<Output>)> {
    let [before, after] = towers();
    let (ticket, report) = (Ticket(7), Output::Report);
    let attempt = Some(Attempt {
        take: MADE.from,
        place: MADE.to,
        expected_force_n: 0.1,
        force_limit_n: 0.4,
        shift_limit_m: 0.0003,
    });
    let candidates = vec![Candidate { slot: MADE.from, p_loose: 0.75, p_collapse: 0.01 }];
    let probed = Probed { slot: MADE.from, verdict: Verdict::Loose, force_n: 0.08, layers_above_moved_m: 0.0 };
    let sample = |(time_s, advance_m, force_n)| PushSample { time_s, advance_m, force_n, layers_above_moved_m: 0.0 };
    let samples = [(Some(0.012), 0.0, 0.0), (Some(0.024), 0.002, 0.08)].map(sample).into();
    let state = State {
        joints_rad: vec![0.1, -0.2],
        goals_rad: vec![0.11, -0.21],
        table_angle_rad: 0.3,
        force_n: -0.004,
        temperatures_c: vec![31.0, 32.0, 33.0],
        voltages_v: vec![f64::NAN],
        arm: Vec::new(),
    };
    let find_tool = Output::Vision { ticket, job: Job::FindTool { frame: frame(), expected: Pose::identity() } };
    vec![
        (vec![], vec![Output::Bytes { link: Link::Arm, bytes: vec![0xFF, 0x00] }, report(Report::Saw(before))]),
        (vec![Input::Bytes { link: Link::Force, bytes: vec![0x1E, 0x10] }], vec![report(Report::State(state))]),
        (vec![], vec![report(Report::Decided(Decision { attempt, candidates, reason: MARKUP.into(), names: None }))]),
        (vec![], vec![report(Report::Probed { probed, samples })]),
        (vec![Input::Frame { ticket, frame: frame() }], vec![find_tool, report(Report::Doing(MARKUP.into()))]),
        (
            vec![],
            vec![report(Report::Moved { player: 0, made: MADE, layout: after.layout(), block: Default::default() })],
        ),
        (vec![], vec![report(Report::Saw(after)), report(Report::Answered)]),
        (vec![Input::Command(Command::Stop)], vec![report(Report::Fault(MARKUP.into()))]),
    ]
}

fn record(header: Header) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.mcap");
    let recorder = start(LogFile::create(&path).unwrap(), header);
    for (index, (inputs, outputs)) in (0..).zip(game()) {
        recorder.tick(TICK * index, inputs, outputs);
    }
    recorder.last_seconds(TICK, Frame { jpeg: b"before the fault"[..].into(), ..frame() });
    recorder.finish(json!({ "end": "fault", "fault": MARKUP }));
    (folder, path)
}

fn open(path: &Path) -> Reader {
    Reader::open(path).unwrap().1
}

/// The entries, and the error that ended them.
fn read(path: &Path) -> (Vec<Entry>, Option<LogError>) {
    let mut entries = Vec::new();
    let read =
        Reader::open(path).and_then(|(_, mut log)| log.try_for_each(|entry| entry.map(|entry| entries.push(entry))));
    (entries, read.err())
}

fn wait_for(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_game_reads_back_as_it_was_with_each_picture_stored_once() {
    let written = header();
    let (_folder, path) = record(written.clone());
    assert_eq!(Reader::open(&path).unwrap().0, written);
    let mut expected: Vec<_> = (0..)
        .zip(game())
        .map(|(index, (inputs, outputs))| {
            let Tick { time_ns, inputs, .. } = Tick::new(TICK * index, &inputs, &[]);
            Entry::Tick(Tick { time_ns, inputs, outputs: outputs.iter().map(crate::format::stored_output).collect() })
        })
        .collect();
    expected.push(Entry::LastSeconds { taken: TICK, jpeg: b"before the fault"[..].into() });
    expected.push(Entry::Result(json!({ "end": "fault", "fault": MARKUP })));
    assert_eq!(open(&path).collect::<Result<Vec<_>, _>>().unwrap(), expected);

    let file = fs::read(&path).unwrap();
    let messages = mcap::MessageStream::new(&file).unwrap().map(Result::unwrap);
    assert_eq!(messages.filter(|message| message.data.windows(PICTURE.len()).any(|part| part == PICTURE)).count(), 1);
}

/// Whether each field that the schema names has the type that it says. JSON stores a NaN as null.
fn conforms(value: &Value, schema: &Value) -> bool {
    match (schema["type"].as_str().unwrap(), value) {
        ("object", Value::Object(fields)) => {
            let properties = schema["properties"].as_object().filter(|properties| !properties.is_empty()).unwrap();
            fields.iter().all(|(name, field)| properties.get(name).is_none_or(|schema| conforms(field, schema)))
        }
        ("array", Value::Array(items)) => items.iter().all(|item| conforms(item, &schema["items"])),
        ("integer", value) => value.is_u64(),
        ("number", Value::Number(_) | Value::Null) | ("string", Value::String(_)) => true,
        _ => false,
    }
}

#[test]
fn a_viewer_is_told_the_fields_of_each_json_topic_and_the_names_of_the_joints() {
    let (_folder, path) = record(header());
    let (file, mut topics) = (fs::read(&path).unwrap(), Vec::new());
    for message in mcap::MessageStream::new(&file).unwrap().map(Result::unwrap) {
        let channel = &message.channel;
        if channel.message_encoding == "json" {
            let schema = serde_json::from_slice(&channel.schema.as_ref().unwrap().data).unwrap();
            let value = serde_json::from_slice(&message.data).unwrap();
            assert!(conforms(&value, &schema), "{}: {value}", channel.topic);
        } else if message.data.windows(5).any(|name| name == b"elbow") {
            topics.push(channel.topic.clone());
        }
    }
    assert_eq!(topics, ["/joints", "/joint_goals"]);
}

/// Every byte near the file's ends, where the framing is, and a sample of the compressed ones between.
fn places(length: usize) -> impl Iterator<Item = usize> {
    (0..length).filter(move |&at| at < 200 || at + 200 > length || at % 7 == 0)
}

#[test]
fn a_cut_log_says_so_and_gives_only_what_was_written() {
    let (folder, path) = record(header());
    let (whole, file, cut) = (read(&path).0, fs::read(&path).unwrap(), folder.path().join("cut.mcap"));
    for length in places(file.len()).skip(1) {
        fs::write(&cut, &file[..length]).unwrap();
        let (entries, error) = read(&cut);
        assert!(matches!(error, Some(LogError::Cut { .. })), "at {length}: {error:?}");
        assert!(whole.starts_with(&entries), "at {length}");
    }
}

#[test]
fn no_damaged_byte_goes_unnoticed_or_changes_what_is_read() {
    let (folder, path) = record(header());
    let (whole, file, damaged) = (read(&path).0, fs::read(&path).unwrap(), folder.path().join("damaged.mcap"));
    for at in places(file.len()) {
        let mut bytes = file.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(&damaged, bytes).unwrap();
        let (entries, error) = read(&damaged);
        let in_magic = at < mcap::MAGIC.len() && matches!(error, Some(LogError::Foreign { .. }));
        assert!(in_magic || matches!(error, Some(LogError::Damaged { .. })), "at {at} of {}: {error:?}", file.len());
        assert!(whole.starts_with(&entries), "at {at}");
    }
}

#[test]
fn foreign_and_newer_files_are_told_apart() {
    let (folder, newer) =
        record(Header { format_version: FORMAT_VERSION + 1, program_version: "9.1.0".into(), ..header() });
    assert!(read(&newer).1.unwrap().to_string().contains("newer version: jenga 9.1.0"));

    let other = folder.path().join("other");
    let mut writer = mcap::Writer::new(fs::File::create(&other).unwrap()).unwrap();
    writer.finish().unwrap();
    assert!(read(&other).1.unwrap().to_string().contains("MCAP file from another program"));
    for (content, said) in [("", "it is empty"), ("hi", "not an MCAP file"), ("a shopping list", "not an MCAP file")] {
        fs::write(&other, content).unwrap();
        assert!(read(&other).1.unwrap().to_string().contains(said), "{content}");
    }
}

#[test]
fn ticks_reach_the_disk_while_the_game_goes_on_and_survive_a_blank_tail() {
    let folder = tempfile::tempdir().unwrap();
    let (path, crashed) = (folder.path().join("game.mcap"), folder.path().join("crashed.mcap"));
    let recorder = start(LogFile::create(&path).unwrap(), header());
    recorder.tick(TICK, Vec::new(), Vec::new());
    wait_for(|| read(&path).0.len() == 1);
    let written = fs::read(&path).unwrap();
    for lost_bytes in [0, 30] {
        fs::write(&crashed, [&written[..written.len() - lost_bytes], &[0; 4096]].concat()).unwrap();
        let (entries, error) = read(&crashed);
        assert_eq!(entries.len(), 1);
        assert!(matches!(error, Some(LogError::Cut { readable, .. }) if readable.game_time == TICK), "{error:?}");
    }
}

#[test]
fn tracing_events_are_kept_with_the_time_of_their_tick() {
    let folder = tempfile::tempdir().unwrap();
    let (path, tap) = (folder.path().join("game.mcap"), TraceTap::default());
    let recorder = start(LogFile::create(&path).unwrap(), header());
    tap.connect(&recorder);
    recorder.tick(TICK, Vec::new(), Vec::new());
    tracing::subscriber::with_default(tracing_subscriber::registry().with(tap), || tracing::warn!(servo = 3, "hot"));
    drop(recorder);
    assert_eq!(read(&path).0[1], Entry::Trace { time: TICK, level: "WARNING", text: "hot servo=3".into() });
}

#[test]
fn reading_stops_at_a_time_or_a_move() {
    let (_folder, path) = record(header());
    assert_eq!(open(&path).until(Some(Until::Time(TICK * 2))).count(), 3);
    assert_eq!(open(&path).until(Some(Until::Move(1))).count(), 6);
}

#[test]
fn the_believed_tower_is_the_one_seen_before_that_move() {
    let (_folder, path) = record(header());
    let [before, after] = towers();
    assert_eq!(tower_before_move(open(&path), Some(1)).unwrap(), (1, before));
    assert_eq!(tower_before_move(open(&path), Some(2)).unwrap(), (2, after.clone()));
    assert_eq!(tower_before_move(open(&path), None).unwrap(), (2, after));
    assert!(matches!(tower_before_move(open(&path), Some(3)), Err(BelievedError::NoSuchMove { latest: 2, .. })));
}

#[test]
fn the_report_shows_the_game_and_keeps_text_as_text() {
    let (folder, path) = record(header());
    let out = folder.path().join("game.html");
    let this_game = header();
    for _ in 0..2 {
        report(&this_game, open(&path), &out).unwrap();
    }
    let next_game = Header { started_unix_s: this_game.started_unix_s + 1, ..this_game };
    assert!(matches!(report(&next_game, open(&path), &out), Err(FileError::Exists(_))));
    let page = fs::read_to_string(&out).unwrap();
    for part in ["took layer 1 centre to layer 4 left", "<td>75.0%", "limit 0.40 N", "The last seconds"] {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(page.matches("data:image/jpeg").count(), 2);
    assert_eq!(page.matches("&lt;script&gt;").count(), 5);
    assert!(!page.contains("<script"));
    assert!(matches!(report(&header(), open(&path), &path), Err(FileError::Exists(_))));
}

#[test]
fn the_export_holds_the_numbers_and_no_formula() {
    let (folder, path) = record(header());
    let out = folder.path().join("out");
    export(&header(), open(&path), &out).unwrap();
    let rows =
        |name: &str| fs::read_to_string(out.join(name)).unwrap().lines().skip(1).map(String::from).collect::<Vec<_>>();
    assert_eq!(rows("pushes.csv"), ["0.012,1,1,1,0.0,0.0,0.0,loose", "0.024,1,1,1,2.0,0.08,0.0,loose"]);
    assert_eq!(rows("sensors.csv"), ["0.010,-0.004,0.3"]);
    assert_eq!(rows("servos.csv"), ["0.010,waist,31.0,", "0.010,elbow,32.0,", "0.010,jaws,33.0,"]);
    assert_eq!(rows("joints.csv"), ["0.010,waist,0.1,0.11", "0.010,elbow,-0.2,-0.21"]);
    assert_eq!(rows("serial.csv"), ["0.000,arm,out,0xff00", "0.010,force,in,0x1e10"]);
    assert_eq!(rows("moves.csv"), ["0.050,0,1,1,4,0,,"]);
    assert_eq!(rows("decisions.csv"), ["0.020,1,1,4,0,0.1,0.4,'=1+1;'@x <script>alert('a')</script>"]);
    assert_eq!(rows("blocks.csv").len(), 18);
    assert_eq!(fs::read(out.join("frames/000001.jpg")).unwrap(), PICTURE);
    assert!(matches!(export(&header(), open(&path), &out), Err(FileError::Exists(_))));
}
