//! Reading files under a size limit, and writing them whole or not at all.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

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

/// Reads text as editors save it: UTF-8, UTF-16 with its mark or Latin-1, with any line ending.
pub fn read_text(path: &Path, limit_bytes: u64) -> Result<String, FileError> {
    decode_text(&read_bytes(path, limit_bytes)?).ok_or_else(|| FileError::NotText { path: path.to_owned() })
}

fn decode_text(bytes: &[u8]) -> Option<String> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>()).ok()
    };
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| bytes.iter().map(|&byte| char::from(byte)).collect()),
    };
    (!text.contains('\0')).then(|| text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Replaces `path` in one step, so that a crash leaves the old file or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let write = || -> io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| FileError::Write { path: path.to_owned(), cause })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let saved: [&[u8]; 4] =
            [b"\xEF\xBB\xBFa\xC2\xB0\r\n", b"a\xB0\r", b"\xFF\xFEa\0\xB0\0\n\0", b"\xFE\xFF\0a\0\xB0\0\n"];
        for bytes in saved {
            assert_eq!(decode_text(bytes).as_deref(), Some("a°\n"));
        }
        assert_eq!(decode_text(b"\x89PNG\0"), None);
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
