//! Device drivers, with no port or clock of their own.
