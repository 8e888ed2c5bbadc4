//! The faults that can be injected, by name.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Longer than any game.
const LATEST_S: f64 = 86_400.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    BadPackets,
    ServoDropout,
    Hand,
    Slip,
    Unplug,
    ServoSilent,
    Overheat,
    Overload,
    Reboot,
    Jam,
    ForceFrozen,
    ForceSaturated,
    ForceDrift,
    StopButton,
    Obstacle,
    CameraFrozen,
    CameraGone,
    Drop,
}

impl FaultKind {
    /// Whether the rig has the part that it strikes.
    pub fn can_befall(self, rig: &rig::Rig) -> bool {
        match self {
            Self::StopButton => rig.has_stop_button(),
            Self::ForceFrozen | Self::ForceSaturated | Self::ForceDrift | Self::Obstacle => rig.force.is_some(),
            Self::Slip | Self::Drop => rig.jaws.is_some(),
            _ => true,
        }
    }

    pub const ALL: [(Self, &str); 18] = [
        (Self::BadPackets, "bad-packets"),
        (Self::ServoDropout, "servo-dropout"),
        (Self::Hand, "hand"),
        (Self::Slip, "slip"),
        (Self::Unplug, "unplug"),
        (Self::ServoSilent, "servo-silent"),
        (Self::Overheat, "overheat"),
        (Self::Overload, "overload"),
        (Self::Reboot, "reboot"),
        (Self::Jam, "jam"),
        (Self::ForceFrozen, "force-frozen"),
        (Self::ForceSaturated, "force-saturated"),
        (Self::ForceDrift, "force-drift"),
        (Self::StopButton, "stop-button"),
        (Self::Obstacle, "obstacle"),
        (Self::CameraFrozen, "camera-frozen"),
        (Self::CameraGone, "camera-gone"),
        (Self::Drop, "drop"),
    ];

    /// How long a fault lasts that passes by itself. The others last until a person clears them.
    pub fn passes_after(self) -> Option<Duration> {
        match self {
            Self::BadPackets => Some(Duration::from_secs(10)),
            Self::ServoDropout => Some(Duration::from_millis(400)),
            Self::Hand => Some(Duration::from_secs(4)),
            Self::Slip => Some(Duration::from_secs(3)),
            _ => None,
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(Self::ALL[*self as usize].1)
    }
}

impl FromStr for FaultKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = Self::ALL.iter().find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
        named
            .map(|&(kind, _)| kind)
            .ok_or_else(|| format!("the kinds are {}", Self::ALL.map(|(_, name)| name).join(", ")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// One that needs the tool to be doing something waits from then until it is.
    pub at_s: f64,
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, time) = text.split_once('@').ok_or("write KIND@SECONDS, as in jam@30")?;
        let at_s = time.trim().parse().ok().filter(|at_s| (0.0..=LATEST_S).contains(at_s));
        Ok(Self {
            kind: kind.parse()?,
            at_s: at_s.ok_or(format!("give a time from 0 to {LATEST_S} seconds after the @"))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_is_read_by_its_name_and_nonsense_is_refused() {
        for (kind, name) in FaultKind::ALL {
            assert_eq!(format!("{kind}@2.5").parse(), Ok(Fault { kind, at_s: 2.5 }));
            assert_eq!(kind.to_string(), name);
        }
        for (text, hint) in [("jam", "KIND@"), ("jelly@3", "bad-packets"), ("jam@-1", "from 0"), ("jam@NaN", "from 0")]
        {
            assert!(text.parse::<Fault>().unwrap_err().contains(hint));
        }
    }
}
