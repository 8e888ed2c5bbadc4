//! A game from start to end: the robot plays its turns, and referees the others.

use referee::{GameResult, Play, Referee};
use tower::{GameEnd, Seat};

use super::clock::GameClock;
use super::refereeing::{Refereeing, let_hands_leave, make_way, publish, survey_from_one_side, watch_people};
use super::tower_checks::flaw_in_new;
use crate::event::{Activity, Choice, Command, Game, Halt, Outcome, Question};
use crate::robot::{Robot, Step};
use crate::routines::perform;
use crate::skills::count::{accepts_count, recount};
use crate::skills::ending::shut_down;
use crate::skills::identify::{identify, read_blocks};
use crate::skills::look::survey;
use crate::skills::park::{park, wake};
use crate::skills::recover::despite_faults;
use crate::skills::turn::play_turn;

pub async fn play(mut robot: Robot, game: Game) -> Outcome {
    let robot = &mut robot;
    let (clock, mut loser) = (GameClock::default(), None);
    let played = match &game.routine {
        None => {
            clock
                .run_during(robot.cx.clone(), robot.eyes.clone(), play_and_park(robot, &game, &clock, &mut loser))
                .await
        }
        Some(routine) => perform(robot, routine).await.map(|()| GameEnd::Done),
    };
    let mut end = played.unwrap_or_else(|halt| match halt {
        Halt::Fault(cause) => {
            robot.cx.hold((*cause).clone());
            robot.cx.report_fault(*cause);
            GameEnd::Fault
        }
        Halt::Abandoned => GameEnd::Fault,
        Halt::Stopped => GameEnd::Stopped,
        Halt::Collapse => GameEnd::Collapse,
    });
    if let Err(cause) = shut_down(robot).await {
        robot.cx.report_fault(*cause);
        end = GameEnd::Fault;
    }
    Outcome {
        end,
        robot_moves: robot.belief.moves,
        layers: robot.belief.tower().layout().height(),
        probes: robot.belief.probes,
        loser,
    }
}

/// The loser stands even if the arm then fails to park.
async fn play_and_park(robot: &mut Robot, game: &Game, clock: &GameClock, loser: &mut Option<usize>) -> Step<GameEnd> {
    let has_robot = game.devices().servos;
    if has_robot {
        despite_faults(robot, async |robot| {
            robot.motion.start_cool().await?;
            wake(&robot.cx, &mut robot.motion, &robot.belief).await
        })
        .await?;
    }
    find_tower(robot, game).await?;
    let verdict = take_turns(robot, game, clock).await?;
    *loser = verdict.loser;
    if has_robot {
        if game.players.contains(&Seat::Human) {
            despite_faults(robot, async |robot| let_hands_leave(&robot.cx, clock).await).await?;
        }
        despite_faults(robot, async |robot| park(&robot.cx, &mut robot.motion, &robot.belief).await).await?;
    }
    Ok(verdict.end)
}

async fn find_tower(robot: &mut Robot, game: &Game) -> Step {
    loop {
        if game.devices().servos {
            despite_faults(robot, survey).await?;
        } else {
            despite_faults(robot, async |robot| {
                survey_from_one_side(&robot.cx, &mut robot.eyes, &mut robot.belief).await
            })
            .await?;
        }
        if !game.checks_tower {
            if accepts_count(robot, game).await? {
                return Ok(());
            }
            continue;
        }
        let (question, start) = match flaw_in_new(&robot.belief.tower(), robot.motion.rig.blocks.count) {
            Some(flaw) => (Question::TowerIsFlawed(flaw), Choice::StartAnyway),
            None => (Question::TowerIsReady { first_player: game.name(game.first_player).to_string() }, Choice::Start),
        };
        let options = [Choice::LookAgain, start];
        let ask = async |robot: &mut Robot| robot.cx.ask(question.clone(), &options).await;
        if despite_faults(robot, ask).await? != Choice::LookAgain {
            robot.belief.blocks_in_play = robot.belief.tower().blocks.len();
            return Ok(());
        }
    }
}

async fn take_turns(robot: &mut Robot, game: &Game, clock: &GameClock) -> Step<GameResult> {
    let has_played_enough = |robot: &Robot| game.max_moves.is_some_and(|limit| robot.belief.moves >= limit);
    let out_of_moves = GameResult { end: GameEnd::MaxMoves, loser: None };
    if game.players.is_empty() || has_played_enough(robot) {
        return Ok(out_of_moves);
    }
    let variant = robot.motion.rig.play.variant;
    let terms = game.terms(variant, identify(robot, game.devices().servos).await?);
    let judge = Referee::new(&terms, robot.motion.rig.play.rules(), robot.belief.tower().layout(), clock.now.get());
    let mut referee = Refereeing::new(judge, clock, game.devices().servos, robot.motion.can_turn_table());
    if referee.judge.is_persons_turn() && referee.must_stand_back {
        // Nobody is told to begin while the table still turns.
        despite_faults(robot, async |robot| make_way(&mut robot.motion, &robot.eyes, &robot.belief).await).await?;
        referee.must_stand_back = false;
    }
    loop {
        publish(&robot.cx, &mut robot.eyes, &mut robot.belief, &mut referee);
        let is_cut_short = has_played_enough(robot) && !referee.judge.is_move_open();
        if let Some(verdict) = referee.judge.result().or(is_cut_short.then_some(out_of_moves)) {
            referee.judge.close_bank();
            publish(&robot.cx, &mut robot.eyes, &mut robot.belief, &mut referee);
            return Ok(verdict);
        }
        referee.judge.tick(clock.now.get());
        if !robot.eyes.sees_hand() && referee.judge.take_wish_to_read() {
            let read = async |robot: &mut Robot| {
                read_blocks(&robot.eyes, &robot.belief, vec![robot.eyes.view(robot.eyes.whole()).await?], variant).await
            };
            referee.judge.see_blocks(&despite_faults(robot, read).await?);
        }
        let played = if referee.judge.robot_may_start() {
            play_own_turn(robot, game, &mut referee).await
        } else {
            despite_faults(robot, async |robot| watch_people(robot, &mut referee).await).await
        };
        match played {
            Err(Halt::Collapse) => referee.judge.collapse(clock.now.get()),
            played => played?,
        }
    }
}

async fn play_own_turn(robot: &mut Robot, game: &Game, referee: &mut Refereeing<'_>) -> Step {
    publish(&robot.cx, &mut robot.eyes, &mut robot.belief, referee);
    let (clock, deadline) = (referee.clock, referee.judge.deadline());
    clock.interrupt_at.set(deadline);
    let has_helper = game.players.contains(&Seat::Human) || !robot.motion.rig.play.restack || !robot.motion.has_jaws();
    if !has_helper {
        despite_faults(robot, recount).await?;
    }
    let taken = play_turn(robot, referee.judge.player(), has_helper).await;
    let is_late = clock.interrupt_at.take() != deadline;
    let (now, judge) = (clock.now.get(), &mut referee.judge);
    let mut requests = std::mem::take(&mut *robot.cx.requests());
    let stakes: Vec<_> = requests.iter().filter(|request| matches!(request, Command::Stake(_))).cloned().collect();
    requests.retain(|request| request.interrupts_robot() && !(is_late && *request == Command::Resign));
    match taken? {
        Some(taken) => {
            judge.hear_robots_colour(robot.belief.names);
            judge.robot_played(now, Play { from: taken.from, to: taken.to }, robot.belief.tower().layout());
            // Whoever took a block from the jaws is at the tower, so the arm keeps still.
            referee.must_stand_back = taken.to.is_some() && robot.motion.has_jaws();
            if requests.iter().any(|request| matches!(request, Command::CorrectTower(_))) {
                robot.cx.doing(Activity::IgnoringCorrection);
                requests.retain(|request| !matches!(request, Command::CorrectTower(_)));
            }
        }
        None if requests.is_empty() => judge.robot_gave_up(now),
        None => referee.must_stand_back = true,
    }
    requests.into_iter().chain(stakes).for_each(|request| referee.hear(request));
    Ok(())
}
