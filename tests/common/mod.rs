//! Running the program as its user would.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_jenga");
/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(600);

/// An empty folder in which the program runs.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.start(arguments).finish()
    }

    pub fn start(&self, arguments: &str) -> Running {
        Running::start(Command::new(PROGRAM).args(arguments.split_whitespace()), &self.file(""))
    }
}

/// Killed when dropped, so that a failed test leaves nothing behind.
pub struct Running {
    child: Child,
    streams: Option<[std::thread::JoinHandle<Vec<u8>>; 2]>,
}

impl Running {
    pub fn start(command: &mut Command, folder: &Path) -> Self {
        command.current_dir(folder).env_remove("JENGA_LOG");
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let streams: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        let drain = |mut stream: Box<dyn Read + Send>| {
            std::thread::spawn(move || {
                let mut bytes = Vec::new();
                stream.read_to_end(&mut bytes).map(|_| bytes).unwrap()
            })
        };
        Self { child, streams: Some(streams.map(drain)) }
    }

    pub fn wait_until(&mut self, condition: impl Fn() -> bool) {
        let mut ended = false;
        poll(|| {
            ended = self.child.try_wait().unwrap().is_some();
            ended || condition()
        });
        assert!(!ended, "the program ended early: {}", self.collect().stderr);
    }

    pub fn end_with(self, signal: Signal) -> Run {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
        self.finish()
    }

    pub fn finish(mut self) -> Run {
        poll(|| self.child.try_wait().unwrap().is_some());
        self.collect()
    }

    fn collect(&mut self) -> Run {
        let [stdout, stderr] = self.streams.take().unwrap().map(|stream| stream.join().unwrap());
        Run::from(Output { status: self.child.wait().unwrap(), stdout, stderr })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn poll(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "the program hangs");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl Run {
    /// Checks the exit status, and that standard error has each of `parts`.
    #[track_caller]
    pub fn expect(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "no `{part}` in: {}", self.stderr);
        }
        self
    }

    /// The last line of standard output, every line of which must be a JSON object.
    #[track_caller]
    pub fn result(&self) -> Value {
        let lines: Vec<Value> = self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
        assert!(lines.iter().all(Value::is_object), "{}", self.stdout);
        lines.last().expect("a result").clone()
    }
}
