//! Rapier's settings for a tower of real size. `docs/physics.md` gives the evidence for each.

use rapier3d_f64::prelude::*;

/// The time that one step lets pass.
pub const STEP_S: f64 = 0.01;
/// Rapier's margins are shares of this. Its broad phase then pairs bodies within 1 mm, not 4 cm.
pub(super) const LENGTH_UNIT_M: f64 = 0.025;
/// Nearly as far as a block falls in one step.
const PREDICTION_M: f64 = 0.0004;
pub(super) const SUBSTEPS: usize = 40;
/// While every block rests, only the tool's springs are left, which need no more than this.
pub(super) const SPRING_SUBSTEPS: usize = 8;
/// Passes of each substep, before and after it moves the bodies. With one fewer of either, 36 layers sway ever wider.
const PASSES: (usize, usize) = (4, 2);
/// Enough to still blocks that chatter.
const CAREFUL_PASSES: (usize, usize) = (8, 8);
const CAREFUL_STEPS: u32 = 10;
/// Slower blocks do no harm.
const CHATTER_M_S: f64 = 0.0005;
/// A step that looks like chatter adds two to the suspicion and any other takes one off, so one bump is not enough.
const CHATTER_SUSPICION: u32 = 6;

pub(super) fn settings() -> IntegrationParameters {
    let stiff = SpringCoefficients::new(2000.0, 10.0);
    IntegrationParameters {
        dt: STEP_S,
        num_solver_iterations: SUBSTEPS,
        num_internal_pgs_iterations: PASSES.0,
        num_internal_stabilization_iterations: PASSES.1,
        contact_softness: stiff,
        static_contact_softness: stiff,
        length_unit: LENGTH_UNIT_M,
        normalized_prediction_distance: PREDICTION_M / LENGTH_UNIT_M,
        normalized_allowed_linear_error: 0.000_01 / LENGTH_UNIT_M,
        normalized_max_corrective_velocity: 3.0 / LENGTH_UNIT_M,
        normalized_max_linear_velocity: 20.0 / LENGTH_UNIT_M,
        contact_recycling: false,
        max_ccd_substeps: 0,
        ..IntegrationParameters::default()
    }
}

/// Blocks of almost equal thickness touch at more points than the usual passes can share a load
/// among. They can then chatter at 60–100 Hz, and creep. More passes stop it.
#[derive(Clone, Default)]
pub(super) struct ChatterDetector {
    /// Each block's position and velocity after the last step.
    motions: Vec<(Vector, Vector)>,
    suspicion: u32,
    careful_steps: u32,
}

impl ChatterDetector {
    /// Sets the passes of the next step.
    pub fn after_step(&mut self, rapier: &mut PhysicsWorld, blocks: &[RigidBodyHandle]) {
        self.motions.resize(blocks.len(), (Vector::ZERO, Vector::ZERO));
        let mut chatters = false;
        for (&handle, motion) in blocks.iter().zip(&mut self.motions) {
            let body = &rapier.bodies[handle];
            let (position, velocity) = std::mem::replace(motion, (body.translation(), body.linvel()));
            // It swings faster than the steps can show if its velocities do not explain where it went.
            let unexplained = (body.translation() - position) / STEP_S - velocity.midpoint(body.linvel());
            let speed_m_s = velocity.length().midpoint(body.linvel().length());
            chatters |= speed_m_s > CHATTER_M_S && unexplained.length() > speed_m_s / 2.0;
        }
        self.suspicion =
            if chatters { (self.suspicion + 2).min(CHATTER_SUSPICION) } else { self.suspicion.saturating_sub(1) };
        self.careful_steps =
            if self.suspicion == CHATTER_SUSPICION { CAREFUL_STEPS } else { self.careful_steps.saturating_sub(1) };
        let settings = &mut rapier.integration_parameters;
        (settings.num_internal_pgs_iterations, settings.num_internal_stabilization_iterations) =
            if self.careful_steps > 0 { CAREFUL_PASSES } else { PASSES };
    }
}
