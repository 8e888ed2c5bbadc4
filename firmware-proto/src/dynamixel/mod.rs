//! ROBOTIS Dynamixel protocol 2.0 and the control table of the X series.

mod frame;
mod message;
pub mod registers;
#[cfg(test)]
mod tests;

pub use frame::{BROADCAST_ID, Damaged, Decoder, MAX_ID, MAX_PACKET_BYTES, Packet, TooLong};
pub use message::{ErrorCode, Instruction, Status};
