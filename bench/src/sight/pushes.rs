//! Probes: the tool pushes a block while the layers above stay, and then they shift by 0.3 mm.

use arm::ToolEnd;
use nalgebra::Vector3;
use perception::live::{Answer, Job, LAYERS_MOVED_M, Motion};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tower::geometry::{table_from_platter, upright};
use tower::{Pose, Tower};

use super::eye::Eye;
use super::studio::Studio;

pub const SHIFT_M: f64 = 0.0003;
const FRAMES_TO_SEE: usize = 3;
/// The tip starts this far from the block, and advances this much a frame.
const GAP_M: f64 = 0.003;
const ADVANCE_M: f64 = 0.0005;
const CLEAN_FRAMES: usize = 24;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Probe {
    /// Some frame was answered with `Unable`.
    pub unable: bool,
    /// The largest shift reported while there was none, and within three frames of the real one.
    pub false_shift_m: f64,
    pub seen_shift_m: f64,
    /// The layers turned instead of sliding.
    pub twisted: bool,
}

impl Probe {
    pub fn false_alarm(&self) -> bool {
        self.unable || self.false_shift_m > LAYERS_MOVED_M
    }

    pub fn shift_seen(&self) -> bool {
        self.seen_shift_m > LAYERS_MOVED_M
    }
}

/// The tower is put back afterwards.
pub fn probe(studio: &mut Studio, eye: &mut Eye, believed: &Tower) -> Probe {
    let (before, pushed) = (studio.tower.clone(), studio.any_take());
    let end = studio.line_up(pushed);
    let aim = Vector3::new(-GAP_M, studio.rng.random_range(-0.002..0.002), studio.rng.random_range(-0.001..0.001));
    (studio.end, studio.tip) = (ToolEnd::Probe, Pose::from((end + aim).coords));
    let region = studio.tracking_region(end.z);
    let mut probe = Probe { twisted: !pushed.is_centre() && studio.rng.random_bool(0.5), ..Probe::default() };
    let mut ask = |job: Job| match eye.ask(&job) {
        Answer::Motion(motion) => motion,
        _ => {
            probe.unable = true;
            Motion::default()
        }
    };
    ask(Job::StartTracking { view: studio.view(region), tower: believed.clone(), pushed, heading_rad: 0.0 });

    let platter = table_from_platter(studio.table_angle_rad);
    let shift = |studio: &mut Studio, by: Pose, moves: &dyn Fn(tower::Slot) -> bool| {
        for block in studio.tower.blocks.iter_mut().filter(|block| moves(block.slot)) {
            block.pose = platter.inverse() * by * platter * block.pose;
        }
    };
    let mut travel_m = 0.0;
    for frame in 0..CLEAN_FRAMES + FRAMES_TO_SEE {
        studio.tip.translation.x += ADVANCE_M;
        let push_m = (studio.tip.translation.x - end.x - travel_m).max(0.0);
        travel_m += push_m;
        shift(studio, Pose::translation(push_m, 0.0, 0.0), &|slot| slot == pushed);
        if frame == CLEAN_FRAMES {
            // A dragged side block turns the layers above about the other side, and its own side moves most.
            let pivot = Pose::translation(0.0, -end.y, 0.0);
            let twist = pivot * upright(Vector3::zeros(), -SHIFT_M / (2.0 * end.y)) * pivot.inverse();
            let by = if probe.twisted { twist } else { Pose::translation(SHIFT_M, 0.0, 0.0) };
            shift(studio, by, &|slot| slot.layer > pushed.layer);
        }
        let motion = ask(Job::Track { view: studio.view(region) });
        let largest_m = if frame < CLEAN_FRAMES { &mut probe.false_shift_m } else { &mut probe.seen_shift_m };
        *largest_m = largest_m.max(motion.layers_above_m);
    }
    studio.tower = before;
    probe
}
