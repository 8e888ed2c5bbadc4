//! One serial port at a time, for work that may wait.

use rig::{Link, TICK};

use super::{Result, SetupError};
use crate::ports::Port;

pub trait Wires {
    /// Closes the port that was open, and opens this one.
    fn connect(&mut self, path: &str, baud: u32) -> Result;
    /// Sends the bytes, lets one [`TICK`] pass, and returns what has arrived.
    fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<u8>>;
}

#[derive(Default)]
pub struct SerialWires(Option<(String, Port)>);

impl Wires for SerialWires {
    fn connect(&mut self, path: &str, baud: u32) -> Result {
        self.0 = None;
        let port = Port::open(Link::Force, path, baud).map_err(|error| SetupError(error.about_any_device()))?;
        self.0 = Some((path.into(), port));
        Ok(())
    }

    fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        let Some((path, port)) = &mut self.0 else { return Ok(Vec::new()) };
        let sent = port.write(bytes);
        std::thread::sleep(TICK);
        sent.and_then(|()| port.read())
            .map_err(|cause| SetupError(format!("the port {path} failed: {cause}. Check its cable.")))
    }
}
