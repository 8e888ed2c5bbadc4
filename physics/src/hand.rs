//! An ideal compliant hand: a wrist that goes exactly where it is sent, and springs from it to one block.
//!
//! ```text
//! let mut hand = Hand::grip(&mut world, block);
//! hand.pull_out(End::Plus);
//! hand.place(&world, &pose_on_top);
//! while hand.tick(&mut world) { world.step(); }
//! hand.release(&mut world);
//! ```

use std::collections::VecDeque;

use nalgebra::Vector3;
use tower::{BlockSize, Pose};

use crate::rigid::{Axis, Body, BodyId, Spring, SpringId};
use crate::{Block, STEP_S, TowerWorld};

// All for classic blocks. Other sets get the same sag, speed and clearance in proportion to their size.
/// Along the block, across it and upward.
const STIFFNESS_N_M: [f64; 3] = [2000.0, 50.0, 50.0];
/// In roll, pitch and yaw: the block stays level, but turns to follow its channel.
const GRIP_STIFFNESS_N_M_RAD: [f64; 3] = [0.3, 1.0, 0.02];
/// Along the block little, since there a damper would add to every push.
const DAMPING_RATIO: [f64; 3] = [0.2, 1.0, 1.0];
/// The force on a stuck block then grows by 0.06 N a tick.
const PROBE_SPEED_M_S: f64 = 0.003;
const PULL_SPEED_M_S: f64 = 0.06;
/// The block is then out in a tenth of a second, before a tower has time to tip or to follow it.
const FLICK_SPEED_M_S: f64 = 0.6;
const CARRY_SPEED_M_S: f64 = 0.25;
const LOWER_SPEED_M_S: f64 = 0.04;
/// Between a carried block and the tower.
const CLEARANCE_M: f64 = 0.012;
const LETTING_GO_S: f64 = 0.1;

/// An end of a block: that on its +x side, or its -x side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Plus,
    Minus,
}

impl End {
    pub fn sign(self) -> f64 {
        if self == Self::Plus { 1.0 } else { -1.0 }
    }
}

/// What a push felt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Push {
    /// Includes what sets the block moving.
    pub peak_force_n: f64,
    /// In the last tick: the force of steady sliding, if the push went its whole way.
    pub last_force_n: f64,
    /// How far the block went, whether or not others went with it.
    pub travel_m: f64,
    pub duration_s: f64,
}

/// Where the hand means the block to be, and the share of the block's weight that it bears there.
#[derive(Clone, Copy, Debug)]
struct Aim {
    pose: Pose,
    bearing: f64,
}

#[derive(Clone, Copy, Debug)]
struct Leg {
    from: Aim,
    to: Aim,
    ticks: u32,
    done: u32,
    /// Starts and ends at rest, where otherwise its speed is even.
    eased: bool,
}

/// A copy of a hand works in a copy of its world.
#[derive(Clone, Debug)]
#[must_use = "a hand holds its block until it is released"]
pub struct Hand {
    block: usize,
    wrist: BodyId,
    spring: SpringId,
    size: BlockSize,
    /// How far the block's weight stretches the upright spring.
    sag_m: f64,
    start: Pose,
    aim: Aim,
    legs: VecDeque<Leg>,
}

impl Hand {
    /// A fingertip: it pushes the block, and leaves it free to turn.
    pub fn touch(world: &mut TowerWorld, block: usize) -> Self {
        Self::attach(world, block, [0.0; 3])
    }

    /// Finger and thumb: they also hold the block level.
    pub fn grip(world: &mut TowerWorld, block: usize) -> Self {
        Self::attach(world, block, GRIP_STIFFNESS_N_M_RAD)
    }

    /// Pushes a block slowly toward one of its ends until it has gone `travel_m` or the force reaches
    /// `limit_n`, and lets go. Steps the world.
    pub fn probe(world: &mut TowerWorld, block: usize, toward: End, travel_m: f64, limit_n: f64) -> Push {
        let mut hand = Self::touch(world, block);
        hand.slide(toward, travel_m, PROBE_SPEED_M_S * hand.scale());
        let (mut peak_force_n, mut last_force_n, mut duration_s) = (0.0_f64, 0.0, 0.0);
        while peak_force_n < limit_n && hand.tick(world) {
            world.step();
            duration_s += STEP_S;
            last_force_n = hand.force_n(world).x.abs();
            peak_force_n = peak_force_n.max(last_force_n);
        }
        let travel_m = hand.travel_m(world).abs();
        hand.release(world);
        Push { peak_force_n, last_force_n, travel_m, duration_s }
    }

    fn attach(world: &mut TowerWorld, block: usize, turning_n_m_rad: [f64; 3]) -> Self {
        let (size, start, body) = (world.size(), world.pose(block), world.body(block));
        let scale = size.length_m / BlockSize::CLASSIC.length_m;
        let mass_kg = Block::nominal(size).mass_kg;
        let heft = mass_kg / Block::nominal(BlockSize::CLASSIC).mass_kg;
        let stiffness_n_m = Vector3::from(STIFFNESS_N_M) * heft / scale;
        let squares = size.half_extents_m().map(|half_m| half_m * half_m);
        let sprung = |stiffness: f64, inertia: f64, ratio: f64| {
            Axis::sprung(stiffness, 2.0 * ratio * (stiffness * inertia).sqrt())
        };
        let axes = std::array::from_fn(|index| match index {
            0..3 => sprung(stiffness_n_m[index], mass_kg, DAMPING_RATIO[index]),
            _ => sprung(
                turning_n_m_rad[index - 3] * heft * scale,
                mass_kg * (squares.sum() - squares[index - 3]) / 3.0,
                1.0,
            ),
        });
        let sag_m = world.blocks()[block].weight_n() / stiffness_n_m.z;
        let wrist = world.bodies.add(Body::driven(start), []);
        let spring = world.bodies.add_spring(Spring::new(wrist, Pose::identity(), body, axes));
        let aim = Aim { pose: start, bearing: 0.0 };
        Self { block, wrist, spring, size, sag_m, start, aim, legs: VecDeque::new() }
    }

    pub fn block(&self) -> usize {
        self.block
    }

    /// Adds a move along the block's length, at an even speed.
    pub fn slide(&mut self, toward: End, distance_m: f64, speed_m_s: f64) {
        let last = self.last_aim();
        let pose = last.pose * Pose::translation(toward.sign() * distance_m, 0.0, 0.0);
        self.add_leg(Aim { pose, ..last }, distance_m.abs() / speed_m_s, false);
    }

    /// Adds a smooth move that takes the block to a pose.
    pub fn move_to(&mut self, pose: &Pose, duration_s: f64) {
        self.add_leg(Aim { pose: *pose, ..self.last_aim() }, duration_s, true);
    }

    /// Adds a move that draws the block clear of the tower, by one of its ends.
    pub fn pull_out(&mut self, by: End) {
        self.pull_out_at(by, PULL_SPEED_M_S * self.scale().sqrt());
    }

    /// The same in one brisk stroke, as good players take a block that bears load.
    pub fn flick_out(&mut self, by: End) {
        self.pull_out_at(by, FLICK_SPEED_M_S * self.scale().sqrt());
    }

    /// The hand takes the block's weight over the first half, before the block would tip.
    pub fn pull_out_at(&mut self, by: End, speed_m_s: f64) {
        let half_m = self.size.length_m / 2.0;
        let pose = self.last_aim().pose * Pose::translation(by.sign() * half_m, 0.0, 0.0);
        self.add_leg(Aim { pose, bearing: 1.0 }, half_m / speed_m_s, false);
        self.slide(by, half_m + CLEARANCE_M * self.scale(), speed_m_s);
    }

    /// Adds moves that carry a freed block up beside the tower, over it, and down to a pose.
    pub fn place(&mut self, world: &TowerWorld, pose: &Pose) {
        self.place_at(world, pose, 1.0);
    }

    /// As [`Self::place`], at `pace` times its speed.
    pub fn place_at(&mut self, world: &TowerWorld, pose: &Pose, pace: f64) {
        let others = (0..world.blocks().len()).filter(|&other| other != self.block);
        let highest_m = others.map(|other| world.pose(other).translation.z).fold(0.0, f64::max);
        let over_m = (highest_m + self.size.thickness_m).max(pose.translation.z) + CLEARANCE_M * self.scale();
        let raised = |pose: &Pose| Pose::translation(0.0, 0.0, over_m - pose.translation.z) * pose;
        let (beside, above) = (raised(&self.last_aim().pose), raised(pose));
        for (to, speed_m_s) in [(beside, CARRY_SPEED_M_S), (above, CARRY_SPEED_M_S), (*pose, LOWER_SPEED_M_S)] {
            let step = self.last_aim().pose.inv_mul(&to);
            let distance_m = step.translation.vector.norm() + step.rotation.angle() * self.size.length_m / 2.0;
            self.move_to(&to, distance_m / (speed_m_s * pace * self.scale().sqrt()));
        }
        self.add_leg(Aim { pose: *pose, bearing: 0.0 }, LETTING_GO_S, true);
    }

    /// Drops the moves that are still to come.
    pub fn stop(&mut self) {
        self.legs.clear();
    }

    /// Moves the wrist for the world's next step. False once no move is left.
    pub fn tick(&mut self, world: &mut TowerWorld) -> bool {
        let Some(leg) = self.legs.front_mut() else { return false };
        leg.done += 1;
        let time = f64::from(leg.done) / f64::from(leg.ticks);
        let share = if leg.eased { time * time * (3.0 - 2.0 * time) } else { time };
        let (from, to) = (leg.from, leg.to);
        let turn = (from.pose.rotation.inverse() * to.pose.rotation).scaled_axis();
        let position_m = from.pose.translation.vector.lerp(&to.pose.translation.vector, share);
        let pose = Pose::from_parts(position_m.into(), from.pose.rotation) * Pose::rotation(turn * share);
        self.aim = Aim { pose, bearing: from.bearing + share * (to.bearing - from.bearing) };
        self.legs.pop_front_if(|leg| leg.done == leg.ticks);

        let wrist = Pose::translation(0.0, 0.0, self.aim.bearing * self.sag_m) * pose;
        world.bodies.drive(self.wrist, wrist);
        true
    }

    /// Runs every move that is left. Steps the world.
    pub fn finish(&mut self, world: &mut TowerWorld) {
        while self.tick(world) {
            world.step();
        }
    }

    /// The force on the block at the end of the last step: along it, across it and upward.
    pub fn force_n(&self, world: &TowerWorld) -> Vector3<f64> {
        world.bodies.spring(self.spring).map(Spring::force_n).unwrap_or_default()
    }

    /// How far the block has gone toward its +x end since the hand took it.
    pub fn travel_m(&self, world: &TowerWorld) -> f64 {
        self.start.inv_mul(&world.pose(self.block)).translation.x
    }

    /// Lets go at once.
    pub fn release(self, world: &mut TowerWorld) {
        world.bodies.wake(world.body(self.block));
        world.bodies.remove_with_anchor(self.spring);
    }

    fn scale(&self) -> f64 {
        self.size.length_m / BlockSize::CLASSIC.length_m
    }

    fn last_aim(&self) -> Aim {
        self.legs.back().map_or(self.aim, |leg| leg.to)
    }

    fn add_leg(&mut self, to: Aim, duration_s: f64, eased: bool) {
        let ticks = ((duration_s / STEP_S).ceil() as u32).max(1);
        self.legs.push_back(Leg { from: self.last_aim(), to, ticks, done: 0, eased });
    }
}
