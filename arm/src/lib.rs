//! The arm's kinematics and the shape of its tool.
