//! Making a log's file, never in place of another.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::format::unix_now_s;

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
        let stem = format!("game-{}", utc_stamp(unix_now_s()));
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
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
}

/// ISO 8601's basic form, which sorts by time and is a legal file name everywhere.
fn utc_stamp(unix_s: u64) -> String {
    let is_leap = |year: u64| year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let (mut year, mut month, mut day) = (1970, 0, unix_s / 86_400);
    loop {
        let days_in_month = [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < days_in_month {
            break;
        }
        day -= days_in_month;
        (year, month) = if month == 11 { (year + 1, 0) } else { (year, month + 1) };
    }
    let (hour, minute, second) = (unix_s / 3600 % 24, unix_s / 60 % 60, unix_s % 60);
    format!("{year}{:02}{:02}T{hour:02}{minute:02}{second:02}Z", month + 1, day + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_follow_the_calendar() {
        assert_eq!(utc_stamp(0), "19700101T000000Z");
        assert_eq!(utc_stamp(951_868_799), "20000229T235959Z");
        assert_eq!(utc_stamp(4_107_542_400), "21000301T000000Z");
    }

    #[test]
    fn no_file_is_ever_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| LogFile::create_in(folder.path()).unwrap().path);
        assert_ne!(first, second);
        fs::write(&first, "kept").unwrap();
        assert!(matches!(LogFile::create(&first), Err(CreateError::Exists(_))));
        assert_eq!(fs::read_to_string(&first).unwrap(), "kept");
    }
}
