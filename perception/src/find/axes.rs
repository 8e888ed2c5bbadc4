//! Which way a tower stands: three square directions along which the lines around a ladder run.

use nalgebra::{Rotation3, Vector3};

use super::ladder::Ladder;
use super::lines::Segment;
use crate::Intrinsics;

/// The grid searched, in degrees: the picture's roll, how far the camera looks down, and the tower's heading.
const ROLLS: (f64, f64, usize) = (-21.0, 3.0, 15);
const PITCHES: (f64, f64, usize) = (-16.0, 4.0, 19);
const HEADINGS: (f64, f64, usize) = (0.0, 5.0, 18);
/// How far a line may point from a direction and still vote for it.
const SLACK_RAD: f32 = 0.06;
/// Lines count for less and less up to this many pitches to either side of the ladder.
const SIDEWAYS: f64 = 6.0;
const MOST_LINES: usize = 70;
/// Upright lines are few and short on a tower, yet they alone fix one of the three angles.
const UPRIGHT_WEIGHT: f32 = 1.5;
/// Answers nearer than this in every angle are the same.
const SAME_DEG: f64 = 11.0;

/// The lines' planes through the camera, the rays to their middles, and their weights: as columns, for speed.
#[derive(Default)]
struct Lines {
    normals: [Vec<f32>; 3],
    rays: [Vec<f32>; 3],
    weights: Vec<f32>,
}

impl Lines {
    /// Raises each line's vote to what it gives for this direction.
    fn vote(&self, direction: Vector3<f64>, worth: f32, votes: &mut [f32]) {
        let (direction, count) = (direction.cast::<f32>(), votes.len());
        let [normals, rays] =
            [&self.normals, &self.rays].map(|columns| columns.each_ref().map(|column| &column[..count]));
        for (at, vote) in votes.iter_mut().enumerate() {
            let dot = |columns: [&[f32]; 3]| {
                columns[0][at] * direction.x + columns[1][at] * direction.y + columns[2][at] * direction.z
            };
            let squared_sine = dot(normals).powi(2) / (1.0 - dot(rays).powi(2)).max(0.02);
            *vote = vote.max(worth * (1.0 - squared_sine / SLACK_RAD.powi(2)).max(0.0).powi(2));
        }
    }

    /// The votes for a level frame turned to each heading, given by its sine and cosine.
    fn scores(&self, level: Rotation3<f64>, headings: &[(f64, f64)]) -> Vec<f64> {
        let count = self.weights.len();
        let mut upright = [0.0; MOST_LINES];
        self.vote(level * Vector3::z(), UPRIGHT_WEIGHT, &mut upright[..count]);
        let score = |&(sine, cosine): &(f64, f64)| {
            let mut votes = upright;
            self.vote(level * Vector3::new(cosine, sine, 0.0), 1.0, &mut votes[..count]);
            self.vote(level * Vector3::new(-sine, cosine, 0.0), 1.0, &mut votes[..count]);
            f64::from(votes.iter().zip(&self.weights).map(|(vote, weight)| vote * weight).sum::<f32>())
        };
        headings.iter().map(score).collect()
    }
}

/// The likeliest few rotations from the tower's frame to the camera's, best first.
pub(super) fn axes(
    segments: &[Segment],
    ladder: &Ladder,
    intrinsics: &Intrinsics,
    count: usize,
) -> Vec<Rotation3<f64>> {
    let lines = lines(segments, ladder, intrinsics);
    let forward = intrinsics.ray(&ladder.anchor).normalize();
    let toward = Rotation3::rotation_between(&Vector3::z(), &forward).unwrap_or_default();
    let level = |roll: f64, pitch: f64| {
        toward
            * Rotation3::new(Vector3::z() * roll.to_radians())
            * Rotation3::new(Vector3::x() * (90.0 + pitch).to_radians())
    };
    let rotation =
        |[roll, pitch, heading]: [f64; 3]| level(roll, pitch) * Rotation3::new(Vector3::z() * heading.to_radians());
    let score =
        |[roll, pitch, heading]: [f64; 3]| lines.scores(level(roll, pitch), &[heading.to_radians().sin_cos()])[0];
    let grid = |(first, step, count): (f64, f64, usize)| (0..count).map(move |index| first + step * index as f64);
    let headings: Vec<_> = grid(HEADINGS).map(|heading| heading.to_radians().sin_cos()).collect();
    let mut all = Vec::new();
    for roll in grid(ROLLS) {
        for pitch in grid(PITCHES) {
            all.extend(
                grid(HEADINGS).map(|heading| [roll, pitch, heading]).zip(lines.scores(level(roll, pitch), &headings)),
            );
        }
    }
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut chosen: Vec<[f64; 3]> = Vec::new();
    for (angles, _) in all {
        let is_like = |other: &[f64; 3]| {
            (0..3).all(|axis| tower::geometry::wrap_to(angles[axis] - other[axis], 90.0).abs() < SAME_DEG)
        };
        if chosen.len() == count {
            break;
        } else if !chosen.iter().any(is_like) {
            chosen.push(angles);
        }
    }
    chosen.into_iter().map(|angles| rotation(polish(angles, score))).collect()
}

/// Climbs one angle at a time, in ever smaller steps.
fn polish(mut angles: [f64; 3], score: impl Fn([f64; 3]) -> f64) -> [f64; 3] {
    let mut best = score(angles);
    for step_deg in [2.0, 2.0, 1.0, 1.0, 0.5] {
        for (axis, sign) in [0, 1, 2].into_iter().flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
            let mut other = angles;
            other[axis] += sign * step_deg;
            let score = score(other);
            if score > best {
                (angles, best) = (other, score);
            }
        }
    }
    angles
}

fn lines(segments: &[Segment], ladder: &Ladder, intrinsics: &Intrinsics) -> Lines {
    let near = segments.iter().filter_map(|segment| {
        let offset = (segment.middle - ladder.anchor) / ladder.pitch_px;
        let length = segment.length_px / ladder.pitch_px;
        let is_beside = (-(ladder.above as f64) - 2.0..ladder.below as f64 + 2.0).contains(&offset.y);
        let weight = length.min(2.0) * (1.0 - (offset.x / SIDEWAYS).powi(2));
        (is_beside && length > 0.45 && weight > 0.0).then(|| {
            let [start, end] = [-0.5, 0.5]
                .map(|half| intrinsics.ray(&(segment.middle + segment.direction * segment.length_px * half)));
            (segment.direction.x < 0.6, start.cross(&end).normalize(), (start + end).normalize(), weight)
        })
    });
    let (mut upright, mut level): (Vec<_>, Vec<_>) = near.partition(|line| line.0);
    for lines in [&mut upright, &mut level] {
        lines.sort_by(|a, b| b.3.total_cmp(&a.3));
        lines.truncate(MOST_LINES / 2);
    }
    let mut lines = Lines::default();
    for (_, normal, ray, weight) in upright.into_iter().chain(level) {
        for axis in 0..3 {
            lines.normals[axis].push(normal[axis] as f32);
            lines.rays[axis].push(ray[axis] as f32);
        }
        lines.weights.push(weight as f32);
    }
    lines
}
