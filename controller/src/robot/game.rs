//! A game from start to end: the robot plays its turns, and referees the others.

use std::rc::Rc;

use referee::{GameResult, Play, Referee};
use tower::{GameEnd, Seat};

use super::opponent::{Pulse, Refereeing, flaw_in_new};
use super::{Robot, Step};
use crate::body::Halt;
use crate::event::{Command, Game, Outcome, Report};

impl Robot {
    pub async fn play(mut self, game: Game) -> Outcome {
        let (body, pulse, mut loser) = (Rc::clone(&self.body), Pulse::default(), None);
        let played = match &game.routine {
            None => pulse.beat_during(&body, self.play_and_park(&game, &pulse, &mut loser)).await,
            Some(routine) => self.perform(routine).await.map(|()| GameEnd::Done),
        };
        let mut end = played.unwrap_or_else(|halt| match halt {
            Halt::Fault(cause) => {
                self.body().fault(cause.clone());
                self.report(Report::Fault(cause));
                GameEnd::Fault
            }
            Halt::Abandoned => GameEnd::Fault,
            Halt::Stopped => GameEnd::Stopped,
            Halt::Collapse => GameEnd::Collapse,
        });
        if let Err(cause) = self.shut_down().await {
            self.report(Report::Fault(cause.into()));
            end = GameEnd::Fault;
        }
        Outcome { end, robot_moves: self.moves, layers: self.tower().layout().height(), probes: self.probes, loser }
    }

    /// The loser stands even if the arm then fails to park.
    async fn play_and_park(&mut self, game: &Game, pulse: &Pulse, loser: &mut Option<usize>) -> Step<GameEnd> {
        let has_robot = game.devices().servos;
        if has_robot {
            self.despite_faults(Self::wake).await?;
        }
        self.find_tower(game).await?;
        let verdict = self.take_turns(game, pulse).await?;
        *loser = verdict.loser;
        if has_robot {
            if game.players.contains(&Seat::Human) {
                self.despite_faults(async |robot| robot.let_hands_leave(pulse).await).await?;
            }
            self.despite_faults(Self::park).await?;
        }
        Ok(verdict.end)
    }

    async fn find_tower(&mut self, game: &Game) -> Step {
        loop {
            if game.devices().servos {
                self.despite_faults(Self::survey).await?;
            } else {
                self.despite_faults(Self::survey_from_one_side).await?;
            }
            if !game.checks_tower {
                if self.accepts_count(game).await? {
                    return Ok(());
                }
                continue;
            }
            let (question, options) = match flaw_in_new(&self.tower(), self.rig.blocks.count) {
                Some(flaw) => (format!("{flaw} Put it right and stand clear."), ["Look again", "Start anyway"]),
                None => {
                    (format!("The tower is ready. {} begins.", game.name(game.first_player)), ["Look again", "Start"])
                }
            };
            let ask = async |robot: &mut Self| robot.ask_person(question.clone(), options.map(Into::into).into()).await;
            if self.despite_faults(ask).await? > 0 {
                self.blocks_in_play = self.tower().blocks.len();
                return Ok(());
            }
        }
    }

    async fn take_turns(&mut self, game: &Game, pulse: &Pulse) -> Step<GameResult> {
        let has_played_enough = |robot: &Self| game.max_moves.is_some_and(|limit| robot.moves >= limit);
        let out_of_moves = GameResult { end: GameEnd::MaxMoves, loser: None };
        if game.players.is_empty() || has_played_enough(self) {
            return Ok(out_of_moves);
        }
        let judge = Referee::new(&game.terms(), self.rig.play.rules(), self.tower().layout(), pulse.now.get());
        let mut referee = Refereeing::new(judge, pulse, game.devices().servos);
        if referee.judge.is_persons_turn() && referee.must_stand_back {
            // Nobody is told to begin while the table still turns.
            self.despite_faults(Self::make_way).await?;
            referee.must_stand_back = false;
        }
        loop {
            self.publish(&mut referee);
            if let Some(verdict) = referee.judge.result() {
                return Ok(verdict);
            }
            if has_played_enough(self) && !referee.judge.is_move_open() {
                return Ok(out_of_moves);
            }
            referee.judge.tick(pulse.now.get());
            let played = if referee.judge.robot_may_start() {
                self.play_own_turn(game, &mut referee).await
            } else {
                self.despite_faults(async |robot| robot.watch_people(&mut referee).await).await
            };
            match played {
                Err(Halt::Collapse) => referee.judge.collapse(pulse.now.get()),
                played => played?,
            }
        }
    }

    async fn play_own_turn(&mut self, game: &Game, referee: &mut Refereeing<'_>) -> Step {
        self.publish(referee);
        let (pulse, deadline) = (referee.pulse, referee.judge.deadline());
        pulse.interrupt_at.set(deadline);
        let has_helper = game.players.contains(&Seat::Human) || !self.rig.play.restack;
        if !has_helper {
            self.despite_faults(Self::recount).await?;
        }
        let taken = self.play_turn(has_helper).await;
        let is_late = pulse.interrupt_at.take() != deadline;
        let (now, judge) = (pulse.now.get(), &mut referee.judge);
        let mut requests = std::mem::take(&mut self.body().requests);
        requests.retain(|request| request.interrupts_robot() && !(is_late && *request == Command::Resign));
        match taken? {
            Some(taken) => {
                judge.robot_played(now, Play { from: taken.from, to: taken.to }, self.tower().layout());
                // Whoever took a block from the jaws is at the tower, so the arm keeps still.
                referee.must_stand_back = taken.to.is_some();
                if requests.iter().any(|request| matches!(request, Command::CorrectTower(_))) {
                    self.doing("ignoring a correction from before the robot's move. Send it again");
                    requests.retain(|request| !matches!(request, Command::CorrectTower(_)));
                }
            }
            None if requests.is_empty() => judge.robot_gave_up(now),
            None => referee.must_stand_back = true,
        }
        requests.into_iter().for_each(|request| referee.hear(request));
        Ok(())
    }
}
