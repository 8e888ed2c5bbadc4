//! All of the robot's parts, for those who put skills in order.

use std::cell::RefCell;
use std::rc::Rc;

use rig::Rig;

use super::{Belief, Context, Eyes, Motion, Touch};
use crate::control::control_loop::ControlLoop;

pub struct Robot {
    pub cx: Context,
    pub motion: Motion,
    pub eyes: Eyes,
    pub touch: Touch,
    pub belief: Belief,
}

impl Robot {
    /// If it `asks_first`, it does so before each step of a move.
    pub fn new(rig: &Rig, control: Rc<RefCell<ControlLoop>>, asks_first: bool) -> Self {
        let cx = Context::new(control, asks_first);
        Self {
            motion: Motion::new(cx.clone(), rig),
            eyes: Eyes { cx: cx.clone(), camera: rig.camera.model() },
            touch: Touch { cx: cx.clone() },
            belief: Belief::new(cx.clone(), rig),
            cx,
        }
    }

    /// A preset before a tower that stands a little off centre.
    #[cfg(test)]
    pub fn with_tower(preset: &str, layers: usize) -> (Self, Rc<RefCell<ControlLoop>>) {
        let rig = Rig::preset(preset).unwrap();
        let mut control = ControlLoop::new(&rig, rig.kinematics().unwrap(), crate::event::Devices::ALL);
        let base = tower::geometry::upright([0.002, -0.002, 0.0].into(), 0.7);
        control.obstacles.tower = tower::Tower::ideal(rig.blocks().size, &tower::Layout::full(layers), &base);
        control.arm.restart_at(rig.park_rad());
        let control = Rc::new(RefCell::new(control));
        (Self::new(&rig, Rc::clone(&control), false), control)
    }
}
