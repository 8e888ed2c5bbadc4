//! Today's vision, planner and player on the sensors of a recorded game. Nothing here can reach a device.
//!
//! Once the player would have sent another command, the recorded sensors no longer answer it, and it stops. A
//! second player, the *guide*, has the recorded rig file and is given the recorded results, so it stays on the
//! recorded course. From there on it sets the jobs, and every later estimate and decision is still compared. If the
//! guide too asks for other jobs than the log holds, as a later release may, the rest is only told as recorded.

mod difference;
mod error;
mod second_opinion;
mod setting;

use std::collections::BTreeMap;
use std::time::Duration;

use controller::Player;
use controller::event::{Game, Input, Output, Report, Ticket};
use perception::Frame;
use perception::live::{Answer, Vision};
use planner::{Decision, Planner};
use rig::Rig;
use serde::Deserialize;
use serde_json::{Value, json};
use tower::Seat;

use crate::format::{PROGRAM_VERSION, platform, stored_output, to_json, variant};
use crate::{Entry, Header, LogError, Narrator, Reader, Received, Tick};
pub use difference::Difference;
pub use error::ReplayError;
use second_opinion::SecondOpinion;
pub use setting::Setting;

pub struct Replayed {
    /// In the part that was replayed. For a whole log, as `jenga play` counted them.
    pub robot_moves: u32,
    /// Of today's player, for as long as it did what the recorded one did.
    pub digest: String,
    pub game_time: Duration,
    /// The log was whole, and was replayed to its end.
    pub complete: bool,
    /// How many differences there were of each kind.
    pub differences: BTreeMap<String, u64>,
    /// In a decision or a command. The replay is identical if there is none.
    pub first_difference: Option<Difference>,
    /// The first estimate that differed, which is the likely cause.
    pub first_estimate: Option<Difference>,
    /// The log's own version and platform, where they are not this program's.
    pub made_elsewhere: Option<String>,
    /// When today's player no longer asked for the recorded jobs, so that nothing later could be compared.
    pub lost_course_at: Option<Duration>,
    /// Why the log could not be read to its end.
    pub trouble: Option<LogError>,
}

pub struct Replay {
    players: Vec<Seat>,
    names: Vec<String>,
    player: Player,
    player_on_course: bool,
    /// None when the replay stops at the first difference.
    guide: Option<Player>,
    vision: Vision,
    planner: Planner,
    /// Results by ticket, waiting for the tick at which the recorded ones were delivered.
    answers: BTreeMap<u64, (&'static str, Option<Answer>)>,
    decisions: BTreeMap<u64, Decision>,
    second_opinion: SecondOpinion,
    same_version: bool,
    has_pictures: bool,
    found: Vec<Difference>,
    replayed: Replayed,
}

impl Replay {
    pub fn new(header: &Header, settings: &[Setting], stop_at_difference: bool) -> Result<Self, ReplayError> {
        let unplayable = |cause: &dyn ToString| ReplayError::Header(cause.to_string());
        let game = Game::deserialize(&header.game).map_err(|error| unplayable(&error))?;
        let recorded_rig = Rig::from_toml(&header.rig).map_err(|error| unplayable(&error))?;
        let rig =
            if settings.is_empty() { recorded_rig.clone() } else { setting::changed_rig(&recorded_rig, settings)? };
        let start = |rig| Player::new(rig, game.clone()).map_err(|error| unplayable(&error));
        let same_version = header.program_version == PROGRAM_VERSION;
        let origin = format!("jenga {} on {}", header.program_version.escape_debug(), header.platform.escape_debug());
        Ok(Self {
            players: game.players.clone(),
            names: game.names.clone(),
            player: start(&rig)?,
            player_on_course: true,
            guide: (!stop_at_difference).then(|| start(&recorded_rig)).transpose()?,
            vision: rig.vision(game.devices().servos),
            planner: rig.planner(game.players.len(), &game.experience),
            answers: BTreeMap::new(),
            decisions: BTreeMap::new(),
            second_opinion: SecondOpinion::new(&recorded_rig, &rig),
            same_version,
            has_pictures: !header.is_shared,
            found: Vec::new(),
            replayed: Replayed {
                robot_moves: 0,
                digest: String::new(),
                game_time: Duration::ZERO,
                complete: false,
                differences: BTreeMap::new(),
                first_difference: None,
                first_estimate: None,
                made_elsewhere: (!same_version || header.platform != platform()).then_some(origin),
                lost_course_at: None,
                trouble: None,
            },
        })
    }

    pub fn narrator(&self) -> Narrator {
        Narrator::new(self.players.clone()).with_names(self.names.clone())
    }

    /// `on_report` hears today's player while it is on course, and then the recorded one. `on_difference` is told each
    /// difference, and how many of its kind came before.
    pub fn run(
        mut self,
        log: Reader,
        mut on_report: impl FnMut(Duration, &Report),
        mut on_difference: impl FnMut(&Difference, u64),
    ) -> Replayed {
        for entry in log {
            match entry {
                Ok(Entry::Tick(tick)) => self.tick(&tick, &mut on_report),
                Ok(Entry::Result(result)) => self.result(&result),
                Ok(_) => {}
                Err(error) => (self.replayed.complete, self.replayed.trouble) = (false, Some(error)),
            }
            for difference in self.found.drain(..) {
                let count = self.replayed.differences.entry(difference.what.clone()).or_default();
                on_difference(&difference, *count);
                *count += 1;
                let Replayed { first_estimate, first_difference, .. } = &mut self.replayed;
                if difference.is_estimate() { first_estimate } else { first_difference }.get_or_insert(difference);
            }
            if self.guide.is_none() && self.replayed.first_difference.is_some() {
                break;
            }
        }
        Replayed { digest: self.player.digest(), ..self.replayed }
    }

    fn tick(&mut self, tick: &Tick, on_report: &mut impl FnMut(Duration, &Report)) {
        let now = tick.time();
        self.replayed.game_time = now;
        if self.replayed.lost_course_at.is_none() {
            self.play(tick, on_report);
        }
        if !self.player_on_course && self.guide.is_some() {
            tick.known_reports().for_each(|report| on_report(now, &report));
        }
        let by_robot = |moved: &Value| {
            moved["player"].as_u64().and_then(|index| self.players.get(index as usize)) == Some(&Seat::Robot)
        };
        let robot_moves = tick.reports().filter(|&(kind, report)| kind == "moved" && by_robot(report)).count();
        self.replayed.robot_moves += robot_moves as u32;
    }

    fn play(&mut self, tick: &Tick, on_report: &mut impl FnMut(Duration, &Report)) {
        let now = tick.time();
        let (inputs, recorded_inputs): (Vec<_>, Vec<_>) =
            tick.inputs.iter().filter_map(|received| self.deliver(now, received)).unzip();
        let mut outputs = self.guide.as_mut().map(|guide| guide.tick(now, recorded_inputs)).unwrap_or_default();
        if self.player_on_course {
            let todays = self.player.tick(now, inputs);
            self.compare(tick, &todays);
            if self.player_on_course {
                outputs = todays;
            }
        }
        if !self.player_on_course && self.guide.is_some() {
            let is_job = |output: &Value| matches!(variant(output).0, "vision" | "plan");
            let recorded_jobs = tick.outputs.iter().filter(|output| is_job(output)).cloned();
            let is_lost = !outputs.iter().map(stored_output).filter(is_job).eq(recorded_jobs);
            self.replayed.lost_course_at = is_lost.then_some(now);
        }
        for output in outputs {
            match output {
                Output::Vision { ticket, job } => {
                    drop(self.answers.insert(ticket.0, (job.name(), self.has_pictures.then(|| self.vision.run(&job)))))
                }
                Output::Plan { ticket, job } => drop(self.decisions.insert(ticket.0, self.planner.decide(&job))),
                Output::Report(report) if self.player_on_course => on_report(now, &report),
                Output::Report(Report::Probed { probed, samples }) => {
                    self.found.extend(self.second_opinion.judge(now, &probed, &samples));
                }
                _ => {}
            }
        }
    }

    /// The input for today's player and the one for the guide.
    fn deliver(&mut self, now: Duration, received: &Received) -> Option<(Input, Input)> {
        let input = match received {
            Received::Bytes { link, hex } => Input::Bytes { link: *link, bytes: hex.clone() },
            Received::LinkLost { link, cause } => Input::LinkLost { link: *link, cause: cause.clone() },
            Received::Frame { ticket, region, jpeg } => {
                Input::Frame { ticket: Ticket(*ticket), frame: Frame { region: *region, jpeg: jpeg.clone() } }
            }
            Received::Command(command) => Input::Command(command.clone()),
            Received::Vision { ticket, answer: recorded } => {
                let (job, answer) = self.answers.remove(ticket).or_else(|| self.never_asked(now, recorded))?;
                let answer = answer.or_else(|| Answer::deserialize(recorded).ok())?;
                self.found.extend(Difference::between(now, job, recorded, &to_json(&answer)));
                let recorded = Answer::deserialize(recorded).unwrap_or_else(|_| answer.clone());
                self.second_opinion.saw(&recorded, &answer);
                return Some([answer, recorded].map(|answer| Input::Vision { ticket: Ticket(*ticket), answer }).into());
            }
            Received::Plan { ticket, decision: recorded } => {
                let decision = self.decisions.remove(ticket).or_else(|| self.never_asked(now, recorded))?;
                self.found.extend(compare_decisions(now, recorded, &to_json(&decision)));
                let recorded = Decision::deserialize(recorded).unwrap_or_else(|_| decision.clone());
                self.second_opinion.planned(&recorded, &decision);
                return Some(
                    [decision, recorded].map(|decision| Input::Plan { ticket: Ticket(*ticket), decision }).into(),
                );
            }
        };
        Some((input.clone(), input))
    }

    fn never_asked<T>(&mut self, now: Duration, recorded: &Value) -> Option<T> {
        self.found.push(Difference::whole(now, "job", recorded.clone(), Value::Null));
        None
    }

    fn compare(&mut self, tick: &Tick, outputs: &[Output]) {
        let (now, todays) = (tick.time(), outputs.iter().map(stored_output).collect::<Vec<_>>());
        if todays == tick.outputs {
            return;
        }
        for (recorded, replayed) in side_by_side(reports(&tick.outputs), reports(&todays)) {
            let verdict = |report: &Value| report["probed"]["probed"]["verdict"].clone();
            let kind = match variant(if recorded.is_null() { replayed } else { recorded }).0 {
                "probed" if verdict(recorded) != verdict(replayed) => "verdict",
                kind => kind,
            };
            self.found.extend(Difference::between(now, kind, recorded, replayed));
        }
        let mut pairs = side_by_side(commands(&tick.outputs), commands(&todays));
        if let Some((recorded, replayed)) = pairs.find(|(old, new)| Difference::between(now, "", old, new).is_some()) {
            self.found.push(Difference::whole(now, "command", recorded.clone(), replayed.clone()));
            self.player_on_course = false;
        }
    }

    fn result(&mut self, result: &Value) {
        self.replayed.complete = true;
        self.replayed.robot_moves = u32::deserialize(&result["robot_moves"]).unwrap_or(self.replayed.robot_moves);
        // Each version may compute the digest in its own way.
        if self.same_version && self.replayed.first_difference.is_none() {
            let (now, digest) = (self.replayed.game_time, json!(self.player.digest()));
            self.found.extend(Difference::between(now, "digest", &result["digest"], &digest));
        }
    }
}

fn compare_decisions(now: Duration, recorded: &Value, replayed: &Value) -> Option<Difference> {
    let slots = |decision: &Value| ["take", "place"].map(|end| decision["attempt"][end].clone());
    let brief = |decision: &Value| {
        let [take, place] = slots(decision);
        json!({ "take": take, "place": place, "why": decision["reason"] })
    };
    if slots(recorded) == slots(replayed) {
        Difference::between(now, "plan", recorded, replayed)
    } else {
        Some(Difference::whole(now, "choice", brief(recorded), brief(replayed)))
    }
}

/// Without the names of steps, which are wording and decide nothing.
fn reports(outputs: &[Value]) -> Vec<&Value> {
    outputs.iter().filter_map(|output| output.get("report")).filter(|report| variant(report).0 != "doing").collect()
}

fn commands(outputs: &[Value]) -> Vec<&Value> {
    outputs.iter().filter(|output| output.get("report").is_none()).collect()
}

/// Pairs to the end of the longer list, with null for what the shorter lacks.
fn side_by_side<'a>(left: Vec<&'a Value>, right: Vec<&'a Value>) -> impl Iterator<Item = (&'a Value, &'a Value)> {
    let at = |list: &[&'a Value], index: usize| list.get(index).copied().unwrap_or(&Value::Null);
    (0..left.len().max(right.len())).map(move |index| (at(&left, index), at(&right, index)))
}
