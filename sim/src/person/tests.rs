use nalgebra::Vector3;
use physics::Sloppiness;
use tower::geometry::table_from_platter;
use tower::{BlockSet, Layout, Pose, Rules, Slot, Tower};

use super::sight::View;
use super::*;
use crate::plant::TowerPhysics;
use crate::render::Part;

const SET: BlockSet = BlockSet { count: 21, ..BlockSet::CLASSIC };

/// Plays a turn. Returns every part that was shown.
fn play(person: &mut Person, world: &mut TowerPhysics, slots: &[(usize, Slot)]) -> Vec<Part> {
    let mut shown = Vec::new();
    person.begin_turn(world, slots);
    for _ in 0..12_000 {
        person.step(world, &table_from_platter(1.0));
        world.step();
        shown.extend(person.parts());
        if person.is_done() {
            assert!(person.parts().is_empty());
            return shown;
        }
    }
    panic!("the turn took over two minutes");
}

fn careful(seed: u64) -> Person {
    let mut person = Person::new(seed, SET.size);
    (person.habits.blunder_chance, person.habits.foul_chance, person.habits.any_slot_chance) = (0.0, 0.0, 0.0);
    person
}

fn first_slots() -> Vec<(usize, Slot)> {
    Layout::full(SET.layers()).slots().enumerate().collect()
}

/// The one block that has gone up to this layer from below it.
fn raised(world: &TowerPhysics, slots: &[(usize, Slot)], layer: usize) -> (usize, Slot) {
    let layer_of =
        |block| (world.pose(block).translation.z / (2.0 * world.cuboid(block).half_extents_m.z) - 0.5).round();
    let moved: Vec<_> = slots.iter().filter(|&&(block, slot)| layer_of(block) != slot.layer as f64).collect();
    let [&(block, slot)] = moved[..] else { panic!("these changed layer: {moved:?}") };
    assert_eq!(layer_of(block), layer as f64);
    (block, slot)
}

#[test]
fn a_block_from_the_protected_layer_is_put_on_top_like_any_other() {
    let mut layout = Layout::full(5);
    layout.set(Slot::new(5, 1), true);
    let (tower, set) = (Tower::ideal(SET.size, &layout, &Pose::identity()), BlockSet { count: 18, ..SET });
    let mut world = TowerPhysics::stacked(set, 1, &tower);
    let slots: Vec<_> = tower.blocks.iter().map(|block| block.slot).enumerate().collect();
    let mut person = careful(1);
    person.habits.foul_chance = 1.0;
    play(&mut person, &mut world, &slots);
    assert_eq!(raised(&world, &slots, 5).1, Slot::new(4, 1));
}

#[test]
fn a_turn_puts_a_legal_block_on_top_a_little_off_and_keeps_away_from_the_arm() {
    for seed in 1..=3 {
        let (mut world, slots) = (TowerPhysics::build(SET, seed, Sloppiness::TYPICAL), first_slots());
        let view = View::new(&world, &slots);
        let shown = play(&mut careful(seed), &mut world, &slots);
        let (block, from) = raised(&world, &slots, 7);
        assert!(tower::Rules::PRINTED.legal_takes(&view.layout).any(|slot| slot == from));
        let square = view.tower(&world).pose_on_layer_below(Slot::new(7, 1)).unwrap();
        let off_m = square.inv_mul(&world.pose(block)).translation.vector.xy().norm();
        assert!((0.0008..0.0032).contains(&off_m), "seed {seed}: {off_m}");
        assert!(shown.len() > 1000);
        let in_arms_way = |at: Vector3<f64>| at.x < -0.08 && at.y.abs() < 0.08;
        assert!(!shown.iter().any(|part| in_arms_way(part.cuboid.pose.translation.vector)), "seed {seed}");
    }
}

#[test]
fn they_make_room_between_blocks_that_lie_too_close_and_either_way_round() {
    let mut layout = Layout::full(6);
    [0, 2].into_iter().for_each(|side| layout.set(Slot::new(6, side), true));
    let mut tower = Tower::ideal(SET.size, &layout, &Pose::identity());
    for block in tower.blocks.iter_mut().filter(|block| block.slot.layer >= 5) {
        let inward_m = if block.slot.layer == 6 { -0.001 * block.slot.side() } else { 0.0 };
        block.pose = block.pose * Pose::from(Vector3::y() * inward_m) * sight::half_turn();
    }
    let slots: Vec<_> = tower.blocks.iter().map(|block| block.slot).enumerate().collect();
    for seed in 1..=4 {
        let mut world = TowerPhysics::stacked_typical(SET, seed, &tower);
        play(&mut careful(seed), &mut world, &slots);

        let (block, _) = raised(&world, &slots, 6);
        // The layers above a block that they have tried may have been dragged along.
        let sides_m: Vector3<f64> = [18, 19].map(|side| world.pose(side).translation.vector).iter().sum();
        assert!((world.pose(block).translation.vector - sides_m / 2.0).norm() < 0.004, "seed {seed}");
    }
}

#[test]
fn without_restacking_they_carry_a_block_away() {
    let (mut world, mut person) = (TowerPhysics::build(SET, 1, Sloppiness::TYPICAL), careful(1));
    person.rules = Rules { protected_layers: 5, restack: false, ..Rules::PRINTED };
    play(&mut person, &mut world, &first_slots());
    let block = person.laid_aside.unwrap();
    assert!(block < 6 && world.pose(block).translation.vector.xy().norm() > 0.25);
}

#[test]
fn a_blunder_can_fell_the_tower_and_the_hand_still_lets_go() {
    let fells = |seed| {
        let (mut world, mut person) =
            (TowerPhysics::build(SET, seed, Sloppiness::TYPICAL), Person::new(seed, SET.size));
        let before = world.poses();
        person.habits.blunder_chance = 1.0;
        play(&mut person, &mut world, &first_slots());
        assert!(!world.has_springs());
        (0..SET.count).any(|block| world.pose(block).translation.z < before[block].translation.z - 0.02)
    };
    assert!((1..=3).any(fells));
}

/// Grants a wish, and runs until the hand wants another. Returns what is then on offer.
fn carry_out(person: &mut Person, world: &mut TowerPhysics, wish: Wish) -> Offer {
    let slots = first_slots();
    assert!(person.grant(wish, &person.offer(world, &slots, true)), "{wish:?} was refused");
    for _ in 0..3000 {
        person.begin_turn(world, &slots);
        person.step(world, &table_from_platter(1.0));
        world.step();
        let offer = person.offer(world, &slots, true);
        if offer.stage != Stage::Busy {
            return offer;
        }
    }
    panic!("{wish:?} took over half a minute");
}

fn guided(seed: u64) -> (Person, TowerPhysics) {
    let mut person = Person::new(seed, SET.size);
    person.take_guide();
    (person, TowerPhysics::build(SET, seed, Sloppiness::TYPICAL))
}

#[test]
fn a_guide_feels_which_blocks_are_loose_and_puts_one_where_they_choose() {
    let (mut person, mut world) = guided(2);
    let felt: Vec<_> = (3..9).map(|block| carry_out(&mut person, &mut world, Wish::Tap(block)).felt.unwrap()).collect();
    let loose = felt.iter().find(|felt| felt.loose == Some(true)).expect("a loose block");
    let stuck = felt.iter().find(|felt| felt.loose == Some(false)).expect("a stuck block");
    assert!(loose.travel_m > 0.003 && stuck.travel_m < 0.002, "{loose:?} {stuck:?}");

    let holding = carry_out(&mut person, &mut world, Wish::Take(loose.block));
    assert_eq!((holding.stage, holding.places.len()), (Stage::Holding(loose.block), 3));
    assert!(!person.parts().is_empty() && !person.is_done());
    let (slot, pose) = holding.places[2];
    carry_out(&mut person, &mut world, Wish::Place(slot));
    assert_eq!(raised(&world, &first_slots(), 7).0, loose.block);
    assert!(pose.inv_mul(&world.pose(loose.block)).translation.vector.norm() < 0.004);
    assert!(person.is_done());
}

#[test]
fn a_guided_hand_does_nothing_unasked_or_against_the_rules() {
    let ((mut person, world), slots) = (guided(1), first_slots());
    person.begin_turn(&world, &slots);
    assert!(person.is_done());
    let (up, not_up) = (person.offer(&world, &slots, true), person.offer(&world, &slots, false));
    for wish in [Wish::Take(20), Wish::Tap(99), Wish::Place(Slot::new(7, 1))] {
        assert!(!person.grant(wish, &up), "{wish:?}");
    }
    assert!(!person.grant(Wish::Tap(0), &not_up));
    assert!(person.grant(Wish::Tap(0), &up));
    assert!(!person.grant(Wish::Take(1), &person.offer(&world, &slots, true)));
}
