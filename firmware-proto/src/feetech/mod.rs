//! Feetech's bus protocol and the memory table of the STS series.

mod frame;
mod message;
pub mod registers;
#[cfg(test)]
mod tests;

pub use frame::{BROADCAST_ID, Decoder, MAX_ID, MAX_PARAMS, Packet, TooLong};
pub use message::{Instruction, Status};
