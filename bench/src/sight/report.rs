//! The figures of a run, for scripts and for people.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::events::{Events, Hand};
use super::glances::Glance;
use super::moves::Grade;
use super::pushes::{Probe, SHIFT_M};
use super::tools::ToolTrial;
use super::trial::Trial;
use crate::Seeds;
use crate::stats::{self, Estimate};

/// From these headings a hand comes from behind the tower, which hides most of it: the camera is opposite 42°.
const BEHIND_DEG: std::ops::Range<f64> = 12.0..72.0;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    seeds: Seeds,
    /// Distances from the truth, and the shifts that were reported.
    millimetres: Rows<Spread>,
    counts: Rows<Count>,
    /// The median processor time of each job, and of drawing a frame.
    milliseconds: BTreeMap<String, f64>,
}

/// Figures in order, each with its name in JSON and its description.
#[derive(Clone, Debug)]
struct Rows<T>(Vec<(&'static str, &'static str, T)>);

impl<T: Serialize> Serialize for Rows<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, _, figure)| (name, figure)))
    }
}

#[derive(Clone, Debug, Serialize)]
struct Spread {
    /// Its interval comes from drawing whole seeds again.
    median: Option<Estimate>,
    p95: Option<f64>,
    max: Option<f64>,
}

impl Spread {
    fn of(trials: &[Trial], values_m: impl Fn(&Trial) -> Vec<f64>) -> Self {
        let seeds: Vec<Vec<f64>> =
            trials.iter().map(|trial| values_m(trial).iter().map(|m| m * 1e3).collect()).collect();
        let median = stats::bootstrap(&seeds, |seeds| stats::quantile(seeds.iter().copied().flatten().copied(), 0.5));
        let [p95, max] = [0.95, 1.0].map(|share| stats::quantile(seeds.iter().flatten().copied(), share));
        Self { median, p95, max }
    }
}

#[derive(Clone, Debug, Serialize)]
struct Count {
    hits: usize,
    of: usize,
    share: Option<Estimate>,
}

impl Count {
    fn new(hits: usize, of: usize) -> Self {
        Self { hits, of, share: stats::share(hits, of) }
    }

    fn of(cases: impl Iterator<Item = bool>) -> Self {
        let (hits, of) = cases.fold((0, 0), |(hits, of), hit| (hits + usize::from(hit), of + 1));
        Self::new(hits, of)
    }
}

fn millimetres(trials: &[Trial]) -> Rows<Spread> {
    let tools =
        |value: fn(&ToolTrial) -> Option<f64>| Spread::of(trials, |t| t.tools.iter().filter_map(value).collect());
    let probes = |value: fn(&Probe) -> f64| Spread::of(trials, |trial| trial.probes.iter().map(value).collect());
    let rides = |trial: &Trial| {
        trial.strokes.iter().flat_map(|stroke| &stroke.ride).flat_map(|ride| ride.errors_m.clone()).collect()
    };
    let false_rides = |trial: &Trial| trial.strokes.iter().map(|stroke| stroke.false_ride_m).collect();
    let drags = |look: usize| Spread::of(trials, |t| t.drags.iter().filter_map(|drag| drag.errors_m[look]).collect());
    let placings =
        |look: usize| Spread::of(trials, |t| t.placings.iter().filter_map(|placing| placing.errors_m[look]).collect());
    Rows(vec![
        ("block", "Block centres from four views", Spread::of(trials, |trial| trial.looks.block_errors_m.clone())),
        ("block_corners", "  toward the corners", Spread::of(trials, |trial| trial.looks.corner_errors_m.clone())),
        ("distance", "Camera's distance from the axis", Spread::of(trials, |t| t.looks.distance_errors_m.clone())),
        ("distance_corners", "  toward the corners", Spread::of(trials, |t| t.looks.corner_distance_errors_m.clone())),
        ("tip", "Tool tip, true camera", tools(|tool| tool.error_m.filter(|_| !tool.partly_hidden))),
        (
            "tip_partly_hidden",
            "  with markers partly hidden",
            tools(|tool| tool.error_m.filter(|_| tool.partly_hidden)),
        ),
        ("tip_surveyed", "Tool tip, surveyed camera", tools(|tool| tool.surveyed_error_m)),
        ("shift_error", "Shift of the upper layers", probes(|probe| (probe.seen_shift_m - SHIFT_M).abs())),
        ("false_shift", "  most in a probe with none", probes(|probe| probe.false_shift_m)),
        ("rider_travel", "  of a rider", Spread::of(trials, rides)),
        ("false_ride", "  most in a stroke with none", Spread::of(trials, false_rides)),
        ("drag", "Dragged block, one view", drags(0)),
        ("drag_two", "  two views", drags(1)),
        ("placed", "Block set on top, one view", placings(0)),
        ("placed_two", "  two views", placings(1)),
    ])
}

fn counts(trials: &[Trial]) -> Rows<Count> {
    let seeds = |hit: fn(&Trial) -> bool| Count::of(trials.iter().map(hit));
    let tools = trials.iter().flat_map(|trial| &trial.tools);
    let probes = || trials.iter().flat_map(|trial| &trial.probes);
    let strokes = || trials.iter().flat_map(|trial| &trial.strokes);
    let rides = |beside: bool| {
        Count::of(strokes().flat_map(|stroke| &stroke.ride).filter(|ride| ride.beside == beside).map(|ride| ride.seen))
    };
    let false_strokes =
        |pulled: bool| Count::of(strokes().filter(|stroke| stroke.pulled == pulled).map(|stroke| stroke.false_alarm));
    let moves = || trials.iter().flat_map(|trial| &trial.moves);
    let glances = || trials.iter().flat_map(|trial| &trial.glances);
    let glanced = |grade: fn(&Glance) -> Grade| Count::of(glances().map(|glance| grade(glance).right));
    let glanced_looks = || glances().flat_map(|glance| [glance.turn, glance.left_behind, glance.taken_along]);
    let drags = || trials.iter().flat_map(|trial| &trial.drags);
    let vigils = || trials.iter().filter_map(|trial| trial.events.as_ref());
    let events = |hit: fn(&Events) -> bool| Count::of(vigils().map(hit));
    let frames = |spectator: Option<bool>, hits: fn(&Events) -> usize| {
        let chosen = vigils().filter(|events| spectator.is_none_or(|spectator| events.spectator == spectator));
        Count::new(chosen.clone().map(hits).sum(), chosen.map(|events| events.clean_frames).sum())
    };
    let hands = |spectator: bool, behind: bool| {
        let hands = vigils().filter(|events| events.spectator == spectator).flat_map(|events| &events.hands);
        Count::of(hands.filter(|hand| BEHIND_DEG.contains(&hand.heading_deg) == behind).map(|hand| hand.seen))
    };
    let hands_that = |chosen: fn(&Hand) -> bool| {
        Count::of(vigils().flat_map(|e| &e.hands).filter(|hand| chosen(hand)).map(|hand| hand.seen))
    };
    let seen_hands =
        |hit: fn(&Hand) -> bool| Count::of(vigils().flat_map(|e| &e.hands).filter(|hand| hand.seen).map(hit));
    Rows(vec![
        ("layout_right", "Survey: every slot right", seeds(|trial| trial.looks.layout_right)),
        ("move_read", "A person's legal move read right", Count::of(moves().filter(|m| m.legal).map(|m| m.four.right))),
        ("foul_read", "  a foul, or no move", Count::of(moves().filter(|m| !m.legal).map(|m| m.four.right))),
        ("move_doubted", "  either, with doubt", Count::of(moves().map(|m| m.four.doubted))),
        ("move_misread", "  wrong without doubt", Count::of(moves().map(|m| m.four.is_misread()))),
        ("move_read_two", "  right from two views", Count::of(moves().map(|m| m.two.right))),
        ("move_misread_two", "  wrong without doubt from two", Count::of(moves().map(|m| m.two.is_misread()))),
        ("move_read_one", "  right from one corner view", glanced(|glance| glance.turn)),
        ("left_behind_read", "Block left in its slot, one view", glanced(|glance| glance.left_behind)),
        ("taken_along_read", "  on top unawares", glanced(|glance| glance.taken_along)),
        ("doubted_one", "Those three, with doubt", Count::of(glanced_looks().map(|look| look.doubted))),
        ("misread_one", "  wrong without doubt", Count::of(glanced_looks().map(|look| look.is_misread()))),
        ("see_right", "One frame read from nothing", glanced(|glance| glance.from_nothing)),
        ("see_misread", "  wrong without doubt", Count::of(glances().map(|glance| glance.from_nothing.is_misread()))),
        ("drag_found", "Dragged block found, one view", Count::of(drags().map(|drag| drag.found[0]))),
        ("drag_found_two", "  two views", Count::of(drags().map(|drag| drag.found[1]))),
        ("drag_false", "  another said to have moved", Count::of(drags().flat_map(|drag| drag.false_move))),
        ("collapse_read", "Collapse seen", seeds(|trial| trial.looks.collapse_read)),
        ("tool_found", "Tool found", Count::of(tools.map(|tool| tool.surveyed_error_m.is_some()))),
        ("shift_seen", "0.3 mm shift seen in 3 frames", Count::of(probes().map(Probe::shift_seen))),
        ("false_alarms", "Probes with a false alarm", Count::of(probes().map(Probe::false_alarm))),
        ("rider_seen", "Rider seen within 5 mm", rides(false)),
        ("rider_beside_seen", "  beside the block", rides(true)),
        (
            "rider_seen_early",
            "  either, before 2 mm",
            Count::of(strokes().flat_map(|stroke| &stroke.ride).map(|ride| ride.seen_early)),
        ),
        ("false_alarms_pushing", "Whole pushes with a false alarm", false_strokes(false)),
        ("false_alarms_pulling", "Whole pulls with a false alarm", false_strokes(true)),
        ("hand_seen", "Hand seen", hands(false, false)),
        ("hand_behind_seen", "  from behind the tower", hands(false, true)),
        ("hand_spectator_seen", "  with a spectator", hands(true, false)),
        ("hand_behind_spectator_seen", "  both", hands(true, true)),
        ("hand_any_seen", "  all of those", hands_that(|_| true)),
        ("hand_child_seen", "  a child's", hands_that(|hand| hand.is_childs)),
        ("hand_gloved_seen", "  in a glove", hands_that(|hand| hand.is_gloved)),
        ("hand_at_arm_seen", "  reaching for the arm", hands_that(|hand| hand.is_for_arm)),
        ("hand_held", "  then in every frame", seen_hands(|hand| hand.held)),
        ("hand_cleared", "  and not once it had gone", seen_hands(|hand| hand.cleared)),
        ("false_intruders", "Frames with a false intruder", frames(Some(false), |events| events.false_intruders)),
        ("false_intruders_spectator", "  with a spectator", frames(Some(true), |events| events.false_intruders)),
        ("false_fallen_blocks", "Frames with a false fallen block", frames(None, |events| events.false_fallen_blocks)),
        ("false_troubles", "Frames with false camera trouble", frames(None, |events| events.false_troubles)),
        ("rest_read", "Rest told from a 2 mm sway", events(|events| events.rest_read)),
        ("fallen_block_seen", "Fallen block seen", events(|events| events.fallen_block_seen)),
        ("bumped_seen", "Camera bumped", events(|events| events.bumped_seen)),
        ("covered_seen", "Camera covered", events(|events| events.covered_seen)),
        ("frozen_seen", "Camera frozen", events(|events| events.frozen_seen)),
    ])
}

impl Report {
    pub(super) fn new(seeds: Seeds, trials: &[Trial]) -> Self {
        let mut times: BTreeMap<_, Vec<f64>> = BTreeMap::new();
        for (kind, seconds) in trials.iter().flat_map(|trial| &trial.times) {
            times.entry(kind.clone()).or_default().extend(seconds);
        }
        let medians =
            times.into_iter().filter_map(|(kind, seconds)| Some((kind, stats::quantile(seconds, 0.5)? * 1e3)));
        Self { seeds, millimetres: millimetres(trials), counts: counts(trials), milliseconds: medians.collect() }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Vision on simulated frames, seeds {}. Brackets hold 95% intervals.", self.seeds)?;
        write!(out, "\n{:36}{:20}{:7}worst", "Errors, mm", "median", "95%")?;
        for (_, label, spread) in &self.millimetres.0 {
            match *spread {
                Spread { median: Some(median), p95: Some(p95), max: Some(max) } => {
                    write!(out, "\n  {label:34}{:20}{p95:<7.2}{max:.2}", format!("{median:.2}"))?;
                }
                _ => write!(out, "\n  {label:34}no cases")?,
            }
        }
        write!(out, "\n\n{:36}{:20}%", "Counts", "")?;
        for (_, label, Count { hits, of, share }) in &self.counts.0 {
            let share = share.map_or("no cases".into(), |share| format!("{:.1}", share.times(100.0)));
            write!(out, "\n  {label:34}{:20}{share}", format!("{hits} of {of}"))?;
        }
        write!(out, "\n\n{:36}median", "Processor time, ms")?;
        self.milliseconds.iter().try_for_each(|(kind, ms)| write!(out, "\n  {:34}{ms:.1}", kind.replace('_', " ")))
    }
}
