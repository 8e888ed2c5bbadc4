//! A tower in rapier, and the fast load solver.

pub mod statics;
