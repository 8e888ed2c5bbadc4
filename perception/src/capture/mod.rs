//! Frames from webcams, streams and video files.
