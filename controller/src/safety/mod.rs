//! What keeps the robot from hurting people, the tower or itself.

pub mod braking;
pub mod contact;
pub mod guard;
pub mod heat;
pub mod obstacles;
pub mod scene_monitor;
