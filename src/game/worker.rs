//! A thread that does slow jobs in order, for a caller that must never wait.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{self, JoinHandle};

pub struct Worker<J, R> {
    jobs: Sender<J>,
    results: Receiver<R>,
    /// Last, so that the channels close first and the thread stops after its present job.
    _thread: JoinedOnDrop,
}

/// A thread that is still inside OpenCV when the process exits can crash it.
struct JoinedOnDrop(Option<JoinHandle<bool>>);

impl Drop for JoinedOnDrop {
    fn drop(&mut self) {
        // A panic there has been reported already.
        let _ = self.0.take().map(JoinHandle::join);
    }
}

/// The thread has panicked, and no more results will come.
pub struct Crashed;

impl<J: Send + 'static, R: Send + 'static> Worker<J, R> {
    /// `prepare` runs on the new thread, so what it builds need not be `Send`.
    pub fn spawn<W: FnMut(J) -> R>(prepare: impl FnOnce() -> W + Send + 'static) -> Self {
        let (jobs, queued) = mpsc::channel();
        let (done, results) = mpsc::channel();
        let thread = thread::spawn(move || {
            super::priority::be_ordinary();
            queued.into_iter().map(prepare()).all(|result| done.send(result).is_ok())
        });
        Self { jobs, results, _thread: JoinedOnDrop(Some(thread)) }
    }

    pub fn give(&self, job: J) {
        // A crash shows in `collect`.
        let _ = self.jobs.send(job);
    }

    pub fn collect(&self, results: &mut Vec<R>) -> Result<(), Crashed> {
        loop {
            match self.results.try_recv() {
                Ok(result) => results.push(result),
                Err(TryRecvError::Empty) => return Ok(()),
                Err(TryRecvError::Disconnected) => return Err(Crashed),
            }
        }
    }
}
