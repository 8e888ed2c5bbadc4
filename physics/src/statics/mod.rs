//! The fast load solver.
