//! What stops the robot. Each fault's sentence names its cause and its remedy.

use drivers::{BusFault, LoadCellFault};
use rig::Link;

use super::{Diagnosis, Question};

/// Why the robot cannot go on with what it was doing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Halt {
    /// A person may clear it.
    Fault(Box<Fault>),
    /// A person ended the game during a fault.
    Abandoned,
    Stopped,
    Collapse,
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl From<Diagnosis> for Halt {
    fn from(diagnosis: Diagnosis) -> Self {
        Fault::Diagnosed(diagnosis).into()
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("someone asked the robot to stop. Let it go on when all is clear.")]
    Held,
    #[error("the stop button is pressed, or its wire is broken. Release it when all is clear.")]
    StopButton,
    #[error("{0}")]
    Refused(Refusal),
    #[error("{0}")]
    Bus(BusFault),
    #[error("{0}")]
    LoadCell(LoadCellFault),
    #[error("{0}")]
    Diagnosed(Diagnosis),
    #[error("the {}'s port {port} failed: {cause}. Plug it in again.", link.device())]
    LinkLost { link: Link, port: String, cause: String },
    #[error(
        "the {servo} (id {id}) counts the other way from the rig file's `clockwise = {clockwise}`. It may have been reset: restore \
         its drive mode with the maker's software."
    )]
    CountsBackward { servo: String, id: u8, clockwise: bool },
    #[error("the {servo}'s servo is getting too hot. Let it cool for ten minutes.")]
    Hot { servo: String },
    #[error("the {servo}'s servo is getting too hot, so the arm has parked. Let it cool for ten minutes.")]
    ParkedHot { servo: String },
    #[error(
        "the load cell's zero has moved by {drift_n:.2} N. Tighten its screws, and check that nothing touches the probe or pulls on \
         its wires."
    )]
    Drift { drift_n: f64 },
    #[error("the camera {camera} has stopped sending frames. Check its cable.")]
    CameraSilent { camera: String },
    #[error("the camera is loose, or has been moved. Put it back as well as you can, and tighten its mount.")]
    CameraBumped,
    #[error("the camera is covered, or the light is off. Clear its view.")]
    CameraCovered,
    #[error("the camera repeats one frame. Unplug it and plug it in again.")]
    CameraFrozen,
    #[error(
        "the camera cannot rule out a hand, since something near the tower keeps moving or looks like one. Stand clear, keep \
         people and screens out of the background, and use a light that does not flicker."
    )]
    NeverClear,
    #[error("something has stayed or kept moving near the tower for two minutes. Clear it out of the camera's view.")]
    Lingering,
    /// With what vision gave as the cause, if it gave one.
    #[error("cannot see the tower: {}", .0.as_deref().unwrap_or(NO_FIT))]
    TowerUnseen(Option<String>),
    #[error("cannot see the tool: {}", .0.as_deref().unwrap_or(NO_FIT))]
    ToolUnseen(Option<String>),
    #[error("cannot see the tool: it is out of the camera's view. Aim the camera as docs/rig.md shows.")]
    ToolOutOfView,
    #[error(
        "the camera lost the finger's markers during a push, so it cannot feel. Check the light, and that nothing hides the two cards."
    )]
    FingerUnseen,
    #[error("the tower is turned {:.0}° from its outline. Build it in the outline, with a corner toward the arm.", by_rad.to_degrees())]
    NotCornerOn { by_rad: f64 },
    #[error(
        "the arm cannot reach ({:.0}, {:.0}, {:.0}) mm. Check `arm.base_position_m` against docs/rig.md.",
        point_m[0] * 1e3, point_m[1] * 1e3, point_m[2] * 1e3
    )]
    OutOfReach { point_m: [f64; 3] },
    #[error(
        "the arm has no clear way past the tower. Push in any block that sticks far out, and check that the tower stands in the \
         middle of the platter."
    )]
    TowerInTheWay,
    #[error("the tool would hit the baseboard or the arm itself. Check `arm.base_position_m` against docs/rig.md.")]
    RigInTheWay,
    #[error(
        "the arm has no clear way to its rest. Hold it, run `jenga release`, and lay it there with the probe forward."
    )]
    NoWayHome,
    #[error("the block fell from the jaws. Lay it on top of the tower, and check the pads for wear and dust.")]
    Dropped,
    #[error(
        "far more blocks feel stuck than chance allows. Check that nothing is in the probe's way, that its rod slides freely, and \
         that it meets the middle of a block's end (`jenga probe --air`)."
    )]
    AllStuck,
    #[error("nobody answered this: {0}")]
    Unanswered(Question),
    #[error(
        "the arm could not be parked, and its heat cannot be watched. If it is still powered, hold it and switch it off; or put \
         the cause right, and run `jenga park`."
    )]
    OutOfTouch,
}

const NO_FIT: &str = "the picture does not fit it. Check the light and the camera's calibration.";

/// What the guard does not let pass.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("a command for the {0} was not a number. This is a fault in jenga: please report it with the log.")]
    NotFinite(String),
    #[error("the {0} would pass its limit. Check the arm's base position and that servo's `zero_counts`.")]
    PastLimit(String),
    #[error("the {0} would move too fast. This is a fault in jenga: please report it with the log.")]
    TooFast(String),
    #[error("the tool would leave its workspace. Check `arm.base_position_m` in the rig file.")]
    OutsideWorkspace,
    #[error("the probe felt {0:.2} N, more than any push needs. It has hit something: clear the way.")]
    Force(f64),
    #[error(
        "the probe has hit something that should not be there. Clear the way, and push in any block that sticks out."
    )]
    Knock,
    #[error("the {0} stopped reporting. Check its cable and power.")]
    Stale(&'static str),
    #[error(
        "the {0} did not move as commanded. The servo may be jammed, overloaded or unpowered: free it, and check its cable."
    )]
    Following(String),
    #[error("the robot would have moved while the camera could not rule out a hand. Keep clear during its turn.")]
    Hand,
    #[error(
        "the arm would move too fast to stop in the room that it has. This is a fault in jenga: please report it with the log."
    )]
    CannotStop,
    #[error("the robot was told to hold still.")]
    Halted,
}
