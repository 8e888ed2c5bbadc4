//! How fast a dry run, its replay and `see` are on one core, and where the time goes.

mod report;
mod stopwatch;

use std::error::Error;
use std::path::Path;

use controller::event::Game;
use cpu_time::ProcessTime;
use perception::Region;
use perception::input::Picture;
use perception::see::{Known, see};
use record::{Header, LogFile, Reader, Recorder, Replay};
use rig::Rig;
use serde_json::json;
use sim::lockstep::{DryRun, calibrated_world_in};
use sim::{Errors, Setup, World};
use tower::{BlockSet, Seat};

use crate::Seeds;
use crate::towers::pushing_real_time_factor;
pub use report::Report;
use report::Run;
use stopwatch::Stopwatch;

/// The seeds run one after another and nothing is kept, since all of the program's threads count toward each time.
pub fn run(rig: &Rig, errors: Errors, moves: u32, seeds: Seeds) -> Result<Report, Box<dyn Error>> {
    let time_one = |seed| {
        eprintln!("speed: seed {seed}");
        time_seed(rig, Setup { seed, errors, ..Setup::default() }, moves)
    };
    Ok(Report::new(seeds.iter().map(time_one).collect::<Result<_, _>>()?))
}

fn time_seed(rig: &Rig, setup: Setup, moves: u32) -> Result<Run, Box<dyn Error>> {
    let (folder, seed, began) = (tempfile::tempdir()?, setup.seed, ProcessTime::now());
    let world = calibrated_world_in(None, rig, setup)?;
    let calibration_s = began.elapsed().as_secs_f64();
    let (see_s, log) = (time_see(&world)?, folder.path().join("game.mcap"));

    let game = Game { players: vec![Seat::Robot], max_moves: Some(moves), ..Game::default() };
    let header = Header::new(world.rig().to_toml(), &game, json!({ "seed": seed }));
    let mut stopwatch = Stopwatch::start(Recorder::start(LogFile::create(&log)?, header, world.rig().camera.model()));
    let summary = DryRun::new(world, game)?.play(&mut stopwatch);
    let times = stopwatch.stop(&summary);
    Ok(Run {
        seed,
        robot_moves: summary.robot_moves,
        game_time_s: summary.game_time_s,
        play_s: times.whole_s,
        calibration_s,
        first_motion_s: calibration_s + times.first_motion_s,
        replay_s: time_replay(&log)?,
        see_s,
        pushing_real_time_factor: pushing_real_time_factor(BlockSet::CLASSIC, seed),
        parts_s: times.parts_s,
    })
}

/// Of one frame of the new tower. `None` if it shows no tower.
fn time_see(world: &World) -> Result<Option<f64>, Box<dyn Error>> {
    let intrinsics = world.rig().camera.model().intrinsics;
    let (frame, began) = (world.renderer().frame(&world.scene(), Region::whole(&intrinsics)), ProcessTime::now());
    let picture = Picture::decode(&frame.jpeg, Path::new("frame.jpg"))?;
    let seen = see(&picture, &Known { intrinsics: Some(intrinsics), table_from_camera: None });
    Ok(seen.ok().map(|_| began.elapsed().as_secs_f64()))
}

fn time_replay(log: &Path) -> Result<f64, Box<dyn Error>> {
    let began = ProcessTime::now();
    let (header, log) = Reader::open(log)?;
    match Replay::new(&header, &[], true)?.run(log.until(None), |_, _| {}, |_, _| {}).first_difference {
        Some(difference) => {
            Err(format!("the replay is not as recorded, which is a fault in jenga.\n{difference}").into())
        }
        None => Ok(began.elapsed().as_secs_f64()),
    }
}
