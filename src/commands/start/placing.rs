//! Shows on the live picture where the tower should appear, and says how to move the camera until it does.

use std::f64::consts::FRAC_PI_4;
use std::time::{Duration, Instant};

use controller::event::{Input, Output, Report, Ticket, Worded};
use perception::Frame;
use perception::capture::Capture;
use perception::framing::{Advice, advise};
use rig::Rig;
use tower::geometry::table_from_platter;
use tower::{Layout, Tower};
use web::{Doors, Live, Setting};

use crate::commands::play::camera::{WARMING_UP, next_frame};
use crate::failure::Failure;
use crate::game::page::serving::announce;
use crate::game::worker::Worker;
use crate::interrupt::Interrupt;
use crate::output::tell;
use crate::terminal;

/// The terminal is not told of every degree.
const TOLD_EVERY: Duration = Duration::from_secs(4);
const ALL_IS_WELL: &str = "The camera's place, its focus and the light will do.";
const TASK: &str =
    "Build the tower in its place. Then move the camera until the drawn tower lies on the real one, and fix it there.";

/// With nobody to wait for, it looks once and says what it sees.
pub fn guide(rig: &Rig, waits: bool, json: bool) -> Result<(), Failure> {
    let (camera, is_corner_on) = (rig.camera.model(), rig.turntable.is_none());
    let mut capture = Capture::open(&rig.camera.source, &camera.intrinsics).map_err(Failure::bad_input)?;
    let judge = move |frame: Frame| {
        let advice: Vec<_> = advise(&frame, &camera, is_corner_on).iter().map(Advice::to_string).collect();
        if advice.is_empty() { ALL_IS_WELL.into() } else { advice.join(" ") }
    };
    let mut look = || next_frame(&mut capture, &rig.camera.source, &camera.intrinsics);
    if !waits {
        std::thread::sleep(WARMING_UP);
        tell(judge(look()?), json);
        return Ok(());
    }
    let setting = Setting::new(rig, &Default::default(), false);
    let (mut page, server) = Live::serve(setting, None, Doors::default())
        .map_err(|cause| Failure::not_done(format!("cannot serve the page: {cause}.")))?;
    let (_launcher, interrupt) = (announce(&server, true, json), Interrupt::catch()?);
    let tower = Tower::ideal(rig.blocks().size, &Layout::full(rig.blocks().layers()), &table_from_platter(FRAC_PI_4));
    page.exchange(Duration::ZERO, &[], &[Output::Report(Report::Saw(tower))]);
    page.ask(TASK.into(), vec!["Go on".into()]);
    tell(format!("{TASK} Then press Enter."), json);

    let (judging, started) = (Worker::spawn(move || judge), Instant::now());
    let (mut is_busy, mut told, mut told_at) = (false, String::new(), None::<Instant>);
    while page.answer().is_none() && terminal::typed().is_none() {
        if interrupt.take() || !page.commands().is_empty() {
            return Err(Failure::not_done("stopped."));
        }
        if !terminal::is_attended() && !page.is_attended() {
            return Err(Failure::not_done(
                "nobody is there to place the camera. Run this in a terminal, or add --yes.",
            ));
        }
        let (frame, mut advice) = (look()?, Vec::<String>::new());
        judging
            .collect(&mut advice)
            .map_err(|_| Failure::not_done("the vision thread crashed. This is a fault in jenga: please report it."))?;
        if !std::mem::replace(&mut is_busy, true) || !advice.is_empty() {
            judging.give(frame.clone());
        }
        let said: Vec<_> =
            advice.iter().map(|line| Output::Report(Report::Doing(Worded::Recorded(line.clone())))).collect();
        page.exchange(started.elapsed(), &[Input::Frame { ticket: Ticket(0), frame }], &said);
        if let Some(line) =
            advice.pop().filter(|line| *line != told && told_at.is_none_or(|at| at.elapsed() > TOLD_EVERY))
        {
            tell(&line, json);
            (told, told_at) = (line, Some(Instant::now()));
        }
    }
    Ok(())
}
