//! Games with an ideal hand.
