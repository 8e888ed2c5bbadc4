//! Runs a job for each seed on every core, and keeps each result so that a stopped run can go on.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tower::files;

use crate::Seeds;

const LARGEST_RESULT_BYTES: u64 = 16_000_000;
/// Between lines of progress, where standard error is not a terminal.
const PROGRESS_PERIOD: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error(
    "the benchmark crashed on seed {seed}, which is a bug in jenga. Please report it with this command. \
     The seeds that had finished are kept."
)]
pub struct RunError {
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub struct Runner {
    pub jobs: NonZeroUsize,
    /// Where results are kept, if anywhere.
    pub folder: Option<PathBuf>,
    /// Whether kept results stand in for running their seeds again.
    pub resume: bool,
}

impl Default for Runner {
    /// On every core, keeping nothing.
    fn default() -> Self {
        Self { jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN), folder: None, resume: true }
    }
}

impl Runner {
    /// Returns each seed's result, in order. `settings` must hold all that `job` depends on but the
    /// seed: a kept result is used only by the same program file, with the same name and settings.
    pub fn run<T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &str,
        settings: &impl Serialize,
        seeds: Seeds,
        job: impl Fn(u64) -> T + Sync,
    ) -> Result<Vec<T>, RunError> {
        let mut folder = self.folder_for(name, settings);
        let kept = |seed| folder.as_deref().filter(|_| self.resume).and_then(|folder| read_result(folder, seed));
        let mut results: Vec<Option<T>> = seeds.iter().map(kept).collect();
        let missing: Vec<(usize, u64)> = seeds.iter().enumerate().filter(|&(at, _)| results[at].is_none()).collect();
        let mut progress = Progress::start(name, seeds.count(), missing.len());

        let workers = self.jobs.get().min(missing.len());
        let queue = Mutex::new(missing.into_iter());
        let next = || queue.lock().ok()?.next();
        let (sender, finished) = mpsc::channel();
        let mut crashed = None;
        std::thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, workers) {
                let (next, job) = (&next, &job);
                scope.spawn(move || {
                    while let Some((at, seed)) = next() {
                        let _ = sender.send((at, seed, catch_unwind(AssertUnwindSafe(|| job(seed))).ok()));
                    }
                });
            }
            for (at, seed, result) in finished {
                let Some(result) = result else {
                    crashed.get_or_insert(RunError { seed });
                    while next().is_some() {}
                    continue;
                };
                if let Some(Err(error)) = folder.as_deref().map(|folder| write_result(folder, seed, &result)) {
                    note(format_args!("{name}: going on without keeping results: {error}"));
                    folder = None;
                }
                results[at] = Some(result);
                progress.advance();
            }
        });
        crashed.map_or_else(|| Ok(results.into_iter().flatten().collect()), Err)
    }

    fn folder_for(&self, name: &str, settings: &impl Serialize) -> Option<PathBuf> {
        let root = self.folder.as_ref()?;
        let make = || -> io::Result<PathBuf> {
            let program = program_hash().ok_or_else(|| io::Error::other("this program's own file cannot be read"))?;
            let key = blake3::keyed_hash(program.as_bytes(), &serde_json::to_vec(settings)?);
            let folder = root.join(format!("{}-{}", name.replace([' ', '/'], "-"), &key.to_hex()[..16]));
            std::fs::create_dir_all(&folder).map(|()| folder)
        };
        let warn = |error: &io::Error| {
            note(format_args!("{name}: cannot keep results in {}: {error}. Try --results FOLDER.", root.display()));
        };
        make().inspect_err(warn).ok()
    }
}

/// Does some work, and says how many seconds of this thread's processor time it took.
pub fn cpu_timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = cpu_time::ThreadTime::now();
    (work(), start.elapsed().as_secs_f64())
}

fn program_hash() -> Option<blake3::Hash> {
    static HASH: OnceLock<Option<blake3::Hash>> = OnceLock::new();
    *HASH.get_or_init(|| {
        // The link leads to what is running, even after a new build has taken its name.
        let file = std::fs::File::open("/proc/self/exe").or_else(|_| std::fs::File::open(std::env::current_exe()?));
        Some(blake3::Hasher::new().update_reader(file.ok()?).ok()?.finalize())
    })
}

fn result_file(folder: &Path, seed: u64) -> PathBuf {
    folder.join(format!("{seed}.json"))
}

/// A damaged result counts as none.
fn read_result<T: DeserializeOwned>(folder: &Path, seed: u64) -> Option<T> {
    serde_json::from_slice(&files::read_bytes(&result_file(folder, seed), LARGEST_RESULT_BYTES).ok()?).ok()
}

fn write_result(folder: &Path, seed: u64, result: &impl Serialize) -> Result<(), Box<dyn std::error::Error>> {
    Ok(files::write_atomically(&result_file(folder, seed), &serde_json::to_vec(result)?)?)
}

fn note(line: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A bar on a terminal, and a line now and then elsewhere.
struct Progress<'a> {
    name: &'a str,
    bar: ProgressBar,
    total: usize,
    left: usize,
    said_at: Instant,
}

impl<'a> Progress<'a> {
    fn start(name: &'a str, total: usize, left: usize) -> Self {
        if left < total {
            let kept = total - left;
            note(format_args!(
                "{name}: {kept} of {total} seeds were kept from an earlier run; --fresh runs them again"
            ));
        }
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} seeds, {eta} left");
        let bar = ProgressBar::new(left as u64).with_prefix(name.to_owned());
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.tick();
        Self { name, bar, total, left, said_at: Instant::now() }
    }

    fn advance(&mut self) {
        self.left -= 1;
        self.bar.inc(1);
        if !io::stderr().is_terminal() && (self.left == 0 || self.said_at.elapsed() > PROGRESS_PERIOD) {
            self.said_at = Instant::now();
            note(format_args!("{}: {}/{} seeds", self.name, self.total - self.left, self.total));
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// How many seeds had to be run.
    fn squares(runner: &Runner, settings: &str, count: u64) -> usize {
        let runs = AtomicUsize::new(0);
        let square = |seed| {
            runs.fetch_add(1, Ordering::Relaxed);
            seed * seed
        };
        let results = runner.run("squares", &settings, Seeds::up_to(count), square).unwrap();
        assert_eq!(results, (1..=count).map(|seed| seed * seed).collect::<Vec<_>>());
        runs.into_inner()
    }

    #[test]
    fn a_run_resumes_only_from_sound_results_of_its_own_settings() {
        let root = tempfile::tempdir().unwrap();
        let runner = Runner { folder: Some(root.path().to_owned()), ..Runner::default() };
        assert_eq!([squares(&runner, "a", 3), squares(&runner, "a", 5), squares(&runner, "b", 5)], [3, 2, 5]);
        std::fs::write(result_file(&runner.folder_for("squares", &"a").unwrap(), 2), "{cut sh").unwrap();
        assert_eq!([squares(&runner, "a", 5), squares(&runner, "a", 5)], [1, 0]);
        assert_eq!(squares(&Runner { resume: false, ..runner }, "a", 5), 5);
    }

    #[test]
    fn a_run_goes_on_where_nothing_can_be_kept() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(squares(&Runner { folder: Some(file.path().to_owned()), ..Runner::default() }, "a", 2), 2);
    }

    #[test]
    fn a_crash_names_its_seed_and_keeps_the_seeds_before_it() {
        let root = tempfile::tempdir().unwrap();
        let runner = Runner { jobs: NonZeroUsize::MIN, folder: Some(root.path().to_owned()), resume: true };
        let crash_last = |seed| if seed == 3 { std::panic::resume_unwind(Box::new(())) } else { seed * seed };
        assert_eq!(runner.run("squares", &"a", Seeds::up_to(3), crash_last).unwrap_err().seed, 3);
        assert_eq!(squares(&runner, "a", 3), 1);
    }
}
