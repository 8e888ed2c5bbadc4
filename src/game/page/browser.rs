//! Finds the desktop's browser.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, io};

const BROWSERS: [&str; 6] =
    ["x-www-browser", "firefox", "firefox-esr", "chromium", "chromium-browser", "google-chrome"];

pub struct Browser(PathBuf);

impl Browser {
    /// The one named in `BROWSER`, or on a desktop that has any, its favourite.
    pub fn find() -> Option<Self> {
        let named = env::var("BROWSER").ok().and_then(|names| names.split(':').find_map(program));
        let has_screen = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var(name).is_ok_and(|x| !x.is_empty()));
        let installed = BROWSERS.into_iter().find_map(program).filter(|_| has_screen);
        named.or(installed.map(|browser| program("xdg-open").unwrap_or(browser))).map(Self)
    }

    pub fn open(&self, address: &str) -> io::Result<()> {
        let mut command = Command::new(&self.0);
        // In a group of its own, so that Ctrl-C ends the game and not the browser.
        command.arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let mut child = command.spawn()?;
        std::thread::spawn(move || child.wait());
        Ok(())
    }
}

fn program(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}
