//! The folder in which the served rig's file and ports appear.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use rig::Link;
use tower::files;

use super::error::ServeError;
use super::owner::OWNER_PORT;

const RIG_FILE: &str = "rig.toml";
pub(super) const LEROBOT_FILE: &str = "sim-lerobot.json";
const MAX_RIG_FILE_BYTES: u64 = 4_000_000;
const LINKS: [&str; 5] =
    [link_name(Link::Arm), link_name(Link::Force), link_name(Link::Jaws), link_name(Link::Table), OWNER_PORT];

pub(super) const fn link_name(link: Link) -> &'static str {
    match link {
        Link::Arm => "sim-arm",
        Link::Force => "sim-force",
        Link::Jaws => "sim-jaws",
        Link::Table => "sim-table",
    }
}

/// The rig file names the ptys through links, which go with this: a freed pty's name may next be someone's terminal.
#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Clears what an earlier run left, so that the rig file's appearance means that this one is ready.
    pub fn claim(path: &Path) -> Result<Self, ServeError> {
        let failed = |cause| ServeError::Folder { path: path.into(), cause };
        fs::create_dir_all(path).map_err(failed)?;
        let path = fs::canonicalize(path).map_err(failed)?;
        if path.to_str().is_none() {
            return Err(failed(io::Error::other("a rig file cannot hold its name, which is not UTF-8")));
        }
        let lock = File::open(&path).map_err(failed)?;
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(ServeError::Taken(path));
        }
        let served = |rig: &Path| {
            rig.is_file()
                && files::read_text(rig, MAX_RIG_FILE_BYTES).is_ok_and(|text| text.contains(link_name(Link::Arm)))
        };
        let links = LINKS.map(|link| path.join(link)).map(|link| (link.is_symlink(), link));
        let mut left = Vec::from(links);
        left.extend([RIG_FILE, LEROBOT_FILE].map(|name| (served(&path.join(RIG_FILE)), path.join(name))));
        left.retain(|(_, file)| file.symlink_metadata().is_ok());
        if let Some((_, file)) = left.iter().find(|(ours, _)| !ours) {
            return Err(ServeError::InTheWay(file.clone()));
        }
        let rig = path.join(RIG_FILE);
        let is_as_served = |text: String| text.split_once('\n').is_some_and(|(first, rest)| first == heading(rest));
        if rig.exists() && !files::read_text(&rig, MAX_RIG_FILE_BYTES).is_ok_and(is_as_served) {
            // It has been calibrated or edited since.
            let free = (1..)
                .map(|number| path.join(format!("{RIG_FILE}.{number}")))
                .find(|name| name.symlink_metadata().is_err());
            fs::copy(&rig, free.unwrap_or_default()).map_err(failed)?;
        }
        left.iter().try_for_each(|(_, file)| fs::remove_file(file)).map_err(failed)?;
        Ok(Self { path, _lock: lock })
    }

    /// Returns the port's name for the rig file.
    pub fn link(&self, link: &str, pty: &Path) -> Result<String, ServeError> {
        let port = self.path.join(link);
        std::os::unix::fs::symlink(pty, &port)
            .map_err(|cause| ServeError::Folder { path: self.path.clone(), cause })?;
        Ok(port.display().to_string())
    }

    pub fn rig_path(&self) -> PathBuf {
        self.path.join(RIG_FILE)
    }

    pub fn publish_lerobot(&self, json: &str) -> Result<(), ServeError> {
        Ok(files::write_atomically(&self.path.join(LEROBOT_FILE), json.as_bytes())?)
    }

    pub fn publish(&self, rig: &str) -> Result<(), ServeError> {
        Ok(files::write_atomically(&self.rig_path(), format!("{}\n{rig}", heading(rig)).as_bytes())?)
    }
}

/// A served rig file's first line, by which a later run knows that nobody has changed the rest.
fn heading(rig: &str) -> String {
    let mut hasher = DefaultHasher::new();
    rig.hash(&mut hasher);
    format!("# Written by `jenga sim serve` ({:016x}).", hasher.finish())
}

impl Drop for Folder {
    fn drop(&mut self) {
        for link in LINKS {
            let _ = fs::remove_file(self.path.join(link));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_earlier_runs_files_are_replaced() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("served");
        let first = Folder::claim(&path).unwrap();
        let port = first.link(link_name(Link::Arm), parent.path()).unwrap();
        first.publish(&format!("port = {port:?}")).unwrap();
        assert!(matches!(Folder::claim(&path), Err(ServeError::Taken(_))));
        drop(first);
        assert!(!Path::new(&port).exists());

        let rig = Folder::claim(&path).unwrap().rig_path();
        assert!(!rig.exists() && !path.join("rig.toml.1").exists());

        let edited = format!("port = {port:?} # calibrated");
        fs::write(&rig, &edited).unwrap();
        drop(Folder::claim(&path).unwrap());
        assert_eq!((rig.exists(), fs::read_to_string(path.join("rig.toml.1")).unwrap()), (false, edited));
        fs::write(&rig, "port = '/dev/ttyUSB0'").unwrap();
        assert!(matches!(Folder::claim(&path), Err(ServeError::InTheWay(_))));
        assert!(rig.exists());
    }
}
