use nalgebra::Vector3;
use tower::geometry::upright;
use tower::{BlockSet, BlockSize, Layout, PlacedBlock, Slot, Tower};

use super::*;
use crate::{Block, End, Sloppiness, TowerWorld, Variation, draw_set};

const SIZE: BlockSize = BlockSize::CLASSIC;

fn built(layout: &Layout) -> Tower {
    Tower::ideal(SIZE, layout, &upright(Vector3::new(0.002, -0.001, 0.0), 0.7))
}

fn drawn(seed: u64) -> Vec<Block> {
    draw_set(BlockSet::CLASSIC, Variation::draw(SIZE, seed), seed)
}

/// Six even layers, but for the thicknesses of the second.
fn uneven_layer(extra_mm: [f64; 3]) -> (Stack, Vec<Block>) {
    let mut blocks = vec![Block::nominal(SIZE); 18];
    blocks[3..6].iter_mut().zip(extra_mm).for_each(|(block, mm)| block.size.thickness_m += mm * 1e-3);
    (Stack::new(&built(&Layout::full(6))), blocks)
}

#[test]
fn shares_follow_the_lever_rule() {
    let cases =
        [([0.0, 0.2, 0.1], [0.0, 1.0, 0.0]), ([0.3, 0.0, 0.1], [0.75, 0.0, 0.25]), ([0.4, 0.3, 0.0], [0.5, 0.5, 0.0])];
    for (extra_mm, expected) in cases {
        let (stack, blocks) = uneven_layer(extra_mm);
        let loads = stack.solve(&blocks, &mut WarmStart::default()).unwrap();
        let alone = stack.section(1).unwrap().shares([3, 4, 5].map(|at| Some(&blocks[at])));
        for (index, strain) in stack.strains(&blocks, &loads, &[3, 4, 5], None).iter().enumerate() {
            assert!((strain.share - expected[index]).abs() < 0.01, "{extra_mm:?}: {strain:?}");
            assert!((alone[index] - expected[index]).abs() < 0.01, "{extra_mm:?}: {alone:?}");
        }
    }
}

#[test]
fn the_strain_of_a_pull_grows_with_the_load() {
    let (stack, blocks) = uneven_layer([0.3, 0.0, 0.1]);
    let loads = stack.solve(&blocks, &mut WarmStart::default()).unwrap();
    let [heavy, loose, light] = stack.strains(&blocks, &loads, &[3, 4, 5], None)[..] else { panic!() };
    assert!(heavy.tip > 2.0 * light.tip && light.tip > 5.0 * loose.tip);
    assert!((loose.force_n - blocks[4].friction * blocks[4].weight_n()).abs() < 1e-9);
    let on_heavy_n: f64 = (6..9).map(|upper| stack.pressing_n(&loads, upper, 3)).sum();
    assert!((on_heavy_n - loads.borne_n(3)).abs() < 1e-9 && stack.pressing_n(&loads, 9, 3) == 0.0);
    assert!((light.force_n / loose.force_n - 7.0).abs() < 0.1);
}

#[test]
fn a_tower_tips_more_easily_toward_a_missing_side() {
    for narrow in [1, 2] {
        let mut layout = Layout::full(9);
        layout.set(Slot::new(narrow, 0), false);
        let (tower, pulled) = (built(&layout), Slot::new(narrow + 3, 0));
        let (stack, blocks) = (Stack::new(&tower), [Block::nominal(SIZE); 26]);
        let loads = stack.solve(&blocks, &mut WarmStart::default()).unwrap();
        let tip = |toward| stack.strains(&blocks, &loads, stack.find(pulled).as_slice(), toward)[0].tip;
        let axis = |slot, axis| tower.block(slot).unwrap().pose * axis;
        let plus_is_away = axis(pulled, Vector3::x()).dot(&axis(Slot::new(narrow, 1), Vector3::y())) > 0.0;
        let [away, toward] = if plus_is_away { [End::Plus, End::Minus] } else { [End::Minus, End::Plus] };
        assert!(tip(Some(toward)) > 1.5 * tip(Some(away)) && tip(None) == tip(Some(toward)));
    }
}

#[test]
fn each_layer_bears_the_weight_above_and_a_warm_start_agrees() {
    for seed in 0..40 {
        let (mut tower, mut blocks, mut warm_start) = (built(&Layout::full(18)), drawn(seed), WarmStart::default());
        let cold = Stack::new(&tower).solve(&blocks, &mut warm_start).unwrap();
        for layer in 0..17 {
            let above_n: f64 = blocks[3 * layer + 3..].iter().map(Block::weight_n).sum();
            let borne_n: f64 = (0..3).map(|index| cold.borne_n(3 * layer + index)).sum();
            assert!((borne_n / above_n - 1.0).abs() < 0.005, "seed {seed}, layer {layer}");
        }
        tower.take(Slot::new(5, 0));
        blocks.remove(15);
        let stack = Stack::new(&tower);
        let (warm, cold) = (stack.solve(&blocks, &mut warm_start), stack.solve(&blocks, &mut WarmStart::default()));
        let (warm, cold) = (warm.unwrap(), cold.unwrap());
        assert!((0..53).all(|at| (warm.borne_n(at) - cold.borne_n(at)).abs() < 0.02), "seed {seed}");
    }
}

#[test]
fn one_layer_alone_finds_nearly_the_same_loose_blocks() {
    let stack = Stack::new(&built(&Layout::full(18)));
    let mut agree = 0;
    for seed in 0..20 {
        let blocks = drawn(seed);
        let loads = stack.solve(&blocks, &mut WarmStart::default()).unwrap();
        for at in 0..51 {
            let section = stack.section(at / 3).unwrap();
            let share = section.shares([0, 1, 2].map(|index| Some(&blocks[at / 3 * 3 + index])))[at % 3];
            agree +=
                usize::from((share * section.blocks_above < 0.2) == (loads.borne_n(at) < 0.2 * blocks[at].weight_n()));
        }
    }
    assert!(agree > 20 * 51 * 92 / 100, "{agree}");
}

#[test]
fn a_tower_falls_when_its_weight_passes_its_support() {
    for (gone, stands) in [(&[0, 2][..], true), (&[1], true), (&[0, 1], false), (&[0, 1, 2], false)] {
        let mut layout = Layout::full(6);
        gone.iter().for_each(|&index| layout.set(Slot::new(2, index), false));
        let stack = Stack::new(&built(&layout));
        let blocks = &drawn(1)[..stack.slots().len()];
        assert_eq!(stack.solve(blocks, &mut WarmStart::default()).is_some(), stands, "{gone:?}");
        assert_eq!(stack.margins_m().all(|margin_m| margin_m > 0.0), stands, "{gone:?}");
    }
}

#[test]
fn a_tower_leans_away_from_a_thick_side() {
    let (_, blocks) = uneven_layer([0.5, 0.0, 0.0]);
    let tower = built(&Layout::full(6));
    let (leaning, ..) = Stack::settle(&tower, &blocks, &mut WarmStart::default()).unwrap();
    let shift_m = leaning.blocks[17].pose.translation.vector - tower.blocks[17].pose.translation.vector;
    let toward_thin_m = shift_m.dot(&(tower.blocks[3].pose * Vector3::y()));
    assert!((toward_thin_m - 0.01 * 3.0 * SIZE.thickness_m).abs() < 5e-5, "{toward_thin_m}");
}

#[test]
fn loads_agree_with_rigid_bodies() {
    let (mut same_label, mut error, mut count) = (0, 0.0, 0);
    for seed in 1..=3 {
        let world = TowerWorld::build(BlockSet::CLASSIC, seed, Sloppiness::TYPICAL);
        let placed = |block| PlacedBlock { slot: TowerWorld::first_slot(block), pose: world.pose(block) };
        let tower = Tower { size: SIZE, blocks: (0..54).map(placed).collect() };
        let stack = Stack::new(&tower);
        let loads = stack.solve(world.blocks(), &mut WarmStart::default()).unwrap();
        for (at, block) in world.blocks()[..51].iter().enumerate() {
            let (ours, theirs) = (loads.borne_n(at) / block.weight_n(), world.load_n(at) / block.weight_n());
            same_label += usize::from((ours < 0.5) == (theirs < 0.5));
            error += (ours - theirs).abs() / stack.blocks_above(at / 3);
            count += 1;
        }
    }
    assert!(same_label * 100 >= count * 97 && error / (count as f64) < 0.03, "{same_label} of {count}, {error}");
}
