//! The ROS firmware. `Display` writes a whole line, with its end.

use core::fmt::{self, Display, Formatter};

pub const VERSION: &str = "2.1.0";
pub const JOINTS: usize = 6;
/// Every joint speeds up and brakes at this rate, whatever its goal.
pub const ACCELERATION_DEG_S2: f64 = 30.0;
pub const SPEED_DEG_S: f64 = 60.0;
/// The cause in [`Reply::Error`] when a joint has not reached its switch in time.
pub const SWITCH_NOT_REACHED: &str = "Failed to move to limit switches.";
const LETTERS: [char; JOINTS] = ['A', 'B', 'C', 'D', 'E', 'F'];
/// The firmware prints this many, so a number with any other count has been damaged.
const REPLY_DECIMALS: usize = 6;

pub type Degrees = [f64; JOINTS];

/// The firmware cannot know it. It takes the host's word, and echoes that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Mk1,
    Mk2,
    Mk3,
    Mk4,
    Mk5,
}

impl Model {
    pub const ALL: [Self; 5] = [Self::Mk1, Self::Mk2, Self::Mk3, Self::Mk4, Self::Mk5];

    pub fn name(self) -> &'static str {
        ["mk1", "mk2", "mk3", "mk4", "mk5"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|model| model.name().eq_ignore_ascii_case(name))
    }

    /// Each joint's travel, in the URDF's angles.
    pub fn limits_deg(self) -> [[f64; 2]; JOINTS] {
        let base = if self == Self::Mk5 { 160.0 } else { 170.0 };
        let (forearm, flange) = if matches!(self, Self::Mk1 | Self::Mk2) { (165.0, 155.0) } else { (180.0, 180.0) };
        [[-base, base], [-42.0, 90.0], [-89.0, 52.0], [-forearm, forearm], [-105.0, 105.0], [-flange, flange]]
    }

    /// The URDF's angles where `JP` reports zero: a homed arm counts from one end of each joint's travel.
    pub fn origin_deg(self) -> Degrees {
        let limits = self.limits_deg();
        core::array::from_fn(|joint| limits[joint][usize::from(joint == 0)])
    }

    /// ycheng517's later sketches have twice as many for an MK3, under the same version number.
    pub fn steps_per_deg(self) -> [f64; JOINTS] {
        let microsteps = if matches!(self, Self::Mk4 | Self::Mk5) { 2.0 } else { 1.0 };
        let forearm = if self == Self::Mk1 { 42.7266 } else { 49.7778 };
        [44.4444, 55.5556, 55.5556, forearm, 21.8602, 22.2222].map(|steps| steps * microsteps)
    }
}

/// Both report the same version and positions, but a goal meant for one sends the other 40° to 180° astray.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fork {
    /// ycheng517/ar4_ros_driver: goals are counted as positions are.
    Ycheng517,
    /// Annin-Robotics/ar4_ros_driver: goals are the URDF's angles, with the first negated.
    Annin,
}

impl Fork {
    pub fn other(self) -> Self {
        if self == Self::Annin { Self::Ycheng517 } else { Self::Annin }
    }

    /// How fast a joint seeks its switch.
    pub fn homing_steps_s(self, joint: usize) -> f64 {
        match (self, joint) {
            (Self::Ycheng517, 3) => 1000.0,
            (Self::Ycheng517, _) | (Self::Annin, 4) => 500.0,
            (Self::Annin, _) => 1000.0,
        }
    }

    /// How long it seeks before it gives up.
    pub fn homing_time_s(self) -> f64 {
        if self == Self::Annin { 40.0 } else { 20.0 }
    }

    /// The numbers for [`Command::MoveTo`] that mean these angles of the URDF.
    pub fn goals(self, model: Model, urdf_deg: &Degrees) -> Degrees {
        let origin_deg = model.origin_deg();
        core::array::from_fn(|joint| match self {
            Self::Ycheng517 => urdf_deg[joint] - origin_deg[joint],
            Self::Annin if joint == 0 => -urdf_deg[joint],
            Self::Annin => urdf_deg[joint],
        })
    }
}

/// There is no `MV`: a velocity would outlive the host. Nor can a goal be left out, which the firmware takes for zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    /// Every line before it is dropped.
    Handshake(Model),
    Positions,
    MoveTo(Degrees),
    /// Sweeps one joint, counted from 0, to its switch and then to the URDF's zero. It reads nothing meanwhile.
    Home(usize),
    /// Stops every joint dead and clears the stop. While the button is down it does neither.
    ClearStop,
    /// The stock sketch answers this with its position, and the ROS firmware ignores it.
    StockPosition,
}

impl Display for Command {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Handshake(model) => write!(out, "STA{VERSION}B{}", model.name()),
            Self::Positions => out.write_str("JP"),
            Self::MoveTo(goals) => lettered(out, "MT", goals, 3),
            // A group of six that move together, which may all be the same joint.
            Self::Home(joint) => write!(out, "JC0{joint}{joint}{joint}{joint}{joint}{joint}"),
            Self::ClearStop => out.write_str("RE"),
            Self::StockPosition => out.write_str("RP"),
        }?;
        out.write_str("\n")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply<'a> {
    Handshake {
        version_matches: bool,
        version: &'a str,
        model_matches: bool,
        model: &'a str,
    },
    Positions(Degrees),
    /// Whether the stop is latched, as it is by a press but not by a button that was down at power-up.
    /// It answers a goal and [`Command::ClearStop`].
    Stop(bool),
    /// With each encoder's count at its switch.
    Homed(Degrees),
    Error(&'a str),
    /// The stock sketch's answer.
    Stock(Degrees),
}

impl<'a> Reply<'a> {
    /// `None` for a damaged line, and for the `DB` and `WN` lines that may come at any time.
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.strip_suffix('\r')?;
        let flag = |text| ["0", "1"].iter().position(|&digit| digit == text).map(|digit| digit == 1);
        match line.split_at_checked(2)? {
            ("JP", rest) => numbers(rest, REPLY_DECIMALS).map(Self::Positions),
            ("JC", rest) => numbers(rest, 0).map(Self::Homed),
            ("ES", rest) => flag(rest).map(Self::Stop),
            ("ER", rest) => Some(Self::Error(rest.strip_prefix(':')?.trim())),
            ("ST", rest) => {
                let (version_matches, rest) = rest.strip_prefix('A')?.split_once('B')?;
                let (version, rest) = rest.split_once('C')?;
                let (model_matches, model) = rest.split_once('D')?;
                let (version_matches, model_matches) = (flag(version_matches)?, flag(model_matches)?);
                Some(Self::Handshake { version_matches, version, model_matches, model })
            }
            _ => numbers(line.split_once('G')?.0, 3).map(Self::Stock),
        }
    }
}

impl Display for Reply<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Handshake { version_matches, version, model_matches, model } => {
                write!(out, "STA{}B{version}C{}D{model}", u8::from(version_matches), u8::from(model_matches))
            }
            Self::Positions(positions) => lettered(out, "JP", &positions, REPLY_DECIMALS),
            Self::Stop(latched) => write!(out, "ES{}", u8::from(latched)),
            Self::Homed(counts) => lettered(out, "JC", &counts, 0),
            Self::Error(text) => write!(out, "ER: {text}"),
            Self::Stock(angles) => lettered(out, "", &angles, 3).and_then(|()| out.write_str("G0.000")),
        }?;
        out.write_str("\r\n")
    }
}

fn lettered(out: &mut Formatter, prefix: &str, values: &Degrees, decimals: usize) -> fmt::Result {
    out.write_str(prefix)?;
    LETTERS.iter().zip(values).try_for_each(|(letter, value)| write!(out, "{letter}{value:.decimals$}"))
}

fn numbers(mut text: &str, decimals: usize) -> Option<Degrees> {
    let mut values = [0.0; JOINTS];
    for (letter, value) in LETTERS.into_iter().zip(&mut values) {
        text = text.strip_prefix(letter)?;
        let end = text.find(|next: char| !matches!(next, '0'..='9' | '.' | '-')).unwrap_or(text.len());
        let number;
        (number, text) = text.split_at(end);
        if number.split_once('.').map_or(0, |(_, fraction)| fraction.len()) != decimals {
            return None;
        }
        *value = number.parse().ok()?;
    }
    text.is_empty().then_some(values)
}
