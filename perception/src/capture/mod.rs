//! Frames from a V4L2 webcam, a stream or a video file, through OpenCV.

mod controls;
mod error;
mod feed;
mod picture;
mod source;
#[cfg(test)]
mod tests;
mod video_file;
mod webcam;

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak, mpsc};
use std::thread;
use std::time::Duration;

use crate::{Frame, Intrinsics, Region};
pub use error::CaptureError;
use error::Problem;
use feed::Feed;
use source::{Place, Source};
pub use video_file::VideoFile;

/// OpenCV's own timeouts come first. This one covers what they do not, such as a stuck driver.
/// Locking a webcam's controls can take 250 frames, and a slow one gives 10 a second.
const OPEN_TIMEOUT: Duration = Duration::from_secs(40);
/// A thread that takes longer is not working, but waiting for a dead camera.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
const REOPEN_PAUSE: Duration = Duration::from_millis(500);
/// Beyond this many waiting requests the camera is gone, and the oldest are forgotten.
const MAX_REQUESTS: usize = 64;

#[derive(Debug, Default)]
struct Mailbox {
    requests: Vec<(u64, Region)>,
    frames: Vec<(u64, Frame)>,
    problem: Option<CaptureError>,
}

fn lock(mailbox: &Mutex<Mailbox>) -> MutexGuard<'_, Mailbox> {
    mailbox.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A live camera. A thread drains it, so that no frame waits in a queue, and decodes only the frames that are
/// asked for.
#[derive(Debug)]
pub struct Capture {
    mailbox: Arc<Mutex<Mailbox>>,
    /// Dropped after `mailbox`, whose end stops it.
    _thread: JoinOnDrop,
}

/// A thread that is still working inside OpenCV when the process exits crashes it, so its end is waited for.
/// The thread's end closes the channel.
#[derive(Debug)]
struct JoinOnDrop(mpsc::Receiver<Result<(), Problem>>);

impl Drop for JoinOnDrop {
    fn drop(&mut self) {
        let _ = self.0.recv_timeout(CLOSE_TIMEOUT);
    }
}

impl Capture {
    /// Returns once a frame of the calibrated size has come.
    ///
    /// `source` is a device or its number, a URL, or a video file, which then plays at its own rate.
    /// A suffix of `#rotate=90`, `180` or `270` turns the pictures clockwise, for a camera on its side.
    /// One of `#focus=N` sets a webcam's focus, which is otherwise found afresh.
    pub fn open(source: &str, intrinsics: &Intrinsics) -> Result<Self, CaptureError> {
        let failed = |problem| CaptureError::new(source, problem);
        let parsed = Source::parse(source).map_err(failed)?;
        let size_px = [intrinsics.width_px, intrinsics.height_px];
        let mailbox = Arc::default();
        let (weak_mailbox, name) = (Arc::downgrade(&mailbox), source.to_owned());
        let (tell, opened) = mpsc::channel();
        let work = move || match Feed::open(&parsed, Some(size_px)) {
            Ok(feed) => {
                if let (None, Some(focus)) = (parsed.focus, feed.source().focus) {
                    tracing::warn!(
                        "the camera was focused afresh, which can change its calibration. To keep this focus, end its source with #focus={focus}."
                    );
                }
                let parsed = feed.source().clone();
                let _ = tell.send(Ok(()));
                drain(feed, &name, &weak_mailbox, || parsed.is_live().then(|| Feed::open(&parsed, Some(size_px))));
            }
            Err(problem) => drop(tell.send(Err(problem))),
        };
        let spawned = thread::Builder::new().name("camera".into()).spawn(work);
        spawned.map_err(|error| failed(Problem::Other(error.to_string())))?;
        opened.recv_timeout(OPEN_TIMEOUT).unwrap_or(Err(Problem::NoPictures)).map_err(failed)?;
        Ok(Self { mailbox, _thread: JoinOnDrop(opened) })
    }

    /// Asks for part of the next frame. A region that leaves the picture is cut to fit it.
    pub fn request(&mut self, ticket: u64, region: Region) {
        let requests = &mut lock(&self.mailbox).requests;
        requests.drain(..requests.len().saturating_sub(MAX_REQUESTS - 1));
        requests.push((ticket, region));
    }

    /// The frames that are ready, in the order in which they were asked for. It never waits.
    pub fn poll(&mut self) -> Vec<(u64, Frame)> {
        mem::take(&mut lock(&self.mailbox).frames)
    }

    /// Why no frames are coming just now. A lost camera is opened again, and requests wait for it.
    pub fn problem(&self) -> Option<CaptureError> {
        lock(&self.mailbox).problem.clone()
    }
}

/// The source with the sharpest `#focus`, if it is a webcam that can focus and names none yet.
pub fn with_focus(source: &str) -> Result<String, CaptureError> {
    let focus = Source::parse(source).and_then(|parsed| match parsed.place {
        Place::Webcam(path) if parsed.focus.is_none() => Ok(webcam::open(&path, None, None)?.1),
        _ => Ok(None),
    });
    let focus = focus.map_err(|problem| CaptureError::new(source, problem))?;
    Ok(focus.map_or_else(|| source.into(), |focus| format!("{source}#focus={focus}")))
}

/// `reopen` gives `None` for a source that has ended for good.
fn drain(feed: Feed, name: &str, mailbox: &Weak<Mutex<Mailbox>>, reopen: impl Fn() -> Option<Result<Feed, Problem>>) {
    let mut opened = Some(Ok(feed));
    while let Some(feed) = opened {
        let Err(problem) = feed.and_then(|feed| answer_requests(feed, name, mailbox)) else { return };
        if let Some(mailbox) = mailbox.upgrade() {
            lock(&mailbox).problem = Some(CaptureError::new(name, problem));
        }
        thread::sleep(REOPEN_PAUSE);
        if mailbox.strong_count() == 0 {
            return;
        }
        opened = reopen();
    }
}

/// Runs until the feed fails or the mailbox is dropped.
fn answer_requests(mut feed: Feed, name: &str, mailbox: &Weak<Mutex<Mailbox>>) -> Result<(), Problem> {
    loop {
        feed.grab_fresh()?;
        let Some(mailbox) = mailbox.upgrade() else { return Ok(()) };
        let requests = {
            let mut mailbox = lock(&mailbox);
            mailbox.problem.take_if(|error| *error.problem() != Problem::Damaged);
            mem::take(&mut mailbox.requests)
        };
        if requests.is_empty() {
            continue;
        }
        let frames = feed.picture().and_then(|mut picture| {
            requests.iter().map(|&(ticket, region)| Ok((ticket, picture.cut(region)?))).collect::<Result<Vec<_>, _>>()
        });
        let mut mailbox = lock(&mailbox);
        match frames {
            Ok(frames) => {
                mailbox.frames.extend(frames);
                mailbox.problem = None;
            }
            Err(problem) => {
                mailbox.requests.splice(..0, requests);
                if problem != Problem::Damaged {
                    return Err(problem);
                }
                mailbox.problem = Some(CaptureError::new(name, problem));
            }
        }
    }
}
