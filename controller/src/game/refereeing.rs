//! Watching people's turns: looks and requests go to the judge, and its rulings to everyone else.

use std::f64::consts::FRAC_PI_2;
use std::time::Duration;

use perception::live::{Answer, Change, Job, Sighting, View};
use planner::News;
use referee::{Look, Referee, Seen};
use rig::TICK;

use super::clock::GameClock;
use super::tower_checks::{conformed, is_face_on};
use crate::event::{Activity, Command, Fault, Report};
use crate::robot::{Belief, Context, Eyes, Motion, Robot, Step};
use crate::skills::look::{believe, inspect, turn_corner_to_camera};

/// Between looks while a ruling hangs on them or the tower has stirred, and otherwise.
const KEEN_PERIOD: Duration = Duration::from_secs(1);
const IDLE_PERIOD: Duration = Duration::from_secs(4);
/// Between looks past a hand, when one person may follow another at once.
const TRAILING_PERIOD: Duration = Duration::from_secs(2);
/// Between the slow looks that find every layer again.
const AFRESH_PERIOD: Duration = Duration::from_secs(4);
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
    pub clock: &'a GameClock,
    has_robot: bool,
    can_turn_table: bool,
    /// Whether the arm has yet to get out of people's way.
    pub must_stand_back: bool,
    wants_table_turned: bool,
    looked_at: Duration,
    looked_afresh_at: Option<Duration>,
    /// The latest look that found a tower, until it is believed.
    sighting: Option<Sighting>,
}

impl<'a> Refereeing<'a> {
    pub fn new(judge: Referee, clock: &'a GameClock, has_robot: bool, has_turntable: bool) -> Self {
        let looked_at = clock.now.get();
        Self {
            judge,
            clock,
            has_robot,
            must_stand_back: has_robot,
            can_turn_table: has_robot && has_turntable,
            wants_table_turned: false,
            looked_at,
            looked_afresh_at: None,
            sighting: None,
        }
    }

    pub fn hear(&mut self, request: Command) {
        let now = self.clock.now.get();
        match request {
            Command::Resign => self.judge.resign(),
            Command::Answer(option) => self.judge.answer(now, option),
            Command::CorrectTower(layout) => self.judge.correct_tower(now, layout),
            Command::CorrectTurn(player) => self.judge.correct_turn(now, player),
            Command::CorrectBlock(slot, block) => self.judge.correct_block(slot, block),
            Command::Stake(stake) => self.judge.stake(stake),
            Command::TurnTable => self.wants_table_turned = self.can_turn_table,
            Command::Hint | Command::Stop | Command::Hold | Command::Resume => {}
        }
    }

    fn is_look_due(&self, hand: bool) -> bool {
        let now = self.clock.now.get();
        let is_keen = !hand && (self.judge.is_deciding(now) || self.clock.stirred_at.get() > self.looked_at);
        let period = match hand && self.judge.is_between_people() {
            true => TRAILING_PERIOD,
            false if is_keen => KEEN_PERIOD,
            false => IDLE_PERIOD,
        };
        now >= self.looked_at + period
    }
}

/// Referees until it is the robot's move, a move has been ruled on, or the game is decided.
pub async fn watch_people(robot: &mut Robot, referee: &mut Refereeing<'_>) -> Step {
    if !referee.has_robot && robot.eyes.was_bumped() {
        survey_from_one_side(&robot.cx, &mut robot.eyes, &mut robot.belief).await?;
    }
    referee.judge.face_like(&robot.belief.tower().layout());
    if referee.must_stand_back {
        make_way(&mut robot.motion, &robot.eyes, &robot.belief).await?;
        referee.must_stand_back = false;
    }
    let was_open = referee.judge.is_move_open();
    let mut clear_wanted_at = None;
    loop {
        hear_people(&robot.cx, &mut robot.eyes, &mut robot.belief, referee).await?;
        let (judge, now) = (&referee.judge, referee.clock.now.get());
        if judge.result().is_some() || (was_open && !judge.is_move_open()) {
            return Ok(());
        }
        let wants_motion = judge.robot_may_start() || judge.wants_all_round(now) || referee.wants_table_turned;
        clear_wanted_at = clear_wanted_at.or(Some(now)).filter(|_| wants_motion);
        let hand = robot.eyes.sees_hand();
        if clear_wanted_at.is_some_and(|since| !hand && is_clear(referee.clock, since)) {
            if judge.robot_may_start() {
                return Ok(());
            } else if std::mem::take(&mut referee.wants_table_turned) {
                turn_a_quarter(&robot.cx, &robot.motion).await?;
            } else {
                look_all_round(robot, referee).await?;
            }
        } else if referee.is_look_due(hand) {
            look_from_one_side(&robot.cx, &mut robot.eyes, &mut robot.belief, referee).await?;
        } else {
            robot.cx.wait(TICK).await?;
        }
    }
}

/// Takes the arm out of people's way, and shows the camera a corner.
pub async fn make_way(motion: &mut Motion, eyes: &Eyes, belief: &Belief) -> Step {
    motion.stand_back().await?;
    turn_corner_to_camera(motion, eyes, belief);
    motion.settle_in_view().await
}

/// People reach for a tower once its game is over. A heap can pass for a hand, which is then the guard's affair.
pub async fn let_hands_leave(cx: &Context, clock: &GameClock) -> Step {
    let since = clock.now.get();
    cx.until(|| (is_clear(clock, since) || clock.now.get() >= since + LONGEST_STIR).then_some(())).await
}

/// Tells the judge of hands, requests and the time, and publishes its rulings.
async fn hear_people(cx: &Context, eyes: &mut Eyes, belief: &mut Belief, referee: &mut Refereeing<'_>) -> Step {
    let now = referee.clock.now.get();
    if eyes.scene().intruder {
        referee.judge.see_hand(now);
    }
    let requests = std::mem::take(&mut *cx.requests());
    let wants_hint = requests.contains(&Command::Hint) && referee.judge.is_persons_turn();
    if requests.contains(&Command::TurnTable) && !referee.can_turn_table {
        cx.doing(Activity::HavingNoTable);
    }
    requests.into_iter().for_each(|request| referee.hear(request));
    referee.judge.tick(now);
    referee.wants_table_turned &= referee.judge.is_persons_turn();
    publish(cx, eyes, belief, referee);
    if wants_hint { give_hint(belief).await } else { Ok(()) }
}

/// Passes the judge's rulings on to people, the planner and the robot's own belief.
pub fn publish(cx: &Context, eyes: &mut Eyes, belief: &mut Belief, referee: &mut Refereeing<'_>) {
    for ruling in referee.judge.take_rulings().into_iter().map(Report::from) {
        match &ruling {
            Report::Identified(blocks) => belief.blocks = blocks.clone(),
            Report::Order(order) => belief.order = Some(*order),
            _ => {}
        }
        let (news, layout) = match &ruling {
            Report::Moved { made, layout, .. } => (News::Moved(*made), layout),
            Report::LaidAside { from, layout, .. } => (News::LaidAside(*from), layout),
            Report::Corrected { layout, .. } => (News::Corrected, layout),
            _ => {
                cx.report(ruling);
                continue;
            }
        };
        belief.news.push(news);
        believe_as_ruled(eyes, belief, referee.sighting.take(), layout);
        cx.report(ruling);
    }
}

/// Finds the tower from nothing, where there is no table to turn.
pub async fn survey_from_one_side(cx: &Context, eyes: &mut Eyes, belief: &mut Belief) -> Step {
    cx.doing(Activity::LookingFromOneSide);
    let mut cause = String::new();
    for _ in 0..SURVEY_TRIES {
        match eyes.ask(Job::Survey { views: vec![view_now(eyes).await?] }).await? {
            Answer::Tower(sighting) => {
                if is_face_on(&sighting.tower, &sighting.table_from_camera) {
                    tracing::warn!(
                        "the camera sees little but one face, and will miss moves. Turn a corner toward it, and start again."
                    );
                }
                believe(eyes, belief, sighting);
                eyes.forget_bump();
                return Ok(());
            }
            Answer::Unable(why) => cause = why,
            _ => {}
        }
        cx.wait(KEEN_PERIOD).await?;
    }
    Err(Fault::TowerUnseen(Some(cause)).into())
}

fn believe_as_ruled(eyes: &mut Eyes, belief: &mut Belief, sighting: Option<Sighting>, layout: &tower::Layout) {
    if let Some(sighting) = sighting {
        believe(eyes, belief, Sighting { tower: conformed(sighting.tower, layout), ..sighting });
    } else if belief.tower().layout() != *layout {
        let tower = conformed(belief.tower(), layout);
        belief.replace_tower(tower);
    }
}

/// Unlike the robot's own looks, this does not wait for a hand to leave.
async fn view_now(eyes: &Eyes) -> Step<View> {
    eyes.view(eyes.whole()).await
}

async fn look_from_one_side(cx: &Context, eyes: &mut Eyes, belief: &mut Belief, referee: &mut Refereeing<'_>) -> Step {
    let (began, hand) = (referee.clock.now.get(), eyes.sees_hand());
    let views = vec![view_now(eyes).await?];
    let look =
        async |job| eyes.ask(job).await.map(|answer| if let Answer::Tower(seen) = answer { Some(seen) } else { None });
    let mut sighting = look(Job::Look { views: views.clone(), expected: belief.tower(), unsure: Vec::new() }).await?;
    let is_alone = !hand && referee.clock.hand_at.get() < Some(began);
    // People drag and twist the upper layers, which then seem to have lost blocks.
    if let Some(change) = sighting.as_ref().map(|seen| seen.change.clone()).filter(|it| is_alone && it.exceeds_a_move())
        && (change == Change::Collapsed || referee.looked_afresh_at.is_none_or(|at| began >= at + AFRESH_PERIOD))
    {
        referee.looked_afresh_at = Some(began);
        match look(Job::LookAfresh { views, expected: belief.tower() }).await? {
            Some(seen) if seen.change.size() < change.size() => {
                belief.replace_tower(conformed(seen.tower.clone(), &belief.tower().layout()));
                sighting = Some(seen);
            }
            None if change == Change::Collapsed => sighting = None,
            _ => {}
        }
    }
    show_judge(cx, eyes, belief, referee, Observation { began, sighting, hand, all_round: false });
    Ok(())
}

/// People leave the blocks that they tapped sticking out, on any side.
async fn look_all_round(robot: &mut Robot, referee: &mut Refereeing<'_>) -> Step {
    robot.cx.doing(Activity::InspectingMove);
    let began = referee.clock.now.get();
    let sighting = Some(inspect(&robot.motion, &robot.eyes, &robot.belief).await?);
    let observation = Observation { began, sighting, hand: false, all_round: true };
    show_judge(&robot.cx, &mut robot.eyes, &mut robot.belief, referee, observation);
    if referee.judge.robot_may_start() {
        believe_as_ruled(&mut robot.eyes, &mut robot.belief, referee.sighting.take(), referee.judge.layout());
    }
    Ok(())
}

struct Observation {
    began: Duration,
    sighting: Option<Sighting>,
    /// Whether a hand was in view when it began.
    hand: bool,
    all_round: bool,
}

fn show_judge(
    cx: &Context,
    eyes: &mut Eyes,
    belief: &mut Belief,
    referee: &mut Refereeing<'_>,
    Observation { began, sighting, hand, all_round }: Observation,
) {
    let now = referee.clock.now.get();
    let hand_at = referee.clock.hand_at.get().filter(|&at| at >= began);
    hand_at.into_iter().for_each(|at| referee.judge.see_hand(at));
    let (seen, doubtful) = match &sighting {
        Some(Sighting { change: Change::Collapsed, .. }) => (Seen::Collapsed, Vec::new()),
        Some(Sighting { tower, doubtful, .. }) => (Seen::Tower(tower.layout()), doubtful.clone()),
        None => (Seen::Hidden, Vec::new()),
    };
    let (with_hand, block_on_table) = (hand || hand_at.is_some(), eyes.scene().fallen_block);
    let change = sighting.as_ref().map(|sighting| &sighting.change);
    tracing::debug!(
        "{:.1} s of play: {change:?}, doubting {doubtful:?}; {with_hand} {block_on_table}",
        now.as_secs_f64()
    );
    if matches!(seen, Seen::Tower(_)) && !with_hand {
        referee.sighting = sighting;
    }
    referee.looked_at = now;
    let stirred_at = referee.clock.stirred_at.get();
    referee.judge.see(now, Look { seen, doubtful, block_on_table, with_hand, stirred_at, all_round });
    publish(cx, eyes, belief, referee);
}

async fn give_hint(belief: &mut Belief) -> Step {
    belief.plan(Vec::new()).await.map(|decision| belief.announce(&decision))
}

/// At the end of the table's travel, three quarters back come to the same.
async fn turn_a_quarter(cx: &Context, motion: &Motion) -> Step {
    cx.doing(Activity::TurningTable);
    let onward_rad = motion.table_rad() + FRAC_PI_2;
    let has_room = onward_rad <= motion.rig.table_travel_rad();
    motion.turn_table(if has_room { onward_rad } else { onward_rad - 4.0 * FRAC_PI_2 });
    motion.settle_in_view().await?;
    cx.doing(Activity::WaitingForMove);
    Ok(())
}

/// The camera misses some hands, but few that leave the picture of the tower still.
fn is_clear(clock: &GameClock, waiting_since: Duration) -> bool {
    let now = clock.now.get();
    clock.hand_at.get().is_none_or(|at| now >= at + HANDS_OFF_FOR)
        && (now >= clock.stirred_at.get() + STILL_FOR || now >= waiting_since + LONGEST_STIR)
}
