//! One file for each command.

pub mod advise;
pub mod bench_args;
pub mod bench_calibration;
pub mod bench_planner;
pub mod bench_referee;
pub mod bench_robot;
pub mod bench_sight;
pub mod bench_speed;
pub mod bench_tower;
pub mod event;
pub mod learn;
pub mod manual;
mod picture_args;
pub mod play;
pub mod replay;
pub mod rig;
mod rig_args;
pub mod see;
pub mod serve;
pub mod share;
pub mod start;
