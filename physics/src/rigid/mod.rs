//! Rigid boxes with stiff contacts, dry friction and springs. `docs/physics.md` gives the method and the evidence.

mod bodies;
mod body;
mod collide;
mod contacts;
mod friction;
mod handover;
mod line_search;
mod math;
pub(crate) mod polygon;
pub(crate) mod slab;
mod solver;
mod sparse;
mod spring;

pub use bodies::{Contact, RigidBodies, STEP_S};
pub use body::{Body, BodyId, Shape};
pub use handover::BodyDescription;
pub(crate) use math::{Vector, frame_of};
pub use spring::{Axis, Spring, SpringId};
