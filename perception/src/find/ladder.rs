//! Ladders: evenly spaced, nearly parallel lines one above another, as the seams between layers are.

use nalgebra::Point2;

use super::lines::Segment;

const COLUMN_STEP_PX: usize = 7;
const STEEPEST_SLOPE: f64 = 1.2;
const PITCH_PX: std::ops::Range<f64> = 8.0..150.0;
/// How far a rung may lie from where it is due, as a share of the pitch, and how far its slope may differ.
const PITCH_SLACK: f64 = 0.14;
const SLOPE_SLACK: f64 = 0.1;
/// Rungs shorter than this many pitches are grain or print; those longer than a block belong to something else.
const SHORTEST: f64 = 0.6;
const FULL: f64 = 2.5;
const LONGEST: f64 = 7.0;
const MOST_MISSING: usize = 2;
const FEWEST_RUNGS: usize = 4;
/// Longer ladders gain nothing more, and perspective makes their pitch a poor summary.
const MOST_RUNGS: usize = 14;

#[derive(Clone, Copy, Debug)]
pub(super) struct Ladder {
    /// Where the middle rung crosses the column that was searched.
    pub anchor: Point2<f64>,
    pub slope: f64,
    pub pitch_px: f64,
    /// Layers above and below the middle rung.
    pub above: usize,
    pub below: usize,
    pub score: f64,
}

#[derive(Clone, Copy)]
struct Rung {
    y: f64,
    slope: f64,
    length_px: f64,
}

impl Rung {
    fn worth(&self, pitch_px: f64) -> f64 {
        match self.length_px / pitch_px {
            length if length < SHORTEST => 0.0,
            length if length > LONGEST => 0.3,
            length => (length / FULL).min(1.0).sqrt(),
        }
    }
}

/// The best ladders that differ from each other, best first.
pub(super) fn ladders(segments: &[Segment], width_px: usize, count: usize) -> Vec<Ladder> {
    let mut columns = vec![Vec::new(); width_px / COLUMN_STEP_PX + 1];
    for segment in segments.iter().filter(|segment| segment.direction.y.abs() < STEEPEST_SLOPE * segment.direction.x) {
        let (slope, reach_px) =
            (segment.direction.y / segment.direction.x, segment.direction.x * segment.length_px / 2.0 + 2.0);
        let column_at = |x: f64| (x / COLUMN_STEP_PX as f64).ceil() as usize;
        let crossed = columns.iter_mut().enumerate().take(column_at(segment.middle.x + reach_px));
        for (column, rungs) in crossed.skip(column_at(segment.middle.x - reach_px)) {
            let y = segment.middle.y + slope * ((column * COLUMN_STEP_PX) as f64 - segment.middle.x);
            rungs.push(Rung { y, slope, length_px: segment.length_px });
        }
    }
    let mut all = Vec::new();
    for (column, rungs) in columns.iter_mut().enumerate() {
        rungs.sort_by(|a, b| a.y.total_cmp(&b.y));
        for (index, first) in rungs.iter().enumerate() {
            let seconds = rungs[index + 1..].iter().take_while(|second| second.y - first.y < PITCH_PX.end);
            all.extend(seconds.filter_map(|second| descend(rungs, first, second, (column * COLUMN_STEP_PX) as f64)));
        }
    }
    all.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut chosen: Vec<Ladder> = Vec::new();
    for ladder in all {
        let is_like = |other: &Ladder| {
            let apart = (ladder.anchor - other.anchor).abs() / other.pitch_px;
            (ladder.pitch_px / other.pitch_px).ln().abs() < 0.3 && apart.x < 2.5 && apart.y < 6.0
        };
        if chosen.len() < count && !chosen.iter().any(is_like) {
            chosen.push(ladder);
        }
    }
    chosen
}

/// Follows two rungs downward for as long as others continue them.
fn descend(rungs: &[Rung], first: &Rung, second: &Rung, x: f64) -> Option<Ladder> {
    let mut pitch_px = second.y - first.y;
    let is_pair =
        (first.slope - second.slope).abs() < SLOPE_SLACK && first.worth(pitch_px).min(second.worth(pitch_px)) > 0.0;
    if !PITCH_PX.contains(&pitch_px) || !is_pair {
        return None;
    }
    let mut found = vec![(0, *first), (1, *second)];
    let mut score = first.worth(pitch_px) + second.worth(pitch_px);
    for step in 2..MOST_RUNGS {
        let (last_step, last) = found[found.len() - 1];
        let steps = (step - last_step) as f64;
        if step - last_step > MOST_MISSING + 1 {
            break;
        }
        let (due, slack_px) = (last.y + steps * pitch_px, PITCH_SLACK * pitch_px + 0.5);
        let near = rungs[rungs.partition_point(|rung| rung.y < due - slack_px)..]
            .iter()
            .take_while(|rung| rung.y < due + slack_px);
        let worth = |rung: &Rung| rung.worth(pitch_px) * (1.0 - 0.6 * ((rung.y - due) / slack_px).powi(2));
        let parallel =
            near.filter(|rung| (rung.slope - last.slope).abs() < SLOPE_SLACK * steps.sqrt() && worth(rung) > 0.0);
        if let Some(rung) = parallel.max_by(|a, b| worth(a).total_cmp(&worth(b))) {
            score += worth(rung) - 0.35 * (steps - 1.0);
            pitch_px += 0.35 * (rung.y - due) / steps;
            found.push((step, *rung));
        }
    }
    if found.len() < FEWEST_RUNGS {
        return None;
    }
    let ((steps, last), (above, middle)) = (found[found.len() - 1], found[found.len() / 2]);
    let pitch_px = (last.y - first.y) / steps as f64;
    // Among many lines some are evenly spaced by chance.
    let between = rungs.iter().filter(|rung| (first.y..=last.y).contains(&rung.y));
    let unused = between.filter(|rung| found.iter().all(|(_, used)| (used.y - rung.y).abs() > 0.2 * pitch_px));
    score -= 0.35 * unused.map(|rung| rung.worth(pitch_px)).sum::<f64>();
    Some(Ladder { anchor: Point2::new(x, middle.y), slope: middle.slope, pitch_px, above, below: steps - above, score })
}
