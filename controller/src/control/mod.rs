//! What happens in every control period.

pub mod servos;
