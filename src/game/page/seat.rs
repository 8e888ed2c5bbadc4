//! Passes wishes from the page to the simulated hand, and the true table back. The player is told of neither.

use rig::TICK;
use sim::World;
use sim::person::{Offer, Stage, Wish};
use tower::{PlacedBlock, Pose, Slot};
use web::Live;
use web::seat::{self, Felt, SeatView};

/// A page asks about this often.
const TICKS_BETWEEN_VIEWS: u128 = 5;

/// True while the hand waits to be told what to do.
pub fn attend(live: &Live, world: &mut World) -> bool {
    world.guide_person();
    let wish = live.wish().map(|wish| match wish {
        seat::Wish::Tap(block) => Wish::Tap(block),
        seat::Wish::Take(block) => Wish::Take(block),
        seat::Wish::Place(slot) => Wish::Place(slot),
    });
    // One that is no longer on offer comes from a second click, and is dropped.
    let granted = wish.is_some_and(|wish| world.wish(wish));
    let offer = world.offer();
    let waits = matches!(offer.stage, Stage::Choosing | Stage::Holding(_));
    if granted || (world.now().as_nanos() / TICK.as_nanos()).is_multiple_of(TICKS_BETWEEN_VIEWS) {
        live.show_seat(seat_view(offer));
    }
    waits
}

fn seat_view(Offer { stage, blocks, takes, places, felt }: Offer) -> SeatView {
    let placed = |posed: Vec<(Slot, Pose)>| posed.into_iter().map(|(slot, pose)| PlacedBlock { slot, pose }).collect();
    let stage = match stage {
        Stage::Watching => seat::Stage::Watching,
        Stage::Choosing => seat::Stage::Choosing,
        Stage::Busy => seat::Stage::Busy,
        Stage::Holding(_) => seat::Stage::Holding,
    };
    let felt = felt.map(|felt| Felt {
        block: felt.block,
        forces_n: felt.forces_n.iter().map(|&force_n| force_n as f32).collect(),
        travel_m: felt.travel_m,
        others_moved_m: felt.others_moved_m,
        loose: felt.loose,
    });
    SeatView { stage, blocks: placed(blocks), takes, places: placed(places), felt }
}
