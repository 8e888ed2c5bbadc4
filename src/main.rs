//! The `jenga` program: commands and wiring.

fn main() {}
