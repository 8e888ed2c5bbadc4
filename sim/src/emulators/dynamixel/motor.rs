//! A servo's current, heat and overload. The stall figures are the maker's; the thermal ones are assumed.

use firmware_proto::dynamixel::registers::model;

const ROOM_C: f64 = 25.0;
/// The steady rise at stall, such that about 40% of the stall torque reaches an XM430's limit of 80 °C.
const STALL_RISE_C: f64 = 340.0;
/// The electronics alone warm the case this much.
const IDLE_RISE_C: f64 = 5.0;
const THERMAL_TIME_S: f64 = 600.0;
/// A load above this share of the stall torque, kept up for `OVERLOAD_TIME_S`, shuts the servo down.
const OVERLOAD_SHARE: f64 = 0.9;
const OVERLOAD_TIME_S: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rating {
    pub stall_torque_nm: f64,
    pub stall_current_a: f64,
    pub temperature_limit_c: i32,
    pub velocity_limit: i32,
    pub p_gain: i32,
    pub senses_current: bool,
}

impl Rating {
    /// Any other model is taken for an XM430-W350.
    pub fn of(model_number: u16) -> Self {
        if model_number == model::XL430_W250 {
            Self {
                stall_torque_nm: 1.5,
                stall_current_a: 1.4,
                temperature_limit_c: 72,
                velocity_limit: 265,
                p_gain: 640,
                senses_current: false,
            }
        } else {
            Self {
                stall_torque_nm: 4.1,
                stall_current_a: 2.3,
                temperature_limit_c: 80,
                velocity_limit: 200,
                p_gain: 800,
                senses_current: true,
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Motor {
    pub temperature_c: f64,
    strained_s: f64,
}

impl Motor {
    pub fn new() -> Self {
        Self { temperature_c: ROOM_C + IDLE_RISE_C, strained_s: 0.0 }
    }

    /// `load` is a share of the stall torque.
    pub fn step(&mut self, elapsed_s: f64, load: f64) {
        let steady_c = ROOM_C + IDLE_RISE_C + STALL_RISE_C * load * load;
        self.temperature_c += (steady_c - self.temperature_c) * (elapsed_s / THERMAL_TIME_S).min(1.0);
        self.strained_s = if load.abs() > OVERLOAD_SHARE { self.strained_s + elapsed_s } else { 0.0 };
    }

    pub fn overloaded(&self) -> bool {
        self.strained_s >= OVERLOAD_TIME_S
    }
}
