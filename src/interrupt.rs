//! Ctrl-C and its kin, as requests that a game's loop can poll.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, raise};
use tokio::signal::unix::{SignalKind, signal};

use crate::failure::Failure;

/// Signals closer together than this are one request: `timeout` and `make` send two.
const INSIST_AFTER: Duration = Duration::from_secs(2);
const KILLED_BY_SIGINT: i32 = 130;

static REQUESTS: AtomicUsize = AtomicUsize::new(0);
static IS_DESERTED: AtomicBool = AtomicBool::new(false);
static HAS_ARM: AtomicBool = AtomicBool::new(false);

/// How many requests it has passed on.
pub struct Interrupt(AtomicUsize);

/// While this lives, no signal that can be caught ends or suspends the program.
pub struct ArmInPlay(());

impl ArmInPlay {
    pub fn begin() -> Self {
        HAS_ARM.store(true, Relaxed);
        Self(())
    }
}

impl Drop for ArmInPlay {
    fn drop(&mut self) {
        HAS_ARM.store(false, Relaxed);
    }
}

/// Whether the terminal has closed or the system wants the program gone, so that nobody will answer a question.
pub fn is_deserted() -> bool {
    IS_DESERTED.load(Relaxed)
}

impl Interrupt {
    /// From now on a signal to end is a request. With no arm in play, one that comes seconds after the first ends the process.
    pub fn catch() -> Result<Self, Failure> {
        static LISTENING: OnceLock<std::io::Result<()>> = OnceLock::new();
        match LISTENING.get_or_init(listen) {
            Ok(()) => Ok(Self(REQUESTS.load(Relaxed).into())),
            Err(cause) => Err(Failure::not_done(format!("cannot catch Ctrl-C, so no game was begun: {cause}."))),
        }
    }

    /// Whether a request has come since the last call.
    pub fn take(&self) -> bool {
        let requests = REQUESTS.load(Relaxed);
        self.0.swap(requests, Relaxed) != requests
    }
}

fn listen() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let (sender, mut heard) = tokio::sync::mpsc::unbounded_channel();
    let kinds = [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM, Signal::SIGTSTP, Signal::SIGXFSZ];
    for kind in kinds.into_iter().chain((!is_under_nohup()).then_some(Signal::SIGHUP)) {
        let _inside = runtime.enter();
        let (mut signals, sender) = (signal(SignalKind::from_raw(kind as i32))?, sender.clone());
        runtime.spawn(async move { while signals.recv().await.is_some() && sender.send(kind).is_ok() {} });
    }
    std::thread::spawn(move || {
        let mut last_request: Option<Instant> = None;
        while let Some(kind) = runtime.block_on(heard.recv()) {
            let has_arm = HAS_ARM.load(Relaxed);
            IS_DESERTED.fetch_or(matches!(kind, Signal::SIGHUP | Signal::SIGTERM), Relaxed);
            match kind {
                // Once this is caught, a log that reaches `ulimit -f` is a failed write and not the end of the game.
                Signal::SIGXFSZ => {}
                Signal::SIGTSTP if !has_arm => drop(raise(Signal::SIGSTOP)),
                _ if last_request.is_some_and(|at| at.elapsed() < INSIST_AFTER) => {}
                _ if last_request.is_some() && !has_arm => std::process::exit(KILLED_BY_SIGINT),
                _ => {
                    last_request = Some(Instant::now());
                    REQUESTS.fetch_add(1, Relaxed);
                }
            }
        }
    });
    Ok(())
}

/// `nohup` leaves SIGHUP ignored, which is the lowest bit of this mask.
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 == 1)
}
