//! The frames of this project's own load-cell firmware.
