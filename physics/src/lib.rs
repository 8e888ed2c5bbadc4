//! A tower in rapier, and the fast load solver.
