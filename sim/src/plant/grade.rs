//! The typical errors of each make of arm. `docs/arms.md` says which are assumed.

use rig::Protocol;

#[derive(Clone, Copy, Debug)]
pub struct Grade {
    /// Only of a motor that has no model of its own, as an AR4's.
    pub lag_s: f64,
    pub backlash_deg: f64,
    /// The AR4's is its firmware's doing, and so its emulator's.
    pub dead_band_counts: f64,
    pub zero_sd_deg: f64,
    pub length_sd_m: f64,
    pub sag_at_full_reach_m: f64,
}

const WIDOWX: Grade = Grade {
    lag_s: 0.04,
    backlash_deg: 0.25,
    dead_band_counts: 0.0,
    zero_sd_deg: 0.5,
    length_sd_m: 0.0005,
    sag_at_full_reach_m: 0.004,
};

const SO101: Grade = Grade {
    lag_s: 0.06,
    backlash_deg: 0.85,
    dead_band_counts: 1.0,
    zero_sd_deg: 1.5,
    length_sd_m: 0.0005,
    sag_at_full_reach_m: 0.005,
};

const AR4: Grade = Grade {
    lag_s: 0.02,
    backlash_deg: 0.05,
    dead_band_counts: 0.0,
    zero_sd_deg: 0.3,
    length_sd_m: 0.0003,
    sag_at_full_reach_m: 0.0005,
};

impl Grade {
    /// Any other arm on a bus is taken to be as good as that bus's preset.
    pub fn of(protocol: Protocol) -> Self {
        match protocol {
            Protocol::Dynamixel => WIDOWX,
            Protocol::Feetech => SO101,
            Protocol::Ar4 => AR4,
            Protocol::Ar4Gripper => Self { dead_band_counts: 0.5, ..SO101 },
        }
    }
}
