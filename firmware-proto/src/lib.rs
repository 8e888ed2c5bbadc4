//! Codecs for both ends of every wire. Nothing here allocates, reads a clock or touches a port.
#![cfg_attr(not(test), no_std)]

pub mod ar4;
pub mod dynamixel;
pub mod feetech;
pub mod force_frame;
pub mod force_line;
#[cfg(test)]
mod peer_tests;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
