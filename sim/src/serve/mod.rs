//! The simulated rig in real time, behind a pty for each port and an MJPEG stream.
//!
//! The calling thread steps the world and serves the ptys. A second thread draws, and a third feeds the stream's
//! clients and waits for signals. The first never waits for the others.

mod camera;
mod error;
mod folder;
mod network;
mod owner;
mod pace;
mod pty;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rig::{Link, TICK};
use serde::Serialize;

use crate::emulators::LinkQuality;
use crate::{Score, World};
use camera::Webcam;
pub use error::ServeError;
use folder::{Folder, LEROBOT_FILE, link_name};
use network::Network;
pub use owner::OWNER_PORT;
use owner::Owner;
use pace::Pace;
pub use pace::Shortfall;
use pty::Pty;

fn system(part: &'static str) -> impl Fn(io::Error) -> ServeError {
    move |cause| ServeError::System { part, cause }
}

/// The truth about the game, and how well real time was kept.
#[derive(Clone, Debug, Serialize)]
pub struct Served {
    #[serde(flatten)]
    pub score: Score,
    pub game_time_s: f64,
    /// Real time that the world gave up catching up on.
    pub behind_s: f64,
    /// The longest that a step of the world was overdue.
    pub worst_lag_s: f64,
    /// Frames a second while someone watched; `None` if nobody did.
    pub camera_hz: Option<f64>,
}

pub struct Server {
    world: World,
    folder: Folder,
    arm: Pty,
    others: Vec<(Link, Pty)>,
    owner: Owner,
    network: Network,
    webcam: Webcam,
}

impl Server {
    /// Makes the devices, and then writes `rig.toml` into the folder. From here on SIGINT and SIGTERM end
    /// [`Self::run`] instead of the process.
    ///
    /// `lerobot` is the text of the calibration that the servos hold, which the rig file then names.
    pub fn start(world: World, folder: &Path, lerobot: Option<&str>) -> Result<Self, ServeError> {
        let folder = Folder::claim(folder)?;
        let (network, screen) = Network::start().map_err(system("camera stream"))?;
        let mut rig = world.rig().clone();
        let webcam =
            Webcam::start(world.renderer(), &rig.camera.model().intrinsics, screen).map_err(system("camera"))?;
        let mut open = |link: Link| -> Result<_, ServeError> {
            let pty = Pty::open().map_err(system(link.device()))?;
            if let Some(port) = rig.port_mut(link) {
                *port = folder.link(link_name(link), pty.path())?;
            }
            Ok((link, pty))
        };
        let (_, arm) = open(Link::Arm)?;
        let links = world.rig().ports().into_iter().map(|port| port.link).filter(|&link| link != Link::Arm);
        let others = links.map(open).collect::<Result<_, _>>()?;
        let owner = Owner::new(Pty::open().map_err(system("owner"))?);
        folder.link(OWNER_PORT, owner.pty.path())?;
        rig.camera.source = network.url();
        if let Some(json) = lerobot {
            folder.publish_lerobot(json)?;
            rig.arm.calibration = Some(LEROBOT_FILE.into());
        }
        folder.publish(&rig.to_toml())?;
        Ok(Self { world, folder, arm, others, owner, network, webcam })
    }

    pub fn rig_path(&self) -> PathBuf {
        self.folder.rig_path()
    }

    pub fn camera_url(&self) -> String {
        self.network.url()
    }

    /// Runs until a signal comes. `warn` is told, every few seconds at most, when real time is not being kept.
    pub fn run(mut self, mut warn: impl FnMut(Shortfall)) -> Result<Served, ServeError> {
        let mut pace = Pace::new(self.world.now());
        let started = Instant::now();
        while !self.network.signalled() {
            self.tick(&pace, started).map_err(system("serial ports"))?;
            let (real_now, world_now) = (started.elapsed(), self.world.now());
            self.webcam.offer(world_now, pace.is_behind(real_now, world_now), || self.world.exposure());
            if let Some(shortfall) = pace.stepped(real_now, world_now, self.webcam.tally()) {
                warn(shortfall);
            }
        }
        let Self { mut world, webcam, .. } = self;
        let (game_time_s, camera_hz) = (world.now().as_secs_f64(), webcam.tally().rate_hz());
        world.settle();
        Ok(Served {
            score: world.score(),
            game_time_s,
            behind_s: pace.given_up().as_secs_f64(),
            worst_lag_s: pace.worst_lag().as_secs_f64(),
            camera_hz,
        })
    }

    fn tick(&mut self, pace: &Pace, started: Instant) -> io::Result<()> {
        let window = pace.window(self.world.now());
        let time_until = |elapsed: Duration| elapsed.saturating_sub(started.elapsed());
        let request = self.arm.receive(time_until(window.end))?;
        let asked = started.elapsed();
        std::thread::sleep(time_until(window.start));
        self.world.write(Link::Arm, &request);
        for (link, pty) in &mut self.others {
            self.world.write(*link, &pty.receive(Duration::ZERO)?);
        }
        self.owner.attend(&mut self.world)?;
        self.world.step();
        for (link, pty) in &mut self.others {
            pty.send(&self.world.read(*link))?;
        }

        // A pty has no baud rate, and a quick step would answer sooner than a wire can.
        let answer = self.world.read(Link::Arm);
        let byte_time = LinkQuality { baud: self.world.rig().arm.baud, loss: 0.0 }.byte_time();
        let wire_time = (byte_time * (request.len() + answer.len()) as u32).min(TICK);
        std::thread::sleep(time_until((asked + wire_time).min(window.end + TICK)));
        self.arm.send(&answer)
    }
}
