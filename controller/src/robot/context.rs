//! What every step may do: wait for a later tick, say what it is doing, and ask people.

use std::cell::{Ref, RefCell, RefMut};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use crate::control::control_loop::ControlLoop;
use crate::event::{Activity, Choice, Command, Fault, Halt, Question, Report, Worded};

/// The result of any step: every wait ends early on a halt.
pub type Step<T = ()> = Result<T, Halt>;

#[derive(Clone)]
pub struct Context {
    control: Rc<RefCell<ControlLoop>>,
    /// Whether it asks before each step of a move.
    pub asks_first: bool,
}

impl Context {
    pub(super) fn new(control: Rc<RefCell<ControlLoop>>, asks_first: bool) -> Self {
        Self { control, asks_first }
    }

    pub(super) fn control(&self) -> Ref<'_, ControlLoop> {
        self.control.borrow()
    }

    pub(super) fn control_mut(&self) -> RefMut<'_, ControlLoop> {
        self.control.borrow_mut()
    }

    pub fn now(&self) -> Duration {
        self.control().now
    }

    pub fn halt(&self) -> Option<Halt> {
        self.control().halt().cloned()
    }

    /// Holds the robot still, unless it has halted already.
    pub fn hold(&self, fault: Fault) {
        self.control_mut().fault(fault);
    }

    /// Clears a halt, and has every device checked afresh.
    pub fn resume(&self) {
        self.control_mut().resume();
    }

    /// Asks `ready` once a tick until it has an answer.
    pub async fn until<T>(&self, mut ready: impl FnMut() -> Option<T>) -> Step<T> {
        self.even_if_halted(|| self.halt().map(Err).or_else(|| ready().map(Ok))).await
    }

    pub async fn even_if_halted<T>(&self, mut ready: impl FnMut() -> Option<T>) -> T {
        poll_fn(|_| ready().map_or(Poll::Pending, Poll::Ready)).await
    }

    pub async fn wait(&self, time: Duration) -> Step {
        let end = self.now() + time;
        self.until(|| (self.now() >= end).then_some(())).await
    }

    /// Until every device in use has been checked and heard.
    pub async fn devices_ready(&self) -> Step {
        self.until(|| self.is_ready().then_some(())).await
    }

    pub fn is_ready(&self) -> bool {
        self.control().is_ready()
    }

    pub fn report(&self, report: Report) {
        self.control_mut().mail.report(report);
    }

    pub fn report_fault(&self, fault: Fault) {
        self.report(Report::Fault(Worded::Known(fault)));
    }

    pub fn doing(&self, activity: Activity) {
        self.report(Report::doing(activity));
    }

    /// Announces a step of a move, and waits for leave to take it if that is wanted.
    pub async fn begin(&self, step: Activity) -> Step {
        if self.asks_first {
            self.ask(Question::MayBegin(step.clone()), &[Choice::GoOn]).await?;
        }
        self.doing(step);
        Ok(())
    }

    /// What people have asked for, oldest first, apart from stopping.
    pub fn requests(&self) -> RefMut<'_, VecDeque<Command>> {
        RefMut::map(self.control_mut(), |control| &mut control.requests)
    }

    pub async fn ask(&self, question: Question, options: &[Choice]) -> Step<Choice> {
        self.requests().retain(|request| !matches!(request, Command::Answer(_)));
        self.report(Report::asked(question, options.iter().cloned()));
        let chosen =
            |request: &Command| if let &Command::Answer(option) = request { options.get(option) } else { None };
        let answer = self.until(|| self.requests().iter().find_map(chosen).cloned()).await;
        self.report(Report::Answered);
        answer
    }

    /// The same for a question that keeps the game from being played, so that one left unanswered ends it as a fault.
    pub async fn insist(&self, question: Question, options: &[Choice]) -> Step<Choice> {
        let answer = self.ask(question.clone(), options).await;
        if answer != Err(Halt::Stopped) {
            return answer;
        }
        self.report_fault(Fault::Unanswered(question));
        Err(Halt::Abandoned)
    }
}
