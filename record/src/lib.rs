//! Logs: writing, reading and reports.
