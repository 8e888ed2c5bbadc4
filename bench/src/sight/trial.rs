//! Everything that is tried on one seed.

use perception::Region;
use serde::{Deserialize, Serialize};

use super::eye::{Eye, Times, timed};
use super::studio::Studio;
use super::{drags, events, glances, looks, moves, pushes, riders, tools};

/// How much is tried on each seed.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Settings {
    tool_poses: usize,
    probes: usize,
    strokes: usize,
    drags: usize,
    moves: usize,
    glances: usize,
    watched_pushes: usize,
    hands: usize,
}

impl Settings {
    pub const FULL: Self =
        Self { tool_poses: 12, probes: 8, strokes: 8, drags: 4, moves: 4, glances: 2, watched_pushes: 5, hands: 8 };
    pub const QUICK: Self =
        Self { tool_poses: 3, probes: 2, strokes: 4, drags: 1, moves: 1, glances: 1, watched_pushes: 1, hands: 1 };
}

/// One seed: a room, a camera and a tower some way into a game.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    pub looks: looks::SurveyScores,
    pub tools: Vec<tools::ToolTrial>,
    pub probes: Vec<pushes::Probe>,
    pub strokes: Vec<riders::Stroke>,
    pub drags: Vec<drags::Drag>,
    pub placings: Vec<drags::Placing>,
    pub moves: Vec<moves::Reading>,
    pub glances: Vec<glances::Glance>,
    /// `None`, like the lists empty, if the survey found no tower to go on with.
    pub events: Option<events::Events>,
    pub times: Times,
}

/// As in a game, everything after the survey works from the camera pose and the tower that the survey gave.
pub fn trial(seed: u64, settings: Settings) -> Trial {
    let studio = &mut Studio::new(seed);
    let (mut eye, mut trial) = (Eye::new(studio.believed_camera), Trial::default());
    time_drawing(studio, &mut eye.times);
    if let Some(believed) = looks::survey(studio, &mut eye, &mut trial.looks) {
        trial.events = Some(events::trial(studio, &mut eye, &believed, settings.watched_pushes, settings.hands));
        trial.tools = (0..settings.tool_poses).map(|pose| tools::trial(studio, &mut eye, pose % 3 == 2)).collect();
        trial.probes = (0..settings.probes).map(|_| pushes::probe(studio, &mut eye, &believed)).collect();
        let stroke = |count: usize| riders::stroke(studio, &mut eye, &believed, count % 2 == 1, count % 4 >= 2);
        trial.strokes = (0..settings.strokes).map(stroke).collect();
        trial.drags = (0..settings.drags).map(|_| drags::drag(studio, &mut eye, &believed)).collect();
        trial.placings = (0..settings.drags.div_ceil(2)).map(|_| drags::placing(studio, &mut eye, &believed)).collect();
        trial.moves = (0..settings.moves).map(|_| moves::reading(studio, &mut eye, &believed)).collect();
        looks::survey_corners(studio, &mut trial.looks);
        let standing = studio.tower.clone();
        trial.looks.collapse_read = looks::collapse(studio, &mut eye, &believed);
        studio.tower = standing;
        trial.glances = (0..settings.glances).map(|_| glances::glance(studio, &mut eye, &believed)).collect();
    }
    Trial { times: eye.times, ..trial }
}

fn time_drawing(studio: &mut Studio, times: &mut Times) {
    for (size, region) in [("whole", studio.whole()), ("small", Region { shrink: events::SHRINK, ..studio.whole() })] {
        studio.view(region);
        for (moving, step_m, turn_rad) in [("still", 0.0, 0.0), ("arm", 0.003, 0.0), ("all", -0.003, 0.03)].repeat(3) {
            studio.tip.translation.z += step_m;
            studio.table_angle_rad += turn_rad;
            let scene = studio.scene();
            timed(times, &format!("draw_{size}_{moving}"), || studio.renderer.frame(&scene, region));
        }
    }
}
