//! Codecs for both ends of every wire.
#![no_std]
