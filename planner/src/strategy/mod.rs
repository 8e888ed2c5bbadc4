//! Playing against people: what each move does to the chance that someone else fells the tower.

mod counts;
mod duel;
mod habits;
mod playouts;
mod search;
mod surrogate;

pub(crate) use counts::Counts;
pub(crate) use duel::Duel;
