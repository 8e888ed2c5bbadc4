//! What happens in every control period.

mod compensator;
pub mod control_loop;
pub mod feed;
pub mod joint_positions;
pub mod mailbox;
pub mod servos;
pub mod trajectory;
