//! Serial ports, which never keep the control loop waiting.

mod names;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::libc::{O_NOCTTY, O_NONBLOCK};
use nix::sys::termios::{self, ControlFlags, SetArg};
use rig::Link;
use serialport::{ClearBuffer, SerialPort, TTYPort};

pub use names::{stable_names, taken_port_advice};

/// The most that one read returns: over half a second of a 1 Mbaud bus.
const MAX_READ_BYTES: u64 = 64 * 1024;
/// An adapter that holds bytes back longer than this makes every position a tick older.
const MAX_LATENCY_TIMER_MS: u32 = 2;
const STABLE_NAMES: &str = "/dev/serial/by-id";

#[derive(Debug, thiserror::Error)]
#[error("cannot open the {}'s port {path}: {problem}", link.device())]
pub struct PortError {
    link: Link,
    path: String,
    problem: Problem,
}

impl PortError {
    /// For a port whose device is not known yet.
    pub(crate) fn about_any_device(&self) -> String {
        format!("cannot open {}: {}", self.path, self.problem)
    }
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("it does not exist. Plug the device in, or correct the port in the rig file. {}", ports_present())]
    Missing,
    #[error("permission denied. Run `sudo usermod -aG dialout $USER`, then log in again.")]
    Permission,
    #[error("it is in use. Close the program that has it (`fuser -v` names it), and give each device its own port.")]
    Busy,
    #[error("it is not a serial port. Correct the port in the rig file. {}", ports_present())]
    NotSerial,
    #[error("it cannot run at {0} baud. Correct the baud rate in the rig file.")]
    Baud(u32),
    #[error("{0}. Unplug the device and plug it in again.")]
    Other(io::Error),
}

fn ports_present() -> String {
    let (names, advice) = (stable_names(Path::new(STABLE_NAMES)), taken_port_advice());
    if names.is_empty() {
        format!("No device is listed in {STABLE_NAMES}.{advice}")
    } else {
        format!("Plugged in now: {}.{advice}", names.join(", "))
    }
}

#[derive(Debug)]
pub struct Port {
    /// `serialport` clears O_NONBLOCK, so that a write could hang on a stuck device. Bytes go through this instead.
    stream: File,
    /// Holds the line's settings and its lock.
    _line: TTYPort,
}

impl Port {
    /// Opens the port for this program alone, and drops whatever was waiting in it.
    pub fn open(link: Link, path: &str, baud: u32) -> Result<Self, PortError> {
        let (stream, line) = open_line(path, baud).map_err(|problem| PortError { link, path: path.into(), problem })?;
        if link == Link::Jaws {
            // Without it, the port works all the same.
            let _ = keep_dtr_after_closing(&stream);
        }
        if link != Link::Force {
            warn_of_latency(path);
        }
        Ok(Self { stream, _line: line })
    }

    /// The bytes that have arrived, which may be none.
    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match (&self.stream).take(MAX_READ_BYTES).read_to_end(&mut bytes) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(bytes),
            // The next read meets the error again.
            _ if !bytes.is_empty() => Ok(bytes),
            Err(error) => Err(lost(error.kind())),
            Ok(_) => Err(lost(ErrorKind::BrokenPipe)),
        }
    }

    /// Queues the bytes. It fails, instead of waiting, if the device has stopped taking them.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes).map_err(|error| lost(error.kind()))
    }
}

/// Only the cause: the player's fault adds the port and the remedy.
fn lost(kind: ErrorKind) -> io::Error {
    let cause =
        if kind == ErrorKind::WouldBlock { "its device has stopped taking bytes" } else { "its device has gone" };
    io::Error::new(kind, cause)
}

fn open_line(path: &str, baud: u32) -> Result<(File, TTYPort), Problem> {
    if baud == 0 {
        return Err(Problem::Baud(baud));
    }
    let opened = File::options().read(true).write(true).custom_flags(O_NONBLOCK | O_NOCTTY).open(path);
    let stream = opened.map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Problem::Missing,
        ErrorKind::PermissionDenied => Problem::Permission,
        ErrorKind::ResourceBusy => Problem::Busy,
        ErrorKind::IsADirectory => Problem::NotSerial,
        _ => Problem::Other(error),
    })?;
    if !io::IsTerminal::is_terminal(&stream) {
        return Err(Problem::NotSerial);
    }
    let explain = |error: serialport::Error| match error.kind {
        serialport::ErrorKind::NoDevice => Problem::Busy,
        serialport::ErrorKind::InvalidInput => Problem::Baud(baud),
        _ => Problem::Other(error.into()),
    };
    let mut line = serialport::new(path, baud).open_native().map_err(explain)?;
    // An exclusive pty stays busy after its holder is killed. The lock that remains still keeps a second player out.
    if fs::canonicalize(path).is_ok_and(|real| real.starts_with("/dev/pts")) {
        line.set_exclusive(false).map_err(explain)?;
    }
    line.clear(ClearBuffer::All).map_err(explain)?;
    Ok((stream, line))
}

/// DTR's rise resets an Arduino, and an AR4's gripper board then moves its jaws, which may hold a block.
fn keep_dtr_after_closing(stream: &File) -> nix::Result<()> {
    let mut settings = termios::tcgetattr(stream)?;
    settings.control_flags.remove(ControlFlags::HUPCL);
    termios::tcsetattr(stream, SetArg::TCSANOW, &settings)
}

/// FTDI adapters come set to hold bytes back for 16 ms.
fn warn_of_latency(path: &str) -> Option<()> {
    let name = fs::canonicalize(path).ok()?;
    let setting = Path::new("/sys/bus/usb-serial/devices").join(name.file_name()?).join("latency_timer");
    let latency_ms: u32 = fs::read_to_string(&setting).ok()?.trim().parse().ok()?;
    (latency_ms > MAX_LATENCY_TIMER_MS).then(|| {
        tracing::warn!("{path} holds answers back for {latency_ms} ms. Run `echo 1 | sudo tee {}`.", setting.display());
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn pty() -> (TTYPort, TTYPort, String) {
        let (mut device, keeper) = TTYPort::pair().unwrap();
        device.set_timeout(Duration::from_secs(10)).unwrap();
        let path = keeper.name().unwrap();
        (device, keeper, path)
    }

    #[test]
    fn every_byte_passes_both_ways_until_the_device_goes() {
        let (mut device, _keeper, path) = pty();
        let mut port = Port::open(Link::Arm, &path, 1_000_000).unwrap();
        assert_eq!(port.read().unwrap(), b"");
        let sent: Vec<u8> = (0..=255).collect();
        port.write(&sent).unwrap();
        let mut echo = [0; 256];
        device.read_exact(&mut echo).unwrap();
        device.write_all(&echo).unwrap();
        let mut received = Vec::new();
        while received.len() < sent.len() {
            received.extend(port.read().unwrap());
        }
        assert_eq!(received, sent);
        drop(device);
        assert!(port.read().unwrap_err().to_string().contains("has gone"));
        assert!(port.write(b"x").is_err());
    }

    #[test]
    fn only_the_jaws_port_does_not_hang_up() {
        for (link, hangs_up) in [(Link::Jaws, false), (Link::Force, true)] {
            let (_device, _keeper, path) = pty();
            let line = File::options().read(true).custom_flags(O_NOCTTY).open(&path).unwrap();
            let mut settings = termios::tcgetattr(&line).unwrap();
            settings.control_flags.insert(ControlFlags::HUPCL);
            termios::tcsetattr(&line, SetArg::TCSANOW, &settings).unwrap();
            drop(Port::open(link, &path, 115_200).unwrap());
            assert_eq!(termios::tcgetattr(&line).unwrap().control_flags.contains(ControlFlags::HUPCL), hangs_up);
        }
    }

    #[test]
    fn a_device_that_takes_nothing_fails_the_write_instead_of_hanging_it() {
        let (_device, _keeper, path) = pty();
        let mut port = Port::open(Link::Arm, &path, 1_000_000).unwrap();
        let error = (0..100_000).find_map(|_| port.write(&[0; 77]).err()).unwrap();
        assert!(error.to_string().contains("stopped taking bytes"));
    }

    #[test]
    fn a_bad_port_is_named_with_its_remedy() {
        let (_device, _keeper, path) = pty();
        let holder = Port::open(Link::Arm, &path, 115_200).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        let file = file.path().to_str().unwrap();
        let missing = format!("{file}-missing");
        let cases =
            [(&*path, 9600, "in use"), (&path, 0, "0 baud"), (file, 9600, "not a serial"), (&missing, 9600, "Plug")];
        for (path, baud, remedy) in cases {
            let message = Port::open(Link::Force, path, baud).unwrap_err().to_string();
            assert!(message.contains(&format!("load cell's port {path}")) && message.contains(remedy), "{message}");
        }
        drop(holder);
        Port::open(Link::Force, &path, 115_200).unwrap();
    }
}
