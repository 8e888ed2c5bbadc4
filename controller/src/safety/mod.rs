//! What keeps the robot from hurting people, the tower or itself.

pub mod braking;
pub mod guard;
