//! Watching people's turns: looks and requests go to the judge, and its rulings to everyone else.

use std::f64::consts::FRAC_PI_2;
use std::time::Duration;

use perception::Region;
use perception::live::{Answer, Change, Job, Sighting, View};
use planner::News;
use referee::{Look, Referee, Seen};
use rig::TICK;

use super::belief::{conformed, is_face_on};
use super::pulse::Pulse;
use crate::body::Halt;
use crate::event::{Command, Report};
use crate::robot::{Robot, Step};

/// Between looks while a ruling hangs on them or the tower has stirred, and otherwise.
const KEEN_PERIOD: Duration = Duration::from_secs(1);
const IDLE_PERIOD: Duration = Duration::from_secs(4);
/// Between looks past a hand, when one person may follow another at once.
const TRAILING_PERIOD: Duration = Duration::from_secs(2);
/// Nothing starts to move until no hand has been seen for this long, and the tower has been still for this long.
const HANDS_OFF_FOR: Duration = Duration::from_secs(2);
const STILL_FOR: Duration = Duration::from_secs(1);
/// A tower that seems to stir for this long with no hand in sight is under a flickering light.
const LONGEST_STIR: Duration = Duration::from_secs(30);
/// A passer-by spoils one picture, not several.
const SURVEY_TRIES: usize = 3;

/// The judge, and what it takes to keep it informed.
pub struct Refereeing<'a> {
    pub judge: Referee,
    pub pulse: &'a Pulse,
    /// Whether there is an arm and a turntable.
    has_robot: bool,
    /// Whether the arm has yet to get out of people's way.
    pub must_stand_back: bool,
    wants_table_turned: bool,
    looked_at: Duration,
    /// The latest look that found a tower, until it is believed.
    sighting: Option<Sighting>,
}

impl<'a> Refereeing<'a> {
    pub fn new(judge: Referee, pulse: &'a Pulse, has_robot: bool) -> Self {
        let looked_at = pulse.now.get();
        Self {
            judge,
            pulse,
            has_robot,
            must_stand_back: has_robot,
            wants_table_turned: false,
            looked_at,
            sighting: None,
        }
    }

    pub fn hear(&mut self, request: Command) {
        let now = self.pulse.now.get();
        match request {
            Command::Resign => self.judge.resign(),
            Command::Answer(option) => self.judge.answer(now, option),
            Command::CorrectTower(layout) => self.judge.correct_tower(now, layout),
            Command::CorrectTurn(player) => self.judge.correct_turn(now, player),
            Command::TurnTable => self.wants_table_turned = self.has_robot,
            Command::Hint | Command::Stop | Command::Hold | Command::Resume => {}
        }
    }

    fn is_look_due(&self, hand: bool) -> bool {
        let now = self.pulse.now.get();
        let is_keen = !hand && (self.judge.is_deciding(now) || self.pulse.stirred_at.get() > self.looked_at);
        let period = match hand && self.judge.is_between_people() {
            true => TRAILING_PERIOD,
            false if is_keen => KEEN_PERIOD,
            false => IDLE_PERIOD,
        };
        now >= self.looked_at + period
    }
}

impl Robot {
    /// Referees until it is the robot's move, a move has been ruled on, or the game is decided.
    pub(in crate::robot) async fn watch_people(&mut self, referee: &mut Refereeing<'_>) -> Step {
        if !referee.has_robot && self.body().lookout.expects_bump {
            self.survey_from_one_side().await?;
        }
        referee.judge.face_like(&self.tower().layout());
        if referee.must_stand_back {
            self.make_way().await?;
            referee.must_stand_back = false;
        }
        let was_open = referee.judge.is_move_open();
        let mut clear_wanted_at = None;
        loop {
            self.hear_people(referee).await?;
            let (judge, now) = (&referee.judge, referee.pulse.now.get());
            if judge.result().is_some() || (was_open && !judge.is_move_open()) {
                return Ok(());
            }
            let wants_motion = judge.robot_may_start() || judge.wants_all_round(now) || referee.wants_table_turned;
            clear_wanted_at = clear_wanted_at.or(Some(now)).filter(|_| wants_motion);
            let hand = self.body().sees_hand();
            if clear_wanted_at.is_some_and(|since| !hand && is_clear(referee.pulse, since)) {
                if judge.robot_may_start() {
                    return Ok(());
                } else if std::mem::take(&mut referee.wants_table_turned) {
                    self.turn_a_quarter().await?;
                } else {
                    self.look_all_round(referee).await?;
                }
            } else if referee.is_look_due(hand) {
                self.look_from_one_side(referee).await?;
            } else {
                self.wait(TICK).await?;
            }
        }
    }

    /// Takes the arm out of people's way, and shows the camera a corner.
    pub(in crate::robot) async fn make_way(&mut self) -> Step {
        self.stand_back().await?;
        self.turn_corner_to_camera();
        self.settle_in_view().await
    }

    /// People reach for a tower once its game is over. A heap can pass for a hand, which is then the guard's affair.
    pub(in crate::robot) async fn let_hands_leave(&self, pulse: &Pulse) -> Step {
        let since = pulse.now.get();
        self.until(|_| (is_clear(pulse, since) || pulse.now.get() >= since + LONGEST_STIR).then_some(())).await
    }

    /// Tells the judge of hands, requests and the time, and publishes its rulings.
    async fn hear_people(&mut self, referee: &mut Refereeing<'_>) -> Step {
        let now = referee.pulse.now.get();
        if self.body().lookout.scene.intruder {
            referee.judge.see_hand(now);
        }
        let requests = std::mem::take(&mut self.body().requests);
        let wants_hint = requests.contains(&Command::Hint) && referee.judge.is_persons_turn();
        if requests.contains(&Command::TurnTable) && !referee.has_robot {
            self.doing("there is no turntable in this game");
        }
        requests.into_iter().for_each(|request| referee.hear(request));
        referee.judge.tick(now);
        referee.wants_table_turned &= referee.judge.is_persons_turn();
        self.publish(referee);
        if wants_hint { self.give_hint().await } else { Ok(()) }
    }

    /// Passes the judge's rulings on to people, the planner and the robot's own belief.
    pub(in crate::robot) fn publish(&mut self, referee: &mut Refereeing<'_>) {
        for ruling in referee.judge.take_rulings().into_iter().map(Report::from) {
            let (news, layout) = match &ruling {
                Report::Moved { made, layout, .. } => (News::Moved(*made), layout),
                Report::LaidAside { from, layout, .. } => (News::LaidAside(*from), layout),
                Report::Corrected { layout, .. } => (News::Corrected, layout),
                _ => {
                    self.report(ruling);
                    continue;
                }
            };
            self.news.push(news);
            self.believe_as_ruled(referee.sighting.take(), layout);
            self.report(ruling);
        }
    }

    /// Finds the tower from nothing, where there is no table to turn.
    pub(in crate::robot) async fn survey_from_one_side(&mut self) -> Step {
        self.doing("looking at the tower");
        let mut cause = String::new();
        for _ in 0..SURVEY_TRIES {
            match self.ask(Job::Survey { views: vec![self.view_now().await?] }).await? {
                Answer::Tower(sighting) => {
                    if is_face_on(&sighting.tower, &sighting.table_from_camera) {
                        tracing::warn!(
                            "the camera sees little but one face, and will miss moves. Turn a corner toward it, and start again."
                        );
                    }
                    self.believe(sighting);
                    self.body().lookout.expects_bump = false;
                    return Ok(());
                }
                Answer::Unable(why) => cause = why,
                _ => {}
            }
            self.wait(KEEN_PERIOD).await?;
        }
        Err(Halt::Fault(format!("cannot see the tower: {cause}")))
    }

    fn believe_as_ruled(&mut self, sighting: Option<Sighting>, layout: &tower::Layout) {
        if let Some(sighting) = sighting {
            self.believe(Sighting { tower: conformed(sighting.tower, layout), ..sighting });
        } else if self.tower().layout() != *layout {
            self.body().tower = conformed(self.tower(), layout);
            self.report(Report::Saw(self.tower()));
        }
    }

    /// Unlike the robot's own looks, this does not wait for a hand to leave.
    async fn view_now(&self) -> Step<View> {
        let frame = self.frame(Region::whole(&self.camera.intrinsics)).await?;
        Ok(self.body().view(frame))
    }

    async fn look_from_one_side(&mut self, referee: &mut Refereeing<'_>) -> Step {
        let (began, hand) = (referee.pulse.now.get(), self.body().sees_hand());
        let views = vec![self.view_now().await?];
        let answer = self.ask(Job::Look { views, expected: self.tower(), unsure: Vec::new() }).await?;
        let sighting = if let Answer::Tower(sighting) = answer { Some(sighting) } else { None };
        self.show_judge(referee, began, sighting, hand, false);
        Ok(())
    }

    /// People leave the blocks that they tapped sticking out, on any side.
    async fn look_all_round(&mut self, referee: &mut Refereeing<'_>) -> Step {
        self.doing("turning the table to look at the tower");
        let began = referee.pulse.now.get();
        let sighting = self.inspect().await?;
        self.show_judge(referee, began, Some(sighting), false, true);
        if referee.judge.robot_may_start() {
            self.believe_as_ruled(referee.sighting.take(), referee.judge.layout());
        }
        Ok(())
    }

    fn show_judge(
        &mut self,
        referee: &mut Refereeing<'_>,
        began: Duration,
        sighting: Option<Sighting>,
        hand: bool,
        all_round: bool,
    ) {
        let now = referee.pulse.now.get();
        let hand_at = referee.pulse.hand_at.get().filter(|&at| at >= began);
        hand_at.into_iter().for_each(|at| referee.judge.see_hand(at));
        let (seen, doubtful) = match &sighting {
            Some(Sighting { change: Change::Collapsed, .. }) => (Seen::Collapsed, Vec::new()),
            Some(Sighting { tower, doubtful, .. }) => (Seen::Tower(tower.layout()), doubtful.clone()),
            None => (Seen::Hidden, Vec::new()),
        };
        let (with_hand, block_on_table) = (hand || hand_at.is_some(), self.body().lookout.scene.fallen_block);
        let change = sighting.as_ref().map(|sighting| &sighting.change);
        tracing::debug!(
            "{:.1} s of play: {change:?}, doubting {doubtful:?}; {with_hand} {block_on_table}",
            now.as_secs_f64()
        );
        if matches!(seen, Seen::Tower(_)) && !with_hand {
            referee.sighting = sighting;
        }
        referee.looked_at = now;
        let stirred_at = referee.pulse.stirred_at.get();
        referee.judge.see(now, Look { seen, doubtful, block_on_table, with_hand, stirred_at, all_round });
        self.publish(referee);
    }

    async fn give_hint(&mut self) -> Step {
        let job = planner::Job { news: std::mem::take(&mut self.news), tower: self.tower(), out_of_reach: Vec::new() };
        let ticket = self.body().mail.ask_planner(job);
        let decision = self.until(|body| body.mail.decisions.remove(&ticket)).await?;
        self.report(Report::Decided(decision));
        Ok(())
    }

    /// At the end of the table's travel, three quarters back come to the same.
    async fn turn_a_quarter(&self) -> Step {
        self.doing("turning the table");
        let onward_rad = self.body().table.at.x + FRAC_PI_2;
        let has_room = onward_rad <= self.rig.table_travel_rad();
        self.turn_table(if has_room { onward_rad } else { onward_rad - 4.0 * FRAC_PI_2 });
        self.settle_in_view().await?;
        self.doing("waiting for a person's move");
        Ok(())
    }
}

/// The camera misses some hands, but few that leave the picture of the tower still.
fn is_clear(pulse: &Pulse, waiting_since: Duration) -> bool {
    let now = pulse.now.get();
    pulse.hand_at.get().is_none_or(|at| now >= at + HANDS_OFF_FOR)
        && (now >= pulse.stirred_at.get() + STILL_FOR || now >= waiting_since + LONGEST_STIR)
}
