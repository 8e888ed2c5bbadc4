//! Making a log's file, never in place of another.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tower::files::folder_of;

#[derive(Debug, thiserror::Error)]
pub enum CreateError {
    #[error("{} exists already, and a log never replaces a file. Give --log another name.", .0.display())]
    Exists(PathBuf),
    #[error("there is no room for the log {}. Make room on the disk, or give --log a file on another.", .0.display())]
    DiskFull(PathBuf),
    #[error(
        "cannot create the log {}: {cause}. Check that its folder exists and may be written to, or use --no-log.",
        path.display()
    )]
    Other { path: PathBuf, cause: io::Error },
}

impl CreateError {
    fn new(path: &Path, cause: io::Error) -> Self {
        let path = path.to_owned();
        match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::DiskFull(path),
            _ => Self::Other { path, cause },
        }
    }
}

/// A new, empty file.
pub struct LogFile {
    pub(crate) path: PathBuf,
    pub(crate) file: File,
}

impl LogFile {
    pub fn create(path: &Path) -> Result<Self, CreateError> {
        match File::create_new(path) {
            Ok(file) => Ok(Self { path: path.to_owned(), file }),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Err(CreateError::Exists(path.to_owned())),
            Err(cause) => Err(CreateError::new(path, cause)),
        }
    }

    /// Makes `folder` if need be, and in it a file named after the time.
    pub fn create_in(folder: &Path) -> Result<Self, CreateError> {
        fs::create_dir_all(folder).map_err(|cause| CreateError::new(folder, cause))?;
        // ISO 8601's basic form sorts by time, and is a legal file name everywhere.
        let stem = jiff::Timestamp::now().strftime("game-%Y%m%dT%H%M%SZ").to_string();
        let mut created = Self::create(&folder.join(format!("{stem}.mcap")));
        let mut copy = 1;
        while let Err(CreateError::Exists(_)) = created {
            copy += 1;
            created = Self::create(&folder.join(format!("{stem}-{copy}.mcap")));
        }
        created
    }

    /// Makes the file's name survive a power cut, on file systems that can sync a folder.
    pub(crate) fn sync_name(&self) {
        let _ = File::open(folder_of(&self.path)).and_then(|folder| folder.sync_all());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_file_is_ever_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| LogFile::create_in(folder.path()).unwrap().path);
        assert_ne!(first, second);
        let name = first.file_name().unwrap().to_str().unwrap();
        assert_eq!(name.replace(|letter: char| letter.is_ascii_digit(), "0"), "game-00000000T000000Z.mcap");
        fs::write(&first, "kept").unwrap();
        assert!(matches!(LogFile::create(&first), Err(CreateError::Exists(_))));
        assert_eq!(fs::read_to_string(&first).unwrap(), "kept");
    }
}
