//! Device drivers, which take bytes and the time and give bytes. Only `ports` and `setup` open anything.

mod ar4;
mod bus_master;
mod driver;
mod dynamixel;
mod fault;
mod feetech;
mod load_cell;
pub mod ports;
mod servo;
pub mod setup;

use rig::{Bus, Protocol, Rig, Role, Servo};

use ar4::{Ar4ArmDriver, Ar4GripperDriver};
pub use driver::Driver;
pub use dynamixel::DynamixelDriver;
pub use fault::{Ar4Fault, BusFault, FirmwareVersion, LimitRemedy, ServoFault, ServoName, Silence};
use feetech::FeetechDriver;
pub use load_cell::{ForceReading, LoadCell, LoadCellFault};
pub use servo::{BusState, ServoReading, ServoSpec};

/// The driver for one of [`Rig::buses`].
pub fn driver_for(rig: &Rig, bus: &Bus) -> Box<dyn Driver> {
    let servos = rig.servos_on(bus).map(|(role, name, servo)| (name.to_owned(), servo, role == Role::Jaws));
    let spec = |(name, Servo { id, model, twin_id, p_gain, .. }, _)| ServoSpec { name, id, model, twin_id, p_gain };
    match (bus.protocol, rig.arm.ar4) {
        (Protocol::Feetech, _) => Box::new(FeetechDriver::new(servos)),
        (Protocol::Ar4, Some(section)) => Box::new(Ar4ArmDriver::new(servos.map(|(name, ..)| name).collect(), section)),
        (Protocol::Ar4Gripper, _) => Box::new(Ar4GripperDriver::default()),
        // A rig file cannot name an AR4 without its section.
        (Protocol::Dynamixel | Protocol::Ar4, _) => Box::new(DynamixelDriver::new(servos.map(spec).collect())),
    }
}
