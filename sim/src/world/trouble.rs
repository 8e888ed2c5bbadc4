//! What each injected fault does to the world, and what a person does about it.

use std::f64::consts::PI;
use std::time::Duration;

use arm::ToolEnd;
use nalgebra::Vector3;
use rig::{Link, Role, TICK};
use tower::geometry::upright;
use tower::{Cuboid, Pose};

use super::state::World;
use crate::FaultKind;
use crate::emulators::{ForceTrouble, ServoTrouble};
use crate::faults::Ongoing;
use crate::render::{Material, Part};

/// Pads that have lost their grip are modelled as racks that have jumped this far apart.
const SLIPPED_GAP_M: f64 = 0.005;
/// An obstacle appears this far ahead of a probe that advances at least this fast.
const OBSTACLE_AHEAD_M: f64 = 0.001;
const ADVANCING_M_S: f64 = 0.003;
/// A hand comes from this far, at a person's usual speed, to this near the table's axis.
const HAND_FROM_M: f64 = 0.45;
const HAND_SPEED_M_S: f64 = 0.5;
const HAND_TO_M: f64 = 0.07;
/// It comes from the side opposite the arm, give or take this.
const HAND_BEARING_RAD: f64 = 0.5;
/// From the fingertips, with x toward the elbow.
const HAND_PARTS_M: [([f64; 3], [f64; 3], Material); 3] = [
    ([0.0, -0.02, -0.008], [0.075, 0.03, 0.008], Material::Skin),
    ([0.07, -0.035, -0.018], [0.21, 0.04, 0.018], Material::Skin),
    ([0.2, -0.04, -0.037], [0.6, 0.045, 0.037], Material::Sleeve),
];

impl World {
    /// When the first injected fault began.
    pub fn first_fault_at(&self) -> Option<Duration> {
        self.faults.began_at
    }

    pub fn has_fault(&self, kind: FaultKind) -> bool {
        self.faults.find(kind).is_some()
    }

    /// Whether a servo of the arm has its torque on. An AR4's steppers always do, and are made for it.
    pub fn is_arm_left_warming(&self) -> bool {
        self.rig.arm.ar4.is_none() && self.ports.arm_has_torque()
    }

    /// The port whose cable is out.
    pub fn unplugged(&self) -> Option<Link> {
        let (fault, ports) = (self.faults.find(FaultKind::Unplug)?, self.rig.ports());
        Some(ports[fault.lot % ports.len()].link)
    }

    /// A person removes the cause of every fault, and lays a dropped block on top.
    pub fn clear_faults(&mut self) {
        self.end_faults(|_| true);
        if let Some((block, pose)) = self.scorer.put_dropped_on_top(&self.tower.poses()) {
            self.tower.put(block, &pose);
        }
    }

    pub(super) fn step_faults(&mut self) {
        let now = self.now;
        self.end_faults(|fault| fault.kind.passes_after().is_some_and(|lasts| now >= fault.since + lasts));
        for kind in self.faults.due(now) {
            if self.is_ripe_for(kind) {
                tracing::info!("{:.2} s: the simulator injects `{kind}`", now.as_secs_f64());
                let fault = self.faults.begin(kind, now);
                self.set_trouble(fault, true);
            }
        }
    }

    /// Between the jaws' racks.
    pub(super) fn gap_m(&self) -> f64 {
        let slipped = self.has_fault(FaultKind::Slip) || self.has_fault(FaultKind::Drop);
        self.machine.gap_m() + if slipped { SLIPPED_GAP_M } else { 0.0 }
    }

    /// What an obstacle in the probe's way adds to its force.
    pub(super) fn obstacle_force_n(&self) -> f64 {
        self.obstacle_x_m.map_or(0.0, |x_m| {
            (self.tip(ToolEnd::Probe).translation.x - x_m).max(0.0) * self.assembly.tool.probe_spring_n_per_m
        })
    }

    pub(super) fn stray_hand(&self) -> Vec<Part> {
        let Some(Ongoing { kind, since, lot }) = self.faults.find(FaultKind::Hand) else { return Vec::new() };
        let (stayed, lasts) = (self.now - since, kind.passes_after().unwrap_or_default());
        let reached_m = HAND_SPEED_M_S * stayed.min(lasts.saturating_sub(stayed)).as_secs_f64();
        let bearing_rad = HAND_BEARING_RAD * (lot as f64 * PI / 7.0).sin();
        let height_m =
            self.blocks().iter().map(|block| block.pose.translation.z).sum::<f64>() / self.tower.count() as f64;
        let fingertips = upright(Vector3::z() * height_m, bearing_rad)
            * Pose::translation((HAND_FROM_M - reached_m).max(HAND_TO_M), 0.0, 0.0);
        HAND_PARTS_M
            .map(|(low_m, high_m, material)| Part {
                cuboid: Cuboid::between(low_m, high_m).moved(&fingertips),
                material,
            })
            .into()
    }

    pub(super) fn roles(&self) -> Vec<Role> {
        self.rig.servos().map(|(role, ..)| role).collect()
    }

    /// Starts a trouble of a servo, or with `None` removes its cause.
    pub(super) fn set_servo_trouble(&mut self, role: Role, trouble: Option<ServoTrouble>) {
        self.machine.set_jammed(role, trouble == Some(ServoTrouble::Jammed));
        self.ports.set_trouble(role, trouble);
    }

    pub(super) fn set_force_trouble(&mut self, trouble: Option<ForceTrouble>) {
        self.force_board.iter_mut().for_each(|board| board.set_trouble(trouble));
    }

    fn is_ripe_for(&self, kind: FaultKind) -> bool {
        let is_level = |end| (self.tip(end).rotation * Vector3::x()).z.abs() < 0.1;
        let grips = || {
            let width_m = self.tower.size().width_m;
            is_level(ToolEnd::Jaws)
                && (width_m / 2.0..width_m - 0.003).contains(&self.machine.gap_m())
                && self.is_tool_touching()
        };
        match kind {
            FaultKind::Slip => grips() && !self.scorer.has_block_out() && self.tool_speed_m_s < 0.0,
            FaultKind::Drop => {
                grips()
                    && self.scorer.has_block_out()
                    && self.tip(ToolEnd::Jaws).translation.x < -1.6 * self.tower.size().length_m
            }
            FaultKind::Obstacle => is_level(ToolEnd::Probe) && self.tool_speed_m_s > ADVANCING_M_S,
            _ => true,
        }
    }

    /// Notes how fast the tool nears the tower.
    pub(super) fn time_tool(&mut self, before: &Pose) {
        let advance_m = self.machine.arm.pose().table_from_tool.translation.x - before.translation.x;
        self.tool_speed_m_s = advance_m / TICK.as_secs_f64();
        if self.tool_speed_m_s.abs() > ADVANCING_M_S {
            self.tool_moved_at = self.now;
        }
    }

    fn end_faults(&mut self, is_over: impl Fn(&Ongoing) -> bool) {
        for fault in self.faults.ongoing.extract_if(.., |fault| is_over(fault)).collect::<Vec<_>>() {
            self.set_trouble(fault, false);
        }
    }

    fn set_trouble(&mut self, Ongoing { kind, lot, .. }: Ongoing, on: bool) {
        let roles = self.roles();
        let of_servo =
            |world: &mut Self, trouble| world.set_servo_trouble(roles[lot % roles.len()], on.then_some(trouble));
        let of_force = |world: &mut Self, trouble| world.set_force_trouble(on.then_some(trouble));
        match kind {
            FaultKind::ServoDropout | FaultKind::ServoSilent => of_servo(self, ServoTrouble::Silent),
            FaultKind::Overheat => of_servo(self, ServoTrouble::Overheating),
            FaultKind::Overload => of_servo(self, ServoTrouble::Overloaded),
            FaultKind::Reboot => of_servo(self, ServoTrouble::Rebooted),
            FaultKind::Jam => of_servo(self, ServoTrouble::Jammed),
            FaultKind::ForceFrozen => of_force(self, ForceTrouble::Frozen),
            FaultKind::ForceSaturated => of_force(self, ForceTrouble::Saturated),
            FaultKind::ForceDrift => of_force(self, ForceTrouble::Drifting),
            FaultKind::StopButton => of_force(self, ForceTrouble::StopPressed),
            FaultKind::Obstacle => {
                self.obstacle_x_m = on.then(|| self.tip(ToolEnd::Probe).translation.x + OBSTACLE_AHEAD_M)
            }
            FaultKind::Slip | FaultKind::Drop => self.scorer.forgives_drop |= on && !self.scorer.has_person(),
            FaultKind::BadPackets
            | FaultKind::Unplug
            | FaultKind::Hand
            | FaultKind::CameraFrozen
            | FaultKind::CameraGone => {}
        }
    }
}
