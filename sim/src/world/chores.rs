//! What the rig's owner does when a routine asks.

use std::time::Duration;

use arm::ToolEnd;
use controller::routine::Chore;
use nalgebra::Vector3;
use tower::GRAVITY_M_S2;

use super::assembly::{Assembly, BY_EYE_DEG};
use super::setup::build_tower;
use super::state::World;
use crate::emulators::{ForceTrouble, ServoTrouble};
use crate::plant::{HandBodies, ToolBodies, TowerPhysics};
use crate::scoring::Scorer;

/// How well the jaws' pads are set with a ruler.
const PADS_SD_M: f64 = 0.000_3;
const FINGER_N: f64 = 0.4;
const FINGER_STAYS: Duration = Duration::from_millis(700);

impl World {
    /// The rig's owner does what a routine has asked for, at once.
    pub fn do_chore(&mut self, chore: Chore) {
        match chore {
            Chore::PressStop => self.set_force_trouble(Some(ForceTrouble::StopPressed)),
            Chore::ReleaseStop => self.set_force_trouble(None),
            Chore::SwitchOff | Chore::SwitchOn => {
                let trouble = (chore == Chore::SwitchOff).then_some(ServoTrouble::Silent);
                self.roles().into_iter().for_each(|role| self.set_servo_trouble(role, trouble));
            }
            Chore::PressProbe => self.assembly.pressed_until = self.now + FINGER_STAYS,
            Chore::StandClear => {}
            Chore::SetTool | Chore::SetFinger => {
                let Assembly { built, hands, tool_roll_rad, .. } = &mut self.assembly;
                let care = hands.scale.min(1.0);
                let roll_rad = care * hands.between(-BY_EYE_DEG, BY_EYE_DEG).to_radians();
                let gap_m = built.tool().jaws.gap_m(0.0) + hands.normal(PADS_SD_M) / hands.scale.max(1.0);
                self.machine.set_tool(&mut self.ports, *tool_roll_rad, roll_rad, gap_m);
            }
            Chore::HangWeight { kg } => self.assembly.weight_kg = if kg.is_finite() { kg } else { 0.0 },
            Chore::TakeWeightOff => self.assembly.weight_kg = 0.0,
            Chore::LayBoard | Chore::ClearSheet => self.restack(None),
            Chore::BuildTower | Chore::BuildOnSheet => {
                self.set_on_platter(build_tower(&self.assembly.built, &self.assembly.setup))
            }
        }
    }

    /// Builds this tower on the platter, of the seed's blocks, or clears the platter.
    pub fn restack(&mut self, tower: Option<&tower::Tower>) {
        let start = tower.cloned().unwrap_or(tower::Tower { size: self.tower.size(), blocks: Vec::new() });
        self.set_on_platter(build_tower(
            &self.rig,
            &super::Setup { start: Some(start), ..self.assembly.setup.clone() },
        ));
    }

    /// With no blocks, the board lies there.
    fn set_on_platter(&mut self, (mut tower, homes): (TowerPhysics, Vec<tower::PlacedBlock>)) {
        let (platter_from_table, arm) = (self.machine.turntable.pose().inverse(), self.machine.arm.pose());
        self.bodies = ToolBodies::new(&mut tower, &platter_from_table, arm, self.gap_m(), &self.assembly.tool);
        self.hand_bodies = HandBodies::new(&mut tower, &platter_from_table, &self.person.hard_parts());
        self.assembly.board_is_laid = homes.is_empty();
        self.scorer = Scorer::new(tower.size(), self.assembly.setup.seats(), homes);
        self.tower = tower;
        self.mujoco.iter_mut().for_each(|mujoco| mujoco.forget_model());
    }

    /// What a finger or a weight adds to the force on the probe.
    pub(super) fn chore_force_n(&self) -> f64 {
        let finger_n = if self.now < self.assembly.pressed_until { FINGER_N } else { 0.0 };
        if self.assembly.weight_kg == 0.0 {
            return finger_n;
        }
        finger_n + self.assembly.weight_kg * GRAVITY_M_S2 * (self.tip(ToolEnd::Probe) * Vector3::x()).z
    }
}
