//! The simulated rig in real time, behind ptys and an MJPEG stream.
