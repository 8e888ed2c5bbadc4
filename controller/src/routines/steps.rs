//! What every routine does: telling people, asking for chores, and photographing markers.

use calibration::{Shot, Subject};
use perception::Region;
use perception::live::{Answer, Job};

use crate::event::{Choice, Diagnosis, Halt, Question, Report};
use crate::robot::{Context, Eyes, Motion, Robot, Step};
use crate::routine::{Chore, Finding};

pub fn found(cx: &Context, finding: Finding) {
    cx.report(Report::Found(finding));
}

pub fn progress(cx: &Context, line: impl Into<String>) {
    found(cx, Finding::Progress(line.into()));
}

/// Asks for a chore, and waits to be told that it is done.
pub async fn have_done(robot: &mut Robot, chore: Chore) -> Step {
    found(&robot.cx, Finding::Needs(chore));
    robot.cx.ask(Question::Chore(chore), &[Choice::GoOn]).await?;
    if matches!(chore, Chore::LayBoard | Chore::ClearSheet) {
        robot.belief.note_platter_bare();
    }
    robot.eyes.learn_room_afresh(&robot.motion.rig);
    Ok(())
}

/// Whether a step failed by the routine's own judgement, so that the arm is still free to move.
pub fn was_refused<T>(cx: &Context, step: &Step<T>) -> bool {
    matches!(step, Err(Halt::Fault(_))) && cx.halt().is_none()
}

/// The tool, with the encoders as they read now.
fn tool_subject(motion: &Motion) -> Subject {
    Subject::Tool { measured_rad: motion.measured().arm_rad, commanded_rad: motion.commanded().arm_rad }
}

pub async fn shoot_tool(motion: &Motion, eyes: &Eyes, region: Region) -> Step<Shot> {
    motion.settle_in_view().await?;
    let frame = eyes.frame(region).await?;
    markers_in(motion, eyes, frame, tool_subject(motion)).await
}

pub async fn markers_in(motion: &Motion, eyes: &Eyes, frame: perception::Frame, subject: Subject) -> Step<Shot> {
    match eyes.ask(Job::FindMarkers { frame }).await? {
        Answer::Markers(markers) => Ok(Shot::new(&motion.rig, subject, markers)),
        _ => Ok(Shot::new(&motion.rig, subject, Vec::new())),
    }
}

pub fn refuse<T>(diagnosis: Diagnosis) -> Step<T> {
    Err(diagnosis.into())
}
