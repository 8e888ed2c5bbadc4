//! MuJoCo runs in a Python process, so that the program does not depend on it.

use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::Value;

const SCRIPT: &str = include_str!("world.py");
/// Under the user's cache folder, where `make cross-check` installs it.
const INSTALLED_PYTHON: &str = "jenga/mujoco/bin/python";

pub struct Process {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Process {
    pub fn start() -> Result<Self, String> {
        let installed = dirs::cache_dir().map(|cache| cache.join(INSTALLED_PYTHON)).filter(|path| path.exists());
        let python = installed.unwrap_or_else(|| PathBuf::from("python3"));
        Self::spawn(Command::new(&python)).map_err(|_| {
            format!(
                "{} cannot load MuJoCo. Run `make cross-check` in jenga's source, or `pip install mujoco`.",
                python.display()
            )
        })
    }

    fn spawn(mut python: Command) -> io::Result<Self> {
        // Isolated, so that no file in the current folder is taken for a module.
        let mut child = python.args(["-I", "-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, answers) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let mut process = Self { child, requests, answers: BufReader::new(answers) };
        process.numbers().map(|_| process)
    }

    /// A request is a line of JSON. An answer is a count, and so many numbers.
    pub fn ask(&mut self, request: &Value) -> Result<Vec<f64>, String> {
        let answer = self.requests.write_all(format!("{request}\n").as_bytes()).and_then(|()| self.numbers());
        answer.map_err(|_| "MuJoCo stopped, for the cause that is printed above. Try another seed.".into())
    }

    fn numbers(&mut self) -> io::Result<Vec<f64>> {
        let mut next = || {
            let mut bytes = [0; 8];
            self.answers.read_exact(&mut bytes).map(|()| f64::from_ne_bytes(bytes))
        };
        (0..next()? as usize).map(|_| next()).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
