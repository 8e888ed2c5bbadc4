//! Emulated devices that answer real bytes.
