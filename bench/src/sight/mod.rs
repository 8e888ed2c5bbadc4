//! Vision scored against the simulator.
