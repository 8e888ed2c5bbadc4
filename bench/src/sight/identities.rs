//! `jenga bench blocks`: the colours and marks that are read, against the truth.

use std::fmt;

use perception::live::{Answer, Job};
use serde::{Deserialize, Serialize};
use tower::{Identities, Variant};

use super::eye::Eye;
use super::looks::{self, VIEWS};
use super::studio::Studio;
use crate::{RunError, Runner, Seeds};

const VARIANTS: [Variant; 4] = [Variant::Dice, Variant::Uno, Variant::TruthOrDare, Variant::Casino];

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Count {
    pub right: usize,
    pub asked: usize,
    pub wrong: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub variant: Variant,
    /// Those in which the survey found every slot rightly. The others' blocks are counted all the same.
    pub towers_read: usize,
    /// Each from four sides, and from one corner.
    pub colours: [Count; 2],
    pub marks: [Count; 2],
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub towers: usize,
    pub sets: Vec<Row>,
}

pub fn run(runner: &Runner, seeds: Seeds) -> Result<Report, RunError> {
    let trials = runner.run("blocks", &VARIANTS, seeds, |seed| VARIANTS.map(|variant| trial(seed, variant)))?;
    let total = |set: usize| {
        let sum = |of: &dyn Fn(&Row) -> usize| trials.iter().map(|rows| of(&rows[set])).sum();
        let counts = |of: fn(&Row) -> [Count; 2]| {
            [0, 1].map(|views| Count {
                right: sum(&|row| of(row)[views].right),
                asked: sum(&|row| of(row)[views].asked),
                wrong: sum(&|row| of(row)[views].wrong),
            })
        };
        let (colours, marks) = (counts(|row| row.colours), counts(|row| row.marks));
        Row { variant: VARIANTS[set], towers_read: sum(&|row| row.towers_read), colours, marks }
    };
    Ok(Report { towers: trials.len(), sets: (0..VARIANTS.len()).map(total).collect() })
}

pub(super) fn trial(seed: u64, variant: Variant) -> Row {
    let studio = &mut Studio::with_set(seed, variant);
    let (mut eye, mut surveyed) = (Eye::new(studio.believed_camera).expecting(variant), looks::SurveyScores::default());
    studio.line_up(studio.tower.blocks[0].slot);
    let tower = looks::survey(studio, &mut eye, &mut surveyed);
    let around = studio.views_around(VIEWS);
    let corner = Vec::from([(); 3].map(|()| studio.view(studio.whole())));
    let readings = [around, corner].map(|views| {
        match tower.clone().map(|tower| eye.ask(&Job::Identify { views, tower, variant })) {
            Some(Answer::Blocks(blocks)) => blocks,
            _ => Identities::default(),
        }
    });
    let (mut colours, mut marks) = ([Count::default(); 2], [Count::default(); 2]);
    for (block, truth) in studio.tower.blocks.iter().zip(studio.look.identities()) {
        for (views, read) in readings.iter().map(|reading| reading.of(block.slot)).enumerate() {
            colours[views].add(truth.colour, read.colour);
            marks[views].add(truth.mark, read.mark);
            if read != truth {
                tracing::debug!("seed {seed}, {variant}, way {views}: {truth} at {} is read as {read}", block.slot);
            }
        }
    }
    Row { variant, towers_read: surveyed.layout_right.into(), colours, marks }
}

impl Count {
    fn add<T: PartialEq>(&mut self, truth: Option<T>, read: Option<T>) {
        match (truth, read) {
            (None, None) => {}
            (Some(_), None) => self.asked += 1,
            (truth, read) if truth == read => self.right += 1,
            _ => self.wrong += 1,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Simulated blocks that were read rightly, asked about, and read wrongly\n")?;
        write!(out, "{:<15}{:<8}", "set", "towers")?;
        ["colours, 4 sides", "1 corner", "marks, 4 sides", "1 corner"]
            .iter()
            .try_for_each(|title| write!(out, "{title:<18}"))?;
        for Row { variant, towers_read, colours, marks } in &self.sets {
            write!(out, "\n{:<15}{:<8}", variant.to_string(), format!("{towers_read}/{}", self.towers))?;
            for Count { right, asked, wrong } in colours.iter().chain(marks) {
                write!(out, "{:<18}", format!("{right}, {asked}, {wrong}"))?;
            }
        }
        Ok(())
    }
}
