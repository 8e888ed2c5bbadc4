//! Ctrl-C and its kin, as a flag that a game's loop can poll.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};

use crate::failure::Failure;

/// Signals closer together than this are one request: `timeout` and `make` send two.
const INSIST_AFTER: Duration = Duration::from_secs(2);
const KILLED_BY_SIGINT: i32 = 130;

pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on SIGINT and SIGTERM raise the flag. One that comes seconds after the first ends the process.
    pub fn catch() -> Result<Self, Failure> {
        Self::listen()
            .map_err(|cause| Failure::not_done(format!("cannot catch Ctrl-C, so no game was begun: {cause}.")))
    }

    fn listen() -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let (mut interrupt, mut terminate) = {
            let _inside = runtime.enter();
            // Once this is caught, a log that reaches `ulimit -f` is a failed write and not the end of the game.
            drop(signal(SignalKind::from_raw(nix::sys::signal::SIGXFSZ as i32))?);
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        let raised = Arc::new(AtomicBool::new(false));
        let flag = raised.clone();
        std::thread::spawn(move || {
            let mut first = None;
            loop {
                runtime.block_on(async {
                    tokio::select! {
                        _ = interrupt.recv() => {}
                        _ = terminate.recv() => {}
                    }
                });
                flag.store(true, Ordering::Relaxed);
                if first.get_or_insert_with(Instant::now).elapsed() > INSIST_AFTER {
                    std::process::exit(KILLED_BY_SIGINT);
                }
            }
        });
        Ok(Self(raised))
    }

    /// Whether a signal has come since the last call.
    pub fn take(&self) -> bool {
        self.0.swap(false, Ordering::Relaxed)
    }
}
