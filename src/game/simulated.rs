//! A dry run, shown and recorded.

use std::time::Duration;

use controller::event::{Command, Input, Output, Report};
use perception::Region;
use record::LastSeconds;
use sim::World;
use sim::lockstep::audit::Audit;
use sim::lockstep::{DryRun, Onlooker, is_truth_due};
use sim::render::Scene;
use tower::{GameEnd, Summary};

use super::operator::OperatorInterface;

/// Also gives whatever the robot truly did that was unsafe.
pub fn play(game: &mut DryRun, operator: OperatorInterface) -> (Summary, Vec<String>) {
    let (last_seconds, audit) = (LastSeconds::default(), Audit::default());
    let mut audience = Audience { operator, last_seconds, audit, has_faulted: false };
    let summary = game.play(&mut audience);
    audience.record_truth(&game.world);
    if matches!(summary.end, GameEnd::Collapse | GameEnd::Fault) {
        audience.record_last_seconds(&game.world);
    }
    for finding in &audience.audit.findings {
        tracing::warn!("the simulated robot was unsafe: {finding}. This is a fault in the program.");
    }
    (summary, audience.audit.findings)
}

struct Audience<'a> {
    operator: OperatorInterface<'a>,
    /// Scenes are only drawn if something goes wrong.
    last_seconds: LastSeconds<Scene>,
    audit: Audit,
    /// In this tick.
    has_faulted: bool,
}

impl Onlooker for Audience<'_> {
    fn commands(&mut self) -> Vec<Command> {
        self.operator.commands()
    }

    fn exchange(&mut self, now: Duration, inputs: Vec<Input>, outputs: &[Output]) {
        self.has_faulted = outputs.iter().any(|output| matches!(output, Output::Report(Report::Fault(_))));
        self.operator.exchange(now, inputs, outputs);
    }

    fn attend(&mut self, world: &mut World) {
        self.audit.watch(world);
        if self.has_faulted {
            self.record_last_seconds(world);
        }
        if is_truth_due(world) {
            self.record_truth(world);
        }
        if let Some(page) = &mut self.operator.page {
            page.attend(world);
        }
    }

    fn confirms_faults(&self) -> bool {
        self.operator.is_attended()
    }
}

impl Audience<'_> {
    fn record_truth(&mut self, world: &World) {
        let Some(log) = self.operator.log else { return };
        log.truth(world.now(), world.blocks());
        if self.last_seconds.wants_one(world.now()) {
            self.last_seconds.keep(world.now(), world.scene());
        }
    }

    fn record_last_seconds(&mut self, world: &World) {
        let Some(log) = self.operator.log else { return };
        // A renderer of its own, so that recording cannot change the noise in the player's frames.
        let mut renderer = world.renderer();
        let whole = Region::whole(&world.rig().camera.model().intrinsics);
        for (taken, scene) in self.last_seconds.take() {
            log.last_seconds(taken, renderer.frame(&scene, whole));
        }
    }
}
