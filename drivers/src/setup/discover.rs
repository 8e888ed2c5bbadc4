//! What is at the far end of a serial port.

use std::fmt;

use firmware_proto::ar4::{self, Model};
use rig::{Bus, ForceBoardKind, ForceSection, PortSpec, Protocol, Rig, TICK};

use super::client::RegisterClient;
use super::{Result, Wires};
use crate::LoadCell;

pub(super) const BOARD_BAUD: u32 = 115_200;
pub(super) const BUS_BAUD: u32 = 1_000_000;
/// A Dynamixel's, from the factory.
pub(super) const NEW_BAUD: u32 = 57_600;
pub(super) const NEW_ID: u8 = 1;
/// Opening its port restarts an Arduino.
const BOOT_TICKS: u32 = 300;
const ANSWER_TICKS: u32 = 30;
/// Past every preset's ids.
const LAST_USUAL_ID: u8 = 12;
const LAST_ID: u8 = 252;

#[derive(Clone, Debug, PartialEq)]
pub enum Device {
    LoadCell {
        board: ForceBoardKind,
        is_stopped: bool,
    },
    /// Its firmware cannot tell which model it drives.
    Ar4,
    Ar4Gripper,
    /// Each servo's id and model.
    Servos(Protocol, Vec<(u8, u16)>),
    Unknown,
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LoadCell { board: ForceBoardKind::Nano, .. } => write!(out, "a load cell on a Nano"),
            Self::LoadCell { board: ForceBoardKind::Lines, .. } => write!(out, "a load cell that prints lines"),
            Self::Ar4 => write!(out, "an AR4"),
            Self::Ar4Gripper => write!(out, "an AR4's gripper board"),
            Self::Servos(protocol, servos) => {
                let ids: Vec<_> = servos.iter().map(|(id, _)| id.to_string()).collect();
                write!(out, "{protocol:?} servos with ids {}", ids.join(", "))
            }
            Self::Unknown => write!(out, "nothing that jenga knows"),
        }
    }
}

/// Listens first, and only then asks. It changes nothing.
pub fn identify(wires: &mut dyn Wires, path: &str) -> Result<Device> {
    wires.connect(path, BOARD_BAUD)?;
    if let Some(device) = listen_for_load_cell(wires)? {
        return Ok(device);
    }
    // The gripper's board takes the arm's handshake for a request for its version.
    let mut heard = wires.exchange(format!("\nSTA{}B{}\n", ar4::VERSION, Model::Mk3.name()).as_bytes())?;
    for _ in 0..ANSWER_TICKS {
        heard.extend(wires.exchange(&[])?);
    }
    for line in String::from_utf8_lossy(&heard).lines().map(str::trim) {
        if line.starts_with("STA") {
            return Ok(Device::Ar4);
        } else if line == ar4::gripper::VERSION {
            return Ok(Device::Ar4Gripper);
        }
    }
    for (protocol, baud, last_id) in [
        (Protocol::Dynamixel, BUS_BAUD, LAST_USUAL_ID),
        (Protocol::Feetech, BUS_BAUD, LAST_USUAL_ID),
        (Protocol::Dynamixel, NEW_BAUD, NEW_ID),
    ] {
        let servos = scan(&mut RegisterClient::open(wires, path, protocol, baud)?, 1..=last_id, 2)?;
        if !servos.is_empty() {
            return Ok(Device::Servos(protocol, servos));
        }
    }
    Ok(Device::Unknown)
}

fn listen_for_load_cell(wires: &mut dyn Wires) -> Result<Option<Device>> {
    let cell = |board: ForceBoardKind| {
        let newtons_per_unit = board.usual_newtons_per_unit();
        (board, LoadCell::for_section(&ForceSection { board, port: String::new(), baud: BOARD_BAUD, newtons_per_unit }))
    };
    let mut cells = [ForceBoardKind::Nano, ForceBoardKind::Lines].map(cell);
    for tick in 0..BOOT_TICKS {
        let bytes = wires.exchange(&[])?;
        cells.iter_mut().for_each(|(_, cell)| cell.receive(TICK * tick, &bytes));
        if let Some((board, cell)) = cells.iter().find(|(_, cell)| cell.latest().is_some()) {
            return Ok(Some(Device::LoadCell { board: *board, is_stopped: cell.stop_pressed() }));
        }
    }
    Ok(None)
}

fn scan(client: &mut RegisterClient, ids: impl Iterator<Item = u8>, tries: usize) -> Result<Vec<(u8, u16)>> {
    ids.filter_map(|id| client.find(id, tries).map(|model| model.map(|model| (id, model))).transpose()).collect()
}

/// The ports that have Dynamixel or Feetech servos on them.
pub(super) fn servo_buses(rig: &Rig) -> impl Iterator<Item = (PortSpec<'_>, Bus)> {
    let buses = rig.buses().into_iter().filter(|bus| matches!(bus.protocol, Protocol::Dynamixel | Protocol::Feetech));
    buses.filter_map(|bus| Some((rig.ports().into_iter().find(|port| port.link == bus.link)?, bus)))
}

/// The ids that answer on a rig's buses though its file does not name them. It takes ten seconds a bus.
pub fn stray_servos(wires: &mut dyn Wires, rig: &Rig) -> Result<Vec<u8>> {
    let mut strays = Vec::new();
    for (port, bus) in servo_buses(rig) {
        let is_named = |id: u8| rig.servos_on(&bus).any(|(.., servo)| servo.id == id || servo.twin_id == Some(id));
        let mut client = RegisterClient::open(wires, port.path, bus.protocol, port.baud)?;
        strays.extend(scan(&mut client, (0..=LAST_ID).filter(|&id| !is_named(id)), 1)?.into_iter().map(|(id, _)| id));
    }
    Ok(strays)
}
