//! A person who plays in the simulator from the page. These types go between the page and the simulator, and the
//! player sees none of them.

use serde::{Deserialize, Serialize};
use tower::{PlacedBlock, Slot};

/// A block is named by its place in [`SeatView::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    Tap(usize),
    Take(usize),
    Place(Slot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Watching,
    Choosing,
    Busy,
    Holding,
}

/// What the person sees from their seat, in the platter frame.
#[derive(Clone, Debug, Serialize)]
pub struct SeatView {
    pub stage: Stage,
    pub blocks: Vec<PlacedBlock>,
    /// The blocks that may be tapped or taken now.
    pub takes: Vec<usize>,
    /// Where the block in hand may go.
    pub places: Vec<PlacedBlock>,
    pub felt: Option<Felt>,
}

/// The last tap.
#[derive(Clone, Debug, Serialize)]
pub struct Felt {
    pub block: usize,
    /// One for each tick.
    pub forces_n: Vec<f32>,
    pub travel_m: f64,
    pub others_moved_m: f64,
    /// None while the tap lasts.
    pub loose: Option<bool>,
}
