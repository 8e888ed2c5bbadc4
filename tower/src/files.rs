//! Reading files under a size limit, and writing them whole or not at all.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Above any one file that a command writes and later recognises as its own.
const LARGEST_OUTPUT_BYTES: u64 = 1_000_000_000;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {}: {cause}. Check the file's name and its permissions.", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} is larger than the {} kB allowed for this kind of file. Check that it is the right one.", path.display(), limit_bytes / 1000)]
    TooLarge { path: PathBuf, limit_bytes: u64 },
    #[error("{} is not text. Check that it is the right file, and save it as UTF-8.", path.display())]
    NotText { path: PathBuf },
    #[error("cannot write {}: {cause}. Check that its folder exists, may be written to and has room.", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} exists already, and is left as it is. Give another name, or remove it.", .0.display())]
    Exists(PathBuf),
}

/// Reads a whole file, refusing one longer than `limit_bytes`.
pub fn read_bytes(path: &Path, limit_bytes: u64) -> Result<Vec<u8>, FileError> {
    let failed = |cause| FileError::Read { path: path.to_owned(), cause };
    let too_large = || FileError::TooLarge { path: path.to_owned(), limit_bytes };
    let file = File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > limit_bytes {
        return Err(too_large());
    }
    // Pipes and devices report no length.
    let mut bytes = Vec::new();
    file.take(limit_bytes + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > limit_bytes { Err(too_large()) } else { Ok(bytes) }
}

/// Reads UTF-8, or UTF-16 with its mark, with any line ending. A byte of another encoding becomes U+FFFD.
pub fn read_text(path: &Path, limit_bytes: u64) -> Result<String, FileError> {
    decode_text(&read_bytes(path, limit_bytes)?).ok_or_else(|| FileError::NotText { path: path.to_owned() })
}

fn decode_text(bytes: &[u8]) -> Option<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Replaces `path` in one step, so that a crash leaves the old file or the new one. It is for a file that the caller
/// has read and is updating; what a command produces goes through [`Destination`].
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    draft(path, |file| file.write_all(bytes))?.persist(path).map(drop).map_err(|failed| unwritten(path, failed.error))
}

type ContentTest<'a> = dyn Fn(&[u8]) -> bool + 'a;

/// Where a command's output goes: a free name, or that of its own earlier output.
pub struct Destination<'a> {
    path: &'a Path,
    is_earlier_output: Box<ContentTest<'a>>,
}

impl<'a> Destination<'a> {
    /// Refuses a file that is in the way, before any work is spent. `is_earlier_output` is given the file's content.
    pub fn new(path: &'a Path, is_earlier_output: impl Fn(&[u8]) -> bool + 'a) -> Result<Self, FileError> {
        let destination = Self { path, is_earlier_output: Box::new(is_earlier_output) };
        destination.holds_earlier_output().map(|_| destination)
    }

    /// For output that replaces nothing at all.
    pub fn unused(path: &'a Path) -> Result<Self, FileError> {
        Self::new(path, |_| false)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), FileError> {
        self.write_with(|file| file.write_all(bytes))
    }

    /// Writes all or nothing. It looks again first, since a file may have taken the name meanwhile.
    pub fn write_with(&self, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), FileError> {
        let (path, draft) = (self.path, draft(self.path, fill)?);
        let named = if self.holds_earlier_output()? { draft.persist(path) } else { draft.persist_noclobber(path) };
        named.map(drop).map_err(|failed| unwritten(path, failed.error))
    }

    /// A link, a folder or a device is never earlier output.
    fn holds_earlier_output(&self) -> Result<bool, FileError> {
        let Ok(found) = self.path.symlink_metadata() else { return Ok(false) };
        let is_ours = found.is_file()
            && read_bytes(self.path, LARGEST_OUTPUT_BYTES).is_ok_and(|bytes| (self.is_earlier_output)(&bytes));
        if is_ours { Ok(true) } else { Err(FileError::Exists(self.path.to_owned())) }
    }
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A whole file on the disk, beside `path` and under a passing name.
fn draft(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<NamedTempFile, FileError> {
    let write = || {
        let mut draft = tempfile::Builder::new().make_in(folder_of(path), |name| File::create_new(name))?;
        fill(draft.as_file_mut())?;
        draft.as_file().sync_all().map(|()| draft)
    };
    write().map_err(|cause| unwritten(path, cause))
}

fn unwritten(path: &Path, cause: io::Error) -> FileError {
    FileError::Write { path: path.to_owned(), cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let saved: [&[u8]; 4] =
            [b"\xEF\xBB\xBFa\xC2\xB0\r\n", b"a\xC2\xB0\r", b"\xFF\xFEa\0\xB0\0\n\0", b"\xFE\xFF\0a\0\xB0\0\n"];
        for bytes in saved {
            assert_eq!(decode_text(bytes).as_deref(), Some("a°\n"));
        }
        assert_eq!(decode_text(b"1 # 90\xB0").as_deref(), Some("1 # 90\u{FFFD}"));
        assert_eq!(decode_text(b"\x89PNG\0"), None);
    }

    #[test]
    fn output_replaces_only_earlier_output() {
        let folder = tempfile::tempdir().unwrap();
        let [path, link] = ["out", "link"].map(|name| folder.path().join(name));
        let ours = |path| Destination::new(path, |bytes| bytes.starts_with(b"ours"));
        ours(&path).unwrap().write(b"ours, first").unwrap();
        ours(&path).unwrap().write(b"ours, second").unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"ours, second");

        std::os::unix::fs::symlink(&path, &link).unwrap();
        assert!([ours(&link), Destination::unused(&path)].iter().all(|it| matches!(it, Err(FileError::Exists(_)))));

        let checked_early = ours(&path).unwrap();
        std::fs::write(&path, "theirs").unwrap();
        assert!(matches!(checked_early.write(b"ours, third"), Err(FileError::Exists(_))));
        assert_eq!(std::fs::read(&path).unwrap(), b"theirs");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_written_file_reads_back_within_its_limit_only() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("note.txt");
        write_atomically(&path, b"old").unwrap();
        write_atomically(&path, b"newer").unwrap();
        assert_eq!(read_text(&path, 5).unwrap(), "newer");
        assert!(matches!(read_text(&path, 4), Err(FileError::TooLarge { .. })));
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
