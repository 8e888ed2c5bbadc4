//! The device's end of a pseudo-terminal.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};

/// Many ticks' worth of a 1 Mbaud wire.
const MAX_RECEIVED_BYTES: usize = 4096;

pub(super) struct Pty {
    device: File,
    /// Kept open, since a pty whose other end is closed reports nothing but errors.
    _host: OwnedFd,
    path: PathBuf,
}

impl Pty {
    pub fn open() -> io::Result<Self> {
        let pair = nix::pty::openpty(None, None)?;
        // Or else it would echo the device's bytes back until a host sets it up.
        let mut settings = tcgetattr(&pair.slave)?;
        cfmakeraw(&mut settings);
        tcsetattr(&pair.slave, SetArg::TCSANOW, &settings)?;
        fcntl(&pair.master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self { path: nix::unistd::ttyname(&pair.slave)?, device: pair.master.into(), _host: pair.slave })
    }

    /// What the host opens.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the host has written, waiting up to `patience` for it.
    pub fn receive(&mut self, patience: Duration) -> io::Result<Vec<u8>> {
        let patience = PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX);
        match poll(&mut [PollFd::new(self.device.as_fd(), PollFlags::POLLIN)], patience) {
            Ok(0) | Err(Errno::EINTR) => return Ok(Vec::new()),
            ready => ready?,
        };
        let mut bytes = [0; MAX_RECEIVED_BYTES];
        let count = unless_blocked(self.device.read(&mut bytes))?;
        Ok(bytes[..count].to_vec())
    }

    /// Bytes that no host makes room for are lost, as on a wire.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        unless_blocked(self.device.write_all(bytes))
    }
}

fn unless_blocked<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(T::default()),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use drivers::ports::Port;
    use rig::Link;

    use super::*;

    #[test]
    fn it_outlasts_hosts_that_come_go_and_do_not_read() {
        let mut pty = Pty::open().unwrap();
        for _ in 0..2 {
            (0..1000).for_each(|_| pty.send(&[b'\n'; 200]).unwrap());
            assert_eq!(pty.receive(Duration::from_millis(20)).unwrap(), b"");
            let mut port = Port::open(Link::Arm, pty.path().to_str().unwrap(), 1_000_000).unwrap();
            assert_eq!(port.read().unwrap(), b"");
            port.write(b"\xFF\r\n\x03").unwrap();
            assert_eq!(pty.receive(Duration::from_secs(10)).unwrap(), b"\xFF\r\n\x03");
        }
    }
}
