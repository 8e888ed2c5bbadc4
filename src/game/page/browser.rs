//! Opens the page in the desktop's browser.

use std::io::Write;
use std::{env, io};

use tempfile::NamedTempFile;

/// Whether there is a screen to open a browser on, or one is named.
pub fn is_at_hand() -> bool {
    ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY"]
        .into_iter()
        .any(|name| env::var_os(name).is_some_and(|set| !set.is_empty()))
}

/// A file that only its owner can read, and that sends a browser on to the page. The address holds the token, so it
/// must not be on the browser's command line, which every user of the machine can read. Dropping this removes the file.
pub struct Launcher {
    _file: NamedTempFile,
}

impl Launcher {
    pub fn open(address: &str) -> io::Result<Self> {
        if !is_at_hand() {
            return Err(io::Error::other("there is no desktop"));
        }
        // A browser that is a snap, as on Ubuntu, can read neither /tmp nor hidden folders.
        let folder = env::home_dir().unwrap_or_else(env::temp_dir);
        let mut file = tempfile::Builder::new().prefix("jenga-page-").suffix(".html").tempfile_in(folder)?;
        writeln!(file, "<!doctype html><title>jenga</title><meta http-equiv=refresh content=\"0;url={address}\">")?;
        // Detached, so that Ctrl-C ends the game and not the browser.
        let named = env::var("BROWSER").unwrap_or_default();
        if !named.split(':').any(|browser| !browser.is_empty() && open::with_detached(file.path(), browser).is_ok()) {
            open::that_detached(file.path())?;
        }
        Ok(Self { _file: file })
    }
}
