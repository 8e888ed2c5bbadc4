//! Where a log parts from the simulated twin of its rig, which was given the same commands.

use std::fmt;

use rig::Rig;
use serde::Serialize;

/// A goal that moves faster than this shows the joint's lag.
const MOVING_RAD_S: f64 = 0.2;
/// Ringing is read from so many samples after a goal has stopped, which is half a second, leaving out the first.
const RINGING_SAMPLES: usize = 5;
/// What the twins of simulated rigs stay within, with room to spare.
const ALIKE_LAG_MS: f64 = 15.0;
const ALIKE_RINGING_DEG: f64 = 0.1;
const ALIKE_JOINT_DEG: f64 = 0.35;
const ALIKE_TOOL_MM: f64 = 3.0;
const ALIKE_CONTACT_MM: f64 = 2.5;

/// One of the log's states. Pairs hold the recording's value and then the twin's.
pub struct Sample {
    pub time_s: f64,
    pub goals_rad: Vec<f64>,
    pub positions_rad: [Vec<f64>; 2],
}

/// Differences come with their times.
#[derive(Default)]
pub struct Recordings {
    pub samples: Vec<Sample>,
    pub tool_apart_m: Vec<(f64, f64)>,
    pub contacts_later_m: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Apart {
    pub count: usize,
    pub rms: f64,
    pub most: f64,
    pub most_at_s: f64,
}

#[derive(Debug, Serialize)]
pub struct JointRow {
    pub name: String,
    pub lag_ms: Option<[f64; 2]>,
    pub ringing_deg: Option<[f64; 2]>,
    pub apart_deg: Option<Apart>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub joints: Vec<JointRow>,
    pub tool_apart_mm: Option<Apart>,
    pub contact_later_mm: Option<Apart>,
    /// In words, each thing in which the recording is not like its twin.
    pub partings: Vec<String>,
}

impl Apart {
    fn of(differences: impl IntoIterator<Item = (f64, f64)>, scale: f64) -> Option<Self> {
        let all: Vec<_> = differences.into_iter().map(|(time_s, value)| (time_s, scale * value)).collect();
        let &(most_at_s, most) = all.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        let rms = (all.iter().map(|(_, value)| value * value).sum::<f64>() / all.len() as f64).sqrt();
        Some(Self { count: all.len(), rms, most, most_at_s })
    }
}

impl JointRow {
    fn new(name: &str, joint: usize, samples: &[Sample]) -> Self {
        // The time, the goal, and both positions. Logs of 0.1.0 have no goals.
        let of_joint = |sample: &Sample| {
            let [recorded, twin] = sample.positions_rad.each_ref().map(|positions| positions.get(joint).copied());
            Some((sample.time_s, sample.goals_rad.get(joint).copied().unwrap_or(f64::NAN), [recorded?, twin?]))
        };
        let track: Vec<_> = samples.iter().filter_map(of_joint).collect();
        let (mut trailing, mut squared_speeds) = ([0.0; 2], 0.0);
        for three in track.windows(3) {
            let (speed_rad_s, (_, goal_rad, positions_rad)) =
                ((three[2].1 - three[0].1) / (three[2].0 - three[0].0), three[1]);
            if speed_rad_s.is_finite() && speed_rad_s.abs() > MOVING_RAD_S {
                trailing = [0, 1].map(|side| trailing[side] + (goal_rad - positions_rad[side]) * speed_rad_s);
                squared_speeds += speed_rad_s * speed_rad_s;
            }
        }
        let stops = track.chunk_by(|a, b| a.1 == b.1).filter(|still| still.len() > RINGING_SAMPLES);
        let ringing = |side: usize| {
            let swings = stops.clone().flat_map(|still| {
                still[1..RINGING_SAMPLES].iter().map(move |at| (at.0, at.2[side] - still[RINGING_SAMPLES].2[side]))
            });
            Apart::of(swings, 1.0_f64.to_degrees()).map(|swings| swings.rms)
        };
        Self {
            name: name.into(),
            lag_ms: (squared_speeds > 0.0).then(|| trailing.map(|sum| 1e3 * sum / squared_speeds)),
            ringing_deg: ringing(0).zip(ringing(1)).map(Into::into),
            apart_deg: Apart::of(
                track.iter().map(|(time_s, _, both)| (*time_s, both[0] - both[1])),
                1.0_f64.to_degrees(),
            ),
        }
    }

    fn partings(&self) -> impl Iterator<Item = String> {
        let name = &self.name;
        let lag = self.lag_ms.filter(|[own, twin]| (own - twin).abs() > ALIKE_LAG_MS);
        let ringing = self.ringing_deg.filter(|[own, twin]| (own - twin).abs() > ALIKE_RINGING_DEG);
        let apart = self.apart_deg.filter(|apart| apart.rms > ALIKE_JOINT_DEG);
        let lag = lag.map(|[own, twin]| format!("The {name} lags by {own:.0} ms, and its twin by {twin:.0}."));
        let ringing = ringing.map(|[own, twin]| format!("The {name} rings by {own:.2}°, and its twin by {twin:.2}°."));
        let apart =
            apart.map(|apart| format!("The {name} is {:.2}° from its twin at {:.1} s.", apart.most, apart.most_at_s));
        [lag, ringing, apart].into_iter().flatten()
    }
}

impl Report {
    pub fn new(rig: &Rig, recordings: &Recordings) -> Self {
        let rows = rig
            .arm
            .joints
            .iter()
            .enumerate()
            .map(|(index, joint)| JointRow::new(&joint.name, index, &recordings.samples));
        let joints: Vec<_> = rows.collect();
        let tool_apart_mm = Apart::of(recordings.tool_apart_m.iter().copied(), 1e3);
        let contact_later_mm = Apart::of(recordings.contacts_later_m.iter().copied(), 1e3);
        let tool = tool_apart_mm.filter(|apart| apart.rms > ALIKE_TOOL_MM).map(|Apart { most, most_at_s, .. }| {
            format!("The camera saw the tool {most:.1} mm from its twin at {most_at_s:.1} s.")
        });
        let contact =
            contact_later_mm.filter(|apart| apart.rms > ALIKE_CONTACT_MM).map(|Apart { most, most_at_s, .. }| {
                format!("The probe felt a block {most:+.1} mm later than its twin at {most_at_s:.1} s.")
            });
        let partings = joints.iter().flat_map(JointRow::partings).chain(tool).chain(contact).collect();
        Self { joints, tool_apart_mm, contact_later_mm, partings }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pair = |both: Option<[f64; 2]>, digits: usize| {
            both.map_or("not shown".into(), |[own, twin]| format!("{own:.digits$}, {twin:.digits$}"))
        };
        let apart = |apart: Option<Apart>| {
            apart
                .map_or("not shown".into(), |it| format!("{:.2} RMS; {:+.2} at {:.1} s", it.rms, it.most, it.most_at_s))
        };
        writeln!(out, "The recording, and then its simulated twin\n")?;
        writeln!(out, "{:<16}{:>12}{:>14}   Apart, °", "Joint", "Lag, ms", "Ringing, °")?;
        for JointRow { name, lag_ms, ringing_deg, apart_deg } in &self.joints {
            writeln!(out, "{name:<16}{:>12}{:>14}   {}", pair(*lag_ms, 0), pair(*ringing_deg, 2), apart(*apart_deg))?;
        }
        writeln!(out, "\nThe tool as the camera saw it, from the twin's, mm:  {}", apart(self.tool_apart_mm))?;
        writeln!(out, "The probe's first touch, after the twin's, mm:       {}\n", apart(self.contact_later_mm))?;
        if self.partings.is_empty() {
            return write!(out, "The recording is like its twin in all of these.");
        }
        write!(out, "{}", self.partings.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joint_that_lags_and_rings_more_than_its_twin_is_named() {
        let goal_rad = |time_s: f64| 0.5 * time_s.clamp(0.0, 2.0);
        let sample = |tenth: u32| {
            let time_s = f64::from(tenth) / 10.0;
            let ringing_rad =
                if time_s > 2.0 { 0.02 * (20.0 * time_s).sin() * (4.0 - 2.0 * time_s).exp() } else { 0.0 };
            let positions_rad = [vec![goal_rad(time_s - 0.09) + ringing_rad], vec![goal_rad(time_s - 0.04)]];
            Sample { time_s, goals_rad: vec![goal_rad(time_s)], positions_rad }
        };
        let recordings = Recordings { samples: (0..40).map(sample).collect(), ..Recordings::default() };
        let report = Report::new(&Rig::preset("wx250s").unwrap(), &recordings);
        let [lag_ms, twin_lag_ms] = report.joints[0].lag_ms.unwrap();
        assert!((lag_ms - 90.0).abs() < 3.0 && (twin_lag_ms - 40.0).abs() < 3.0, "{report}");
        for (parting, words) in report.partings.iter().zip(["waist lags", "waist rings", "from its twin"]) {
            assert!(parting.contains(words), "{report}");
        }
        assert!(report.partings.len() == 3 && report.joints[1].apart_deg.is_none(), "{report}");
    }
}
