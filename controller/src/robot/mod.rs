//! The robot's skills, as `async` steps over its [`Body`]. `game` puts them in order.

mod clearance;
mod count;
mod draw;
mod ending;
mod eyes;
mod game;
mod home;
mod lane;
mod opponent;
mod place;
mod power;
mod probe;
mod pull;
mod push;
mod recover;
mod room;
mod routine;
mod streak;
mod tidy;
mod tilt;
mod travel;
mod turn;

use std::cell::{Ref, RefCell, RefMut};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use arm::ToolEnd;
use perception::Camera;
use planner::News;
use rig::Rig;
use tower::{Cuboid, PlacedBlock, Slot, Tower};

use crate::body::{Body, Halt};
use crate::event::{Command, Report};

/// The result of any step: every wait ends early on a halt.
type Step<T = ()> = Result<T, Halt>;

pub struct Robot {
    rig: Rig,
    body: Rc<RefCell<Body>>,
    /// As the survey corrected it.
    camera: Camera,
    rest: Option<Cuboid>,
    /// The end of the tool that is working.
    end: ToolEnd,
    /// Level, except while they grip a block in the tower.
    jaws_tilt: tilt::Tilt,
    /// How far the platter stood from its command at the last look.
    table_error_rad: f64,
    /// How much farther from the camera the tower is than it looks, as the probe has found it.
    depth: probe::DepthError,
    /// What the planner has yet to be told.
    news: Vec<News>,
    /// Blocks that the arm failed on, which it leaves alone.
    given_up: Vec<Slot>,
    /// Blocks that may have been moved since they were last seen.
    touched: Vec<Slot>,
    /// Where blocks that the robot has disturbed belong.
    to_restore: Vec<PlacedBlock>,
    /// The block in the jaws.
    grasp: Option<pull::Grasp>,
    /// Whether the jaws may be between two blocks of the top layer.
    is_spreading: bool,
    /// Whether the arm has been taken hold of since the game began.
    awake: bool,
    /// Beyond the usual clearance from the tower, for an arm that is not known to be where it is thought to be.
    keep_off_m: f64,
    /// How many blocks people have agreed that the tower has.
    blocks_in_play: usize,
    /// Whether it asks before each step of a move.
    steps: bool,
    moves: u32,
    probes: u32,
}

impl Robot {
    pub fn new(rig: &Rig, body: Rc<RefCell<Body>>) -> Self {
        let rest = rig.rest_shape(&body.borrow().model.nominal);
        Self {
            rig: rig.clone(),
            rest,
            body,
            camera: rig.camera.model(),
            end: ToolEnd::Probe,
            jaws_tilt: tilt::Tilt::LEVEL,
            table_error_rad: 0.0,
            depth: probe::DepthError::default(),
            news: Vec::new(),
            given_up: Vec::new(),
            touched: Vec::new(),
            to_restore: Vec::new(),
            grasp: None,
            is_spreading: false,
            awake: false,
            keep_off_m: 0.0,
            blocks_in_play: rig.blocks.count,
            steps: false,
            moves: 0,
            probes: 0,
        }
    }

    pub fn stepping(self, steps: bool) -> Self {
        Self { steps, ..self }
    }

    fn body(&self) -> RefMut<'_, Body> {
        self.body.borrow_mut()
    }

    /// A copy of the tower as believed, in the platter frame.
    fn tower(&self) -> Tower {
        Ref::map(self.body.borrow(), |body| &body.tower).clone()
    }

    fn report(&self, report: Report) {
        self.body().mail.report(report);
    }

    fn doing(&self, step: impl Into<String>) {
        self.report(Report::Doing(step.into()));
    }

    /// Announces a step of a move, and waits for leave to take it if that is wanted.
    async fn begin(&self, step: String) -> Step {
        if self.steps {
            self.ask_person(format!("Next: {step}."), vec!["Go on".into()]).await?;
        }
        self.doing(step);
        Ok(())
    }

    /// Returns the index of the option that a person chose.
    async fn ask_person(&self, question: String, options: Vec<String>) -> Step<usize> {
        let count = options.len();
        self.body().requests.retain(|request| !matches!(request, Command::Answer(_)));
        self.report(Report::Asked { question, options });
        let chosen = |request: &Command| {
            if let &Command::Answer(option) = request { (option < count).then_some(option) } else { None }
        };
        let answer = self.until(|body| body.requests.iter().find_map(chosen)).await;
        self.report(Report::Answered);
        answer
    }

    /// The same for a question that keeps the game from being played, so that one left unanswered ends it as a fault.
    async fn insist(&self, question: String, options: Vec<String>) -> Step<usize> {
        let answer = self.ask_person(question.clone(), options).await;
        if answer != Err(Halt::Stopped) {
            return answer;
        }
        self.report(Report::Fault(format!("nobody answered this: {question}")));
        Err(Halt::Abandoned)
    }

    /// Asks `ready` once a tick until it has an answer.
    async fn until<T>(&self, mut ready: impl FnMut(&mut Body) -> Option<T>) -> Step<T> {
        poll_fn(|_| {
            let mut body = self.body();
            match body.halt() {
                Some(halt) => Poll::Ready(Err(halt.clone())),
                None => ready(&mut body).map_or(Poll::Pending, |answer| Poll::Ready(Ok(answer))),
            }
        })
        .await
    }

    async fn wait(&self, time: Duration) -> Step {
        let end = self.body().now + time;
        self.until(|body| (body.now >= end).then_some(())).await
    }

    /// Waits until all that was commanded has been sent.
    async fn finish_moving(&self) -> Step {
        self.until(|body| body.is_idle().then_some(())).await
    }
}
