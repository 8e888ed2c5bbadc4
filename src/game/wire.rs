//! A serial port that tells the player once when it fails, and opens again when its device is back.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use controller::event::Input;
use drivers::ports::Port;
use rig::{Link, PortSpec};

use crate::failure::Failure;

const BETWEEN_TRIES: Duration = Duration::from_millis(300);

pub struct Wire {
    pub link: Link,
    path: String,
    baud: u32,
    state: State,
}

enum State {
    Open(Port),
    /// Opening can block, so a thread does it. Each try sends its result.
    Lost(Receiver<Option<Port>>),
}

impl Wire {
    pub fn open(&PortSpec { link, path, baud }: &PortSpec) -> Result<Self, Failure> {
        let port = Port::open(link, path, baud).map_err(Failure::bad_input)?;
        Ok(Self { link, path: path.into(), baud, state: State::Open(port) })
    }

    pub fn read(&mut self) -> Option<Input> {
        match &mut self.state {
            State::Open(port) => match port.read() {
                Ok(bytes) => (!bytes.is_empty()).then_some(Input::Bytes { link: self.link, bytes }),
                Err(error) => Some(self.lose(&error)),
            },
            State::Lost(tries) => {
                self.state = State::Open(tries.try_recv().ok()??);
                None
            }
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Option<Input> {
        let State::Open(port) = &mut self.state else { return None };
        port.write(bytes).err().map(|error| self.lose(&error))
    }

    /// The old port is closed first, or the device would come back under another name.
    fn lose(&mut self, error: &io::Error) -> Input {
        let (link, path, baud) = (self.link, self.path.clone(), self.baud);
        let (sender, tries) = mpsc::channel();
        let old = std::mem::replace(&mut self.state, State::Lost(tries));
        std::thread::spawn(move || {
            super::priority::be_ordinary();
            drop(old);
            loop {
                std::thread::sleep(BETWEEN_TRIES);
                let port = Port::open(link, &path, baud).ok();
                let is_back = port.is_some();
                if sender.send(port).is_err() || is_back {
                    break;
                }
            }
        });
        Input::LinkLost { link, cause: error.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use super::*;

    fn plug_in(name: &Path) -> (std::fs::File, OwnedFd) {
        let pty = nix::pty::openpty(None, None).unwrap();
        std::os::unix::fs::symlink(nix::unistd::ttyname(&pty.slave).unwrap(), name).unwrap();
        (pty.master.into(), pty.slave)
    }

    #[test]
    fn an_unplugged_port_is_reported_once_and_works_again_when_it_is_back() {
        let folder = tempfile::tempdir().unwrap();
        let name = folder.path().join("by-id");
        let device = plug_in(&name);
        let spec = PortSpec { link: Link::Arm, path: name.to_str().unwrap(), baud: 115_200 };
        let Ok(mut wire) = Wire::open(&spec) else { panic!("the pty did not open") };
        std::fs::remove_file(&name).unwrap();
        drop(device);
        assert!(matches!(wire.read(), Some(Input::LinkLost { link: Link::Arm, .. })));
        assert_eq!((wire.read(), wire.write(b"goal")), (None, None));

        let (mut device, _keeper) = plug_in(&name);
        let heard = (0..3000).find_map(|_| {
            std::thread::sleep(Duration::from_millis(10));
            device.write_all(b"\n").unwrap();
            wire.read()
        });
        assert!(matches!(heard, Some(Input::Bytes { link: Link::Arm, .. })));
    }
}
