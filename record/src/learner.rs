//! What a game teaches, from its reports alone, so that a log teaches the same as the game did.

use controller::event::Report;
use planner::{Experience, Verdict};
use tower::{GameEnd, Seat, Slot};

use crate::{Entry, LogError, Reader};

pub struct Learner {
    experience: Experience,
    players: Vec<Seat>,
    /// Whether the robot is taking a loaded block, or has just moved one.
    is_taking_loaded: bool,
    seemed_stuck: Vec<Slot>,
}

impl Learner {
    pub fn new(experience: Experience, players: &[Seat]) -> Self {
        Self { experience, players: players.into(), is_taking_loaded: false, seemed_stuck: Vec::new() }
    }

    pub fn hear(&mut self, report: &Report) {
        match *report {
            Report::Decided(ref decision) => {
                self.settle(false);
                self.seemed_stuck =
                    decision.candidates.iter().filter(|it| it.seems_stuck()).map(|it| it.slot).collect();
            }
            Report::Probed { probed, .. } if probed.verdict == Verdict::Loose => {
                self.is_taking_loaded = self.experience.is_loaded(probed.force_n);
                self.experience.add_slide(probed.force_n);
            }
            Report::Moved { player, made: tower::Move { from, .. }, .. } | Report::LaidAside { player, from, .. }
                if self.is_person(player) =>
            {
                self.settle(false);
                if self.seemed_stuck.contains(&from) {
                    self.experience.people.add(false);
                }
            }
            _ => {}
        }
    }

    pub fn finish(mut self, end: GameEnd, loser: Option<usize>) -> Experience {
        let (fell, is_persons_loss) = (end == GameEnd::Collapse, loser.is_some_and(|loser| self.is_person(loser)));
        self.settle(fell && !is_persons_loss);
        if fell && is_persons_loss {
            self.experience.people.add(true);
        }
        self.experience
    }

    /// Hears a whole log. One that is cut or damaged teaches what it holds, and its trouble is returned too.
    pub fn read(mut self, log: Reader) -> (Experience, Option<LogError>) {
        let (mut end, mut loser, mut trouble) = (GameEnd::Stopped, None, None);
        for entry in log {
            match entry {
                Ok(Entry::Tick(tick)) => tick.known_reports().for_each(|report| self.hear(&report)),
                Ok(Entry::Result(result)) => {
                    end = serde_json::from_value(result["end"].clone()).unwrap_or(end);
                    loser = result["loser"].as_u64().map(|loser| loser as usize);
                }
                Ok(_) => {}
                Err(error) => trouble = Some(error),
            }
        }
        (self.finish(end, loser), trouble)
    }

    fn is_person(&self, player: usize) -> bool {
        self.players.get(player) == Some(&Seat::Human)
    }

    fn settle(&mut self, fell: bool) {
        if std::mem::take(&mut self.is_taking_loaded) {
            self.experience.loaded.add(fell);
        }
    }
}

#[cfg(test)]
mod tests {
    use planner::{Probed, Tally};

    use super::*;

    #[test]
    fn a_fall_counts_against_whoever_had_a_loaded_block() {
        let taught = |force_n, end, loser| {
            let known = Experience { slides_n: vec![0.04; 5], ..Experience::default() };
            let mut learner = Learner::new(known, &[Seat::Robot, Seat::Human]);
            let probed = Probed { slot: Slot::new(3, 0), verdict: Verdict::Loose, force_n, layers_above_moved_m: 0.0 };
            learner.hear(&Report::Probed { probed, samples: vec![] });
            let Experience { loaded, people, .. } = learner.finish(end, loser);
            [loaded, people].map(|Tally { stood, fell }| (stood, fell))
        };
        assert_eq!(taught(0.2, GameEnd::Collapse, Some(0)), [(0, 1), (0, 0)]);
        assert_eq!(taught(0.2, GameEnd::Collapse, Some(1)), [(1, 0), (0, 1)]);
        assert_eq!(taught(0.2, GameEnd::NoSafeMove, Some(0)), [(1, 0), (0, 0)]);
        assert_eq!(taught(0.05, GameEnd::Collapse, Some(0)), [(0, 0), (0, 0)]);
    }
}
