//! Who bears what in a tower at rest, in a small fraction of the time that rigid bodies need.
//!
//! A [`Stack`] is where the blocks lie. Given what each block is like, it solves for their [`Loads`]:
//! every block has a height and two tilts, and rests on one-sided springs at the corners of each
//! overlap. Friction plays no part in that; [`Strain`] then says how near a pull comes to moving the tower.
//! A [`Section`] answers for one layer alone, far faster and a little less exactly.

mod banded;
mod levers;
mod section;
mod solve;
mod stack;
mod strain;
#[cfg(test)]
mod tests;

pub use section::{Beam, Section};
pub use solve::{Loads, WarmStart};
pub use stack::Stack;
pub use strain::Strain;

/// How far one spring yields under one block's weight: 400 N/mm for a classic block, which gives
/// the same loose blocks as the tower of rigid bodies.
const SINK_PER_BLOCK_M: f64 = 0.4e-6;
